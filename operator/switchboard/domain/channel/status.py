"""Turns a diagnosis into a Channel's status. No other module does so."""

from datetime import datetime

from switchboard.domain.channel import naming
from switchboard.domain.channel.checks import Finding
from switchboard.domain.channel.conditions import Verdict, conditions
from switchboard.domain.channel.diagnosis import Diagnosis
from switchboard.domain.channel.facts import ChannelFacts
from switchboard.domain.channel.reasons import OperatorReason
from switchboard.resources.channel_status import ChannelStatus, Phase


def next_status(facts: ChannelFacts, diagnosis: Diagnosis) -> ChannelStatus:
    """Returns the next status, which equals the present status if there is nothing to write."""
    channel, connection = facts.channel, diagnosis.connection
    generation = channel.metadata.generation
    status = _status(
        channel.status,
        diagnosis.phase,
        Verdict("Ready", diagnosis.ready, diagnosis.reason, diagnosis.message),
        Verdict(
            "Connected", connection.phase is Phase.CONNECTED, connection.reason, connection.message
        ),
        _paired(facts),
        *([_linked(facts)] if channel.declaration.linked_device else []),
        *([_registered(connection)] if channel.takes_webhooks else []),
        *_group_faults(facts),
        generation=generation,
        now=facts.now,
    ).model_copy(update={"webhook_url": naming.webhook_url(channel, facts.public_url)})
    if channel.spec.enabled:
        return status
    return status.model_copy(update={"disabled_generation": generation})


def invalid_status(
    previous: ChannelStatus, problem: str, *, generation: int, now: datetime
) -> ChannelStatus:
    """Returns the status of a Channel that the API server accepted but our model refuses."""
    ready = Verdict("Ready", False, OperatorReason.INVALID_SPEC, f"{problem}; correct the Channel")
    return _status(previous, Phase.FAILED, ready, generation=generation, now=now)


def _paired(facts: ChannelFacts) -> Verdict:
    if facts.paired_addresses:
        return Verdict("Paired", True, OperatorReason.PAIRED, "an address is paired")
    required = facts.channel.spec.pairing.required
    reason = OperatorReason.AWAITING_PAIRING if required else OperatorReason.PAIRING_NOT_REQUIRED
    return Verdict("Paired", False, reason, "no address is paired")


def _linked(facts: ChannelFacts) -> Verdict:
    if facts.adapter.awaits_scan:
        return Verdict("Linked", False, OperatorReason.AWAITING_SCAN, "the device has no keys")
    if account := facts.adapter.account:
        return Verdict("Linked", True, OperatorReason.LINKED, f"the device is linked to {account}")
    return Verdict(
        "Linked", None, OperatorReason.STARTING, "the adapter has not looked for its keys yet"
    )


def _registered(connection: Finding) -> Verdict:
    if connection.phase is Phase.CONNECTED:
        message = "the adapter listens at status.webhookUrl, and has seen no drift"
        return Verdict("WebhookRegistered", True, OperatorReason.WEBHOOK_REGISTERED, message)
    # Only a connected adapter can ask the platform.
    holds = False if connection.reason == OperatorReason.WEBHOOK_DRIFTED else None
    return Verdict("WebhookRegistered", holds, connection.reason, connection.message)


def _group_faults(facts: ChannelFacts) -> list[Verdict]:
    if not (faults := facts.adapter.group_faults):
        return []
    more = "; status.adapter.groupFaults has more" if len(faults) > 1 else ""
    message = f'"{faults[0].group}" cannot be looked up: {faults[0].message}{more}'
    return [Verdict("GroupsResolved", False, OperatorReason.GROUP_UNAVAILABLE, message)]


def _status(
    previous: ChannelStatus,
    phase: Phase,
    ready: Verdict,
    *details: Verdict,
    generation: int,
    now: datetime,
) -> ChannelStatus:
    return ChannelStatus(
        observed_generation=generation,
        phase=phase,
        reason=ready.reason,
        message=ready.message,
        conditions=conditions(
            ready,
            *details,
            stalled=phase is Phase.FAILED,
            previous=previous.conditions,
            generation=generation,
            now=now,
        ),
        disabled_generation=previous.disabled_generation,
        adapter=previous.adapter,
    )
