"""Defines incoming and outgoing messages as the dispatcher handles them."""

import operator
import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field

from switchboard.domain.access.authorizer import Requester
from switchboard.domain.access.people import Person
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.journal import Step
from switchboard.resources.channel import NO_ROUTE
from switchboard_adapter.contract.frames import Purpose
from switchboard_adapter.contract.messages import (
    Button,
    ConversationType,
    Destination,
    Message,
    QuoteAuthor,
)
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, Model

FORWARDED = "[forwarded]"


class Kind(StrEnum):
    """The role of a message in its conversation."""

    TEXT = "text"
    """A message to or from the agent. Only these messages are history."""

    SIGNAL = "signal"
    """A message that is recorded and never answered."""

    CONTROL = "control"
    """A message to or from Switchboard itself."""


class TurnOutcome(StrEnum):
    """How the turn that a message started has ended."""

    ANSWERED = "Answered"

    SILENT = "Silent"
    """The agent chose not to reply."""

    CUT_SHORT = "CutShort"
    """The agent failed, and the text that it had written was sent."""

    FAILED = "Failed"
    CANCELLED = "Cancelled"

    MERGED = "Merged"
    """The message joined an earlier turn of its sender, whose reply answers both."""

    TAKEN_OVER = "TakenOver"
    """A human operator has answered in place of the agent."""


class Circumstances(Model):
    """What the platform has said about a message, besides its text."""

    message_id: str | None = None
    sent_at: datetime | None = None
    chat_name: str | None = None
    mentioned: bool = False
    quote_author: QuoteAuthor | None = None


class Author(Model):
    """The sender of a message, as identified when the message arrived."""

    address: str
    name: str = ""

    is_owner: bool = Field(default=False, alias="self")
    """Whether the sender is the owner."""

    contact: str | None = None
    """The name of the sender's Contact."""

    bot: bool = False

    unverified: bool = Field(default=False, exclude_if=operator.not_)
    """Present if the platform could not verify the address, as with an unattested phone call."""

    @classmethod
    def of(cls, person: Person, name: str) -> Self:
        """Builds the author for a person. A Contact's display name replaces the chosen `name`."""
        contact = person.contact
        return cls(
            address=person.addresses[0],
            name=(contact.spec.display_name if contact else None) or name,
            is_owner=person.is_owner,
            contact=contact.key.name if contact else None,
            bot=person.bot,
            unverified=person.unverified,
        )


@dataclass(slots=True, kw_only=True)
class HistoryEntry:
    """One message of a turn's history.

    This is not a validated model, because every turn builds dozens of entries.
    """

    role: Literal["user", "assistant"]
    text: str
    sender: Author | None = None
    ts: datetime

    outcome: Annotated[TurnOutcome | None, Field(exclude_if=operator.not_)] = None
    """How the turn that this message started has ended, unless it was simply answered."""

    from_operator: Annotated[bool, Field(exclude_if=operator.not_)] = False
    """Present if a human operator wrote it in place of the agent. Its text then says so too."""

    # The other fields are for a model's history, and are not sent to a remote agent.

    id: Annotated[int, Field(exclude=True)] = 0

    follows: Annotated[int | None, Field(exclude=True)] = None
    """The id of the message whose turn this message belongs to."""

    failure: Annotated[FailureKind | None, Field(exclude=True)] = None
    tool_calls: Annotated[tuple[Step, ...], Field(exclude=True)] = ()

    @property
    def position(self) -> int:
        """The id of the message that started this message's turn, by which history is ordered."""
        return self.follows or self.id


@dataclass(frozen=True, kw_only=True)
class InboundMessage:
    """A message that has been admitted."""

    idempotency_key: str
    """A key that is the same for every duplicate of this message."""

    session: str | None
    kind: Kind
    author: Author
    person: Person
    text: str = field(repr=False)

    source: Message | None = field(default=None, repr=False)
    """The message as the adapter sent it. None in the built-in chat."""

    requester: Requester | None = None
    """None in the built-in chat, whose callers the API has authorized."""

    feeds_watches: bool = False

    before_move: bool = False
    """Whether the message was written before its group got a new id. In the new group, this
    message's id refers to a different message."""

    without_turn: bool = False
    """Whether the message exceeds its conversation's limit, and is only kept as history."""

    notice: str | None = None
    """Switchboard's own answer to the message."""

    @property
    def from_guest(self) -> bool:
        return self.requester is not None and not self.requester.as_owner

    @property
    def route(self) -> str:
        return self.requester.route if self.requester else NO_ROUTE

    @property
    def starts_turn(self) -> bool:
        return self.kind is Kind.TEXT and not self.without_turn

    @property
    def forwarded(self) -> bool:
        return self.source is not None and self.source.forwarded

    @property
    def circumstances(self) -> Circumstances | None:
        if (source := self.source) is None:
            return None
        return Circumstances(
            message_id=source.id,
            sent_at=source.sent_at,
            chat_name=source.chat_name,
            mentioned=source.mentioned,
            quote_author=source.quote_author,
        )

    @property
    def destination(self) -> Destination | None:
        """Where the reply goes.

        In a group the reply quotes its question, because others may have written in the meantime.
        """
        if (source := self.source) is None:
            return None
        quoted = source.conversation_type is ConversationType.GROUP and source.button is None
        reply_to = source.id if (quoted and not self.before_move) or source.call else None
        return Destination(
            chat=source.chat, thread=source.thread, call=source.call, reply_to=reply_to
        )

    @property
    def peer(self) -> tuple[str, ...] | None:
        """Every address of the sender, if this is a direct chat and the sender is verified."""
        direct = self.source and self.source.conversation_type is ConversationType.DIRECT
        known = direct and not self.author.unverified
        return self.source.sender.addresses if self.source and known else None

    @property
    def aliases(self) -> tuple[str, ...] | None:
        """Every address of a sender who has several."""
        addresses = self.source.sender.addresses if self.source else ()
        return addresses if len(addresses) > 1 else None

    def as_control(self, notice: str | None = None) -> Self:
        """Returns the message as a control message, which Switchboard handles itself.

        The text is dropped, because it may be a pairing code or exceed a limit.
        """
        return replace(self, kind=Kind.CONTROL, text="", feeds_watches=False, notice=notice)


@dataclass(frozen=True)
class ChatLocation:
    """The session and the chat in which a conversation can begin."""

    session: str
    to: Destination | None = None
    peer: tuple[str, ...] | None = None


@dataclass(frozen=True)
class StoredMessage:
    """An inbound message, with the ids under which it was stored."""

    id: int
    conversation: UUID
    message: InboundMessage


@dataclass(frozen=True, kw_only=True)
class OutboundMessage:
    """A message for a conversation's transcript, for its platform, or for both."""

    conversation: UUID
    channel_id: int

    to: Destination | None
    """The chat to which the message is delivered. None in the built-in chat."""

    recipient: Requester | None = None
    """The person whose rights are checked before delivery. None if the message reveals nothing from
    the agent, such as a notice or the removal of a placeholder."""

    text: str = field(default="", repr=False)

    kind: Kind | None = None
    """The kind of the message in the transcript. None keeps the message out of the transcript."""

    shown: str | None = field(default=None, repr=False)
    """The text that the platform gets, if it differs from the transcript's text."""

    purpose: Purpose = Purpose.MESSAGE
    buttons: tuple[Button, ...] = ()

    replaces: int | None = None
    """The id of an earlier delivery that this message replaces."""

    answers: int | None = None
    idempotency_key: str | None = None

    derived_from: str | None = None
    """The address of someone outside the conversation. Erasing them erases this message too."""


def session_id(provider: str, message: Message) -> str:
    """Returns the id of the message's session.

    An unverified sender gets a separate session, so that they never read the history of the
    address's real holder.
    """
    suffix = f"unverified-{message.call or message.id}" if message.sender.unverified else None
    return ":".join(filter(None, (provider, message.chat, message.thread, suffix)))


def marked_text(message: Message) -> str:
    """Returns the text for the agent and the transcript, marked if the message was forwarded."""
    return f"{FORWARDED} {message.text}"[:MAX_TEXT_LENGTH] if message.forwarded else message.text


def platform_id(account: str | None, message: Message) -> str:
    """Returns a unique id for the message. A platform's ids repeat across accounts and chats."""
    return f"{account} {message.chat} {message.id}"


def direct_chat(address: str) -> Destination:
    """Returns the destination of the direct chat with a person.

    Every adapter accepts a person's own id as the id of that chat.
    """
    return Destination(chat=address.partition(":")[2])


def direct_location(provider: str, address: str) -> ChatLocation:
    """Returns the location of the direct chat with a person."""
    to = direct_chat(address)
    return ChatLocation(f"{provider}:{to.chat}", to, (address,))


def clipped(text: str, limit: int = MAX_TEXT_LENGTH) -> str:
    """Returns the text, cut to `limit` characters with an ellipsis if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def literal(text: str) -> str:
    """Escapes the text, so that Markdown shows it unchanged and on one line."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
