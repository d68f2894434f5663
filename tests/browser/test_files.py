"""Photos and files in a transcript, and uploads in the built-in chat."""

from base64 import b64decode

import pytest
from playwright.async_api import expect

from hack.paths import ROOT
from tests.emulators.telegram import File
from tests.support import resources
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")

PNG = (ROOT / "docs" / "images" / "console.png").read_bytes()
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>console.error("It ran")</script></svg>'
SILENCE = b64decode("UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==")


def picked(name, data):
    return {"name": name, "mimeType": "", "buffer": data}


async def downloaded(page, name):
    async with page.expect_download() as started:
        await page.get_by_role("button", name=f"Download {name}").last.click()
    download = await started.value
    return download.suggested_filename, (await download.path()).read_bytes()


async def test_photos_show_and_files_open_in_both_directions_until_they_expire(world, console):
    world.rig.apply(resources.agent(echo={}))
    line = await world.connect()
    for name, data, kind in (
        ("chart.png", PNG, "image/png"),
        ("logo.svg", SVG, "image/svg+xml"),
        ("fake.png", SVG, "image/png"),
        ("quiet.wav", SILENCE, "audio/wav"),
    ):
        line.alice.send_file(File("document", data, name, kind), "look")
        await line.settled()
    token = world.token()
    page = await console("conversations", token=token)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    await page.get_by_role("link", name="Alice").click()
    for side in ("in", "out"):
        picture = page.locator(f".message.{side}").get_by_role("img", name="chart.png")
        await expect(picture).to_have_js_property("naturalWidth", 1120)
    await expect(page.locator(".in .bubble").first).to_have_text("look")
    await expect(page.get_by_text("It cannot be shown here")).to_have_count(2)
    await expect(page.get_by_role("log").locator("img")).to_have_count(2)
    assert await downloaded(page, "logo.svg") == ("logo.svg", SVG)
    await page.get_by_role("button", name="Play quiet.wav").first.click()
    await expect(page.locator("audio")).to_have_js_property("ended", True)
    small = await picture.bounding_box()
    await picture.click()
    assert (await picture.bounding_box())["width"] > 1.5 * small["width"]
    assert not any(token in url for url in urls)

    await world.rig.database.query("UPDATE attachments SET kept_until = now()")
    await world.rig.replicas[0].dispatcher.cleanup.sweep()
    await expect(page.get_by_text("This file is no longer stored.")).to_have_count(8)
    await world.rig.database.query("DELETE FROM attachments")  # As release 0.1.0 left it.
    await expect(page.get_by_text("No file is stored for this message.")).to_have_count(8)


async def test_files_are_attached_removed_and_sent_without_a_text(world, console):
    page = await console("chat/assistant")
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Attach files").click()
    await (await chooser.value).set_files(
        [
            *(picked("chart.png", PNG), picked("wrong.txt", b"no"), picked("empty.txt", b"")),
            picked("huge.bin", bytes(10 * 2**20 + 1)),
        ]
    )
    await expect(page.locator(".composer .notice")).to_have_text(
        "empty.txt was not attached, because it is empty."
        " huge.bin was not attached, because it is larger than 10 MiB."
    )
    await page.get_by_role("button", name="Remove wrong.txt").click()
    await page.get_by_label("Message assistant").evaluate(
        """(box) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File(["a,b"], "pasted.csv"));
            box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }"""
    )
    await page.get_by_role("button", name="Send").dblclick()
    await expect(page.get_by_role("img", name="chart.png")).to_be_visible()
    await expect(page.get_by_role("list", name="Attached files")).to_be_hidden()
    [request] = await eventually(lambda: world.agent.requests)
    got = [(it["contentType"], b64decode(it["data"])) for it in request["attachments"]]
    assert got == [("image/png", PNG), ("text/csv", b"a,b")]
    assert await downloaded(page, "pasted.csv") == ("pasted.csv", b"a,b")
