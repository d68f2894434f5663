"""Offers an Agent's tools over REST and MCP, for an agent that runs outside the dispatcher."""

from dataclasses import replace
from uuid import UUID

from aiohttp import web
from pydantic import Field, JsonValue, RootModel, ValidationError

from switchboard.agents import libraries
from switchboard.dispatcher.turns.tools import Toolbox
from switchboard.resources.schema import ShortName
from switchboard.server.api import reading
from switchboard.server.api.paging import Page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, IdempotencyKey, OfAgent
from switchboard.store.conversation import transcripts
from switchboard.store.conversation.transcripts import Delivery
from switchboard.store.events import Serial
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.validation import explain_invalid

DEFAULT_SPACE = "default"


class OfToolbox(OfAgent):
    turn: UUID | None = None
    """The id of a running turn. The call then has that turn's tools, space and conversation.
    Without it, the call has the Agent's `ownTools` and those that all its senders would get."""

    space: ShortName | None = None
    """The space of a call that names no turn. Unset means `default`."""


class Calling(OfToolbox):
    idempotency_key: IdempotencyKey = None


class OfTool(Calling):
    tool: str = Field(max_length=300)


class OfMessage(OfAgent):
    message: Serial


class OfferedTool(Model):
    name: str
    description: str
    input_schema: dict[str, JsonValue]


class Arguments(RootModel[dict[str, JsonValue]]):
    """As the tool's `inputSchema` says."""


async def list_tools(call: ApiCall, params: OfToolbox) -> Page[OfferedTool]:
    """List the tools that an Agent is offered, all on one page."""
    return Page(items=offered(await toolbox(call, params)))


async def call_tool(call: ApiCall, params: OfTool, body: Arguments) -> Model:
    """Call a tool, such as `telegram_send`, `chat_send` or `await_signal`.

    A send answers with `queued`, and with the message's `id` or the `reason` why not.
    """
    return await run(await toolbox(call, params, params.idempotency_key), params.tool, body.root)


async def serve_mcp(call: ApiCall, params: Calling) -> web.Response:
    """Speak MCP, over stateless streamable HTTP with JSON responses."""
    box = await toolbox(call, params, params.idempotency_key)
    content = await reading.content(call.request)
    # The SDK is large and slow to load, so it waits for its first use, as an Agent's does.
    server = await libraries.load_module(f"{__package__}.mcp_server")
    response: web.Response = await server.answer(call.db, box, call.request, content)
    return response


async def get_delivery(call: ApiCall, params: OfMessage) -> Delivery:
    """Read how far a message of this Agent has come."""
    agent = call.agent(params).key
    channels = [channel.key.name for channel in call.catalog.channels_of(agent)]
    if found := await transcripts.delivery(call.db, agent, channels, params.message):
        return found
    raise not_found("message of this Agent")


async def toolbox(call: ApiCall, params: OfToolbox, key: str | None = None) -> Toolbox:
    """Returns the tools of the turn that the request names, or else those of the Agent itself."""
    agent = call.agent(params)
    if params.turn is None:
        space = params.space or DEFAULT_SPACE
        return await call.dispatcher.toolboxes.for_agent(agent, space, key)
    bound = await call.dispatcher.toolboxes.for_reference(agent, params.turn)
    if bound is None:
        detail = "this Agent is not running such a turn; name one only until it is answered"
        raise Problem(ProblemReason.NOT_FOUND, detail)
    if params.space not in (None, bound.space):
        raise Problem(ProblemReason.MALFORMED, "the turn is in another space; leave out the space")
    return replace(bound, idempotency_key=key)


def offered(box: Toolbox) -> list[OfferedTool]:
    """Describes the tools that the caller may use."""
    return [
        OfferedTool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.arguments.model_json_schema(),
        )
        for tool in box.offered()
    ]


async def run(box: Toolbox, name: str, arguments: dict[str, JsonValue]) -> Model:
    """Validates the arguments of a tool call, and runs the tool."""
    if (tool := box.find(name)) is None:
        names = ", ".join(each.name for each in box.offered())
        detail = (
            f"no such tool is offered; those on offer are: {names or 'none'}. A guest's turn has a"
            " tool only if the Channel's tools.allow lists its full name"
        )
        raise Problem(ProblemReason.NOT_FOUND, detail)
    try:
        # A misspelt `session` would otherwise send the message to the owner.
        checked = tool.arguments.model_validate(arguments, extra="forbid")
    except ValidationError as error:
        raise Problem(
            ProblemReason.INVALID, explain_invalid(error, "the arguments", tool.arguments)
        ) from None
    return await box.call(tool, checked)
