"""Collects the tools of one turn. Any other tool is neither offered to the model nor run."""

import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition

from switchboard.agents.model.tools import names, schemas
from switchboard.agents.model.tools.mcp import McpConnection, ToolResult
from switchboard.agents.protocol import Tool, ToolRefused, TurnAttempt
from switchboard.domain.access.tools import (
    ATTACH_TO_REPLY,
    AWAIT_SIGNAL,
    SCHEDULE_TOOLS,
    matches,
    permits,
    send_tool,
)
from switchboard.resources.channel import BUILT_IN_CHAT
from switchboard_adapter.contract.validation import explain_invalid

logger = logging.getLogger(__name__)

MAX_OWN_NAME_LENGTH = 256


@dataclass(frozen=True, kw_only=True)
class ModelTool:
    """A tool as the model is offered it, from Switchboard or from an MCP server."""

    definition: ToolDefinition

    own_name: str
    """The name that a Channel's tool profile knows, which has no server's name in front."""

    prefix: str = ""
    """The server's name and an underscore, if another tool has the same name."""

    run: Callable[[dict[str, Any], str], Awaitable[ToolResult]]
    """Takes the arguments and an idempotency key. It raises ToolRefused if it has done nothing."""

    server: McpConnection | None = None
    needs_approval: bool = False

    @property
    def shown_name(self) -> str:
        """The name in prompts, in progress and in the turn's record."""
        return self.prefix + self.own_name


ModelTools = dict[str, ModelTool]


def collect(attempt: TurnAttempt, servers: Sequence[McpConnection]) -> ModelTools:
    """Returns the tools that this turn may use, by the names that the model is offered."""
    request = attempt.request
    own = (tool for tool in attempt.tools if permits(request.tools, tool.name))
    tools: ModelTools = {}
    for built_in in map(_built_in, own):
        _add(tools, built_in, "switchboard")
    # Switchboard's names stay its own in a turn that does not have those tools.
    reserved = {AWAIT_SIGNAL, send_tool(BUILT_IN_CHAT), *(each.tool for each in request.channels)}
    # Calendars and pagers have tools named like those for schedules, which get a prefix instead.
    reserved |= {ATTACH_TO_REPLY, *tools} - SCHEDULE_TOOLS
    for server in servers:
        for tool in _mcp_tools(server):
            if tool.own_name not in reserved and permits(request.tools, tool.own_name):
                _add(tools, tool, server.spec.name)
    return tools


def server_instructions(tools: ModelTools) -> dict[str, str]:
    """Returns the instructions of each MCP server that has one of these tools, by its name."""
    servers = (tool.server for tool in tools.values() if tool.server)
    return {server.spec.name: server.instructions for server in servers if server.instructions}


def _add(tools: ModelTools, tool: ModelTool, server: str) -> None:
    """Adds a tool. If its name is taken, its server's name is put in front."""
    while (name := names.for_model(tool.shown_name)) in tools:
        tool = replace(tool, prefix=f"{server}_{tool.prefix}")
    description = tool.definition.description
    if name != tool.own_name:  # A server's instructions and descriptions use its own names.
        origin = f"This is the tool {tool.own_name} of the server {server}."
        description = f"{origin} {description or ''}".strip()
    definition = replace(tool.definition, name=name, description=description)
    tools[name] = replace(tool, definition=definition)


def _built_in(tool: Tool) -> ModelTool:
    definition = _definition(tool.name, tool.description, tool.arguments.model_json_schema())
    return ModelTool(definition=definition, own_name=tool.name, run=partial(_run_built_in, tool))


async def _run_built_in(tool: Tool, arguments: dict[str, Any], key: str) -> ToolResult:
    try:
        # A misspelt `session` would otherwise send the message to the owner.
        checked = tool.arguments.model_validate_json(json.dumps(arguments), extra="forbid")
    except ValidationError as error:
        raise ToolRefused(explain_invalid(error, "the arguments", tool.arguments)) from None
    return ToolResult((await tool.run(checked, key)).model_dump_json())


def _mcp_tools(server: McpConnection) -> list[ModelTool]:
    usable = {tool.name: tool for tool in server.tools if _can_be_shown(tool.name)}
    if any(tool.name not in usable for tool in server.tools):
        logger.warning("MCP server %s has tools whose names cannot be shown", server.spec.name)
    return [
        ModelTool(
            definition=_definition(name, tool.description, schemas.acceptable(tool.input_schema)),
            own_name=name,
            run=partial(_run_on_server, server, name),
            server=server,
            needs_approval=matches(name, server.spec.require_approval),
        )
        for name, tool in usable.items()
    ]


def _can_be_shown(name: str) -> bool:
    """Says whether the name can stand in a code span of an approval prompt, and hides nothing."""
    return 0 < len(name) <= MAX_OWN_NAME_LENGTH and name.isprintable() and "`" not in name


async def _run_on_server(
    server: McpConnection, name: str, arguments: dict[str, Any], _key: str
) -> ToolResult:
    if not server.is_open:
        raise ToolRefused("The tool's server is not working now, so the call did not run.")
    return await server.call(name, arguments)


def _definition(name: str, description: str | None, schema: dict[str, Any]) -> ToolDefinition:
    return ToolDefinition(
        name=name,
        description=description,
        parameters_json_schema=schemas.compilable(schema),
        strict=False,
        sequential=True,
    )
