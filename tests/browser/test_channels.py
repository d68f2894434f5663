"""The list of Channels, and a Channel's page."""

import pytest
from playwright.async_api import expect

from tests.browser.chromium import PHONE
from tests.browser.gestures import at_rest
from tests.conformance.platforms.voice import Voice
from tests.conformance.platforms.whatsapp_personal import WhatsAppPersonal
from tests.support import resources
from tests.support.line import ALICE, BOB, UNPAIRED
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")

ARGO = {"argocd.argoproj.io/tracking-id": "bots"}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_channel_is_paired_from_its_page_and_unpaired_again(world, console):
    page = await console()
    line = await world.connect(**UNPAIRED)
    row = page.get_by_role("listitem")
    await expect(row).to_contain_text("PairingSend the pairing code to @telegram_bot")
    await expect(row).not_to_contain_text("Connected")
    await row.click()
    step, status = (page.get_by_role("region", name=it) for it in ("Next step", "Status"))
    await expect(step).to_contain_text(code := await line.code())
    assert (await step.bounding_box())["y"] < (await status.bounding_box())["y"]
    assert await step.get_by_role("img").evaluate("(it) => it.decode().then(() => it.width)")

    line.alice.write(code)
    await expect(status).to_contain_text("Connected as @telegram_bot")
    await button(page, "Pair another address").click()
    line.bob.write(await step.locator(".code").inner_text())
    paired = page.get_by_role("region", name="Paired addresses").locator("code")
    await expect(paired).to_have_text([f"telegram:{ALICE.id}", f"telegram:{BOB.id}"])
    await button(page, f"Unpair telegram:{ALICE.id}").click()
    await button(page, "Unpair").click()
    await expect(paired).to_have_text([f"telegram:{BOB.id}"])


async def test_a_device_is_scanned_and_a_number_is_called(world, console):
    whatsapp, channel = await world.set_up(WhatsAppPersonal)
    await world.set_up(Voice)
    page = await console("channels/whatsapp-personal")
    step = page.get_by_role("region", name="Next step")
    await expect(step.get_by_role("img", name="QR code that links the device")).to_be_visible()
    await whatsapp.scan((await eventually(lambda: world.rig.pairing(channel))).qr)
    await expect(step).to_contain_text("Send this code to")

    await page.get_by_role("main").get_by_role("link", name="Channels").click()
    await page.get_by_role("link", name="Call +15555550100 with the pairing code").click()
    await expect(step).to_contain_text("say or key this code")


async def test_a_failure_is_explained_and_the_buttons_act(world, console):
    line = await world.connect(retry={"maxRetries": 0})
    page = await console("channels/telegram")
    status = page.get_by_role("region", name="Status")
    with world.telegram.outage():
        await expect(status.get_by_role("alert")).to_contain_text("RetriesExhausted")
    await button(page, "Retry").click()
    await expect(status).to_contain_text("Connected as")

    await button(page, "Disable").press("Enter")
    await expect(status).to_contain_text("Disconnected")
    await expect(button(page, "Enable")).to_be_focused()
    assert not world.spec(line).enabled
    await at_rest(page)
    await page.keyboard.press("Enter")
    await eventually(lambda: world.spec(line).enabled)


async def test_a_form_outlives_polls_and_saves_only_what_was_touched(world, console):
    line = await world.connect(retry={"maxRetries": 7})
    page = await console("channels/telegram")
    first, longest, most = map(page.get_by_label, ("First wait", "Longest wait", "Most retries"))
    await expect(first).to_have_accessible_description("Inherited: 20")
    await expect(most).to_have_accessible_description("Overrides no limit")

    await page.get_by_role("radio", name="Signal").check()
    await longest.press_sequentially("60 00")
    await longest.press("Home")
    await world.api.request("PATCH", "/channels/telegram", {"retry": {"maxRetries": 9}})
    await expect(most).to_have_value("9")
    await page.keyboard.type("1")
    await expect(longest).to_have_value("160 00")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Settings saved")).to_be_visible()
    spec = world.spec(line)
    assert (spec.mode, spec.retry.to_wire()) == ("Signal", {"maxBackoffMs": 16000, "maxRetries": 9})

    await most.fill("")
    await first.fill("soon")
    await button(page, "Save").click()
    await expect(first).to_be_focused()
    await expect(first).to_have_accessible_description("Give a whole number from 1 to 86,400,000")
    await first.fill("20,000")
    await button(page, "Save").click()
    await expect(page.get_by_text("than the longest wait, which is 16,000")).to_be_visible()
    await first.fill("2,000")
    await button(page, "Save").click()
    wanted = {"initialBackoffMs": 2000, "maxBackoffMs": 16000}
    await eventually(lambda: world.spec(line).retry.to_wire() == wanted)
    await expect(most).to_have_accessible_description("Inherited: no limit")


@pytest.mark.parametrize(
    ("policy", "tick", "told", "final"),
    [("DeleteSpace", False, "are kept", "Retain"), ("Retain", True, "goes too", "DeleteSpace")],
)
async def test_deleting_warns_of_gitops_and_only_the_box_takes_the_space(
    world, tabs, console, policy, tick, told, final
):
    tabs.expect_errors("status of 404")  # A poll can cross the deletion.
    world.rig.apply(resources.channel(annotations=ARGO, deletionPolicy=policy, space="home"))
    deleted, delete = [], world.rig.cluster.delete_channel
    world.rig.cluster.delete_channel = lambda it: deleted.append(it) or delete(it)
    page = await console("channels/telegram", **PHONE)
    await expect(page.get_by_text("Argo CD manages this Channel")).to_be_visible()
    dialog = page.get_by_role("dialog", name="Delete telegram?")
    box = dialog.get_by_role("checkbox", name="Also delete the space home with all its chats")
    await button(page, "Delete…").press("Enter")
    await expect(dialog).to_contain_text("Argo CD manages this Channel")
    await box.check()
    await page.keyboard.press("Escape")
    await expect(button(page, "Delete…")).to_be_focused()

    await page.keyboard.press("Enter")
    await expect(box).not_to_be_checked()
    await box.set_checked(tick)
    await button(page, "Delete Channel").click()
    await expect(page.get_by_text("No Channels in default")).to_be_visible()
    await expect(page.get_by_role("status", name="Notifications")).to_contain_text(told)
    assert [it.spec.deletion_policy for it in deleted] == [final]


async def test_the_keyboard_keeps_its_place_while_the_list_changes(world, console):
    going, staying = (world.rig.apply(resources.channel(name)) for name in ("b", "c"))
    page = await console()
    names = page.get_by_role("listitem").locator("strong")
    await expect(names).to_have_text(["b", "c"])
    await page.keyboard.press("Tab")
    await expect(button(page, "Skip to content")).to_be_focused()
    for key in ("Enter", "Tab", "Tab", "Tab"):
        await page.keyboard.press(key)
    world.rig.apply(resources.channel("a"))
    world.rig.delete(going)
    await expect(names).to_have_text(["a", "c"])
    await expect(page.get_by_role("listitem").last.get_by_role("link")).to_be_focused()
    world.rig.delete(staying)
    await expect(page.get_by_role("main")).to_be_focused()
