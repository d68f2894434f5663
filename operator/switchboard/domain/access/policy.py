"""Evaluates a namespace's AccessPolicies: who may do what, and by which rule."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from switchboard.domain.access.groups import (
    attesting_platforms,
    mistake_in,
)
from switchboard.domain.access.people import (
    Person,
    awaited_group,
    has_unknown_sender,
    includes,
    names_guests,
    names_person,
)
from switchboard.resources.access_policy import AccessPolicy, AccessRule, Action, Effect
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.resources.channel_routes import Route
from switchboard.resources.contact import Contact
from switchboard_adapter.contract.messages import ConversationType


@dataclass(frozen=True, kw_only=True)
class AccessQuery:
    """The Channel and the chat in which a sender wants to act."""

    channel: Channel

    chat_ids: Collection[str]
    """Every id that the chat has had."""

    conversation_type: ConversationType

    watcher: str | None = None
    """The Agent that would get the message through a watch, and not through a turn."""

    def is_in(self, chats: Sequence[str] | None, types: Sequence[ConversationType] | None) -> bool:
        """Returns whether the chat passes these filters. A filter that is None passes any chat."""
        return (chats is None or any(chat in chats for chat in self.chat_ids)) and (
            types is None or self.conversation_type in types
        )


@dataclass(frozen=True)
class Decision:
    """Whether an action is allowed, and which rule decided that."""

    allowed: bool

    rule: str
    """The deciding rule: `POLICY/rules[N]`, `self` for the owner, `grant`, `default`, or
    `routes/NAME` for a route that may apply."""

    unresolved: bool = False
    """Whether the rule is a Deny that names something unknown, and may mean this sender."""

    group: str | None = None
    """The group by which the rule matches the sender, or may match them."""

    awaits_group: bool = False
    """Whether it is not known if the sender is in that group, so that nothing is decided yet."""


ALLOWED_AS_OWNER = Decision(True, "self")
ALLOWED_BY_GRANT = Decision(True, "grant")
DENIED_BY_DEFAULT = Decision(False, "default")


@dataclass(frozen=True)
class _Rule:
    """A rule, with the faults that matter if it is a Deny."""

    name: str
    spec: AccessRule

    unknown_sender: bool
    """Whether the rule names a missing Contact, or an address or a group that matches nobody."""

    unknown_channel: bool
    unknown_agent: bool

    def covers(self, channel: Channel, agent: str, *, unknown_matches: bool = False) -> bool:
        """Returns whether the rule's filters match the Channel and the Agent.

        With `unknown_matches`, a filter that names something unknown matches any Channel or Agent.
        """
        spec = self.spec
        filters: tuple[tuple[Sequence[str] | None, str], ...] = (
            (None if unknown_matches and self.unknown_channel else spec.channels, channel.key.name),
            (None if unknown_matches and self.unknown_agent else spec.agents, agent),
            (spec.providers, channel.spec.provider),
            (spec.spaces, channel.spec.space),
        )
        return all(listed is None or actual in listed for listed, actual in filters)

    def may_cover(self, channel: Channel) -> bool:
        """Returns whether the rule may apply on any route of the Channel, for any Agent."""
        agent, is_deny = next(iter(self.spec.agents or ()), ""), self.spec.effect is Effect.DENY
        return any(self.covers(each, agent, unknown_matches=is_deny) for each in channel.routed)

    def applies(self, query: AccessQuery, *, unknown_matches: bool = False) -> bool:
        """Returns whether all of the rule's filters match, whoever the sender is."""
        agent = query.watcher or query.channel.agent_key.name
        return self.covers(query.channel, agent, unknown_matches=unknown_matches) and query.is_in(
            self.spec.chats, self.spec.conversation_types
        )

    def may_mean(self, person: Person, query: AccessQuery) -> bool:
        """Returns whether correcting this Deny's faults could make it match the sender."""
        if self.unknown_sender and self.applies(query):
            return True
        subjects = self.spec.subjects
        named = names_person(subjects, person) or person.group_among(subjects) is not None
        return named and self.applies(query, unknown_matches=True)


class PolicySet:
    """One namespace's policies, with the resources that they name."""

    def __init__(
        self,
        policies: Sequence[AccessPolicy],
        contacts: Sequence[Contact],
        *,
        channels: Sequence[Channel],
        agents: Sequence[Agent],
    ) -> None:
        self.contacts = contacts
        self._by_address: dict[str, list[Contact]] = {}
        for contact in contacts:
            for address in contact.spec.addresses:
                self._by_address.setdefault(address, []).append(contact)

        channel_names, agent_names = ({it.key.name for it in each} for each in (channels, agents))
        any_platform = any(channel.image for channel in channels)
        self.attesting = attesting_platforms(channels)
        self._rules = [
            _Rule(
                name=f"{policy.key.name}/rules[{index}]",
                spec=rule,
                unknown_sender=rule.effect is Effect.DENY
                and (
                    has_unknown_sender(rule.subjects, contacts, any_platform=any_platform)
                    or any(mistake_in(it, self.attesting) for it in rule.subjects.groups or ())
                ),
                unknown_channel=not channel_names.issuperset(rule.channels or ()),
                unknown_agent=not agent_names.issuperset(rule.agents or ()),
            )
            for policy in policies
            for index, rule in enumerate(policy.spec.access_rules)
        ]

    def person(
        self,
        addresses: tuple[str, ...],
        *,
        is_owner: bool,
        bot: bool = False,
        unverified: bool = False,
        granted: bool = False,
        groups: Mapping[str, bool | None] | None = None,
    ) -> Person:
        """Returns the sender with these addresses, with the Contacts that list them."""
        found = {c.key: c for address in addresses for c in self._by_address.get(address, ())}
        return Person(
            addresses=addresses,
            is_owner=is_owner and not unverified,
            bot=bot,
            unverified=unverified,
            granted=granted and not unverified and not bot,
            contacts=(*found.values(),),
            groups=groups or {},
        )

    def decide(self, action: Action, person: Person, query: AccessQuery) -> Decision:
        """Decides whether the person may take the action.

        The order is: any Deny, then the owner, then an Allow by name, then an Allow of a group or
        of `anyone`, then a grant. A Deny never fails open. Until it is known whether the person is
        in its group, nothing is decided. If it is faulty, groups, `anyone` and grants admit nobody
        whom it may mean.
        """
        denies, allows = (
            self._rules_with(Effect.DENY, action),
            self._rules_with(Effect.ALLOW, action),
        )
        if denial := _denial([it for it in denies if it.applies(query)], person):
            return denial
        other_agent = query.watcher not in (None, query.channel.agent_key.name)
        if person.is_owner and not other_agent:
            return ALLOWED_AS_OWNER
        allows = [it for it in allows if it.applies(query) and (it.spec.agents or not other_agent)]
        for rule in allows:
            if not person.unverified and names_person(rule.spec.subjects, person):
                return Decision(True, rule.name)
        for rule in allows:
            group = None if person.unverified else person.group_among(rule.spec.subjects)
            if group or (rule.spec.subjects.anyone and not person.bot):
                return _faulty_denial(denies, person, query) or Decision(
                    True, rule.name, group=group
                )
        is_direct = query.conversation_type is ConversationType.DIRECT
        if person.granted and action is Action.RECEIVE_MESSAGE and is_direct:
            return _faulty_denial(denies, person, query) or ALLOWED_BY_GRANT
        return (None if person.unverified else _awaiting_group(allows, person)) or DENIED_BY_DEFAULT

    def groups_for(self, channel: Channel) -> list[str]:
        """Returns the groups of the rules that may apply to the Channel, those of a Deny first."""
        with_groups = (it for it in self._rules if it.spec.subjects.groups)
        return [
            group
            for rule in sorted(with_groups, key=lambda it: it.spec.effect is not Effect.DENY)
            if rule.may_cover(channel)
            for group in rule.spec.subjects.groups or ()
        ]

    def admits_guests(self, channel: Channel) -> bool:
        """Returns whether a rule may let someone besides the owner start a turn on the Channel."""
        return any(
            rule.covers(channel, channel.agent_key.name) and names_guests(rule.spec.subjects)
            for rule in self._rules_with(Effect.ALLOW, Action.RECEIVE_MESSAGE)
        )

    def names_chat(self, chat: str) -> bool:
        """Returns whether any rule lists this chat id."""
        return any(chat in (rule.spec.chats or ()) for rule in self._rules)

    def _rules_with(self, effect: Effect, action: Action) -> list[_Rule]:
        return [it for it in self._rules if it.spec.effect is effect and action in it.spec.actions]


def _denial(denies: Sequence[_Rule], person: Person) -> Decision | None:
    """Returns the decision of a Deny that matches the person, or else of one that may."""
    for rule in denies:
        if rule.spec.subjects.anyone or names_person(rule.spec.subjects, person):
            return Decision(False, rule.name)
        if group := person.group_among(rule.spec.subjects):
            return Decision(False, rule.name, group=group)
    return _awaiting_group(denies, person)


def _faulty_denial(denies: Sequence[_Rule], person: Person, query: AccessQuery) -> Decision | None:
    """Returns the decision of a Deny that could match the person once its faults are corrected."""
    if faulty := next((it for it in denies if it.may_mean(person, query)), None):
        return Decision(False, faulty.name, unresolved=True)
    return _awaiting_group([it for it in denies if it.applies(query, unknown_matches=True)], person)


def _awaiting_group(rules: Sequence[_Rule], person: Person) -> Decision | None:
    for rule in rules:
        if group := person.unknown_among(rule.spec.subjects):
            return Decision(False, rule.name, group=group, awaits_group=True)
    return None


def takes_route(route: Route, person: Person, query: AccessQuery) -> bool:
    """Returns whether the person's messages in a chat match the route."""
    match = route.match
    return query.is_in(match.chats, match.conversation_types) and (
        match.subjects is None or includes(match.subjects, person)
    )


def undecided_route(routes: Sequence[Route], person: Person, query: AccessQuery) -> Decision | None:
    """Returns a decision to wait, if the person's route depends on an unknown group."""
    for route in routes:
        if takes_route(route, person, query):
            return None
        match = route.match
        if query.is_in(match.chats, match.conversation_types) and (
            group := awaited_group(match.subjects, person)
        ):
            return Decision(False, f"routes/{route.name}", group=group, awaits_group=True)
    return None
