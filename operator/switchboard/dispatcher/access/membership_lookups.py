"""Has people's groups looked up, by whichever replica holds the link of their Channel."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial

from pydantic import ValidationError

from switchboard.dispatcher.concurrency import Wakeup, retry_on_db_error
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.authorizer import AccessFacts, Requester
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.resource import Key
from switchboard.store.access import access, memberships
from switchboard.store.database import Pool
from switchboard_adapter.contract.frames import LookUpMembership


class MembershipLookups:
    """Stores requests for look-ups. On a Channel that names no group, it does nothing."""

    def __init__(self, db: Pool, catalog: Catalog, timings: Timings) -> None:
        self._db = db
        self._catalog = catalog
        self._timings = timings
        self._wanted: dict[Key, dict[str, str]] = {}
        self._wakeup = Wakeup()

    def request(self, channel: Key, people: Iterable[Requester]) -> None:
        """Asks for look-ups without waiting. It is for work that checks again by itself."""
        if chats := self._chats(channel, people):
            self._wanted.setdefault(channel, {}).update(chats)
            self._wakeup.set()

    async def look_up(self, channel: Key, people: Iterable[Requester]) -> None:
        """Asks for look-ups, and waits a few seconds for the answers to be stored.

        The caller must not hold the Channel's lock, which storing an answer needs.
        """
        if not (chats := self._chats(channel, people)):
            return
        await self._store(channel, chats)
        deadline = asyncio.get_running_loop().time() + self._timings.membership_wait
        while await memberships.any_requested(self._db, channel, chats):
            if asyncio.get_running_loop().time() >= deadline:
                return
            await asyncio.sleep(self._timings.membership_poll)

    async def facts_about(
        self, channel: Key, known: AccessFacts, people: Collection[Requester]
    ) -> AccessFacts:
        """Returns the Channel's facts, after a `look_up` of the people if they need one."""
        groups = set(self._catalog.groups_to_look_up(channel))
        if not (unknown := [it for it in people if groups - known.groups_of(it.addresses).keys()]):
            return known
        await self.look_up(channel, unknown)
        found = await access.facts_by_name(self._db, channel.namespace, [channel.name])
        return found.get(channel.name, known)

    async def run(self) -> None:
        """Stores what `request` was given, until it is cancelled."""
        while True:
            await self._wakeup.wait()
            wanted, self._wanted = self._wanted, {}
            for channel, chats in wanted.items():
                store = partial(self._store, channel, chats)
                await retry_on_db_error("requesting look-ups", store, even_permanent=True)

    def _chats(self, channel: Key, people: Iterable[Requester]) -> dict[str, str]:
        """Returns a chat for each person that can be looked up."""
        if not self._catalog.groups_to_look_up(channel):
            return {}
        return {
            each.addresses[0]: each.chat
            for each in people
            if each.addresses and not each.bot and _fits_a_frame(each.addresses[0], each.chat)
        }

    async def _store(self, channel: Key, chats: Mapping[str, str]) -> None:
        groups = self._catalog.groups_to_look_up(channel)
        retry = timedelta(seconds=self._timings.membership_retry)
        await memberships.request(self._db, channel, chats, groups, retry)


def _fits_a_frame(address: str, chat: str) -> bool:
    """Says whether both are ids. An address from a manifest or the API may be any text."""
    with suppress(ValidationError):
        return bool(LookUpMembership(address=address, chat=chat, groups=()))
    return False
