"""An adapter process's memory while it takes in and answers 100,000 messages."""

import asyncio
import gc
import time
from contextlib import asynccontextmanager
from unittest.mock import patch

import aiohttp

from switchboard_adapter.contract.frames import Outcome
from tests.benchmarks import usage
from tests.benchmarks.echo_link import EchoLink
from tests.benchmarks.figures import Figure
from tests.conformance.platforms.discord import Discord
from tests.conformance.platforms.slack import Slack
from tests.conformance.platforms.sms import Sms
from tests.conformance.platforms.telegram import Telegram
from tests.support.adapter_process import adapter_process

PLATFORMS = (Telegram, Slack, Discord, Sms)
MESSAGES = 100_000
PEOPLE_AT_ONCE = 100

PEOPLE_AT_ONCE_BY_WEBHOOK = 20
"""Each has a text and two receipts on their way, and an adapter takes 64 calls at once."""

MESSAGES_A_PERSON = 20
PATIENCE_SECONDS = 300

FLAT_MIB = 4
"""Over the second half. A leak of 100 bytes a message would be more."""


async def measure(folder):
    for driver in PLATFORMS:
        async with lasting_connections(), driver() as platform, EchoLink() as link:
            await platform.start()
            async with adapter_process(platform, link.url, folder / driver.provider) as pid:
                await asyncio.wait_for(link.connected.wait(), PATIENCE_SECONDS)
                began, started = time.monotonic(), usage.cpu_seconds(pid)
                await converse(platform, link, MESSAGES // 2)
                # Not all that is resident: the kernel takes and gives pages of files as it likes.
                halfway = usage.memory(pid, "RssAnon")
                await converse(platform, link, MESSAGES // 2)
                growth = usage.memory(pid, "RssAnon") - halfway
                peak, cpu = usage.memory(pid, "VmHWM"), usage.cpu_seconds(pid) - started
                rate = MESSAGES / (time.monotonic() - began)
        name = driver.declaration().title
        yield Figure(f"{name}: most memory", peak, "MiB", at_most=80)
        yield Figure(f"{name}: growth in the second half", growth, "MiB", at_most=FLAT_MIB)
        yield Figure(f"{name}: CPU for a message and its answer", cpu / MESSAGES * 1000, "ms")
        yield Figure(f"{name}: messages a second", rate)


@asynccontextmanager
async def lasting_connections():
    """For webhooks, as from an ingress. One for each call would take most of the run's time."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        with patch.object(aiohttp, "request", session.request):
            yield


async def converse(platform, link, messages):
    """People come and go, so that whatever is kept for each person or chat shows as growth."""
    visitors = iter(range(messages // MESSAGES_A_PERSON))

    async def one_after_another():
        for _ in visitors:
            person = platform.person("Ada")
            chat = platform.direct(person)
            for number in range(MESSAGES_A_PERSON):
                text = f"Is order {number} for {person.address} on its way, and when will it come?"
                outcome = link.expect(text)
                await chat.write(text)
                assert await asyncio.wait_for(outcome, PATIENCE_SECONDS) is Outcome.SENT
            gc.freeze()  # The emulator keeps every message, and collecting would visit them all.

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(PEOPLE_AT_ONCE_BY_WEBHOOK if platform.webhooks else PEOPLE_AT_ONCE):
                group.create_task(one_after_another())
    finally:
        gc.unfreeze()
