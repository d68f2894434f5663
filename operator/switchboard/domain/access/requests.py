"""Decides who may ask for access, words the request for the owner, and reads the answer."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID

from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.callers import name_in_chat
from switchboard.domain.access.policy import DENIED_BY_DEFAULT
from switchboard.domain.conversation.marks import without_marks
from switchboard.domain.conversation.messages import Author, InboundMessage, Kind, clipped, literal
from switchboard.domain.prompts.answers import MAX_APPROVAL_LENGTH, parse_approval
from switchboard.resources.access_policy import Action
from switchboard.resources.channel import Channel, Mode
from switchboard.resources.channel_options import Strangers
from switchboard.resources.notices import Notices, fill, join
from switchboard_adapter.contract.messages import Button, ConversationType

LIFETIME = timedelta(days=7)

DENIAL_LIFETIME = timedelta(days=90)
"""For how long a sender who was denied raises no further request."""

MAX_OPEN = 200
MAX_PER_HOUR = 50
MAX_GRANTS = 1000
MAX_OWNERS_ASKED = 10
MAX_NAME_LENGTH = 100

NUMBER_DIGITS = 6
"""A prompt's number has four digits, so an answer to a request never reads as one to a prompt."""

_NUMBER = re.compile(rf"(?<!\d)\d{{{NUMBER_DIGITS}}}(?!\d)")
_BUTTON_DATA = re.compile(r"access:([0-9a-f]{32}):(allow|deny)")
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"


class RequestState(StrEnum):
    """Whether a request has been decided, and how."""

    OPEN = "Open"
    ALLOWED = "Allowed"
    DENIED = "Denied"


@dataclass(frozen=True, kw_only=True)
class AccessRequest:
    """A stranger's request to talk to a Channel's agent."""

    id: UUID
    addresses: tuple[str, ...]

    name: str
    """The name that the sender chose. It is untrusted text."""

    state: RequestState
    created_at: datetime

    number: str | None
    """The number by which a typed answer names the request."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An owner's message that may decide a request. It names the request in one of three ways."""

    allow: bool
    pressed: UUID | None = None
    number: str | None = None
    quoted: str | None = None

    certain: bool = False
    """Whether the message can mean nothing else, even if there is no such request."""


def takes_requests(channel: Channel) -> bool:
    """Returns whether a stranger's message can raise a request on the Channel."""
    spec = channel.spec
    return (
        spec.strangers is Strangers.ASK
        and spec.mode is Mode.MESSAGE
        and channel.declaration.abilities.identifies_people
    )


def may_ask(authorizer: Authorizer, requester: Requester) -> bool:
    """Returns whether a grant is all that the sender lacks.

    A grant does nothing for a bot, an unverified sender, a message in a group, or someone whom a
    Deny rule covers, so none of them raises a request.
    """
    if authorizer.decide(Action.RECEIVE_MESSAGE, requester) != DENIED_BY_DEFAULT:
        return False
    granted = replace(authorizer.facts, granted=frozenset(requester.addresses))
    return replace(authorizer, facts=granted).check_turn(requester) is None


def stored_name(name: str) -> str:
    """Returns a chosen name on one line, without the characters that hide or reorder text."""
    visible = (
        each
        for each in " ".join(name.split())
        if each in _JOINERS or unicodedata.category(each) not in ("Cc", "Cf")
    )
    return clipped("".join(visible).strip(), MAX_NAME_LENGTH)


def question(request: AccessRequest, notices: Notices) -> str:
    """Words the request in Markdown.

    The name is a code span, in which no platform looks for links, mentions or commands.
    """
    name = request.name.replace("`", "'")
    return join(
        fill(notices.access_request, address=literal(request.addresses[0])),
        name and fill(notices.access_request_name, name=f"`{name}`"),
    )


def buttons(request: AccessRequest, notices: Notices) -> tuple[Button, ...]:
    """Returns the buttons that decide the request."""
    return (
        Button(label=notices.allow, data=f"access:{request.id.hex}:allow"),
        Button(label=notices.deny, data=f"access:{request.id.hex}:deny"),
    )


def as_text(request: AccessRequest, notices: Notices) -> str:
    """Words the request for a platform that has no buttons."""
    how = fill(notices.reply_allow_or_deny, number=request.number or "")
    return f"{question(request, notices)}\n\n{how}"


def closed(request: AccessRequest, allow: bool, by: Author, notices: Notices) -> str:
    """Words the request with its outcome."""
    outcome = notices.shown_allowed if allow else notices.shown_denied
    decision = fill(notices.shown_by, outcome=outcome, name=name_in_chat(by, notices))
    return f"{question(request, notices)}\n\n{decision}"


def read_answer(message: InboundMessage, notices: Notices) -> Answer | None:
    """Reads a message as an answer to a request. Only an owner gives one, in their direct chat.

    A bare "yes" names no request, so it is never such an answer.
    """
    source = message.source
    if source is None or source.conversation_type is not ConversationType.DIRECT:
        return None
    if message.kind is not Kind.TEXT or not message.person.is_owner or message.forwarded:
        return None
    if source.button is not None:
        found = _BUTTON_DATA.fullmatch(source.button)
        return found and Answer(allow=found[2] == "allow", pressed=UUID(found[1]), certain=True)
    if len(message.text) > MAX_APPROVAL_LENGTH:
        return None
    text = without_marks(message.text)
    number = _NUMBER.search(text)
    words = _NUMBER.sub(" ", text, count=1)
    labels = {"allow": True, "deny": False, _word(notices.allow): True, _word(notices.deny): False}
    label = labels.get(_word(words)) if _word(words) else None
    allow = parse_approval(words, notices) if label is None else label
    if allow is None:
        return None
    if number:
        return Answer(allow=allow, number=f"{int(number[0])}", certain=label is not None)
    return Answer(allow=allow, quoted=source.reply_to) if source.reply_to else None


def _word(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
