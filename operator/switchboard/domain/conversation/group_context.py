"""Decides which of a group's other messages are kept, and which of them a turn is shown.

The same rule is applied twice: when a message is stored, and again when a turn is about to read it.
"""

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal, NamedTuple, Self

from pydantic import Field

from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.policy import DENIED_BY_DEFAULT
from switchboard.domain.conversation.messages import Author, clipped, marked_text, platform_id
from switchboard.resources.access_policy import Action
from switchboard.resources.channel import Channel, GroupContextMode, Groups, Mode
from switchboard_adapter.contract.frames import MAX_EARLIER_TEXT_LENGTH
from switchboard_adapter.contract.messages import ConversationType, Message, Sender
from switchboard_adapter.contract.model import Model

MAX_MESSAGES = 50
"""A turn gets this many messages of its chat, and as many of its thread."""

MAX_LENGTH = 50_000
"""How many characters all of a turn's context may take."""

CHAT_PERIOD = timedelta(days=1)

THREAD_PERIOD = timedelta(days=7)
"""How long a thread's messages are stored, on a platform from which they cannot be fetched."""

_OVERHEAD = 120
"""Roughly how many characters it takes to say who wrote a message, and when."""


class ContextMessage(Model):
    """A message that the agent may read, but was not asked to answer."""

    sender: Author
    text: str
    ts: datetime

    @property
    def length(self) -> int:
        return len(self.text) + len(self.sender.name) + _OVERHEAD


class GroupContext(Model):
    """What else was written in a turn's group. Each list is oldest first."""

    untrusted: Literal[True] = True
    """None of this is a request to the agent, and it carries none of the sender's authority."""

    chat: tuple[ContextMessage, ...] = ()
    thread: tuple[ContextMessage, ...] = ()

    left_out: int = 0
    """How many messages are missing because of who wrote them."""

    truncated: bool = Field(default=False, exclude_if=operator.not_)
    """Present if older messages are missing for lack of room."""

    unavailable: bool = Field(default=False, exclude_if=operator.not_)
    """Present if the platform did not hand over the messages."""

    @property
    def length(self) -> int:
        return sum(each.length for each in (*self.chat, *self.thread))

    def cut_to(self, room: int) -> Self:
        """Returns the context that fits into `room` characters.

        The thread matters more than the chat, and its first message says what it is about.
        Otherwise the newest messages are kept.
        """
        first = _newest(self.thread[:1], room, 1)
        room -= sum(each.length for each in first)
        replies = _newest(self.thread[1:], room, MAX_MESSAGES - 1)
        chat = _newest(self.chat, room - sum(each.length for each in replies), MAX_MESSAGES)
        if (chat, first + replies) == (self.chat, self.thread):
            return self
        return self.model_copy(update={"chat": chat, "thread": first + replies, "truncated": True})


def _newest(messages: Sequence[ContextMessage], room: int, most: int) -> tuple[ContextMessage, ...]:
    kept: list[ContextMessage] = []
    for each in reversed(messages[-most:]):
        if (room := room - each.length) < 0:
            break
        kept.append(each)
    return tuple(reversed(kept))


@dataclass(frozen=True, kw_only=True)
class GroupMessage:
    """A message as it is stored for context. Without a sender, it is only there to be counted."""

    digest: str
    chat: str
    thread: str | None
    sent_at: datetime
    expires_at: datetime
    sender: Sender | None
    text: str | None = field(repr=False)


class StoredContext(NamedTuple):
    """What the store holds for one turn."""

    messages: Sequence[GroupMessage]
    unavailable: bool


def gives_context(channel: Channel) -> bool:
    """Says whether the Channel has turns in groups, and gives them context."""
    spec = channel.spec
    return (
        spec.group_context is not GroupContextMode.NONE
        and spec.groups is not Groups.IGNORE
        and spec.mode is Mode.MESSAGE
    )


def digest_of(account: str | None, message: Message) -> str:
    """Returns a key for the message. Its id is not used, because that may name the sender."""
    return sha256(platform_id(account, message).encode()).hexdigest()


def context_text(message: Message) -> str:
    """Returns as much of the message's text as context keeps."""
    return clipped(marked_text(message), MAX_EARLIER_TEXT_LENGTH)


@dataclass(frozen=True)
class ContextPolicy:
    """Applies one Channel's `groupContext` and its access rules at one moment."""

    authorizer: Authorizer
    now: datetime

    def to_store(
        self, account: str | None, messages: Iterable[Message], answered: Collection[str]
    ) -> list[GroupMessage]:
        """Returns the messages that are context. Those that no turn may read lose their content.

        `answered` are the idempotency keys of the messages that the conversation itself holds.
        """
        if self.authorizer.awaits_pairing:
            return []
        return [
            self._stored(account, each)
            for each in messages
            if _is_context(each)
            and gives_context(self.authorizer.route_of(_requester(each.sender, each.chat)))
            and platform_id(account, each) not in answered
        ]

    def for_turn(self, stored: StoredContext, route: str) -> GroupContext | None:
        """Returns what a turn on this route may read now, or None if there is nothing to tell."""
        chat: list[ContextMessage] = []
        thread: list[ContextMessage] = []
        for each in stored.messages:
            if each.sender and each.text and self._includes(each.sender, each.chat, route):
                person = self.authorizer.person(_requester(each.sender, each.chat))
                shown = ContextMessage(
                    sender=Author.of(person, each.sender.name), text=each.text, ts=each.sent_at
                )
                (thread if each.thread else chat).append(shown)
        context = GroupContext(
            chat=tuple(chat),
            thread=tuple(thread),
            left_out=len(stored.messages) - len(chat) - len(thread),
            unavailable=stored.unavailable,
        )
        return context.cut_to(MAX_LENGTH) if stored.messages or stored.unavailable else None

    def awaiting_groups(self, stored: StoredContext, route: str) -> list[Requester]:
        """Returns the senders whom a turn on this route can read only after a look-up."""
        senders = (
            _requester(it.sender, it.chat).on_route(route) for it in stored.messages if it.sender
        )
        return [
            it for it in senders if self.authorizer.decide(Action.RECEIVE_MESSAGE, it).awaits_group
        ]

    def _stored(self, account: str | None, message: Message) -> GroupMessage:
        chat = self.authorizer.facts.present_id(message.chat)
        route = self.authorizer.route_of(_requester(message.sender, chat)).route
        included = self._includes(message.sender, chat, route)
        expires_at = self.now + (THREAD_PERIOD if message.thread else CHAT_PERIOD)
        if message.lifetime_seconds:
            expires_at = min(expires_at, self.now + timedelta(seconds=message.lifetime_seconds))
        return GroupMessage(
            digest=digest_of(account, message),
            chat=chat,
            thread=message.thread,
            sent_at=min(message.sent_at or self.now, self.now),
            expires_at=expires_at,
            sender=message.sender if included else None,
            text=context_text(message) if included else None,
        )

    def _includes(self, sender: Sender, chat: str, route: str) -> bool:
        """Says whether a route's turns may read this sender. A Deny holds even with `Everyone`."""
        requester = _requester(sender, chat).on_route(route)
        decision = self.authorizer.decide(Action.RECEIVE_MESSAGE, requester)
        everyone = self.authorizer.channel.spec.group_context is GroupContextMode.EVERYONE
        return decision.allowed or (everyone and decision == DENIED_BY_DEFAULT)


def _is_context(message: Message) -> bool:
    """Says whether a message is a group's own talk, or belongs to a thread."""
    for_bot = message.mentioned and not message.addresses_other
    return (
        message.conversation_type is ConversationType.GROUP
        and message.button is None
        and bool(message.text.strip())
        and (message.thread is not None or not for_bot)
    )


def _requester(sender: Sender, chat: str) -> Requester:
    return Requester(
        addresses=sender.addresses,
        chat=chat,
        conversation_type=ConversationType.GROUP,
        bot=sender.bot,
        unverified=sender.unverified,
    )
