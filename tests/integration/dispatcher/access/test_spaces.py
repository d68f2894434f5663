import pytest

from switchboard.dispatcher.outbound import send_tools
from switchboard.resources.resource import Key
from tests.emulators.telegram import ServerError
from tests.support import resources
from tests.support.line import ALICE, BOB, UNPAIRED, shows
from tests.support.waiting import eventually


async def texts(rig):
    rows = await rig.database.query("SELECT text FROM messages WHERE kind = 'text' ORDER BY text")
    return [text for (text,) in rows]


async def deleted(rig, line):
    rig.delete(line.channel)
    query = "SELECT deleted_at FROM channels WHERE (namespace, name) = ($1, $2)"
    await eventually(lambda: rig.database.value(query, *line.channel.key))


async def test_new_archives_the_conversation_and_starts_afresh(rig, line, agent):
    line.alice.write("old")
    await line.settled()
    line.alice.write("/new")
    line.alice.write("fresh")
    await line.settled()
    assert sorted(line.alice.texts) == ["Started a new conversation.", "re: fresh", "re: old"]
    old, fresh = agent.requests
    assert (fresh["history"], fresh["session"]) == ([], old["session"])
    assert fresh["conversation"] != old["conversation"]
    assert "old" in await texts(rig)


async def test_the_same_names_in_another_namespace_share_nothing(rig, line, connect, agent):
    rig.apply(resources.agent(namespace="other", http={"url": agent.url}))
    twin = await connect(namespace="other")
    line.alice.write("ours")
    await line.settled()
    twin.alice.write("theirs")
    await shows(twin.alice, "re: theirs")
    assert agent.requests[1]["history"] == []


async def test_delete_space_takes_the_space_once_no_other_channel_uses_it(rig, connect, agent):
    rig.apply(resources.agent(namespace="other", http={"url": agent.url}))
    doomed = {"space": "work", "deletionPolicy": "DeleteSpace"}
    first, last = await connect("first", **doomed), await connect("last", **doomed)
    elsewhere, abroad = await connect("elsewhere"), await connect(namespace="other", space="work")
    for line in (first, last, elsewhere, abroad):
        line.alice.write(line.channel.key.name)
        await line.settled()
    last.alice.write("/new")
    await last.settled()
    dispatcher = rig.replicas[0].dispatcher
    await dispatcher.send_tools.to_chat(
        Key("default", "assistant"), "work", send_tools.Send(text="chat")
    )

    await deleted(rig, first)
    assert "first" in await texts(rig)
    await deleted(rig, last)
    assert await texts(rig) == ["elsewhere", "re: elsewhere", "re: telegram", "telegram"]


async def test_delete_space_spares_a_space_whose_other_channel_may_yet_be_restored(rig, connect):
    line = await connect(deletionPolicy="DeleteSpace")
    line.alice.write("hello")
    await line.settled()
    await rig.database.query(
        "INSERT INTO channels (namespace, name, uid, own_space, missing_since)"
        " VALUES ('default', 'absent', 'its-uid', 'default', now())"
    )
    await deleted(rig, line)
    assert await texts(rig) == ["hello", "re: hello"]


async def test_delete_space_applies_to_a_deletion_that_nobody_saw(rig, connect):
    line = await connect(deletionPolicy="DeleteSpace")
    line.alice.write("hello")
    await line.settled()
    await line.pod.kill()
    await rig.replicas[0].kill()
    rig.cluster.__init__()
    dispatcher = (await rig.replica()).dispatcher
    await dispatcher.cleanup.sweep()
    assert await texts(rig)
    await rig.database.query("UPDATE channels SET missing_since = now() - interval '25 h'")
    await dispatcher.cleanup.sweep()
    assert await texts(rig) == []


@pytest.mark.parametrize(("days", "left"), [(None, 5), (30, 5), (7, 3)])
async def test_retention_removes_what_is_old_and_finished(rig, connect, days, left):
    line = await connect(retentionDays=days)
    line.alice.write("old")
    await line.settled()
    fault = line.bot.fail("sendMessage", ServerError(), chat=line.bob)
    await rig.replicas[0].dispatcher.send_tools.to_channel(
        [line.channel],
        send_tools.Send(text="old but unsent", session=f"telegram:{BOB.id}"),
    )
    await rig.database.query("UPDATE messages SET created_at = now() - interval '8 days'")
    line.alice.write("new")
    await shows(line.alice, "re: old", "re: new")
    await rig.replicas[0].dispatcher.cleanup.sweep()
    assert len(await texts(rig)) == left
    fault.clear()
    await shows(line.bob, "old but unsent")


async def test_erasing_an_address_leaves_nothing_of_it_and_all_of_the_others(rig, connect):
    line = await connect(groups="Always", **UNPAIRED)
    line.alice.write(await line.code())
    line.alice.write("marker, archived")
    await line.settled()
    line.alice.write("/new")
    line.edit(pairing={"addresses": [f"telegram:{BOB.id}"]}, space="work")
    group = line.bot.create_group()
    line.alice.write("marker, direct")
    group.write("marker, in a group", sender=ALICE)
    group.write("bob's", sender=BOB)
    await line.settled()
    dispatcher = rig.replicas[0].dispatcher

    assert await dispatcher.eraser.erase_address("other", "telegram:4242") == 0
    assert await dispatcher.eraser.erase_address("default", "telegram:4242") == 10

    everything = str(await rig.database.dump())
    for trace in ("marker", "Alice", "telegram:4242", '""4242""', " 4242 "):
        assert trace not in everything
    assert await texts(rig) == ["bob's", "re: bob's"]
    await eventually(lambda: rig.status(line.channel).paired_addresses == 0)
