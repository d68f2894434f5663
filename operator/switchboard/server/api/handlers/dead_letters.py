"""Handles the routes that list, replay and dismiss the messages that could not be delivered."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from switchboard.domain.access.authorizer import Authorizer, Refusal
from switchboard.domain.conversation.dead_letters import LetterFacts, obstacle_to_sending
from switchboard.domain.conversation.messages import Author
from switchboard.kube.access import Permission
from switchboard.resources.schema import Name
from switchboard.server.api.bulk import BulkSelection, DismissResult, ReplayResult
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace
from switchboard.store.access import pairings
from switchboard.store.conversation import participants
from switchboard.store.conversation.participants import Names
from switchboard.store.events import Serial
from switchboard.store.outbound import dead_letters
from switchboard.store.outbound.dead_letters import Selection, StoredLetter
from switchboard_adapter.contract.model import Model

_BATCH = 500


class DeadLetters(InNamespace):
    channel: Name | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfLetter(InNamespace):
    letter: Serial


class DeadLetter(Model):
    """A delivery that was refused.

    It holds no text, so that a person can manage deliveries without the right to read them.
    """

    id: int
    channel: str
    conversation: UUID
    message: int

    recipient: str
    """The session of the chat for which it is meant."""

    recipient_name: str | None
    """Null if no name is known, or if the caller may not list conversations."""

    chunks_sent: int
    refusal: str | None
    refused_at: datetime

    obstacle: str | None
    """Why a replay would be refused now, and what to do about that."""


async def list_dead_letters(call: ApiCall, params: DeadLetters) -> Page[DeadLetter]:
    """List the messages that were refused for good or withheld, the newest first."""
    selection = Selection(params.namespace, params.channel, params.cursor)
    ids = page(
        await dead_letters.newest(call.db, selection, params.limit + 1),
        params.limit,
        lambda it: it - 1,
    )
    letters = await dead_letters.read(call.db, params.namespace, ids.items)
    names = await _names(call, params.namespace, letters)
    items = [
        DeadLetter(
            id=it.id,
            channel=it.recipient.channel.name,
            conversation=it.conversation,
            message=it.message,
            recipient=it.session,
            recipient_name=names.get(it.conversation) or None,
            chunks_sent=it.chunks_sent,
            refusal=it.refusal,
            refused_at=it.refused_at,
            obstacle=_obstacle(call, it, _known_refusal(call, it)),
        )
        for it in letters
    ]
    return Page(items=items, next=ids.next)


async def replay_dead_letter(call: ApiCall, params: OfLetter) -> None:
    """Queue a dead letter again, from its first unsent chunk.

    If it is refused again, it is a new dead letter. It is not queued if its recipient has lost
    access, or if its Channel now has another account.
    """
    result = await _replay(call, params.namespace, [params.letter])
    if result.skipped:
        raise Problem(ProblemReason.CONFLICT, result.skipped[0].obstacle)
    if not result.replayed:
        raise not_found("dead letter")


async def replay_dead_letters(
    call: ApiCall, params: InNamespace, body: BulkSelection
) -> ReplayResult:
    """Queue all dead letters again, in the order in which they were written.

    One that cannot be queued stays a dead letter, and does not hold up the rest.
    """
    selection = Selection(params.namespace, body.channel, body.up_to)
    ids = await dead_letters.in_written_order(call.db, selection)
    return await _replay(call, params.namespace, ids)


async def dismiss_dead_letter(call: ApiCall, params: OfLetter) -> None:
    """Give up a dead letter for good. Its transcript still shows that it was refused."""
    if not await dead_letters.dismiss(call.db, params.namespace, [params.letter]):
        raise not_found("dead letter")


async def dismiss_dead_letters(
    call: ApiCall, params: InNamespace, body: BulkSelection
) -> DismissResult:
    """Give up all dead letters for good."""
    selection = Selection(params.namespace, body.channel, body.up_to)
    ids = await dead_letters.in_written_order(call.db, selection)
    return DismissResult(dismissed=await dead_letters.dismiss(call.db, params.namespace, ids))


async def _replay(call: ApiCall, namespace: str, ids: Sequence[int]) -> ReplayResult:
    replayed, obstacles = 0, list[str]()
    for start in range(0, len(ids), _BATCH):
        letters = await dead_letters.read(call.db, namespace, ids[start : start + _BATCH])
        refusals = {it.id: await _refusal_after_lookup(call, it) for it in letters}
        for channel_id in {it.channel_id for it in letters}:
            own = [it.id for it in letters if it.channel_id == channel_id]
            async with call.dispatcher.transactions.begin(channel_id) as tx:
                await pairings.lock(tx, channel_id)  # From here on, its account cannot change.
                locked = await dead_letters.read(tx, namespace, own)
                found = {it.id: _obstacle(call, it, refusals[it.id]) for it in locked}
                replayed += await dead_letters.replay(tx, *(it for it in found if not found[it]))
            obstacles += filter(None, found.values())
    return ReplayResult.of(replayed, obstacles)


async def _refusal_after_lookup(call: ApiCall, letter: StoredLetter) -> Refusal | None:
    checker = call.dispatcher.access_checker
    return await checker.refusal_after_lookup(letter.recipient, Authorizer.check_delivery)


def _known_refusal(call: ApiCall, letter: StoredLetter) -> Refusal | None:
    """Leaves out what only a look-up can decide, since a list should not wait for one."""
    refusal = call.dispatcher.access_checker.refusal_for(
        letter.recipient, Authorizer.check_delivery
    )
    return None if refusal and refusal.undecided else refusal


def _obstacle(call: ApiCall, letter: StoredLetter, refusal: Refusal | None) -> str | None:
    channel = letter.recipient.channel
    facts = LetterFacts(
        channel=channel.name,
        channel_exists=call.catalog.channels.get(channel) is not None,
        meant_for=letter.meant_for,
        account=letter.account,
        refusal=refusal,
    )
    return obstacle_to_sending(facts)


async def _names(call: ApiCall, namespace: str, letters: Sequence[StoredLetter]) -> dict[UUID, str]:
    """Returns the group's title or the person's name for each letter, if the caller may know it."""
    if not letters or not await call.allows(Permission(namespace, "list", "conversations", "")):
        return {}
    stored = await participants.names_of(call.db, {it.conversation for it in letters})
    policies = call.catalog.policy_set(namespace)

    def name(letter: StoredLetter) -> str:
        names = Names(**stored[letter.conversation])
        if not letter.peer:
            return names.title or ""
        own = next((it.name for it in names.participants if it.address in letter.peer), "")
        return Author.of(policies.person(letter.peer, is_owner=False), own).name

    return {it.conversation: name(it) for it in letters}
