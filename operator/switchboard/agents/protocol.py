"""Defines what every agent is asked and what it can answer, whichever protocol carries it."""

import operator
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field, JsonValue, field_validator

from switchboard.domain.channel.facts import Fault
from switchboard.domain.conversation.files import MAX_MESSAGE_BYTES, FileData, MissingFile
from switchboard.domain.conversation.follow_ups import TurnMessage
from switchboard.domain.conversation.group_context import GroupContext
from switchboard.domain.conversation.journal import Step, Tokens
from switchboard.domain.conversation.kept_files import EarlierFiles
from switchboard.domain.conversation.messages import Author, HistoryEntry
from switchboard.domain.prompts.prompts import MAX_PROMPTS, Prompt, PromptAnswer
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.resources.channel import ToolProfile
from switchboard.resources.notices import DEFAULT_NOTICES, Notices
from switchboard_adapter.contract.messages import ConversationType, QuoteAuthor
from switchboard_adapter.contract.model import Label, Model, Text

MAX_OFFERED = 100

ENCODED_FILES_BYTES = 2 * MAX_MESSAGE_BYTES
"""The bytes that an answer may use for files. This allows for base64 and an oversized file."""

MakeRoom = Callable[[int], Awaitable[None]]
"""Takes the number of further bytes that an answer holds, and waits until there is memory for more.

A negative number gives back bytes that are no longer held, and never waits.
"""


async def always_room(_size: int) -> None:
    """Never waits. This is the `MakeRoom` for a caller that does not limit memory."""


async def no_tools(_name: str) -> None:
    """Forbids every tool. This is the default for `TurnAttempt.authorize_tool`."""
    raise ToolForbidden("No tool may run in this turn.")


async def no_journal(_step: Step) -> None:
    """Stores nothing. This is the default for `TurnAttempt.record_step`."""


async def no_follow_ups() -> bool:
    """Finds none. This is the default for `TurnAttempt.merge_follow_ups`."""
    return False


class SendTarget(Model):
    """A Channel on which the agent can speak first."""

    id: str
    reaches: str
    tool: str


class WatchQuestion(Model):
    """For the task `tag`: what a watch wants to know about the message."""

    tags: tuple[str, ...] = ()
    instructions: str = ""
    result_schema: dict[str, JsonValue] | None = None


class AgentRequest(Model):
    id: UUID
    task: Literal["reply", "tag", "summarize"] = "reply"
    """Only a model is asked to `summarize`, which extends `summary` by `history`."""

    space: str
    channel: str
    provider: str

    session: str | None
    """None for a turn that belongs to no chat."""

    conversation: UUID

    conversation_type: ConversationType = ConversationType.DIRECT
    chat_name: str | None = None

    time_zone: str = "UTC"
    """The IANA name of the sender's time zone."""

    message_id: str | None = None
    sent_at: datetime | None = None
    mentioned: bool = False
    sender: Author
    text: str

    messages: tuple[TurnMessage, ...] = ()
    """Each message by itself, if the turn answers several. `text` then joins their texts."""

    attachments: tuple[FileData | MissingFile, ...] = ()
    quote: str | None = None
    quote_author: QuoteAuthor | None = None

    forwarded: bool = False
    """The sender passed `text` on from elsewhere, so it carries none of their authority."""

    history: tuple[HistoryEntry, ...] = ()

    summary: str = Field(default="", exclude=True)
    """For a model: its summary of what came before `history`."""

    group_context: GroupContext | None = Field(default=None, exclude_if=operator.not_)
    """Present in a group, if other messages were written there."""

    answers: tuple[PromptAnswer, ...] = ()
    """The answers to the prompts of the turn that this turn continues. `text` is then empty."""

    signal: dict[str, JsonValue] | None = None
    """What a watch found. `text` says the same."""

    schedule: Occurrence | None = Field(default=None, exclude_if=lambda it: it is None)
    """Present if a schedule has started the turn. `text` says the same."""

    watch: WatchQuestion | None = None
    tools: ToolProfile = ToolProfile(allow=())
    channels: tuple[SendTarget, ...] = ()


class AnswerFile(Model):
    """A file in an answer."""

    name: str | None = None
    content_type: str | None = None

    data: bytes | str | None = Field(default=None, repr=False)
    """A string is base64."""

    url: str | None = Field(default=None, repr=False)

    @property
    def size(self) -> int:
        """Roughly how many bytes of memory its fields hold."""
        return sum(len(it or "") for it in (self.name, self.content_type, self.data, self.url))


class Reply(Model):
    """What an agent says to a person."""

    text: Text | None = None
    """The text of the reply, in Markdown."""

    attachments: tuple[AnswerFile, ...] = Field(default=(), max_length=MAX_OFFERED, fail_fast=True)
    prompts: tuple[Prompt, ...] = Field(default=(), max_length=MAX_PROMPTS, fail_fast=True)

    @field_validator("attachments", "prompts", "tags", mode="before", check_fields=False)
    @classmethod
    def _null_is_none_of_them(cls, value: object) -> object:
        return () if value is None else value

    @field_validator("prompts")
    @classmethod
    def _ids_differ(cls, prompts: tuple[Prompt, ...]) -> tuple[Prompt, ...]:
        if len({prompt.id for prompt in prompts}) < len(prompts):
            raise ValueError("each prompt needs an id of its own")
        return prompts


class AgentAnswer(Reply):
    tags: tuple[Label, ...] = Field(default=(), max_length=64, fail_fast=True)
    summary: Label | None = None

    result: JsonValue = None
    """For the task `tag`: what the watch asked for, or None if the message is not it."""


class PostedAnswer(Reply):
    """The answer that an `http` agent posts to the API, after it has answered 202."""

    # A misspelt field would otherwise mean silence.
    model_config = ConfigDict(extra="forbid")

    failed: bool = False
    """If true, the turn fails, and the other fields are ignored."""

    def as_answer(self) -> AgentAnswer:
        return AgentAnswer(text=self.text, attachments=self.attachments, prompts=self.prompts)


class ToolRefused(Exception):
    """A tool call was refused. The message tells the agent what to do differently."""


class ToolForbidden(ToolRefused):
    """The caller lacks the right to use the tool."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """One of Switchboard's own tools, bound to whoever is calling."""

    name: str
    description: str

    arguments: type[Model]

    run: Callable[[Any, str | None], Awaitable[Model]]
    """Takes an instance of `arguments`, and an idempotency key if the call has one."""


class TokenBudget:
    """Limits and counts a model's tokens. This base class does neither."""

    async def check(self) -> None:
        """Raises AgentFailed if no further request may be made."""

    async def spend(self, tokens: Tokens) -> None:
        """Counts the tokens of one response."""


@dataclass(frozen=True, kw_only=True)
class TurnAttempt:
    """One attempt at a turn."""

    request: AgentRequest

    earlier_files: EarlierFiles = field(default_factory=EarlierFiles, repr=False)
    """For a model: the files of the history, and of the message that is replied to."""

    tools: Sequence[Tool] = ()
    """Switchboard's own tools, as far as `request.tools` permits them."""

    authorize_tool: Callable[[str], Awaitable[None]] = no_tools
    """Is awaited with a tool's name just before each call. It raises ToolForbidden, or it does not
    return while the sender lacks access."""

    state: str | None = field(default=None, repr=False)
    """The `state` of this Agent's last reply to the sender in this conversation."""

    failures: int = 0
    """How many earlier attempts have failed."""

    steps: Sequence[Step] = ()
    """The turn's journal as earlier attempts have left it, in the order of first writing."""

    record_step: Callable[[Step], Awaitable[None]] = no_journal
    """Commits a step to the journal. It does not return if the turn's lease has been lost."""

    merge_follow_ups: Callable[[], Awaitable[bool]] = no_follow_ups
    """Lets the sender's newer messages join the turn. If it returns True, the attempt must end with
    `AgentReply.superseded`, and the next attempt finds those messages in the journal."""

    make_room: MakeRoom = always_room
    tokens: TokenBudget = field(default_factory=TokenBudget)
    notices: Notices = DEFAULT_NOTICES

    on_text: Callable[[str], None] = lambda _: None
    """Takes all of the reply so far, as often as it grows. If the turn then fails, this is the
    text that may be sent as cut short."""

    on_status: Callable[[str], None] = lambda _: None
    """Takes the agent's own words for what it is doing. They show as progress until the next status
    or the next text, and are never part of the reply."""


@dataclass(frozen=True)
class AgentReply:
    """An agent's answer, with the state that its protocol needs for the next turn."""

    answer: AgentAnswer

    state: str | None = field(default=None, repr=False)
    """JSON text that is stored with the turn. A /cancel or a failure deletes it."""

    fault: Fault | None = None
    """What the Agent's status should show, although the turn could be answered."""

    superseded: bool = False
    """The attempt has ended early, because newer messages have joined its turn."""

    answers_later: bool = False
    """The agent has taken the turn, and will post its answer to the API."""

    had_tools: bool = False
    """Whether a model's turn had tools to offer, so that it shows if the model takes them."""

    unseen: tuple[MissingFile, ...] = field(default=(), repr=False)
    """The files that were sent or replied to and that the agent could not be shown, with why."""


@dataclass(frozen=True, kw_only=True)
class AgentTimings:
    """How long the agent clients wait, in seconds. An Agent's own timeout is in its spec."""

    a2a_poll: float = 0.5
    """The pause between two requests for the state of an unfinished A2A task."""

    a2a_first_poll: float = 0.05
    """The first such pause, which is short for a quick task. It doubles up to `a2a_poll`."""

    a2a_cancel: float = 10.0
    """The time for an A2A agent to answer a request to cancel a task."""

    mcp_connect: float = 10.0
    """The time for an MCP server to list its tools. After that, the turn goes on without them."""

    fetch: float = 30.0
    """The time to download all the files of one answer. The answer's text waits for them."""

    fetch_retry_waits: tuple[float, ...] = (0.5, 1.0, 2.0, 4.0)
    """The pause before each further try at one file's URL."""

    fetch_reserve: float = 10.0
    """The last part of `fetch`, which no pause may use, so a dead URL leaves time for the next."""
