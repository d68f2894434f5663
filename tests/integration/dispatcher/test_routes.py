"""One bot reaches several Agents, and nothing crosses from one route to another."""

import pytest

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.agent import FakeAgent, echo
from tests.support import resources
from tests.support.conversing import PAY, address, allow_anyone, asking, deny, hold, holds
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.waiting import eventually

BOT = "@telegram_bot"


@pytest.fixture
async def sre(rig):
    async with FakeAgent() as sre:
        rig.apply(resources.agent("sre", http={"url": sre.url}))
        yield sre


def route(name="ops", agent="sre", *, match, **fields):
    return {"name": name, "match": match, "agentRef": {"name": agent}} | fields


@pytest.fixture
def ops(line, sre):
    """A group that the route "ops" gives to the Agent "sre"."""
    group = line.bot.create_group("Ops")
    line.edit(routes=[route(match={"chats": [str(group.id)]})])
    return group


async def say(line, chat, text, sender=None):
    chat.write(f"{BOT} {text}" if sender else text, sender=sender)
    await line.settled()


def history(request):
    return [entry["text"] for entry in request["history"]]


async def call_tool(rig, agent, tool, arguments, turn=None):
    headers = {"Switchboard-Turn": turn} if turn else {}
    return await rig.client().post(f"/agents/{agent}/tools/{tool}", arguments, headers=headers)


async def test_the_first_route_that_matches_gives_the_agent_the_space_the_tools_and_groups(
    line, agent, sre
):
    group, other = line.bot.create_group("Ops"), line.bot.create_group("Other")
    own = {"space": "ops", "tools": {"allow": ["kubectl_*"]}, "groups": "Always"}
    line.edit(
        routes=[
            route(match={"chats": [str(group.id)]}, **own),
            route("groups", match={"conversationTypes": ["Group"]}),
        ]
    )
    for chat in (group, other):
        chat.write("unaddressed", sender=ALICE)
    await say(line, other, "there", ALICE)
    await say(line, line.alice, "direct")
    seen = {it["space"]: (it["text"], it["tools"]["allow"]) for it in sre.requests}
    assert len(sre.requests) == 2
    assert seen["ops"] == ("unaddressed", ["kubectl_*"])
    assert seen["default"][1] == ["*"]
    assert [it["text"] for it in agent.requests] == ["direct"]


async def test_two_routes_in_one_group_share_no_history_even_with_one_agent(line, agent):
    group = line.bot.create_group()
    line.edit(routes=[route("bob", "assistant", match={"from": {"addresses": [address(BOB)]}})])
    for text, sender in (("a1", ALICE), ("b1", BOB), ("a2", ALICE), ("b2", BOB)):
        await say(line, group, text, sender)
    for request, own, other in zip(agent.requests[2:], ("a1", "b1"), ("b1", "a1"), strict=True):
        assert own in history(request)[0]
        assert other not in str(request["history"]) + str(request.get("groupContext"))


async def test_a_route_gives_no_access_and_rules_see_its_agent_and_its_space(rig, line, agent, sre):
    guest = {"addresses": [address(STRANGER)]}
    line.edit(routes=[route(match={"from": guest}, space="ops")])
    rig.apply(resources.policy({"from": guest, "agents": ["assistant"]}))
    await say(line, line.stranger, "one")
    rig.apply(resources.policy({"from": guest, "agents": ["sre"], "spaces": ["ops"]}))
    await say(line, line.stranger, "two")
    assert ([it["text"] for it in sre.requests], agent.requests) == (["two"], [])


async def test_a_route_whose_agent_is_missing_or_busy_delays_no_other(rig, line, sre):
    allow_anyone(rig)
    groups = [line.bot.create_group(name) for name in ("Lost", "Busy", "Busy too")]
    rig.apply(resources.agent("sre", http={"url": sre.url}, maxConcurrentTurns=1))
    released = hold(sre)
    line.edit(
        routes=[
            route("lost", "nobody", match={"chats": [str(groups[0].id)]}),
            route(match={"conversationTypes": ["Group"]}),
        ]
    )
    for group in groups:
        group.write(f"{BOT} hello", sender=ALICE)
    await eventually(lambda: sre.requests)
    for text in ("one", "two"):
        line.alice.write(text)
        await eventually(lambda text=text: f"re: {text}" in line.alice.texts)
    released.set()
    rig.apply(resources.agent("nobody"))
    await eventually(lambda: all(group.texts for group in groups))


async def test_a_send_tool_reaches_only_the_chats_of_its_agents_routes(rig, line, ops):
    await say(line, ops, "hello", ALICE)
    await say(line, line.alice, "hello")
    to_ops = {"text": "paged", "session": f"telegram:{ops.id}"}
    assert not (await call_tool(rig, "assistant", "telegram_send", to_ops))["queued"]
    to_owner = await call_tool(rig, "sre", "telegram_send", {"text": "psst"})
    assert "another of the Channel's routes" in to_owner["reason"]
    assert (await call_tool(rig, "sre", "telegram_send", to_ops))["queued"]
    await line.settled()
    assert (ops.texts[1:], line.alice.texts) == (["paged"], ["re: hello"])


async def test_a_turns_tools_keep_to_its_route_although_its_agent_has_another(rig, line, agent):
    group = line.bot.create_group()
    line.edit(routes=[route("team", "assistant", match={"conversationTypes": ["Group"]})])
    results = {}

    async def handler(request):
        async def tool(name, arguments):
            return await call_tool(rig, "assistant", name, arguments, request["id"])

        if request["conversationType"] == "Direct":
            results["listed"] = await tool("list_schedules", {})
            results["sent"] = await tool("telegram_send", {"text": "x", "session": session})
        else:
            await tool("schedule", {"text": "later", "inSeconds": 3600})
        return await echo(request)

    agent.handler, session = handler, f"telegram:{group.id}"
    await say(line, group, "remind me", ALICE)
    await say(line, line.alice, "what is planned?")
    await holds(rig, "schedules", 1)
    assert "later" not in str(results["listed"])
    assert not results["sent"]["queued"]


async def test_a_watch_sees_only_its_own_route_and_reports_there(rig, line, sre, ops):
    async def handler(request):
        if "watch" in request["text"] and not request["signal"]:
            watch = {"channels": ["telegram"], "addresses": [address(BOB)]}
            await call_tool(rig, "sre", "await_signal", watch, request["id"])
        return {"text": "matched"} if request["signal"] else {}

    sre.handler = handler
    everything = {"from": {"addresses": [address(BOB)]}, "agents": ["sre"]}
    rig.apply(resources.policy(everything | {"actions": ["receive_signal"]}))
    await say(line, ops, "watch", ALICE)
    await say(line, line.bob, "elsewhere")
    assert ops.texts == []
    await say(line, ops, "here", BOB)
    await shows(ops, "matched")


async def test_a_reminder_and_a_schedule_run_on_their_route(rig, line, agent, sre, ops):
    async def handler(request):
        if "schedule" not in request:
            await call_tool(rig, "sre", "schedule", {"text": "x", "inSeconds": 3600}, request["id"])
        return {"text": "reminded"} if "schedule" in request else {}

    sre.handler = handler
    await say(line, ops, "remind me", ALICE)
    await rig.database.query("UPDATE schedules SET due_at = now(), check_at = now()")
    await shows(ops, "reminded")

    async def ready(name, **chat):
        schedules = rig.cluster.catalog.schedules
        schedule = {"agentRef": {"name": "sre"}, "channelRef": {"name": "telegram", **chat}}
        key = rig.apply(resources.schedule(name, **schedule)).key
        conditions = await eventually(lambda: schedules.get(key).status.conditions)
        return next(each.status for each in conditions if each.type == "Ready")

    assert await ready("there", session=f"telegram:{ops.id}") == "True"
    assert await ready("owner") == "False"
    assert agent.requests == []


async def test_the_owner_approves_a_routes_tool_in_a_direct_chat_of_another_route(
    rig, line, agent, sre, ops
):
    allow_anyone(rig)
    line.edit(routes=[route(match={"chats": [str(ops.id)]}, groups="Always")])
    sre.handler = asking(PAY)
    ops.write("go", sender=STRANGER)
    await eventually(lambda: line.alice.sent)
    line.alice.press(line.alice.sent[-1], "Approve")
    await eventually(lambda: "pay=True" in ops.texts)
    await say(line, line.alice, "hello")
    assert [history(request) for request in agent.requests] == [[]]


@pytest.mark.parametrize("change", ["removed", "renamed", "left", "denied"])
async def test_work_ends_when_its_sender_leaves_its_route(rig, line, agent, sre, change):
    team = {"from": {"contacts": ["bob"]}}
    rig.apply(resources.contact("bob", address(BOB)))
    line.edit(routes=[route(match=team)])
    released = hold(sre)
    line.bob.write("first")
    line.bob.write("second")
    await holds(rig, "turns", 2)
    await eventually(lambda: sre.requests)
    if change == "denied":
        rig.apply(resources.policy(deny(BOB)))
    if change in ("left", "denied"):
        rig.apply(resources.contact("bob", "telegram:1"))
    else:
        line.edit(routes=[] if change == "removed" else [route("new", match=team)])
    await holds(rig, "turns", 0)
    released.set()
    await line.settled()
    assert line.bob.texts == ([] if change == "denied" else [NOTICES.rerouted])
    assert (len(sre.requests), agent.requests) == (1, [])


async def test_a_takeover_pauses_one_route_of_a_group_and_the_other_goes_on(rig, line, agent, sre):
    group, api = line.bot.create_group(), rig.client()
    line.edit(routes=[route(match={"from": {"addresses": [address(BOB)]}})])
    await say(line, group, "first", BOB)
    (conversation,) = await api.items("/conversations")
    takeover = f"/conversations/{conversation['id']}/takeover"
    await api.post(takeover, {})
    group.write(f"{BOT} held", sender=BOB)
    group.write(f"{BOT} free", sender=ALICE)
    await eventually(lambda: agent.requests)
    await api.post(f"{takeover}/messages", {"text": "A person here."})
    await api.request("DELETE", takeover)
    await say(line, group, "again", BOB)
    await say(line, group, "again", ALICE)
    assert len(sre.requests) == 2
    assert "A person here." in str(history(sre.requests[1]))
    assert "A person here." not in str(agent.requests)


async def test_a_route_follows_a_group_to_its_new_id(line, sre):
    group = line.bot.create_group(kind="group")
    line.edit(routes=[route(match={"chats": [str(group.id)]})])
    await say(line, group, "before", ALICE)
    await say(line, group.migrate(sender=ALICE), "after", ALICE)
    assert "before" in history(sre.requests[1])[0]


async def test_the_api_names_each_routes_agent(rig, line, ops):
    await say(line, ops, "hello", ALICE)
    await say(line, line.alice, "hello")
    api = rig.client()
    found = {it["route"]: it["agent"] for it in await api.items("/conversations")}
    assert found == {"": "assistant", "ops": "sre"}
    for name in ("sre", "assistant"):
        assert [it["agent"] for it in await api.items("/turns", agent=name)] == [name]
    path = f"/channels/telegram/decisions/{address(ALICE)}"
    decisions = [await api.get(path, group=str(ops.id)), await api.get(path)]
    assert [(it["route"], it["agent"]) for it in decisions] == [("ops", "sre"), (None, "assistant")]


async def test_delete_space_covers_the_spaces_of_routes_unless_another_channel_uses_them(
    rig, line, ops
):
    shared = route("shared", match={"conversationTypes": ["Direct"]}, space="shared")
    own = route(match={"chats": [str(ops.id)]}, space="ops")
    line.edit(routes=[own, shared], deletionPolicy="DeleteSpace")
    rig.apply(resources.channel("other", routes=[shared], space="elsewhere", enabled=False))
    await say(line, ops, "hello", ALICE)
    await say(line, line.alice, "hello")
    await holds(rig, "channels WHERE deletes_space AND 'ops' = ANY (route_spaces)", 1)
    rig.delete(line.channel)
    await holds(rig, "conversations", 1)
    assert await rig.database.value("SELECT space FROM conversations") == "shared"
