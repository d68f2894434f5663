"""What a model, an MCP server and an A2A agent can make a dispatcher do."""

import pytest
from aiohttp import web

from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.emulators.serving import Emulator
from tests.integration.limits.capped import message, pager
from tests.support import resources

pytestmark = pytest.mark.long

MIB = 2**20
WITH_LIBRARIES = 384  # MiB. An Agent's are loaded once the dispatcher is under its cap.


class Endless(Emulator):
    async def _handle(self, request):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        while True:
            await response.write(b" " * 2**16)


async def test_requests_calls_approvals_pages_and_a_replys_length(dispatcher):
    async def replies(*steps):
        for record in (link.delivered, model.requests, server.calls):
            record.clear()
        model.script(*steps)
        await link.hear([message()])
        await dispatcher.idle()
        return [frame["text"] for frame in link.delivered]

    async def fails(*steps):
        (reply,) = await replies(*steps)
        return reply.startswith("Sorry")

    async with FakeModel() as model, ToolServer() as server:
        server.tool(lambda: "a", "status")
        server.tool(lambda: "a" * 2 * MIB, "report")
        server.tool(lambda: "a", "deploy")
        spec = model.spec(mcpServers=[server.spec(requireApproval=["deploy"])])
        channel = pager(abilities={"buttons": True})
        await dispatcher.start(resources.agent(model=spec), channel, mebibytes=WITH_LIBRARIES)
        link = await dispatcher.link(channel)

        assert await replies(*[call("status")] * 24, "Done") == ["Done"]
        assert await replies([call("status")] * 64, "Done") == ["Done"]
        assert len(server.calls) == 64
        for too_many in (65, 6400):
            assert await fails([call("status")] * too_many)
            assert server.calls == []

        assert await replies(call("report"), "Done") == ["Done"]
        assert model.requests[-1].results == ["a" * 99_999 + "…"]
        assert await replies("a" * 100_000) == ["a" * 100_000]
        assert await replies("a" * 10 * MIB) == ["a" * 99_999 + "…"]

        for server.pages in (21, 10**9):
            assert await fails()
        server.pages = 20
        assert await replies("Done") == ["Done"]

        model.handler = lambda _: call("status")
        assert await fails()
        assert len(model.requests) == 25

        await replies([call("deploy")] * 64)
        assert sum(bool(frame["buttons"]) for frame in link.delivered) == 16
        assert server.calls == []


@pytest.mark.parametrize(("who", "mebibytes"), [("model", 16), ("server", 16), ("a2a", 66)])
async def test_an_answer_without_end(dispatcher, who, mebibytes):
    async with FakeModel() as model, Endless() as endless:
        spec = {
            "model": {"model": model.spec(baseUrl=endless.url)},
            "server": {"model": model.spec(mcpServers=[{"name": "tools", "url": endless.url}])},
            "a2a": {"a2a": {"url": endless.url}},
        }[who]
        channel = pager()
        await dispatcher.start(resources.agent(**spec), channel, mebibytes=WITH_LIBRARIES)
        link = await dispatcher.link(channel)
        await link.hear([message()])
        await dispatcher.idle()
    assert link.delivered[0]["text"].startswith("Sorry")
    assert f"sent over {mebibytes * MIB} bytes in one turn" in dispatcher.log
