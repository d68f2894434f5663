"""A reverse proxy that shows a test what passes between Switchboard and a server."""

import os
from dataclasses import dataclass

import aiohttp
from aiohttp import web

from tests.emulators.serving import Emulator
from tests.support.recordings import HttpMessage

_KEPT_HEADERS = ("Content-Type", "Date", "Retry-After", "X-Twilio-Signature")


@dataclass
class Exchange:
    request: HttpMessage
    response: HttpMessage


class Recorder(Emulator):
    """Passes each request to `upstream`, and streams the response back.

    `exchanges`  each request whose response has begun
    `broken`     how many requests failed because `upstream` was down or hung up
    `lose`       how many of the next responses are replaced by a 502, as a failing proxy does
    """

    def __init__(self, upstream):
        super().__init__()
        self.upstream = upstream
        self.exchanges = []
        self.broken = 0
        self.lose = 0

    @property
    def statuses(self):
        return [int(each.response.start) for each in self.exchanges]

    def rewrite(self, body):
        """Gives the body that is passed on for a request's."""
        return body

    async def _handle(self, request):
        body = await request.clone(client_max_size=0).read()
        asked = HttpMessage(f"{request.method} {request.url}", _kept(request.headers), body)
        headers = request.headers.copy()
        for name in ("Content-Length", "Transfer-Encoding"):
            headers.popall(name, None)
        url, data = self.upstream + request.raw_path, self.rewrite(body) or None
        try:
            async with aiohttp.request(request.method, url, headers=headers, data=data) as upstream:
                answer = HttpMessage(str(upstream.status), _kept(upstream.headers))
                self.exchanges.append(Exchange(asked, answer))
                if self.lose:
                    self.lose -= 1
                    return web.Response(status=502)
                response = web.StreamResponse(status=upstream.status, headers=answer.headers)
                await response.prepare(request)
                async for part in upstream.content.iter_any():
                    answer.body += part
                    await response.write(part)
                return response
        except aiohttp.ClientError:  # The client is to see a broken connection too.
            self.broken += 1
            if request.transport:
                request.transport.abort()
            return web.Response(status=502)


def record(name, message):
    """Keeps the message for the quick tests, if RECORD is set."""
    if os.environ.get("RECORD"):
        message.save(name)


def _kept(headers):
    return {name: headers[name] for name in _KEPT_HEADERS if name in headers}
