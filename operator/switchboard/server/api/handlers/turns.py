"""Handles the routes that read the records of turns, and the one that answers a turn."""

import re
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator

from switchboard.agents.protocol import PostedAnswer
from switchboard.dispatcher.turns.late_answers import Receipt
from switchboard.resources.schema import Name
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace, OfAgent
from switchboard.store.events import Serial
from switchboard.store.turns import turn_records
from switchboard.store.turns.turn_records import TurnFilter, TurnRecord, TurnSummary

_REFERENCE = re.compile(r"[0-9a-f]{8}((-?[0-9a-f]{4}){3}-?[0-9a-f]{12})?", re.IGNORECASE)


def _check_reference(given: str) -> str:
    if not _REFERENCE.fullmatch(given):
        raise ValueError("give the eight characters that a notice shows, or the whole reference")
    return given


class Turns(InNamespace):
    channel: Name | None = None
    """`chat` is the built-in chat, together with the turns that belong to no chat."""

    agent: Name | None = None
    """Only the turns of this Agent's built-in chat, and of the Channels on which it now answers."""

    conversation: UUID | None = None

    reference: Annotated[str, AfterValidator(_check_reference)] | None = None
    """The reference that a notice showed, or a whole reference from the log. It finds a turn that
    is unfinished, has failed or was replayed."""

    failed: bool = False
    """If true, only the turns that have a `failure`."""

    replayable: bool = False
    """If true, only the turns that can be replayed."""

    unfinished: bool = False
    """If true, only the turns that have not ended."""

    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfTurn(InNamespace):
    turn_id: Serial
    """The id of the message that started the turn."""


class OfRequest(OfAgent):
    request_id: UUID
    """The `id` of the request that the agent was sent."""


async def list_turns(call: ApiCall, params: Turns) -> Page[TurnSummary]:
    """List turns, the newest first, whether or not they have ended."""
    wanted = TurnFilter(
        channel=params.channel,
        agent=params.agent,
        conversation=params.conversation,
        reference=params.reference,
        failed=params.failed,
        replayable=params.replayable,
        unfinished=params.unfinished,
    )
    found = await turn_records.find(
        call.db,
        params.namespace,
        wanted,
        agents=call.agents_by_channel(params.namespace),
        before=params.cursor,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: it.id)


async def get_turn_record(call: ApiCall, params: OfTurn) -> TurnRecord:
    """Read the record of one turn, with its tool calls and approvals."""
    agents = call.agents_by_channel(params.namespace)
    if found := await turn_records.get(call.db, params.namespace, params.turn_id, agents=agents):
        return found
    raise not_found("turn")


async def answer_turn(call: ApiCall, params: OfRequest, body: PostedAnswer) -> None:
    """Give the answer to a turn that an `http` Agent has accepted with the status 202.

    The first answer stands. It is safe to post it again, which gives 404 once the turn is over.
    """
    receipt = await call.dispatcher.late_answers.take(call.agent(params), params.request_id, body)
    if receipt is Receipt.ALREADY_ANSWERED:
        raise Problem(ProblemReason.CONFLICT, "this turn already has another answer; post only one")
    if receipt is Receipt.NOT_AWAITED:
        raise Problem(
            ProblemReason.NOT_FOUND,
            "no turn with this id waits for this Agent's answer, so do not post it again; the turn"
            " may have been answered or cancelled, or have run out of time",
        )
