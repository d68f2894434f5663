"""Defines takeovers, in which a human operator answers in a conversation in place of its agent.

A takeover holds the conversation's turns. A message from the operator ends the turns of the
messages that it answers. Whatever is still held when the takeover ends goes to the agent.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from enum import StrEnum
from itertools import groupby
from uuid import UUID

from switchboard.domain.access.quotas import Quota
from switchboard.domain.conversation.messages import Author, HistoryEntry, TurnOutcome, clipped

MAX_REASON_LENGTH = 500

MAX_REQUESTS_PER_CONVERSATION_PER_HOUR = 3
MAX_OWNER_NOTICES_PER_HOUR = 20
OWNER_NOTICES = Quota("takeover notices", timedelta(hours=1))

MAX_MISSED_MESSAGES = 50
MAX_MISSED_LENGTH = 1000
"""The limits on what an agent with a history of its own is told of a takeover."""

REQUEST_HELP = (
    "Ask a human operator to take over this chat. Use it only if the person asks for a human, or"
    " needs something that only a human can do. Then tell them that you have asked, promise no"
    " time, and go on helping until an operator joins."
)
"""Describes the tool `request_takeover` to an agent."""

# Only operators read these two, in the transcript. They are never sent to a chat.
TRANSFER_NOTE = "The conversation has passed to another operator."
DISMISSAL_NOTE = "The request is closed."

_OPERATOR_MARK = "[Written by a human operator, not by the assistant]"

_MISSED = (
    "[Switchboard] A human operator took over this chat for a while, and has handed it back to you."
    " The JSON on the next line has the messages that you missed. You wrote none of them, and they"
    " need no answer. The new message follows it."
)

_NOT_ANSWERED_BY_AGENT = (TurnOutcome.TAKEN_OVER, TurnOutcome.CANCELLED, TurnOutcome.FAILED)


class TakeoverEvent(StrEnum):
    """What a control message records about a takeover."""

    REQUESTED = "Requested"
    """The agent has asked for an operator. The message's text is its reason."""

    UNANSWERED = "Unanswered"
    """No operator has come in time. The request stays open."""

    DISMISSED = "Dismissed"
    STARTED = "Started"
    HANDED_BACK = "HandedBack"
    EXPIRED = "Expired"


class TakeoverRefused(Exception):
    """The action does not fit the conversation's state. The message gives the cause and cure."""


def requests_of(conversation: UUID) -> Quota:
    """Returns the quota that counts how often an agent has asked for an operator there."""
    return Quota(f"takeover requests {conversation}", timedelta(hours=1))


def check_holder(holder: Author | None, operator: Author, *, cure: str) -> None:
    """Raises TakeoverRefused if another operator has the conversation."""
    if holder and holder.address != operator.address:
        raise TakeoverRefused(f"{holder.name} has taken over this conversation; {cure}")


def with_operator_marked(entry: HistoryEntry) -> HistoryEntry:
    """Marks the entry if an operator wrote it, since an agent would take it for its own.

    The operator's name and address are dropped, because the agent could repeat them to a guest.
    """
    if entry.role == "user" or entry.sender is None:
        return entry
    return replace(entry, from_operator=True, sender=None, text=f"{_OPERATOR_MARK} {entry.text}")


def with_missed_messages(text: str, history: Sequence[HistoryEntry]) -> str:
    """Puts what was said in a takeover before a message, for an agent that keeps its own history.

    That is everything since the last turn that the agent has answered.
    """
    missed: list[HistoryEntry] = []
    for _, group in groupby(reversed(history), lambda entry: entry.position):
        turn = list(group)[::-1]
        first = turn[0]
        if first.role == "user" and first.outcome not in _NOT_ANSWERED_BY_AGENT:
            break
        missed[:0] = (it for it in turn if it.from_operator or it.role == "user")
    if not any(entry.from_operator for entry in missed):
        return text
    said = [
        {
            "from": "operator" if entry.from_operator else "person",
            "text": clipped(entry.text.removeprefix(f"{_OPERATOR_MARK} "), MAX_MISSED_LENGTH),
        }
        for entry in missed
    ]
    return f"{_MISSED}\n{json.dumps(said, ensure_ascii=False)}\n\n{text}"
