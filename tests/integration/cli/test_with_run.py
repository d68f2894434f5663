"""The commands that need phases, against one `switchboard run`."""

import json
import signal
from urllib.parse import parse_qs, urlsplit

from tests.emulators.telegram import Person
from tests.support.api import Client
from tests.support.runner import CODE, Runner, agent, channel, secret
from tests.support.waiting import eventually

ALICE, BOB = Person("Alice", id=1), Person("Bob\x1b]0;owned\x07", id=2)


async def test_a_channel_from_its_first_code_to_its_deletion(tmp_path, plugin, telegram):
    bot = telegram.create_bot()
    async with Runner(tmp_path) as runner:
        runner.state = plugin.folder / ".switchboard"
        runner.write(agent(), secret(bot.token), channel(telegram.url))
        await runner.start()
        await runner.code()

        done = await plugin("status", "telegram")
        assert [" ".join(line.split()) for line in done.out.splitlines()[1:4]] == [
            "Setup: Waiting for the code",
            "Connection: Connected",
            "Next: switchboard pair telegram",
        ]
        assert "Using the switchboard run" in done.err

        assert "nobody is paired" in (await plugin("unpair", "telegram")).err
        assert (await plugin("status", "--state", runner.state, "--token", "wrong")).code == 1

        await pairs(plugin, bot)
        await records(plugin, bot)
        await switches(plugin, runner)

        link = urlsplit((await plugin("console")).out.strip())
        tab = Client(f"http://{link.netloc}", parse_qs(link.fragment)["token"][0])
        assert len(await tab.items("/channels")) == 1

        assert (await plugin("delete", "telegram")).code == 2
        done = await plugin("delete", "channel/telegram", "--with-space", "--yes", "-o", "json")
        assert json.loads(done.out) == {"spaceDeleted": True}
        assert await tab.items("/channels") == []

        await runner.stop(signal.SIGTERM)
        done = await plugin("status", "--state", runner.state)
        assert done.code == 1
        assert "no switchboard run" in done.err


async def pairs(plugin, bot):
    first = await plugin.start("pair", "telegram", terminal=True)
    bot.direct_chat(ALICE).write((await first.shows(CODE))[0])
    done = await first.end()
    assert done.code == 0
    assert all(each in done.out for each in ("█", "\x1b[32mConnected", "Paired telegram:1 "))

    probe = await plugin.start("pair", "telegram", "--identify")
    bot.direct_chat(BOB).write((await probe.notes(CODE))[0])
    done = await probe.end()
    assert (done.code, done.out) == (0, "telegram:2\n")
    assert "\x1b" not in done.err

    second = await plugin.start("pair", "telegram", "-o", "json")
    bot.direct_chat(BOB).write((await second.shows(CODE))[0])
    assert json.loads((await second.end()).out.splitlines()[-1]) == {"paired": ["telegram:2"]}

    assert (await plugin("unpair", "telegram", "telegram:2")).code == 0
    done = await plugin("unpair", "telegram", "telegram:2")
    assert done.code == 1
    assert done.err.endswith("paired with telegram: telegram:1 (Alice)\n")
    assert (await plugin("pair", "telegram", "--timeout", "0s")).code == 3


async def records(plugin, bot):
    chat = bot.direct_chat(ALICE)
    chat.write("for the record")
    await eventually(lambda: "for the record" in chat.texts[-1])
    _, row = (await plugin("turns")).out.splitlines()
    assert ("Answered" in row, row.endswith("for the record")) == (True, True)
    assert "No failed turns" in (await plugin("failed-turns")).err


async def switches(plugin, runner):
    assert (await plugin("retry", "telegram")).code == 0
    assert "make it in the file" in (await plugin("disable", "telegram")).err
    await runner.expect("telegram  Disconnected .*")
    shown = await (await plugin.start("status", terminal=True, env={"NO_COLOR": "1"})).end()
    assert "switchboard enable telegram" in shown.out
    assert "\x1b" not in shown.out
    assert (await plugin("pair", "telegram")).code == 3
    assert (await plugin("enable", "telegram")).out == "channel/telegram enabled\n"
    await runner.expect("telegram  Connected .*")
