"""Handles the routes with which a human operator answers in place of an agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from pydantic import Field

from switchboard.dispatcher.takeovers.service import UnknownConversation
from switchboard.domain.access.callers import caller_author
from switchboard.domain.conversation.messages import Author
from switchboard.domain.conversation.takeovers import TakeoverRefused
from switchboard.server.api.handlers.conversations import OfConversation
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, IdempotencyKey, InNamespace, Input
from switchboard.store import takeovers
from switchboard.store.events import Serial
from switchboard.store.takeovers import Takeover
from switchboard_adapter.contract.model import Model, Text


class TakeoverList(InNamespace):
    conversation: UUID | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfTakeover(OfConversation):
    force: bool = False
    """Act even if another operator has the conversation. The transcript records it."""


class Replying(OfConversation):
    idempotency_key: IdempotencyKey = None


class OperatorMessage(Input):
    text: Text = Field(pattern=r"\S")
    """The message, in Markdown."""

    up_to: Serial | None = None
    """The id of the newest message that the operator has seen. Later messages go on waiting for an
    answer. Unset, this message answers all of them."""


class OperatorMessageReceipt(Model):
    id: int
    """The message's id. The transcript shows the state of its delivery."""


async def list_takeovers(call: ApiCall, params: TakeoverList) -> Page[Takeover]:
    """List the takeovers and the requests for an operator, the oldest first."""
    found = await takeovers.find(
        call.db,
        params.namespace,
        conversation=params.conversation,
        after=params.cursor or 0,
        most=params.limit + 1,
        caller=call.caller.address,
    )
    return page(found, params.limit, lambda it: it.ordinal)


async def take_over(call: ApiCall, params: OfTakeover) -> Takeover:
    """Pause the agent in a conversation, so that the caller can answer there.

    The takeover ends on hand-back, or after an hour without a message from the caller.
    """
    with _as_problems():
        await call.dispatcher.takeovers.start(
            params.namespace, params.conversation, _operator(call, params), force=params.force
        )
    if found := await takeovers.find(
        call.db, params.namespace, conversation=params.conversation, caller=call.caller.address
    ):
        return found[0]
    raise Problem(ProblemReason.CONFLICT, "someone has ended the takeover at once; try again")


async def send_as_operator(
    call: ApiCall, params: Replying, body: OperatorMessage
) -> OperatorMessageReceipt:
    """Send a message in a conversation that the caller has taken over.

    It answers the messages that wait, so the agent will not answer them later.
    """
    with _as_problems():
        message_id = await call.dispatcher.takeovers.send(
            *(params.namespace, params.conversation, _operator(call, params), body.text),
            up_to=body.up_to,
            key=params.idempotency_key,
        )
    return OperatorMessageReceipt(id=message_id)


async def hand_back(call: ApiCall, params: OfTakeover) -> None:
    """Hand a conversation back to its agent, or dismiss the request for an operator.

    The agent then answers the messages that still wait.
    """
    with _as_problems():
        await call.dispatcher.takeovers.end(
            params.namespace, params.conversation, _operator(call, params), force=params.force
        )


def _operator(call: ApiCall, params: InNamespace) -> Author:
    policies = call.catalog.policy_set(params.namespace)
    return caller_author(call.caller.address, policies, is_owner=False)


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except UnknownConversation:
        raise not_found("conversation") from None
    except TakeoverRefused as refusal:
        raise Problem(ProblemReason.CONFLICT, str(refusal)) from None
