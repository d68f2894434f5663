"""Handles the routes for Schedule resources, and for the reminders that people ask for in chats."""

import logging
from datetime import datetime
from typing import Self
from uuid import UUID

from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import shown_fault, unreadable_fault
from switchboard.domain.conversation.messages import Author
from switchboard.domain.schedules.faults import reminder_fault
from switchboard.kube.access import Permission
from switchboard.resources.channel import BUILT_IN_CHAT
from switchboard.resources.schedule import Schedule
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page, page_by_name
from switchboard.server.api.problems import not_found
from switchboard.server.api.route import ApiCall, InNamespace
from switchboard.store import schedule_runs, schedules
from switchboard.store.events import Moment
from switchboard.store.schedule_runs import Reminder, Run
from switchboard_adapter.contract.model import Model

logger = logging.getLogger(__name__)


class ScheduleFault(Model):
    reason: str

    message: str
    """The cause and the cure."""

    @classmethod
    def of(cls, fault: Fault | None) -> Self | None:
        return cls(reason=fault.reason, message=fault.message) if fault else None


class _Timed(Model):
    agent: str

    channel: str
    """The Channel to which the replies go, or `chat` for the built-in chat."""

    text: str | None
    """Null unless the caller may list messages."""

    cron: str | None
    """Null for a reminder that is due only once."""

    time_zone: str | None

    next_at: datetime | None
    """A time in the past means that the turn waits for what `fault` names."""

    last_run: Run | None
    """Null if there was none, or if its message has been deleted."""

    fault: ScheduleFault | None


class ScheduleView(_Timed):
    name: str
    suspended: bool

    last_at: datetime | None
    """When it last started a turn."""


class ReminderView(_Timed):
    id: UUID
    conversation: UUID

    author: Author | None
    """Who asked for it. Null unless the caller may list messages."""


class Schedules(InNamespace):
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[str] = None


class Reminders(InNamespace):
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[tuple[Moment, UUID]] = None


class OfReminder(InNamespace):
    reminder: UUID


async def list_schedules(call: ApiCall, params: Schedules) -> Page[ScheduleView]:
    """List the Schedule resources, by name."""
    every = call.catalog.schedules.within(params.namespace)
    runs = await schedule_runs.last_runs(call.db, params.namespace)
    with_text = await _may_read(call, params)
    return page_by_name(every, params.limit, params.cursor).shown_as(
        lambda it: _schedule_view(call, it, runs.get(it.key.name), with_text=with_text)
    )


async def list_reminders(call: ApiCall, params: Reminders) -> Page[ReminderView]:
    """List the active schedules that agents have made with their tools, the next one first."""
    found = await schedule_runs.reminders(
        call.db, params.namespace, after=params.cursor, most=params.limit + 1
    )
    with_text = await _may_read(call, params)
    shown = page(found, params.limit, lambda it: (it.schedule.due_at, it.schedule.id))
    return shown.shown_as(lambda it: _reminder_view(call, it, with_text=with_text))


async def cancel_reminder(call: ApiCall, params: OfReminder) -> None:
    """Cancel a reminder. A turn that it has already started goes on."""
    if not await schedule_runs.has_reminder(call.db, params.namespace, params.reminder):
        raise not_found("reminder")
    await schedules.cancel(call.db, [params.reminder])
    logger.info("schedule %s: cancelled for %r", params.reminder, call.caller.username)


async def _may_read(call: ApiCall, params: InNamespace) -> bool:
    return await call.allows(Permission(params.namespace, "list", "messages"))


def _schedule_view(
    call: ApiCall, schedule: Schedule, last_run: Run | None, *, with_text: bool
) -> ScheduleView:
    spec, agent = schedule.spec, call.catalog.agents.get(schedule.agent_key)
    return ScheduleView(
        name=schedule.key.name,
        agent=spec.agent_ref.name,
        channel=spec.channel_ref.name if spec.channel_ref else BUILT_IN_CHAT,
        text=spec.text if with_text else None,
        cron=spec.schedule,
        time_zone=spec.time_zone or (agent.spec.time_zone if agent else None),
        suspended=spec.suspend,
        next_at=schedule.status.next_schedule_time,
        last_at=schedule.status.last_schedule_time,
        last_run=last_run,
        fault=ScheduleFault.of(unreadable_fault(schedule) or shown_fault(schedule.status)),
    )


def _reminder_view(call: ApiCall, reminder: Reminder, *, with_text: bool) -> ReminderView:
    schedule, catalog = reminder.schedule, call.catalog
    agent, channel = catalog.agents.get(schedule.agent), catalog.channels.get(schedule.channel)
    fault = reminder_fault(schedule, agent, channel, postponed=reminder.postponed)
    return ReminderView(
        id=schedule.id,
        conversation=reminder.conversation,
        agent=schedule.agent.name,
        channel=schedule.channel.name,
        text=schedule.text if with_text else None,
        author=schedule.author if with_text else None,
        cron=schedule.cron,
        time_zone=schedule.time_zone.key,
        next_at=schedule.due_at,
        last_run=reminder.last_run,
        fault=ScheduleFault.of(fault),
    )
