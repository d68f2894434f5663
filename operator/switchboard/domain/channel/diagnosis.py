"""Decides a Channel's phase from its connection and from whatever else needs a person."""

from dataclasses import dataclass, replace

from switchboard.domain.channel.checks import Finding, deadlines, examine
from switchboard.domain.channel.facts import ChannelFacts
from switchboard.domain.channel.reasons import ASKS_FOR_CODE, LOOKUP, OperatorReason
from switchboard.resources.channel_status import Phase

_WAITS_FOR_A_PERSON = (OperatorReason.AWAITING_SCAN, OperatorReason.AWAITING_PAIRING)
"""A Channel that waits for a person is Ready, so that a GitOps sync can finish."""


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """Holds what a Channel's status should show."""

    phase: Phase
    reason: str
    message: str
    ready: bool

    connection: Finding
    """The state of the connection alone, whatever else takes precedence in the phase."""

    recheck_after: float | None
    """The seconds until time alone would change this answer, if it ever would."""


def diagnose(facts: ChannelFacts) -> Diagnosis:
    """Examines the connection, then lets an obstacle, a scan, pairing or the Agent override it."""
    connection = examine(facts)
    shown = _obstructed(facts) or connection
    for overlay in (_awaiting_scan, _awaiting_pairing, _agent_missing):
        if shown.phase not in (Phase.DISCONNECTED, Phase.FAILED):
            shown = overlay(facts, shown) or shown
    return Diagnosis(
        phase=shown.phase,
        reason=shown.reason,
        message=shown.message,
        ready=shown.reason
        in (OperatorReason.DISABLED, OperatorReason.CONNECTED, *_WAITS_FOR_A_PERSON),
        connection=connection,
        recheck_after=_seconds_until_changed(facts, connection),
    )


def _obstructed(facts: ChannelFacts) -> Finding | None:
    if not facts.obstacle or not facts.channel.spec.enabled:
        return None
    return Finding(Phase.FAILED, facts.obstacle.reason, facts.obstacle.message)


def _awaiting_scan(facts: ChannelFacts, underlying: Finding) -> Finding | None:
    return replace(underlying, phase=Phase.LINKING) if facts.adapter.awaits_scan else None


def _awaiting_pairing(facts: ChannelFacts, underlying: Finding) -> Finding | None:
    channel, adapter = facts.channel, facts.adapter
    if not facts.has_connected or not channel.spec.pairing.required or facts.paired_addresses:
        return None
    if underlying.phase is not Phase.CONNECTED:
        return replace(underlying, phase=Phase.PAIRING)
    return Finding(
        Phase.PAIRING,
        OperatorReason.AWAITING_PAIRING,
        f"{ASKS_FOR_CODE}{adapter.account or 'the account'}"
        f"{LOOKUP}kubectl -n {channel.key.namespace} get pairing {channel.key.name}",
    )


def _agent_missing(facts: ChannelFacts, underlying: Finding) -> Finding | None:
    routes = facts.channel.routed
    if not (lacking := next((it for it in routes if not facts.agent_exists(it.agent_key)), None)):
        return None
    field = f"spec.routes[{lacking.route}]" if lacking.route else "spec"
    advice = (
        f'Agent "{lacking.agent_key.name}" does not exist, so messages wait;'
        f" create it or correct {field}.agentRef"
    )
    if underlying.reason == OperatorReason.CONNECTED:
        return Finding(underlying.phase, OperatorReason.AGENT_MISSING, advice)
    if underlying.reason in _WAITS_FOR_A_PERSON:
        return Finding(
            underlying.phase, OperatorReason.AGENT_MISSING, f"{advice}. Also: {underlying.message}"
        )
    return replace(underlying, message=f"{underlying.message}. Also: {advice}")


def _seconds_until_changed(facts: ChannelFacts, found: Finding) -> float | None:
    for moment in sorted(deadlines(facts)):
        if moment > facts.now and examine(replace(facts, now=moment)) != found:
            return (moment - facts.now).total_seconds()
    return None
