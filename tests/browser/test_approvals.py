"""The page of past approvals."""

from datetime import date

import pytest
from playwright.async_api import expect

from tests.support.conversing import DEPLOY, PAY, asking

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_approvals_say_who_asked_and_decided_and_can_be_filtered(world, console):
    line = await world.connect()
    page = await console("approvals")
    await expect(page.get_by_text("No past approvals")).to_be_visible()
    for chat, prompt, answer in ((line.alice, PAY, "yes"), (line.bob, DEPLOY, "no")):
        world.agent.handler = asking(prompt)
        for text in ("go", answer):
            chat.write(text)
            await line.settled()
    await page.reload()
    rows = page.get_by_role("main").get_by_role("listitem")
    await expect(rows).to_contain_text(["Denied by Bob", "Asked by Alice (telegram:4242)"])

    await page.get_by_label("Outcome").select_option("Approved")
    await page.get_by_label("Last day").fill(date.today().isoformat())  # noqa: DTZ011
    await page.get_by_role("button", name="Filter").click()
    await expect(rows).to_have_count(1)
    await expect(rows).to_contain_text("Pay?")
    await page.get_by_label("Decided by").fill(" telegram:4343 ")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="Clear the filters").click()
    await expect(rows).to_have_count(2)
