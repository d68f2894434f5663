"""Lists and calls the tools of an Agent's MCP servers during one turn."""

import asyncio
import json
from base64 import b64decode
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any, NamedTuple, cast

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import SdkTransport
from switchboard.agents.failures import AgentFailed, UrlRefused, invalid_answer, unavailable
from switchboard.agents.model.request.attachments import is_media
from switchboard.agents.protocol import AgentRequest, MakeRoom, always_room
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import MCP_SERVER_FAILED
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.files import MAX_FILES, FileData, text_in
from switchboard.resources.agent import McpServer
from switchboard_adapter.contract.model import storable

META_KEY = "switchboard.chat/turn"
MAX_PAGES = 20
CLOSE_SECONDS = 3

_SHARED_FIELDS = {"id", "space", "channel", "provider", "session", "conversation", "sender"}


class ToolResult(NamedTuple):
    """What a tool that has run gives back."""

    text: str
    files: Sequence[FileData] = ()
    is_error: bool = False


class McpConnection:
    """A session with one MCP server.

    The SDK cancels the task that opened a session when the session breaks. So each session has a
    task of its own, and a broken server costs the turn only that server's tools.
    """

    def __init__(self, spec: McpServer, request: AgentRequest | None, make_room: MakeRoom) -> None:
        self.spec = spec
        self.tools: list[types.Tool] = []

        self.instructions = ""
        """What the server wants a model to know about its tools."""

        self.failure: AgentFailed | None = None
        """Why the server could not be used, or why a tool call last got no answer."""

        self.has_started = asyncio.Event()
        """Is set once the server has listed its tools, or has failed."""

        self._who = f"MCP server {spec.name}"
        self._make_room = make_room

        self._received: int | None = None
        """How many bytes the running tool call has received, or None between calls."""

        self._session: tuple[Client, SdkTransport] | None = None
        self._has_ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        facts = request and {META_KEY: request.model_dump(mode="json", include=_SHARED_FIELDS)}
        self._meta = cast(types.RequestParamsMeta | None, facts)

    async def run(self, access: NamespaceAccess, seconds: float, done: asyncio.Event) -> None:
        """Lists the tools within `seconds`, and then keeps the session open until `done` is set."""
        try:
            async with asyncio.timeout(seconds) as limit, self._open(access) as session:
                self.tools = await self._list_tools(session[0])
                self.instructions = storable(session[0].instructions or "").strip()
                limit.reschedule(None)
                self._session = session
                self.has_started.set()
                await done.wait()
        except TimeoutError:
            self.failure = unavailable(f"{self._who} did not list its tools in {seconds:g} s")
        except AgentFailed as failure:
            self.failure = self.failure if done.is_set() else failure
        finally:
            self._session = None
            self._has_ended.set_result(None)
            self.has_started.set()

    @property
    def is_open(self) -> bool:
        return self._session is not None

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Runs a tool. Raises AgentFailed if there is no answer, so that its outcome is unknown."""
        self._received = 0
        calling = asyncio.create_task(self._call(name, arguments))
        try:
            await asyncio.wait((calling, self._has_ended), return_when=asyncio.FIRST_COMPLETED)
            if not calling.done():
                raise self.failure or unavailable(f"{self._who} closed its session")
            result = calling.result()
            # The journal goes on holding the files, in base64, for the rest of the turn.
            self._received -= min(sum(file.size for file in result.files) * 4 // 3, self._received)
            return result
        except AgentFailed as failure:
            self.failure = failure
            raise
        finally:
            calling.cancel()
            dropped, self._received = self._received, None
            await self._make_room(-dropped)

    async def _make_room_for_result(self, size: int) -> None:
        if self._received is not None:
            self._received += size
            await self._make_room(size)

    async def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if self._session is None:
            raise unavailable(f"{self._who} closed its session")
        client, sdk_transport = self._session
        with sdk_transport.translating_errors():
            try:
                return _tool_result(await client.call_tool(name, arguments, meta=self._meta))
            except MCPError as error:
                is_lost = sdk_transport.last_failure or error.code == types.CONNECTION_CLOSED
                if is_lost and error.code != types.INVALID_PARAMS:
                    raise
                return ToolResult(error.message, is_error=True)

    @asynccontextmanager
    async def _open(self, access: NamespaceAccess) -> AsyncIterator[tuple[Client, SdkTransport]]:
        url, headers = self.spec.url, await access.headers(self.spec)
        sdk_transport = SdkTransport(
            access.session, self._who, url, headers, make_room=self._make_room_for_result
        )
        http = httpx2.AsyncClient(transport=sdk_transport.transport(httpx2), trust_env=False)
        transport = streamable_http_client(url, http_client=http, max_sse_event_size=None)
        with sdk_transport.translating_errors():
            async with Client(transport, cache=None, validate_tool_results=False) as client:
                yield client, sdk_transport

    async def _list_tools(self, client: Client) -> list[types.Tool]:
        found: list[types.Tool] = []
        cursor = None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor, meta=self._meta)
            found += page.tools
            if not (cursor := page.next_cursor):
                return found
        raise invalid_answer(f"{self._who} lists over {MAX_PAGES} pages of tools")


@asynccontextmanager
async def connected(
    servers: Sequence[McpServer],
    access: NamespaceAccess,
    request: AgentRequest | None,
    seconds: float,
    make_room: MakeRoom = always_room,
) -> AsyncIterator[list[McpConnection]]:
    """Connects to all the servers at once. Each request to them names the turn and its sender."""
    connections = [McpConnection(spec, request, make_room) for spec in servers]
    done = asyncio.Event()
    tasks = [asyncio.create_task(each.run(access, seconds, done)) for each in connections]
    try:
        for each in connections:
            await each.has_started.wait()
        yield connections
    finally:
        done.set()
        for connection, task in zip(connections, tasks, strict=True):
            if not connection.is_open:
                task.cancel()
        try:
            if tasks:
                await asyncio.wait(tasks, timeout=CLOSE_SECONDS)
        finally:
            for task in tasks:
                task.cancel()


def fault_of(connections: Sequence[McpConnection]) -> Fault | None:
    """Returns what the Agent's status should say about the first server that has failed."""
    for each in connections:
        if each.failure:
            cure = f"turns go on without its tools; {_cure(each.failure)}"
            message = f"spec.model.mcpServers[{each.spec.name}]: {each.failure}; {cure}"
            return Fault(reason=MCP_SERVER_FAILED, message=message)
    return None


def _cure(failure: AgentFailed) -> str:
    if failure.kind is FailureKind.MISCONFIGURED and not isinstance(failure, UrlRefused):
        return "write the URL to which it redirects, which often differs by a slash at the end"
    if failure.status == HTTPStatus.METHOD_NOT_ALLOWED:
        return "write its URL for streamable HTTP, which usually ends in /mcp and not in /sse"
    if failure.status == HTTPStatus.MISDIRECTED_REQUEST:
        return "add the host of its URL to that server's allowed hosts"
    return "check that server, its URL and its key"


def _tool_result(result: types.CallToolResult) -> ToolResult:
    if not result.content and result.structured_content is not None:
        structured = json.dumps(result.structured_content, ensure_ascii=False)
        return ToolResult(structured, is_error=result.is_error)
    parts = [part for block in result.content for part in _content(block)]
    text = "\n".join(part for part in parts if isinstance(part, str))
    files = [part for part in parts if isinstance(part, FileData)]
    files.sort(key=is_media, reverse=True)  # The text already accounts for the other files.
    if (further := sum(map(is_media, files)) - MAX_FILES) > 0:
        text += f"\n({further} further files are left out.)"
    return ToolResult(text, files[:MAX_FILES], result.is_error)


def _content(part: types.ContentBlock) -> list[str | FileData]:
    match part:
        case types.TextContent(text=text):
            return [text]
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            data = resource.text.encode(errors="replace")
            file = FileData.of(str(resource.uri), resource.mime_type, size=len(data), data=data)
            return [
                f"Resource {resource.uri}:\n{resource.text}",
                *([] if is_media(file) else [file]),
            ]
        case types.EmbeddedResource(resource=types.BlobResourceContents() as resource):
            return _file(str(resource.uri), resource.mime_type, resource.blob)
        case types.ImageContent() | types.AudioContent():
            return _file(None, part.mime_type, part.data)
        case types.ResourceLink():
            return [" ".join(filter(None, (f"Link to {part.name}:", part.uri, part.description)))]
    return [f"({part.type} content is left out.)"]


def _file(name: str | None, content_type: str | None, encoded: str) -> list[str | FileData]:
    """Returns the file. Unless a model can see it, it follows its text, which can be cut to fit."""
    unseen = f"(A file of the type {content_type} cannot be shown.)"
    try:
        data = b64decode(encoded)
    except ValueError:
        return [unseen]
    file = FileData.of(name, content_type, size=len(data), data=data)
    if is_media(file):
        return [file]
    text = text_in(data)
    return [unseen if text is None else f"File {file.name}:\n{text}", file]
