"""Makes the calls to one A2A agent, and accounts for the memory that its answers hold."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import cast

import a2a.compat.v0_3.jsonrpc_transport  # or the SDK imports these two during a turn
import a2a.compat.v0_3.rest_transport  # noqa: F401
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
from yarl import URL

from switchboard.agents.a2a import locations
from switchboard.agents.a2a.dialects import kagent_hitl, langgraph
from switchboard.agents.a2a.errors import Call
from switchboard.agents.a2a.http_client import HttpClient
from switchboard.agents.a2a.langgraph_threads import Threads
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import SdkTransport
from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import MakeRoom, always_room
from switchboard.domain.conversation.failures import FailureKind
from switchboard.resources.endpoint import Endpoint

_BINDINGS = (TransportProtocol.JSONRPC, TransportProtocol.HTTP_JSON)


class Connection:
    """An A2A agent whose card has been read. Its methods raise AgentFailed."""

    def __init__(self, card: AgentCard, http: HttpClient, make_room: MakeRoom) -> None:
        self.streams = card.capabilities.streaming
        self._http = http
        self._make_room = make_room
        self._held = 0
        self._langgraph: Threads | None = None
        if langgraph.has_written(card):
            for interface in card.supported_interfaces:
                interface.protocol_version = langgraph.VERSION
                self._langgraph = Threads(http, interface.url)
        http.httpx.headers.update(kagent_hitl.activation(card))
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
        headers: Mapping[str, str] | None = None,
    ) -> "Connection":
        """Reads the agent's card. `limit` is the most bytes that one response or event may have.

        `headers` are sent with every request, unless the endpoint has its own of the same name.
        """
        credentials = await access.headers(endpoint)
        transport = SdkTransport(
            access.session, "it", endpoint.url, credentials, limit=limit, make_room=make_room
        )
        http = HttpClient(transport, headers)
        with http.calling(Call.CARD):
            configured = URL(endpoint.url)
            resolver = A2ACardResolver(http.httpx, str(locations.card_url(configured)), "")
            card = await resolver.get_agent_card()
            for interface in card.supported_interfaces:
                if interface.protocol_binding in _BINDINGS:
                    url = locations.call_url(URL(interface.url), configured, access.namespace)
                    interface.url = str(url)
        return cls(card, http, make_room)

    async def send(self, request: SendMessageRequest) -> AsyncGenerator[StreamResponse]:
        """Sends a message and yields the events. An agent that does not stream has one event."""
        threads = self._langgraph
        if threads and not request.message.task_id:
            await threads.close_tool_calls(request.message.context_id)
        with self._http.calling(Call.CONTINUATION if request.message.task_id else Call.NEW_TASK):
            events = cast(AsyncGenerator[StreamResponse], self._client.send_message(request))
            async with aclosing(events):
                async for event in events:
                    for each in await threads.corrected_events(event) if threads else [event]:
                        yield each

    async def get_task(self, task_id: str, history_length: int | None) -> Task:
        """Returns a task, with all of its history if no length is given."""
        request = GetTaskRequest(id=task_id, history_length=history_length)
        with self._http.calling(Call.POLL):
            task = await self._client.get_task(request)
        if self._langgraph:
            await self._langgraph.correct_task(task)
        return task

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
