"""The processes that get killed, each started again at once."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from hack.paths import ROOT
from tests.support.waiting import eventually

PATIENCE_SECONDS = 90


class Service:
    """Leads a Relay to the processes that are there, and refuses while there is none."""

    def __init__(self, relay, nowhere):
        self.relay = relay
        self._nowhere = nowhere
        self._ports = {}
        self.set(None, None)

    def set(self, owner, port):
        self._ports[owner] = port
        ports = [port for port in self._ports.values() if port] or [self._nowhere]
        self.relay.lead_to(*(("127.0.0.1", port) for port in ports))


class Restarted:
    """`working` is whether it has got past starting. Only then is it worth a kill."""

    def __init__(self, log, service):
        self._log = log
        self._service = service
        self._process = None
        self._stopped = None
        self.working = False

    async def run(self):
        """Until cancelled. It raises if the process ends by itself."""
        while True:
            try:
                await self._start()
                code = await self._process.wait()
            finally:
                if self._process:
                    self.kill()
                    await self._process.wait()
            if code != (0 if self._process is self._stopped else -signal.SIGKILL):
                ending = self._log.read_text()[-3000:]
                raise RuntimeError(f"{self._log.stem} ended by itself, with {code}:\n{ending}")

    async def ready(self):
        """Waits for the first start, which is slow while the cluster's tests share the cores."""
        await eventually(lambda: self.working, 3 * PATIENCE_SECONDS)

    def kill(self):
        self._signal(signal.SIGKILL)

    async def stop(self):
        """Sends SIGTERM, and waits until the process has ended."""
        self._stopped = self._process
        self._signal(signal.SIGTERM)
        await asyncio.wait_for(self._stopped.wait(), PATIENCE_SECONDS)

    def _signal(self, number):
        self.working = False
        self._service.set(self, None)
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    async def _spawn(self, *arguments, **options):
        with self._log.open("ab") as log:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", *arguments),
                **{"cwd": ROOT, "stdin": asyncio.subprocess.PIPE, "stdout": log, "stderr": log}
                | options,
            )


class DispatcherProcess(Restarted):
    def __init__(self, log, service, resources_file, flaws):
        super().__init__(log, service)
        self._resources_file = resources_file
        self._flaws = flaws

    async def _start(self):
        module = "tests.chaos.broken_dispatcher" if self._flaws else "tests.chaos.dispatcher"
        arguments = (module, self._resources_file, *self._flaws)
        await self._spawn(*arguments, stdout=asyncio.subprocess.PIPE)
        if ports := await self._process.stdout.readline():
            link, self.metrics_port = map(int, ports.split())
            self._service.set(self, link)
            self.working = True


class AdapterProcess(Restarted):
    def __init__(self, log, service, module, launch, platform):
        super().__init__(log, service)
        self._module = module
        self._launch = launch
        self._platform = platform

    async def _start(self):
        before = len(self._platform.sign_ins)
        with socket.socket() as webhooks:
            webhooks.bind(("127.0.0.1", 0))
            launch = self._launch.model_copy(update={"webhook_fd": webhooks.fileno()})
            env = os.environ | launch.environment()
            await self._spawn(self._module, env=env, pass_fds=[webhooks.fileno()])
            self._service.set(self, webhooks.getsockname()[1])
        await eventually(
            lambda: len(self._platform.sign_ins) > before or self._process.returncode is not None,
            timeout=None,
        )
        self.working = self._process.returncode is None


class Postgres:
    """The server of `private_postgres`, which starts it again after a second."""

    def __init__(self, folder):
        self._pid_file = folder / "data/postmaster.pid"
        self._killed = None

    async def ready(self):
        await eventually(self._postmaster, PATIENCE_SECONDS)

    def kill(self):
        """With its children, so that none gets to finish what it was writing."""
        self._killed = postmaster = self._postmaster()
        os.kill(postmaster, signal.SIGSTOP)
        for pid in (*_children(postmaster), postmaster):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def _postmaster(self):
        with suppress(FileNotFoundError, IndexError):
            lines = self._pid_file.read_text().splitlines()
            if lines[7].strip() == "ready" and int(lines[0]) != self._killed:
                return int(lines[0])
        return None


def _children(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                yield int(status.parent.name)
