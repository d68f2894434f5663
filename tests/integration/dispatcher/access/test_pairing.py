import asyncio
import logging

from switchboard.store import adapter_sessions
from tests.emulators.telegram import Person
from tests.support.line import ALICE, STRANGER, UNPAIRED, shows
from tests.support.waiting import eventually

PAIRED = "You are paired."


async def pair(line):
    line.alice.write(await line.code())
    await shows(line.alice, PAIRED)
    await line.settled()


async def test_the_code_pairs_its_sender_and_its_pairing_goes_away(rig, connect, agent):
    line = await connect(**UNPAIRED)
    line.alice.write("too early")
    line.alice.write(f"/start {(await line.code()).lower()}")
    line.alice.write("hello")
    await shows(line.alice, PAIRED, "re: hello")
    await eventually(lambda: rig.status(line.channel).paired_addresses == 1)
    assert rig.pairing(line.channel) is None
    assert [(turn["text"], turn["history"]) for turn in agent.requests] == [("hello", [])]


async def test_a_strangers_message_leaves_no_row_in_any_table(rig, line, agent, caplog):
    caplog.set_level(logging.DEBUG, "switchboard")
    group = line.bot.create_group()
    group.write(f"@{line.bot.username} hi", sender=ALICE)
    await line.settled()
    before = await rig.database.dump()

    line.stranger.write("marker")
    line.stranger.send_photo("marker")
    group.write(f"@{line.bot.username} marker", sender=STRANGER)
    await line.settled()

    assert await rig.database.dump() == before
    assert rig.metric("messages_discarded_total", reason="Denied") == 3
    assert (len(agent.requests), len(line.bot.sent)) == (1, 1)
    assert "marker" not in caplog.text
    assert str(STRANGER.id) not in caplog.text


async def test_bystanders_hear_nothing_and_their_guesses_name_nobody(rig, connect):
    line = await connect(**UNPAIRED)
    await line.code()
    before = await rig.database.dump()
    for number in range(20):
        chat = line.bot.direct_chat(Person("Bystander", id=777_000_000 + number))
        chat.write("hello?")
        chat.write("AB2D-EF3H")
    await line.settled()
    after = await rig.database.dump()
    assert line.bot.sent == []
    assert {name: len(rows) for name, rows in after.items()} == {
        name: len(rows) for name, rows in before.items()
    }
    assert "777000" not in str(after)


async def test_of_two_who_send_the_code_at_once_only_the_first_is_paired(connect):
    line = await connect(**UNPAIRED)
    code = await line.code()
    for chat in (line.alice, line.stranger):
        chat.write(code)
        chat.write("hello")
    await line.settled()
    assert (line.alice.texts, line.stranger.texts) == ([PAIRED, "re: hello"], [])


async def test_five_wrong_guesses_shut_a_sender_out_across_a_restart(rig, connect):
    line = await connect(**UNPAIRED)
    for _ in range(5):
        line.stranger.write("A2AA-2AAA")
    await line.taken_in()
    await rig.replicas[0].kill()
    await rig.replica()
    line.stranger.write(await line.code())
    await pair(line)
    assert line.stranger.texts == []


async def test_an_expired_code_is_refused_and_renewed(rig, connect):
    line = await connect(**UNPAIRED)
    expired = await line.code()
    await rig.database.query("UPDATE pairing_codes SET expires_at = now() + interval '0.5 s'")
    line.edit(space="nudge")
    await line.code(other_than=expired)
    line.stranger.write(expired)
    await pair(line)
    assert line.stranger.texts == []


async def test_the_annotation_pairs_one_more_while_the_first_carries_on(connect):
    line = await connect(**UNPAIRED)
    used = await line.code()
    await pair(line)
    line.edit(annotations={"switchboard.chat/pair": "bob"})
    code = await line.code(other_than=used)
    line.alice.write("still here")
    line.bob.write(code)
    line.stranger.write(code)
    await line.settled()
    assert line.alice.texts == [PAIRED, "re: still here"]
    assert (line.bob.texts, line.stranger.texts) == ([PAIRED], [])


async def test_a_replayed_code_is_neither_confirmed_again_nor_a_turn(connect, agent):
    line = await connect(**UNPAIRED)
    sent = line.alice.write(await line.code())
    await line.settled()
    line.bot.redeliver(sent.update)
    await line.settled()
    assert (line.alice.texts, agent.requests) == ([PAIRED], [])


async def test_another_bot_starts_unpaired_though_its_ids_repeat(rig, connect, telegram):
    line = await connect(**UNPAIRED)
    await pair(line)
    other = telegram.create_bot("other_bot")
    other.jump_update_ids(to=1)
    line.pod.mount(token=other.token)
    await eventually(lambda: (it := rig.pairing(line.channel)) and it.account == "@other_bot")
    chat = other.direct_chat(ALICE)
    chat.write(await line.code())
    await shows(chat, PAIRED)


async def test_disabling_keeps_pairings_and_what_is_written_meanwhile(rig, connect):
    line = await connect(**UNPAIRED)
    await pair(line)
    line.edit(enabled=False)
    await eventually(lambda: rig.status(line.channel).connection is None and not line.bot.polling)
    line.alice.write("while off")
    await line.pod.stop()
    line.edit(enabled=True)
    line.start_pod()
    await shows(line.alice, PAIRED, "re: while off")


async def test_deleting_drops_pairings_but_keeps_history(rig, connect, agent):
    line = await connect(**UNPAIRED)
    await pair(line)
    line.alice.write("before")
    await line.settled()
    await line.pod.stop()
    rig.delete(line.channel)
    line.edit(uid="recreated")
    line.start_pod()
    line.alice.write("unpaired")
    line.alice.write(await line.code())
    line.alice.write("after")
    await shows(line.alice, PAIRED, "re: before", PAIRED, "re: after")
    assert [each["text"] for each in agent.requests[-1]["history"]] == ["before", "re: before"]


async def test_an_unpaired_channel_is_never_shown_as_connected_for_a_moment(
    rig, connect, monkeypatch
):
    """Connected with no `hasConnected` would hide Pairing, and `helm --wait` might return then."""
    read, shown = adapter_sessions.read, []

    async def slowly(*arguments):
        await asyncio.sleep(0.1)  # Time for the adapter's next report to come between two reads.
        return await read(*arguments)

    monkeypatch.setattr(adapter_sessions, "read", slowly)
    rig.cluster.catalog.channels.subscribe(lambda channel, _: shown.append(channel.status.adapter))
    await connect(**UNPAIRED)
    connected = [it for it in shown if it and it.connection and it.connection.state == "Connected"]
    assert {it.has_connected for it in connected} == {True}
