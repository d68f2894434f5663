import asyncio
from functools import partial

import pytest

from switchboard.store import database as store
from switchboard.store import schema
from switchboard.store.database import UnusableDatabase
from switchboard_adapter.runtime.settings import RuntimeSettings
from tests.emulators.agent import echo
from tests.emulators.telegram import Person
from tests.support.line import UNPAIRED, shows
from tests.support.rig import Database
from tests.support.waiting import eventually


async def migrate(url):
    async with store.pool(url) as pool:
        await schema.migrate(pool)


async def test_replicas_that_start_at_once_migrate_once(postgres):
    database = Database(postgres)
    await database.create()
    await asyncio.gather(*(migrate(database.url) for _ in range(6)))
    versions = await database.query("SELECT version FROM migrations ORDER BY version")
    assert [version for (version,) in versions] == list(schema.migrations())


async def test_a_newer_releases_database_is_refused(database):
    await database.query("INSERT INTO migrations VALUES (9999, 9999)")
    with pytest.raises(UnusableDatabase, match="schema 9999"):
        await migrate(database.url)


async def test_a_database_that_cannot_hold_every_character_is_refused(postgres):
    latin = Database(postgres)
    await latin.create("ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(UnusableDatabase, match="LATIN1"):
        await migrate(latin.url)


async def test_while_the_database_is_down_nothing_is_acknowledged(rig, line):
    await rig.database.go_down()
    sent = line.alice.write("hello")
    await eventually(lambda: not rig.replicas[0].dispatcher.ready and not rig.metric("links"))
    assert line.bot.unconfirmed == [sent.update]
    await rig.database.come_back()
    await shows(line.alice, "re: hello")
    assert len(line.bot.calls_to("getMe")) == 1


async def test_an_answer_that_comes_while_the_database_is_down_is_kept(rig, line, agent):
    async def pull_the_plug(request):
        await rig.database.go_down()
        return await echo(request)

    agent.handler = pull_the_plug
    line.alice.write("hello")
    await eventually(lambda: not rig.replicas[0].dispatcher.ready)
    await rig.database.come_back()
    await shows(line.alice, "re: hello")
    assert len(agent.requests) == 1


async def test_an_adapter_whose_messages_cannot_be_stored_turns_unready(rig, connect):
    rig.adapter_settings = RuntimeSettings(unready_after_seconds=3)
    line = await connect()
    await rig.database.query("ALTER TABLE messages ADD CONSTRAINT full_disk CHECK (false)")
    line.alice.write("hello")
    await eventually(lambda: not line.pod.adapter.ready())
    await rig.database.query("ALTER TABLE messages DROP CONSTRAINT full_disk")
    await shows(line.alice, "re: hello")
    await eventually(line.pod.adapter.ready)


async def test_connections_that_keep_dropping_under_traffic_lose_nothing(rig, line):
    drop = """
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()
    """
    for number in range(20):
        line.alice.write(str(number))
        await rig.database.query(drop)
    await shows(line.alice, *(f"re: {number}" for number in range(20)))
    assert rig.replicas[0].running


async def test_a_dead_replicas_turn_runs_again_under_the_same_id(rig, line, agent):
    async def stuck_once(request):
        if len(agent.requests) == 1:
            await asyncio.Event().wait()
        return await echo(request)

    agent.handler = stuck_once
    line.alice.write("one")
    line.alice.write("two")
    await eventually(lambda: agent.requests)
    await rig.replica()
    await rig.replicas[0].kill()
    await shows(line.alice, "re: one", "re: two")
    assert agent.requests[0]["id"] == agent.requests[1]["id"]


async def test_a_turn_whose_lease_was_taken_commits_nothing(rig, line, agent):
    async def overtaken(request):
        if len(agent.requests) > 1:
            return await echo(request)
        await rig.database.query("UPDATE turns SET lease = gen_random_uuid(), due_at = now()")
        return {"text": "too late"}

    agent.handler = overtaken
    line.alice.write("hello")
    await line.settled()
    assert line.alice.texts == ["re: hello"]


async def test_rolling_dispatchers_and_pods_under_traffic_loses_and_repeats_nothing(
    rig, connect, agent
):
    # On a busy machine the rig's short lease can run out, which repeats a turn by design.
    start_replica = partial(rig.replica, lease_seconds=60)
    await rig.replicas.pop().stop()
    await start_replica()
    people = [Person("Guest", id=number) for number in range(1, 11)]
    line = await connect(pairing={"addresses": [f"telegram:{each.id}" for each in people]})
    chats = [line.bot.direct_chat(person) for person in people]
    await start_replica()
    for wave in range(4):
        for number in range(wave * 10, wave * 10 + 10):
            for chat in chats:
                chat.write(str(number))
        await eventually(lambda wave=wave: len(line.bot.sent) > wave * 100)
        if wave % 2:
            await line.pod.stop()
            line.start_pod()
        else:
            await start_replica()
            await rig.replicas[wave // 2].stop()
    await line.settled()
    assert [chat.texts for chat in chats] == [[f"re: {n}" for n in range(40)]] * 10
    assert (len(agent.requests), agent.overlapped) == (400, False)


async def test_an_unseen_deletion_takes_effect_only_after_a_day(rig, connect):
    line = await connect(**UNPAIRED)
    line.alice.write(await line.code())
    await line.settled()
    await line.pod.kill()
    await rig.replicas[0].kill()
    rig.cluster.__init__()
    dispatcher = (await rig.replica()).dispatcher

    async def pairings_after(hours):
        await dispatcher.cleanup.sweep()
        await rig.database.query(
            f"UPDATE channels SET missing_since = now() - '{hours} h'::interval"
        )
        await dispatcher.cleanup.sweep()
        return await rig.database.value("SELECT count(*) FROM pairings")

    assert await pairings_after(23) == 1
    assert await pairings_after(25) == 0


async def test_a_channel_restored_into_a_new_cluster_is_still_paired(rig, connect):
    line = await connect(**UNPAIRED)
    line.alice.write(await line.code())
    await line.settled()
    await line.pod.kill()
    await rig.replicas[0].kill()
    agents = list(rig.cluster.catalog.agents)
    rig.cluster.__init__()
    await (await rig.replica()).dispatcher.cleanup.sweep()
    rig.apply(*agents)
    line.edit(uid="restored")
    line.start_pod()
    line.alice.write("hello")
    await shows(line.alice, "You are paired.", "re: hello")
    assert await rig.database.value("SELECT missing_since FROM channels") is None


async def test_a_signal_is_kept_for_a_day(rig, line):
    line.alice.write("text")
    await line.settled()
    line.edit(mode="Signal")
    line.alice.write("old signal")
    await line.settled()
    await rig.database.query("UPDATE messages SET created_at = now() - interval '25 h'")
    line.alice.write("new signal")
    await line.settled()
    await rig.replicas[0].dispatcher.cleanup.sweep()
    kept = await rig.database.query("SELECT text FROM messages ORDER BY id")
    assert [text for (text,) in kept] == ["text", "re: text", "new signal"]
