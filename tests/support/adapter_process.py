"""A real adapter process, for a platform of the conformance suite."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager

from switchboard_adapter.contract.launch import Launch


@asynccontextmanager
async def adapter_process(platform, link_url, folder, environment=None):
    """Yields its process id."""
    folder.mkdir()
    for name, value in {**platform.secret, "link-token": "any"}.items():
        (folder / name).write_text(value)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/hook"
        launch = Launch(
            provider=platform.provider,
            settings=platform.settings,
            revision="1",
            link_url=link_url,
            token_file=folder / "link-token",
            secret_name="bot",
            secret_dir=folder,
            metrics_port=0,
            log_level="WARNING",
            exit_with_stdin=True,
            **{"webhook_url": url, "webhook_fd": listener.fileno()} if platform.webhooks else {},
        )
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "switchboard_adapter"),
            env=os.environ | launch.environment() | (environment or {}),
            stdin=asyncio.subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    try:
        yield process.pid
    finally:
        process.stdin.close()
        await process.wait()
