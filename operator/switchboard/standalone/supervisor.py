"""Does the operator's job with processes: an adapter for each Channel, and its status."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from switchboard.domain.channel import naming
from switchboard.domain.channel.diagnosis import diagnose
from switchboard.domain.channel.facts import ChannelFacts, Fault
from switchboard.domain.channel.reasons import OperatorReason
from switchboard.domain.channel.status import next_status
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key
from switchboard.standalone.adapter import AdapterProcess, Host
from switchboard.standalone.output import removal_line, status_line

PROBE_SECONDS = 0.25

_CANNOT_RUN_IMAGES = Fault(
    reason=OperatorReason.CLUSTER_REQUIRED,
    message="this Channel's adapter is an image, and switchboard run cannot start images;"
    " apply the Channel to a cluster",
)


@dataclass(frozen=True)
class _Running:
    adapter: AdapterProcess
    task: asyncio.Task[None]


class ProcessSupervisor:
    """Keeps an adapter process running for each active Channel, and prints its status."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._catalog = host.cluster.catalog
        self._running: dict[Key, _Running] = {}
        self._printed: dict[Key, str] = {}
        self._changed = asyncio.Event()
        for cache in self._catalog.caches:
            cache.subscribe(lambda *_: self._changed.set())

    async def run(self) -> None:
        """Supervises until the run stops. The adapters then keep running until `close`."""
        while not self._host.stop.is_set():
            self._changed.clear()
            self._stop_outdated()
            for channel in self._catalog.channels:
                await self._ensure_adapter(channel)
            self._report(datetime.now(UTC))
            with suppress(TimeoutError):
                async with asyncio.timeout(PROBE_SECONDS):
                    await self._changed.wait()

    async def close(self) -> None:
        """Stops all adapters, and waits until they have ended."""
        tasks = [running.task for running in self._running.values()]
        for task in tasks:
            _cancel_once(task)
        await asyncio.gather(*tasks, return_exceptions=True)
        self._stop_outdated()

    def locate_webhook(self, path: str) -> str | None:
        """Returns the local URL of the adapter that serves this webhook path, or None."""
        for key, running in self._running.items():
            if naming.webhook_path(key) == path:
                return running.adapter.local_webhook_url
        return None

    def _stop_outdated(self) -> None:
        for key, running in list(self._running.items()):
            channel = self._catalog.channels.get(key)
            if running.task.done():
                del self._running[key]
                running.adapter.discard()
                if not running.task.cancelled():
                    running.task.result()
            elif not (channel and channel.active and running.adapter.matches(channel)):
                _cancel_once(running.task)

    async def _ensure_adapter(self, channel: Channel) -> None:
        lacks_url = naming.lacks_public_url(channel, self._host.public_url)
        if not channel.active or channel.image or lacks_url:
            return
        secret = await self._secret_of(channel)
        # A successor waits until its predecessor is gone: two would fight over the platform.
        if channel.key not in self._running:
            adapter = AdapterProcess(channel, self._host)
            self._running[channel.key] = _Running(adapter, asyncio.create_task(adapter.run()))
        if current := self._adapter_of(channel):
            current.mount.write_secret(secret)

    async def _secret_of(self, channel: Channel) -> dict[str, bytes | None]:
        if not channel.spec.secret_ref:
            return {}
        secret = Key(channel.key.namespace, channel.spec.secret_ref.name)
        read = self._host.cluster.read_secret
        return {key: await read(secret, key) for key in channel.declaration.mounted_keys}

    def _adapter_of(self, channel: Channel) -> AdapterProcess | None:
        running = self._running.get(channel.key)
        return running.adapter if running and not running.task.cancelling() else None

    def _report(self, now: datetime) -> None:
        for channel in self._catalog.channels:
            adapter = self._adapter_of(channel)
            facts = ChannelFacts(
                channel=channel,
                agent_exists=lambda agent: self._catalog.agents.get(agent) is not None,
                now=now,
                workload=adapter.probe(now) if adapter else None,
                public_url=self._host.public_url,
                obstacle=_CANNOT_RUN_IMAGES if channel.image else None,
            )
            diagnosis = diagnose(facts)
            self._host.cluster.write_status(channel, next_status(facts, diagnosis))
            line = status_line(facts, diagnosis, self._catalog.pairings.get(channel.key))
            if line and line != self._printed.get(channel.key):
                self._printed[channel.key] = line
                print(line, flush=True)
        for key in self._printed.keys() - self._running.keys():
            if not self._catalog.channels.get(key):
                del self._printed[key]
                self._host.devices.remove(key)
                print(removal_line(key), flush=True)


def _cancel_once(task: asyncio.Task[None]) -> None:
    """Cancels the task only once. A second time would cut short the wait for its process."""
    if not task.cancelling():
        task.cancel()
