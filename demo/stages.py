"""The two places where the story can play: a cluster, or `switchboard run`."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from hack.cluster import Cluster
from hack.paths import BIN
from tests.support.kube import Kube
from tests.support.runner import Runner
from tests.support.waiting import eventually

NAMESPACE = "switchboard-demo"
CHANNEL = "telegram"

Manifest = dict[str, Any]


class Stage(Protocol):
    @property
    def listen_address(self) -> str:
        """Where an emulator must listen."""

    @property
    def host_address(self) -> str:
        """What Switchboard must dial to reach it."""

    async def apply(self, *manifests: Manifest) -> None: ...

    async def reach(self, phase: str, seconds: float) -> str:
        """Waits for the Channel to be in a phase, and returns its message."""

    async def code(self) -> str: ...


@dataclass(frozen=True)
class ClusterStage:
    kube: Kube
    listen_address: str
    host_address: str

    async def apply(self, *manifests: Manifest) -> None:
        await self.kube.apply(*manifests)

    async def reach(self, phase: str, seconds: float) -> str:
        async def message() -> str:
            status = (await self.kube.get(f"channel/{CHANNEL}")).get("status", {})
            assert status.get("phase") == phase, f"{status.get('phase')}: {status.get('message')}"
            # The adapter's report can outrun the kubelet's word that its pod is ready.
            assert status["reason"] != "Starting", status["message"]
            return str(status["message"])

        return str(await eventually(message, seconds))

    async def code(self) -> str:
        pairing = await eventually(lambda: self.kube.get(f"pairing/{CHANNEL}"))
        return str(pairing["status"]["code"])


@dataclass(frozen=True)
class RunStage:
    runner: Runner
    listen_address: str = "127.0.0.1"
    host_address: str = "127.0.0.1"

    async def apply(self, *manifests: Manifest) -> None:
        self.runner.write(*manifests)
        if not self.runner.process:
            await self.runner.start()

    async def reach(self, phase: str, seconds: float) -> str:
        return str((await self.runner.expect(f"{CHANNEL}  {phase}  (.*)", seconds))[1])

    async def code(self) -> str:
        return str(await eventually(self.runner.latest_code))


@asynccontextmanager
async def on_cluster(cluster: Cluster) -> AsyncIterator[Stage]:
    """In a fresh namespace, which stays to be looked at."""
    kube = Kube(str(BIN / "kubectl"), str(cluster.kubeconfig), NAMESPACE)
    await kube.run("delete", "namespace", NAMESPACE, "--ignore-not-found")
    await kube.run("create", "namespace", NAMESPACE)
    network = cluster.network()
    yield ClusterStage(kube, network.listen_address, network.host_address)


@asynccontextmanager
async def without_cluster() -> AsyncIterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="switchboard-demo-") as folder:
        runner = Runner(Path(folder))
        try:
            yield RunStage(runner)
        finally:
            if runner.process:
                await runner.stop()
