"""Sends an SDK's requests through the namespace's session, so that they pass the URL check.

The SDKs are built on httpx or httpx2. Both libraries take a transport of the same shape.
"""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from io import BytesIO
from types import ModuleType
from typing import Any

import aiohttp
from yarl import URL

from switchboard.agents import failures
from switchboard.agents.egress.sessions import CONNECT_SECONDS
from switchboard.agents.failures import AgentFailed, invalid_answer, unavailable
from switchboard.agents.protocol import MakeRoom, always_room
from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard.resources.endpoint import FRAMING_HEADERS
from switchboard_adapter.contract.free_form import count_marks

MAX_RECEIVED_BYTES = 16 * 2**20
MAX_MARKS = 500_000
"""The most commas and opening brackets that an SDK may parse at once, in a body or an event."""

# MCP ends a session with a DELETE, also after the turn's own deadline has passed.
_SESSION_END_TIMEOUT = aiohttp.ClientTimeout(total=2)
_CONNECT_ONLY_TIMEOUT = aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS)


class SdkTransport:
    """Connects an SDK to one endpoint for one turn. The SDK never sees the credentials."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        who: str,
        url: str,
        credentials: Mapping[str, str],
        *,
        limit: int = MAX_RECEIVED_BYTES,
        make_room: MakeRoom = always_room,
    ) -> None:
        self._session = session
        self._who = who
        self._own_origin = _origin(URL(url))
        self._credentials = credentials
        self._limit = limit
        self._make_room = make_room
        self._received = 0
        self._period = "in one turn"

        self.last_failure: AgentFailed | None = None
        """Why the last request failed. It is kept here, as SDKs wrap, reword or hide errors."""

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Replaces whatever an SDK raises with the AgentFailed that caused it."""
        try:
            yield
        except Exception as error:
            causes = failures.leaves(error)
            ours = next((cause for cause in causes if isinstance(cause, AgentFailed)), None)
            unusable = f"{self._who} gave no usable answer ({type(causes[0]).__name__})"
            raise ours or self.last_failure or invalid_answer(unusable) from None

    def restart_count(self) -> int:
        """Returns how many bytes have counted towards the limit, and counts from zero again.

        This is for a caller that has parsed those bytes, and that limits what it keeps of them. For
        any other caller, the limit covers the whole turn.
        """
        received, self._received, self._period = self._received, 0, "at once"
        return received

    def transport(self, httpx: ModuleType) -> Any:
        """Returns a transport for the given library, which is httpx or httpx2."""
        sdk_transport = self

        class Body(httpx.AsyncByteStream):  # type: ignore[misc, name-defined]
            def __init__(self, method: str, response: aiohttp.ClientResponse) -> None:
                self._method = method
                self._response = response

            async def __aiter__(self) -> AsyncIterator[bytes]:
                with sdk_transport._recording_failure(self._method, httpx.ReadError):
                    async for piece in _parsable(self._response, sdk_transport._who):
                        await sdk_transport._count(piece)
                        yield piece

            async def aclose(self) -> None:
                self._response.release()

        class Transport(httpx.AsyncBaseTransport):  # type: ignore[misc, name-defined]
            async def handle_async_request(self, request: Any) -> Any:
                with sdk_transport._recording_failure(request.method, httpx.ConnectError):
                    response = await sdk_transport._send(request)
                headers = [
                    (name, value)
                    for name, value in response.raw_headers
                    if name.decode("latin-1").lower() not in FRAMING_HEADERS
                ]
                body = Body(request.method, response)
                return httpx.Response(response.status, headers=headers, stream=body)

        return Transport()

    async def _send(self, request: Any) -> aiohttp.ClientResponse:
        if request.method == "POST":
            self.last_failure = None
        url = URL(str(request.url), encoded=True)
        headers = {
            name: value for name, value in request.headers.items() if name not in FRAMING_HEADERS
        }
        if _origin(url) == self._own_origin:
            headers |= self._credentials
        response = await self._session.request(
            request.method,
            url,
            headers=headers,
            data=BytesIO(body) if (body := await request.aread()) else None,
            allow_redirects=False,
            timeout=_SESSION_END_TIMEOUT if request.method == "DELETE" else _CONNECT_ONLY_TIMEOUT,
        )
        if failure := failures.of_status(response.status, response.headers, self._who):
            # An SDK would follow a redirect by itself. Other refusals can be part of a protocol.
            if response.status < HTTPStatus.BAD_REQUEST:
                response.close()
                raise failure
            self._record_failure(request.method, failure)
        return response

    async def _count(self, piece: bytes) -> None:
        self._received += len(piece)
        if self._received > self._limit:
            raise invalid_answer(f"{self._who} sent over {self._limit} bytes {self._period}")
        await self._make_room(len(piece))

    @contextmanager
    def _recording_failure(self, method: str, expected: type[Exception]) -> Iterator[None]:
        """Records a failure, and raises the kind of error that the SDK expects instead."""
        try:
            yield
        except AgentFailed as failure:
            self._record_failure(method, failure)
        except aiohttp.ClientError as error:
            self._record_failure(method, failures.of_connection(error, self._who))
        except ClusterUnavailable as error:
            self._record_failure(method, unavailable(f"its Service cannot be read: {error}"))
        else:
            return
        raise expected("the request failed")

    def _record_failure(self, method: str, failure: AgentFailed) -> None:
        """Records a failure, but never lets a side request hide the failure of a POST.

        The request that matters is always a POST. An SDK may send others beside it.
        """
        if method == "POST" or self.last_failure is None:
            self.last_failure = failure


async def _parsable(response: aiohttp.ClientResponse, who: str) -> AsyncIterator[bytes]:
    """Yields the body, and fails before the SDK would parse too many JSON values at once."""
    streams, marks = response.content_type == "text/event-stream", 0
    while piece := await response.content.readany():
        if streams and (b"\n\n" in piece or b"\r\n\r\n" in piece):
            marks = 0
        if (marks := marks + count_marks(piece)) > MAX_MARKS:
            raise invalid_answer(f"{who} sent over {MAX_MARKS} JSON values at once")
        yield piece


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port
