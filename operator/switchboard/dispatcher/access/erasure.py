"""Erases a person's data on request."""

from dataclasses import dataclass

from switchboard.dispatcher.concurrency import Wakeup
from switchboard.domain.access.erasure import HeldAddress, addresses_held, identify
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.store import retention
from switchboard.store.access import memberships, requests
from switchboard.store.conversation import group_context
from switchboard.store.database import Db, Pool, transaction


@dataclass(frozen=True, kw_only=True)
class Eraser:
    """Erases a person's data, and tells the components that may still hold some."""

    db: Pool
    catalog: Catalog
    turns_cancelled: Wakeup
    changed_channels: WorkQueue

    async def erase_address(self, namespace: str, address: str) -> int:
        """Erases all data about the holder of an address, and returns the number of messages.

        Raises AmbiguousAddress if several people have had the address.
        """
        async with transaction(self.db) as tx:
            held = await addresses_of_holder(tx, namespace, address)
            await requests.erase(tx, namespace, held)
            erased = await retention.erase(tx, namespace, held)
            await group_context.erase(tx, namespace, held)
            await memberships.erase(tx, namespace, [each.address for each in held])
        self.turns_cancelled.set()
        for channel in self.catalog.channels.within(namespace):
            self.changed_channels.add(channel.key)  # It may have lost its only pairing.
        return erased


async def addresses_of_holder(db: Db, namespace: str, address: str) -> list[HeldAddress]:
    """Returns every address of the person who has had this one, each with its period.

    Raises AmbiguousAddress if several people have had the address.
    """
    person = identify(address, await retention.sightings(db, namespace, [address]))
    own = await retention.sightings(db, namespace, [person])
    aliases = {alias for sighting in own for alias in sighting.addresses}
    return addresses_held(person, await retention.sightings(db, namespace, aliases))
