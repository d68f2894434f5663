"""Records what a real A2A server sends, and replays it to a client that asks the same."""

import json
import re
from collections import deque

import aiohttp
from aiohttp import web

from tests.emulators.serving import Emulator

ORIGIN = "http://recorded.invalid"
"""Stands in a recording for the origin at which the server was reached."""

_HEADERS = ("A2A-Extensions", "A2A-Version", "X-User-Id")


_THREAD = re.compile(r"(?<=/threads/)[^/]+")


async def _essentials(request):
    """Returns the parts of a request that are the same whenever a scenario is played."""
    found = {"path": _THREAD.sub("ID", request.path_qs)}
    found |= {name: request.headers.get(name) for name in _HEADERS}
    call = await request.json() if request.method == "POST" else {}
    if "jsonrpc" in call:
        message = call["params"].get("message", {})
        found |= {"method": call["method"], "id": call["params"].get("id")}
        found |= {key: message.get(key) for key in ("taskId", "parts", "extensions", "metadata")}
    else:
        found |= call
    return {key: value for key, value in found.items() if value is not None}


def _is_for_card(request):
    return "/.well-known/" in request.path


def _response(exchange, origin):
    if "events" in exchange:
        text = "".join(f"data: {json.dumps(event)}\n\n" for event in exchange["events"])
        return web.Response(text=text.replace(ORIGIN, origin), content_type="text/event-stream")
    text = json.dumps(exchange["body"]).replace(ORIGIN, origin)
    return web.json_response(text=text, status=exchange["status"])


class Recorder(Emulator):
    """Passes each request on to the server at `upstream`, and keeps the whole response."""

    def __init__(self, upstream):
        super().__init__()
        self._upstream = upstream
        self._card = None
        self._calls = []

    def save(self, file, path):
        """Writes a line with the path of the Agent's URL, and then a line for each exchange."""
        lines = ({"path": path}, self._card, *self._calls)
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))

    async def _handle(self, request):
        headers = {k: v for k, v in request.headers.items() if k != "Host"}
        url, body = self._upstream + request.path_qs, await request.read() or None
        async with aiohttp.request(request.method, url, headers=headers, data=body) as response:
            text = (await response.text()).replace(self._upstream, ORIGIN)
        exchange = {"request": await _essentials(request)}
        if response.content_type == "text/event-stream":
            lines = (line for line in text.splitlines() if line.startswith("data:"))
            exchange["events"] = [json.loads(line.removeprefix("data:")) for line in lines]
        else:
            exchange |= {"status": response.status, "body": json.loads(text)}
        if _is_for_card(request):
            self._card = exchange
        else:
            self._calls.append(exchange)
        return _response(exchange, self.url)


class Replayer(Emulator):
    """Answers with a recording. Its block fails unless it got exactly the recorded requests."""

    def __init__(self, file):
        super().__init__()
        first, self._card, *calls = map(json.loads, file.read_text().splitlines())
        self.path, self._calls = first["path"], deque(calls)
        self._differences = []

    async def __aexit__(self, error, *details):
        await super().__aexit__(error, *details)
        assert not self._differences, self._differences
        assert error or not self._calls, f"{len(self._calls)} recorded calls were not made"

    async def _handle(self, request):
        exchange, got = self._card, await _essentials(request)
        if not _is_for_card(request):
            exchange = self._calls.popleft() if self._calls else {"request": None}
        if got != exchange["request"]:
            self._differences.append({"got": got, "recorded": exchange["request"]})
            raise web.HTTPBadRequest
        return _response(exchange, self.url)
