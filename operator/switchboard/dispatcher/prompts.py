"""Puts prompts to people, and closes them."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from uuid import UUID, uuid4

from switchboard.dispatcher.context import Context
from switchboard.dispatcher.credential_links import lacks_page, with_page
from switchboard.domain import prompt_forms as forms
from switchboard.domain.messages import Author, Kind, Outgoing
from switchboard.domain.policy import Person
from switchboard.domain.prompts import (
    LIFETIME,
    Asked,
    Prompt,
    PromptKind,
    PromptState,
    Value,
    may_answer,
)
from switchboard.domain.tokens import digest
from switchboard.domain.turns import Binding, Turn
from switchboard.resources.resource import Key
from switchboard.store import calls, conversations, messages, outbox, prompts, turns
from switchboard.store.database import Transaction
from switchboard_adapter.contract.frames import Purpose


async def ask(
    context: Context, tx: Transaction, turn: Turn, binding: Binding, batch: tuple[Prompt, ...]
) -> None:
    """For a turn that has just been paused."""
    if await _pointless(context, tx, turn, batch):
        await turns.cancel(tx, turn.conversation, turn.id)
        return
    ids = [await _put(context, tx, turn, binding, prompt) for prompt in batch]
    for prompt_id, prompt in zip(ids, batch, strict=True):
        if lacks_page(context, turn, prompt):
            await prompts.close(tx, prompt_id, PromptState.CANCELLED, None)
    await _ask_next(context, tx, turn.conversation)


async def _pointless(
    context: Context, tx: Transaction, turn: Turn, batch: tuple[Prompt, ...]
) -> bool:
    """Nobody could answer, or the chat has moved on and a later "ok" would mean something else."""
    unreachable = turn.destination is None and not turn.chat_agent
    just_declined = any(answer.value is None for answer in turn.answers)
    insisting = just_declined and all(lacks_page(context, turn, prompt) for prompt in batch)
    return unreachable or insisting or await conversations.is_archived(tx, turn.conversation)


async def _put(
    context: Context, tx: Transaction, turn: Turn, binding: Binding, prompt: Prompt
) -> UUID:
    prompt_id, token, apart = uuid4(), None, None
    question = Outgoing(
        conversation=turn.conversation,
        channel_id=turn.channel_id,
        to=turn.destination,
        kind=Kind.TEXT,
        text=prompt.text,
        answers=turn.message_id,
    )
    if lacks_page(context, turn, prompt):
        question = replace(question, shown=forms.without_link(prompt))
    elif prompt.kind is PromptKind.CREDENTIAL and turn.destination:
        token = secrets.token_urlsafe(32)
        question, apart = with_page(context, turn, prompt, question, token)
    elif binding.abilities.shows_buttons(len(prompt.buttons)):
        question = replace(question, buttons=forms.buttons(prompt_id, prompt))
    elif binding.abilities.quotes:
        question = replace(question, shown=forms.in_words(prompt))
    else:
        question = replace(question, to=None)  # It waits for `_ask_next`.
    said, *link = await outbox.post(tx, question, *([apart] if apart else []))
    await prompts.add(
        tx,
        prompt_id,
        prompt,
        turn,
        agent=binding.agent.key.name,
        message_id=said.message_id,
        delivery_id=said.delivery_id,
        link_id=link[0].delivery_id if link else None,
        page_digest=token and digest(token),
        expires_at=datetime.now(UTC) + LIFETIME,
    )
    return prompt_id


async def ask_again(context: Context, tx: Transaction, asked: Asked) -> None:
    """Where a prompt cannot be pointed at, it must be the last thing said to be answered."""
    channel = context.catalog.channels.get(asked.channel)
    can = channel.declaration.abilities if channel else None
    if can and not can.buttons and not can.quotes:
        await prompts.set_delivery(tx, asked.id, None)
        await _ask_next(context, tx, asked.conversation)


async def _ask_next(context: Context, tx: Transaction, conversation: UUID) -> None:
    """Where an answer cannot say which prompt it is for, they go out one at a time."""
    if found := await prompts.next_unasked(tx, conversation):
        asked, message_id = found
        on_call = context.catalog.abilities(asked.channel).calls
        # The conversation's own destination names no call, and so would ring the person.
        paused = await calls.lock_paused(tx, conversation) if on_call else None
        question = Outgoing(
            conversation=conversation,
            channel_id=asked.channel_id,
            to=paused.to if paused else asked.destination,
            shown=forms.in_words(asked.prompt, on_call=on_call),
        )
        (said,) = await outbox.post(tx, question, filed_as=message_id)
        await prompts.set_delivery(tx, asked.id, said.delivery_id)


def entitled(context: Context, person: Person, asked: Asked, value: Value) -> bool:
    """Without the Agent there is no telling who its approvers are, so then nobody is."""
    agent = context.catalog.agents.get(Key(asked.channel.namespace, asked.agent))
    return agent is not None and may_answer(asked, value, person, agent.spec.approvers)


async def answer(
    context: Context, tx: Transaction, asked: Asked, value: Value, by: Author | None
) -> bool:
    """False if something else closed it first. The caller has checked who is answering."""
    if not await _close(context, tx, asked, PromptState.ANSWERED, value, by):
        return False
    author = by or Author(address=asked.asker)
    await messages.file_answer(tx, asked.id, author, forms.spoken(value))
    await _ask_next(context, tx, asked.conversation)
    return True


async def cancel_all(context: Context, tx: Transaction, turn_id: int) -> None:
    for asked in await prompts.open_for_turn(tx, turn_id):
        await _close(context, tx, asked, PromptState.CANCELLED, None)


async def abandon_undelivered(context: Context) -> None:
    """Ends the pause without resuming the agent, which might only ask again."""
    for asked in await prompts.undelivered(context.db):
        async with context.changing(asked.channel_id) as tx:
            head = await turns.lock_head(tx, asked.conversation)
            if head and asked in await prompts.open_for_turn(tx, head.id):
                await cancel_all(context, tx, head.id)
                await turns.cancel(tx, asked.conversation, head.id)


async def expire(context: Context) -> None:
    for asked in await prompts.overdue(context.db):
        async with context.changing(asked.channel_id) as tx:
            await _close(context, tx, asked, PromptState.EXPIRED, asked.prompt.refusal)


async def _close(
    context: Context,
    tx: Transaction,
    asked: Asked,
    state: PromptState,
    value: Value,
    by: Author | None = None,
) -> bool:
    if not await prompts.close(tx, asked.id, state, value):
        return False
    if context.catalog.abilities(asked.channel).edits:
        correction = Outgoing(
            conversation=asked.conversation,
            channel_id=asked.channel_id,
            to=asked.destination,
            purpose=Purpose.CORRECTION,
            replaces=asked.delivery_id,
            text=forms.closed(asked.prompt, state, value, (by.name or by.address) if by else None),
        )
        await outbox.post(tx, correction)
    return True
