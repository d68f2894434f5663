"""Decides whether a manifest's set of senders includes a person."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from switchboard.domain.access.groups import (
    is_well_formed,
    platform_of,
)
from switchboard.resources.contact import Contact
from switchboard.resources.subjects import LabelSelector, Requirement, Subjects
from switchboard_adapter.contract.platforms import DECLARATIONS

_BUILT_IN = [each for each in DECLARATIONS.values() if each.platform]
_PLATFORMS = {each.platform for each in _BUILT_IN}
_ADDRESS = re.compile("|".join(each.address_pattern for each in _BUILT_IN))


@dataclass(frozen=True, kw_only=True)
class Person:
    """A sender, with everything that the namespace knows about them."""

    addresses: tuple[str, ...]
    is_owner: bool = False
    bot: bool = False

    unverified: bool = False
    """Whether the addresses could be forged. A Deny applies to them, but they grant nothing."""

    granted: bool = False
    """Whether the owner has allowed the person's request for access to the Channel."""

    contacts: tuple[Contact, ...] = ()

    groups: Mapping[str, bool | None] = field(default_factory=dict, compare=False)
    """Whether the person is in each group, as far as their platform has lately said."""

    def memberships(self, subjects: Subjects) -> dict[str, bool | None]:
        """Returns whether the person is in each of the subjects' groups, or None if it is unknown.

        It leaves out the groups that they cannot be in: a bot is in none, and a person only in
        those of the platform on which they write.
        """
        if not subjects.groups or self.bot or not self.addresses:
            return {}
        own = (it for it in subjects.groups if platform_of(it) == platform_of(self.addresses[0]))
        return {group: self.groups.get(group) for group in own if is_well_formed(group)}

    def group_among(self, subjects: Subjects) -> str | None:
        """Returns one of the subjects' groups that the person is known to be in."""
        return next((group for group, is_in in self.memberships(subjects).items() if is_in), None)

    def unknown_among(self, subjects: Subjects) -> str | None:
        """Returns one of the subjects' groups that the person may or may not be in."""
        return next((it for it, is_in in self.memberships(subjects).items() if is_in is None), None)

    @property
    def contact(self) -> Contact | None:
        """The Contact by which the agent knows the person."""
        return self.contacts[0] if self.contacts and not self.unverified else None


def includes(subjects: Subjects, person: Person) -> bool:
    """Returns whether a right that is given to these subjects is given to this person."""
    named = names_person(subjects, person) or person.group_among(subjects) is not None
    return subjects.anyone or (named and not person.unverified)


def awaited_group(subjects: Subjects | None, person: Person) -> str | None:
    """Returns a group that has to be looked up before `includes` can be believed, if any."""
    if subjects is None or person.unverified or includes(subjects, person):
        return None
    return person.unknown_among(subjects)


def can_match(address: str, *, any_platform: bool) -> bool:
    """Returns whether any sender can have the address.

    Set `any_platform` if there is a custom adapter, which may report unknown platforms.
    """
    if address.partition(":")[0] in _PLATFORMS:
        return bool(_ADDRESS.fullmatch(address))
    return any_platform


def has_unknown_sender(
    subjects: Subjects, contacts: Sequence[Contact], *, any_platform: bool
) -> bool:
    """Returns whether the subjects name someone who cannot be identified.

    An address with nothing after its colon is a fault too, but it names nobody.
    """
    named = [contact for contact in contacts if names_contact(subjects, contact)]
    if not {contact.key.name for contact in named}.issuperset(subjects.contacts or ()):
        return True
    addresses = [*(subjects.addresses or ()), *(it for c in named for it in c.spec.addresses)]
    return any(
        address.partition(":")[2] and not can_match(address, any_platform=any_platform)
        for address in addresses
    )


def names_contact(subjects: Subjects, contact: Contact) -> bool:
    """Returns whether the subjects match the Contact, by its name or by its labels."""
    selector = subjects.contact_selector
    return contact.key.name in (subjects.contacts or ()) or (
        selector is not None and _selects(selector, contact.metadata.labels)
    )


def names_person(subjects: Subjects, person: Person) -> bool:
    return (
        (subjects.is_owner and person.is_owner)
        or any(address in (subjects.addresses or ()) for address in person.addresses)
        or any(names_contact(subjects, contact) for contact in person.contacts)
    )


def names_guests(subjects: Subjects) -> bool:
    named = subjects.addresses or subjects.contacts or subjects.contact_selector or subjects.groups
    return subjects.anyone or bool(named)


def _selects(selector: LabelSelector, labels: Mapping[str, str]) -> bool:
    return (selector.match_labels or {}).items() <= labels.items() and all(
        _meets(requirement, labels) for requirement in selector.match_expressions or ()
    )


def _meets(requirement: Requirement, labels: Mapping[str, str]) -> bool:
    value = labels.get(requirement.key)
    present = value is not None if requirement.values is None else value in requirement.values
    return present == (requirement.operator in ("In", "Exists"))
