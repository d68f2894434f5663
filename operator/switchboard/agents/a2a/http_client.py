"""Sends the HTTP requests of one connection to an A2A agent, and says why one has failed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import httpx
from pydantic_core import from_json

from switchboard.agents.a2a.errors import Call, failure_of
from switchboard.agents.egress.sdk_transport import SdkTransport

_MAX_ERROR_BYTES = 2**14


class HttpClient:
    """The HTTP client beneath the SDK."""

    def __init__(self, transport: SdkTransport, headers: Mapping[str, str] | None) -> None:
        self.transport = transport
        self._responses: list[httpx.Response] = []
        self.httpx = httpx.AsyncClient(
            transport=transport.transport(httpx),
            headers=headers,
            trust_env=False,
            event_hooks={"response": [self._note_response]},
        )

    @contextmanager
    def calling(self, call: Call) -> Iterator[None]:
        """Surrounds one call of the SDK, and turns its error into an AgentFailed."""
        self.transport.last_failure = None
        try:
            yield
        except Exception as error:
            raise failure_of(call, error, self.transport.last_failure, self._last_body()) from None
        finally:
            # A response and its stream refer to each other, so the body of every poll would
            # otherwise stay in memory until the next full garbage collection.
            while self._responses:
                if (response := self._responses.pop()).is_closed:
                    response.stream = httpx.ByteStream(b"")

    def _last_body(self) -> object:
        with suppress(IndexError, ValueError, httpx.ResponseNotRead):
            return from_json(self._responses[-1].content[:_MAX_ERROR_BYTES])
        return None

    async def _note_response(self, response: httpx.Response) -> None:
        self._responses.append(response)
