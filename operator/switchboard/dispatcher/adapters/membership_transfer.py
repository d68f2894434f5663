"""Asks one adapter about people's groups, and stores its answers for every replica."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.tuning import Timings
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key
from switchboard.store import adapter_sessions
from switchboard.store.access import memberships
from switchboard.store.adapter_sessions import FencingToken
from switchboard.store.database import Pool
from switchboard_adapter.contract.frames import (
    CheckGroups,
    GroupsChecked,
    Hello,
    LookUpMembership,
    MembershipLookedUp,
)
from switchboard_adapter.contract.model import Model

_TOO_OLD = "the adapter's image is too old to look up groups; upgrade it"


class MembershipTransfer:
    """Sends each requested look-up once on a link, and has the Channel's groups checked."""

    def __init__(
        self,
        channel: Key,
        fencing_token: FencingToken,
        hello: Hello,
        send: Callable[[Model], Awaitable[None]],
        *,
        db: Pool,
        catalog: Catalog,
        changed_access: WorkQueue,
        changed_channels: WorkQueue,
        timings: Timings,
    ) -> None:
        self._channel = channel
        self._fencing_token = fencing_token
        self._is_understood = hello.memberships
        self._send = send
        self._db = db
        self._catalog = catalog
        self._changed_access = changed_access
        self._changed_channels = changed_channels
        self._timings = timings
        self._wakeup = Wakeup()
        self._sent: set[str] = set()
        self._checked: tuple[str, ...] = ()
        self._checked_at = -math.inf
        self._faults: dict[str, str] | None = None

    def wake(self) -> None:
        """Makes the transfer look for new requests, and for a change of the groups."""
        self._wakeup.set()

    async def run(self) -> None:
        """Sends what is due until it is cancelled. It sleeps while the Channel names no group."""
        while True:
            if not (groups := self._catalog.groups_to_look_up(self._channel)):
                self._checked = ()
            elif self._is_understood:
                await self._check(groups)
                await self._send_requests(groups)
            else:
                await self.store_faults(GroupsChecked(faults=dict.fromkeys(groups, _TOO_OLD)))
            await self._wakeup.wait(self._timings.membership_retry if groups else None)

    async def store(self, channel: Channel, answer: MembershipLookedUp) -> None:
        """Stores the answer, and has the person's stored work reviewed."""
        lifetime = timedelta(seconds=self._timings.membership_lifetime)
        named = self._catalog.named_groups(channel)
        if attested := named.attested([answer.membership], datetime.now(UTC), lifetime):
            async with adapter_sessions.fenced_transaction(self._db, self._fencing_token) as tx:
                await memberships.save(tx, self._fencing_token.channel_id, attested, lifetime)
            self._changed_access.add(self._channel)
        self._sent.discard(answer.membership.address)

    async def store_faults(self, answer: GroupsChecked) -> None:
        """Stores the groups that the adapter cannot look up, for the Channel's status."""
        if answer.faults != self._faults:
            async with adapter_sessions.fenced_transaction(self._db, self._fencing_token) as tx:
                await memberships.save_faults(tx, self._fencing_token.channel_id, answer.faults)
            self._faults = answer.faults
            self._changed_channels.add(self._channel)

    async def _check(self, groups: tuple[str, ...]) -> None:
        now = asyncio.get_running_loop().time()
        if groups != self._checked or now >= self._checked_at + self._timings.group_check:
            self._checked, self._checked_at = groups, now
            await self._send(CheckGroups(groups=groups))

    async def _send_requests(self, groups: tuple[str, ...]) -> None:
        requested = await memberships.requested(self._db, self._fencing_token.channel_id)
        self._sent &= requested.keys()
        for address, chat in requested.items():
            if address not in self._sent:
                self._sent.add(address)
                await self._send(LookUpMembership(address=address, chat=chat, groups=groups))


TransferFactory = Callable[
    [Key, FencingToken, Hello, Callable[[Model], Awaitable[None]]], MembershipTransfer
]
"""Builds the transfer of one session from the positional arguments of `MembershipTransfer`."""
