"""Pairing codes, and the names of owners."""

import pytest
from playwright.async_api import expect

from tests.support import resources
from tests.support.line import ALICE, BOB, UNPAIRED, shows

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_words_cost_no_guess_and_a_locked_code_is_marked_and_renewed(world, console):
    line = await world.connect(**UNPAIRED)
    page = await console("channels/telegram")
    step = page.get_by_role("region", name="Next step")
    locked = await line.code()
    for text in ["hey there"] * 5 + ["A2AA-2AAA"] * 4:
        line.alice.write(text)
    await line.settled()
    assert (await world.api.get("/channels/telegram/pairing"))["waiting"]["lockedOut"] == 0
    await expect(step.get_by_role("link", name="Open the chat")).to_be_visible()

    line.alice.write("A2AA-2AAA")
    await expect(step).to_contain_text("no longer works for 1 sender")
    await expect(step.locator("s")).to_have_text(locked)
    await expect(step.locator("a, img")).to_have_count(0)

    await step.get_by_role("button", name="Get a new code").click()
    await expect(step).not_to_contain_text(locked)
    line.alice.write(await step.locator(".code").inner_text())
    await shows(line.alice, "You are paired.")


async def test_paired_addresses_have_names_and_dates(world, console):
    world.rig.apply(resources.contact("bob", f"telegram:{BOB.id}", displayName="<b>Robert</b>"))
    line = await world.connect(pairing={"addresses": [f"telegram:{BOB.id}"]})
    code = (await world.api.post("/channels/telegram/pairing"))["waiting"]["code"]
    line.bot.create_group().write(code, sender=ALICE)
    page = await console("channels/telegram")
    await expect(page.get_by_role("region", name="Paired addresses").locator("li")).to_have_text(
        [
            f"<b>Robert</b>telegram:{BOB.id}Listed in the manifest",
            f"Alicetelegram:{ALICE.id} · paired just nowUnpair",
        ]
    )
