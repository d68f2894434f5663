import asyncio
import re

import pytest
from aiohttp import web

from switchboard.agents.http.answer import MAX_ANSWER_BYTES
from tests.emulators.agent import echo
from tests.support import resources
from tests.support.line import ALICE, BOB, shows
from tests.support.waiting import eventually


def hold(agent, *texts):
    """Makes the agent sit on these messages until the event that it returns is set."""
    released = asyncio.Event()

    async def handler(request):
        if request["text"] in texts:
            await released.wait()
        return await echo(request)

    agent.handler = handler
    return released


async def test_the_agent_is_told_who_said_what_and_where(line, agent):
    line.edit(space="home")
    line.alice.write("one")
    await shows(line.alice, "re: one")
    line.alice.write("two", reply_to=line.alice.sent[0])
    await shows(line.alice, "re: one", "re: two")
    first, second = agent.requests
    assert first["id"] != second["id"]
    assert first["conversation"] == second["conversation"]
    expected = {
        "task": "reply",
        "space": "home",
        "channel": "telegram",
        "provider": "telegram",
        "session": "telegram:4242",
        "text": "two",
        "quote": "re: one",
    }
    assert expected.items() <= second.items()
    who = {"address": "telegram:4242", "name": "Alice", "self": True}
    assert who.items() <= second["sender"].items()
    assert [(each["role"], each["text"]) for each in second["history"]] == [
        ("user", "one"),
        ("assistant", "re: one"),
    ]


async def test_a_burst_is_answered_in_order_and_each_reply_follows_its_question(rig, line, agent):
    rig.apply(resources.agent(http={"url": agent.url}, historyMessages=4))
    for number in range(150):
        line.alice.write(str(number))
    await shows(line.alice, *(f"re: {number}" for number in range(150)))
    history = [each["text"] for each in agent.requests[50]["history"]]
    assert history == ["48", "re: 48", "49", "re: 49"]
    assert not agent.overlapped


async def test_a_turn_longer_than_its_lease_runs_once_and_delays_no_other(rig, line, agent):
    await rig.replica()
    released = hold(agent, "slow")
    line.alice.write("slow")
    line.alice.write("next")
    await eventually(lambda: agent.requests)
    first_lease = await rig.database.value("SELECT due_at FROM turns ORDER BY id")
    line.bob.write("quick")
    await shows(line.bob, "re: quick")
    await eventually(
        lambda: rig.database.value("SELECT now() > $1::timestamptz + '1 s'", first_lease)
    )
    released.set()
    await shows(line.alice, "re: slow", "re: next")
    assert [each["text"] for each in agent.requests] == ["slow", "quick", "next"]


async def test_replies_that_finish_out_of_order_each_go_to_their_own_thread(line, agent):
    line.edit(groups="Always")
    released = hold(agent, "in plans")
    forum = line.bot.create_group(kind="forum")
    plans, food = (forum.create_topic(name, sender=ALICE) for name in ("Plans", "Food"))
    asked = [
        forum.write("in plans", sender=ALICE, topic=plans),
        forum.write("in food", sender=BOB, topic=food),
        forum.write("in general", sender=ALICE),
    ]
    await eventually(lambda: len(forum.sent) == 2)
    released.set()
    await line.settled()
    assert {(it.text, it.thread_id, it.reply_to.id) for it in forum.sent} == {
        (f"re: {it.text}", it.thread_id, it.id) for it in asked
    }
    assert len({each["conversation"] for each in agent.requests}) == 3


async def test_one_message_delivered_in_many_ways_is_one_turn(rig, line, agent):
    sent = line.alice.write("see https://example.com")
    line.bot.inject({"message": sent.wire()})
    line.alice.edit(sent, sent.text)
    await line.settled()
    await line.pod.kill()
    await rig.replicas[0].kill()
    line.bot.redeliver({"update_id": 1, "message": sent.wire()})
    await rig.replica()
    line.start_pod()
    await line.settled()
    assert (len(agent.requests), len(line.alice.sent)) == (1, 1)
    assert rig.metric("messages_discarded_total", reason="Duplicate") >= 1


async def test_signal_mode_records_and_never_replies_nor_feeds_history(rig, line, agent):
    line.edit(mode="Signal")
    line.alice.write("your code is 1234")
    await line.settled()
    assert (agent.requests, line.alice.texts) == ([], [])
    assert await rig.database.value("SELECT kind FROM messages") == "signal"
    line.edit(mode="Message")
    line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert agent.requests[0]["history"] == []


async def test_another_space_is_another_conversation(line, agent):
    line.alice.write("at home")
    await line.settled()
    line.edit(space="work")
    line.alice.write("at work")
    await line.settled()
    assert agent.requests[0]["conversation"] != agent.requests[1]["conversation"]
    assert agent.requests[1]["history"] == []


async def test_messages_wait_for_a_missing_agent(rig, line, connect):
    line.edit(agentRef={"name": "late"})
    line.alice.write("anyone?")
    await line.taken_in()
    other = await connect("other")
    other.alice.write("hello")
    await shows(other.alice, "re: hello")
    assert line.alice.texts == []
    rig.apply(resources.agent("late"))
    await shows(line.alice, "anyone?")


async def test_a_busy_agent_gets_no_more_than_its_cap_and_delays_no_other(
    rig, line, connect, agent
):
    rig.apply(resources.agent(http={"url": agent.url}, maxConcurrentTurns=1))
    rig.apply(resources.agent("spare"))
    released = hold(agent, "slow")
    line.alice.write("slow")
    line.bob.write("queued")
    await line.taken_in()
    other = await connect("other", agentRef={"name": "spare"})
    other.alice.write("hello")
    await shows(other.alice, "hello")
    assert len(agent.requests) == 1
    released.set()
    await shows(line.bob, "re: queued")


async def test_an_agent_that_is_down_is_asked_again_under_the_same_id(line, agent):
    async def flaky(request):
        return web.Response(status=503) if len(agent.requests) == 1 else await echo(request)

    agent.handler = flaky
    line.alice.write("one")
    line.alice.write("two")
    await shows(line.alice, "re: one", "re: two")
    assert agent.requests[0] == agent.requests[1]


async def never():
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(lambda: web.Response(status=500, text="Traceback: marker"), id="crash"),
        pytest.param(lambda: web.Response(status=400, text="marker"), id="refusal"),
        pytest.param(lambda: web.Response(text="<html>marker"), id="not JSON"),
        pytest.param(lambda: web.Response(text="[" * 100_000), id="nested without end"),
        pytest.param(lambda: {"text": ["marker"]}, id="wrong type"),
        pytest.param(lambda: {"text": "marker" * 20_000}, id="too long"),
        pytest.param(lambda: {"extra": "marker".ljust(MAX_ANSWER_BYTES)}, id="too large"),
        pytest.param(lambda: web.Response(status=307, headers={"Location": "/"}), id="redirect"),
        pytest.param(None, id="timeout"),
    ],
)
async def test_a_failure_is_a_notice_with_a_reference_that_the_log_has(
    rig, line, agent, answer, caplog
):
    async def handler(request):
        if request["text"] == "next":
            return await echo(request)
        return answer() if answer else await never()

    rig.apply(
        resources.agent(http={"url": agent.url}, timeoutSeconds=5 if answer else 1, retrySeconds=0)
    )
    agent.handler = handler
    line.alice.write("hello")
    line.alice.write("next")
    await line.settled()
    notice, following = line.alice.texts
    reference = re.fullmatch(r"Sorry, I could not answer that\. .+\. Reference: (\w{8})", notice)[1]
    assert following == "re: next"
    assert reference in caplog.text
    assert "marker" not in caplog.text
    assert [each["text"] for each in agent.requests[-1]["history"]] == ["hello"]


@pytest.mark.parametrize("body", ["", "{}", '{"text": null}', '{"text": ""}', '{"text": " \\n"}'])
async def test_an_answer_without_text_sends_nothing(line, agent, body):
    async def silent(_):
        return web.Response(text=body)

    agent.handler = silent
    line.alice.write("hello")
    await line.settled()
    assert (len(agent.requests), line.bot.sent) == (1, [])


async def test_text_that_postgresql_cannot_store_blocks_nothing(line, agent):
    async def odd(request):
        return {"text": request["text"] + " \0 \ud83d"}

    agent.handler = odd
    line.alice.write("a\0b")
    await shows(line.alice, "a?b ? ?")


async def test_the_agents_token_is_sent_without_its_trailing_newline(rig, line, agent):
    rig.secret("key", token="s3cret\r\n")
    rig.apply(resources.agent(http={"url": agent.url, "secretRef": {"name": "key"}}))
    line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert agent.headers[0]["Authorization"] == "Bearer s3cret"


async def test_queued_turns_do_not_reply_once_the_mode_is_signal(rig, line, agent):
    released = hold(agent, "running")
    line.alice.write("running")
    line.alice.write("queued")
    await line.taken_in()
    await eventually(lambda: agent.requests)
    line.edit(mode="Signal")
    released.set()
    await line.settled()
    assert line.alice.texts == ["re: running"]
