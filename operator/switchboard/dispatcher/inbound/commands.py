"""Runs the commands that people give in a chat."""

from typing import NamedTuple
from uuid import UUID

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.domain.access.people import Person
from switchboard.domain.conversation.activity import running_tool, tool_notice
from switchboard.domain.conversation.messages import StoredMessage, literal
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.notices import Notices, fill, join
from switchboard.store import takeovers
from switchboard.store.conversation import conversations, group_context
from switchboard.store.database import Transaction
from switchboard.store.turns import journal, turn_endings, turns
from switchboard.store.turns.turns import UnfinishedTurn
from switchboard_adapter.contract.commands import Command, menu
from switchboard_adapter.contract.declaration import Abilities


class CommandReply(NamedTuple):
    """The notice that answers a command."""

    text: str

    replaces: int | None = None
    """The placeholder that the notice takes the place of."""

    private: bool = False
    """Whether it tells of the agent's work, which the sender may read only with access."""

    about: int | None = None
    """The message under which the transcript shows the notice, if that is not the command."""


async def run(
    catalog: Catalog,
    tx: Transaction,
    command: Command,
    given: StoredMessage,
    notices: Notices,
    abilities: Abilities,
) -> CommandReply:
    """Runs a command. The caller has locked the conversation."""
    conversation, person = given.conversation, given.message.person
    match command:
        case Command.STATUS if await takeovers.is_active(tx, conversation):
            return CommandReply(notices.takeover_active)
        case Command.NEW if await takeovers.is_active(tx, conversation):
            # In a new conversation, the agent would speak over the operator.
            return CommandReply(join(notices.takeover_active, notices.takeover_prevents_new))
        case Command.START:
            return CommandReply(f"{notices.welcome}\n\n{_help(notices, abilities)}")
        case Command.HELP:
            return CommandReply(_help(notices, abilities))
        case Command.STATUS:
            return await _status(tx, conversation, person, notices)
        case Command.CANCEL:
            return await _cancel(catalog, tx, conversation, person, notices)
        case Command.STOP:
            return await _stop(catalog, tx, conversation, person, notices)
        case Command.NEW:
            return await _start_new_conversation(catalog, tx, conversation, person, notices)


async def archive(
    catalog: Catalog, transactions: NotifyingTransactions, channel_id: int, conversation: UUID
) -> None:
    """Archives a conversation as /new does, for a caller whom the API has authorized.

    The chat hears of it only if someone there was waiting for an answer.
    """
    async with transactions.begin(channel_id) as tx:
        if unfinished := await _archive_and_lock_turns(tx, conversation):
            notices = catalog.notices(unfinished[0].channel)
            sentence = join(notices.new_conversation, notices.unfinished_cancelled)
            await cancellation.cancel_and_tell(catalog, tx, unfinished, sentence)


def _help(notices: Notices, abilities: Abilities) -> str:
    entries = "\n".join(f"- /{name}: {literal(text)}" for name, text in menu(notices).items())
    hint = notices.help_slash_reserved if abilities.reserves_slash else None
    return "\n\n".join(filter(None, (notices.help, entries, hint)))


async def _status(
    tx: Transaction, conversation: UUID, person: Person, notices: Notices
) -> CommandReply:
    """Describes the conversation's turns. A guest hears only of their own."""
    unfinished = await turns.lock_all(tx, conversation)
    if not (own := [turn for turn in unfinished if _controls(person, turn)]):
        return CommandReply(notices.status_idle)
    head = min(unfinished, key=lambda turn: turn.detached)
    doing = await _describe(tx, head, person, notices) if head in own else None
    waiting = sum(turn is not head for turn in own)
    queued = fill(notices.status_queued, count=str(waiting)) if waiting else None
    return CommandReply(join(doing, queued), private=True)


async def _describe(tx: Transaction, turn: UnfinishedTurn, person: Person, notices: Notices) -> str:
    if turn.paused:
        return notices.status_paused
    if turn.failing:
        return notices.status_delayed
    calls = await journal.tool_call_states(tx, turn.message_id) if person.is_owner else ()
    tool = running_tool(calls)
    return join(notices.status_working, tool_notice(tool, notices, for_owner=person.is_owner))


async def _cancel(
    catalog: Catalog, tx: Transaction, conversation: UUID, person: Person, notices: Notices
) -> CommandReply:
    """Cancels the current turn, so that the next one starts."""
    if (head := await turns.lock_head(tx, conversation)) is None:
        return await _cancel_waiting_task(tx, conversation, person, notices)
    if not _controls(person, head):
        return CommandReply(notices.cannot_cancel)
    tools = await cancellation.cancel(catalog, tx, [head], for_owner=person.is_owner)
    return CommandReply(
        join(notices.cancelled, tools), head.placeholder, private=bool(tools), about=head.message_id
    )


async def _stop(
    catalog: Catalog, tx: Transaction, conversation: UUID, person: Person, notices: Notices
) -> CommandReply:
    """Cancels every turn that the person may cancel, and keeps the conversation."""
    own = [turn for turn in await turns.lock_all(tx, conversation) if _controls(person, turn)]
    if not own:
        return await _cancel_waiting_task(tx, conversation, person, notices)
    tools = await cancellation.cancel(catalog, tx, own, for_owner=person.is_owner)
    await cancellation.remove_placeholders(tx, own)
    return CommandReply(
        join(notices.cancelled, tools), private=bool(tools), about=own[0].message_id
    )


async def _cancel_waiting_task(
    tx: Transaction, conversation: UUID, person: Person, notices: Notices
) -> CommandReply:
    """Ends an A2A task that has asked in words, and so waits for the person without a turn."""
    was_waiting = await turn_endings.delete_state(tx, conversation, person.addresses)
    return CommandReply(notices.cancelled if was_waiting else notices.nothing_to_cancel)


def _controls(person: Person, turn: UnfinishedTurn) -> bool:
    return person.is_owner or turn.asker in person.addresses


async def _start_new_conversation(
    catalog: Catalog, tx: Transaction, conversation: UUID, person: Person, notices: Notices
) -> CommandReply:
    """Archives the conversation, which ends its watches, and cancels all of its turns."""
    if not person.is_owner and await turns.others_have_work(tx, conversation, person.addresses):
        return CommandReply(notices.cannot_start_new)
    if not (unfinished := await _archive_and_lock_turns(tx, conversation)):
        return CommandReply(notices.new_conversation)
    tools = await cancellation.cancel(catalog, tx, unfinished, for_owner=person.is_owner)
    await cancellation.remove_placeholders(tx, unfinished)
    text = join(notices.new_conversation, notices.unfinished_cancelled, tools)
    return CommandReply(text, private=bool(tools))


async def _archive_and_lock_turns(tx: Transaction, conversation: UUID) -> list[UnfinishedTurn]:
    """Archives first, so that no message can queue another turn after the turns have been read."""
    await conversations.archive(tx, conversation)
    await group_context.delete_for_conversation(tx, conversation)
    return await turns.lock_all(tx, conversation)
