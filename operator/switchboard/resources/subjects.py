"""Defines how a manifest names senders."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from switchboard.resources.schema import Checked, Name, Rule
from switchboard_adapter.contract.addresses import ListedAddress
from switchboard_adapter.contract.membership import MAX_GROUPS
from switchboard_adapter.contract.model import Model


def _with_kind_in_lower_case(group: str) -> str:
    kind, slash, identity = group.partition("/")
    return f"{kind.lower()}{slash}{identity}" if slash else group


ListedGroup = Annotated[ListedAddress, AfterValidator(_with_kind_in_lower_case)]
"""A group in a resource. It is read as leniently as an address, and its faults show in status."""


class Requirement(Checked):
    """A requirement tests one label of a Contact."""

    rules = (
        Rule(
            cel="(self.operator in ['In', 'NotIn']) == has(self.values)",
            holds=lambda it: (it.operator in ("In", "NotIn")) == (it.values is not None),
            message="In and NotIn need values; Exists and DoesNotExist take none",
        ),
    )

    key: str = Field(max_length=317)
    """The key of the label."""

    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label is tested. `In` and `NotIn` compare its value with `values`."""

    values: tuple[str, ...] | None = Field(default=None, min_length=1, max_length=256)
    """The values for `In` and `NotIn`. The other operators take no values."""


class LabelSelector(Model):
    """Selects Contacts by their labels."""

    match_labels: dict[str, str] | None = None
    """The labels that a Contact must all have."""

    match_expressions: tuple[Requirement, ...] | None = Field(default=None, max_length=32)
    """The requirements that a Contact must all meet."""


class Subjects(Checked):
    """A set of senders."""

    rules = (
        Rule(
            cel="has(self.contacts) || has(self.addresses) || has(self.contactSelector)"
            " || has(self.groups)"
            " || (has(self.self) && self.self) || (has(self.anyone) && self.anyone)",
            holds=lambda it: (
                it.contacts
                or it.addresses
                or it.contact_selector
                or it.groups
                or it.is_owner
                or it.anyone
            ),
            message="name someone: set contacts, addresses, contactSelector, groups, self"
            " or anyone",
        ),
    )

    contacts: tuple[Name, ...] | None = Field(default=None, min_length=1, max_length=1000)
    """Matches the Contacts with these names."""

    addresses: tuple[ListedAddress, ...] | None = Field(default=None, min_length=1, max_length=1000)
    """Matches the senders with these addresses, such as telegram:4242."""

    contact_selector: LabelSelector | None = None
    """Matches Contacts by their labels. An empty selector matches every Contact."""

    groups: tuple[ListedGroup, ...] | None = Field(
        default=None, min_length=1, max_length=MAX_GROUPS
    )
    """Matches the people who, as their platform attests, are in one of these groups:
    slack:team/ID, slack:usergroup/ID, discord:guild/ID, discord:role/ID or teams:tenant/ID."""

    is_owner: bool = Field(default=False, alias="self")
    """If true, matches the owner, which is any address that is paired with the Channel."""

    anyone: bool = False
    """If true, matches every person. A bot is allowed only by a rule that names it."""
