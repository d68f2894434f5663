"""Keeps each Channel's row, pairing code, Pairing and `status.adapter` up to date.

The result depends only on the current state, so every replica can run this, in any order.
"""

from datetime import UTC, datetime
from random import SystemRandom

from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access import pairing
from switchboard.domain.access.pairing import PairingState
from switchboard.domain.channel import reports
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel
from switchboard.resources.channel_status import AdapterStatus
from switchboard.resources.pairing import Pairing, PairingStatus
from switchboard.resources.resource import Key, Resource
from switchboard.store import adapter_sessions, channels
from switchboard.store.access import memberships, pairings
from switchboard.store.database import Pool, Transaction, transaction

WORKERS = 4


class ChannelStatusReconciler:
    """Reconciles a Channel when it changes, when its adapter reports, or when a code expires."""

    def __init__(
        self,
        *,
        db: Pool,
        cluster: Cluster,
        channel_ids: ChannelIds,
        changed_channels: WorkQueue,
        timings: Timings,
    ) -> None:
        self._db = db
        self._cluster = cluster
        self._channel_ids = channel_ids
        self._changed_channels = changed_channels
        self._timings = timings
        self._catalog = cluster.catalog
        self._catalog.channels.subscribe(self._on_channel)
        self._catalog.pairings.subscribe(self._on_pairing)
        self._catalog.policies.subscribe(self._on_subjects)
        self._catalog.agents.subscribe(self._on_subjects)
        for channel in self._catalog.channels:
            self._changed_channels.add(channel.key)

    async def run(self) -> None:
        await self._changed_channels.run(self._reconcile, workers=WORKERS)

    def _on_channel(self, channel: Channel, deleted: bool) -> None:
        if deleted:
            in_use = self._catalog.spaces_in_use(channel.key.namespace)
            self._channel_ids.note_deletion(channel, in_use)
        self._changed_channels.add(channel.key)

    def _on_pairing(self, changed: Pairing, _deleted: bool) -> None:
        self._changed_channels.add(changed.key)

    def _on_subjects(self, changed: Resource, _deleted: bool) -> None:
        """Reconciles the Channels whose faulty groups the change may have added or removed."""
        for channel in self._catalog.channels.within(changed.key.namespace):
            shown = channel.status.adapter and channel.status.adapter.group_faults
            if shown or self._catalog.named_groups(channel).faults:
                self._changed_channels.add(channel.key)

    async def _reconcile(self, key: Key) -> float | None:
        await self._channel_ids.store_deletions(key)
        channel = self._catalog.channels.get(key)
        if channel is None:
            return None
        channel_id = await self._channel_ids.id_of(channel)
        if channel_id is None:
            return self._timings.channel_id_retry
        await channels.store_retention_policy(self._db, channel)
        if not channel.active:
            await channels.release(self._db, channel_id)
        now = datetime.now(UTC)
        async with transaction(self._db) as tx:
            # Both are read under one lock. Otherwise a report could say Connected beside a
            # pairing state that never existed at the same time.
            await pairings.lock(tx, channel_id)
            pairing_state = await _refresh_code(tx, channel, channel_id, now)
            report = (await adapter_sessions.read(tx, channel_id)).report
        qr = reports.waiting_qr(report, now)
        # The Pairing goes first, so that the code is there when the phase says to fetch it.
        await self._show_pairing(channel, pairing.pairing_status(channel, pairing_state, qr))
        named = self._catalog.named_groups(channel)
        asked = named.to_look_up and channel.active
        reported = await memberships.faults(self._db, channel_id) if asked else {}
        status = reports.adapter_status(report, pairing_state, named.all_faults(reported))
        # An empty status is not written, since it would collide with the operator's first write.
        if status != (channel.status.adapter or AdapterStatus()):
            await self._cluster.write_adapter_status(channel, status)
        ends = (each.expires_at for each in (qr, pairing_state.code, pairing_state.probe) if each)
        return min(((end - now).total_seconds() for end in ends), default=None)

    async def _show_pairing(self, channel: Channel, wanted: PairingStatus | None) -> None:
        shown = self._catalog.pairings.get(channel.key)
        if wanted != (shown.status if shown else None):
            await self._cluster.write_pairing(channel, wanted)


async def _refresh_code(
    tx: Transaction, channel: Channel, channel_id: int, now: datetime
) -> PairingState:
    before = await pairings.read_state(tx, channel_id)
    after = pairing.reconcile_code(channel, before, now, SystemRandom())
    await pairings.save(tx, channel_id, before, after)
    return after
