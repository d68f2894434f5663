"""An agent that speaks the `http` protocol and remembers what it was asked."""

import asyncio
import json
from collections import Counter

from aiohttp import web

from tests.emulators.serving import Emulator


async def echo(request):
    return {"text": "re: " + request["text"]}


def event(name, data):
    """One server-sent event. It has no name if `name` is None."""
    return (f"event: {name}\n" if name else "").encode() + f"data: {json.dumps(data)}\n\n".encode()


def stream(*pieces):
    """A response of server-sent events. A piece is bytes, or a future that is awaited."""

    async def body():
        for piece in pieces:
            if isinstance(piece, bytes):
                yield piece
            else:
                await asyncio.shield(piece)

    return web.Response(body=body(), content_type="text/event-stream")


class FakeAgent(Emulator):
    """Use as `async with FakeAgent() as agent`, and point an Agent at `agent.url`.

    `handler`     takes a request's body and returns a dict or an aiohttp Response; replace it
    `requests`    the bodies, in order of arrival
    `headers`     the headers of each of `requests`
    `overlapped`  whether two turns of one conversation were ever in progress together
    """

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.handler = echo
        self.requests = []
        self.headers = []
        self.overlapped = False
        self._in_progress = Counter()

    async def _handle(self, request):
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType
        body = await request.clone(client_max_size=0).json()
        self.requests.append(body)
        self.headers.append(request.headers)
        answer = await self._run_turn(body)
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)

    async def _run_turn(self, body):
        conversation = body.get("conversation")
        self.overlapped |= self._in_progress[conversation] > 0
        self._in_progress[conversation] += 1
        try:
            return await self.handler(body)
        finally:
            self._in_progress[conversation] -= 1
