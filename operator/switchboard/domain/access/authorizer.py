"""Decides what a sender may do now, from the current pairings, rules and Contacts.

Stored work records who asked for it, never what they were allowed. The authorizer is asked when a
message is admitted, and again at every later point at which that work acts or reveals something.
"""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from pydantic import Field

from switchboard.domain.access import tools
from switchboard.domain.access.people import Person
from switchboard.domain.access.policy import (
    DENIED_BY_DEFAULT,
    AccessQuery,
    Decision,
    PolicySet,
    takes_route,
    undecided_route,
)
from switchboard.resources.access_policy import Action
from switchboard.resources.channel import NO_ROUTE, Channel, Groups
from switchboard_adapter.contract.membership import Membership
from switchboard_adapter.contract.messages import ChatMove, ConversationType
from switchboard_adapter.contract.model import Model


class Requester(Model):
    """Who asked for a piece of stored work, and in which chat."""

    addresses: tuple[str, ...]
    """The person's addresses. Empty if the agent writes first to a group with no known member."""

    chat: str
    conversation_type: ConversationType

    route: str = Field(default=NO_ROUTE, exclude_if=operator.not_)
    """The route that the request took. The work ends if the person's messages take another."""

    as_owner: bool = False
    """Whether the person asked as the owner. This grants nothing by itself. It ends the work if the
    person is unpaired later."""

    bot: bool = False
    unverified: bool = False

    unprompted: bool = False
    """Whether the person asked for nothing, and only receives a message that the agent sends
    first."""

    def on_route(self, route: str) -> "Requester":
        return self.model_copy(update={"route": route})


@dataclass(frozen=True)
class AccessFacts:
    """What the database, rather than the resources, says about access to one Channel."""

    paired: tuple[str, ...] = ()
    """The addresses that were paired by code with the Channel's present account."""

    moves: Mapping[str, str] = field(default_factory=dict)
    """Maps each former id of a group to the group's present id."""

    memberships: Mapping[str, Mapping[str, bool | None]] = field(default_factory=dict)
    """Whether each address is in each group of people, as far as the platform has lately said."""

    granted: frozenset[str] = frozenset()
    """The addresses whose requests for access were allowed on the Channel's present account."""

    def owners(self, channel: Channel) -> tuple[str, ...]:
        """Returns the owner's addresses: those in the spec, and those that were paired by code."""
        return channel.spec.pairing.addresses + self.paired

    def awaits_pairing(self, channel: Channel) -> bool:
        """Returns whether the Channel requires an owner and has none yet."""
        return channel.spec.pairing.required and not self.owners(channel)

    def present_id(self, chat: str) -> str:
        """Returns the id that the chat has now."""
        return self.moves.get(chat, chat)

    def ids_of(self, chat: str) -> list[str]:
        """Returns the chat's present id, followed by its former ids."""
        present = self.present_id(chat)
        return [present, *(old for old, new in self.moves.items() if new == present)]

    def after(self, move: ChatMove) -> "AccessFacts":
        """Returns the facts as they are after a group has moved to a new id."""
        moves = {**self.moves, **dict.fromkeys(self.ids_of(move.old), move.new)}
        moves.pop(move.new, None)
        return replace(self, moves=moves)

    def knowing(self, attested: Iterable[Membership]) -> "AccessFacts":
        """Returns the facts with these memberships in place of any earlier ones."""
        answers = {each.address: each.groups for each in attested}
        return replace(self, memberships={**self.memberships, **answers})

    def groups_of(self, addresses: tuple[str, ...]) -> Mapping[str, bool | None]:
        """Returns what is known about the groups of the person who has these addresses."""
        return self.memberships.get(addresses[0], {}) if addresses else {}


class Refusal(StrEnum):
    """Why stored work may not continue. The values are shown to administrators."""

    UNPAIRED = "the person is no longer paired with the Channel"
    DENIED = "an AccessPolicy denies the person"
    NOT_ALLOWED = "no AccessPolicy allows the person"
    GROUPS_IGNORED = "the Channel ignores groups"
    TOOL_WITHDRAWN = "the Channel's tools no longer permit it"
    REROUTED = "the person's messages in that chat take another of the Channel's routes"
    UNRESOLVED = "a Deny rule that is not Ready may mean the person"
    AWAITING_GROUP = "the platform has not said whether the person is in a group that matters"
    AWAITING_PAIRING = "the Channel admits nobody until someone is paired"
    CHANNEL_MISSING = "the Channel is gone"

    @property
    def undecided(self) -> bool:
        """Whether the person may still have the right. Their work is then kept, and waits."""
        return self in (
            Refusal.UNRESOLVED,
            Refusal.AWAITING_GROUP,
            Refusal.AWAITING_PAIRING,
            Refusal.CHANNEL_MISSING,
        )


@dataclass(frozen=True)
class Authorizer:
    """Decides access to one Channel at one moment.

    Do not keep an authorizer across a wait, because its facts can become stale.
    """

    channel: Channel
    policies: PolicySet
    facts: AccessFacts

    @property
    def owners(self) -> tuple[str, ...]:
        return self.facts.owners(self.channel)

    @property
    def awaits_pairing(self) -> bool:
        return self.facts.awaits_pairing(self.channel)

    def is_paired(self, addresses: tuple[str, ...]) -> bool:
        """Returns whether any of the addresses is the owner's."""
        return not set(addresses).isdisjoint(self.owners)

    def person(self, requester: Requester) -> Person:
        """Returns the requester with their present Contacts, pairing and groups."""
        return self.policies.person(
            requester.addresses,
            is_owner=self.is_paired(requester.addresses),
            bot=requester.bot,
            unverified=requester.unverified,
            granted=not self.facts.granted.isdisjoint(requester.addresses),
            groups=self.facts.groups_of(requester.addresses),
        )

    def route_of(self, requester: Requester) -> Channel:
        """Returns the Channel through the route that the person's next message would take.

        A route whose groups are unknown is passed over here. Every decision then waits.
        """
        written = self.channel.as_written
        if not written.spec.routes:
            return written
        person, query = self.person(requester), self._query(written, requester)
        taken = next((it for it in written.spec.routes if takes_route(it, person, query)), None)
        return (taken and written.through(taken.name)) or written

    def routed(self, requester: Requester) -> Requester:
        """Returns the requester with the route that their next message would take."""
        route = self.route_of(requester).route
        return requester if route == requester.route else requester.on_route(route)

    def decide(self, action: Action, requester: Requester, watcher: str | None = None) -> Decision:
        """Returns what the rules alone decide. `watcher` is an Agent that watches the Channel."""
        channel = self.channel.through(requester.route) or self.route_of(requester)
        query = self._query(channel, requester, watcher)
        return self.undecided_route(requester) or self.policies.decide(
            action, self.person(requester), query
        )

    def undecided_route(self, requester: Requester) -> Decision | None:
        """Returns a decision to wait, if the person's route depends on a group that is unknown."""
        written = self.channel.as_written
        if not written.spec.routes:
            return None
        query = self._query(written, requester)
        return undecided_route(written.spec.routes, self.person(requester), query)

    def check_turn(self, requester: Requester) -> Refusal | None:
        """Checks that a turn may start, resume or call a tool for this person."""
        return self._check(Action.RECEIVE_MESSAGE, requester)

    def check_signal(self, sender: Requester, watcher: str | None = None) -> Refusal | None:
        """Checks that this sender's message may be evaluated for a watch."""
        return self._check(Action.RECEIVE_SIGNAL, sender, watcher)

    def check_watch(self, opener: Requester) -> Refusal | None:
        """Checks that a watch may continue to report to the person whose turn opened it."""
        return self._check_tool(opener, tools.AWAIT_SIGNAL)

    def check_schedule(self, requester: Requester) -> Refusal | None:
        """Checks that a schedule may start another turn for the person whose turn made it."""
        return self._check_tool(requester, tools.SCHEDULE)

    def check_delivery(self, recipient: Requester) -> Refusal | None:
        """Checks that a message may be delivered to this person, or shown to them on a page.

        Unless a Deny applies, an agent may also write first to a person who may only send signals,
        and to a group whose members are no longer known.
        """
        refusal = self.check_turn(recipient)
        if refusal is not Refusal.NOT_ALLOWED or not recipient.unprompted:
            return refusal
        if recipient.addresses:
            return self.check_signal(recipient)
        return (
            self._check_route(recipient) if self.channel.declaration.abilities.groups else refusal
        )

    def _check_tool(self, requester: Requester, tool: str) -> Refusal | None:
        profile = self.route_of(requester).spec.tools
        if not requester.as_owner:
            profile = tools.for_guests(profile, [tool])
        permitted = tools.permits(profile, tool)
        return self.check_turn(requester) or (None if permitted else Refusal.TOOL_WITHDRAWN)

    def _check(
        self, action: Action, requester: Requester, watcher: str | None = None
    ) -> Refusal | None:
        if requester.as_owner and not self.is_paired(requester.addresses):
            return Refusal.UNPAIRED
        in_group = requester.conversation_type is ConversationType.GROUP
        if self.channel.problem and requester.route:  # Its routes may be the unreadable part.
            return Refusal.CHANNEL_MISSING
        if self.undecided_route(requester):
            return Refusal.AWAITING_GROUP
        # A person who has lost all access is refused for that reason, and is told nothing.
        channel = self.route_of(requester)
        if in_group and channel.spec.groups is Groups.IGNORE:
            return Refusal.GROUPS_IGNORED
        query = self._query(channel, requester, watcher)
        decision = self.policies.decide(action, self.person(requester), query)
        if decision.allowed:
            return Refusal.AWAITING_PAIRING if self.awaits_pairing else self._check_route(requester)
        if decision.awaits_group:
            return Refusal.AWAITING_GROUP
        if decision.unresolved:
            return Refusal.UNRESOLVED
        return Refusal.NOT_ALLOWED if decision == DENIED_BY_DEFAULT else Refusal.DENIED

    def _check_route(self, requester: Requester) -> Refusal | None:
        return None if self.route_of(requester).route == requester.route else Refusal.REROUTED

    def _query(
        self, channel: Channel, requester: Requester, watcher: str | None = None
    ) -> AccessQuery:
        return AccessQuery(
            channel=channel,
            chat_ids=self.facts.ids_of(requester.chat),
            conversation_type=requester.conversation_type,
            watcher=watcher,
        )
