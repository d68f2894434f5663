"""Gathers the facts by which approvers are found where groups matter.

A platform is never asked for all members of a group. The members who can get a copy of a prompt
are those who have lately used their direct chat with the bot.
"""

import asyncio
from dataclasses import dataclass

from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.domain.access.groups import platform_of
from switchboard.domain.conversation.turns import TurnResult
from switchboard.domain.prompts import approvers
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.store.access import access, memberships
from switchboard.store.database import Db, Pool

MAX_POSSIBLE_MEMBERS = 30


async def possible_members(db: Db, channel: Channel, agent: Agent) -> list[str]:
    """Returns the people on a Channel who may be in a group of the Agent's approvers."""
    groups = (agent.spec.approvers and agent.spec.approvers.groups) or ()
    if not any(platform_of(group) == channel.declaration.platform for group in groups):
        return []
    return await memberships.latest_direct_chats(db, channel.key, most=MAX_POSSIBLE_MEMBERS)


@dataclass(frozen=True, kw_only=True)
class ApproverLookups:
    """Has the asker and the possible approvers looked up, before a turn's prompts are committed."""

    db: Pool
    catalog: Catalog
    lookups: MembershipLookups

    async def prepare(self, result: TurnResult) -> None:
        binding = result.binding
        channels = approvers.channels_to_ask_on(
            self.catalog.channels_of(binding.agent.key), binding.channel
        )
        with_groups = [each for each in channels if self.catalog.groups_to_look_up(each.key)]
        await asyncio.gather(*(self._look_up_on(each, result) for each in with_groups))

    async def _look_up_on(self, channel: Channel, result: TurnResult) -> None:
        key, agent, turn = channel.key, result.binding.agent, result.turn
        facts = (await access.facts_by_name(self.db, key.namespace, [key.name])).get(key.name)
        if facts is None or (authorizer := self.catalog.authorizer(key, facts)) is None:
            return
        addresses = (
            *authorizer.owners,
            *approvers.addresses_on_channel(authorizer, agent.spec.approvers),
            *await possible_members(self.db, channel, agent),
        )
        people = [approvers.in_direct_chat(address) for address in addresses]
        if turn.requester and turn.channel == key:
            people.append(turn.requester)
        await self.lookups.look_up(key, people)
