"""Turns that were given up are listed and replayed, whatever has changed since."""

import asyncio
from base64 import b64decode

import pytest
from aiohttp import web

from switchboard.agents import libraries
from tests.emulators import a2a
from tests.emulators.agent import echo
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.emulators.telegram import File, Person
from tests.support import resources
from tests.support.conversing import (
    DEPLOY,
    address,
    allow_anyone,
    answers,
    asking,
    deny,
    hold,
    holds,
    pair,
    unpair,
)
from tests.support.line import ALICE, STRANGER
from tests.support.rig import with_timings
from tests.support.turn_records import give_up, latest_turn, record_with, reject, replay, use_model
from tests.support.waiting import eventually

CAROL = Person("Carol", id=77)


async def answered(chat, text):
    await eventually(lambda: chat.texts[-1:] == [text])


async def refusal(api, turn):
    answer = await replay(api, turn)
    assert answer.problem == (409, "Conflict")
    return answer.body["detail"]


async def test_a_failed_turn_is_listed_without_its_text_and_replayed_once(rig, line, agent, api):
    turn = await give_up(line, agent, "my secret")
    support = rig.client("support", rights=[("default", None, "failedturns")])
    (listed,) = await support.items("/failedturns")
    assert (listed["id"], listed["failure"]["kind"]) == (turn, "RequestRejected")
    assert ("secret" in str(listed), address(ALICE) in str(listed)) == (False, False)
    assert (await support.request("GET", f"/turns/{turn}")).status == 403
    await eventually(lambda: rig.metric("backlog_failed_turns", channel="telegram") == 1)

    released = hold(agent)
    replays = await asyncio.gather(replay(support, turn), replay(support, turn))
    assert sorted(answer.status for answer in replays) == [204, 404]
    await record_with(api, turn, state="Running", outcome=None, failure=None, delivery=None)
    released.set()
    await answered(line.alice, "re: my secret")
    record = await record_with(api, turn, outcome="Answered", attempts=2, delivery="Sent")
    assert record["replayedAt"] < record["endedAt"] < record["deliveredAt"]
    assert [request["id"] for request in agent.requests] == [listed["reference"]] * 2
    assert await api.items("/failedturns") == []
    await eventually(lambda: rig.metric("backlog_failed_turns", channel="telegram") == 0)


async def test_the_turns_of_an_outage_run_again_in_order_after_a_restart(rig, connect, agent):
    rig.apply(resources.agent(http={"url": agent.url}, retrySeconds=0))
    line, other = await connect(), await connect("other")
    await give_up(line, agent, "rejected")

    async def unavailable(_request):
        return web.Response(status=503)

    agent.handler = unavailable
    for text in "abc":
        line.alice.write(text)
    other.alice.write("elsewhere")
    await other.taken_in()
    await line.settled()
    await rig.replicas[0].kill()
    await rig.replica()
    agent.handler, api, cursor = echo, rig.client(), {}
    while cursor is not None:
        page = await api.get(
            "/failedturns", channel="telegram", failure="Unavailable", limit=2, **cursor
        )
        for turn in page["items"]:
            assert (await replay(api, turn["id"])).status == 204
        cursor = page["next"] and {"cursor": page["next"]}
    await eventually(lambda: line.alice.texts[-3:] == ["re: a", "re: b", "re: c"])
    history = [entry["text"] for entry in agent.requests[-1]["history"]]
    assert (history[-4:], agent.overlapped) == (["a", "re: a", "b", "re: b"], False)
    assert [turn["channel"] for turn in await api.items("/failedturns")] == ["telegram", "other"]


async def test_a_replay_waits_behind_the_turn_that_is_running(line, agent, api):
    turn = await give_up(line, agent, "old")
    released = hold(agent)
    line.alice.write("new")
    await eventually(lambda: len(agent.requests) == 2)
    await replay(api, turn)
    await record_with(api, turn, state="Queued")
    released.set()
    await eventually(lambda: line.alice.texts[-2:] == ["re: new", "re: old"])
    assert not agent.overlapped


async def test_a_replay_runs_no_tool_twice(rig, line, api):
    paid = []
    async with FakeModel() as model, ToolServer() as server:

        @server.tool
        def pay(amount: int) -> str:
            paid.append(amount)
            return "receipt 7"

        servers = [server.spec(requireApproval=["pay"])]
        await use_model(rig, model.spec(mcpServers=servers))
        model.script(call("pay", amount=5), web.Response(status=401), "Paid.")
        line.alice.write("pay the bill")
        await line.settled()
        line.alice.press(line.alice.sent[-1], "Approve")
        turn = await latest_turn(api, replayable="true")
        await rig.replicas[0].dispatcher.cleanup.sweep()
        await replay(api, turn)
        await answered(line.alice, "Paid.")
    assert (paid, model.requests[-1].results) == ([5], ["receipt 7"])
    record = await record_with(api, turn, outcome="Answered", toolCallCount=1)
    assert len(record["approvals"]) == 1


async def test_a_replay_asks_a_model_again_that_gave_an_empty_answer(rig, line, api):
    async with FakeModel() as model:
        await use_model(rig, model.spec())
        model.handler = lambda _: ""
        line.alice.write("hello")
        turn = await latest_turn(api, replayable="true")
        model.handler = lambda _: "Hello."
        await replay(api, turn)
        await answered(line.alice, "Hello.")


@with_timings(remote_task_check=3600)
async def test_an_immediate_replay_does_not_follow_the_a2a_task_that_failed(rig, line, api):
    async with a2a.A2aAgent() as remote:
        await libraries.load(rig.apply(resources.agent(a2a={"url": remote.origin})).spec)
        remote.handler = lambda _context, task: task.failed()
        line.alice.write("hello")
        turn = await latest_turn(api, replayable="true")
        remote.handler = a2a.echo
        await replay(api, turn)
        assert (await record_with(api, turn, state="Ended"))["outcome"] == "Answered"


async def test_a_replay_carries_the_files_and_can_fail_again(rig, line, agent, api):
    line.edit(files={"retentionDays": 0})
    agent.handler = reject
    line.alice.send_file(File("document", b"words", "notes.txt", "text/plain"))
    turn = await latest_turn(api, replayable="true")
    await replay(api, turn)
    await record_with(api, turn, outcome="Failed", attempts=2, replayable=True)
    agent.handler = echo
    await replay(api, turn)
    await record_with(api, turn, outcome="Answered", attempts=3)
    carried = [b64decode(it["data"]) for each in agent.requests for it in each["attachments"]]
    assert carried == [b"words"] * 3
    await holds(rig, "attachment_pieces", 0)


async def test_a_replay_keeps_the_answers_to_prompts(line, agent, api):
    agent.handler = asking(DEPLOY)
    line.alice.write("go")
    await line.settled()
    agent.handler = reject
    line.alice.press(line.alice.sent[0], "Approve")
    turn = await latest_turn(api, replayable="true")
    agent.handler = asking(DEPLOY)
    await replay(api, turn)
    await answered(line.alice, "deploy=True")
    assert answers(agent.requests) == [("deploy", True)] * 2


async def test_the_reference_that_was_shown_still_finds_a_replayed_turn(line, agent, api):
    turn = await give_up(line, agent, "go")
    shown = line.alice.texts[-1].split()[-1]
    agent.handler = asking(DEPLOY)
    await replay(api, turn)
    await line.settled()
    line.alice.press(line.alice.sent[-1], "Approve")
    await record_with(api, turn, outcome="Answered")
    assert await latest_turn(api, reference=shown) == turn


async def test_a_replay_is_refused_while_its_sender_lacks_access(rig, line, agent, api):
    allow_anyone(rig)
    carol = await pair(line, CAROL)
    owners = await give_up(line, agent, "as the owner", chat=carol)
    guests = await give_up(line, agent, "as a guest", chat=line.stranger)
    await unpair(line, CAROL)
    allow_anyone(rig, deny(STRANGER))
    assert "no longer paired" in await refusal(api, owners)
    assert "an AccessPolicy denies" in await refusal(api, guests)
    assert len(agent.requests) == 2

    allow_anyone(rig)
    await replay(api, guests)
    await answered(line.stranger, "re: as a guest")
    assert agent.requests[-1]["sender"]["self"] is False


async def test_a_turn_of_an_archived_conversation_is_neither_listed_nor_replayed(line, agent, api):
    turn = await give_up(line, agent, "hello")
    line.alice.write("/new")
    await line.settled()
    assert "archived" in await refusal(api, turn)
    assert await api.items("/failedturns") == await api.items("/turns", replayable="true") == []
    await record_with(api, turn, outcome="Failed", replayable=False)


async def test_a_replay_that_nobody_would_answer_is_refused(rig, line, agent, api):
    turn = await give_up(line, agent, "hello")
    line.edit(agentRef={"name": "absent"})
    assert "Agent is gone" in await refusal(api, turn)
    line.edit(agentRef={"name": "assistant"}, mode="Signal")
    assert "only listens" in await refusal(api, turn)
    await record_with(api, turn, replayable=True)


@pytest.mark.parametrize(("route", "resource"), [("chat", "messages"), ("turns", "turns")])
async def test_an_api_turn_needs_the_right_that_started_it(rig, agent, api, route, resource):
    agent.handler = reject
    turn = (await api.post(f"/agents/assistant/{route}", {"text": "hello"}))["id"]
    await record_with(api, turn, replayable=True)
    agent.handler = echo
    rights = [("default", "update", "failedturns")]
    assert (await replay(rig.client("bo", rights=rights), turn)).problem == (403, "Forbidden")
    await replay(rig.client("bo", rights=[*rights, ("default", "create", resource)]), turn)
    await record_with(api, turn, outcome="Answered", delivery="Stored")


async def test_a_replay_follows_its_group_to_a_new_id(line, agent, api):
    line.edit(groups="Always")
    group = line.bot.create_group(kind="group")
    turn = await give_up(line, agent, "hello", chat=group, sender=ALICE)
    moved = group.migrate(sender=ALICE)
    await line.settled()
    await replay(api, turn)
    await answered(moved, "re: hello")
    sent = await line.rig.database.query("SELECT destination FROM outbox ORDER BY id DESC LIMIT 1")
    assert sent[0]["destination"] == f'{{"chat": "{moved.id}"}}'


async def test_a_reply_never_comes_from_another_account_by_itself(rig, line, agent, api, telegram):
    turn = await give_up(line, agent, "hello")
    other = telegram.create_bot("other_bot")
    line.pod.mount(token=other.token)
    await holds(rig, "failed_turns WHERE destination IS NULL", 1)
    await replay(api, turn)
    await record_with(api, turn, outcome="Answered", delivery="Refused")
    (letter,) = await api.items("/deadletters")
    assert letter["refusal"] == "the Channel moved to another account"
    assert other.direct_chat(ALICE).texts == []


async def test_a_new_channel_inherits_no_failed_turn_of_a_deleted_one(rig, connect, agent, api):
    line = await connect()
    turn = await give_up(line, agent, "hello")
    await line.pod.stop()
    rig.delete(line.channel)
    await record_with(api, turn, outcome="Failed", replayable=False)
    rig.apply(resources.channel("telegram", uid="second"))
    assert (await replay(api, turn)).problem == (404, "NotFound")


async def test_erasure_and_the_seventh_day_each_end_a_replay(rig, line, agent, api):
    line.edit(files={"retentionDays": 0})  # Or the transcript would keep the files too.
    agent.handler = reject
    for chat in (line.alice, line.bob):
        chat.send_file(File("document", b"words", "notes.txt", "text/plain"))
        await line.settled()
    erased, expired = (turn["id"] for turn in await api.items("/failedturns"))
    await api.request("DELETE", f"/addresses/{address(ALICE)}")
    assert (await replay(api, erased)).problem == (404, "NotFound")

    for hours, left in ((7 * 24 - 1, 1), (1, 0)):
        age = "UPDATE failed_turns SET failed_at = failed_at - make_interval(hours => $1)"
        await rig.database.query(age, hours)
        await rig.replicas[0].dispatcher.cleanup.sweep()
        await holds(rig, "attachment_pieces", left)
    assert (await replay(api, expired)).problem == (404, "NotFound")
    await record_with(api, expired, outcome="Failed", replayable=False)
