"""Admits the messages that an adapter has received: gathers the facts, decides, and applies.

The decision itself is `AdmissionPolicy.decide`. Admitted messages go on to `handling`.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.access.requests import AccessRequests
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.inbound import attachments, chat_moves
from switchboard.dispatcher.inbound.group_context import ContextGatherer
from switchboard.dispatcher.inbound.handling import MessageHandler
from switchboard.dispatcher.inbound.sender_groups import SenderGroups, without_senders
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.outbound.notifier import OutboxNotifier
from switchboard.dispatcher.tuning import Timings
from switchboard.dispatcher.watches.signals import record_signals
from switchboard.domain.access.admission import AdmissionPolicy, DiscardReason
from switchboard.domain.access.authorizer import Authorizer
from switchboard.domain.access.quotas import QuotaCounter
from switchboard.domain.conversation.group_context import ContextPolicy
from switchboard.domain.conversation.kept_files import keeping_period
from switchboard.domain.conversation.messages import (
    InboundMessage,
    Kind,
    StoredMessage,
    direct_location,
    platform_id,
)
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel
from switchboard.store import adapter_sessions
from switchboard.store.access import pairings, usage
from switchboard.store.adapter_sessions import FencingToken
from switchboard.store.conversation import conversations, messages
from switchboard.store.database import DATABASE_ERRORS, Pool, Transaction, describe, is_permanent
from switchboard_adapter.contract.frames import Received

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Admitter:
    """Admits the messages that adapters receive, and wakes whatever has to act on them."""

    db: Pool
    cluster: Cluster
    catalog: Catalog
    access_checker: AccessChecker
    outbox_notifier: OutboxNotifier
    turns_due: Wakeup
    turns_cancelled: Wakeup
    changed_channels: WorkQueue
    changed_access: WorkQueue
    metrics: DispatcherMetrics
    timings: Timings

    async def admit(
        self, channel: Channel, fencing_token: FencingToken, received: Received
    ) -> tuple[str, ...]:
        """Admits one batch of messages, and returns the senders who must be looked up first.

        A message that the database refuses for good would block all later messages. So it is
        answered with a notice, and stored without its text.
        """
        try:
            return await self._admit(channel, fencing_token, received)
        except DATABASE_ERRORS as error:
            if not (is_permanent(error) and received.messages):
                raise
            *earlier, last = received.messages
            if not earlier:
                logger.error("%s: the database refuses a message: %s", channel.key, describe(error))
                return await self._admit(channel, fencing_token, received, refused=True)
            undecided: tuple[str, ...] = ()
            for message in earlier:
                alone = received.model_copy(update={"messages": (message,), "cursor": None})
                undecided += await self.admit(channel, fencing_token, alone)
            rest = without_senders(received.model_copy(update={"messages": (last,)}), undecided)
            return undecided + await self.admit(channel, fencing_token, rest)

    async def _admit(
        self,
        channel: Channel,
        fencing_token: FencingToken,
        received: Received,
        *,
        refused: bool = False,
    ) -> tuple[str, ...]:
        """Admits messages in one transaction, which holds the Channel's lock."""
        channel_id, now = fencing_token.channel_id, datetime.now(UTC)
        policies = self.catalog.policy_set(channel.key.namespace)
        async with adapter_sessions.fenced_transaction(self.db, fencing_token) as tx:
            # Moves come first, so that messages are judged under their group's present id.
            moved = await chat_moves.follow(tx, channel, channel_id, policies, received.moves)

            # Gather the facts.
            policy = AdmissionPolicy(channel, policies, now)
            groups = SenderGroups(
                tx=tx,
                channel_id=channel_id,
                policy=policy,
                named=self.catalog.named_groups(channel),
                received=received,
                lifetime=timedelta(seconds=self.timings.membership_lifetime),
            )
            before = groups.added_to(await pairings.read_state(tx, channel_id))
            undecided = await groups.undecided(before)
            received = without_senders(received, undecided)
            arrived = await attachments.with_album_mentions(tx, channel_id, received.messages)
            keys = [platform_id(before.account, message) for message in arrived]
            stored_keys = await messages.stored_keys(tx, channel_id, keys)

            # Decide.
            decision = policy.decide(before, arrived, stored_keys)

            # Apply the decision.
            await pairings.save(tx, channel_id, before, decision.pairing_state)
            await groups.save(decision.pairing_state)
            admitted = [_refused(it, channel) if refused else it for it in decision.admitted]
            authorizer = Authorizer(channel, policies, decision.pairing_state.access_facts)
            requests = AccessRequests(tx, channel_id, authorizer)
            asked = not refused and await requests.raise_for(policy.strangers(decision, arrived))
            handled = await self._store(
                tx, channel, channel_id, await requests.take_answers(admitted)
            )
            for edit in () if refused else received.edits:
                if edited := policy.edited(decision.pairing_state, edit.message):
                    await messages.edit(tx, channel_id, edited, edit.edited_at or now)
            await ContextGatherer(
                tx=tx,
                channel_id=channel_id,
                account=before.account,
                policy=ContextPolicy(authorizer, now),
                fetch_wait=timedelta(seconds=self.timings.context_wait),
            ).gather(
                stored=handled.stored,
                unanswered=() if refused else decision.unanswered(arrived),
                edits=() if refused else received.edits,
            )
            if received.cursor:
                await adapter_sessions.store_cursor(tx, channel_id, received.cursor)
            await record_signals(
                self.catalog, self.access_checker, tx, channel, handled.stored, now
            )

        if decision.pairing_state != before:
            self.changed_channels.add(channel.key)
        if decision.pairing_state.addresses != before.addresses:
            logger.info("%s: an address was paired", channel.key)
        if asked:
            self.outbox_notifier.wake(channel_id)
        self._wake_workers(channel_id, handled)
        self._count(channel, handled.stored, decision.discarded + handled.discarded)
        for move in moved:
            self.changed_access.add(channel.key)
            await chat_moves.announce(self.cluster, channel, move)
        return undecided

    async def _store(
        self, tx: Transaction, channel: Channel, channel_id: int, admitted: Sequence[InboundMessage]
    ) -> MessageHandler:
        """Handles and stores the messages. Returns the handler, which knows what became of them."""
        quotas = await _quota_counter(tx, channel, channel_id, admitted)
        handler = MessageHandler(self.catalog, self.timings, tx, channel_id, channel.scope, quotas)
        for route in dict.fromkeys(message.route for message in admitted):
            routed = channel.through(route) or channel
            batch = [message for message in admitted if message.route == route]
            await _follow_people(tx, routed, channel_id, batch)
            handler.scope = routed.scope
            handler.keep_files_for = keeping_period(routed)
            await handler.handle(batch)
        if quotas.added:
            await usage.add(tx, channel_id, quotas.added)
        return handler

    def _wake_workers(self, channel_id: int, handled: MessageHandler) -> None:
        stored = [each.message for each in handled.stored]
        if stored:
            self.turns_due.set()
        if handled.notified or any(each.kind is Kind.CONTROL or each.notice for each in stored):
            self.outbox_notifier.wake(channel_id)
            self.turns_cancelled.set()

    def _count(
        self, channel: Channel, stored: Sequence[StoredMessage], discarded: Sequence[DiscardReason]
    ) -> None:
        for each in stored:
            self.metrics.admitted.labels(*channel.key, each.message.kind).inc()
        for reason in discarded:
            self.metrics.discarded.labels(*channel.key, reason).inc()


def _refused(message: InboundMessage, channel: Channel) -> InboundMessage:
    notice = channel.spec.notices.failed if message.kind is Kind.TEXT else message.notice
    return message.as_control(notice)


async def _follow_people(
    tx: Transaction, channel: Channel, channel_id: int, batch: Sequence[InboundMessage]
) -> None:
    """Keeps a direct chat's conversation when the person appears under another address.

    Someone who was written to at their phone number may answer under an id, in the same chat.
    """
    spec = channel.spec
    direct = {each.session: each.source for each in batch if each.peer and each.aliases}
    for session, source in direct.items():
        if session and source and source.thread is None:
            others = [direct_location(spec.provider, it).session for it in source.sender.addresses]
            await conversations.rename(tx, channel_id, channel.scope, others, session, source.chat)


async def _quota_counter(
    tx: Transaction, channel: Channel, channel_id: int, batch: Sequence[InboundMessage]
) -> QuotaCounter:
    """Builds the quota counter, and reads only the counts that this batch can reach."""
    counter = QuotaCounter(channel.spec.limits, channel.declaration.abilities, channel.spec.notices)
    if quotas := counter.quotas_of(batch):
        counter.stored = await usage.read(tx, channel_id, quotas)
    if any(each.from_guest and each.kind is Kind.TEXT for each in batch):
        counter.queued_turns = await usage.queued_turns(tx, channel_id, up_to=counter.queue_limit)
    if with_bots := {each.session for each in batch if each.author.bot and each.session}:
        counter.bot_streaks = await usage.bot_streaks(tx, channel_id, with_bots)
    return counter
