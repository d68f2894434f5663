"""Defines a Channel's status. The dispatcher writes `adapter`, and the operator writes the rest."""

from enum import StrEnum

from pydantic import AwareDatetime

from switchboard.resources.conditions import Conditions
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.report import State


class Phase(StrEnum):
    """A one-word summary of a Channel's status."""

    DISCONNECTED = "Disconnected"
    FAILED = "Failed"
    LINKING = "Linking"
    PAIRING = "Pairing"
    CONNECTED = "Connected"
    RECONNECTING = "Reconnecting"
    CONNECTING = "Connecting"


class ConnectionStatus(Model):
    """An adapter's report about its connection to the platform."""

    pod_uid: str
    """The uid of the pod that made the report."""

    revision: str
    """A digest of the connection settings that the pod was started with."""

    state: State
    """The state of the connection to the platform."""

    since: AwareDatetime
    """When the connection entered that state."""

    reason: str | None = None
    """Why the adapter is not connected, as one stable CamelCase word."""

    message: str | None = None
    """Why the adapter is not connected, in words for people."""

    retry: int | None = None
    """The number of the retry that the adapter is making or waiting to make."""

    max_retries: int | None = None
    """How many retries the adapter may make. If unset, there is no limit."""

    next_attempt_at: AwareDatetime | None = None
    """When the adapter will try to connect again."""

    webhook_drift: str | None = None
    """How the webhook that is registered with the platform differs from `status.webhookUrl`."""

    last_handled_retry: str | None = None
    """The last value of the annotation `switchboard.chat/retry` that the adapter acted on."""


class GroupFault(Model):
    """A group of people that a rule, a route or an Agent names, and that cannot be looked up."""

    group: str
    """The group, such as slack:usergroup/S012AB3CD."""

    message: str
    """The cause and the cure."""


class AdapterStatus(Model):
    """The part of a Channel's status that the dispatcher writes."""

    connection: ConnectionStatus | None = None
    """The adapter's latest report. It is unset until the adapter has reported, and while the
    Channel is disabled."""

    account: str | None = None
    """The platform account that the Channel last claimed, such as @my_bot."""

    has_connected: bool = False
    """Whether the adapter has connected to that account since the Channel was last enabled."""

    awaits_scan: bool | None = None
    """True while a linked device has no keys and waits for a person to scan its QR code."""

    paired_addresses: int = 0
    """How many addresses have been paired with that account by a pairing code."""

    group_faults: tuple[GroupFault, ...] | None = None
    """The groups that cannot be looked up on this Channel. They allow nobody, and a Deny or a route
    that depends on one refuses everyone whom it may mean."""


class ChannelStatus(Model):
    observed_generation: int = -1
    """The generation of the Channel that this status describes."""

    phase: Phase | None = None
    """A one-word summary for people. Programs should read the conditions instead."""

    reason: str | None = None
    """Why the Channel is in this phase, as one stable CamelCase word."""

    message: str | None = None
    """Says what is happening and, if a person must act, what to do."""

    conditions: Conditions | None = None
    """The conditions are Ready, Connected and Paired. A linked device also has Linked, and a
    Channel with a webhook has WebhookRegistered. GroupsResolved is present only while it is false,
    and Reconciling and Stalled only while they are true."""

    webhook_url: str | None = None
    """The URL to which the platform sends its requests, if the Channel uses webhooks."""

    disabled_generation: int | None = None
    """The latest generation at which the Channel was disabled. Earlier failures are ignored."""

    adapter: AdapterStatus | None = None
    """What the dispatcher knows about the adapter."""
