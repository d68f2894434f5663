"""The HTTP server beneath every emulator."""

import asyncio
import socket

from aiohttp import web

# aiohttp reads zero as "wait for ever".
SHUTDOWN_SECONDS = 0.001


class Emulator:
    """Serves `_handle` at `url`, on a free port, for the length of an `async with` block.

    A handler is cancelled when its client goes away or the block ends.
    """

    addresses = None  # For pods: where to listen and what they must dial, in place of `host`.
    listen_port = 0  # For a client that has to be told the port beforehand.
    behind = None  # A proxy, which is then the only way to `url`.
    latency = 0  # Seconds from a request's effect to its response.
    answered_until = 0  # With a latency: each request that took effect by then has its response.

    def __init__(self, host="127.0.0.1"):
        self.host = host

    async def __aenter__(self):
        server = web.Server(self._respond, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=SHUTDOWN_SECONDS)
        await self._runner.setup()
        listen, self.host = self.addresses or (self.host, self.host)
        listener = socket.create_server((listen, self.listen_port))
        await web.SockSite(self._runner, listener, backlog=1024).start()
        self.port = listener.getsockname()[1]
        self.url = f"http://{self.host}:{self.port}"
        if self.behind:
            self.url = self.behind.publish(self.port)
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def cut(self):
        """Breaks every connection. Once it returns, no request of theirs has any more effect."""
        for connection in self._runner.server.connections:
            if connection.transport:
                connection.transport.abort()
        await asyncio.sleep(0)

    async def _respond(self, request):
        response = await self._handle(request)
        if self.latency:
            effect = asyncio.get_running_loop().time()
            await asyncio.sleep(self.latency)
            self.answered_until = effect
        return response

    async def _handle(self, request):
        raise NotImplementedError
