"""Runs a third-party server as a process of its own."""

import asyncio
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress

import aiohttp

from tests.support.waiting import eventually

START_SECONDS = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def serving(*command, ready_url, ready_status=200, env=None, cwd=None):
    """Runs the command for the length of the block, which begins once `ready_url` answers."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = await asyncio.create_subprocess_exec(
            *map(str, command),
            env={**os.environ, **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            await eventually(lambda: _is_ready(process, ready_url, ready_status), START_SECONDS)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
            log.seek(0)
            print(log.read()[-20_000:])


async def _is_ready(process, url, status):
    if process.returncode is not None:
        raise RuntimeError(f"The server exited with status {process.returncode}.")
    with suppress(aiohttp.ClientError):
        async with aiohttp.request("GET", url) as response:
            return response.status == status
    return False
