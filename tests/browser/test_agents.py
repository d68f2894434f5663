"""The list of Agents, and an Agent's status and charts."""

import re

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support import resources
from tests.support.statistics import past_turns

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_fault_is_shown_with_its_cure_and_without_any_header_or_url(world, console):
    model = {
        "name": "openai:qwen3",
        "baseUrl": f"{world.agent.url}?key=marker",
        "headers": [{"name": "X-Key", "value": "marker"}],
        "secretRef": {"name": "absent"},
    }
    world.rig.apply(resources.agent("writer", model=model))
    route = {"name": "ops", "match": {"chats": ["1"]}, "agentRef": {"name": "writer"}}
    world.rig.apply(resources.channel(routes=[route]))
    page = await console("agents", token=world.token("support"))
    await expect(page.get_by_role("link", name="assistant")).to_contain_text("Answers on 1 Channel")
    await page.get_by_role("link", name="writer").click()
    status = page.get_by_role("region", name="Status")
    await expect(status).to_contain_text("Not ready")
    await expect(status.get_by_role("alert")).to_contain_text(re.compile("SecretMissing.*absent"))
    await expect(status).to_contain_text("openai:qwen3")
    await expect(page.get_by_text("No turns in this period")).to_be_visible()
    assert "marker" not in await page.content() + str(await world.api.items("/agents"))

    await status.get_by_role("link", name="telegram").click()
    routes = page.get_by_role("region", name="Routes").get_by_role("listitem")
    await expect(routes).to_have_text(
        ["opsin 1writerspace default", "Everything elseassistantspace default"]
    )


async def test_the_charts_follow_the_period_and_can_be_read_by_keyboard(world, console):
    line = await world.connect()
    line.alice.write("hello")
    await line.settled()

    async def refuse(_request):
        return web.Response(status=400)

    world.agent.handler = refuse
    line.alice.write("again")
    await line.settled()
    await past_turns(world.rig.database, 40, ago="3 days", latency_ms=2000, tokens=(100, 10))

    page = await console("agents/assistant", timezone_id="Asia/Tokyo")
    turns, tokens = (page.get_by_role("region", name=it, exact=True) for it in ("Turns", "Tokens"))
    await expect(turns).to_contain_text("Turns: 2")
    await expect(page.get_by_role("region", name="Failures")).to_contain_text("Failed turns: 1")
    causes = page.get_by_role("region", name="Why turns failed")
    await expect(causes).to_contain_text(re.compile("RequestRejected.+1 turn"))

    await page.get_by_label("Period").select_option("7d")
    await expect(turns).to_contain_text("Turns: 42")
    await expect(tokens).to_contain_text("Input tokens: 4,000Output tokens: 400")
    await expect(page.get_by_role("region", name="Latency")).to_contain_text("Median: 2 s")
    plot = turns.get_by_role("slider")
    for _ in range(3):
        await plot.press("ArrowLeft")
    await expect(plot).to_have_attribute("aria-valuetext", re.compile(", Turns: 40$"))
    await page.get_by_text("The same figures as a table").click()
    cells = page.get_by_role("row").nth(4).get_by_role("cell")
    await expect(cells).to_have_text(["40", "2 s", "2 s", "0", "4,000", "400"])
