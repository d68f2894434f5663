"""Conversations, what waits, and dead letters."""

import pytest
from playwright.async_api import expect

from tests.support.line import ALICE, shows

pytestmark = pytest.mark.asyncio(loop_scope="session")

SESSION = f"telegram:{ALICE.id}"


async def test_conversations_come_live_by_space_and_can_be_archived(world, console):
    home, work = await world.connect(space="home"), await world.connect("job", space="work")
    page = await console("conversations")
    await expect(page.get_by_text("No conversations yet")).to_be_visible()
    home.alice.write("dinner")
    work.bob.write("budget")
    spaces = page.get_by_role("heading", name="Space ")
    await expect(spaces).to_have_text(["Space home", "Space work"])
    await page.get_by_role("combobox", name="Space", exact=True).select_option("home")
    await expect(spaces).to_have_text(["Space home"])

    await page.get_by_role("link", name="Alice").click()
    await expect(page.locator(".bubble")).to_have_text(["dinner", "re: dinner"])
    await page.get_by_role("button", name="Archive").click()
    await page.get_by_role("dialog").get_by_role("button", name="Archive").click()
    await expect(page.get_by_text("Nothing matches")).to_be_visible()
    await page.get_by_role("checkbox", name="Archived").check()
    await expect(page.get_by_role("link", name="Alice")).to_be_visible()


async def test_a_reply_is_pending_then_refused_and_sent_by_a_replay(world, console):
    line = await world.connect()
    await line.pod.stop()
    await world.tool("telegram_send", text="Good morning")
    page = await console("conversations")
    await page.get_by_role("link", name=SESSION).click()
    delivery = page.locator(".delivery")
    await expect(delivery).to_have_text("Pending")
    line.alice.block()
    line.start_pod()
    await expect(delivery).to_contain_text("Refused: Telegram answered")

    await delivery.click()
    await expect(page.get_by_role("listitem")).to_contain_text("blocked by the user")
    line.alice.unblock()
    await page.get_by_role("button", name="Replay").click()
    await expect(page.get_by_text("No dead letters")).to_be_visible()
    await shows(line.alice, "Good morning")
    await page.go_back()
    await expect(delivery).to_have_text("Sent")


async def test_a_long_transcript_pages_back_and_holds_the_readers_place(world, console):
    texts = [f"note {number}" for number in range(110)]
    for text in texts:
        await world.tool("chat_send", text=text)
    page = await console("chat/assistant")
    bubbles, earlier = page.locator(".bubble"), page.get_by_role("button", name="Show earlier")
    await expect(bubbles).to_have_text(texts[-50:])
    await expect(bubbles.last).to_be_in_viewport()
    await earlier.click()
    await expect(bubbles).to_have_text(texts[-100:])
    reading = page.get_by_text("note 60", exact=True)
    await expect(reading).to_be_in_viewport()

    before = (await reading.bounding_box())["y"]
    await world.tool("chat_send", text="news")
    await expect(bubbles).to_have_text([*texts[-100:], "news"])
    assert (await reading.bounding_box())["y"] == pytest.approx(before, abs=2)
    await earlier.click()
    await expect(bubbles).to_have_text([*texts, "news"])
    await expect(earlier).to_be_hidden()


async def test_a_watch_that_names_only_a_sender_has_a_title(world, console):
    await world.connect()
    await world.tool("await_signal", addresses=["sms:72975"])
    page = await console("waiting")
    watch = page.get_by_role("listitem")
    await expect(watch.get_by_role("strong")).to_have_text("Any message")
    await expect(watch).to_contain_text("from sms:72975")


async def test_a_channels_prompt_is_answered_and_a_watch_cancelled(world, console):
    line = await world.connect()
    world.asks({"id": "where", "kind": "choice", "text": "Where?", "options": ["eu", "us"]})
    watch = await world.tool("await_signal", instructions="The parcel's number")
    page = await console("waiting")
    await expect(page.get_by_text("No open prompts")).to_be_visible()
    line.alice.write("ship it")
    await expect(page.get_by_role("link", name="Waiting 1 open")).to_be_visible()
    await expect(page.get_by_role("group")).to_contain_text(
        f"assistant asks Alice ({SESSION}) on telegram"
    )
    await page.get_by_role("button", name="Decline").click()
    await expect(page.get_by_text("No open prompts")).to_be_visible()
    await line.settled()
    assert line.alice.texts[-1] == "Got [None]"

    await expect(page.get_by_role("listitem")).to_contain_text("The parcel's number")
    await page.get_by_role("button", name="Cancel…").click()
    await page.get_by_role("button", name="Cancel watch").click()
    await expect(page.get_by_text("No open watches")).to_be_visible()
    assert (await world.api.get(f"/agents/assistant/watches/{watch['id']}"))["state"] == "Cancelled"
