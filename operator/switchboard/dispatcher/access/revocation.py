"""Ends the stored work of people who have lost the right to it.

Every replica runs this, and each step is safe to repeat. Until it has run, `AccessChecker` keeps
that work from acting.
"""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from uuid import UUID

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.access.checks import Check
from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.prompts import answering
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key, Resource
from switchboard.store import notify, schedules, watches
from switchboard.store.access import access, pairings, requests
from switchboard.store.access.access import UnfinishedWork
from switchboard.store.database import Db, Pool, Transaction
from switchboard.store.outbound import outbox
from switchboard.store.turns import turn_endings, turns
from switchboard.store.turns.turns import UnfinishedTurn

logger = logging.getLogger(__name__)

WORKERS = 2

RESTORE_GRACE = timedelta(minutes=1)
"""A restored Channel may come before the policies that allow its guests, so their work waits."""

_REVOKED = frozenset(refusal for refusal in Refusal if not refusal.undecided)

_MAY_BE_EARLY = frozenset({Refusal.NOT_ALLOWED, Refusal.REROUTED})
"""The refusals that a policy or a Contact can still lift while a Channel is being restored."""

_Id = TypeVar("_Id")


class Revoker:
    """Reviews a Channel's turns, watches, schedules and deliveries when access may have changed."""

    def __init__(
        self,
        *,
        db: Pool,
        cluster: Cluster,
        channel_ids: ChannelIds,
        transactions: NotifyingTransactions,
        changed_access: WorkQueue,
        changed_channels: WorkQueue,
        lookups: MembershipLookups,
        timings: Timings,
    ) -> None:
        self._db = db
        self._cluster = cluster
        self._channel_ids = channel_ids
        self._transactions = transactions
        self._changed_access = changed_access
        self._changed_channels = changed_channels
        self._lookups = lookups
        self._timings = timings
        self._catalog = catalog = cluster.catalog
        catalog.channels.subscribe(lambda channel, _: self._changed_access.add(channel.key))
        catalog.policies.subscribe(self._on_rules)
        catalog.contacts.subscribe(self._on_rules)
        for channel in catalog.channels:
            self._changed_access.add(channel.key)

    async def run(self) -> None:
        await self._changed_access.run(self._reconcile, workers=WORKERS)

    async def unpair(self, channel: Key, channel_id: int, address: str) -> bool:
        """Removes a pairing, and ends the work that the address started in the same commit.

        Returns False if the address is not paired.
        """
        async with self._transactions.begin(channel_id) as tx:
            await pairings.lock(tx, channel_id)
            if not await pairings.remove(tx, channel_id, address):
                return False
            await _revoke(self._catalog, tx, self._catalog, channel, channel_id, {Refusal.UNPAIRED})
        self._changed_channels.add(channel)
        self._changed_access.add(channel)  # A turn that was running may have opened a watch.
        return True

    async def revoke_grant(self, channel: Key, channel_id: int, address: str) -> bool:
        """Removes a grant, and ends the work that depended on it in the same commit.

        Returns False if the address has no grant.
        """
        async with self._transactions.begin(channel_id) as tx:
            await pairings.lock(tx, channel_id)
            if not await requests.revoke(tx, channel_id, address):
                return False
            reasons = {Refusal.NOT_ALLOWED}
            await _revoke(self._catalog, tx, self._catalog, channel, channel_id, reasons, address)
        self._changed_access.add(channel)  # A turn that was running may have opened a watch.
        return True

    def _on_rules(self, changed: Resource, _deleted: bool) -> None:
        for channel in self._catalog.channels.within(changed.key.namespace):
            self._changed_access.add(channel.key)

    async def _reconcile(self, key: Key) -> float | None:
        channel = self._catalog.channels.get(key)
        channel_id = channel and await self._channel_ids.id_of(channel)
        if not channel or not channel_id:
            return None
        review = await _Review.of(self._db, self._catalog, key, channel_id)
        self._lookups.request(key, review.awaiting_groups() if review else ())
        found = review.refusals() & _REVOKED if review else set()
        reasons = _REVOKED - _MAY_BE_EARLY if _may_be_restored(channel) else _REVOKED
        if found & reasons:
            # A change that came in two manifests may have reached the cache only in part.
            current = await self._cluster.current(key.namespace)
            async with self._transactions.begin(channel_id) as tx:
                await pairings.lock(tx, channel_id)
                await _revoke(self._catalog, tx, current, key, channel_id, reasons)
        if found:
            return self._timings.revocation_retry
        # A platform does not say when someone leaves a group, so it has to be asked.
        return self._timings.membership_review if self._catalog.groups_to_look_up(key) else None


def _may_be_restored(channel: Channel) -> bool:
    created = channel.metadata.creation_timestamp
    return created is not None and datetime.now(UTC) < created + RESTORE_GRACE


@dataclass(frozen=True)
class _Review:
    """Holds one Channel's unfinished work, with the authorizer that judges it."""

    authorizer: Authorizer
    work: Sequence[UnfinishedWork]

    @classmethod
    async def of(
        cls, db: Db, catalog: Catalog, key: Key, channel_id: int, address: str | None = None
    ) -> "_Review | None":
        work = await access.unfinished_work(db, channel_id)
        if not (work := [it for it in work if address in (None, *it.requester.addresses)]):
            return None
        authorizer = catalog.authorizer(key, await access.facts(db, channel_id))
        return cls(authorizer, work) if authorizer else None

    def turns(self) -> dict[Refusal, list[int]]:
        return self._refused(Authorizer.check_turn, [each.turns for each in self.work])

    def watches(self) -> dict[Refusal, list[UUID]]:
        return self._refused(Authorizer.check_watch, [each.watches for each in self.work])

    def schedules(self) -> dict[Refusal, list[UUID]]:
        return self._refused(Authorizer.check_schedule, [each.schedules for each in self.work])

    def deliveries(self) -> dict[Refusal, list[int]]:
        return self._refused(Authorizer.check_delivery, [each.deliveries for each in self.work])

    def awaiting_groups(self) -> list[Requester]:
        """Returns the people with a turn or a delivery under way whose groups are no longer known.

        A watch or a schedule does nothing by itself, so its person is looked up when it is used.
        """
        return [
            each.requester
            for each in self.work
            if (each.turns or each.deliveries)
            and self.authorizer.check_delivery(each.requester) is Refusal.AWAITING_GROUP
        ]

    def refusals(self) -> set[Refusal]:
        return {*self.turns(), *self.watches(), *self.schedules(), *self.deliveries()}

    def _refused(self, check: Check, ids: Sequence[list[_Id]]) -> dict[Refusal, list[_Id]]:
        found: dict[Refusal, list[_Id]] = {}
        for work, own in zip(self.work, ids, strict=True):
            if own and (refusal := check(self.authorizer, work.requester)):
                found.setdefault(refusal, []).extend(own)
        return found


async def _revoke(
    catalog: Catalog,
    tx: Transaction,
    rules: Catalog,
    key: Key,
    channel_id: int,
    reasons: Collection[Refusal],
    address: str | None = None,
) -> None:
    """Ends the work that `rules` refuse for one of these reasons, or only that of one address.

    The caller has locked the Channel's row. A watch can queue a turn and a turn can queue a reply,
    so each kind is read after the kind before it has been ended.
    """

    async def refused(
        kind: Callable[[_Review], dict[Refusal, list[_Id]]],
    ) -> dict[Refusal, list[_Id]]:
        review = await _Review.of(tx, rules, key, channel_id, address)
        found = kind(review) if review else {}
        return {refusal: ids for refusal, ids in found.items() if refusal in reasons}

    for refusal, watch_ids in (await refused(_Review.watches)).items():
        await watches.cancel(tx, watch_ids)
        logger.info("%s: ending %d watches, because %s", key, len(watch_ids), refusal)
    for refusal, schedule_ids in (await refused(_Review.schedules)).items():
        await schedules.cancel(tx, schedule_ids)
        logger.info("%s: ending %d schedules, because %s", key, len(schedule_ids), refusal)
    for refusal, turn_ids in (await refused(_Review.turns)).items():
        end = _end_rerouted_turns if refusal is Refusal.REROUTED else _end_turns
        await end(catalog, tx, turn_ids)
        logger.info("%s: ending %d turns, because %s", key, len(turn_ids), refusal)
    for refusal, delivery_ids in (await refused(_Review.deliveries)).items():
        await outbox.withhold(tx, delivery_ids, f"withheld, because {refusal}")
        logger.info("%s: withholding %d deliveries, because %s", key, len(delivery_ids), refusal)
    await notify.send(tx, [channel_id], notify.Topic.REVOCATIONS)


async def _end_turns(catalog: Catalog, tx: Transaction, turn_ids: Collection[int]) -> None:
    for turn in await turns.lock(tx, turn_ids):
        if turn.paused:
            await answering.cancel_all(catalog, tx, turn.id)
    await turn_endings.discard_output(tx, turn_ids)
    await turn_endings.cancel(tx, *turn_ids)


async def _end_rerouted_turns(catalog: Catalog, tx: Transaction, turn_ids: Collection[int]) -> None:
    """Ends turns whose senders may still write, and so tells each of those senders."""
    by_sender: dict[tuple[UUID, str], list[UnfinishedTurn]] = {}
    for turn in await turns.lock(tx, turn_ids):
        by_sender.setdefault((turn.conversation, turn.asker), []).append(turn)
    for own in by_sender.values():
        moved = [turn._replace(requester=None) for turn in own]  # Or the notice would be withheld.
        notice = catalog.notices(own[0].channel).rerouted
        await cancellation.cancel_and_tell(catalog, tx, moved, notice, for_owner=False)
