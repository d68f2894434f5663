"""Works out which stored records belong to one person, when addresses can change hands.

Some platforms give a sender a stable id together with a phone number. The number may later belong
to someone else, so it identifies a person only for the time in which that person had it.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

_ALWAYS = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Sighting(NamedTuple):
    """A period in which a platform reported these addresses together for one sender."""

    addresses: tuple[str, ...]
    first: datetime
    last: datetime

    @property
    def person(self) -> str:
        """The address that stays with the person. A phone number is used only as a last resort."""
        return min(self.addresses, key=lambda address: address.partition(":")[2].startswith("+"))


class HeldAddress(NamedTuple):
    """An address, and the period in which it belonged to one person."""

    address: str
    since: datetime
    until: datetime


class AmbiguousAddress(Exception):
    """Several people have had the address. The message names them."""


def identify(address: str, sightings: Sequence[Sighting]) -> str:
    """Returns the most stable address of the person who had this address.

    Raises `AmbiguousAddress` if several people have had it.
    """
    holders = sorted({it.person for it in sightings if address in it.addresses})
    if len(holders) > 1:
        raise AmbiguousAddress(
            f"{address} has belonged to several people: {', '.join(holders)};"
            " name the one whom you mean by that address"
        )
    return holders[0] if holders else address


def addresses_held(person: str, sightings: Sequence[Sighting]) -> list[HeldAddress]:
    """Returns each address of the person, with the period in which it was theirs."""
    own = [it for it in sightings if it.person == person]
    held = [HeldAddress(person, *_ALWAYS)]
    for alias in sorted({alias for it in own for alias in it.addresses} - {person}):
        with_alias = [it for it in own if alias in it.addresses]
        first, last = min(it.first for it in with_alias), max(it.last for it in with_alias)
        # Either someone else was seen with the alias, or this person was seen without it.
        changes = [it for it in sightings if (it.person == person) != (alias in it.addresses)]
        since = first if any(it.first < first for it in changes) else _ALWAYS[0]
        until = last if any(it.last > last for it in changes) else _ALWAYS[1]
        held.append(HeldAddress(alias, since, until))
    return held
