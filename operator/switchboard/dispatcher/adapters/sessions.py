"""Keeps track of the adapter sessions on this replica."""

import asyncio
import logging
from functools import partial

from switchboard.dispatcher.adapters.session import (
    AdapterSession,
    AdapterSocket,
    Dismissed,
    Hangup,
    SessionFactory,
)
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.concurrency import Drain, Wakeup, every, retry_on_db_error
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.outbound.notifier import OutboxNotifier
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.adapter_trust import Instance, may_take_link
from switchboard.kube.cluster_protocol import Cluster
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key, Resource
from switchboard.store import adapter_sessions, notify
from switchboard.store.adapter_sessions import FencingToken, SessionState
from switchboard.store.database import DATABASE_ERRORS, Pool
from switchboard.store.notify import Topic
from switchboard_adapter.contract.frames import Dismissal, Hello

logger = logging.getLogger(__name__)


_STOPPING = "this dispatcher is stopping"


class AdapterSessions:
    """Starts a session for each adapter that connects, and passes notifications on to it."""

    def __init__(
        self,
        *,
        db: Pool,
        database_url: str,
        cluster: Cluster,
        channel_ids: ChannelIds,
        new_session: SessionFactory,
        outbox_notifier: OutboxNotifier,
        turns_cancelled: Wakeup,
        drain: Drain,
        metrics: DispatcherMetrics,
        timings: Timings,
    ) -> None:
        self._db = db
        self._database_url = database_url
        self._cluster = cluster
        self._channel_ids = channel_ids
        self._new_session = new_session
        self._outbox_notifier = outbox_notifier
        self._turns_cancelled = turns_cancelled
        self._drain = drain
        self._catalog = cluster.catalog
        self._timings = timings
        self.database_answers = True
        self._sessions: dict[Key, AdapterSession] = {}
        self._catalog.channels.subscribe(self._on_channel)
        self._catalog.policies.subscribe(self._on_subjects)
        self._catalog.agents.subscribe(self._on_subjects)
        metrics.links.set_function(lambda: len(self._sessions))

    def linked(self, instance_uid: str) -> bool:
        """Says whether this adapter instance has a session on this replica."""
        return any(session.instance.uid == instance_uid for session in self._sessions.values())

    async def held_last(self, instance: Instance) -> bool:
        """Says whether this instance had the Channel's latest session, on whichever replica."""
        channel = self._catalog.channels.get(instance.channel)
        if not channel or not (channel_id := await self._channel_ids.id_of(channel)):
            return False
        return (await adapter_sessions.read(self._db, channel_id)).holder_uid == instance.uid

    async def run(self) -> None:
        """Listens for notifications and polls the outbox, until it is cancelled."""
        on_notification = {
            Topic.LINKS: self._outbox_notifier.wake,
            Topic.REVOCATIONS: self._on_revocation,
            Topic.MEMBERSHIPS: self._on_lookup_request,
        }
        listen = partial(notify.listen, self._database_url, on_notification)
        async with asyncio.TaskGroup() as group:
            group.create_task(every(self._timings.outbox_poll, "polling the outbox", self._poll))
            group.create_task(retry_on_db_error("listening", listen))

    async def serve(self, instance: Instance, hello: Hello, peer: AdapterSocket) -> None:
        """Runs one session. It never returns, but raises the reason why the session ended."""
        channel = self._catalog.channels.get(instance.channel)
        channel_id = channel and channel.active and await self._channel_ids.id_of(channel)
        if not channel or not channel_id:
            raise Dismissed(Dismissal.DISABLED)
        fencing_token, found = await self._take_over(channel_id, instance)
        if self._drain.begun:  # The drain began after the adapter was let in.
            raise Hangup(_STOPPING)
        session = self._new_session(channel, instance, fencing_token, hello, peer)
        self._sessions[channel.key] = session
        logger.info("%s: %s linked, epoch %d", channel.key, instance.name, fencing_token.epoch)
        try:
            with self._outbox_notifier.registered(channel_id, session.outbox_relay.wake):
                await session.run(found)
        finally:
            if self._sessions.get(channel.key) is session:
                del self._sessions[channel.key]

    def close(self) -> None:
        """Sends every adapter to another replica."""
        self.hang_up(_STOPPING)

    def hang_up(self, why: str) -> None:
        """Ends every session. The adapters then connect again."""
        for session in self._sessions.values():
            session.hang_up(why)

    async def _take_over(
        self, channel_id: int, instance: Instance
    ) -> tuple[FencingToken, SessionState]:
        """Takes the Channel's next fencing token, unless another instance has the better right."""
        found = await adapter_sessions.read(self._db, channel_id)
        holder = await self._holder(found, instance)
        if not may_take_link(instance, holder):
            raise Dismissed(Dismissal.FENCED)
        fencing_token = await adapter_sessions.take_next_epoch(
            self._db, channel_id, instance, after=found.epoch
        )
        if fencing_token is None:
            raise Hangup("another link came first")
        # The state is read again, because the last holder could write until just now.
        return fencing_token, await adapter_sessions.read(self._db, channel_id)

    async def _holder(self, found: SessionState, candidate: Instance) -> Instance | None:
        if found.holder_uid == candidate.uid:
            return candidate
        if found.holder_name is None:
            return None
        holder = await self._cluster.find_instance(candidate.channel, found.holder_name)
        return holder if holder and holder.uid == found.holder_uid else None

    async def _poll(self) -> None:
        held = {session.fencing_token: session for session in self._sessions.values()}
        try:
            busy = await adapter_sessions.fenced_or_pending(self._db, held)
        except DATABASE_ERRORS:
            # An adapter that stayed linked would look healthy while it can take in nothing.
            self.database_answers = False
            self.hang_up("the database is not answering")
            # After a failover each pooled connection would have to time out in turn.
            await self._db.expire_connections()
            raise
        self.database_answers = True
        for fencing_token in busy:
            held[fencing_token].outbox_relay.wake()

    def _on_revocation(self, channel_id: int) -> None:
        self._turns_cancelled.set()
        for session in self._sessions.values():
            if session.fencing_token.channel_id == channel_id:
                session.outbox_relay.note_revocation()

    def _on_lookup_request(self, channel_id: int) -> None:
        for session in self._sessions.values():
            if session.fencing_token.channel_id == channel_id:
                session.membership_transfer.wake()

    def _on_subjects(self, changed: Resource, _deleted: bool) -> None:
        for key, session in self._sessions.items():
            if key.namespace == changed.key.namespace:
                session.membership_transfer.wake()

    def _on_channel(self, channel: Channel, _deleted: bool) -> None:
        if session := self._sessions.get(channel.key):
            session.channel_changed()
            session.membership_transfer.wake()
