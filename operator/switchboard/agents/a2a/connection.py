"""Makes the calls to one A2A agent, and accounts for the memory that its answers hold."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import cast

import a2a.compat.v0_3.jsonrpc_transport  # or the SDK imports these two during a turn
import a2a.compat.v0_3.rest_transport  # noqa: F401
import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    SendMessageRequest,
    StreamResponse,
    Task,
)
from a2a.utils.constants import TransportProtocol
from pydantic_core import from_json

from switchboard.agents.a2a.errors import Call, failure_of
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import SdkTransport
from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import MakeRoom, always_room
from switchboard.domain.conversation.failures import FailureKind
from switchboard.resources.endpoint import Endpoint

_BINDINGS = (TransportProtocol.JSONRPC, TransportProtocol.HTTP_JSON)
_MAX_ERROR_BYTES = 2**14


class _HttpClient:
    """The HTTP client beneath the SDK."""

    def __init__(self, transport: SdkTransport) -> None:
        self.transport = transport
        self._responses: list[httpx.Response] = []
        self.httpx = httpx.AsyncClient(
            transport=transport.transport(httpx),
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


class Connection:
    """An A2A agent whose card has been read. Its methods raise AgentFailed."""

    def __init__(self, card: AgentCard, http: _HttpClient, make_room: MakeRoom) -> None:
        self.streams = card.capabilities.streaming
        self._http = http
        self._make_room = make_room
        self._held = 0
        config = ClientConfig(httpx_client=http.httpx, supported_protocol_bindings=list(_BINDINGS))
        try:
            self._client = ClientFactory(config).create(card)
        except ValueError:
            message = "its card offers neither JSON-RPC nor HTTP+JSON"
            raise AgentFailed(FailureKind.MISCONFIGURED, message) from None

    @classmethod
    async def open(
        cls,
        endpoint: Endpoint,
        access: NamespaceAccess,
        *,
        limit: int,
        make_room: MakeRoom = always_room,
    ) -> "Connection":
        """Reads the agent's card. `limit` is the most bytes that one response or event may have."""
        credentials = await access.headers(endpoint)
        transport = SdkTransport(
            access.session, "it", endpoint.url, credentials, limit=limit, make_room=make_room
        )
        http = _HttpClient(transport)
        with http.calling(Call.CARD):
            card = await A2ACardResolver(http.httpx, endpoint.url).get_agent_card()
        return cls(card, http, make_room)

    async def send(self, request: SendMessageRequest) -> AsyncGenerator[StreamResponse]:
        """Sends a message and yields the events. An agent that does not stream has one event."""
        with self._http.calling(Call.CONTINUATION if request.message.task_id else Call.NEW_TASK):
            events = cast(AsyncGenerator[StreamResponse], self._client.send_message(request))
            async with aclosing(events):
                async for event in events:
                    yield event

    async def get_task(self, task_id: str, history_length: int | None) -> Task:
        """Returns a task, with all of its history if no length is given."""
        request = GetTaskRequest(id=task_id, history_length=history_length)
        with self._http.calling(Call.POLL):
            return await self._client.get_task(request)

    async def cancel_task(self, task_id: str) -> None:
        with self._http.calling(Call.CANCELLATION):
            await self._client.cancel_task(CancelTaskRequest(id=task_id))

    async def keep(self, size: int, *, and_last_event: bool = False) -> int:
        """Gives back the memory for all that has been read, except for `size` bytes.

        The SDK holds the last event of an open stream until the next one arrives, which is what
        `and_last_event` is for. Returns how many bytes have been read since the last call.
        """
        read = self._http.transport.restart_count()
        before, self._held = self._held + read, size + (read if and_last_event else 0)
        await self._make_room(self._held - before)
        return read
