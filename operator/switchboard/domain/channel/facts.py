"""Describes what is known about a Channel's adapter, whether it is a pod or a plain process."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from switchboard.domain.channel import naming
from switchboard.resources.channel import Channel
from switchboard.resources.channel_status import AdapterStatus, ConnectionStatus, Phase
from switchboard.resources.resource import Key
from switchboard_adapter.contract.report import State

SETUP_GRACE = timedelta(seconds=60)


@dataclass(frozen=True, kw_only=True)
class Fault:
    """Describes a problem as a status shows it."""

    reason: str

    message: str
    """The cause, and how to fix it."""


@dataclass(frozen=True, kw_only=True)
class SetupFault(Fault):
    """Something is missing that may be about to arrive, such as an image or a node."""

    since: datetime


@dataclass(frozen=True, kw_only=True)
class Exit:
    """Describes how a process ended."""

    code: int
    ran_for: timedelta
    out_of_memory: bool = False

    sidecar: str | None = None
    """The container's name, unless it is the adapter's."""


@dataclass(frozen=True, kw_only=True)
class Workload:
    """Describes the pod that runs the adapter, or the process that stands in for a pod."""

    uid: str
    """The value that the adapter's reports carry as `podUid`."""

    ready: bool

    running_since: datetime | None = None
    """When the current process started. None while there is no process."""

    crashes: int = 0
    last_exit: Exit | None = None


@dataclass(frozen=True, kw_only=True)
class ChannelFacts:
    """Holds everything from which a Channel's phase is decided."""

    channel: Channel

    agent_exists: Callable[[Key], bool]
    """Says whether one of the Agents that the Channel names exists."""

    now: datetime
    workload: Workload | None = None
    setup_fault: SetupFault | None = None
    setup_grace: timedelta = SETUP_GRACE
    public_url: str | None = None

    obstacle: Fault | None = None
    """Why the workload cannot be made as the Channel describes it."""

    @property
    def adapter(self) -> AdapterStatus:
        return self.channel.status.adapter or AdapterStatus()

    @property
    def paired_addresses(self) -> int:
        return self.adapter.paired_addresses + len(self.channel.spec.pairing.addresses)

    @property
    def has_connected(self) -> bool:
        # An adapter connects a moment before the kubelet calls it ready. A first start would
        # otherwise spend that moment as Reconnecting.
        starting = self.channel.status.phase in (Phase.CONNECTING, Phase.DISCONNECTED)
        return self.adapter.has_connected and not (starting and self.report is None)

    @property
    def report(self) -> ConnectionStatus | None:
        """Returns the adapter's report, or None if the report may no longer be true."""
        report, workload = self.adapter.connection, self.workload
        if report is None or report.revision != naming.revision(self.channel):
            return None
        if workload and workload.ready and workload.uid == report.pod_uid:
            return report
        # The next pod inherits a failure, so the phase should not leave Failed in between.
        retried = self.channel.retry_request not in (None, report.last_handled_retry)
        return report if report.state is State.FAILED and not retried else None
