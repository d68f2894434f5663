"""The credential page and the share page, as someone uses them on a phone."""

import re

import aiohttp
import pytest
from playwright.async_api import expect

from tests.browser.chromium import PHONE
from tests.browser.gestures import centre
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def credential_page(world, tabs, text="As?"):
    line = await world.connect()
    world.asks({"id": "as", "kind": "credential", "text": text, "options": ["bank", "mail"]})
    line.alice.write("log in")
    [message] = await eventually(lambda: line.alice.sent)
    path = re.search(r"/credentials/[-\w]+", str(message.wire()))[0]
    return line, await tabs.open(world.rig.replicas[0].pages_url + path, **PHONE)


async def post(url, fields):
    async with aiohttp.request("POST", url, data=fields) as response:
        return response.status, await response.text()


async def test_a_form_that_is_sent_twice_succeeds_and_tells_nobody_else(world, tabs):
    line, page = await credential_page(world, tabs)
    await page.get_by_role("radio", name="mail").check()
    own = await page.locator("[name=nonce]").first.get_attribute("value")
    other = await tabs.open(page.url)
    others = await other.locator("[name=nonce]").first.get_attribute("value")

    # A second tap drops the answer to the first, whose form has already been accepted.
    assert (await post(page.url, {"nonce": own, "entry": "1"}))[0] == 200
    await page.touchscreen.tap(*await centre(page.get_by_role("button", name="Use this entry")))
    await expect(page.get_by_text("The agent may use “mail”")).to_be_visible()

    unknown = await post(f"{page.url}x", {"entry": "1"})
    assert unknown[0] == 404
    for fields in (
        {"nonce": own, "entry": "0"},
        {"nonce": own, "entry": "none"},
        {"nonce": others, "entry": "1"},
        {"entry": "1"},
    ):
        assert await post(page.url, fields) == unknown
    await world.rig.database.query("UPDATE prompts SET closed_at = now() - interval '6 minutes'")
    assert await post(page.url, {"nonce": own, "entry": "1"}) == unknown
    await line.settled()
    assert (line.alice.texts[-1], len(world.agent.requests)) == ("Got ['mail']", 2)


async def test_the_credential_page_renders_its_question(world, tabs):
    _, page = await credential_page(world, tabs, "Log in to **the bank** as `<b>`?")
    await expect(page.get_by_role("article")).to_have_text("Log in to the bank as <b>?")
    await expect(page.get_by_role("article").get_by_role("strong")).to_have_text("the bank")


async def test_urls_on_the_share_page_are_links(world, tabs):
    line = await world.connect()
    text = (
        "See https://a.example/x_y_z?a=1&b=2. (Or https://b.example/Go_(game)), not"
        ' `https://c.example` [https://d.example](https://e.example) https://f.example/"onx="1 <i>'
    )
    line.alice.write(text)
    await line.settled()
    [conversation] = await world.api.items("/conversations")
    page = await tabs.open(await world.share_link(conversation, f"re: {text}"))
    targets = "(all) => all.map((it) => it.getAttribute('href'))"
    assert await page.locator("article a").evaluate_all(targets) == [
        "https://a.example/x_y_z?a=1&b=2",
        "https://b.example/Go_(game)",
        "https://e.example",
        'https://f.example/"onx="1',
    ]
    await page.get_by_text("Earlier in this conversation").click()
    await expect(page.locator("blockquote a").first).to_have_text("https://a.example/x_y_z?a=1&b=2")
    await expect(page.locator("i, [onx]")).to_have_count(0)
