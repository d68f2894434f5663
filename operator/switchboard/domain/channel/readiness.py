"""Builds the status of an Agent, AccessPolicy, Contact or Schedule from its fault, if any."""

from datetime import datetime

from switchboard.domain.channel.conditions import Verdict, conditions
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.reasons import OperatorReason
from switchboard.domain.conversation.failures import FALLBACK_MODEL_FAILED, PRIMARY_MODEL_FAILED
from switchboard.resources.access_policy import AccessPolicy
from switchboard.resources.agent import Agent
from switchboard.resources.conditions import Condition, ReadyStatus
from switchboard.resources.contact import Contact
from switchboard.resources.schedule import Schedule

HasReadiness = Agent | AccessPolicy | Contact | Schedule

_STALLING = frozenset(
    {
        *("GroupUnavailable", "InvalidGroup"),
        *("InvalidAddress", "InvalidMapping", "InvalidSchedule", "InvalidSpec"),
        *("SecretInvalid", "UnknownTimeZone", "UrlRefused"),
    }
)
"""The reasons that need an edit. With any other fault, something may yet arrive."""

TOOLS_UNSUPPORTED = "ToolsUnsupported"
AWAITING_PAIRING = "AwaitingPairing"
CHANNEL_DISABLED = "ChannelDisabled"

_STILL_READY = frozenset(
    {
        *(TOOLS_UNSUPPORTED, PRIMARY_MODEL_FAILED, FALLBACK_MODEL_FAILED),
        *(AWAITING_PAIRING, CHANNEL_DISABLED),
    }
)
"""An Agent without tools, or without one of its models, still answers. A Schedule does not hold up
a sync for a Channel that would not hold it up itself."""

MCP_SERVER_FAILED = "McpServerFailed"
TRANSCRIPTION_FAILED = "TranscriptionFailed"


def readiness(resource: HasReadiness, fault: Fault | None, now: datetime) -> ReadyStatus:
    """Returns the next status, which equals the present status if there is nothing to write."""
    generation = resource.metadata.generation
    if fault:
        ready = Verdict("Ready", fault.reason in _STILL_READY, fault.reason, fault.message)
    else:
        ready = Verdict("Ready", True, "Ready", "ready")
    model = type(resource.status) if resource.status else ReadyStatus
    return model(
        observed_generation=generation,
        conditions=conditions(
            ready,
            stalled=ready.reason in _STALLING,
            previous=resource.status.conditions if resource.status else None,
            generation=generation,
            now=now,
        ),
    )


def unreadable_fault(resource: HasReadiness) -> Fault | None:
    """Returns the fault of a substitute for a stored object that cannot be read."""
    if resource.problem is None:
        return None
    meanwhile = {Agent.kind: "its turns wait", Schedule.kind: "it starts no turn"}.get(
        resource.kind, "`anyone` and `groups` admit nobody in this namespace"
    )
    message = f"{resource.problem}; correct the manifest. Until then, {meanwhile}"
    return Fault(reason=OperatorReason.INVALID_SPEC, message=message)


def ready_condition(status: ReadyStatus | None) -> Condition | None:
    """Returns the Ready condition, or None until the resource has been checked."""
    shown = status.conditions if status else None
    return next((each for each in shown or () if each.type == "Ready"), None)


def shown_fault(status: ReadyStatus | None) -> Fault | None:
    """Returns the fault that the status shows, if any."""
    ready = ready_condition(status)
    if ready is None or ready.reason == "Ready":
        return None
    return Fault(reason=ready.reason, message=ready.message)
