"""The lists of Schedules and reminders."""

from tests.support import resources
from tests.support.schedules import Secretary
from tests.support.waiting import eventually


async def test_reminders_come_in_pages_and_their_words_need_the_right_to_read(
    rig, line, agent, api
):
    secretary = Secretary(rig, agent)
    for text, seconds in (("later", 900), ("sooner", 600)):
        await secretary.ask(line.alice, text=text, inSeconds=seconds)
    rig.apply(resources.schedule())
    first = await api.get("/reminders", limit=1)
    second = await api.get("/reminders", limit=1, cursor=first["next"])
    assert [it["items"][0]["text"] for it in (first, second)] == ["sooner", "later"]
    assert (await api.items("/schedules"))[0]["text"] == "Good morning."

    rights = [("default", "list", it) for it in ("reminders", "schedules")]
    blind = rig.client("eve", rights=rights)
    assert [(it["text"], it["author"]) for it in await blind.items("/reminders")] == [
        (None,) * 2
    ] * 2
    assert [it["text"] for it in await blind.items("/schedules")] == [None]

    for _ in range(2):
        assert (await api.request("DELETE", f"/reminders/{first['items'][0]['id']}")).status == 204
    assert await secretary.listed(line.alice) == ["later"]


async def test_a_reminder_whose_channel_has_another_agent_says_so_before_it_is_due(
    rig, line, agent, api
):
    await Secretary(rig, agent).ask(line.alice, text="soon", inSeconds=600)
    assert (await api.items("/reminders"))[0]["fault"] is None
    rig.apply(resources.agent("second"))
    await rig.cluster.patch_channel(line.channel, {"spec": {"agentRef": {"name": "second"}}})
    [reminder] = await eventually(lambda: api.items("/reminders"))
    assert reminder["fault"]["reason"] == "ChannelMismatch"
