"""Resolves prompts: repeats them, stores their answers, cancels them or lets them expire."""

from uuid import UUID

from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.domain.access.people import Person
from switchboard.domain.conversation.messages import Author, OutboundMessage
from switchboard.domain.prompts import approvers, rendering
from switchboard.domain.prompts.prompts import PromptState, StoredPrompt, Value, may_answer
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.resource import Key
from switchboard.store import prompts
from switchboard.store.access import access
from switchboard.store.access.access import AccessSubject
from switchboard.store.conversation import messages
from switchboard.store.database import Pool, Transaction
from switchboard.store.outbound import outbox
from switchboard.store.turns import turns
from switchboard.store.turns.turns import UnfinishedTurn
from switchboard_adapter.contract.frames import Purpose


async def ask_again(catalog: Catalog, tx: Transaction, asked: StoredPrompt) -> None:
    """Repeats a prompt on a platform that has neither buttons nor quotes.

    An answer cannot name its prompt there, so the prompt must be the last message in the chat.
    """
    channel = catalog.channels.get(asked.channel)
    can = channel.declaration.abilities if channel else None
    if can and not can.buttons and not can.quotes:
        await prompts.set_delivery(tx, asked.id, None)
        await ask_next(catalog, tx, asked.conversation)


async def ask_next(catalog: Catalog, tx: Transaction, conversation: UUID) -> None:
    """Sends the conversation's next unsent prompt, if there is one.

    Where an answer cannot say which prompt it is for, prompts are sent one at a time.
    """
    if not (found := await prompts.next_unsent(tx, conversation)):
        return
    asked, message_id = found
    on_call = catalog.abilities(asked.channel).calls
    # The conversation's own destination names no phone call, so it would start a new call.
    paused = await turns.lock_paused_phone_call(tx, conversation) if on_call else None
    asker = await access.asker_of_prompt(tx, asked.id)
    recipient = asker.requester if asker else None
    prompt = rendering.with_note(asked.prompt, _note(catalog, asked, asker))
    question = OutboundMessage(
        conversation=conversation,
        channel_id=asked.channel_id,
        to=paused.to if paused else asked.destination,
        recipient=recipient,
        shown=rendering.as_text(
            prompt, catalog.notices(asked.channel), on_call=on_call, number=asked.number
        ),
    )
    (said,) = await outbox.post(tx, question, filed_as=message_id)
    await prompts.set_delivery(tx, asked.id, said.delivery_id)


def _note(catalog: Catalog, asked: StoredPrompt, subject: AccessSubject | None) -> str | None:
    agent = _agent(catalog, asked)
    policies = catalog.policy_set(asked.channel.namespace)
    if agent is None or subject is None or (asker := subject.requester) is None:
        return None
    return approvers.note_for_asker(
        asked.prompt,
        agent.spec.approvers,
        policies,
        asker,
        catalog.notices(asked.channel),
        subject.facts.groups_of(asker.addresses),
    )


def entitled(catalog: Catalog, person: Person, asked: StoredPrompt, value: Value) -> bool:
    """Says whether a person may give this answer to a prompt.

    If the Agent is missing, its approvers are unknown, so nobody may answer.
    """
    agent, is_asker = _agent(catalog, asked), asked.asker in person.addresses
    if agent is None:
        return False
    return may_answer(asked.prompt, value, person, agent.spec.approvers, is_asker=is_asker)


def who_may_answer(catalog: Catalog, asked: StoredPrompt) -> str:
    """Returns the notice for someone who is not entitled to answer."""
    notices = catalog.notices(asked.channel)
    if (agent := _agent(catalog, asked)) is None:
        return notices.nobody_can_answer
    policies = catalog.policy_set(asked.channel.namespace)
    return approvers.who_may_answer(asked.prompt, agent.spec.approvers, policies, notices)


def _agent(catalog: Catalog, asked: StoredPrompt) -> Agent | None:
    """Returns the Agent that asked.

    For a copy, the copy's Channel must still belong to that Agent.
    """
    key = Key(asked.channel.namespace, asked.agent)
    channel = catalog.channels.get(asked.channel)
    if asked.copy_of and (channel is None or not channel.has_agent(key)):
        return None
    return catalog.agents.get(key)


async def answer(
    catalog: Catalog, tx: Transaction, asked: StoredPrompt, value: Value, by: Author | None
) -> bool:
    """Stores an answer. Returns False if something else closed the prompt first.

    The caller has checked that this person may answer.
    """
    if not (original := await _close(catalog, tx, asked, PromptState.ANSWERED, value, by)):
        return False
    author = by or Author(address=asked.asker)
    text = rendering.answer_for_history(value, catalog.notices(original.channel))
    await messages.store_answer(tx, original.id, author, text)
    await ask_next(catalog, tx, original.conversation)
    return True


async def cancel_all(catalog: Catalog, tx: Transaction, turn_id: int) -> None:
    """Cancels every open prompt of a turn."""
    for asked in await prompts.open_for_turn(tx, turn_id):
        if await _close(catalog, tx, asked, PromptState.CANCELLED, None):
            text = catalog.notices(asked.channel).question_cancelled
            await prompts.store_closing_note(tx, asked.id, text)


async def close_unasked(catalog: Catalog, tx: Transaction, prompt_id: UUID, channel: Key) -> None:
    """Cancels a prompt whose own message has said that it cannot be answered."""
    await prompts.close(tx, prompt_id, PromptState.CANCELLED, None, None)
    await prompts.store_closing_note(tx, prompt_id, catalog.notices(channel).question_cancelled)


async def expire(db: Pool, catalog: Catalog, transactions: NotifyingTransactions) -> None:
    """Closes the prompts whose time has run out, as if they had been refused."""
    for asked in await prompts.overdue(db):
        async with transactions.begin(asked.channel_id) as tx:
            for turn in await turns.lock(tx, [asked.turn_id] if asked.turn_id else []):
                if await _close(catalog, tx, asked, PromptState.EXPIRED, asked.prompt.refusal):
                    await _announce_expiry(catalog, tx, asked, turn)


async def _announce_expiry(
    catalog: Catalog, tx: Transaction, asked: StoredPrompt, turn: UnfinishedTurn
) -> None:
    """Stores the note that a prompt has expired, and sends it if the prompt cannot show that."""
    text, can = catalog.notices(asked.channel).question_expired, catalog.abilities(asked.channel)
    note_id = await prompts.store_closing_note(tx, asked.id, text)
    to = turn.destination
    if to is None or asked.shown_at is None or can.edits or can.calls or can.machines:
        return
    note = OutboundMessage(
        conversation=asked.conversation,
        channel_id=asked.channel_id,
        to=to.model_copy(update={"reply_to": asked.message_id}) if can.quotes else to,
        recipient=turn.requester,
    )
    await outbox.post(tx, note, filed_as=note_id)


async def _close(
    catalog: Catalog,
    tx: Transaction,
    asked: StoredPrompt,
    state: PromptState,
    value: Value,
    by: Author | None = None,
) -> StoredPrompt | None:
    """Closes a prompt in every chat that shows it.

    Returns the original prompt, or None if it was closed already.
    """
    closed = await prompts.close(tx, asked.copy_of or asked.id, state, value, by)
    corrections = (
        OutboundMessage(
            conversation=each.conversation,
            channel_id=each.channel_id,
            to=each.destination,
            purpose=Purpose.CORRECTION,
            replaces=each.delivery_id,
            text=rendering.closed(each.prompt, state, value, by, catalog.notices(each.channel)),
        )
        for each in closed
        if catalog.abilities(each.channel).edits
    )
    await outbox.post(tx, *corrections)
    return next(iter(closed), None)
