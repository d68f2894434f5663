"""Names in the list of conversations, and the search."""

import pytest
from playwright.async_api import expect

from tests.emulators.telegram import Person
from tests.support.conversing import address
from tests.support.line import BOB

pytestmark = pytest.mark.asyncio(loop_scope="session")

MARIA = Person("María González", id=5_000_000_039)


@pytest.fixture
def talk(world):
    """Maria writes directly, and she and Bob in a group that has a route."""

    async def talk():
        route = {"name": "teams", "match": {"conversationTypes": ["Group"]}}
        line = await world.connect(
            pairing={"addresses": [address(MARIA), address(BOB)]},
            routes=[route | {"agentRef": {"name": "assistant"}}],
        )
        line.bot.direct_chat(MARIA).write("Where is my **parcel**?")
        group = line.bot.create_group()
        group.title = "<b>Ops</b> room"
        for sender in (MARIA, BOB):
            group.write(f"@{line.bot.username} status", sender=sender)
        await line.settled()

    return talk


async def test_people_and_groups_are_listed_and_found_by_name(world, tabs, console, talk):
    tabs.expect_errors("status of 404")  # The open conversation is erased.
    await talk()
    page = await console("conversations")
    entries = page.get_by_role("navigation", name="Conversations").get_by_role("link")
    direct, group = entries.filter(has_text="María"), entries.filter(has_text="<b>Ops</b> room")
    await expect(direct.locator(".preview")).to_have_text("re: Where is my parcel?")
    await expect(group).to_contain_text("telegram, route teams · assistant")

    people = page.get_by_role("region", name="People and groups")
    for typed, count in (("Maria Gonzalez", 2), ("\tops ", 1), ('"&! (', 0), ("500 000 0039", 2)):
        await page.get_by_role("searchbox").fill(typed)
        await expect(people.get_by_role("link")).to_have_count(count)
        await expect(people.get_by_text("Loading")).to_be_hidden()
    await expect(page.get_by_role("searchbox")).to_be_focused()
    await direct.click()
    await expect(page.get_by_role("heading", name="María González")).to_be_visible()
    await world.api.request("DELETE", f"/addresses/{address(MARIA)}")
    await page.get_by_role("searchbox").clear()
    await expect(entries).to_have_count(1)
    await expect(direct).to_be_hidden()


async def test_without_the_right_to_read_messages_only_names_show(world, console, talk):
    await talk()
    token = world.rig.access.issue("clerk", ("default", "list", "conversations"))
    page = await console("conversations", token=token)
    await expect(page.get_by_role("link", name="María González")).to_be_visible()
    await expect(page.get_by_text("parcel")).to_be_hidden()
    await page.get_by_role("searchbox", name="Search names", exact=True).fill("parcel")
    await expect(page.get_by_text("No name or address matches")).to_be_visible()
    await expect(page.get_by_text("Messages found")).to_be_hidden()


async def test_a_match_leads_to_its_message_and_from_there_to_the_latest(world, console):
    for number in range(130):
        await world.tool("chat_send", text="The crème brûlée" if number == 60 else f"note {number}")
    page = await console("conversations")
    await page.get_by_role("searchbox").fill("CREME")
    await page.locator("mark", has_text="crème").click()
    await expect(page.locator(".found .bubble")).to_have_text("The crème brûlée")
    await expect(page.locator(".found")).to_be_in_viewport(ratio=1)
    await expect(page.get_by_role("searchbox")).to_have_value("CREME")

    bubbles = page.locator(".bubble")
    await expect(bubbles.last).to_have_text("note 80")
    await page.get_by_role("button", name="Show later messages").click()
    await expect(bubbles.last).to_have_text("note 100")
    await expect(bubbles.first).to_have_text("note 31")
    await expect(bubbles.filter(has_text="note 80")).to_be_in_viewport()
    await page.get_by_role("button", name="Go to the latest").click()
    await expect(bubbles.filter(has_text="note 129")).to_be_in_viewport()
