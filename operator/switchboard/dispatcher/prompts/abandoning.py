"""Ends the paused turns whose questions nobody can answer any more, and says so.

The agent is not resumed, because it might only ask again.
"""

from collections.abc import Sequence

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.domain.conversation.messages import InboundMessage
from switchboard.domain.prompts.prompts import StoredPrompt
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import ConversationScope
from switchboard.store import prompts
from switchboard.store.database import Pool, Transaction
from switchboard.store.turns import turns
from switchboard_adapter.contract.messages import Destination


async def abandon_unasked(catalog: Catalog, tx: Transaction, turn_id: int) -> None:
    """Cancels a turn whose question cannot be put to anyone."""
    for turn in await turns.lock(tx, [turn_id]):
        sentence = catalog.notices(turn.channel).could_not_ask
        await cancellation.cancel_and_tell(catalog, tx, [turn], sentence)


async def abandon_undelivered(
    db: Pool, catalog: Catalog, transactions: NotifyingTransactions
) -> None:
    """Cancels the paused turns whose prompts could not be delivered."""
    for asked in await prompts.undelivered(db):
        async with transactions.begin(asked.channel_id) as tx:
            for turn in await turns.lock(tx, [asked.turn_id] if asked.turn_id else []):
                if asked in await prompts.open_for_turn(tx, turn.id):
                    await abandon_unasked(catalog, tx, turn.id)


async def follow_caller(
    catalog: Catalog,
    tx: Transaction,
    channel_id: int,
    scope: ConversationScope,
    message: InboundMessage,
) -> bool:
    """Moves a paused turn to the caller's latest words in a phone call, or cancels the turn.

    The turn is cancelled if its question was asked in an earlier phone call or was never heard,
    because a "yes" would now be about something else. Otherwise, what the turn says next is the
    reply to this message. Returns whether the caller is told of a cancelled turn.
    """
    to, told = message.destination, False
    if to is None or to.call is None:
        return False
    waiting = await prompts.in_session(
        tx, channel_id, scope, message.session, pressed=None, quoted=None
    )
    unheard = {asked.conversation for asked in await prompts.undelivered(tx)}
    for conversation in {asked.conversation for asked in waiting}:
        if (paused := await turns.lock_paused_phone_call(tx, conversation)) is None:
            continue
        own = [asked for asked in waiting if asked.conversation == conversation]
        if _on_call(to.call, paused.to, own) and conversation not in unheard:
            await turns.redirect(tx, paused.id, to)
            continue
        # The notice is no reply to this message, which gets a turn and a reply of its own.
        await turns.redirect(tx, paused.id, to.model_copy(update={"reply_to": None}))
        sentence = catalog.notices(own[0].channel).question_dropped
        await cancellation.cancel_and_tell(catalog, tx, await turns.lock(tx, [paused.id]), sentence)
        told = True
    return told


def _on_call(call: str, asked_at: Destination, questions: Sequence[StoredPrompt]) -> bool:
    """Says whether the questions were asked in this phone call.

    If the turn itself called the person, its destination names no phone call. The ids of the
    messages that it spoke then begin with the id of the phone call.
    """
    if asked_at.call:
        return asked_at.call == call
    return all(each.message_id.startswith(call) for each in questions if each.message_id)
