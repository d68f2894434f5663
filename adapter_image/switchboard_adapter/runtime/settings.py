"""The timings and concurrency limits of the adapter's runtime."""

from dataclasses import dataclass

from switchboard_adapter.contract.frames import UNREADY_AFTER_SECONDS
from switchboard_adapter.contract.launch import DRAIN_SECONDS
from switchboard_adapter.contract.retry import RetryPolicy

_REDIAL_BACKOFF = RetryPolicy(initial_backoff_ms=100, max_backoff_ms=2000)
_SEND_BACKOFF = RetryPolicy(initial_backoff_ms=500, max_backoff_ms=30_000)
_DOWNLOAD_BACKOFF = RetryPolicy(initial_backoff_ms=500, max_backoff_ms=8000)


@dataclass(frozen=True, kw_only=True)
class RuntimeSettings:
    """Says how long the runtime waits, and how much it does at once.

    Users cannot set these values. A real adapter runs with the defaults, and tests pass others.
    """

    # The process.

    secret_reread_seconds: float = 1
    """The time between two reads of the mounted Secret."""

    drain_seconds: float = DRAIN_SECONDS
    """The time that sends and webhook calls get to finish when the adapter stops."""

    # The link to a dispatcher.

    dial_seconds: float = 5
    """The deadline for opening the WebSocket."""

    dial_another_seconds: float = 1.5
    """The wait for an answer, after which another dial starts beside the earlier dials."""

    welcome_seconds: float = 10
    """The deadline for the dispatcher's Welcome."""

    ping_seconds: float = 5
    """The silence after which the adapter pings. The answer must come within half of this time."""

    link_close_seconds: float = 1
    """The deadline for closing the WebSocket."""

    redial_backoff: RetryPolicy = _REDIAL_BACKOFF
    """The waits between dials after the link was lost."""

    redial_dismissed_seconds: float = 3
    """The wait before the next dial after the dispatcher dismissed the adapter."""

    link_stable_seconds: float = 5
    """A link that lasts this long resets the backoff."""

    unready_after_seconds: float = UNREADY_AFTER_SECONDS
    """The adapter turns unready after this long without a link, or without an Ack."""

    # The connection to the platform.

    qr_seconds: float = 60
    """The deadline for the first QR code, and for the next code or the keys after one expires."""

    identify_seconds: float = 10
    """The deadline for `Connection.identify`."""

    menu_seconds: float = 60
    """The deadline for registering the menu of commands."""

    account_claim_retry_seconds: float = 2
    """The wait before the adapter asks again for an account that another Channel holds."""

    connection_stable_seconds: float = 30
    """A connection that lasts this long resets the retry count."""

    connection_close_seconds: float = 3
    """The deadline for `Connection.close`."""

    # Sends and downloads.

    send_seconds: float = 15
    """The deadline for one try to post, edit or remove a message, or to show typing."""

    transfer_seconds: float = 60
    """The deadline for one try to transfer a file, or for a person to answer the phone."""

    send_backoff: RetryPolicy = _SEND_BACKOFF
    """The waits between tries of one send."""

    quick_reply_seconds: float = 5
    """A reply that comes this soon after its question is an edit of its placeholder. A later reply
    is a new message, which notifies the person."""

    max_concurrent_sends: int = 64
    """The most operations that run on the platform at once, downloads included."""

    max_concurrent_uploads: int = 3
    """The most outbound files that are held in memory at once."""

    group_context_seconds: float = 5
    """How long a group's earlier messages may take to fetch. The turn then starts without them."""

    download_seconds: float = 60
    """The deadline for all tries at one attachment. Time spent at the send gate does not count."""

    download_stall_seconds: float = 15
    """A download that receives nothing for this long is tried again."""

    download_backoff: RetryPolicy = _DOWNLOAD_BACKOFF
    """The waits between tries of one download."""

    # Memberships.

    membership_cache_seconds: float = 60
    """How long a person's groups are reused before the platform is asked again."""

    membership_wait_seconds: float = 2
    """How long a commit or a group's context waits for look-ups before it goes on without them."""

    hold_seconds: float = 3600
    """How long messages are held while their sender cannot be looked up."""

    max_held: int = 1000
    """The most messages that are held at once. Further messages are left with the platform."""

    # The webhook.

    webhook_body_seconds: float = 5
    """The deadline for reading the body of a webhook call."""

    webhook_flush_seconds: float = 0.5
    """The time that the last answers get to leave when the server or a WebSocket closes."""

    max_concurrent_webhook_calls: int = 64
    """The most webhook calls that are handled at once. Further calls get HTTP 503."""


DEFAULT_SETTINGS = RuntimeSettings()
