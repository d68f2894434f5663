"""An adapter process's limits on calls, sockets, sends and a backlog."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, closing
from datetime import timedelta
from functools import partial

import pytest
from yarl import URL

from switchboard_adapter.contract.frames import Outcome
from tests.benchmarks.echo_link import EchoLink
from tests.conformance.platforms.sms import Sms
from tests.conformance.platforms.voice import Voice
from tests.emulators.sms import Hold, webhooks
from tests.emulators.voice import PhoneCall
from tests.integration.limits.caps import ENVIRONMENT, cap
from tests.support.adapter_process import adapter_process
from tests.support.waiting import eventually


class Twilio(Sms):
    async def start(self):
        await super().start()
        self.api, self.number = self._twilio, self._number


class Phones(Voice):
    async def start(self):
        await super().start()
        self.api = self.twilio

    async def ring(self):
        """A new caller's call, which has its webhook's answer and no socket yet."""
        call = PhoneCall(self.person("Ada").native)
        await webhooks.call(self.api.token, self.registered_url, call.form(), call.take)
        return call


@pytest.fixture
async def twilio(request):
    async with getattr(request, "param", Twilio)() as twilio:
        await twilio.start()
        yield twilio


@pytest.fixture
async def link():
    async with EchoLink() as link:
        yield link


@pytest.fixture
def capped(twilio, link, tmp_path):
    @asynccontextmanager
    async def capped():
        async with adapter_process(twilio, link.url, tmp_path / "adapter", ENVIRONMENT) as pid:
            await eventually(lambda: twilio.api.calls, timeout=100)
            cap(pid, mebibytes=128, seconds=120)
            await asyncio.wait_for(link.connected.wait(), 100)
            yield

    return capped


async def test_calls_in_progress_and_the_time_for_a_body(twilio, link, capped):
    async with capped(), AsyncExitStack() as stack:
        url = URL(twilio.registered_url)
        calls = [await asyncio.open_connection(url.host, url.port) for _ in range(400)]
        head = f"POST {url.path} HTTP/1.1\r\nHost: a\r\nContent-Length: {2**19}\r\n\r\n"
        for _, writer in calls:
            stack.enter_context(closing(writer)).write(head.encode().ljust(2**16))
        statuses = Counter([int((await reader.readline()).split()[1]) for reader, _ in calls])
        assert statuses == {408: 64, 503: 400 - 64}

        answered = link.expect("afterwards")
        await twilio.direct(twilio.person("Ada")).write("afterwards")
        assert await answered is Outcome.SENT


async def test_sends_in_progress(twilio, link, capped):
    async with capped():
        held, outcomes = twilio.api.fail("send", Hold()), []
        for number in range(200):
            outcomes.append(link.expect(str(number)))
            text = twilio.number.phone(f"+1555556{number:04}").compose(str(number))
            assert await twilio.number.notify(text) == 200
        await eventually(lambda: len(held.hits) >= 64)
        # Each send gives up after 15 s, and frees its place for another.
        assert sum(hit.time < held.hits[0].time + 14 for hit in held.hits) == 64
        held.clear()
        assert set(await asyncio.gather(*outcomes)) == {Outcome.SENT}


@pytest.mark.long
@pytest.mark.parametrize("twilio", [Phones], indirect=True)
async def test_sockets_and_phone_calls_in_progress(twilio, capped):
    async with capped():
        # None is in progress yet, so each is told to connect.
        calls = [await twilio.ring() for _ in range(300)]
        for call in calls:
            call.say("hello")
            twilio.api.spawn(call.carry_out())
            await eventually(lambda call=call: call.closed or not call.pending)
        assert Counter(call.ended_by for call in calls) == {None: 256, "socket": 300 - 256}

        for kept, verb in ((100, "Reject"), (99, "Connect")):
            for call in calls[kept:]:
                call.hang_up()
            await eventually(lambda kept=kept: all(call.closed for call in calls[kept:]))
            await eventually(partial(_is_told, twilio, verb))
        for call in calls:
            call.hang_up()


async def _is_told(twilio, verb):
    return (await twilio.ring()).instruction.verb == verb


@pytest.mark.long
async def test_a_backlog_of_texts(twilio, link, capped):
    link.cursor, phone = f"{time.time() - 7200:.0f}:", twilio.number.phone("+15555550101")
    twilio.api.clock_offset -= timedelta(hours=1)
    twilio.api.log += [phone.compose(str(number)) for number in range(50_000)]
    twilio.api.clock_offset += timedelta(hours=1)
    async with capped():
        await eventually(lambda: link.received >= 10_000, timeout=300)
        await eventually(lambda: len(twilio.api.calls_to("list_numbers")) > 3, timeout=100)
    assert link.received == 10_000
