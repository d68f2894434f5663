"""Define the periods and limits of the Slack provider."""

from dataclasses import dataclass, field

from switchboard_adapter.runtime.retry import RetryTimings


@dataclass(frozen=True, kw_only=True)
class Timings:
    """Holds the periods and limits that a caller of `provider` can replace."""

    ping_seconds: float = 5
    """Each socket is pinged this often."""

    silence_seconds: float = 15
    """A connection that is silent for this long, which is three pings by default, is dead."""

    name_wait_seconds: float = 1
    """Looking up names may take this long.

    The time comes out of the three seconds in which Slack wants an acknowledgement.
    """

    name_lookups_per_minute: int = 60
    """At most this many names are looked up in a minute."""

    user_groups_seconds: float = 30
    """The list of user groups, with their members, is reused for this long."""

    history_page_size: int = 200
    """A request for history asks for this many messages."""

    history_retries: RetryTimings = field(default_factory=RetryTimings)
    """A request for history is timed and repeated according to these periods."""
