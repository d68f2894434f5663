"""Joins the link, the connection supervisor and the delivery queue into one adapter."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import NoReturn

from switchboard_adapter.contract.frames import (
    CheckGroups,
    Configure,
    Deliver,
    DispatcherFrame,
    Fetch,
    FetchContext,
    LookUpMembership,
    Welcome,
    Withdraw,
)
from switchboard_adapter.runtime.attention import Attention
from switchboard_adapter.runtime.connection.supervisor import ConnectionSupervisor
from switchboard_adapter.runtime.credentials import Credentials, SecretUnusable, digest
from switchboard_adapter.runtime.link.client import Dialer, Link
from switchboard_adapter.runtime.link.committer import Committer
from switchboard_adapter.runtime.link.downloads import Downloads
from switchboard_adapter.runtime.link.group_context import ContextFetches
from switchboard_adapter.runtime.link.memberships import MembershipLookups
from switchboard_adapter.runtime.link.requests import Requests
from switchboard_adapter.runtime.metrics import AdapterMetrics
from switchboard_adapter.runtime.outbound.delivery import DeliveryServices
from switchboard_adapter.runtime.outbound.draft_budget import DraftBudget
from switchboard_adapter.runtime.outbound.queue import DeliveryQueue
from switchboard_adapter.runtime.outbound.send_gate import SendGate
from switchboard_adapter.runtime.provider import Provider
from switchboard_adapter.runtime.settings import DEFAULT_SETTINGS, RuntimeSettings
from switchboard_adapter.runtime.webhook.queue import WebhookQueue
from switchboard_adapter.runtime.webhook.server import Webhook, serving_webhook

_utc_now = partial(datetime.now, UTC)

log = logging.getLogger(__name__)


class Adapter:
    """Connects one provider to a dispatcher. It is the `LinkListener` of its link."""

    def __init__(
        self,
        *,
        provider: Provider,
        revision: str,
        image: str = "",
        credentials: Callable[[], Credentials | SecretUnusable],
        dial: Dialer,
        webhook: Webhook | None = None,
        settings: RuntimeSettings = DEFAULT_SETTINGS,
        now: Callable[[], datetime] = _utc_now,
        chance: Callable[[], float] = random.random,
    ) -> None:
        self.metrics = metrics = AdapterMetrics()
        requests, send_gate = Requests(), SendGate(settings.max_concurrent_sends)
        attention = Attention(settings.quick_reply_seconds, now)
        self._settings = settings
        self._webhook = webhook
        self._provider = provider
        self._webhook_queue = WebhookQueue(hold_seconds=provider.webhook_seconds)
        self._lookups = MembershipLookups(send_gate, requests, settings, now, chance)
        self._committer = Committer(requests, self._lookups.look_up, settings)
        self._supervisor = ConnectionSupervisor(
            provider=provider,
            # A failure at one URL says nothing about the next.
            revision=digest(revision, image, webhook and webhook.url),
            webhook_queue=self._webhook_queue,
            credentials=credentials,
            requests=requests,
            committer=self._committer,
            send_gate=send_gate,
            attention=attention,
            metrics=metrics,
            settings=settings,
            now=now,
            chance=chance,
        )
        self._deliveries = DeliveryQueue(
            DeliveryServices(
                provider=provider,
                send_gate=send_gate,
                draft_budget=DraftBudget(provider.drafts_per_second),
                attention=attention,
                requests=requests,
                notices=self._supervisor.notices,
                upload_slots=asyncio.Semaphore(settings.max_concurrent_uploads),
                metrics=metrics,
                settings=settings,
                chance=chance,
            )
        )
        self._downloads = Downloads(send_gate, requests, settings, chance)
        self._context_fetches = ContextFetches(send_gate, requests, self._lookups, settings)
        self._link = Link(
            dial=dial,
            revision=revision,
            requests=requests,
            listener=self,
            metrics=metrics,
            settings=settings,
            chance=chance,
        )

    def ready(self) -> bool:
        """Says whether the adapter's report can be trusted. The report itself may be a failure."""
        return self._link.ready()

    async def run(self, stop: asyncio.Event) -> None:
        """Runs until `stop` is set, and then finishes the work that has begun."""
        try:
            async with self._serving_webhook(), asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._link.run()),
                    group.create_task(self._reread_secret()),
                ]
                await stop.wait()
                await self._drain()
                for task in tasks:
                    task.cancel()
        finally:
            self.dismiss()
            await self._supervisor.closed()
            if self._provider.close:
                await self._provider.close()

    def welcome(self, welcome: Welcome) -> None:
        """Starts or continues the connection to the platform, now that there is a new link."""
        self._deliveries.forget_finished()
        self._supervisor.welcome(welcome)

    def handle_frame(self, frame: DispatcherFrame) -> None:
        """Passes a frame from the dispatcher to the part of the adapter that acts on it."""
        match frame:
            case Deliver():
                self._deliveries.offer(frame)
            case Withdraw():
                self._deliveries.withdraw(frame.delivery)
            case Fetch():
                self._downloads.fetch(frame)
            case FetchContext():
                self._context_fetches.fetch(frame)
            case LookUpMembership():
                self._lookups.answer(frame)
            case CheckGroups():
                self._lookups.check(frame)
            case Configure():
                self._supervisor.configure(frame)

    def link_lost(self) -> None:
        """Suspends all deliveries until a new link offers them again."""
        self._deliveries.suspend()

    def dismiss(self) -> None:
        """Drops all work and disconnects from the platform."""
        self._downloads.drop()
        self._context_fetches.drop()
        self._lookups.drop()
        self._committer.drop()
        self._deliveries.drop()
        self._webhook_queue.hang_up()
        self._supervisor.disconnect()

    def _serving_webhook(self) -> AbstractAsyncContextManager[None]:
        if self._webhook is None:
            return nullcontext()
        return serving_webhook(
            self._webhook, self._provider, self._webhook_queue, self.metrics, self._settings
        )

    async def _reread_secret(self) -> NoReturn:
        while True:
            await asyncio.sleep(self._settings.secret_reread_seconds)
            self._supervisor.reread_credentials()

    async def _drain(self) -> None:
        """Stops taking new work, and waits until the dispatcher has recorded the current work."""
        log.info("stopping")
        if self._provider.drain:
            await self._provider.drain()
        self._supervisor.stop()
        self._webhook_queue.stop()
        try:
            async with asyncio.timeout(self._settings.drain_seconds):
                await self._deliveries.settled()
                await self._webhook_queue.settled()
                await self._committer.settled()
                # A connection may commit, as it closes, what its platform will not repeat.
                self._downloads.drop()
                await self._supervisor.closed()
        except TimeoutError:
            log.warning("stopped before a send or a webhook call was recorded; it may be repeated")
