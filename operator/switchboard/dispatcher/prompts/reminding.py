"""Tells people that their messages wait behind an open prompt.

A person is told once an hour for each prompt. A flood therefore gets one notice, and so does a bot
that answers every notice on a platform that does not mark bots.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from switchboard.dispatcher.prompts import answering
from switchboard.domain.access.authorizer import Requester
from switchboard.domain.access.people import Person
from switchboard.domain.access.quotas import reminder_quota
from switchboard.domain.conversation.messages import Kind, OutboundMessage, StoredMessage
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.prompts.reminders import ReminderWriter
from switchboard.kube.resource_catalog import Catalog
from switchboard.store import prompts
from switchboard.store.access import usage
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard.store.turns import turns
from switchboard_adapter.contract.messages import Destination


@dataclass(frozen=True)
class _WaitingMessage:
    id: int
    conversation: UUID
    person: Person
    requester: Requester | None
    destination: Destination | None


async def remind_senders(catalog: Catalog, tx: Transaction, batch: Iterable[StoredMessage]) -> bool:
    """Reminds the people who have just written in paused chats. Returns whether any was told."""
    latest = {
        (each.conversation, each.message.author.address): each
        for each in batch
        if each.message.starts_turn and not each.message.author.bot
    }
    told = False
    for each in latest.values():
        message = each.message
        waiting = _WaitingMessage(
            each.id, each.conversation, message.person, message.requester, message.destination
        )
        told |= await _remind(catalog, tx, waiting)
    return told


async def remind_queue(catalog: Catalog, tx: Transaction, paused: Turn) -> None:
    """Tells a chat that a turn has paused, if someone else's message is behind that turn."""
    queued = await turns.next_of_another_person(tx, paused)
    if queued is None or (requester := queued.requester) is None:
        return
    person = catalog.policy_set(queued.channel.namespace).person(
        requester.addresses, is_owner=requester.as_owner, unverified=requester.unverified
    )
    waiting = _WaitingMessage(
        queued.message_id, queued.conversation, person, requester, queued.destination
    )
    await _remind(catalog, tx, waiting)


async def _remind(catalog: Catalog, tx: Transaction, waiting: _WaitingMessage) -> bool:
    if not (blocking := await prompts.blocking(tx, waiting.conversation)):
        return False
    first, person = blocking[0], waiting.person
    can, notices = catalog.abilities(first.channel), catalog.notices(first.channel)
    quota = reminder_quota(first.id, person.addresses[0])
    if can.machines or (await usage.read(tx, first.channel_id, [quota]))[quota]:
        return False
    await usage.add(tx, first.channel_id, {quota: 1})
    entitled = partial(answering.entitled, catalog, person)
    text, question = ReminderWriter(person, entitled, can, notices).write(blocking)
    notice = OutboundMessage(
        conversation=waiting.conversation,
        channel_id=first.channel_id,
        to=waiting.destination,
        recipient=waiting.requester if question else None,
        kind=Kind.CONTROL,
        text=text,
        shown=question and f"{text}\n\n{question}",
        answers=waiting.id,
    )
    await outbox.post(tx, notice)
    return True
