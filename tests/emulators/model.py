"""A scripted language model behind OpenAI's chat completions and Anthropic's Messages API.

async with FakeModel() as model:
    model.script(call("deploy", version="1.2"), "Deployed.")
    ...  # An Agent with `model: model.spec()` takes a turn.
    assert model.requests[0].tools == ["deploy"]
    assert model.requests[1].results == ["done"]
"""

import asyncio
import inspect
from collections import deque
from itertools import pairwise

from aiohttp import web

from tests.emulators import model_anthropic, model_openai
from tests.emulators.model_script import Broken, Call, Ending, Invalid, Reasoning, call
from tests.emulators.serving import Emulator

__all__ = ["Broken", "Ending", "FakeModel", "Reasoning", "call"]

DIALECTS = {"/v1/chat/completions": model_openai, "/v1/messages": model_anthropic}


def echo(asked):
    return "re: " + asked.text


class FakeModel(Emulator):
    """Answers each request with the next step of its script, and after those with `handler`.

    A step is text, a `call(...)`, a `Reasoning`, a `Broken`, an `Ending`, a list of those, or an
    aiohttp Response. It can also be a function, sync or async, that takes an `Asked` and returns
    one; `handler` is such a function. Text is streamed word by word.

    Like the strictest chat templates, it insists that the user and the assistant alternate. It
    refuses the names and the schemas of tools that either vendor would refuse.

    `key`       if set, the only API key that is accepted
    `context`   if set, the most characters that a request's messages may have
    `requests`  each well-formed request, as an `Asked`
    `prefix`    what comes before /v1 in the path, as on a gateway
    `targets`   the path and the query of each request, exactly as they were sent
    `refusals`  for a field of the request's JSON, the error with which HTTP 400 refuses it
    """

    def __init__(self, host="127.0.0.1", key=None):
        super().__init__(host)
        self.key = key
        self.context = None
        self.handler = echo
        self.requests = []
        self.prefix = ""
        self.targets = []
        self.refusals = {}
        self.call_id_prefix = "call"
        self._steps = deque()

    def script(self, *steps):
        self._steps.extend(steps)

    def spec(self, vendor="openai", **fields):
        """An Agent's `spec.model` that leads here."""
        base_url = f"{self.url}/v1" if vendor == "openai" else self.url
        return {"name": f"{vendor}:scripted", "baseUrl": base_url} | fields

    async def _handle(self, request):
        self.targets.append(request.raw_path)
        dialect = request.path.startswith(self.prefix) and DIALECTS.get(
            request.path[len(self.prefix) :]
        )
        if not dialect or request.method != "POST":
            raise web.HTTPNotFound
        if self.key and dialect.key(request.headers) != self.key:
            return _error(401, "authentication_error", "the API key is wrong")
        return await self._answer(request, dialect)

    async def _answer(self, request, dialect):
        try:
            asked = dialect.read(await request.clone(client_max_size=0).json(), request.headers)
            _require_alternation(asked.body["messages"])
        except (Invalid, KeyError) as fault:
            return _error(400, "invalid_request_error", repr(fault))
        self.requests.append(asked)
        for field in self.refusals.keys() & asked.body.keys():
            return web.json_response({"error": self.refusals[field]}, status=400)
        if self.context and sum(len(text) for _, text in asked.messages) > self.context:
            return web.json_response({"type": "error", "error": dialect.TOO_LONG}, status=400)
        step = await self._next_step(asked)
        if isinstance(step, web.StreamResponse):
            return step
        return await self._stream(request, dialect, step if isinstance(step, list) else [step])

    async def _next_step(self, asked):
        step = self._steps.popleft() if self._steps else self.handler
        if callable(step):
            step = step(asked)
        return await step if inspect.isawaitable(step) else step

    async def _stream(self, request, dialect, parts):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        said = [part for part in parts if isinstance(part, str | Call | Reasoning)]
        ending = next((part for part in parts if isinstance(part, Ending)), None)
        broken = next((part for part in parts if isinstance(part, Broken)), None)
        for event in dialect.begin(said, f"{self.call_id_prefix}_{len(self.requests)}"):
            await response.write(event.encode())
        if broken is None:
            await response.write(dialect.end(said, ending).encode())
        elif broken is Broken.OVERLOADED:
            await response.write(dialect.OVERLOADED.encode())
        elif broken is Broken.DISCONNECTED:
            request.transport.close()
        elif broken is Broken.STALLED:
            await asyncio.Event().wait()
        return response


def _require_alternation(messages):
    roles = [each["role"] for each in messages if each["role"] in ("user", "assistant", "tool")]
    if any(role == following != "tool" for role, following in pairwise(roles)):
        raise Invalid("roles must alternate")


def _error(status, kind, message):
    body = {"type": "error", "error": {"type": kind, "message": message}}
    return web.json_response(body, status=status)
