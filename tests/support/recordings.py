"""What other people's servers really sent, as the files tests/recordings/SERVER/NAME.http.

`make interop RECORD=1` writes them again. Never edit one by hand.
"""

import json
from dataclasses import dataclass

from aiohttp import web

from hack.paths import ROOT

FOLDER = ROOT / "tests/recordings"


@dataclass
class HttpMessage:
    """A request, whose `start` is its method and URL, or a response, whose `start` is a status."""

    start: str
    headers: dict[str, str]
    body: bytes = b""

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def url(self):
        return self.start.split()[1]

    def response(self):
        return web.Response(status=int(self.start), headers=self.headers, body=self.body)

    def save(self, name):
        head = [self.start, *(f"{key}: {value}" for key, value in self.headers.items())]
        file = FOLDER / f"{name}.http"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes("\n".join(head).encode() + b"\n\n" + self.body)


def recorded(name):
    head, _, body = (FOLDER / f"{name}.http").read_bytes().partition(b"\n\n")
    start, *headers = head.decode().splitlines()
    return HttpMessage(start, dict(header.split(": ", 1) for header in headers), body)


def streamed_text(response):
    """Gives the text of a chat completion that was streamed."""
    deltas = (choice["delta"] for chunk in _chunks(response) for choice in chunk["choices"])
    return "".join(delta.get("content") or "" for delta in deltas).strip()


def streamed_usage(response):
    """Gives the numbers of tokens that a streamed chat completion read and wrote."""
    usage = _chunks(response)[-1]["usage"]
    return usage["prompt_tokens"], usage["completion_tokens"]


def _chunks(response):
    lines = response.body.splitlines()
    return [json.loads(it.removeprefix(b"data:")) for it in lines if it.startswith(b"data: {")]
