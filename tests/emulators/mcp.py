"""A real MCP server, on the SDK, that remembers its calls.

async with ToolServer() as server:
    @server.tool
    def deploy(version: str) -> str:
        return f"deployed {version}"

    ...  # An Agent with `mcpServers: [server.spec(requireApproval=["deploy"])]` takes turns.
    assert server.calls == [("deploy", {"version": "1.2"})]
"""

from mcp.server.mcpserver import MCPServer
from mcp.types import ListToolsResult

from tests.emulators.asgi import AsgiServer


class ToolServer(AsgiServer):
    """`calls` holds each call's (name, arguments), and `metas` its `_meta`.

    With `handshake` set, it acts as servers did while MCP had sessions that begin with one.
    Its list of tools has `pages` pages, of which all but the last are empty.
    `schemas` has the input schemas that it lists in place of the real ones, by the tool's name.
    """

    def __init__(self, host="127.0.0.1", token=None, instructions=None):
        super().__init__(host, token)
        self.handshake = False
        self.pages = 1
        self.schemas = {}
        self.calls = []
        self.metas = []
        self._mcp = _Recording(self, instructions)

    @property
    def url(self):
        return f"{self.origin}/mcp"

    def tool(self, function, name=None):
        self._mcp.add_tool(function, name)
        return function

    def spec(self, name="tools", **fields):
        """An entry of an Agent's `mcpServers` that leads here."""
        return {"name": name, "url": self.url} | fields

    def _refusal(self, headers):
        unknown = self.handshake and headers.get("mcp-method") == "server/discover"
        return 400 if unknown else super()._refusal(headers)

    def _app(self):
        return self._mcp.streamable_http_app(host=self.host)


class _Recording(MCPServer):
    def __init__(self, record, instructions):
        super().__init__("tools", instructions=instructions, log_level="WARNING")
        self._record = record

    async def _handle_list_tools(self, context, params):
        if (page := int((params and params.cursor) or 1)) < self._record.pages:
            return ListToolsResult(tools=[], next_cursor=str(page + 1))
        listed = await super()._handle_list_tools(context, params)
        for tool in listed.tools:
            tool.input_schema = self._record.schemas.get(tool.name, tool.input_schema)
        return listed

    async def call_tool(self, name, arguments, context=None):
        self._record.calls.append((name, arguments))
        self._record.metas.append(context.request_context.meta)
        return await super().call_tool(name, arguments, context)
