"""Registers the webhook, and keeps looking for signs that Meta's calls can reach it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from switchboard_adapter.providers.whatsapp_cloud.graph import Graph
from switchboard_adapter.providers.whatsapp_cloud.number import drift, find, register
from switchboard_adapter.runtime.provider import Inbox

CHECK_SECONDS = 60
"""Meta allows a new account 200 calls an hour, and a check makes two until it is registered."""

MAX_UNREPORTED = 3
"""Meta reports on every message that it accepts. One report can be late, but hardly this many."""

_SUBSCRIBE = (
    "in the app's dashboard, set the callback URL to status.webhookUrl with the Secret's "
    "verifyToken, subscribe to the field messages, and subscribe the app to the WhatsApp account"
)
_UNREGISTERED = f"Meta refuses to register the webhook; it must be https, and {_SUBSCRIBE}"
_UNHEARD = f"Meta accepts messages but its calls do not arrive; check the route, and {_SUBSCRIBE}"


class WebhookCheck:
    def __init__(self, graph: Graph, number_id: str, url: str, verify_token: str) -> None:
        self._graph = graph
        self._number_id = number_id
        self._url = url
        self._verify_token = verify_token
        self._calls = 0
        self._unreported = 0

    async def run(self, inbox: Inbox) -> NoReturn:
        """It stays while Meta refuses to register, as the cure needs its answer to a handshake."""
        registered, suspected_at = False, None
        while True:
            registered = registered or await register(
                self._graph, self._number_id, self._url, self._verify_token
            )
            moved = drift(await find(self._graph, self._number_id), self._url)
            unheard = _UNHEARD if suspected_at == self._calls else None
            inbox.webhook_drifted((moved or unheard) if registered else _UNREGISTERED)
            inbox.alive()
            suspected_at = self._calls if self._unreported >= MAX_UNREPORTED else None
            await asyncio.sleep(CHECK_SECONDS)

    def heard(self) -> None:
        self._calls += 1
        self._unreported = 0

    @contextmanager
    def expecting_report(self) -> Iterator[None]:
        """Around a send, whose report may overtake its answer."""
        before = self._calls
        yield
        self._unreported += self._calls == before
