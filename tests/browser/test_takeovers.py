"""A person takes over a conversation in the console."""

import pytest
from playwright.async_api import expect

from tests.support.line import shows
from tests.support.takeovers import JOINED, LEFT, take_over

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_request_is_announced_taken_answered_and_handed_back(world, console):
    line = await world.connect()
    line.alice.write("hi")
    await line.settled()
    page = await console("takeovers")
    await expect(page.get_by_text("Nobody is waiting for a person")).to_be_visible()
    conversation = world.agent.requests[0]["conversation"]
    await world.tool("request_takeover", reason="Wants a <b>refund</b>", conversation=conversation)
    await expect(page.get_by_role("link", name="An agent asks for a person")).to_be_visible()
    await expect(page.get_by_role("link", name="Takeovers 1 waiting")).to_be_visible()
    await page.get_by_role("main").get_by_role("link", name="Alice Wants a <b>refund</b>").click()

    controls = page.get_by_role("region", name="Takeover")
    await controls.get_by_role("button", name="Take over").dblclick(delay=150)
    line.alice.write("my order?")
    await expect(controls).to_contain_text("You have taken over. 1 message waits")
    await expect(page.locator(".bubble").filter(has_text="my order?")).to_be_visible()
    await controls.get_by_role("textbox").fill("It has shipped.")
    await page.keyboard.press("Enter")
    sent = page.locator(".message").filter(has_text="It has shipped.")
    await expect(sent).to_contain_text("Operator")
    await expect(controls).not_to_contain_text("waits")
    await controls.get_by_role("button", name="Hand back").dblclick(delay=150)
    await expect(controls).to_contain_text("The agent answers here.")
    await line.settled()
    await shows(line.alice, "re: hi", JOINED, "It has shipped.", LEFT)


async def test_taking_it_from_another_operator_asks_first(world, console):
    line = await world.connect()
    line.alice.write("hi")
    await line.settled()
    grace = await take_over(world.rig)
    page = await console(f"conversations/{grace.conversation}")
    controls = page.get_by_role("region", name="Takeover")
    await expect(controls).to_contain_text("grace has taken over.")
    await expect(controls.get_by_role("textbox")).to_have_count(0)
    await controls.get_by_role("button", name="Take over…").click()
    await page.get_by_role("dialog").get_by_role("button", name="Take over").click()
    await expect(controls.get_by_role("textbox")).to_be_visible()
    assert (await grace.say("Hello")).status == 409
