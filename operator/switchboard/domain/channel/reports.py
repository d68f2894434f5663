"""Turns what an adapter reported into what its Channel's status shows."""

from collections.abc import Mapping
from datetime import datetime

from switchboard.domain.access.pairing import PairingState
from switchboard.resources.channel_status import AdapterStatus, ConnectionStatus, GroupFault
from switchboard_adapter.contract.frames import Qr
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.report import Report, State


class StoredReport(Model):
    """Holds an adapter's latest report, with the pod and the revision that made it."""

    report: Report
    pod_uid: str
    revision: str
    qr: Qr | None = None

    @property
    def connected(self) -> bool:
        return self.report.state is State.CONNECTED

    @property
    def linking(self) -> bool:
        return self.report.state is State.LINKING


def waiting_qr(stored: StoredReport | None, now: datetime) -> Qr | None:
    """Returns the QR code that waits to be scanned, unless it has expired."""
    qr = stored.qr if stored and stored.linking else None
    return qr if qr and now < qr.expires_at else None


def adapter_status(
    stored: StoredReport | None,
    pairing_state: PairingState,
    group_faults: Mapping[str, str] | None = None,
) -> AdapterStatus:
    faults = (GroupFault(group=group, message=why) for group, why in (group_faults or {}).items())
    return AdapterStatus(
        connection=_connection(stored) if stored else None,
        account=pairing_state.account_name,
        has_connected=pairing_state.has_connected,
        awaits_scan=pairing_state.awaits_scan or None,
        paired_addresses=len(pairing_state.addresses),
        group_faults=tuple(faults) or None,
    )


def _connection(stored: StoredReport) -> ConnectionStatus:
    report = stored.report
    # A connected adapter resets its count after a while, which is no reason to rewrite status.
    retrying = report.retry > 0 and not stored.connected
    return ConnectionStatus(
        pod_uid=stored.pod_uid,
        revision=stored.revision,
        state=report.state,
        since=_to_the_second(report.since),
        reason=report.reason,
        message=report.message,
        retry=report.retry if retrying else None,
        max_retries=report.max_retries,
        next_attempt_at=report.next_attempt_at and _to_the_second(report.next_attempt_at),
        webhook_drift=report.webhook_drift if stored.connected else None,
        last_handled_retry=report.retry_request,
    )


def _to_the_second(time: datetime) -> datetime:
    return time.replace(microsecond=0)
