"""Dead letters and failed turns, one at a time and all at once."""

import pytest
from playwright.async_api import expect

from tests.browser.gestures import at_rest, double_click
from tests.support.line import ALICE, BOB, shows
from tests.support.turn_records import give_up

pytestmark = pytest.mark.asyncio(loop_scope="session")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def refuse(world, line, texts):
    line.alice.block()
    for text in texts:
        await world.tool("telegram_send", text=text, session=f"telegram:{ALICE.id}")
    await line.settled()
    line.alice.unblock()


async def test_sixty_dead_letters_name_their_recipient_and_are_replayed_in_order(world, console):
    line = await world.connect()
    line.alice.write("hello")
    await line.settled()
    await refuse(world, line, texts := [f"note {number}" for number in range(60)])
    page = await console("dead-letters")
    rows = page.get_by_role("listitem")
    await expect(rows.first).to_contain_text("To Alice")

    await double_click(rows.first.get_by_role("button", name="Replay"))
    await at_rest(page)
    await line.settled()
    await shows(line.alice, "re: hello", texts[59])
    await rows.first.get_by_role("button", name="Dismiss").click()
    await button(page, "Dismiss dead letter").click()
    await button(page, "Replay all…").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Replay 58 dead letters?")
    await button(page, "Replay").click()
    await expect(page.get_by_text("No dead letters")).to_be_visible()
    await line.settled()
    await shows(line.alice, "re: hello", texts[59], *texts[:58])


async def test_dismissing_all_spares_a_letter_that_came_after_the_question(world, console):
    line = await world.connect()
    line.alice.write("hello")
    await line.settled()
    await refuse(world, line, ["one", "two"])
    page = await console("dead-letters", token=world.token("support"))
    rows = page.get_by_role("listitem")
    await expect(rows.first).to_contain_text(f"To telegram:{ALICE.id}")
    await expect(rows.first).not_to_contain_text("Alice")
    await button(page, "Dismiss all…").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Dismiss 2 dead letters?")
    line.bob.block()
    await world.tool("telegram_send", text="late", session=f"telegram:{BOB.id}")
    await line.settled()
    await page.get_by_role("dialog").get_by_role("button", name="Dismiss").click()
    await expect(rows.locator("strong")).to_have_text([f"To telegram:{BOB.id}"])


async def test_failed_turns_are_dismissed_and_replayed_in_order(world, console):
    line = await world.connect()
    turns = [await give_up(line, world.agent, text) for text in ("one", "two", "three")]
    notices = list(line.alice.texts)
    page = await console("dead-letters")
    await page.get_by_role("link", name="Failed turns").click()
    await button(page, f"Dismiss turn {turns[1]}").click()
    await button(page, "Dismiss failed turn").click()
    await button(page, "Replay all…").click()
    await button(page, "Replay").click()
    await expect(page.get_by_text("No failed turns")).to_be_visible()
    await shows(line.alice, *notices, "re: one", "re: three")
