"""Starts the turns of Schedule resources, and writes their status.

Every replica does this. They share each Schedule's progress in the database, where an occurrence's
turn and the progress are one commit. The status only reports that progress.
"""

import logging
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.outbound import send_tools
from switchboard.dispatcher.status.readiness import publish_readiness
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.channel.facts import Fault
from switchboard.domain.conversation.messages import Author, ChatLocation
from switchboard.domain.conversation.time_zones import find_time_zone, time_zone_of
from switchboard.domain.schedules import cron, faults
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import ConversationScope
from switchboard.resources.resource import Key, Resource
from switchboard.resources.schedule import ChatReference, Schedule
from switchboard.store import channels, schedules
from switchboard.store.access import access, pairings
from switchboard.store.conversation import conversations
from switchboard.store.database import Pool, Transaction, transaction
from switchboard.store.schedules import Progress

logger = logging.getLogger(__name__)

WORKERS = 2
BUILT_IN_SPACE = "default"


class _Target(NamedTuple):
    """The chat to which a Schedule's replies go."""

    channel_id: int
    scope: ConversationScope
    place: ChatLocation

    recipient: Requester | None = None
    """The person with whose rights the turn runs. None in the built-in chat."""


class _Outcome(NamedTuple):
    """What one pass over a Schedule has found, for its status."""

    fault: Fault | None
    last_time: datetime | None
    next_time: datetime | None = None


class ScheduleReconciler:
    """Looks at a Schedule when it is due, when something that it names changes, and regularly."""

    def __init__(
        self,
        *,
        db: Pool,
        cluster: Cluster,
        channel_ids: ChannelIds,
        turns_due: Wakeup,
        lookups: MembershipLookups,
        timings: Timings,
    ) -> None:
        self._db = db
        self._cluster = cluster
        self._channel_ids = channel_ids
        self._turns_due = turns_due
        self._lookups = lookups
        self._timings = timings
        self._catalog = catalog = cluster.catalog
        self._queue = WorkQueue("schedule")
        self._deleted_uids: defaultdict[Key, list[str]] = defaultdict(list)
        self._versions: dict[Key, object] = {}
        catalog.schedules.subscribe(self._on_schedule)
        for cache in (catalog.agents, catalog.channels, catalog.contacts, catalog.policies):
            cache.subscribe(self._on_named)
        for schedule in catalog.schedules:
            self._on_schedule(schedule, deleted=False)

    async def run(self) -> None:
        await self._queue.run(self._reconcile, workers=WORKERS)

    def _on_schedule(self, schedule: Schedule, deleted: bool) -> None:
        """Ignores a change of status, so that replicas that disagree do not write for ever."""
        key, metadata = schedule.key, schedule.metadata
        version = metadata.uid, metadata.generation, schedule.spec
        if deleted:
            self._deleted_uids[key].append(metadata.uid)
            self._versions.pop(key, None)
        elif self._versions.get(key) != version:
            self._versions[key] = version
        else:
            return
        self._queue.add(key)

    def _on_named(self, changed: Resource, _deleted: bool) -> None:
        for schedule in self._catalog.schedules.within(changed.key.namespace):
            self._queue.add(schedule.key)

    async def _reconcile(self, key: Key) -> float | None:
        while deleted := self._deleted_uids.get(key):
            await schedules.delete_progress(self._db, key, deleted[0])
            deleted.pop(0)
        self._deleted_uids.pop(key, None)
        if (schedule := self._catalog.schedules.get(key)) is None:
            return None
        if (outcome := await self._advance(schedule)) is None:
            return self._timings.schedule_retry
        present = self._catalog.schedules.get(key)
        if present and present.spec == schedule.spec:
            times = {
                "last_schedule_time": outcome.last_time,
                "next_schedule_time": outcome.next_time,
            }
            await publish_readiness(self._cluster, present, outcome.fault, times)
        return self._wait_after(outcome)

    def _wait_after(self, outcome: _Outcome) -> float:
        if outcome.fault:
            return self._timings.schedule_retry
        longest = self._timings.ready_schedule_check
        if outcome.next_time is None:
            return longest
        until_due = (outcome.next_time - datetime.now(UTC)).total_seconds()
        return min(max(until_due, self._timings.schedule_check), longest)

    async def _advance(self, schedule: Schedule) -> _Outcome | None:
        """Starts the Schedule's turn if it is due. Returns None if this replica's cache lags."""
        if fault := faults.spec_fault(schedule, datetime.now(UTC)):
            return _Outcome(fault, schedule.status.last_schedule_time)
        agent = self._catalog.agents.get(schedule.agent_key)
        target = faults.agent_fault(schedule, agent) or await self._target(schedule)
        if target is None:
            return None
        fault = target if isinstance(target, Fault) else None
        agents_zone = time_zone_of(agent, None) if agent else None
        zone = find_time_zone(schedule.spec.time_zone) or agents_zone
        async with transaction(self._db) as tx:
            if (progress := await schedules.lock_progress(tx, schedule)) is None:
                return None
            if schedule.spec.suspend or zone is None:
                return _Outcome(fault, progress.last_started_at)
            if isinstance(target, _Target):
                progress = await _start_if_due(tx, schedule, zone, target, progress)
        if progress.busy:
            self._turns_due.set()
        next_time = cron.next_time(schedule.spec.schedule, zone, progress.handled_until)
        return _Outcome(fault, progress.last_started_at, next_time)

    async def _target(self, schedule: Schedule) -> _Target | Fault | None:
        if (chat := schedule.spec.channel_ref) is None:
            built_in = await channels.built_in_chat(self._db, schedule.agent_key)
            return _Target(
                built_in, ConversationScope(BUILT_IN_SPACE), ChatLocation(send_tools.DASHBOARD)
            )
        channel = self._catalog.channels.get(Key(schedule.key.namespace, chat.name))
        if (fault := faults.channel_fault(schedule, chat.name, channel)) or channel is None:
            return fault
        if (channel_id := await self._channel_ids.id_of(channel)) is None:
            return None
        facts = await access.facts(self._db, channel_id)
        authorizer = Authorizer(channel, self._catalog.policy_set(channel.key.namespace), facts)
        return await self._chat_target(schedule.agent_key, chat, authorizer, channel_id)

    async def _chat_target(
        self, agent: Key, chat: ChatReference, authorizer: Authorizer, channel_id: int
    ) -> _Target | Fault:
        """Finds the chat as a send tool does, so that a Schedule can never reach a stranger."""
        if fault := faults.owner_fault(authorizer, chat.session):
            return fault
        wanted = chat.session or authorizer.owners[0]
        routes = [each for each in authorizer.channel.routed if each.agent_key == agent]
        target = await send_tools.find_target(self._db, authorizer, channel_id, routes, wanted)
        if target and (updated := await send_tools.after_lookup(self._lookups, authorizer, target)):
            authorizer = updated
            target = await send_tools.find_target(self._db, authorizer, channel_id, routes, wanted)
        if target is None:
            return faults.SESSION_UNKNOWN
        if refusal := authorizer.check_turn(target.recipient):
            return faults.access_fault(refusal)
        return _Target(channel_id, target.scope, target.place, target.recipient)


async def _start_if_due(
    tx: Transaction, schedule: Schedule, zone: ZoneInfo, target: _Target, progress: Progress
) -> Progress:
    """Starts one turn for all the times that have come, and returns the new progress."""
    spec, now = schedule.spec, await schedules.now(tx)
    if (due_at := cron.next_time(spec.schedule, zone, progress.handled_until)) > now:
        return progress
    if progress.busy:
        logger.info("Schedule %s: passed over, because its last turn is not over", schedule.key)
        progress, message_id = progress._replace(handled_until=now), None
    else:
        occurrence = Occurrence(
            name=schedule.key.name,
            text=spec.text,
            due_at=due_at.astimezone(zone),
            time_zone=zone.key,
            repeats=True,
        )
        message_id = await _queue_turn(tx, schedule, occurrence, target)
        progress = Progress(now, now.replace(microsecond=0), busy=True)
    await schedules.save_progress(tx, schedule.key, progress, message_id)
    return progress


async def _queue_turn(
    tx: Transaction, schedule: Schedule, occurrence: Occurrence, target: _Target
) -> int:
    channel_id, scope, place, recipient = target
    # As a program's turn, it sends its approvals to the approvers, and holds up nobody meanwhile.
    author = Author(
        address=f"schedule:{schedule.key.name}",
        is_owner=recipient is None or recipient.as_owner,
        bot=True,
    )
    await pairings.lock(tx, channel_id)
    conversation = await conversations.upsert_and_lock(tx, channel_id, scope, place)
    return await schedules.queue_turn(tx, conversation, occurrence, author, recipient)
