"""Handles the routes that list and answer prompts from outside their chat."""

from datetime import UTC, datetime
from uuid import UUID

from pydantic import StrictBool

from switchboard.dispatcher.prompts import answering
from switchboard.domain.access.callers import caller_name
from switchboard.domain.conversation.messages import Author
from switchboard.domain.prompts.prompts import PromptKind
from switchboard.resources.resource import Key
from switchboard.resources.schema import Name
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace, Input
from switchboard.store import prompts
from switchboard.store.events import Serial
from switchboard.store.prompts import OpenPrompt


class Prompts(InNamespace):
    agent: Name | None = None
    conversation: UUID | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfPrompt(InNamespace):
    prompt: UUID


class Answer(Input):
    value: StrictBool | str | None
    """True or false for an approval. Otherwise one of the options, or null to decline."""


async def list_prompts(call: ApiCall, params: Prompts) -> Page[OpenPrompt]:
    """List the open prompts, the oldest first."""
    found = await prompts.find_open(
        call.db,
        params.namespace,
        agent=params.agent,
        conversation=params.conversation,
        after=params.cursor or 0,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: it.ordinal)


async def answer_prompt(call: ApiCall, params: OfPrompt, body: Answer) -> None:
    """Answer a prompt, as the owner. Where the Agent has `approvers`, only they may approve."""
    address = call.caller.address
    asked = await prompts.by_id(call.db, params.prompt)
    if asked is None or asked.channel.namespace != params.namespace:
        raise not_found("prompt")
    if body.value not in (*asked.prompt.values, asked.prompt.refusal):
        is_approval = asked.prompt.kind is PromptKind.APPROVAL
        expected = "true or false" if is_approval else "one of the prompt's options, or null"
        raise Problem(ProblemReason.INVALID, f"value: give {expected}")
    if call.catalog.agents.get(Key(params.namespace, asked.agent)) is None:
        detail = f"the Agent {asked.agent} is gone; unless it comes back, the prompt is cancelled"
        raise Problem(ProblemReason.CONFLICT, detail)
    person = call.catalog.policy_set(params.namespace).person((address,), is_owner=True)
    if not answering.entitled(call.catalog, person, asked, body.value):
        detail = (
            "you are not among the Agent's approvers; ask one of them, or add your address to"
            f" approvers.addresses, which is {address}"
        )
        raise Problem(ProblemReason.FORBIDDEN, detail)
    author = Author.of(person, caller_name(address))
    async with call.dispatcher.transactions.begin(asked.channel_id) as tx:
        is_open = asked.is_open(datetime.now(UTC))
        if not (is_open and await answering.answer(call.catalog, tx, asked, body.value, author)):
            detail = "the prompt is already answered, cancelled or expired; list the open ones"
            raise Problem(ProblemReason.CONFLICT, detail)
