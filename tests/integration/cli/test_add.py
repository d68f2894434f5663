"""`add` on a terminal, against a `switchboard run` that starts with nothing."""

import json

from tests.emulators.telegram import Person
from tests.integration.cli.terminal import TOKEN, answer
from tests.support.runner import CODE
from tests.support.waiting import eventually


async def test_from_nothing_past_a_wrong_token_to_a_bot_that_answers(
    runner, plugin, telegram, database
):
    bot = telegram.create_bot("my_bot")
    chat = bot.direct_chat(Person("Alice"))
    add = ("add", "telegram", "bot")

    first = await plugin.start(*add, "--set", f"apiUrl={telegram.url}", terminal=True)
    await answer(first, r"(?s)has no Agent\..*6\. No model yet: an echo.*\[6\]: ", "")
    await answer(first, TOKEN, "1:wrong-márker")
    await answer(first, f"(?s)not ASCII.*{TOKEN}", "1:wrong-marker")
    await first.shows(r"(?s)CredentialsRejected.*--overwrite")
    assert (await first.end()).code == 3
    assert "rker" not in first.out

    second = await plugin.start(*add, "--overwrite", terminal=True)
    await answer(second, TOKEN, f" {bot.token} ")
    chat.write((await second.shows(CODE))[0])
    await second.shows("Messages to @my_bot now go to the Agent echo")
    assert (await second.end()).code == 0
    assert bot.token not in second.out

    chat.write("hello")
    await eventually(lambda: "hello" in chat.texts)

    disabled = await plugin("disable", "bot")
    await runner.stop()
    await runner.start("--database-url", database.url)
    await runner.expect("bot  Disconnected .*")

    deleted = await plugin("delete", "bot", "--with-space", "--yes", "-o", "json")
    assert (deleted.code, json.loads(deleted.out)) == (0, {"spaceDeleted": True})
    assert "Warning" not in disabled.err + deleted.err
    left = sorted(file.name for file in runner.state.glob("manifests/*"))
    assert left == ["default.agent.echo.yaml"]


async def test_a_required_setting_is_asked_for_until_it_is_right(plugin):
    running = await plugin.start("add", "sms", "texts", "--dry-run", terminal=True)
    await answer(running, r"(?s)Your Twilio number.*number: ", "my number")
    await answer(running, r"(?s)number .*should.*number: ", '"+15555550100"')
    await running.shows(r"number: '\+15555550100'")
    assert (await running.end()).code == 0
