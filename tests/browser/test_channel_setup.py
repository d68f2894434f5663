"""Adding, repairing and deleting a Channel: in a real `switchboard run`, and with a bare token."""

import re
import shlex

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chromium import Tabs
from tests.emulators.telegram import Person, TelegramEmulator
from tests.support import resources
from tests.support.plugin import Plugin
from tests.support.rig import Database
from tests.support.runner import Runner
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")


class Run:
    """A `switchboard run` that starts with nothing, with its commands and its console."""

    def __init__(self, runner, plugin, telegram, database, tabs):
        self.runner, self.plugin, self.telegram = runner, plugin, telegram
        self._database, self._tabs = database, tabs
        runner.file, runner.state = None, plugin.folder / ".switchboard"

    async def start(self):
        await self.runner.start("--database-url", self._database.url, "--log-level", "DEBUG")
        await self.runner.expect("The console is at .*")

    async def console(self):
        return await self._tabs.open((await self.plugin("console", "--no-browser")).out.strip())

    def added(self):
        return sorted(file.stem for file in self.runner.state.glob("manifests/*"))


@pytest_asyncio.fixture(loop_scope="session")
async def run(postgres, tmp_path, browser):
    tabs = Tabs(browser)
    tabs.expect_errors("status of 404")  # A poll can cross a deletion.
    database = Database(postgres)
    await database.create()
    async with Runner(tmp_path) as runner, Plugin(tmp_path) as plugin, TelegramEmulator() as fake:
        run = Run(runner, plugin, fake, database, tabs)
        await run.start()
        yield run
        errors = await tabs.close()
    await database.drop()
    assert errors == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_the_form_leads_past_a_wrong_token_to_a_bot_that_answers(run):
    bot = run.telegram.create_bot("my_bot")
    chat = bot.direct_chat(Person("Alice"))
    page, urls = await run.console(), []
    page.on("request", lambda it: urls.append(it.url))
    await page.get_by_role("link", name="Add a Channel").click()
    await page.get_by_role("radio", name="Telegram").check()
    name, token = page.get_by_label("Name", exact=True), page.get_by_label("token", exact=True)
    await name.fill("My Bot")
    await page.get_by_text("More settings").click()
    await page.get_by_label("apiUrl").fill(f" {run.telegram.url} ")
    await button(page, "Continue").click()
    await expect(name).to_be_focused()
    await expect(name).to_have_accessible_description(re.compile("^Should be lower-case"))
    await name.fill("bot ")
    await name.press("Enter")

    await expect(token).to_have_accessible_description(re.compile("Send /newbot to @BotFather"))
    await token.fill("1:wrong-márker")
    await token.press("Enter")
    await expect(token).to_have_accessible_description(re.compile("not ASCII"))
    assert run.added() == []
    await token.fill("1:wrong-marker")
    await button(page, "Add bot").dblclick()
    status = page.get_by_role("region", name="Status")
    await expect(status).to_contain_text("CredentialsRejected")

    await button(page, "Replace the token…").click()
    await token.fill(f" {bot.token} ")
    await token.press("Enter")
    chat.write(await page.get_by_role("region", name="Next step").locator(".code").inner_text())
    await expect(status).to_contain_text("Connected as @my_bot")
    chat.write("hello")
    await eventually(lambda: "hello" in chat.texts)

    stored = await page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    seen = " ".join([stored, await page.content(), *urls, *run.runner.lines, run.runner.log])
    assert bot.token not in seen
    assert "rker" not in seen


async def test_what_add_made_keeps_its_age_and_is_deleted_with_its_space_and_token(run):
    token = run.telegram.create_bot("my_bot").token.encode()
    add = ("add", "telegram", "bot", "--set", f"apiUrl={run.telegram.url}", "--yes", "--no-wait")
    assert (await run.plugin(*add, stdin=token)).code == 0

    async def created(page):
        await page.get_by_role("link", name="bot").click()
        age = page.locator(".facts > div", has_text="Created").locator("time")
        return await age.get_attribute("datetime")

    before = await created(page := await run.console())
    await page.close()
    await run.runner.stop()
    await run.start()
    page = await run.console()
    assert await created(page) == before

    await button(page, "Delete…").click()
    await page.get_by_role("checkbox", name="Also delete the space default").check()
    await expect(page.get_by_role("checkbox", name="Also delete the Secret bot")).to_be_checked()
    await button(page, "Delete Channel").click()
    await expect(page.get_by_text("No Channels in default")).to_be_visible()
    told = page.get_by_role("status", name="Notifications")
    await expect(told).to_contain_text("goes too, with its chats. The Secret bot is deleted.")
    assert run.added() == ["default.agent.echo"]


async def test_with_a_bare_token_the_form_shows_a_quoted_command_and_follows_it(world, console):
    page = await console("channels?add=channel")
    await page.get_by_role("radio", name="Voice").check()
    await button(page, "Continue").click()
    number = page.get_by_label("number", exact=True)
    await expect(number).to_have_accessible_description(re.compile("^Is required"))
    await number.fill('"+1 555 555 0100"')
    await page.get_by_text("More settings").click()
    await page.get_by_label("greeting").fill("It's $(me); `hello`")
    await button(page, "Continue").click()
    assert shlex.split(await page.locator("form pre").inner_text()) == [
        *("kubectl", "switchboard", "add", "voice", "voice", "--namespace=default"),
        *("--agent=assistant", "--set=voice.number=+1 555 555 0100"),
        "--set=voice.greeting=It's $(me); `hello`",
    ]
    await expect(page.get_by_text("The Twilio console shows the Account SID")).to_be_visible()
    await expect(page.locator("input[type=password]")).to_have_count(0)

    world.rig.apply(resources.channel("voice", provider="voice", voice={"number": "+15555550100"}))
    await expect(page.get_by_role("heading", name="voice", exact=True)).to_be_visible()


async def test_with_a_bare_token_a_repair_is_a_command(world, console):
    line = await world.connect()
    line.bot.revoke_token()
    world.rig.apply(resources.channel("lonely", agentRef={"name": "absent"}))
    page = await console("channels/telegram")
    await button(page, "Replace the token…").click()
    await expect(page.get_by_role("region", name="Status").locator("pre")).to_have_text(
        "kubectl switchboard add telegram telegram --namespace=default --overwrite"
    )
    await expect(page.locator("input[type=password]")).to_have_count(0)
    await page.goto(page.url.replace("telegram", "lonely"))
    await expect(page.get_by_text("switchboard add agent absent -n default")).to_be_visible()


async def test_the_dialog_names_and_counts_every_history_that_will_go(world, tabs, console):
    tabs.expect_errors("status of 404")
    route = {"name": "ops", "match": {"chats": ["1"]}, "agentRef": {"name": "assistant"}}
    routes = [route | {"space": "ops"}, route | {"name": "work", "space": "work"}]
    first, second = await world.connect("first"), await world.connect("second", routes=routes)
    world.rig.apply(resources.channel("third", space="work"))
    for chat in (first.alice, first.bob, second.alice):
        chat.write("hello")
        await eventually(lambda chat=chat: chat.texts)
    await world.tool("chat_send", text="The digest is ready.")
    await world.api.request("DELETE", "/channels/first")
    await eventually(lambda: world.rig.database.value("SELECT count(deleted_at) FROM channels"))

    page = await console("channels/second")
    await button(page, "Delete…").click()
    await expect(page.locator("dialog .losses > span")).to_have_text(
        [
            "The built-in chat of assistant in default: 1 conversation and 1 message",
            "The deleted Channel first in default: 2 conversations and 4 messages",
            "The Channel second in default: 1 conversation and 2 messages",
            "Nothing is stored in ops.",
            "The space work stays while it is also used by third.",
        ]
    )
    await expect(page.get_by_role("dialog")).to_contain_text("The Secret second stays")
    await page.get_by_role("checkbox", name="Also delete the spaces default and ops").check()
    await button(page, "Delete Channel").click()
    await expect(page.get_by_text("The spaces default and ops go too")).to_be_visible()

    async def all_is_gone():
        return await world.api.items("/conversations") == []

    await eventually(all_is_gone)


async def test_a_wait_that_an_inherited_wait_contradicts_is_refused(world, console):
    line = await world.connect()
    inherited = (await world.api.get("/channels/telegram"))["inheritedRetry"]
    page = await console("channels/telegram")
    first, longest = map(page.get_by_label, ("First wait (ms)", "Longest wait (ms)"))
    await first.fill("90,000")
    await first.press("Enter")
    await expect(first).to_have_accessible_description(
        "The first wait cannot be longer than the longest wait,"
        f" which is inherited as {inherited['maxBackoffMs']:,}"
    )
    await first.fill("")
    await button(page, "Discard").click()
    await longest.fill("1")
    await longest.press("Enter")
    await expect(longest).to_have_accessible_description(re.compile("shorter than the first wait"))
    assert world.spec(line).retry is None

    await first.fill("90,000")
    await longest.fill("120,000")
    await longest.press("Enter")
    await expect(page.get_by_text("Settings saved")).to_be_visible()
    await longest.fill("")
    await longest.press("Enter")
    await expect(longest).to_have_accessible_description(re.compile("first wait, which is 90,000"))
    assert world.spec(line).retry.max_backoff_ms == 120_000
