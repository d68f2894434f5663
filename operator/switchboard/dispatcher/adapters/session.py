"""Handles the frames of one adapter's link."""

import asyncio
import logging
from collections.abc import Callable
from typing import Protocol

from switchboard.dispatcher.adapters.account_claims import AccountClaims, unqualified
from switchboard.dispatcher.adapters.context_transfer import ContextTransfer
from switchboard.dispatcher.adapters.events import EventPublisher
from switchboard.dispatcher.adapters.file_transfer import FileTransfer
from switchboard.dispatcher.adapters.membership_transfer import TransferFactory
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.inbound.admission import Admitter
from switchboard.dispatcher.outbound.relay import RelayFactory
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.adapter_trust import Instance, speaks_for
from switchboard.domain.channel.reports import StoredReport
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.channel import Channel, Retry
from switchboard.store import adapter_sessions
from switchboard.store.adapter_sessions import FencingToken, SessionState
from switchboard.store.database import Pool
from switchboard_adapter.contract.frames import (
    Ack,
    AdapterRequest,
    Claim,
    Configure,
    ContextFetched,
    Dismissal,
    Emitted,
    Fetched,
    Followup,
    GroupsChecked,
    Hello,
    MembershipLookedUp,
    Read,
    Receipt,
    Received,
    Reported,
    Welcome,
)
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.retry import RetryPolicy

logger = logging.getLogger(__name__)


class AdapterSocket(Protocol):
    """Carries frames to and from one adapter."""

    async def receive(self) -> AdapterRequest: ...

    async def send(self, frame: Model) -> None: ...


class Hangup(Exception):
    """Ends a session that the adapter should open again. The adapter is sent the message."""


class Dismissed(Exception):
    """Ends a session, and makes the adapter disconnect from its platform."""

    def __init__(self, code: Dismissal) -> None:
        super().__init__(code.name)
        self.code = code


class AdapterSession:
    """Passes each frame from an adapter to the component that handles it.

    Any error ends the session. The adapter then connects again, and repeats what was not
    acknowledged.
    """

    def __init__(
        self,
        channel: Channel,
        instance: Instance,
        fencing_token: FencingToken,
        hello: Hello,
        peer: AdapterSocket,
        *,
        db: Pool,
        catalog: Catalog,
        admitter: Admitter,
        account_claims: AccountClaims,
        new_relay: RelayFactory,
        new_membership_transfer: TransferFactory,
        turns_due: Wakeup,
        changed_channels: WorkQueue,
        default_retry: RetryPolicy,
        timings: Timings,
    ) -> None:
        self._db = db
        self._catalog = catalog
        self._admitter = admitter
        self._account_claims = account_claims
        self._changed_channels = changed_channels
        self._default_retry = default_retry
        self.instance = instance
        self.fencing_token = fencing_token
        self.outbox_relay = new_relay(channel.key, fencing_token, hello.process, peer.send)
        self.membership_transfer = new_membership_transfer(
            channel.key, fencing_token, hello, peer.send
        )
        self._file_transfer = FileTransfer(fencing_token, peer.send, db=db, turns_due=turns_due)
        self._context_transfer = ContextTransfer(
            fencing_token, peer.send, db=db, catalog=catalog, turns_due=turns_due, timings=timings
        )
        self._publisher = EventPublisher(db, channel.key, fencing_token)
        self._channel_uid = channel.metadata.uid
        self._revision = hello.revision
        self._peer = peer
        self._wakeup = Wakeup()
        self._hangup: Hangup | None = None
        self._warned = False

    def channel_changed(self) -> None:
        """Makes the session read its Channel again, and send any new configuration."""
        self._wakeup.set()

    def hang_up(self, why: str) -> None:
        """Ends the session, and tells the adapter why."""
        self._hangup = Hangup(why)
        self._wakeup.set()

    async def run(self, found: SessionState) -> None:
        """Welcomes the adapter, and handles its frames until an exception ends the session."""
        configuration = self._configuration()
        await self._peer.send(
            Welcome(
                configuration=configuration,
                last_report=found.report.report if found.report else None,
                account=unqualified(found.claimed_account),
            )
        )
        async with asyncio.TaskGroup() as group:
            group.create_task(self.outbox_relay.run())
            group.create_task(self.membership_transfer.run())
            group.create_task(self._end_undecided_offers())
            group.create_task(self._follow_channel(configuration))
            await self._file_transfer.request_downloads()
            await self._context_transfer.request_fetches(self._channel())
            while True:
                await self._handle(await self._peer.receive())

    async def _handle(self, request: AdapterRequest) -> None:
        ack = Ack(seq=request.seq)
        match request:
            case Receipt():
                if self.outbox_relay.flooded:
                    raise Hangup("too many receipts at once")
                self.outbox_relay.add_receipt(request)
                return  # The relay acknowledges it, in a batch.
            case Received():
                ack = await self._admit(request)
            case Fetched() | Read():
                await self._file_transfer.handle(request)
                return  # FileTransfer has acknowledged it.
            case ContextFetched() | MembershipLookedUp() | GroupsChecked():
                await self._store_answer(request)
            case Followup():
                await self.outbox_relay.follow_up(request)
            case Claim():
                ack = await self._account_claims.claim(self._channel(), self.fencing_token, request)
            case Reported():
                await self._store_report(request)
            case Emitted():
                ack = await self._publisher.publish(request)
        await self._peer.send(ack)

    async def _store_answer(
        self, answer: ContextFetched | MembershipLookedUp | GroupsChecked
    ) -> None:
        match answer:
            case ContextFetched():
                await self._context_transfer.store(self._channel(), answer)
            case MembershipLookedUp():
                await self.membership_transfer.store(self._channel(), answer)
            case GroupsChecked():
                await self.membership_transfer.store_faults(answer)

    async def _admit(self, request: Received) -> Ack:
        # An answer counts only if its prompt is known to have been sent.
        await self.outbox_relay.receipts_stored()
        channel = self._channel()
        own = tuple(message for message in request.messages if speaks_for(channel, message))
        confined = request.model_copy(update={"messages": own})
        ack = Ack(seq=request.seq)
        if undecided := await self._admitter.admit(channel, self.fencing_token, confined):
            groups = self._catalog.groups_to_look_up(channel.key)
            ack = Ack(seq=request.seq, undecided=undecided, groups=groups)
        if any(message.attachments for message in own):
            await self._file_transfer.request_downloads()
        if any(message.conversation_type is ConversationType.GROUP for message in own):
            await self._context_transfer.request_fetches(channel)
        if len(own) == len(request.messages):
            return ack
        platform = channel.declaration.platform
        refusal = f'dropped the messages from addresses that do not start with "{platform}:"'
        if not self._warned:  # Once, so that an adapter cannot fill the log.
            self._warned = True
            logger.warning("%s: %s", channel.key, refusal)
        return ack.model_copy(update={"refusal": refusal})

    async def _store_report(self, request: Reported) -> None:
        report = StoredReport(
            report=request.report, pod_uid=self.instance.uid, revision=self._revision, qr=request.qr
        )
        async with adapter_sessions.fenced_transaction(self._db, self.fencing_token) as tx:
            await adapter_sessions.store_report(tx, self.fencing_token.channel_id, report)
        self._changed_channels.add(self.instance.channel)

    async def _follow_channel(self, sent: Configure) -> None:
        while self._hangup is None:
            if (current := self._configuration()) != sent:
                await self._peer.send(current)
                sent = current
            await self._wakeup.wait()
        raise self._hangup

    async def _end_undecided_offers(self) -> None:
        """Ends the link if the adapter holds an offer whose recipient cannot be looked up.

        `Withdraw` is final. An offer lapses with its link, and is made again once it is decided.
        """
        await self.outbox_relay.offer_stays_undecided()
        raise Hangup("the groups of a recipient are no longer known")

    def _configuration(self) -> Configure:
        channel = self._channel()
        retry = (channel.spec.retry or Retry()).over(self._default_retry)
        return Configure(
            retry=retry, retry_request=channel.retry_request, notices=channel.spec.notices
        )

    def _channel(self) -> Channel:
        """Returns the Channel as it is now, so that an edit applies to the very next message."""
        channel = self._catalog.channels.get(self.instance.channel)
        if not channel or not channel.active or channel.metadata.uid != self._channel_uid:
            raise Dismissed(Dismissal.DISABLED)
        return channel


SessionFactory = Callable[[Channel, Instance, FencingToken, Hello, AdapterSocket], AdapterSession]
"""Builds a session from the positional arguments of `AdapterSession`."""
