"""Give a notification of Alertmanager or Grafana an id that its retries share.

These systems send no id, and they repeat a request whose response was lost. They also repeat a
notification on purpose, as a reminder, and only its time tells a reminder from a retry.
"""

import base64
import hashlib
from itertools import islice

RETRY_SECONDS = 240
"""For this long, the same notification is a retry.

Both systems leave five minutes between a group's notifications by default.
"""

MAX_REMEMBERED = 1000

MAX_STORED = 12
"""This is as many ids as fit in a stored cursor."""

_PREFIX = "alert_"
_DIGEST_BYTES = 6


class NotificationIds:
    """Remembers when each recent notification first came. An id is its digest and that time."""

    def __init__(self, cursor: str | None) -> None:
        entries = (entry.partition("_") for entry in cursor.split(",")) if cursor else ()
        self._first_seen = {digest: int(seconds) for digest, _, seconds in entries}

    def cursor_with(self, message_id: str) -> str | None:
        """Return the newest ids, to store with a notification so that they outlast a restart.

        Return None for any other message.
        """
        if not message_id.startswith(_PREFIX):
            return None
        newest = list(islice(reversed(self._first_seen.items()), MAX_STORED))
        return ",".join(f"{digest}_{seconds}" for digest, seconds in reversed(newest)) or None

    def id_of(self, content: str, now: float) -> str:
        """Return the id of an equal notification that came just before, or else a new id."""
        hashed = hashlib.sha256(content.encode()).digest()
        digest = base64.b64encode(hashed[:_DIGEST_BYTES]).decode()
        seconds = self._first_seen.pop(digest, None)
        if seconds is None or now - seconds > RETRY_SECONDS:
            seconds = int(now)
        self._first_seen[digest] = seconds
        if len(self._first_seen) > MAX_REMEMBERED:
            del self._first_seen[next(iter(self._first_seen))]
        return f"{_PREFIX}{digest}_{seconds}"
