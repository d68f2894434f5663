"""Replaying dead letters through their own account, and dismissing them."""

import pytest

from switchboard.store import backlog
from tests.support.line import ALICE, shows
from tests.support.waiting import eventually


async def refuse(line, api, *texts):
    line.alice.block()
    for text in texts:
        await api.post("/agents/assistant/tools/telegram_send", {"text": text})
    await line.settled()
    line.alice.unblock()
    return await api.items("/deadletters")


async def switch(rig, line, bot, *, recreate=False):
    await line.pod.stop()
    if recreate:
        rig.delete(line.channel)
        line.edit(uid=f"with-{bot.username}")
    line.bot, line.alice = bot, bot.direct_chat(ALICE) if bot is not line.bot else line.alice
    line.start_pod()
    query = "SELECT account_name FROM channels WHERE agent = ''"

    async def claimed():
        return await rig.database.value(query) == f"@{bot.username}"

    await eventually(claimed)


@pytest.mark.parametrize("recreate", [False, True])
async def test_a_letter_is_replayed_only_through_the_bot_that_it_was_meant_for(
    rig, line, api, telegram, recreate
):
    own, own_chat = line.bot, line.alice
    [old] = await refuse(line, api, "from the first bot")
    await switch(rig, line, telegram.create_bot("other_bot"), recreate=recreate)
    await refuse(line, api, "from the second bot")

    refused = await api.request("POST", f"/deadletters/{old['id']}/replay")
    assert refused.problem == (409, "Conflict")
    assert "another account" in (obstacle := refused.body["detail"])
    result = await api.post("/deadletters/replay")
    assert result == {"replayed": 1, "skipped": [{"obstacle": obstacle, "count": 1}]}
    await shows(line.alice, "from the second bot")

    await switch(rig, line, own, recreate=recreate)
    await api.post(f"/deadletters/{old['id']}/replay")
    await shows(own_chat, "from the first bot")


async def test_a_replay_that_failed_does_not_change_the_order(line, api):
    *_, first = await refuse(line, api, "one", "two", "three")
    line.alice.block()
    await api.post(f"/deadletters/{first['id']}/replay")
    await line.settled()
    line.alice.unblock()
    assert (await api.post("/deadletters/replay", {"channel": "another"}))["replayed"] == 0
    assert (await api.post("/deadletters/replay", {"channel": "telegram"}))["replayed"] == 3
    await shows(line.alice, "one", "two", "three")


async def test_a_dismissed_letter_stays_refused_and_leaves_the_metrics(rig, line, api):
    async def counted():
        found = (await backlog.count(rig.replicas[0].dispatcher.db)).get(line.channel.key)
        return found and (found.dead_letters, found.last_dead_letter)

    [first] = await refuse(line, api, "one")
    with_one = await counted()
    second, _ = await refuse(line, api, "two")
    await api.post(f"/deadletters/{second['id']}/dismiss")
    assert await counted() == with_one
    for action in ("replay", "dismiss"):
        assert (await api.request("POST", f"/deadletters/{second['id']}/{action}")).status == 404
    assert await api.post("/deadletters/dismiss") == {"dismissed": 1}
    assert await counted() is None
    delivery = await api.get(f"/agents/assistant/deliveries/{first['message']}")
    assert delivery["state"] == "Refused"
