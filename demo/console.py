"""Prints a link to the console of the demo's cluster, and keeps it working until Ctrl-C.

The one-node cluster has a loopback of its own, which no browser here can reach. So this listens
before it enters the cluster's network, and relays to `kubectl switchboard console` there.
"""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import closing, suppress
from functools import partial
from urllib.parse import urlsplit

from demo.stages import NAMESPACE
from hack.cluster import choose, entered
from hack.shell import exit_on_error

HOST = "127.0.0.1"
PLUGIN = ("kubectl", "switchboard", "console", "--no-browser", "--namespace", NAMESPACE)
STANDARD_INPUT = 0


async def serve(listener: socket.socket) -> int:
    plugin = await asyncio.create_subprocess_exec(
        *PLUGIN, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    assert plugin.stdout
    try:
        link = urlsplit((await plugin.stdout.readline()).decode().strip())
        if link.port is None:
            return await plugin.wait()
        with closing(await asyncio.start_server(partial(relay, link.port), sock=listener)):
            print(link._replace(netloc=f"{HOST}:{listener.getsockname()[1]}").geturl(), flush=True)
            return await plugin.wait()
    finally:
        with suppress(ProcessLookupError):
            plugin.terminate()
        await plugin.wait()


async def relay(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, asyncio.CancelledError):
        far_reader, far_writer = await asyncio.open_connection(HOST, port)
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()


def main() -> int:
    if entered():
        return asyncio.run(serve(socket.socket(fileno=STANDARD_INPUT)))
    with socket.create_server((HOST, 0)) as listener:
        os.dup2(listener.fileno(), STANDARD_INPUT)  # The one descriptor that is handed on.
        return choose().run(sys.executable, "-m", "demo.console")


if __name__ == "__main__":
    with exit_on_error():
        sys.exit(main())
