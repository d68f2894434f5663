"""The page for access, and how the console names those who call the API."""

import pytest
from playwright.async_api import expect

from tests.emulators.telegram import Person
from tests.support import resources
from tests.support.conversing import DEPLOY
from tests.support.line import shows

pytestmark = pytest.mark.asyncio(loop_scope="session")

GRANTED = "You may now talk to me. Please send your message again."
MARKUP = "<img src=x onerror=alert(1)>"


def region(page, name):
    return page.get_by_role("region", name=name)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def two_ask(world):
    line = await world.connect(strangers="Ask")
    chats = [line.bot.direct_chat(Person(name, id=n)) for n, name in ((7, MARKUP), (8, "Eve"))]
    for chat in chats:
        chat.write("hello")
        await line.settled()
    return chats


async def test_a_request_is_allowed_once_and_its_grant_is_revoked(world, console):
    first, _ = await two_ask(world)
    page = await console("access")
    await expect(page.get_by_role("link", name="Access")).to_contain_text("2")
    await expect(region(page, "Requests").locator("strong")).to_have_text([MARKUP, "Eve"])

    box = await button(page, "Allow telegram:7 on telegram").bounding_box()
    for count in (1, 2):
        await page.mouse.move(box["x"] + 10, box["y"] + 10)
        await page.mouse.down(click_count=count)
        await page.mouse.up(click_count=count)
        await expect(region(page, "Requests").locator("strong")).to_have_text(["Eve"])
    await shows(first, GRANTED)
    await expect(region(page, "Grants").locator("li")).to_have_text(
        [f"{MARKUP}telegram:7 · telegram · allowed just now by adaRevoke…"]
    )

    await button(page, "Revoke telegram:7 on telegram").click()
    await button(page, "Revoke").click()
    await expect(region(page, "Grants")).to_contain_text("Nobody has a grant")
    assert [it["name"] for it in await world.api.items("/accessrequests")] == ["Eve"]


async def test_a_denied_person_can_be_let_ask_again(world, console):
    _, eve = await two_ask(world)
    page = await console("access")
    await button(page, "Deny telegram:8 on telegram").click()
    await button(page, "Let telegram:8 ask again on telegram").click()
    await expect(region(page, "Denied")).to_have_count(0)
    eve.write("please")
    await expect(region(page, "Requests")).to_contain_text("Eve")
    assert eve.texts == []


async def test_each_rule_is_shown_with_its_own_faults(world, console):
    await world.connect()
    selector = {"matchLabels": {"circle": "family"}}
    world.rig.apply(
        resources.policy(
            {"from": {"groups": ["slack:team/T012"], "contactSelector": selector}},
            {"effect": "Deny", "from": {"contacts": ["eve"]}, "channels": ["telegram"]},
        )
    )
    page = await console("access", token=world.token("support"))
    allow, deny = (region(page, "Rules").locator("li").nth(n) for n in (0, 1))
    await expect(allow).to_contain_text(
        "Members of slack:team/T012; Contacts with circle=family may talk to the Agent"
    )
    await expect(deny).to_contain_text("Contacts eve may not talk to the Agent")
    await expect(deny.get_by_role("alert")).to_contain_text('There is no Contact "eve"')
    await expect(allow).not_to_contain_text("eve")
    await expect(region(page, "Requests")).to_contain_text("takes the right list accessrequests")


async def test_the_local_owner_is_named_and_a_chat_learns_no_user_name(world, console):
    line = await world.connect()
    world.asks(DEPLOY)
    line.alice.write("go")
    page = await console("waiting", token=world.rig.access.issue("local", (None, None, None)))
    await button(page, "Approve").click()
    await shows(line.alice, "Deploy?\n\n✅ Approved by the owner", "Got [True]")

    written = await world.rig.client("local").post("/agents/assistant/chat", {"text": "go"})
    await expect(page.get_by_role("main")).to_contain_text("assistant asks Owner")
    for place in ("approvals", f"conversations/{written['conversation']}"):
        await page.goto(f"{world.api.origin}/console/#/default/{place}")
        await expect(page.get_by_role("main")).to_contain_text("Owner")
        await expect(page.locator("body")).not_to_contain_text("local")
