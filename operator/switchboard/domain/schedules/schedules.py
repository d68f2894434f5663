"""Defines the schedules that an agent makes with its tools, and their limits."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated, NamedTuple, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from switchboard.domain.access.authorizer import Requester
from switchboard.domain.conversation.messages import Author
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.domain.schedules import cron
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.resources.channel import Mode
from switchboard.resources.resource import Key
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import STORABLE, Model

MAX_TEXT_LENGTH = 2000
MAX_DAYS_AHEAD = 1830

MAX_PER_AGENT = 1000
"""The schedules of guests are counted apart, so that guests cannot use up the owner's room."""

MAX_DEPTH = 10


class Allowance(NamedTuple):
    """What one person may schedule on one Channel."""

    schedules: int
    times_per_hour: int


OWNER_ALLOWANCE = Allowance(schedules=50, times_per_hour=12)
GUEST_ALLOWANCE = Allowance(schedules=5, times_per_hour=1)


class ScheduleRefused(Exception):
    """A schedule cannot be made. The message tells the agent what to do differently."""


class ScheduleRequest(Model):
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_TEXT_LENGTH), STORABLE]
    """What you are to do then, such as "Remind Ada to call the dentist". It must be clear without
    this conversation."""

    in_seconds: int | None = Field(default=None, ge=1, le=MAX_DAYS_AHEAD * 86_400)
    """Once, this many seconds from now."""

    at: str | None = Field(default=None, max_length=64)
    """Once, at this time in the sender's time zone, such as 2031-05-17T08:30."""

    cron: str | None = Field(default=None, max_length=128)
    """Repeatedly, by five cron fields in the sender's time zone, such as 0 8 * * 1-5."""

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if sum(each is not None for each in (self.in_seconds, self.at, self.cron)) != 1:
            raise ValueError("set exactly one of inSeconds, at and cron")
        return self


class ScheduleState(StrEnum):
    ACTIVE = "Active"

    DONE = "Done"
    """Its last turn has been started."""

    CANCELLED = "Cancelled"


@dataclass(frozen=True, kw_only=True)
class StoredSchedule:
    """A schedule that an agent has made."""

    id: UUID
    agent: Key
    state: ScheduleState

    text: str = field(repr=False)
    """This is empty once the schedule has ended."""

    cron: str | None
    time_zone: ZoneInfo
    due_at: datetime
    depth: int

    author: Author

    requester: Requester | None
    """None in the built-in chat, and for a schedule that belongs to no chat."""

    channel_id: int
    channel: Key
    space: str
    route: str
    session: str | None

    without_turn: bool
    """Whether the agent made it in a tool call that named no turn."""

    @property
    def occurrence(self) -> Occurrence:
        return Occurrence(
            id=self.id,
            text=self.text,
            due_at=self.due_at.astimezone(self.time_zone),
            time_zone=self.time_zone.key,
            repeats=self.cron is not None,
            depth=self.depth,
        )

    def next_time(self, now: datetime) -> datetime | None:
        """Returns the first time after now, so that all missed times count as one occurrence."""
        try:
            return cron.next_time(self.cron, self.time_zone, now) if self.cron else None
        except cron.InvalidCron:
            return None

    def fits(self, binding: AgentBinding) -> bool:
        """Says whether its chat still has the Agent and the space in which it was made."""
        channel = binding.channel
        return binding.agent.key == self.agent and (
            channel is None or (channel.spec.space, channel.spec.mode) == (self.space, Mode.MESSAGE)
        )

    def is_visible_in(self, turn: Turn) -> bool:
        """Says whether a turn may list and cancel the schedule.

        What a turn lists may be repeated in its chat, so a group sees only that group's schedules.
        """
        if turn.session is None:
            return True
        if (self.channel_id, self.route) != (turn.channel_id, turn.route):
            return False
        if (caller := turn.requester) is None:
            return True
        own = bool(self.requester and set(self.requester.addresses) & set(caller.addresses))
        if own and caller.conversation_type is ConversationType.DIRECT:
            return True
        return self.session == turn.session and (own or caller.as_owner)


def first_time(
    request: ScheduleRequest, zone: ZoneInfo, allowance: Allowance, now: datetime
) -> datetime:
    """Returns when a new schedule is first due. Raises ScheduleRefused."""
    if request.cron is not None:
        return _first_cron_time(request.cron, zone, allowance, now)
    if request.at is not None:
        return _read_time(request.at, zone, now)
    return now + timedelta(seconds=request.in_seconds or 0)


def depth_after(cause: Occurrence | None, request: ScheduleRequest, *, already_made: int) -> int:
    """Returns the depth of a schedule that a turn makes. Raises ScheduleRefused.

    A scheduled turn may have one successor, so its schedules can neither multiply nor last for ever
    without a person who asks for that.
    """
    if cause is None:
        return 0
    if request.cron is not None or already_made:
        raise ScheduleRefused("a scheduled turn may make only one schedule, and none with cron")
    if cause.depth >= MAX_DEPTH:
        raise ScheduleRefused(
            f"{MAX_DEPTH} schedules have followed one another; ask the person whether to go on"
        )
    return cause.depth + 1


def _first_cron_time(
    expression: str, zone: ZoneInfo, allowance: Allowance, now: datetime
) -> datetime:
    try:
        if cron.times_per_hour(expression) > allowance.times_per_hour:
            raise ScheduleRefused(
                f"cron: this sender's limit is {allowance.times_per_hour} an hour;"
                " name fewer minutes"
            )
        return cron.next_time(expression, zone, now)
    except cron.InvalidCron as error:
        raise ScheduleRefused(f"cron: {error}") from None


def _read_time(written: str, zone: ZoneInfo, now: datetime) -> datetime:
    local_now = f"it is now {now.astimezone(zone):%Y-%m-%dT%H:%M} in {zone.key}"
    try:
        time = datetime.fromisoformat(written)
        time = (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ScheduleRefused(f"at: write a date and a time in this form: {local_now}") from None
    if not now < time <= now + timedelta(days=MAX_DAYS_AHEAD):
        raise ScheduleRefused(f"at: name a time in the next {MAX_DAYS_AHEAD} days; {local_now}")
    return time
