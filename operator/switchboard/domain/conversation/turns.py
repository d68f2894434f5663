"""Defines a turn, in which an agent handles one message, and the turn's result."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from pydantic import JsonValue

from switchboard.domain.access.authorizer import Requester
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.files import ReplyFiles
from switchboard.domain.conversation.follow_ups import MergeAs, TurnMessage
from switchboard.domain.conversation.kept_files import KeptFile
from switchboard.domain.conversation.messages import Author, Circumstances, Kind, TurnOutcome
from switchboard.domain.prompts.prompts import Prompt, PromptAnswer
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.resources.agent import Agent
from switchboard.resources.channel import NO_ROUTE, Channel, ToolProfile
from switchboard.resources.notices import DEFAULT_NOTICES, Notices
from switchboard.resources.resource import Key
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.messages import Destination


class TurnQueue(NamedTuple):
    """One of a Channel's two queues, which let the owner's turns pass the turns of guests."""

    channel_id: int
    guests: bool

    route: str = NO_ROUTE
    """Each route has queues of its own, so that one route's Agent delays no other route."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """A leased turn. Its task is to `reply` to a message, or to `tag` a message for a watch."""

    id: int
    task: Literal["reply", "tag"]
    lease: UUID

    failures: int
    """How many attempts have failed since the turn was queued or resumed."""

    failing_seconds: float = 0
    """How long the turn had been failing when it was leased."""

    told_of_delay: bool = False
    """Whether the chat has been told that the turn waits for its agent."""

    crashes: int = 0
    """How many times a dispatcher has died while it held the turn."""

    reference: UUID
    """The id that the agent sees, which is the same on every attempt."""

    channel_id: int
    channel: Key

    chat_agent: str
    """The Agent's name in the built-in chat. Otherwise empty, since the Channel names the Agent."""

    conversation: UUID
    space: str
    route: str = NO_ROUTE
    session: str | None
    destination: Destination | None
    message_id: int
    author: Author

    requester: Requester | None
    """None in the built-in chat, whose callers the API has authorized, and for the task `tag`."""

    text: str = field(repr=False)
    forwarded: bool = False
    quote: str | None = field(repr=False)
    answers: tuple[PromptAnswer, ...] = field(repr=False)
    signal: dict[str, JsonValue] | None = field(repr=False)

    circumstances: Circumstances = field(repr=False)

    received_at: datetime
    """When the message was stored."""

    merge_as: MergeAs | None = None

    next_merges_as: MergeAs | None = None
    """The `merge_as` of the conversation's next turn, if it had one when this turn was leased."""

    has_steps: bool = False
    """Whether its journal had any step when it was leased."""

    after_takeover: bool = False
    """Whether an operator has ever had its conversation."""

    is_fresh: bool = True
    """Whether it is certain that no agent has seen the turn."""

    occurrence: Occurrence | None = None
    """The occurrence of a schedule that has started the turn, if one has."""

    attachment_bytes: int | None = None
    """The total size of the message's attachments, or None if it has none."""

    kept_files: tuple[KeptFile, ...] = field(default=(), repr=False)
    """The files of earlier messages that have been chosen for this attempt."""

    states: dict[str, str] = field(repr=False)
    """The state that the agent returned when it last answered this sender, by the Agent's name."""

    @property
    def by_guest(self) -> bool:
        return self.requester is not None and not self.requester.as_owner

    @property
    def file_bytes(self) -> int:
        """The memory that the turn's own files and its kept files take."""
        return (self.attachment_bytes or 0) + sum(file.size for file in self.kept_files)

    @property
    def message(self) -> TurnMessage:
        """The message that started the turn. Without a platform, it has its stored id and time."""
        return TurnMessage(
            message_id=self.circumstances.message_id or str(self.message_id),
            sent_at=self.circumstances.sent_at or self.received_at,
            text=self.text,
            forwarded=self.forwarded,
            quote=self.quote,
            quote_author=self.circumstances.quote_author,
        )

    @property
    def queue(self) -> TurnQueue:
        return TurnQueue(self.channel_id, self.by_guest, self.route)

    @property
    def short_reference(self) -> str:
        """The reference in the short form that people are shown."""
        return self.reference.hex[:8]

    def is_from_machine(self, abilities: Abilities) -> bool:
        """Says whether a program wrote the message, so that no person waits in its chat."""
        return self.session is None or self.author.bot or abilities.machines


@dataclass(frozen=True)
class AgentBinding:
    """The Agent and the Channel under which a turn runs."""

    agent: Agent

    channel: Channel | None
    """The turn's Channel as it is seen through the turn's route, or None in the built-in chat."""

    @property
    def abilities(self) -> Abilities:
        return self.channel.declaration.abilities if self.channel else Abilities()

    @property
    def tools(self) -> ToolProfile:
        return self.channel.spec.tools if self.channel else ToolProfile()

    @property
    def notices(self) -> Notices:
        return self.channel.spec.notices if self.channel else DEFAULT_NOTICES


@dataclass(frozen=True, kw_only=True)
class TurnResult:
    """What a turn produced: a reply, files, prompts and the agent's state."""

    turn: Turn
    binding: AgentBinding
    kind: Kind = Kind.TEXT

    text: str | None = field(default=None, repr=False)
    """The text of the reply. With None, no text is sent."""

    reply_files: ReplyFiles = field(default_factory=ReplyFiles)

    prompts: tuple[Prompt, ...] = ()
    """The agent's prompts. If there are any, the turn pauses instead of ending."""

    state: str | None = field(default=None, repr=False)

    failure: FailureKind | None = None

    notice: str | None = None
    """Switchboard's own message, which follows the reply."""

    first_text_at: datetime | None = None
    """When the agent began to stream its reply, if it did."""

    @property
    def outcome(self) -> TurnOutcome | None:
        """How the turn has ended, or None if it pauses."""
        if self.failure:
            return TurnOutcome.CUT_SHORT if self.kind is Kind.TEXT else TurnOutcome.FAILED
        if self.prompts:
            return None
        has_files = self.reply_files.files or self.reply_files.missing
        return TurnOutcome.ANSWERED if self.reply or has_files else TurnOutcome.SILENT

    @property
    def reply(self) -> str | None:
        """The text to send, or None if the text is blank."""
        return self.text if self.text and not self.text.isspace() else None

    @property
    def has_more(self) -> bool:
        """Whether there is more to store than the reply's text."""
        files = self.reply_files
        return bool(files.files or files.missing or self.prompts or self.failure or self.notice)
