"""Handles the routes that list and replay the messages that could not be delivered."""

from switchboard.domain.access.authorizer import Authorizer
from switchboard.resources.resource import Key
from switchboard.resources.schema import Name
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace
from switchboard.store.access import access
from switchboard.store.events import Serial
from switchboard.store.outbound import outbox
from switchboard.store.outbound.outbox import DeadLetter


class DeadLetters(InNamespace):
    channel: Name | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfLetter(InNamespace):
    letter: Serial


async def list_dead_letters(call: ApiCall, params: DeadLetters) -> Page[DeadLetter]:
    """List the messages that were refused for good or withheld, the newest first."""
    found = await outbox.find_dead_letters(
        call.db,
        params.namespace,
        channel=params.channel,
        up_to=params.cursor,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: it.id - 1)


async def replay_dead_letter(call: ApiCall, params: OfLetter) -> None:
    """Queue a dead letter again, from its first unsent chunk.

    If it is refused again, it is a new dead letter. One whose recipient has lost access is not
    queued.
    """
    found = await outbox.find_dead_letters(call.db, params.namespace, up_to=params.letter, most=1)
    if not found or (letter := found[0]).id != params.letter:
        raise not_found("dead letter")
    if call.catalog.channels.get(Key(params.namespace, letter.channel)) is None:
        raise Problem(
            ProblemReason.CONFLICT, f"the Channel {letter.channel} is gone; create it again"
        )
    recipient = await access.recipient_of_delivery(call.db, letter.id)
    if recipient and (
        refusal := await call.dispatcher.access_checker.refusal_after_lookup(
            recipient, Authorizer.check_delivery
        )
    ):
        detail = f"it cannot be sent, because {refusal}; restore their access first, or leave it"
        raise Problem(ProblemReason.CONFLICT, detail)
    async with call.dispatcher.transactions.begin(letter.channel_id) as tx:
        if not await outbox.replay_dead_letter(tx, letter.id):
            raise not_found("dead letter")
