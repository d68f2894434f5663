"""/new and /cancel."""

from uuid import UUID

from switchboard.dispatcher import prompts
from switchboard.dispatcher.context import Context
from switchboard.domain.intents import Command
from switchboard.domain.policy import Person
from switchboard.store import conversations, outbox, turns, watches
from switchboard.store.database import Transaction
from switchboard.store.turns import Head

CANCELLED = "Cancelled."
NOTHING_TO_CANCEL = "There is nothing to cancel."
NOT_YOURS = "Only the person who asked can cancel that."
BEGUN = "Started a new conversation."


async def obey(
    context: Context, tx: Transaction, command: Command, conversation: UUID, person: Person
) -> tuple[str, int | None]:
    """Gives the notice to answer with, and the placeholder that it replaces, if any.

    /new lets a running turn finish in the old conversation, but ends a pause: its prompt would
    otherwise stay open in a chat that has moved on.
    """
    head = await turns.lock_head(tx, conversation)
    doomed = head if head and (command is Command.CANCEL or head.paused) else None
    if doomed and not (person.is_self or doomed.asker in person.addresses):
        return NOT_YOURS, None
    if doomed:
        await _cancel(context, tx, conversation, doomed)
    if command is Command.NEW:
        await conversations.archive(tx, conversation)
        return BEGUN, None
    return (CANCELLED, doomed.placeholder) if doomed else (NOTHING_TO_CANCEL, None)


async def archive(context: Context, channel_id: int, conversation: UUID) -> None:
    """As /new does, for a caller whom the API has authorized."""
    async with context.changing(channel_id) as tx:
        await obey(context, tx, Command.NEW, conversation, Person(addresses=(), is_self=True))


async def _cancel(context: Context, tx: Transaction, conversation: UUID, head: Head) -> None:
    await prompts.cancel_all(context, tx, head.id)
    await turns.cancel(tx, conversation, head.id)
    await watches.cancel_opened_by(tx, conversation, head.id)
    await outbox.withdraw_progress(tx, conversation)
