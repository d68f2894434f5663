"""A dispatcher's limits on what is in progress at once."""

import asyncio
import base64
import json
from collections import Counter

import pytest
from aiohttp import web

from tests.integration.limits.capped import anyone, message, pager
from tests.support import resources
from tests.support.waiting import eventually

MIB = 2**20
PIECE = base64.urlsafe_b64encode(bytes(MIB // 2)).decode()


class Gate:
    """An agent's handler that holds every turn until it is opened. `most` waited together."""

    def __init__(self):
        self.opened = asyncio.Event()
        self.waiting = self.most = 0

    async def __call__(self, _request):
        self.waiting += 1
        self.most = max(self.most, self.waiting)
        await self.opened.wait()
        self.waiting -= 1
        return {}


async def test_the_streams_of_a_namespace_and_of_a_dispatcher(dispatcher):
    async def statuses(namespace):
        api = dispatcher.client(namespace)
        calls = (
            dispatcher.session.get(f"{api.url}/events", headers=api.headers) for _ in range(128)
        )
        responses = await asyncio.gather(*calls)
        streams.extend(responses)
        return Counter(response.status for response in responses)

    streams = []
    await dispatcher.start()
    for namespace in "abcd":
        assert await statuses(namespace) == {200: 64, 429: 64}
    assert await statuses("e") == {429: 128}


@pytest.mark.parametrize(
    ("limit", "chats"), [(32, 320), pytest.param(1000, 5000, marks=pytest.mark.long)]
)
async def test_the_turns_that_an_agent_runs(dispatcher, agent, limit, chats):
    agent.handler = gate = Gate()
    slow = resources.agent(http={"url": agent.url}, maxConcurrentTurns=limit, timeoutSeconds=600)
    await dispatcher.start(slow, channel := pager(), anyone("pager"))
    link = await dispatcher.link(channel)
    await link.hear([message(sender=number) for number in range(chats)])
    await eventually(lambda: gate.waiting >= limit, timeout=100)
    gate.opened.set()
    await dispatcher.idle()
    assert (gate.most, len(agent.requests)) == (limit, chats)


@pytest.mark.long
async def test_the_turns_that_a_dispatcher_holds(dispatcher, database, agent):
    agent.handler = Gate()
    spec = {"http": {"url": agent.url}, "maxConcurrentTurns": 1000, "timeoutSeconds": 600}
    given, channels = [], []
    for namespace, names in {"one": "abcd", "two": "ef"}.items():
        given.append(anyone(*names, namespace=namespace))
        given += [resources.agent(name, namespace=namespace, **spec) for name in names]
        channels += [pager(name, namespace=namespace, agentRef={"name": name}) for name in names]
    await dispatcher.start(*given, *channels, mebibytes=320)
    for channel in channels:
        link = await dispatcher.link(channel)
        await link.hear([message(sender=number) for number in range(2000)])

    async def holds_its_fill():
        assert await database.value("SELECT count(lease) FROM turns WHERE due_at > now()") == 4096
        return True

    await eventually(holds_its_fill, timeout=100)
    spaces = Counter(request["channel"] in "abcd" for request in agent.requests)
    assert spaces[True] <= 3072
    assert len(agent.requests) <= 4096


async def test_the_files_of_a_message_their_bytes_and_their_downloads(dispatcher, agent):
    async def sizes_at_the_agent(*pieces):
        """Of 100 files, the first have so many pieces, and the others one."""
        turns, offered = len(agent.requests), [*pieces, *[1] * (100 - len(pieces))]
        await link.hear([message(attachments=[{"handle": str(each)} for each in offered])])
        while await eventually(lambda: link.fetches or len(agent.requests) > turns) is not True:
            at_once.append(len(link.fetches))
            await upload(**link.fetches.pop(0))
        files = (file for file in agent.requests[-1]["attachments"] if "data" in file)
        return [len(base64.b64decode(file["data"])) / MIB for file in files]

    async def upload(attachment, handle, **_):
        for number in range(pieces := int(handle)):
            piece = {"start": number * MIB // 2, "data": PIECE, "more": number < pieces - 1}
            if "refusal" in await link.ask("fetched", attachment=attachment, **piece):
                return

    channel, at_once = pager(abilities={"files": True}), []
    await dispatcher.start(resources.agent(http={"url": agent.url}), channel, mebibytes=256)
    link = await dispatcher.link(channel)
    assert await sizes_at_the_agent() == [0.5] * 10
    assert await sizes_at_the_agent(10**9, 20, 20, 10) == [10, 10, 5]
    assert max(at_once) == 4


@pytest.mark.long
async def test_the_memory_for_files_on_their_way_to_agents(dispatcher, agent):
    """Three Agents get 200 MiB each. One may hold 25 MiB, and all together 50."""
    agent.handler, names = (gate := Gate()), "abc"
    channels = [pager(it, agentRef={"name": it}, abilities={"files": True}) for it in names]
    agents = [resources.agent(it, http={"url": agent.url}, timeoutSeconds=600) for it in names]
    await dispatcher.start(*agents, *channels, anyone(*names), mebibytes=320)
    for channel in channels:
        link = await dispatcher.link(channel)
        await link.hear([message(sender=it, attachments=[{"handle": "a"}]) for it in range(40)])
        for _ in range(40):
            attachment = (await eventually(lambda link=link: link.fetches)).pop(0)["attachment"]
            for number in range(10):
                piece = {"start": number * MIB // 2, "data": PIECE, "more": number < 9}
                await link.ask("fetched", attachment=attachment, **piece)
    assert Counter(request["channel"] for request in agent.requests) == {"a": 5, "b": 5}
    gate.opened.set()
    await dispatcher.idle()
    assert (gate.most, len(agent.requests)) == (10, 120)


@pytest.mark.long
async def test_many_large_answers_and_their_files(dispatcher, agent):
    """Together they have 1,200 MiB, in 100 files each."""
    file = {"name": "a.pdf", "data": base64.b64encode(bytes(MIB // 4)).decode()}
    body = json.dumps({"attachments": [file] * 100}).encode()

    async def handler(_request):
        return web.Response(body=body)

    agent.handler, channel = handler, pager(abilities={"files": True})
    patient = resources.agent(http={"url": agent.url}, timeoutSeconds=600)
    await dispatcher.start(patient, channel, anyone("pager"), mebibytes=320)
    link = await dispatcher.link(channel)
    await link.hear([message(sender=number) for number in range(36)])
    await dispatcher.idle()
    files = Counter(frame["to"]["chat"] for frame in link.delivered if "file" in frame)
    assert list(files.values()) == [10] * 36
