"""An agent speaking first."""

from collections.abc import Sequence

from pydantic import Field

from switchboard.agents.protocol import ToolRefused
from switchboard.dispatcher.context import Context
from switchboard.domain.messages import Kind, Outgoing, Place, direct_place
from switchboard.domain.pairing import own_addresses
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key
from switchboard.store import channels, conversations, messages, outbox, pairings
from switchboard_adapter.contract.model import Id, Model, Text

DASHBOARD = "dashboard"
MAX_PENDING = 10_000


class Send(Model):
    text: Text = Field(pattern=r"\S")
    """The message, in Markdown."""

    session: Id | None = None
    """The session of an earlier conversation. Leave it out to reach the owner."""


class SendResult(Model):
    queued: bool
    """Whether it is stored and on its way. That is not yet delivered."""

    id: int | None = None
    """The message's id, under which its delivery can be looked up."""

    session: str | None = None

    reason: str | None = None
    """Why it was not queued."""


class KeyReused(ToolRefused):
    """The idempotency key belongs to another message."""


async def to_channel(
    context: Context, channel: Channel, send: Send, key: str | None = None
) -> SendResult:
    """Only to the paired, or to a chat that has written: an agent cannot approach strangers."""
    channel_id = await context.roster.id_of(channel)
    if channel_id is None or not channel.active:
        return _not_queued("the Channel is disabled")
    own = own_addresses(channel, await pairings.standing(context.db, channel_id))
    wanted = send.session or next(iter(own), None)
    if wanted is None:
        return _not_queued("nobody is paired with the Channel; name a session")
    place = await _place(context, channel, channel_id, own, wanted)
    if place is None:
        return _not_queued("the Channel has no such session")
    if await outbox.has_more_than(context.db, channel_id, MAX_PENDING):
        return _not_queued(f"the Channel has over {MAX_PENDING} messages waiting; try again later")
    return await _file(context, channel_id, channel.spec.space, place, send.text, key)


async def to_chat(
    context: Context, agent: Key, space: str, send: Send, key: str | None = None
) -> SendResult:
    channel_id = await channels.built_in_chat(context.db, agent)
    return await _file(context, channel_id, space, Place(send.session or DASHBOARD), send.text, key)


async def _place(
    context: Context, channel: Channel, channel_id: int, own: Sequence[str], wanted: str
) -> Place | None:
    """`wanted` is a session, or a paired address."""
    space = channel.spec.space
    for address in own:
        fresh = direct_place(channel.spec.provider, address)
        if wanted in (address, fresh.session):
            return await conversations.place_of(context.db, channel_id, space, address) or fresh
    return await conversations.place(context.db, channel_id, space, wanted)


async def _file(
    context: Context, channel_id: int, space: str, place: Place, text: str, key: str | None
) -> SendResult:
    once, session = key and f"send {key}", place.session
    async with context.changing(channel_id) as tx:
        earlier = once and await messages.lock_once(tx, channel_id, once)
        if earlier and (earlier.space, earlier.session, earlier.text) != (space, session, text):
            raise KeyReused("this idempotency key was used for another message")
        if earlier:
            return SendResult(queued=True, id=earlier.id, session=session)
        conversation = await conversations.enter(tx, channel_id, space, place)
        message = Outgoing(
            conversation=conversation,
            channel_id=channel_id,
            to=place.to,
            kind=Kind.TEXT,
            text=text,
            once=once,
        )
        (said,) = await outbox.post(tx, message)
    return SendResult(queued=True, id=said.message_id, session=session)


def _not_queued(reason: str) -> SendResult:
    return SendResult(queued=False, reason=reason)
