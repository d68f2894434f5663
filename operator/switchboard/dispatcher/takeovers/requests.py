"""Provides the tool with which an agent asks for a human operator."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from uuid import UUID

from pydantic import Field

from switchboard.agents.protocol import Tool, ToolRefused
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.outbound import send_tools
from switchboard.dispatcher.takeovers import chats
from switchboard.dispatcher.takeovers.service import Takeovers, UnknownConversation
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.authorizer import Authorizer
from switchboard.domain.access.tools import REQUEST_TAKEOVER
from switchboard.domain.conversation.messages import Author, Kind, OutboundMessage, clipped, literal
from switchboard.domain.conversation.takeovers import (
    MAX_OWNER_NOTICES_PER_HOUR,
    MAX_REASON_LENGTH,
    MAX_REQUESTS_PER_CONVERSATION_PER_HOUR,
    OWNER_NOTICES,
    REQUEST_HELP,
    TakeoverEvent,
    TakeoverRefused,
    requests_of,
)
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.prompts.approvers import MAX_APPROVERS_ASKED, channels_to_ask_on
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import Channel
from switchboard.resources.notices import fill
from switchboard.resources.resource import Key
from switchboard.store import takeovers
from switchboard.store.access import access, usage
from switchboard.store.conversation import conversations
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard.store.takeovers import LockedConversation, Takeover
from switchboard_adapter.contract.model import Model, Text

_MAX_NAME_LENGTH = 100


class TakeoverRequest(Model):
    reason: Text = Field(pattern=r"\S")
    """One sentence that tells the operator what the person needs."""


class TakeoverRequestAnywhere(TakeoverRequest):
    conversation: UUID
    """The `conversation` of the request that the agent was sent."""


class TakeoverReceipt(Model):
    requested: bool
    """Whether the operators have the request. That does not mean that one will come."""

    reason: str | None = None
    """Why they do not."""


@dataclass(frozen=True, kw_only=True)
class TakeoverRequests:
    """Stores requests for an operator, and tells the owner. The agent goes on answering."""

    takeovers: Takeovers
    catalog: Catalog
    channel_ids: ChannelIds
    timings: Timings

    def tool(self, agent: Key, turn: Turn | None) -> Tool:
        """Returns the tool for a turn, or for calls that name no turn."""
        return Tool(
            name=REQUEST_TAKEOVER,
            description=REQUEST_HELP,
            arguments=TakeoverRequest if turn else TakeoverRequestAnywhere,
            run=partial(self._run, agent, turn),
        )

    async def _run(
        self, agent: Key, turn: Turn | None, request: TakeoverRequest, _key: str | None
    ) -> TakeoverReceipt:
        """Needs no idempotency key, because a conversation has one open request at most."""
        wanted = request.conversation if isinstance(request, TakeoverRequestAnywhere) else None
        reason = clipped(request.reason.strip(), MAX_REASON_LENGTH)
        try:
            if (conversation_id := turn.conversation if turn else wanted) is None:
                raise UnknownConversation
            async with self.takeovers.locked(agent.namespace, conversation_id) as (tx, locked):
                await self._request(tx, agent, locked, turn, reason)
        except UnknownConversation:
            raise ToolRefused("this Agent has no such conversation") from None
        except TakeoverRefused as refusal:
            return TakeoverReceipt(requested=False, reason=str(refusal))
        return TakeoverReceipt(requested=True)

    async def _request(
        self,
        tx: Transaction,
        agent: Key,
        conversation: LockedConversation,
        turn: Turn | None,
        reason: str,
    ) -> None:
        own = (it for it in self.catalog.routes_of(agent) if it.key == conversation.channel)
        if not any(it.route == conversation.scope.route for it in own):
            raise UnknownConversation
        channel = chats.channel_for(self.catalog, conversation)
        if conversation.operator or conversation.requested:
            return
        quota = requests_of(conversation.id)
        used = await usage.read(tx, conversation.channel_id, [quota, OWNER_NOTICES])
        if used[quota] >= MAX_REQUESTS_PER_CONVERSATION_PER_HOUR:
            raise TakeoverRefused("this chat has asked too often this hour; go on by yourself")
        note = await chats.record(
            tx,
            conversation,
            TakeoverEvent.REQUESTED,
            reason,
            follows=turn.message_id if turn else None,
        )
        await takeovers.add_request(
            *(tx, conversation.id, note),
            wait=timedelta(seconds=self.timings.takeover_wait),
            lifetime=timedelta(seconds=self.timings.takeover_request),
        )
        tells_owner = used[OWNER_NOTICES] < MAX_OWNER_NOTICES_PER_HOUR
        await usage.add(tx, conversation.channel_id, {quota: 1, OWNER_NOTICES: int(tells_owner)})
        if tells_owner:
            (request,) = await takeovers.find(tx, agent.namespace, conversation=conversation.id)
            await self._tell_owners(tx, channel, request, turn.author if turn else request.person)

    async def _tell_owners(
        self, tx: Transaction, origin: Channel, request: Takeover, person: Author | None
    ) -> None:
        """Tells the owners of the first of the Agent's Channels on which one can be reached."""
        for channel in channels_to_ask_on(self.catalog.channels_of(origin.agent_key), origin):
            if (channel_id := await self.channel_ids.id_of(channel)) is None:
                continue
            authorizer = self.catalog.authorizer(channel.key, await access.facts(tx, channel_id))
            notices = await _to_owners(tx, authorizer, channel_id) if authorizer else []
            text = fill(
                channel.spec.notices.takeover_requested,
                name=literal(clipped(_name(person, request), _MAX_NAME_LENGTH)),
                channel=literal(request.channel),
                reason=literal(request.reason or ""),
                conversation=str(request.conversation),
                namespace=origin.key.namespace,
            )
            told = [
                replace(each, text=text, derived_from=person.address if person else None)
                for each in notices
                if each.conversation != request.conversation
            ]
            if await outbox.post(tx, *told):
                return


async def _to_owners(
    tx: Transaction, authorizer: Authorizer, channel_id: int
) -> list[OutboundMessage]:
    """Returns an empty notice for the direct chat of each owner who may be written to."""
    found: dict[UUID, OutboundMessage] = {}
    for address in authorizer.owners[:MAX_APPROVERS_ASKED]:
        routes = authorizer.channel.routed
        target = await send_tools.find_target(tx, authorizer, channel_id, routes, address)
        if target and not chats.refusal_to_queue(authorizer, target.recipient):
            conversation = await conversations.current(tx, channel_id, target.scope, target.place)
            found[conversation] = OutboundMessage(
                conversation=conversation,
                channel_id=channel_id,
                to=target.place.to,
                recipient=target.recipient,
                kind=Kind.CONTROL,
            )
    return list(found.values())


def _name(person: Author | None, request: Takeover) -> str:
    return (person.name or person.address) if person else (request.session or "")
