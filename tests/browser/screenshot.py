"""Retakes the README's picture. Given a folder, it puts every page there, in every look."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import expect

from hack.paths import ROOT
from switchboard.standalone.postgres import private_postgres
from tests.browser.chromium import PHONE, Tabs, launch
from tests.browser.world import running_world
from tests.conformance.platforms.whatsapp_personal import WhatsAppPersonal
from tests.support import resources
from tests.support.line import UNPAIRED
from tests.support.rig import Database
from tests.support.waiting import eventually

PICTURE = ROOT / "docs" / "images" / "console.png"
LOOKS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": PHONE}
EMPTY = {
    "channels": "No Channels",
    "agents": "No Agents in",
    "schedules": "No reminders",
    "chat": "No Agents",
    "conversations": "No conversations",
    "waiting": "No open watches",
    "dead-letters": "No dead letters",
}

REPORT = """Two of three services are on **v2.4.1**:

| Service | Version | Errors |
|---|---|--:|
| `api` | v2.4.1 | 0.02% |
| `worker` | v2.4.1 | 0.00% |
| `billing` | v2.3.9 | 0.04% |"""
APPROVAL = {"id": "go", "kind": "approval", "text": "Roll out **v2.4.1** to `billing`?"}
CREDENTIAL = {"id": "in", "kind": "credential", "text": "Which login?", "options": ["bank", "mail"]}


async def answer(request):
    if "billing" in request["text"]:
        return {"prompts": [APPROVAL]}
    return {"prompts": [CREDENTIAL]} if "invoice" in request["text"] else {"text": REPORT}


async def furnish(world):
    """Channels in several phases, and something for every page to show."""
    world.agent.handler = answer
    world.rig.apply(resources.agent("researcher"))
    home = await world.connect("personal", strangers="Ask")
    await world.connect("family", space="home", **UNPAIRED)
    broken = await world.connect(
        "support", space="work", annotations={"meta.helm.sh/release-name": "a"}
    )
    broken.bot.revoke_token()
    off = {"provider": "slack", "enabled": False, "agentRef": {"name": "researcher"}}
    world.rig.apply(resources.channel("team", space="work", **off))
    for text in ("How is the release going?", "Fetch the invoice"):
        home.alice.write(text)
    home.stranger.write("May I?")
    home.bob.write("Finish billing")
    await home.settled()
    asked = next(each for each in home.bob.sent if "billing" in each.text)
    home.bob.press(asked, "Approve")
    await home.settled()
    world.rig.apply(resources.schedule())
    home.bob.block()
    await world.tool("personal_send", text="Good morning", session=f"telegram:{home.bob.id}")
    await world.tool("await_signal", tags=["verification-code"])
    await world.api.post("/agents/researcher/tools/chat_send", {"text": "The digest is ready."})
    for text in ("How is the release going?", "Finish billing too"):
        await world.rig.client().post("/agents/assistant/chat", {"text": text})
    world.rig.apply(resources.policy({"from": {"contacts": ["grace"]}}, name="team"))
    await broken.reaches("Failed")
    await home.settled()
    await eventually(lambda: world.api.items("/deadletters"))
    return home


@asynccontextmanager
async def furnished():
    with TemporaryDirectory() as name:
        async with private_postgres(Path(name, "postgres")) as url, launch() as browser:
            database = Database(url)
            await database.create()
            async with running_world(database, Path(name), retry={}) as world:
                tabs = Tabs(browser)
                yield world, tabs, await furnish(world)
                errors = await tabs.close()
                assert errors == [], errors


async def for_readme(world, tabs):
    page = await tabs.open(world.link(world.token()), viewport={"width": 1120, "height": 680})
    await page.goto(f"{world.api.origin}/console/#/default/chat/assistant")
    await expect(page.get_by_role("button", name="Stop")).to_be_visible()
    await expect(page.get_by_role("link", name="Chat 1 unread")).to_be_visible()
    await page.screenshot(path=PICTURE)


async def of_everything(world, tabs, home, folder):
    [talk] = await world.api.items("/conversations", session=f"telegram:{home.alice.id}")
    await world.set_up(WhatsAppPersonal)
    share = await world.share_link(talk, REPORT)
    places = {
        "channels": ("channels", "Failed"),
        "pairing": ("channels/family", "Send this code"),
        "linking": ("channels/whatsapp-personal", "Link this device"),
        "chat": ("chat/assistant", "Approve"),
        "conversation": (f"conversations/{talk['id']}", "Use this entry"),
        "add-channel": ("channels?add=channel", "Platform"),
        "agents": ("agents", "researcher"),
        "agent": ("agents/assistant", "Whole period"),
        "conversations": ("conversations", "Alice"),
        "access": ("access", "Mallory"),
        "approvals": ("approvals", "billing"),
        "takeovers": ("takeovers", "Nobody"),
        "schedules": ("schedules", "briefing"),
        "waiting": ("waiting", "verification-code"),
        "dead-letters": ("dead-letters", "message "),
        "failed": ("channels/support", "CredentialsRejected"),
    }
    credential = re.search(r"/credentials/[-\w]+", str([it.wire() for it in home.alice.sent]))[0]
    for look, options in LOOKS.items():
        page = await tabs.open(world.link(world.token()), **options)

        async def take(name, sign, page=page, look=look):
            await expect(page.get_by_text(sign).first).to_be_visible()
            await page.screenshot(path=folder / f"{name}-{look}.png", animations="disabled")

        for name, sign in EMPTY.items():
            await page.goto(f"{world.api.origin}/console/#/empty/{name}")
            await take(f"empty-{name}", sign)
        for name, (place, sign) in places.items():
            await page.goto(f"{world.api.origin}/console/#/default/{place}")
            await take(name, sign)
        await page.get_by_role("button", name="Delete…").click()
        await take("delete", "Also delete")
        await page.keyboard.press("Escape")
        await page.get_by_role("button", name="Sign out").click()
        await take("sign-in", "Run this")
        await page.goto(world.rig.replicas[0].pages_url + credential)
        await take("credential", "Vault entry")
        await page.goto(share)
        await page.get_by_text("Earlier in this conversation").click()
        await take("share", "Full reply")


async def main(folder=None):
    async with furnished() as (world, tabs, home):
        await (
            of_everything(world, tabs, home, Path(folder)) if folder else for_readme(world, tabs)
        )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
