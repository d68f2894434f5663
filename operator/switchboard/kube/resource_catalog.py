"""Holds the resources that the dispatcher knows, and answers questions that span their kinds."""

from dataclasses import dataclass, field
from typing import Any

from switchboard.domain.access.authorizer import AccessFacts, Authorizer
from switchboard.domain.access.memberships import NamedGroups
from switchboard.domain.access.policy import PolicySet
from switchboard.domain.channel.substitutes import contact_closures
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.kube.cache import Cache
from switchboard.resources.access_policy import AccessPolicy
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.resources.contact import Contact
from switchboard.resources.notices import DEFAULT_NOTICES, Notices
from switchboard.resources.pairing import Pairing
from switchboard.resources.resource import Key, Resource
from switchboard.resources.schedule import Schedule
from switchboard_adapter.contract.declaration import Abilities


@dataclass(frozen=True)
class Catalog:
    """Groups the dispatcher's caches, one for each kind of resource."""

    channels: Cache[Channel] = field(default_factory=lambda: Cache(Channel))
    agents: Cache[Agent] = field(default_factory=lambda: Cache(Agent))
    contacts: Cache[Contact] = field(default_factory=lambda: Cache(Contact))
    policies: Cache[AccessPolicy] = field(default_factory=lambda: Cache(AccessPolicy))
    pairings: Cache[Pairing] = field(default_factory=lambda: Cache(Pairing))
    schedules: Cache[Schedule] = field(default_factory=lambda: Cache(Schedule))

    _by_agent: dict[Key, tuple[Channel, ...]] = field(default_factory=dict, init=False)
    _policy_sets: dict[str, PolicySet] = field(default_factory=dict, init=False)
    _named_groups: dict[str, dict[str, NamedGroups]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.channels.subscribe(lambda *_: self._by_agent.clear())
        for cache in self.caches:
            cache.subscribe(self._forget_policy_set)

    @property
    def caches(self) -> tuple[Cache[Any], ...]:
        return (
            self.channels,
            self.agents,
            self.contacts,
            self.policies,
            self.pairings,
            self.schedules,
        )

    def policy_set(self, namespace: str) -> PolicySet:
        """Returns the namespace's AccessPolicies, together with the resources that they name.

        Every access check needs this, so it is kept until a resource of the namespace changes.
        """
        if namespace not in self._policy_sets:
            contacts = self.contacts.within(namespace)
            self._policy_sets[namespace] = PolicySet(
                [*self.policies.within(namespace), *contact_closures(contacts)],
                contacts,
                channels=self.channels.within(namespace),
                agents=self.agents.within(namespace),
            )
        return self._policy_sets[namespace]

    def named_groups(self, channel: Channel) -> NamedGroups:
        """Returns the groups of people that matter on a Channel.

        Every message needs this, so it is kept until a resource of the namespace changes.
        """
        namespace, name = channel.key
        known = self._named_groups.setdefault(namespace, {})
        if name not in known:
            written = self.channels.get(channel.key) or channel.as_written
            agents = map(self.agents.get, dict.fromkeys(each.agent_key for each in written.routed))
            approvers = [each.spec.approvers for each in agents if each and each.spec.approvers]
            known[name] = NamedGroups.of(written, self.policy_set(namespace), approvers)
        return known[name]

    def groups_to_look_up(self, key: Key) -> tuple[str, ...]:
        """Returns the groups that the Channel's adapter is asked about. Mostly there are none."""
        channel = self.channels.get(key)
        return self.named_groups(channel).to_look_up if channel else ()

    def authorizer(self, key: Key, facts: AccessFacts) -> Authorizer | None:
        """Returns the Authorizer of a Channel, or None while the Channel is missing."""
        channel = self.channels.get(key)
        return Authorizer(channel, self.policy_set(key.namespace), facts) if channel else None

    def binding(self, turn: Turn) -> AgentBinding | None:
        """Returns the Agent and the Channel with which a turn runs.

        Returns None while the Agent is missing or unreadable, or the Channel is not active or lacks
        the turn's route.
        """
        if turn.chat_agent:
            agent = self.agents.get(Key(turn.channel.namespace, turn.chat_agent))
            return AgentBinding(agent, None) if agent and not agent.problem else None
        written = self.channels.get(turn.channel)
        channel = written and written.through(turn.route)
        if turn.task == "tag":  # It has no sender whose access would end it if its route is gone.
            channel = channel or written
        agent = self.agents.get(channel.agent_key) if channel and channel.active else None
        return AgentBinding(agent, channel) if agent and not agent.problem else None

    def abilities(self, key: Key) -> Abilities:
        """Returns what the Channel's provider can do.

        The built-in chat and a deleted Channel get the most basic abilities.
        """
        channel = self.channels.get(key)
        return channel.declaration.abilities if channel else Abilities()

    def notices(self, key: Key) -> Notices:
        """Returns the Channel's notices, or the defaults for the built-in chat."""
        channel = self.channels.get(key)
        return channel.spec.notices if channel else DEFAULT_NOTICES

    def spaces_in_use(self, namespace: str) -> set[str]:
        return {space for channel in self.channels.within(namespace) for space in channel.spaces}

    def channels_of(self, agent: Key) -> list[Channel]:
        """Returns the Channels, as written, on any of whose routes the Agent answers."""
        return list({each.key: each.as_written for each in self.routes_of(agent)}.values())

    def routes_of(self, agent: Key) -> tuple[Channel, ...]:
        """Returns each Channel once for each of its routes on which the Agent answers.

        Every turn needs this, so it is kept until a Channel changes.
        """
        if agent not in self._by_agent:
            channels = (each for it in self.channels.within(agent.namespace) for each in it.routed)
            self._by_agent[agent] = tuple(each for each in channels if each.agent_key == agent)
        return self._by_agent[agent]

    async def wait_until_listed(self) -> None:
        """Waits until every cache has received its first full listing."""
        for cache in self.caches:
            await cache.listed.wait()

    def _forget_policy_set(self, changed: Resource, _deleted: bool) -> None:
        self._policy_sets.pop(changed.key.namespace, None)
        self._named_groups.pop(changed.key.namespace, None)
