"""Starts and stops connection attempts as the state machine in `state` decides."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from switchboard_adapter.contract.frames import Configure, Welcome
from switchboard_adapter.contract.notices import AdapterNotices
from switchboard_adapter.contract.report import Report, State
from switchboard_adapter.runtime.attention import Attention
from switchboard_adapter.runtime.connection import state
from switchboard_adapter.runtime.connection.attempt import Attempt
from switchboard_adapter.runtime.connection.state import (
    ConnectionBroke,
    ConnectionPlan,
    ConnectionSnapshot,
    Event,
    Inputs,
)
from switchboard_adapter.runtime.credentials import Credentials, SecretUnusable
from switchboard_adapter.runtime.link.committer import Committer
from switchboard_adapter.runtime.link.requests import Requests
from switchboard_adapter.runtime.metrics import AdapterMetrics
from switchboard_adapter.runtime.outbound.send_gate import SendGate
from switchboard_adapter.runtime.provider import Provider
from switchboard_adapter.runtime.settings import RuntimeSettings
from switchboard_adapter.runtime.webhook.queue import WebhookQueue

log = logging.getLogger(__name__)


class ConnectionSupervisor:
    """Keeps the planned attempt running, and reports the connection's state to the dispatcher."""

    def __init__(
        self,
        *,
        provider: Provider,
        revision: str,
        credentials: Callable[[], Credentials | SecretUnusable],
        requests: Requests,
        committer: Committer,
        send_gate: SendGate,
        attention: Attention,
        webhook_queue: WebhookQueue,
        metrics: AdapterMetrics,
        settings: RuntimeSettings,
        now: Callable[[], datetime],
        chance: Callable[[], float],
    ) -> None:
        self._provider = provider
        self._revision = revision
        self._credentials = credentials
        self._requests = requests
        self._committer = committer
        self._send_gate = send_gate
        self._attention = attention
        self._webhook_queue = webhook_queue
        self._metrics = metrics
        self._settings = settings
        self._now = now
        self._chance = chance
        self._snapshot: ConnectionSnapshot | None = None
        self._notices = AdapterNotices()
        self._has_started = False
        self._stopped = False
        self._running: tuple[Attempt, asyncio.Task[None]] | None = None
        self._claimed: tuple[Attempt, str] | None = None
        """The attempt that answers webhook calls, and its account."""
        self._closing: set[asyncio.Task[None]] = set()

    def notices(self) -> AdapterNotices:
        """Returns the Channel's notices, as the dispatcher last sent them."""
        return self._notices

    def welcome(self, welcome: Welcome) -> None:
        """Starts to connect, or checks the running attempt against what a new link says."""
        if self._stopped:
            return
        self._notices = welcome.configuration.notices
        if self._claimed and self._claimed[1] != welcome.account:
            self._claimed = None
        budget, now = self._provider.login_budget, self._now()
        inputs = Inputs(self._revision, self._credentials(), welcome.configuration, budget)
        if self._snapshot is None:
            start = state.start_over if self._has_started else state.start
            snapshot = start(inputs, welcome.last_report, now)
        else:
            snapshot = state.reconfigure(self._snapshot, inputs, now)
            snapshot = state.confirm_account(snapshot, welcome.account, now)
        self._has_started = True
        self._apply(snapshot)
        self._requests.report(snapshot.report, snapshot.qr)

    def configure(self, configuration: Configure) -> None:
        """Applies new notices, a new retry policy or a retry request."""
        self._notices = configuration.notices
        if self._snapshot:
            inputs = replace(self._snapshot.inputs, configuration=configuration)
            self._apply(state.reconfigure(self._snapshot, inputs, self._now()))

    def reread_credentials(self) -> None:
        """Reads the Secret again, and reconnects if it has changed."""
        if self._snapshot:
            inputs = replace(self._snapshot.inputs, credentials=self._credentials())
            self._apply(state.reconfigure(self._snapshot, inputs, self._now()))

    def disconnect(self) -> None:
        """Ends the attempt, and starts no other until the next Welcome."""
        self._snapshot = self._claimed = None
        self._replace_attempt(None)
        self._send_gate.close()
        self._webhook_queue.connect(None)
        self._metrics.connected.set(0)

    def stop(self) -> None:
        """Ends the attempt for good."""
        self._stopped = True
        self.disconnect()

    async def closed(self) -> None:
        """Returns once the connection of every ended attempt has closed."""
        if self._closing:
            await asyncio.wait(self._closing)

    def _on_event(self, plan: ConnectionPlan, event: Event) -> None:
        if self._snapshot is None or self._snapshot.plan is not plan:
            return  # From a send that outlived its attempt.
        if isinstance(event, ConnectionBroke):
            self._metrics.failures.labels(event.failure.reason).inc()
        self._apply(state.advance(self._snapshot, event, self._now(), self._chance()))

    def _apply(self, snapshot: ConnectionSnapshot) -> None:
        """Makes the attempt, the send gate, the webhook and the report follow a new snapshot."""
        before, self._snapshot = self._snapshot, snapshot
        if before is None or snapshot.plan is not before.plan:
            self._replace_attempt(snapshot.plan)
        connected = snapshot.report.state is State.CONNECTED
        if connected and self._running and snapshot.account:
            self._send_gate.open(self._running[0], snapshot.account)
        else:
            self._send_gate.close()
        self._route_webhook_calls(snapshot)
        self._metrics.connected.set(connected)
        if before is None or snapshot.report != before.report:
            _log(snapshot.report)
        if before is None or (snapshot.report, snapshot.qr) != (before.report, before.qr):
            self._requests.report(snapshot.report, snapshot.qr)

    def _route_webhook_calls(self, snapshot: ConnectionSnapshot) -> None:
        """Chooses the attempt that answers webhook calls.

        The account claim is enough, because a webhook call may be the connection's first proof of
        life.
        """
        reconnecting = snapshot.report.state is State.RECONNECTING
        if self._running and snapshot.account:
            self._claimed = self._running[0], snapshot.account
        elif not (reconnecting and self._provider.answers_while_reconnecting):
            self._claimed = None
        self._webhook_queue.connect(self._claimed[0] if self._claimed else None)

    def _replace_attempt(self, plan: ConnectionPlan | None) -> None:
        if self._running:
            attempt, task = self._running
            self._running = None
            task.cancel()
            # In the background, so that a close that hangs does not delay the next attempt.
            closing = asyncio.create_task(_close(attempt, task))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
        if plan:
            on_event = partial(self._on_event, plan)
            attempt = Attempt(
                plan,
                self._provider,
                self._requests,
                self._committer,
                self._metrics,
                self._settings,
                self.notices,
                self._attention,
                on_event,
            )
            self._running = attempt, asyncio.create_task(attempt.run())


async def _close(attempt: Attempt, task: asyncio.Task[None]) -> None:
    await asyncio.wait([task])
    await attempt.close()


def _log(report: Report) -> None:
    if report.reason:
        log.warning(
            "%s, retry %d: %s: %s", report.state, report.retry, report.reason, report.message
        )
    else:
        log.info("%s, retry %d", report.state, report.retry)
