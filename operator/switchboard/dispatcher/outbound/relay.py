"""Sends one Channel's outbox to its adapter, and stores the adapter's receipts."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from uuid import UUID

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.outbound.reply_files import outbound_file
from switchboard.dispatcher.outbound.share_links import ShareLinks
from switchboard.dispatcher.tuning import DispatcherLimits, Timings
from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.resources.resource import Key
from switchboard.store import adapter_sessions
from switchboard.store.access import access
from switchboard.store.access.access import AccessSubject
from switchboard.store.adapter_sessions import FencingToken
from switchboard.store.database import Pool
from switchboard.store.outbound import deliveries, outbox
from switchboard_adapter.contract.frames import Ack, Followup, Outcome, Receipt, Withdraw
from switchboard_adapter.contract.model import Model

logger = logging.getLogger(__name__)


class OutboxRelay:
    """Offers pending deliveries to one adapter session, and records what became of them.

    Receipts and offers go through one loop, so a delivery is never offered after its final Ack.
    """

    def __init__(
        self,
        channel: Key,
        fencing_token: FencingToken,
        process: str,
        send: Callable[[Model], Awaitable[None]],
        *,
        db: Pool,
        access_checker: AccessChecker,
        share_links: ShareLinks,
        metrics: DispatcherMetrics,
        public_url: str | None,
        timings: Timings,
        limits: DispatcherLimits,
    ) -> None:
        self._db = db
        self._access_checker = access_checker
        self._share_links = share_links
        self._metrics = metrics
        self._public_url = public_url
        self._timings = timings
        self._limits = limits
        self._channel = channel
        self._fencing_token = fencing_token
        self._process = process
        self._send = send
        self._wakeup = Wakeup()
        self._may_have_offers = True
        self._receipts: list[Receipt] = []
        self._all_stored = asyncio.Event()
        self._all_stored.set()
        self._in_flight: dict[int, UUID] = {}
        self._recipients: dict[int, Requester | None] = {}
        """The recipient of each delivery that is in flight."""
        self._held: list[UUID] = []
        self._held_until = 0.0
        self._may_have_withheld = False

    @property
    def flooded(self) -> bool:
        """Says whether more receipts are waiting than an adapter that awaits its Acks can send."""
        return len(self._receipts) > 16 * self._limits.delivery_window

    def wake(self) -> None:
        """Makes the relay look for pending deliveries."""
        self._may_have_offers = True
        self._wakeup.set()

    def note_revocation(self) -> None:
        """Makes the relay withdraw the deliveries that were withheld after it offered them."""
        self._may_have_withheld, self._held_until = True, 0.0
        self.wake()

    def add_receipt(self, receipt: Receipt) -> None:
        """Queues a receipt. The relay's loop stores and acknowledges receipts in batches."""
        self._receipts.append(receipt)
        self._all_stored.clear()
        self._wakeup.set()

    async def receipts_stored(self) -> None:
        """Waits until every receipt that has arrived is in the database."""
        await self._all_stored.wait()

    async def follow_up(self, followup: Followup) -> None:
        """Records what the platform reported about a message after it had accepted the message."""
        await self.receipts_stored()  # The receipt stores the id that a followup names.
        async with adapter_sessions.fenced_transaction(self._db, self._fencing_token) as tx:
            news = await deliveries.record_followup(tx, self._fencing_token.channel_id, followup)
        if news and followup.refusal is not None:
            self._metrics.deliveries.labels(*self._channel, Outcome.REFUSED).inc()
            logger.warning("%s: a reply failed after all: %r", self._channel, followup.refusal)

    async def run(self) -> None:
        """Stores receipts, withdraws deliveries and offers new deliveries until it is cancelled."""
        while True:
            if self._receipts:
                await self._store_receipts()
            if self._may_have_withheld:
                self._may_have_withheld = False
                for delivery in await outbox.withheld_among(self._db, list(self._in_flight)):
                    await self._send(Withdraw(delivery=delivery))
            if self._may_have_offers:
                self._may_have_offers = False
                await self._offer()
            await self._wakeup.wait()

    async def offer_stays_undecided(self) -> None:
        """Returns once an open offer has waited for its recipient's groups at two reviews."""
        earlier: set[int] = set()
        while True:
            await asyncio.sleep(self._timings.membership_review)
            if earlier & (undecided := await self._undecided_offers()):
                return
            earlier = undecided

    async def _undecided_offers(self) -> set[int]:
        checker = self._access_checker
        if not (self._recipients and checker.catalog.groups_to_look_up(self._channel)):
            return set()
        facts = await access.facts(self._db, self._fencing_token.channel_id)
        return {
            delivery
            for delivery, recipient in self._recipients.items()
            if checker.refusal_for(
                AccessSubject(self._channel, facts, recipient), Authorizer.check_delivery
            )
            is Refusal.AWAITING_GROUP
        }

    async def _store_receipts(self) -> None:
        receipts, self._receipts = self._receipts, []
        settled = await deliveries.record_receipts(self._db, self._fencing_token, receipts)
        self._count(settled.changed)
        self._may_have_offers |= settled.others_pending
        if not self._receipts:
            self._all_stored.set()
        for receipt in receipts:
            if receipt.outcome is not Outcome.PARTIAL:
                self._in_flight.pop(receipt.delivery, None)
                self._recipients.pop(receipt.delivery, None)
            await self._send(Ack(seq=receipt.seq))

    async def _offer(self) -> None:
        if time.monotonic() >= self._held_until:
            self._held.clear()
        for offer in await deliveries.offer(
            self._db,
            self._fencing_token,
            process=self._process,
            busy=[*self._in_flight.values(), *self._held],
            most=self._limits.delivery_window - len(self._in_flight),
        ):
            recipient = AccessSubject(self._channel, offer.facts, offer.recipient)
            if self._access_checker.refusal_for(recipient, Authorizer.check_delivery):
                self._hold(offer.conversation)
                continue
            frame = await self._share_links.with_share_url(self._channel, offer)
            if offer.file:
                frame = frame.model_copy(
                    update={"file": outbound_file(offer.file, self._public_url)}
                )
            self._in_flight[frame.id] = offer.conversation
            self._recipients[frame.id] = offer.recipient
            await self._send(frame)

    def _hold(self, conversation: UUID) -> None:
        """Leaves a conversation out of offers for a while, because its recipient lacks access."""
        if not self._held:
            self._held_until = time.monotonic() + self._timings.delivery_hold
        self._held.append(conversation)
        self.wake()  # Its place in the window is free for another conversation.

    def _count(self, receipts: list[Receipt]) -> None:
        metrics = self._metrics
        for receipt in receipts:
            if receipt.outcome is not Outcome.PARTIAL:
                metrics.deliveries.labels(*self._channel, receipt.outcome).inc()
            if receipt.outcome is Outcome.REFUSED:
                logger.warning(
                    "%s: reply %d is a dead letter: %r",
                    self._channel,
                    receipt.delivery,
                    receipt.refusal,
                )


RelayFactory = Callable[[Key, FencingToken, str, Callable[[Model], Awaitable[None]]], OutboxRelay]
"""Builds the relay of one session from the positional arguments of `OutboxRelay`."""
