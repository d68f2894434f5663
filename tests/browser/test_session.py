"""Signing in, missing rights, namespaces, and losing the dispatcher."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.support import resources
from tests.support.line import UNPAIRED
from tests.support.plugin import Cluster, Plugin

pytestmark = pytest.mark.asyncio(loop_scope="session")


def sections(page):
    return page.get_by_role("navigation", name="Sections").get_by_role("link")


async def test_signing_in_and_out_leaves_the_token_in_no_url_and_no_cookie(world, tabs):
    token = world.token()
    page = await tabs.open(world.api.origin)
    await expect(page.get_by_text("kubectl switchboard console")).to_be_visible()
    await page.goto(world.link(token))
    await expect(page.get_by_text("No Channels in default")).to_be_visible()
    await expect(page.get_by_text("kubectl switchboard add")).to_be_visible()
    await expect(page.get_by_text("Without a cluster, leave out kubectl")).to_be_visible()
    assert page.url == f"{world.api.origin}/console/#/default/channels"
    await page.reload()
    await expect(page.get_by_text("No Channels in default")).to_be_visible()
    assert token not in await page.evaluate("navigation.entries().map((it) => it.url).join()")
    assert await page.context.storage_state() == {"cookies": [], "origins": []}

    await page.get_by_role("button", name="Sign out").click()
    assert await page.evaluate("sessionStorage.length") == 0
    await page.get_by_label("Or paste a sign-in link").fill(f" {world.link(token, 'other')} ")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("No Channels in other")).to_be_visible()


async def test_the_plugins_console_outlasts_a_login_and_ends_at_sign_out(world, tabs, tmp_path):
    async with Plugin(tmp_path) as plugin:
        cluster = Cluster(plugin, world.rig)
        command = await plugin.start("console", "--no-browser")
        page = await tabs.open((await command.shows(r"(http://\S+)\n"))[1])
        await expect(page.get_by_text("No Channels in default")).to_be_visible()

        cluster.revoked |= {it["metadata"]["name"] for it in cluster.recorded("logins")}
        world.rig.apply(resources.channel("later", enabled=False))
        await expect(page.get_by_role("link", name="later")).to_be_visible()

        await page.get_by_role("button", name="Sign out").click()
        assert (await command.end()).code == 0
        await expect(page.get_by_role("heading", name="Sign in", exact=True)).to_be_visible()


async def test_a_lapsed_token_is_told_and_a_new_one_finds_the_unsent_text(world, tabs, console):
    tabs.expect_errors("status of 401")
    token = world.token()
    page = await console("chat/assistant", token=token)
    await page.get_by_label("Message assistant").fill("half a thought")
    del world.rig.access.tokens[token]
    await expect(page.get_by_role("alert")).to_contain_text("Your token has expired")
    for pasted in ("not a tøken", f"Bearer {world.token()} "):
        await page.get_by_label("Or paste a sign-in link").fill(pasted)
        await page.keyboard.press("Enter")
    await expect(page.get_by_label("Message assistant")).to_have_value("half a thought")


async def test_a_reader_sees_everything_said_and_is_offered_no_change(world, console):
    await world.connect(**UNPAIRED)
    world.asks({"id": "go", "kind": "approval", "text": "Deploy?"})
    await world.api.post("/agents/assistant/chat", {"text": "deploy"})
    page = await console("channels/telegram", token=world.token("reader"))
    buttons = page.get_by_role("main").get_by_role("button")
    await expect(page.get_by_text("Seeing its code takes the right")).to_be_visible()
    await expect(page.get_by_label("Most retries")).to_be_disabled()
    await expect(buttons).to_have_count(0)
    for place in ("chat/assistant", "waiting"):
        await page.goto(f"{world.api.origin}/console/#/default/{place}")
        await expect(page.get_by_role("group", name="Approval")).to_contain_text("not answer them")
        await expect(buttons).to_have_count(0)
    await expect(page.get_by_role("region", name="Open watches")).to_contain_text("list watches")


async def test_support_gets_only_its_sections_in_its_own_namespace(world, console):
    world.rig.apply(resources.channel("elsewhere", namespace="other"))
    page = await console("conversations", token=world.token("support", "default"))
    await expect(page.get_by_text("Your role does not include this")).to_be_visible()
    await expect(sections(page)).to_have_text(
        ["Channels", "Agents", "Access", "Schedules", "Dead letters"]
    )
    await sections(page).last.click()
    await expect(page.get_by_text("No dead letters")).to_be_visible()

    await expect(page.get_by_role("option")).to_have_text(["default", "Another…"])
    await page.get_by_label("Namespace", exact=True).select_option("Another…")
    await page.get_by_label("Name", exact=True).fill("Other ")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("You have no rights in other")).to_be_visible()
    await expect(sections(page)).to_have_count(0)


async def test_the_picker_changes_the_namespace_and_back_returns(world, console):
    world.rig.apply(resources.channel("here"))
    world.rig.apply(resources.channel("there", namespace="other"))
    page = await console()
    await page.get_by_label("Namespace").select_option("other")
    await expect(page.get_by_role("listitem").locator("strong")).to_have_text(["there"])
    await page.go_back()
    await expect(page.get_by_role("listitem").locator("strong")).to_have_text(["here"])
    await expect(page.get_by_label("Namespace")).to_have_value("default")


async def test_nothing_is_connected_once_the_dispatcher_is_gone(world, tabs, console):
    tabs.expect_errors("net::ERR_|status of 503")
    await world.connect()
    page = await console()
    row, banner = page.get_by_role("listitem"), page.get_by_text("Lost the dispatcher")
    await expect(row).to_contain_text("Connected")
    await page.context.set_offline(True)
    await expect(banner).to_be_visible()
    await expect(row).to_contain_text("Unknown")
    await page.context.set_offline(False)
    await expect(row).to_contain_text("Connected")
    await expect(banner).to_be_hidden()

    await row.click()
    await expect(page.get_by_role("region", name="Status")).to_contain_text("Connected")
    await world.rig.replicas[0].kill()
    await expect(page.get_by_role("region", name="Status")).to_contain_text("Unknown")
    await expect(page.get_by_role("main")).not_to_contain_text("Connected")
    await expect(banner).to_be_visible()


async def test_a_dispatcher_that_hangs_is_unknown_before_any_request_fails(world, console):
    await world.connect()
    page = await console()
    await expect(page.get_by_role("listitem")).to_contain_text("Connected")
    released, authenticate = asyncio.Event(), world.rig.access.authenticate

    async def hang(token):
        await released.wait()
        return await authenticate(token)

    world.rig.access.authenticate = hang
    await expect(page.get_by_role("listitem")).to_contain_text("Unknown")
    released.set()
    await expect(page.get_by_role("listitem")).to_contain_text("Connected")
