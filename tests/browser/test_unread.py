"""Unread messages stay unread until they are seen, and drafts stay until they are sent."""

import pytest
from playwright.async_api import expect

from tests.browser.test_chat import bubbles
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")

TALL = "\n\n".join(["line"] * 12)


async def has_unread(world, *counts):
    async def counted():
        [chat] = await world.api.items("/conversations")
        return chat["unread"] in counts

    await eventually(counted)


async def test_an_unread_chat_is_not_crowded_out(world, console):
    await world.tool("chat_send", text="The report is ready", session="reports")
    await world.rig.database.query(
        """
        INSERT INTO conversations (channel_id, space, session)
        SELECT channel_id, space, later FROM conversations, generate_series(1, 101) AS number,
            unnest(ARRAY[NULL, 'cli:' || number]) AS later
        """
    )
    page = await console("chat")
    await expect(page.get_by_role("link", name="Chat 1 unread")).to_be_visible()
    await page.get_by_role("link", name="reports 1 unread").click()
    await expect(bubbles(page)).to_have_text(["The report is ready"])


async def test_a_message_is_read_only_once_it_has_been_on_the_screen(world, console):
    for number in range(5):
        await world.tool("chat_send", text=f"note {number}\n\n{TALL}")
    page = await console("chat/assistant")
    await expect(page.get_by_text("note 0")).to_be_in_viewport()
    await has_unread(world, 3, 4)  # One or two of them fit on the screen.
    await page.get_by_role("button", name="Mark as read").click()
    await has_unread(world, 0)

    await world.tool("chat_send", text="news")
    await expect(bubbles(page).last).to_have_text("news")
    await expect(page.get_by_role("link", name="Chat 1 unread")).to_be_visible()
    await expect(bubbles(page).last).not_to_be_in_viewport()
    await has_unread(world, 1)
    await page.get_by_role("button", name="1 unread message").click()
    await expect(bubbles(page).last).to_be_in_viewport()
    await has_unread(world, 0)


async def test_unread_messages_before_the_loaded_ones_stay_unread(world, console):
    for number in range(80):
        await world.tool("chat_send", text=f"note {number}.")
    page = await console("chat/assistant")
    await expect(page.get_by_text("note 79.")).to_be_in_viewport()
    jump = page.get_by_role("button", name="unread messages")
    await expect(jump).to_be_visible()
    await has_unread(world, 80)
    await jump.click()
    await expect(page.get_by_text("note 0.")).to_be_in_viewport()
    await has_unread(world, *range(60, 80))


async def test_a_draft_outlasts_a_reload_and_not_signing_out(world, console):
    page = await console("chat/assistant")
    box = page.get_by_label("Message assistant")
    await box.fill("half a\nthought")
    file = {"name": "plan.txt", "mimeType": "text/plain", "buffer": b"plan"}
    await page.locator("[type=file]").set_input_files(file)
    await page.reload()
    await expect(box).to_have_value("half a\nthought")
    await expect(page.get_by_text("Attach plan.txt again")).to_be_visible()

    await page.get_by_role("button", name="Sign out").click()
    await expect(box).to_be_hidden()
    assert await page.evaluate("sessionStorage.length + localStorage.length") == 0
    await page.goto(world.link(world.token()))
    await page.get_by_role("link", name="Chat").click()
    await page.get_by_role("link", name="assistant").click()
    await expect(box).to_have_value("")
    await box.fill("sent")
    await box.press("Enter")
    await expect(box).to_have_value("")
    await page.reload()
    await expect(bubbles(page).first).to_have_text("sent")
    await expect(box).to_have_value("")
