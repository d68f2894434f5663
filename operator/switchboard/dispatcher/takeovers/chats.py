"""Finds the way to the chat of a conversation, and tells that chat what happens in a takeover."""

from contextlib import suppress
from dataclasses import replace

from switchboard.dispatcher.outbound import send_tools
from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.domain.conversation.messages import Author, Kind, OutboundMessage
from switchboard.domain.conversation.takeovers import TakeoverEvent, TakeoverRefused
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, Mode
from switchboard.store import takeovers
from switchboard.store.access import access
from switchboard.store.database import Transaction
from switchboard.store.takeovers import LockedConversation
from switchboard.store.turns.turns import UnfinishedTurn


def channel_for(catalog: Catalog, conversation: LockedConversation) -> Channel:
    """Returns the Channel on the conversation's route. Raises TakeoverRefused if it is no use."""
    if conversation.channel.name == BUILT_IN_CHAT:
        raise TakeoverRefused("the built-in chat has no platform; write in it directly")
    if conversation.archived:
        raise TakeoverRefused("the conversation is archived; use the chat's current conversation")
    written = catalog.channels.get(conversation.channel)
    channel = written and written.through(conversation.scope.route)
    if channel is None or channel.scope != conversation.scope:
        raise TakeoverRefused(
            "the conversation's Channel, route or space is gone; use the chat's current"
            " conversation"
        )
    if not channel.active:
        raise TakeoverRefused("the Channel is disabled; enable it first")
    if channel.spec.mode is not Mode.MESSAGE:
        raise TakeoverRefused("the Channel only records signals; set its mode to Message first")
    return channel


def refusal_to_queue(authorizer: Authorizer, recipient: Requester) -> Refusal | None:
    """Checks a delivery. The outbox checks it again, and so can wait for the look-up of a group."""
    refusal = authorizer.check_delivery(recipient)
    return None if refusal is Refusal.AWAITING_GROUP else refusal


async def message_to(
    catalog: Catalog,
    tx: Transaction,
    conversation: LockedConversation,
    answered: UnfinishedTurn | None = None,
) -> OutboundMessage:
    """Returns an empty message to the chat. Raises TakeoverRefused if it may not be delivered.

    The sender of the turn `answered` is its recipient. A caller or a program waits for the reply to
    one message, so that turn then also says where it goes.
    """
    channel, channel_id = channel_for(catalog, conversation), conversation.channel_id
    authorizer = catalog.authorizer(channel.key, await access.facts(tx, channel_id))
    if authorizer is None or conversation.session is None:
        raise TakeoverRefused("the conversation belongs to no chat; choose another")
    can = channel.declaration.abilities
    if answered and answered.destination and answered.requester and (can.calls or can.machines):
        to, recipient = answered.destination, answered.requester
    else:
        target = await send_tools.find_target(
            tx, authorizer, channel_id, [channel], conversation.session
        )
        if target is None or target.place.to is None:
            raise TakeoverRefused("the Channel's account has changed; wait until the person writes")
        to, recipient = target.place.to, (answered and answered.requester) or target.recipient
    if refusal := refusal_to_queue(authorizer, recipient):
        raise TakeoverRefused(f"the chat cannot be written to, because {refusal}; allow it first")
    return OutboundMessage(
        conversation=conversation.id,
        channel_id=channel_id,
        to=to,
        recipient=recipient,
        answers=answered.message_id if answered else None,
    )


async def announce(
    catalog: Catalog,
    tx: Transaction,
    conversation: LockedConversation,
    event: TakeoverEvent,
    notice: str,
    *,
    operator: Author | None = None,
    follows: int | None = None,
) -> None:
    """Records an event in the transcript, and sends its notice where a person would read it.

    A notice would ring a caller's phone, and a program would take it for a reply.
    """
    message, can = _for_transcript(conversation), catalog.abilities(conversation.channel)
    if not (can.calls or can.machines):
        with suppress(TakeoverRefused):
            message = await message_to(catalog, tx, conversation)
    message = replace(message, kind=Kind.CONTROL, text=notice, answers=follows)
    await takeovers.post(tx, message, operator, event)


async def record(
    tx: Transaction,
    conversation: LockedConversation,
    event: TakeoverEvent,
    text: str,
    *,
    operator: Author | None = None,
    follows: int | None = None,
) -> int:
    """Records an event in the transcript alone, and returns its message's id."""
    message = replace(_for_transcript(conversation), kind=Kind.CONTROL, text=text, answers=follows)
    return await takeovers.post(tx, message, operator, event)


def _for_transcript(conversation: LockedConversation) -> OutboundMessage:
    return OutboundMessage(
        conversation=conversation.id, channel_id=conversation.channel_id, to=None
    )
