"""Decides which groups a Channel's adapter is asked about, and which of its answers count."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from switchboard.domain.access.groups import is_well_formed, mistake_in, platform_of
from switchboard.domain.access.policy import PolicySet
from switchboard.resources.channel import Channel
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.membership import MAX_GROUPS, Membership

_NO_ABILITY = "the Channel's adapter does not declare the ability memberships"
_TOO_MANY = f"at most {MAX_GROUPS} groups are looked up for one Channel; name fewer"


@dataclass(frozen=True, kw_only=True)
class NamedGroups:
    """The groups that the rules, the routes and the approvers of one Channel name."""

    to_look_up: tuple[str, ...]
    """The groups that the adapter is asked about. If there are none, it is asked nothing."""

    faults: Mapping[str, str]
    """The cause and the cure for each group that the adapter is not asked about."""

    approvers: Sequence[Subjects]
    """The approvers of the Channel's Agents, where they include a group."""

    @classmethod
    def of(
        cls, channel: Channel, policies: PolicySet, approvers: Sequence[Subjects]
    ) -> "NamedGroups":
        declaration = channel.declaration
        senders = [route.match.subjects for route in channel.spec.routes]
        # A mistake in a rule is its policy's fault, and is not repeated on every Channel.
        own = [group for each in (*senders, *approvers) if each for group in each.groups or ()]
        mistakes = {it: cure for it in own if (cure := mistake_in(it, policies.attesting))}
        named = [
            group
            for group in dict.fromkeys((*policies.groups_for(channel), *own))
            if platform_of(group) == declaration.platform and is_well_formed(group)
        ]
        most, excuse = (
            (MAX_GROUPS, _TOO_MANY) if declaration.abilities.memberships else (0, _NO_ABILITY)
        )
        return cls(
            to_look_up=tuple(named[:most]),
            faults=mistakes | dict.fromkeys(named[most:], excuse),
            approvers=[each for each in approvers if each.groups],
        )

    def attested(
        self, reported: Iterable[Membership], now: datetime, lifetime: timedelta
    ) -> list[Membership]:
        """Returns the adapter's recent answers, without any that it was not asked for.

        An adapter therefore attests neither the people nor the groups of another platform.
        """
        asked = set(self.to_look_up)
        platforms = set(map(platform_of, asked))
        return [
            each.model_copy(
                update={"groups": {it: each.groups[it] for it in asked & each.groups.keys()}}
            )
            for each in reported
            if platform_of(each.address) in platforms and each.checked_at > now - lifetime
        ]

    def all_faults(self, reported: Mapping[str, str]) -> dict[str, str]:
        """Returns the faults, with those that the adapter has reported about the present groups."""
        return {**self.faults, **{it: reported[it] for it in self.to_look_up if it in reported}}
