"""Lets an agent send a message that is not a reply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pydantic import Field

from switchboard.agents.protocol import ToolRefused
from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.domain.conversation.messages import (
    ChatLocation,
    Kind,
    OutboundMessage,
    direct_location,
)
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import Channel, ConversationScope
from switchboard.resources.resource import Key
from switchboard.store import channels, takeovers
from switchboard.store.access import access
from switchboard.store.conversation import conversations, messages
from switchboard.store.database import Db, Pool
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Id, Model, Text

DASHBOARD = "dashboard"
MAX_PENDING = 10_000

RECENT_GROUP_MESSAGES = 200
"""The agent may speak first in a group while a sender of one of this many messages has access."""

MAX_LOOKED_UP = 20
"""How many of those senders are looked up at once, where their access depends on a group."""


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


class TargetChat(NamedTuple):
    """A chat that is written to first, and the person whose access decides whether it may be."""

    scope: ConversationScope
    place: ChatLocation
    recipient: Requester

    undecided: Sequence[Requester] = ()
    """The people who might make the chat reachable, once their groups are looked up."""


class KeyReused(ToolRefused):
    """The idempotency key was already used for a different request."""


@dataclass(frozen=True, kw_only=True)
class SendTools:
    """Runs the send tools, which queue a message that answers nothing."""

    db: Pool
    catalog: Catalog
    lookups: MembershipLookups
    channel_ids: ChannelIds
    transactions: NotifyingTransactions

    async def to_channel(
        self, routes: Sequence[Channel], send: Send, key: str | None = None
    ) -> SendResult:
        """Queues a message to the owner, or to a chat that has written and still has access.

        The chat must be on one of these routes of one Channel. A stranger can never be reached.
        """
        channel = routes[0]
        db, channel_id = self.db, await self.channel_ids.id_of(channel)
        if channel_id is None or not channel.active:
            return _not_queued("the Channel is disabled")
        facts = await access.facts(db, channel_id)
        authorizer = Authorizer(channel, self.catalog.policy_set(channel.key.namespace), facts)
        wanted = send.session or next(iter(authorizer.owners), None)
        if wanted is None:
            return _not_queued("nobody is paired with the Channel; name a session")
        target = await find_target(db, authorizer, channel_id, routes, wanted)
        if target and (updated := await after_lookup(self.lookups, authorizer, target)):
            authorizer = updated
            target = await find_target(db, authorizer, channel_id, routes, wanted)
        if target is None:
            return _not_queued("the Channel has no such session")
        scope, place, recipient, _ = target
        if refusal := authorizer.check_delivery(recipient):
            return _not_queued(refusal)
        if await outbox.has_more_than(db, channel_id, MAX_PENDING):
            return _not_queued(
                f"the Channel has over {MAX_PENDING} messages waiting; try again later"
            )
        return await self._queue_message(channel_id, scope, place, send.text, key, recipient)

    async def to_chat(
        self, agent: Key, space: str, send: Send, key: str | None = None
    ) -> SendResult:
        """Stores a message in the Agent's built-in chat."""
        channel_id = await channels.built_in_chat(self.db, agent)
        return await self._queue_message(
            channel_id,
            ConversationScope(space),
            ChatLocation(send.session or DASHBOARD),
            send.text,
            key,
        )

    async def _queue_message(
        self,
        channel_id: int,
        scope: ConversationScope,
        place: ChatLocation,
        text: str,
        key: str | None,
        recipient: Requester | None = None,
    ) -> SendResult:
        idempotency_key, session = key and f"send {key}", place.session
        async with self.transactions.begin(channel_id) as tx:
            earlier = idempotency_key and await messages.lock_idempotency_key(
                tx, channel_id, idempotency_key
            )
            if earlier and (earlier.space, earlier.session, earlier.text) != (
                scope.space,
                session,
                text,
            ):
                raise KeyReused("this idempotency key was used for another message")
            if earlier:
                return SendResult(queued=True, id=earlier.id, session=session)
            conversation = await conversations.upsert_and_lock(tx, channel_id, scope, place)
            if await takeovers.is_active(tx, conversation):
                return _not_queued(
                    "a human operator has taken over that chat; try again after the hand-back"
                )
            message = OutboundMessage(
                conversation=conversation,
                channel_id=channel_id,
                to=place.to,
                recipient=recipient,
                kind=Kind.TEXT,
                text=text,
                idempotency_key=idempotency_key,
            )
            (said,) = await outbox.post(tx, message)
        return SendResult(queued=True, id=said.message_id, session=session)


async def direct_chat_with(db: Db, channel: Channel, channel_id: int, address: str) -> ChatLocation:
    """Returns a person's direct chat, under whichever of their addresses it is stored."""
    known = await conversations.location_of_address(db, channel_id, channel.scope, address)
    return known or direct_location(channel.spec.provider, address)


def recipient_in(
    authorizer: Authorizer, place: ChatLocation, addresses: tuple[str, ...]
) -> Requester:
    """Describes someone who gets a message in this chat without having asked for it."""
    return Requester(
        addresses=addresses,
        chat=place.to.chat if place.to else "",
        conversation_type=ConversationType.DIRECT if place.peer else ConversationType.GROUP,
        route=authorizer.channel.route,
        as_owner=authorizer.is_paired(addresses),
        unprompted=True,
    )


async def find_target(
    db: Db, authorizer: Authorizer, channel_id: int, routes: Sequence[Channel], wanted: str
) -> TargetChat | None:
    """Finds the chat that `wanted` names on the first of the routes that may reach it.

    If none may, it returns a target that the authorizer refuses, or None if there is no such chat.
    """
    found = []
    for channel in routes:
        on_route = replace(authorizer, channel=channel)
        if place := await _find_chat(db, on_route, channel_id, wanted):
            people = await _possible_recipients(db, on_route, channel_id, place)
            found += [TargetChat(channel.scope, place, each) for each in people]
    judged = [(authorizer.check_delivery(each.recipient), each) for each in found]
    undecided = [each.recipient for refusal, each in judged if refusal is Refusal.AWAITING_GROUP]
    if not judged:
        return None
    refusal, best = min(
        judged, key=lambda it: (it[0] is not None, it[0] is not Refusal.AWAITING_GROUP)
    )
    return best._replace(undecided=undecided[:MAX_LOOKED_UP]) if refusal else best


async def after_lookup(
    lookups: MembershipLookups, authorizer: Authorizer, target: TargetChat
) -> Authorizer | None:
    """Has the target's undecided people looked up, and returns the authorizer that knows them."""
    if not target.undecided:
        return None
    facts = await lookups.facts_about(authorizer.channel.key, authorizer.facts, target.undecided)
    return replace(authorizer, facts=facts)


async def _find_chat(
    db: Db, authorizer: Authorizer, channel_id: int, wanted: str
) -> ChatLocation | None:
    """Finds the chat that `wanted` names, which is an owner's address or a session.

    The session of a group may contain the group's former id.
    """
    channel = authorizer.channel
    provider = channel.spec.provider
    for address in authorizer.owners:
        if wanted in (address, direct_location(provider, address).session):
            return await direct_chat_with(db, channel, channel_id, address)
    for old, new in authorizer.facts.moves.items():
        if f"{wanted}:".startswith(f"{provider}:{old}:"):
            wanted = f"{provider}:{new}{wanted.removeprefix(f'{provider}:{old}')}"
    return await conversations.location_of_session(db, channel_id, channel.scope, wanted)


async def _possible_recipients(
    db: Db, authorizer: Authorizer, channel_id: int, place: ChatLocation
) -> list[Requester]:
    """Returns the people of whom one must have access for the message to be sent, owners first.

    A group is represented by its recent senders.
    """
    if place.peer:
        return [recipient_in(authorizer, place, place.peer)]
    senders = await conversations.recent_senders(
        db, channel_id, authorizer.channel.scope, place.session, messages=RECENT_GROUP_MESSAGES
    )
    members = [recipient_in(authorizer, place, addresses) for addresses in senders or [()]]
    return sorted(members, key=lambda it: not it.as_owner)


def _not_queued(reason: str) -> SendResult:
    return SendResult(queued=False, reason=reason)
