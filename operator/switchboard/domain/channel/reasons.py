"""The reasons that a Channel's status gives, and the commands that it points to."""

from enum import StrEnum

ASKS_FOR_CODE = "send the pairing code to "
LOOKUP = "; to see it, run: "


def without_lookup(message: str) -> str:
    """Removes the command that looks up a code, for a caller that shows the code itself."""
    return message.partition(LOOKUP)[0]


class OperatorReason(StrEnum):
    """Lists the reasons that the operator gives. Each has an entry in docs/reference/phases.md."""

    DISABLED = "Disabled"
    STARTING = "Starting"
    CONNECTED = "Connected"

    AWAITING_SCAN = "AwaitingScan"
    LINKED = "Linked"

    AWAITING_PAIRING = "AwaitingPairing"
    PAIRED = "Paired"
    PAIRING_NOT_REQUIRED = "PairingNotRequired"

    PUBLIC_URL_MISSING = "PublicUrlMissing"
    GATEWAY_API_MISSING = "GatewayApiMissing"
    WEBHOOK_REGISTERED = "WebhookRegistered"
    WEBHOOK_DRIFTED = "WebhookDrifted"

    GROUP_UNAVAILABLE = "GroupUnavailable"

    AGENT_MISSING = "AgentMissing"
    DISPATCHER_UNREACHABLE = "DispatcherUnreachable"
    CRASHED = "Crashed"
    OOM_KILLED = "OOMKilled"

    IMAGE_UNAVAILABLE = "ImageUnavailable"
    VOLUME_UNAVAILABLE = "VolumeUnavailable"
    UNSCHEDULABLE = "Unschedulable"
    POD_REFUSED = "PodRefused"
    CONTAINER_NOT_CREATED = "ContainerNotCreated"

    INVALID_SPEC = "InvalidSpec"
    MANIFEST_REFUSED = "ManifestRefused"
    NAME_IN_USE = "NameInUse"
    IMAGE_NOT_ALLOWED = "ImageNotAllowed"
    ENV_NOT_ALLOWED = "EnvNotAllowed"
    SECRET_NOT_ALLOWED = "SecretNotAllowed"
    CLUSTER_REQUIRED = "ClusterRequired"
