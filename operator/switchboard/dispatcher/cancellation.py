"""Cancels the turns of a conversation, and words the notice that says so."""

from collections.abc import Sequence

from switchboard.dispatcher.prompts import answering
from switchboard.domain.conversation.failures import tools_note
from switchboard.domain.conversation.messages import Kind, OutboundMessage
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.notices import join
from switchboard.store import notify, schedules, watches
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard.store.turns import journal, turn_endings
from switchboard.store.turns.turns import UnfinishedTurn
from switchboard_adapter.contract.frames import Purpose


async def cancel(
    catalog: Catalog, tx: Transaction, locked: Sequence[UnfinishedTurn], *, for_owner: bool
) -> str:
    """Ends locked turns of one conversation, with their prompts, watches, schedules and progress.

    At the commit, whichever replica runs one of them aborts its request. Returns the sentences that
    say which tools the turns have run, which name the tools only `for_owner`.
    """
    first, begun = locked[0], _begun(locked)
    steps = await journal.tool_call_states(tx, *(turn.message_id for turn in begun))
    for turn in begun:
        await answering.cancel_all(catalog, tx, turn.id)
    await turn_endings.cancel(tx, *(turn.id for turn in locked))
    for turn in begun:
        await watches.cancel_opened_by(tx, turn.conversation, turn.id)
    await schedules.cancel_made_by(tx, [turn.message_id for turn in begun])
    if not all(turn.paused for turn in locked):
        await outbox.withdraw_progress(tx, first.conversation)
    await notify.send(tx, [first.channel_id], notify.Topic.REVOCATIONS)
    return tools_note(steps, catalog.notices(first.channel), for_owner=for_owner)


def _begun(locked: Sequence[UnfinishedTurn]) -> list[UnfinishedTurn]:
    """Returns the turns that may have run. The others have only waited for an earlier one."""
    current = next((turn for turn in locked if not turn.detached), None)
    return [turn for turn in locked if turn.detached or turn is current]


async def cancel_and_tell(
    catalog: Catalog,
    tx: Transaction,
    locked: Sequence[UnfinishedTurn],
    sentence: str,
    *,
    for_owner: bool = True,
) -> None:
    """Cancels turns that nobody in their chat has asked to cancel, and sends that chat a notice.

    The notice names the tools that have run only in the owner's turn, and only with `for_owner`.
    """
    turn = locked[0]
    tools = await cancel(catalog, tx, locked, for_owner=for_owner and not turn.by_guest)
    await remove_placeholders(tx, locked)
    to = turn.destination
    would_ring = bool(to and not to.call and catalog.abilities(turn.channel).calls)
    notice = OutboundMessage(
        conversation=turn.conversation,
        channel_id=turn.channel_id,
        to=None if would_ring else to,
        recipient=None if would_ring else turn.requester,
        kind=Kind.CONTROL,
        text=join(sentence, tools),
        answers=turn.message_id,
    )
    await outbox.post(tx, notice)


async def remove_placeholders(tx: Transaction, cancelled: Sequence[UnfinishedTurn]) -> None:
    """Removes the placeholders of these turns from their chat."""
    removals = (
        OutboundMessage(
            conversation=turn.conversation,
            channel_id=turn.channel_id,
            to=turn.destination,
            purpose=Purpose.REMOVAL,
            replaces=turn.placeholder,
        )
        for turn in cancelled
        if turn.placeholder and turn.destination
    )
    await outbox.post(tx, *removals)
