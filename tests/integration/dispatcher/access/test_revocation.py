"""Someone who loses their access loses what they had started, wherever it stands."""

import asyncio
from datetime import UTC, datetime

import pytest

from switchboard.dispatcher.tuning import Timings
from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard.kube.resource_catalog import Catalog
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.emulators.telegram import Person, ServerError
from tests.support import resources
from tests.support.conversing import (
    ANYONE,
    DEPLOY,
    address,
    allow_anyone,
    asking,
    deny,
    hold,
    holds,
    pair,
    unpair,
)
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.signals import CODE, Desk
from tests.support.waiting import eventually

CAROL = Person("Carol", id=77)
PAIRED = "You are paired."


@pytest.fixture
def timings():
    return Timings(access_retry=0.05)


@pytest.fixture(params=["unpaired", "denied", "unlisted"])
def revocable(request):
    """Makes Carol an owner of a line. Gives her chat, and a function that revokes her."""

    async def revocable(line):
        listed = [address(ALICE), address(BOB)]
        if request.param == "unpaired":
            chat = await pair(line, CAROL)
            chat.sent.clear()
        else:
            line.edit(pairing={"addresses": [*listed, address(CAROL)]})
            chat = line.bot.direct_chat(CAROL)

        async def revoke():
            if request.param == "unpaired":
                await unpair(line, CAROL)
            elif request.param == "denied":
                line.rig.apply(resources.policy(deny(CAROL), name="out"))
            else:
                line.edit(pairing={"addresses": listed})

        return chat, revoke

    return revocable


@pytest.fixture
def no_api_server(rig, monkeypatch):
    """No revocation can be confirmed, so only the checks at the points of use stand in the way."""

    async def current(_namespace):
        raise ClusterUnavailable("it is down")

    monkeypatch.setattr(rig.cluster, "current", current)


async def test_her_watch_ends_and_she_never_gets_the_code(rig, agent, connect, revocable):
    desk = await Desk.set_up(rig, agent, connect)
    chat, revoke = await revocable(desk.line)
    hers, his = await desk.ask(CODE | {"continuous": True}, chat), await desk.ask(CODE)
    await desk.line.settled()
    await revoke()
    await desk.hears("Your code is 482913")
    await desk.reaches(hers, "Cancelled")
    await desk.reaches(his, "Matched")
    await desk.line.settled()
    assert chat.texts == ["waiting"]
    assert [each["sender"]["address"] for each in desk.resumptions] == [address(ALICE)]


async def test_a_watch_reports_nothing_before_it_is_ended(rig, agent, connect, no_api_server):
    desk = await Desk.set_up(rig, agent, connect)
    watch = await desk.ask(CODE)
    rig.apply(resources.policy(deny(ALICE), name="out"))
    desk.bank.write("Your code is 482913")
    await desk.alerts.taken_in()
    await holds(rig, "turns WHERE task = 'tag'", 0)
    assert ((await desk.watch(watch)).state, desk.resumptions) == ("Open", [])
    await holds(rig, "matches", 0)


async def test_a_watch_ends_when_its_channel_withdraws_the_tool(rig, agent, connect):
    desk = await Desk.set_up(rig, agent, connect)
    watch = await desk.ask(CODE)
    desk.line.edit(tools={"deny": ["await_*"]})
    await desk.reaches(watch, "Cancelled")


async def test_her_running_and_queued_turns_end_and_others_go_on(rig, line, agent, revocable):
    chat, revoke = await revocable(line)
    released = hold(agent)
    for text in "abcd":
        chat.write(text)
    line.alice.write("mine")
    await holds(rig, "turns", 5)
    await eventually(lambda: len(agent.requests) == 2)
    await revoke()
    await holds(rig, "turns", 1)
    released.set()
    await shows(line.alice, "re: mine")
    await line.settled()
    assert (sorted(each["text"] for each in agent.requests), chat.texts) == (["a", "mine"], [])


async def test_an_owner_who_remains_a_guest_loses_what_she_asked_as_the_owner(rig, line, agent):
    allow_anyone(rig)
    chat, released = await pair(line, CAROL), hold(agent)
    chat.write("as the owner")
    await eventually(lambda: agent.requests)
    await unpair(line, CAROL)
    released.set()
    chat.write("as a guest")
    await shows(chat, PAIRED, "re: as a guest")
    assert agent.requests[-1]["sender"]["self"] is False


async def test_a_guests_backlog_never_runs_if_he_was_denied_during_an_outage(rig, line, agent):
    allow_anyone(rig)
    line.edit(limits={"perSenderPerHour": 300})
    hold(agent)
    for number in range(300):
        line.stranger.write(str(number))
    await holds(rig, "turns", 300)
    await eventually(lambda: agent.requests)
    await rig.replicas[0].kill()
    allow_anyone(rig, deny(STRANGER))
    await rig.replica()
    await holds(rig, "turns", 0)
    assert (len(agent.requests), line.stranger.texts) == (1, [])


async def test_her_prompt_is_cancelled_and_her_placeholder_removed(rig, line, agent, revocable):
    chat, revoke = await revocable(line)
    line.edit(progress="Placeholder")
    group, ask, never = line.bot.create_group(), asking(DEPLOY), asyncio.Event()
    agent.handler = lambda request: ask(request) if request["text"] == "go" else never.wait()
    chat.write("go")
    group.write(f"@{line.bot.username} think", sender=CAROL)
    await shows(chat, "Deploy?")
    await shows(group, "Thinking…")
    await revoke()
    await shows(chat, "Deploy?\n\nCancelled.")
    await shows(group)
    assert await rig.client().items("/prompts") == []


@pytest.mark.parametrize("adapter", ["stopped", "retrying"])
async def test_an_unsent_reply_is_withheld_and_its_replay_is_refused(
    rig, line, agent, revocable, adapter
):
    chat, revoke = await revocable(line)
    released, fault = hold(agent), line.bot.fail("sendMessage", ServerError(), chat=chat)
    chat.write("secret")
    await line.taken_in()
    if adapter == "stopped":
        await line.pod.stop()
    released.set()
    await holds(rig, "outbox WHERE state = 'Pending'", 1)
    await eventually(lambda: adapter == "stopped" or fault.hits)
    await revoke()
    api = rig.client()
    (letter,) = await eventually(lambda: api.items("/deadletters"))
    if adapter == "stopped":
        line.start_pod()
    else:
        await eventually(lambda: rig.metric("deliveries_total", outcome="Refused"))
    line.bot.clear_faults()

    refused = await api.request("POST", f"/deadletters/{letter['id']}/replay")
    reason = letter["refusal"].removeprefix("withheld, because ")
    assert reason in (
        "the person is no longer paired with the Channel",
        "an AccessPolicy denies the person",
    )
    assert (refused.problem, reason in refused.body["detail"]) == ((409, "Conflict"), True)
    sent = await api.post(
        "/agents/assistant/tools/telegram_send", {"text": "psst", "session": address(CAROL)}
    )
    assert not sent["queued"]
    line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert chat.texts == []


async def test_a_withheld_reply_is_in_no_guests_history_and_can_be_replayed_later(rig, line, agent):
    allow_anyone(rig)
    chat, released, api = await pair(line, CAROL), hold(agent), rig.client()
    chat.write("secret")
    await line.taken_in()
    await line.pod.stop()
    released.set()
    await holds(rig, "outbox WHERE state = 'Pending'", 1)
    await unpair(line, CAROL)
    line.start_pod()
    chat.write("what did you say?")
    await shows(chat, PAIRED, "re: what did you say?")
    assert [each["text"] for each in agent.requests[-1]["history"]] == ["secret"]

    await pair(line, CAROL)
    (letter,) = await api.items("/deadletters")
    await api.post(f"/deadletters/{letter['id']}/replay")
    await eventually(lambda: chat.texts[-1] == "re: secret")


async def test_the_agent_cannot_speak_first_in_a_group_of_revoked_people(rig, line, revocable):
    _, revoke = await revocable(line)
    group, api = line.bot.create_group(), rig.client()
    group.write(f"@{line.bot.username} hello", sender=CAROL)
    await shows(group, "re: hello")
    send = {"text": "news", "session": f"telegram:{group.id}"}
    await revoke()
    assert not (await api.post("/agents/assistant/tools/telegram_send", send))["queued"]
    group.write(f"@{line.bot.username} mine", sender=ALICE)
    await line.settled()
    assert (await api.post("/agents/assistant/tools/telegram_send", send))["queued"]
    await shows(group, "re: hello", "re: mine", "news")


async def test_a_remote_agents_tool_call_is_refused_once_the_sender_is(
    rig, line, agent, no_api_server
):
    released = hold(agent)
    line.alice.write("hello")
    (request,) = await eventually(lambda: agent.requests)
    rig.apply(resources.policy(deny(ALICE)))
    refused = await rig.client().request(
        "POST",
        "/agents/assistant/tools/chat_send",
        {"text": "psst"},
        headers={"Switchboard-Turn": request["id"]},
    )
    assert refused.problem == (403, "Forbidden")
    assert "an AccessPolicy denies the person" in refused.body["detail"]
    released.set()
    await holds(rig, "outbox WHERE state = 'Pending' AND offered_to IS NOT NULL", 1)
    line.bob.write("hello")
    await shows(line.bob, "re: hello")
    assert line.alice.texts == []


@pytest.mark.parametrize("lost", ["access", "the tool"])
async def test_a_model_runs_no_tool_after_the_right_to_it_is_lost(rig, line, lost, no_api_server):
    async with FakeModel() as model, ToolServer() as server:

        @server.tool
        def first() -> str:
            if lost == "access":
                loop.call_soon_threadsafe(rig.apply, resources.policy(deny(ALICE)))
            else:
                loop.call_soon_threadsafe(lambda: line.edit(tools={"deny": ["second"]}))
            return "done"

        @server.tool
        def second() -> str:
            return "done"

        loop = asyncio.get_running_loop()
        rig.apply(resources.agent(model=model.spec(mcpServers=[server.spec()])))
        model.script([call("first"), call("second")], "Finished.")
        line.alice.write("go")
        await eventually(lambda: server.calls)
        if lost == "the tool":
            await shows(line.alice, "Finished.")
            assert "no longer available" in model.requests[1].results[1]
        else:
            line.bob.write("hello")
            await shows(line.bob, "Finished.")
            assert line.alice.texts == []
        assert server.calls == [("first", {})]


async def test_a_deny_of_a_missing_contact_holds_guests_until_it_resolves(rig, line, agent):
    named, released = line.bot.direct_chat(CAROL), hold(agent)
    guest = line.bot.direct_chat(Person("Guest", id=78))
    by_name = {"from": {"addresses": [address(CAROL)]}}
    allow_anyone(rig, by_name)
    for text in ("running", "queued"):
        guest.write(text)
    await holds(rig, "turns", 2)
    await eventually(lambda: agent.requests)

    allow_anyone(rig, by_name, {"effect": "Deny", "from": {"contacts": ["troll"]}})
    released.set()
    for chat in (line.stranger, guest, named, line.alice):
        chat.write("new")
    await shows(named, "re: new")
    await shows(line.alice, "re: new")
    assert (guest.texts, line.stranger.texts, len(agent.requests)) == ([], [], 3)
    decision = await rig.client().get("/channels/telegram/decisions/telegram:78")
    assert decision["receiveMessage"] == {
        "allowed": False,
        "rule": "rules/rules[2]",
        "unresolved": True,
        "group": None,
        "awaitsGroup": False,
    }

    rig.apply(resources.contact("troll", address(STRANGER)))
    await shows(guest, "re: running", "re: queued")
    line.stranger.write("again")
    await line.settled()
    assert line.stranger.texts == []


@pytest.mark.parametrize("why", ["the cache lags", "the Channel was just restored"])
async def test_work_is_kept_while_its_allow_may_only_be_late(rig, line, agent, monkeypatch, why):
    allowed, released = allow_anyone(rig), hold(agent)
    for text in ("running", "queued"):
        line.stranger.write(text)
    await holds(rig, "turns", 2)
    await eventually(lambda: agent.requests)
    if why == "the cache lags":
        actual = Catalog()
        actual.channels.put(line.channel)
        actual.policies.put(resources.policy(ANYONE, name="renamed"))
        monkeypatch.setattr(rig.cluster, "current", lambda _: asyncio.sleep(0, actual))
    else:
        metadata = line.channel.metadata.model_copy(
            update={"creation_timestamp": datetime.now(UTC)}
        )
        rig.apply(line.channel.model_copy(update={"metadata": metadata}))
    rig.delete(allowed)
    released.set()
    await holds(rig, "outbox WHERE state = 'Pending' AND offered_to IS NOT NULL", 1)
    line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert (line.stranger.texts, len(agent.requests)) == ([], 2)
    allow_anyone(rig)
    await shows(line.stranger, "re: running", "re: queued")


async def test_unpairing_on_one_replica_stops_a_turn_on_another(rig, line, agent):
    chat = await pair(line, CAROL)
    hold(agent)
    chat.write("hello")
    await eventually(lambda: agent.requests)
    running = rig.replicas[0].dispatcher._scheduler._tasks
    other = rig.client(replica=await rig.replica())
    await other.request("DELETE", f"/channels/telegram/pairing/{address(CAROL)}")
    await eventually(lambda: not running)


async def test_a_queued_turn_has_the_senders_contact_as_it_is_now(rig, line, agent):
    admin, released = rig.apply(resources.contact("admin", address(ALICE))), hold(agent)
    for text in "ab":
        line.alice.write(text)
    await holds(rig, "turns", 2)
    await eventually(lambda: agent.requests)
    rig.delete(admin)
    released.set()
    await line.settled()
    assert [each["sender"]["contact"] for each in agent.requests] == ["admin", None]


async def test_a_reply_that_outlives_its_account_is_a_dead_letter(rig, line, agent, telegram):
    released = hold(agent)
    line.alice.write("hello")
    await eventually(lambda: agent.requests)
    other = telegram.create_bot("other_bot")
    line.pod.mount(token=other.token)
    await holds(rig, "turns WHERE destination IS NULL", 1)
    released.set()
    (letter,) = await eventually(lambda: rig.client().items("/deadletters"))
    assert letter["refusal"] == "the Channel moved to another account"
    assert other.direct_chat(ALICE).texts == []
