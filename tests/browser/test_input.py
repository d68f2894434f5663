"""One gesture is one action, the keyboard keeps its place, and notifications are rendered."""

import pytest
from playwright.async_api import expect

from tests.browser.chromium import DESKTOP, PHONE
from tests.browser.gestures import at_rest, centre, double_click, double_tap, twice
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def writes(page):
    """Collects the requests with which the page changes something."""
    made = []
    page.on("request", lambda it: it.method != "GET" and "/api/" in it.url and made.append(it))
    return made


async def two_approvals(world, console, **options):
    world.asks(
        {"id": "deploy", "kind": "approval", "text": "Deploy?"},
        {"id": "drop", "kind": "approval", "text": "Drop the table?"},
    )
    await world.api.post("/agents/assistant/chat", {"text": "go"})
    page = await console("waiting", **options)
    await expect(button(page, "Approve")).to_have_count(2)
    return page


@pytest.mark.parametrize(
    ("gesture", "device", "apart"),
    [(double_click, DESKTOP, 0.1), (double_click, DESKTOP, 0.5), (double_tap, PHONE, 0.3)],
)
async def test_a_double_click_approves_one_prompt(world, console, gesture, device, apart):
    page = await two_approvals(world, console, **device)
    made = writes(page)
    await gesture(button(page, "Approve").first, apart)
    await at_rest(page)
    assert len(made) == 1
    await button(page, "Deny").click()
    await eventually(lambda: len(world.agent.requests) == 2)
    assert [it["value"] for it in world.agent.requests[-1]["answers"]] == [True, False]


async def test_a_prompt_that_moves_under_the_pointer_is_not_approved(world, console):
    page = await two_approvals(world, console)
    made = writes(page)
    point = await centre(button(page, "Approve").first)
    first, _ = await world.api.items("/prompts")
    await world.api.post(f"/prompts/{first['id']}/answer", {"value": True})
    await page.evaluate("""() => new Promise(function look(resolve) {
        if (document.querySelectorAll(".prompt").length === 1) resolve();
        else requestAnimationFrame(() => look(resolve));
    })""")
    await page.mouse.click(*point)
    await at_rest(page)
    assert made == []
    await page.mouse.click(*point)
    await expect(page.get_by_text("No open prompts")).to_be_visible()


async def click_twice(target):
    await double_click(target)


async def press_enter_twice(target):
    await target.focus()
    await twice(lambda: target.page.keyboard.press("Enter"), 0.3)


async def hold_enter(target):
    """A keyboard may wait for most of a second before it begins to repeat."""
    await target.focus()
    await twice(lambda: target.page.keyboard.down("Enter"), 0.9)
    await target.page.keyboard.up("Enter")


@pytest.mark.parametrize("gesture", [click_twice, press_enter_twice, hold_enter])
async def test_a_repeat_neither_undoes_an_action_nor_confirms_a_dialog(world, console, gesture):
    line = await world.connect()
    page = await console("channels/telegram")
    made = writes(page)
    await gesture(button(page, "Disable"))
    await at_rest(page)
    assert not world.spec(line).enabled
    await gesture(button(page, "Delete…"))
    await at_rest(page)
    await expect(page.get_by_role("dialog")).to_be_visible()
    assert [it.method for it in made] == ["PATCH"]


async def test_a_dialog_that_opens_under_the_second_click_is_not_confirmed(world, console):
    await world.connect()
    await world.tool("await_signal", instructions="The parcel's number")
    page = await console("waiting")
    made = writes(page)
    opener, confirm = button(page, "Cancel…"), button(page, "Cancel watch")
    await opener.click()
    x, y = await centre(confirm)
    await page.keyboard.press("Escape")
    place = f"position: fixed; left: {x}px; top: {y}px; translate: -50% -50%"
    await opener.evaluate("(it, place) => { it.style.cssText = place }", place)
    await double_click(opener)
    await at_rest(page)
    await expect(confirm).to_be_visible()
    assert made == []


async def test_the_focus_stays_in_the_list_when_a_dialog_removes_its_opener(world, console):
    await world.connect()
    await world.tool("await_signal", instructions="The parcel's number")
    page = await console("waiting")
    await button(page, "Cancel…").press("Enter")
    for key in ("Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.get_by_text("No open watches")).to_be_visible()
    await expect(page.get_by_role("region", name="Open watches")).to_be_focused()


async def test_a_notification_renders_the_start_of_its_markdown(world, tabs):
    page = await tabs.open(f"{world.api.origin}/console/")
    async with page.expect_response("**/events"):
        await page.goto(world.link(world.token()))
    await world.tool("chat_send", text=f"Run `<b>` now: **{'very ' * 100}urgent**\n\nThe end")
    toast = page.get_by_role("status", name="Notifications")
    await expect(toast.locator("code")).to_have_text("<b>")
    await expect(toast.locator("strong")).to_contain_text("very very")
    await expect(toast).to_contain_text("…")
    for absent in ("*", "`", "The end"):
        await expect(toast).not_to_contain_text(absent)
