"""Starts the turns of the schedules that agents have made.

Every replica does this. An occurrence's turn and the schedule's next time are one commit, so each
occurrence starts one turn.
"""

import logging
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.concurrency import Wakeup, every
from switchboard.dispatcher.tuning import Timings
from switchboard.dispatcher.turns.tools import ToolboxFactory
from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.quotas import QuotaCounter
from switchboard.domain.access.tools import SCHEDULE
from switchboard.domain.conversation.messages import ChatLocation, InboundMessage, Kind
from switchboard.domain.conversation.turns import AgentBinding
from switchboard.domain.schedules.schedules import StoredSchedule
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, ConversationScope
from switchboard.store import schedules
from switchboard.store.access import access, pairings, usage
from switchboard.store.access.access import AccessSubject
from switchboard.store.conversation import conversations
from switchboard.store.database import Pool, Transaction, transaction

logger = logging.getLogger(__name__)

BATCH = 100


@dataclass(frozen=True, kw_only=True)
class ScheduleStarter:
    """Starts a turn for each schedule that is due, if whoever asked for it still may."""

    db: Pool
    catalog: Catalog
    access_checker: AccessChecker
    toolboxes: ToolboxFactory
    turns_due: Wakeup
    namespaces: tuple[str, ...]
    timings: Timings

    async def run(self) -> None:
        await every(self.timings.schedule_check, "starting scheduled turns", self._start_due)

    async def _start_due(self) -> None:
        while True:
            due = await schedules.due(self.db, self.namespaces, most=BATCH)
            for schedule_id, channel_id in due:
                async with transaction(self.db) as tx:
                    await pairings.lock(tx, channel_id)
                    await self._start(tx, schedule_id)
                self.turns_due.set()
            if len(due) < BATCH:
                return

    async def _start(self, tx: Transaction, schedule_id: UUID) -> None:
        """Starts the schedule's turn, or passes over this occurrence, or makes it wait."""
        if (due := await schedules.read_due(tx, schedule_id)) is None:
            return
        schedule, binding = due.schedule, self._binding(due.schedule)
        next_time = schedule.next_time(await schedules.now(tx))
        if due.busy:
            logger.info("schedule %s: passed over, because its last turn is not over", schedule.id)
            await schedules.advance(tx, schedule.id, next_time)
        elif binding and schedule.fits(binding) and await self._admit(tx, schedule, binding):
            conversation = await _lock_conversation(tx, schedule, due.place)
            if await schedules.advance(tx, schedule.id, next_time):
                await schedules.queue_turn(
                    tx, conversation, schedule.occurrence, schedule.author, schedule.requester
                )
        else:
            missing = self.catalog.agents.get(schedule.agent) is None
            orphaned = missing or (binding is not None and not schedule.fits(binding))
            wait = timedelta(seconds=self.timings.schedule_retry)
            await schedules.postpone(tx, schedule.id, wait, orphaned=orphaned)

    def _binding(self, schedule: StoredSchedule) -> AgentBinding | None:
        """Returns what answers in the schedule's chat now, or None if a turn could not run."""
        if schedule.channel.name == BUILT_IN_CHAT:
            agent, channel = self.catalog.agents.get(schedule.agent), None
        else:
            written = self.catalog.channels.get(schedule.channel)
            channel = written and written.through(schedule.route)
            if channel is None or not channel.active:
                return None
            agent = self.catalog.agents.get(channel.agent_key)
        return AgentBinding(agent, channel) if agent and not agent.problem else None

    async def _admit(
        self, tx: Transaction, schedule: StoredSchedule, binding: AgentBinding
    ) -> bool:
        """Says whether the turn may start now, and if so counts it against the quotas."""
        if schedule.without_turn:
            toolbox = await self.toolboxes.for_agent(binding.agent, schedule.space, db=tx)
            return any(tool.name == SCHEDULE for tool in toolbox.offered())
        if binding.channel is None or schedule.requester is None:
            return True
        facts = await access.facts(tx, schedule.channel_id)
        subject = AccessSubject(schedule.channel, facts, schedule.requester)
        if self.access_checker.refusal_for(subject, Authorizer.check_schedule):
            return False
        return await self._charge(tx, schedule, schedule.requester, binding.channel)

    async def _charge(
        self, tx: Transaction, schedule: StoredSchedule, requester: Requester, channel: Channel
    ) -> bool:
        """Counts a guest's turn as a message of theirs. Returns False if it is over a limit."""
        if requester.as_owner:
            return True
        policies = self.catalog.policy_set(channel.key.namespace)
        message = InboundMessage(
            idempotency_key="",
            session=schedule.session,
            kind=Kind.TEXT,
            author=schedule.author,
            person=policies.person(requester.addresses, is_owner=False),
            requester=requester,
            text="",
        )
        spec, channel_id = channel.spec, schedule.channel_id
        quotas = QuotaCounter(spec.limits, channel.declaration.abilities, spec.notices)
        quotas.stored = await usage.read(tx, channel_id, quotas.quotas_of([message]))
        quotas.queued_turns = await usage.queued_turns(tx, channel_id, up_to=quotas.queue_limit)
        if quotas.charge(message).keep is not message:
            return False
        await usage.add(tx, channel_id, quotas.added)
        return True


async def _lock_conversation(
    tx: Transaction, schedule: StoredSchedule, place: ChatLocation | None
) -> UUID:
    """Returns the chat's current conversation, which after /new is not the schedule's own."""
    channel_id, scope = schedule.channel_id, ConversationScope(schedule.space, schedule.route)
    if place is None:
        return await conversations.without_chat(tx, channel_id, scope.space)
    if place.peer and place.to and place.to.thread is None:
        # A direct chat may since have been stored under another of the person's addresses.
        latest = await conversations.location_of_address(tx, channel_id, scope, place.peer[0])
        place = latest or place
    return await conversations.upsert_and_lock(tx, channel_id, scope, place)
