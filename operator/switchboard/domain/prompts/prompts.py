"""Defines prompts, which are an agent's questions to a person, and who may answer them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from switchboard.domain.access.people import Person, includes
from switchboard.resources.resource import Key
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.messages import Destination
from switchboard_adapter.contract.model import STORABLE, Label, Model

LIFETIME = timedelta(days=1)
MAX_PROMPTS = 16
MAX_OPTIONS = 25
MAX_PROMPT_LENGTH = 10_000

NUMBER_DIGITS = 4
MAX_WRONG_NUMBERS = 5
"""An approval is denied after this many answers with a wrong confirmation number."""

Value = bool | str | None
"""True or False for an approval. Otherwise one of the options, or None for a refusal."""


class PromptKind(StrEnum):
    """What a prompt asks for."""

    APPROVAL = "approval"
    CHOICE = "choice"
    CREDENTIAL = "credential"


class Prompt(Model):
    """A question that an agent asks a person."""

    id: Label
    """The agent's own id for the prompt."""

    kind: PromptKind
    text: Annotated[str, STORABLE] = Field(repr=False, max_length=MAX_PROMPT_LENGTH, pattern=r"\S")

    options: tuple[Annotated[Label, Field(pattern=r"\S")], ...] = Field(
        default=(), max_length=MAX_OPTIONS, fail_fast=True
    )
    """The choices, or the names of vault entries."""

    tool: Label | None = None
    """For an approval, the name of the tool that would run. A guest cannot approve a tool."""

    @field_validator("options", mode="before")
    @classmethod
    def _null_is_no_options(cls, value: object) -> object:
        return () if value is None else value

    @model_validator(mode="after")
    def _has_something_to_pick(self) -> Self:
        if self.kind is not PromptKind.APPROVAL and not self.options:
            raise ValueError(f"a {self.kind} prompt needs options")
        if self.kind is not PromptKind.APPROVAL and self.tool is not None:
            raise ValueError("only an approval can name a tool")
        return self

    @property
    def values(self) -> tuple[Value, ...]:
        """The values that can be chosen, in the order in which they are shown."""
        return (True, False) if self.kind is PromptKind.APPROVAL else self.options

    @property
    def buttons(self) -> tuple[Value, ...]:
        """The values that can be chosen in the chat itself."""
        return () if self.kind is PromptKind.CREDENTIAL else self.values

    @property
    def refusal(self) -> Value:
        """The value that means no."""
        return False if self.kind is PromptKind.APPROVAL else None


class PromptAnswer(Model):
    """The answer to one prompt, as the agent receives it."""

    id: str
    value: Value


class PromptState(StrEnum):
    OPEN = "Open"
    ANSWERED = "Answered"
    EXPIRED = "Expired"
    CANCELLED = "Cancelled"


@dataclass(frozen=True, kw_only=True)
class StoredPrompt:
    """A prompt that has been stored, with its state and its place in a conversation."""

    id: UUID
    prompt: Prompt
    state: PromptState
    expires_at: datetime

    asker: str
    """The address of the person whose message led to the prompt."""

    turn_id: int | None = None
    """The turn that waits for the prompt, or None if no turn waits."""

    copy_of: UUID | None = None
    """The original prompt, if this is a copy that was sent to an approver's direct chat."""

    number: str | None = field(default=None, repr=False)
    """The confirmation number that the prompt showed, by which a typed answer identifies it."""

    agent: str
    conversation: UUID
    channel_id: int
    channel: Key
    destination: Destination | None
    delivery_id: int | None
    value: Value = field(default=None, repr=False)

    message_id: str | None = None
    """The platform's id for the message that shows the prompt."""

    shown_at: datetime | None = None

    overtaken: bool = False
    """Whether the agent has since written something else that a plain "yes" could answer."""

    def is_open(self, now: datetime) -> bool:
        return self.state is PromptState.OPEN and now < self.expires_at


def may_answer(
    prompt: Prompt, value: Value, person: Person, approvers: Subjects | None, *, is_asker: bool
) -> bool:
    """Returns whether the person may give this answer.

    The person who was asked and the owner may answer, but they may not always approve. If the Agent
    has approvers, only the approvers may approve. Otherwise only the owner may approve a tool.
    """
    is_owner_or_asker = person.is_owner or is_asker
    if prompt.kind is not PromptKind.APPROVAL or (is_owner_or_asker and value is False):
        return is_owner_or_asker
    if approvers is not None:
        return includes(approvers, person)
    return is_owner_or_asker if prompt.tool is None else person.is_owner


def needs_number(prompt: Prompt, can: Abilities, *, must_point: bool) -> bool:
    """Returns whether the prompt shows a confirmation number, which a typed answer must repeat.

    Where senders can be forged, the number proves that the person who approves a tool saw the
    prompt. With `must_point`, an answer must identify its prompt, and the number does that on
    platforms without buttons or quotes.
    """
    can_point = can.shows_buttons(len(prompt.buttons)) or can.quotes
    return (can.forgeable_senders and prompt.tool is not None) or (must_point and not can_point)
