"""What a transcript says about each message's turn, and the turn's record."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.browser.test_chat import bubbles, say
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.support.conversing import hold
from tests.support.turn_records import reject, use_model

pytestmark = pytest.mark.asyncio(loop_scope="session")


def mine(page, text):
    return page.locator(".message.in").filter(has=page.get_by_text(text, exact=True))


@pytest.mark.parametrize("how", ["button", "command"])
async def test_stop_cancels_one_turn_and_each_state_shows_at_its_message(world, console, how):
    released = hold(world.agent)
    page = await console("chat/assistant")
    for text in ("first", "second", "third"):
        await say(page, text)
    await expect(mine(page, "first").locator("+ .message")).to_have_text("Thinking…")
    await expect(mine(page, "second")).to_contain_text("Waits for the earlier reply")
    await mine(page, "third").get_by_role("button", name="Withdraw").click()
    await expect(mine(page, "third")).to_contain_text("Cancelled")

    if how == "command":
        await say(page, "/cancel")
    else:
        box = await page.get_by_role("button", name="Stop").bounding_box()
        for _ in range(2):
            await page.mouse.click(box["x"] + 10, box["y"] + 10)
            await asyncio.sleep(0.3)
    await expect(mine(page, "second").locator("+ .message")).to_have_text("Thinking…")
    released.set()
    await expect(bubbles(page)).to_have_text(
        ["first", "Cancelled.", "second", "re: second", "third", "Cancelled."]
    )
    await expect(mine(page, "second").locator(".state")).to_have_count(0)


async def test_a_message_typed_during_a_prompt_says_that_it_waits(world, console):
    answer = world.agent.handler
    world.asks({"id": "go", "kind": "approval", "text": "Deploy?"})
    page = await console("chat/assistant")
    await say(page, "deploy")
    await expect(mine(page, "deploy").locator("+ * .prompt")).to_be_visible()
    for text in ("meanwhile", "and this"):
        await say(page, text)
        await expect(mine(page, text)).to_contain_text("Waits until the question is answered")
    await expect(mine(page, "deploy").locator("+ * .prompt")).to_be_visible()
    world.agent.handler = answer
    await page.get_by_role("button", name="Approve").click()
    await expect(bubbles(page).last).to_have_text("re: and this")
    await expect(page.locator(".state")).to_have_count(0)


async def test_a_reply_and_a_failure_notice_open_their_turns_record(world, console):
    world.agent.handler = reject
    page = await console("chat/assistant")
    await say(page, "hello")
    await page.locator(".message.out.control").get_by_role("button", name="Details").click()
    record = page.get_by_role("region", name="Turn record")
    [failed] = await world.api.items("/turns")
    await expect(record).to_contain_text(failed["failure"]["explanation"], ignore_case=True)
    await expect(record).to_contain_text(failed["reference"])
    await page.get_by_role("button", name="Details", expanded=True).click()

    async with FakeModel() as model, ToolServer() as server:
        server.tool(lambda: "<b>sunny</b>", "weather")
        await use_model(world.rig, model.spec(mcpServers=[server.spec(requireApproval=[])]))
        model.script(call("weather"), "It is sunny.")
        await say(page, "weather?")
        await page.locator(".message.out.text").get_by_role("button", name="Details").click()
    turn = (await world.api.items("/turns"))[0]
    tokens = f"{turn['inputTokens']:,} in, {turn['outputTokens']:,} out"
    for shown in ("Answered", turn["model"], tokens, "Endedafter "):
        await expect(record).to_contain_text(shown)
    await record.locator("summary", has_text="weather").click()
    await expect(record.get_by_text("<b>sunny</b>")).to_be_visible()
