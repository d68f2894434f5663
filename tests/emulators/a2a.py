"""A real A2A agent, on a2a-sdk, that does what a test tells it."""

import asyncio
import json

from a2a.compat.v0_3.conversions import to_compat_agent_card
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from a2a.utils.errors import TaskNotFoundError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tests.emulators.asgi import AsgiServer


async def echo(context, task):
    await task.add_artifact([new_text_part("re: " + context.get_user_input())])
    await task.complete()


def pauses(*parts, state="requires_input"):
    """Returns a handler that makes its task wait, with these parts as the status message."""
    return lambda _context, task: getattr(task, state)(task.new_agent_message(list(parts)))


def marked(part, **metadata):
    part.metadata.update(metadata)
    return part


def confirmation(tool, prefix="adk", /, hint="", **arguments):
    """Returns the part with which Google ADK, or kagent, asks whether a tool may run."""
    request = {
        "originalFunctionCall": {"id": f"call-{tool}", "name": tool, "args": arguments},
        "toolConfirmation": {"hint": hint, "confirmed": False},
    }
    call = {"id": f"confirm-{tool}", "name": "adk_request_confirmation", "args": request}
    marks = {f"{prefix}_type": "function_call", f"{prefix}_is_long_running": True}
    return marked(new_data_part(call), **marks)


class Gated:
    """A handler that writes "One", and adds " two" and completes when `gate` is set."""

    def __init__(self):
        self.gate = asyncio.Event()

    async def __call__(self, _context, task):
        await task.start_work()
        await task.add_artifact([new_text_part("One")], artifact_id="text")
        await self.gate.wait()
        await task.add_artifact([new_text_part(" two")], artifact_id="text", append=True)
        await task.complete()


class A2aAgent(AsgiServer):
    """Use as `async with A2aAgent() as agent`, and point an Agent at `agent.origin`.

    `handler`   takes the SDK's RequestContext and a TaskUpdater; replace it
    `requests`  each RequestContext
    `blocking`  False hands a task back before it is done
    `on_poll`   is called whenever a task is asked for
    `card`      may be edited; it is served in the form of the agent's protocol version
    `cancelled` the id of each task that it has been asked to cancel
    `in_front`  if set, takes the body of each call, and may return a Response in the agent's place
    """

    def __init__(self, version="1.0", *, streaming=True, binding="JSONRPC", **server):
        super().__init__(**server)
        self.version = version
        self.handler = echo
        self.blocking = True
        self.on_poll = lambda: None
        self.requests = []
        self.cancelled = []
        self.in_front = None
        self.card = AgentCard(
            name="agent",
            description="For tests.",
            version="1",
            capabilities=AgentCapabilities(streaming=streaming),
            supported_interfaces=[
                AgentInterface(protocol_binding=binding, protocol_version=version)
            ],
        )

    async def __aexit__(self, *details):
        await self._handler.aclose()
        await super().__aexit__(*details)

    def forget(self):
        """Makes every task so far unknown to a poll, as a restart would."""
        self._handler.forgotten.update(request.task_id for request in self.requests)

    def cut_connections(self):
        """Breaks every open connection, as a proxy might. The tasks go on."""
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()

    async def _guard(self, scope, receive, send):
        if not self.in_front or not scope.get("path", "").startswith("/a2a"):
            return await super()._guard(scope, receive, send)
        body = await Request(scope, receive).body()
        if response := self.in_front(body):
            return await response(scope, receive, send)
        unread = [{"type": "http.request", "body": body}]

        async def receive_again():
            return unread.pop() if unread else await receive()

        return await super()._guard(scope, receive_again, send)

    def _app(self):
        self.card.supported_interfaces[0].url = f"{self.origin}/a2a"
        self._handler = _Handler(self)
        old = self.version == "0.3"
        return Starlette(
            routes=[
                Route("/.well-known/agent-card.json", self._serve_card),
                *create_jsonrpc_routes(self._handler, "/a2a", enable_v0_3_compat=old),
                *create_rest_routes(self._handler, enable_v0_3_compat=old, path_prefix="/a2a"),
            ]
        )

    async def _serve_card(self, _request):
        if self.version == "0.3":
            card = to_compat_agent_card(self.card).model_dump_json(by_alias=True, exclude_none=True)
        else:
            card = json.dumps(agent_card_to_dict(self.card))
        return Response(card, media_type="application/json")


class _Handler(DefaultRequestHandler):
    def __init__(self, agent):
        super().__init__(_Executor(agent), InMemoryTaskStore(), agent.card)
        self._agent = agent
        self.forgotten = set()

    async def on_get_task(self, params, context):
        self._agent.on_poll()
        if params.id in self.forgotten:
            raise TaskNotFoundError
        return await super().on_get_task(params, context)

    async def on_cancel_task(self, params, context):
        self._agent.cancelled.append(params.id)
        return await super().on_cancel_task(params, context)

    async def on_message_send(self, params, context):
        params.configuration.return_immediately |= not self._agent.blocking
        return await super().on_message_send(params, context)


class _Executor(AgentExecutor):
    def __init__(self, agent):
        self._agent = agent

    async def execute(self, context, event_queue):
        self._agent.requests.append(context)
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await self._agent.handler(context, task)

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
