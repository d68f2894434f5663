"""The person always learns what has happened to their message."""

import asyncio

import pytest
from aiohttp import web

from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.readiness import ready_condition
from switchboard.resources.resource import Key
from tests.emulators.agent import echo
from tests.emulators.model import Broken, Ending
from tests.support import resources
from tests.support.conversing import allow_anyone, holds
from tests.support.line import shows
from tests.support.rig import with_timings
from tests.support.waiting import eventually

DELAYED = (
    "I cannot answer at the moment. I have your message and will keep trying."
    " Send /cancel to withdraw it."
)
SORRY = "Sorry, I could not answer that."
QUICK = Timings(agent_retries=(0.01,), delay_notice=0, turn_poll=0.02, crash_retry=0.01)


@pytest.fixture
def timings():
    return QUICK


def answering(response):
    async def handler(_request):
        return response()

    return handler


def down(status=503, **headers):
    return answering(lambda: web.Response(status=status, headers=headers))


async def status_is(rig, status, reason):
    def condition():
        ready = ready_condition(rig.cluster.catalog.agents.get(Key("default", "assistant")).status)
        assert ready
        assert (ready.status, ready.reason) == (status, reason)
        return ready

    return await eventually(condition)


async def test_turns_wait_out_an_outage_and_each_chat_is_told_once(rig, line, agent):
    agent.handler = down()
    for number in range(25):
        line.alice.write(str(number))
    line.bob.write("mine")
    await eventually(lambda: len(agent.requests) > 20)
    await rig.replicas[0].stop()
    await rig.replica()
    await eventually(lambda: len(agent.requests) > 40)
    agent.handler = echo
    await shows(line.alice, DELAYED, *(f"re: {number}" for number in range(25)))
    await shows(line.bob, DELAYED, "re: mine")


@with_timings(QUICK, delay_notice=3600)
async def test_a_short_outage_is_not_mentioned(line, agent):
    agent.handler = down()
    line.alice.write("hello")
    await eventually(lambda: len(agent.requests) > 3)
    agent.handler = echo
    await shows(line.alice, "re: hello")


@with_timings(QUICK, first_progress=0.01)
async def test_the_notice_of_a_delay_replaces_the_placeholder(line, agent):
    async def handler(_request):
        await shows(line.alice, "Thinking…")
        return web.Response(status=429, headers={"Retry-After": "600"})

    line.edit(progress="Placeholder")
    agent.handler = handler
    line.alice.write("hello")
    await shows(line.alice, DELAYED)


@pytest.mark.parametrize("protocol", ["http", "model"])
async def test_a_turn_waits_as_long_as_it_is_told(rig, line, agent, model, protocol):
    if protocol == "http":
        rig.apply(resources.agent(http={"url": agent.url}))
    agent.handler = model.handler = down(429, **{"Retry-After": "45"})
    line.alice.write("hello")
    await shows(line.alice, DELAYED)
    wait = "SELECT extract(epoch FROM due_at - failing_since) FROM turns"
    assert (await rig.database.value(wait), len(agent.requests + model.requests)) == (45, 1)


async def test_queued_turns_do_not_each_wait_out_the_retry_time(rig, line, agent):
    agent.handler = down()
    for text in ("old", "old too", "new"):
        line.alice.write(text)
    await holds(rig, "turns", 3)
    await shows(line.alice, DELAYED)
    await rig.database.query("""
        WITH aged AS (UPDATE messages SET created_at = now() - interval '2 h' WHERE text ^@ 'old')
        UPDATE turns SET failing_since = now() - interval '2 h' WHERE failures > 0
    """)
    await holds(rig, "failed_turns", 2)
    await eventually(lambda: agent.requests[-1]["text"] == "new")
    agent.handler = echo
    await line.settled()
    delayed, *notices, reply = line.alice.texts
    assert (delayed, reply) == (DELAYED, "re: new")
    assert [notice.startswith(f"{SORRY} The agent is unavailable.") for notice in notices] == [
        True
    ] * 2
    assert [entry.get("outcome") for entry in agent.requests[-1]["history"]] == ["Failed"] * 2


async def test_a_channel_replaces_the_sentences(line, agent):
    line.edit(notices={"failed": "Leider nein.", "keyRejected": "Schlüssel!", "reference": "#"})
    agent.handler = down(401)
    line.alice.write("hallo")
    await shows(line.alice, "Leider nein. Schlüssel! #")


async def test_an_answer_in_another_field_is_a_notice_and_a_log_line(line, agent, caplog):
    agent.handler = answering(lambda: {"output": "private"})
    line.alice.write("hello")
    (notice,) = await eventually(lambda: line.alice.texts)
    assert notice.startswith(f"{SORRY} The agent's answer is not in a form")
    assert 'InvalidAnswer: its answer has fields, but no "text"' in caplog.text
    assert "private" not in caplog.text


async def test_the_log_has_an_http_agents_error_code_and_not_its_text(line, agent, caplog):
    body = {"code": "invalid_param", "message": "private"}
    agent.handler = answering(lambda: web.json_response(body, status=400))
    line.alice.write("hello")
    await line.settled()
    assert "RequestRejected: it answered HTTP 400 (code invalid_param)" in caplog.text
    assert "private" not in caplog.text


async def test_a_long_message_does_not_break_a_conversation_with_a_body_limit(line, agent):
    async def limited(request):
        return web.Response(status=413) if len(str(request)) > 3000 else await echo(request)

    agent.handler = limited
    for text in ("p" * 4000, "hi", "again"):
        line.alice.write(text)
        await line.settled()  # Otherwise "hi" would count as the rest of a split paste.
    notice, *replies = line.alice.texts
    assert "too much text" in notice
    assert replies == ["re: hi", "re: again"]
    assert agent.requests[-1]["history"][-1]["text"] == "re: hi"


async def test_a_message_that_overflows_a_model_fails_alone(line, model):
    model.context = 2000
    for text in ("I am Ada", "p" * 4000, "hi"):
        line.alice.write(text)
        await line.settled()
    _, notice, reply = line.alice.texts
    assert "too much text" in notice
    assert reply == "re: hi"
    assert [text for _, text in model.requests[-1].messages] == ["I am Ada", "re: I am Ada", "hi"]


@pytest.mark.parametrize(
    ("end", "cause"), [(Ending.LENGTH, "limit on the length"), (Broken.STALLED, "ran out of time")]
)
async def test_an_unfinished_reply_stays_and_is_marked(rig, line, model, end, cause):
    rig.apply(resources.agent(model=model.spec(), timeoutSeconds=4))
    allow_anyone(rig)
    line.bob.write("hello")  # The first response shows that this model's text is not reasoning.
    await shows(line.bob, "re: hello")
    model.handler = lambda _: ["Run:\n```sh\nls -", end]
    line.alice.write("how?")
    line.stranger.write("how?")
    await line.settled()
    text, notice = line.alice.texts
    assert line.stranger.texts == [text] == ["Run:\n\nls -\n\n(This answer was cut short.)"]
    assert cause in notice


async def test_a_rejected_key_shows_on_every_replica_until_the_key_changes(rig, line, model):
    rig.secret("key", token="wrong")
    model.key = "right"
    rig.apply(resources.agent(model=model.spec(secretRef={"name": "key"})))
    line.alice.write("hello")
    assert "authentication_error" in (await status_is(rig, "False", "KeyRejected")).message
    await eventually(lambda: "rejected the key" in "".join(line.alice.texts))

    await rig.replicas[0].stop()
    checks = []
    read_secret = rig.cluster.read_secret
    rig.cluster.read_secret = lambda *key: checks.append(key) or read_secret(*key)
    rig.timings = Timings(unready_agent_check=0.01)
    await rig.replica()
    await eventually(lambda: len(checks) > 6)
    await status_is(rig, "False", "KeyRejected")
    rig.secret("key", token="right")
    await status_is(rig, "True", "Ready")


async def test_an_unknown_model_shows_until_a_turn_succeeds(rig, line, model):
    model.script(web.Response(status=404))
    line.alice.write("hello")
    await status_is(rig, "False", "ModelNotFound")
    line.alice.write("again")
    await status_is(rig, "True", "Ready")


async def test_missing_tool_support_shows_until_a_turn_with_tools_succeeds(rig, line, model):
    refusal = {"error": {"message": "gemma does not support tools"}}
    model.handler = lambda it: web.json_response(refusal, status=400) if it.tools else "Hello."
    line.alice.write("hello")
    await shows(line.alice, "Hello.")
    await status_is(rig, "True", "ToolsUnsupported")
    line.edit(tools={"deny": ["*"]})
    line.alice.write("without tools")
    await line.settled()
    await status_is(rig, "True", "ToolsUnsupported")
    model.handler = lambda _: "Hello."
    line.edit(tools={})
    line.alice.write("with tools")
    await status_is(rig, "True", "Ready")


@with_timings(QUICK, unready_agent_check=0.05)
async def test_a_failing_mcp_server_shows_until_it_answers_again(rig, line, model, server):
    server.status = 503
    line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert "mcpServers[tools]" in (await status_is(rig, "False", "McpServerFailed")).message
    server.status = None
    await status_is(rig, "True", "Ready")


async def test_a_turn_is_given_up_after_three_crashes_and_its_neighbour_is_not(rig, line, agent):
    def asked(text):
        return sum(request["text"] == text for request in agent.requests)

    async def handler(request):
        if request["text"] == "poison" or (request["text"] == "innocent" and asked("innocent") < 3):
            await asyncio.Event().wait()
        return await echo(request)

    agent.handler = handler
    line.alice.write("poison")
    line.bob.write("innocent")
    for crash in (1, 2, 3):
        await eventually(lambda n=crash: asked("poison") == n and asked("innocent") >= min(n, 2))
        await rig.replicas[-1].kill()
        await rig.replica()
    line.alice.write("next")
    await line.settled()
    notice, reply = line.alice.texts
    assert "crashed three times" in notice
    assert (reply, line.bob.texts, asked("poison")) == ("re: next", ["re: innocent"], 3)


async def test_orderly_restarts_are_not_crashes(rig, line, agent):
    agent.handler = lambda _: asyncio.Event().wait()
    line.alice.write("slow")
    for restart in range(1, 6):
        await eventually(lambda n=restart: len(agent.requests) == n)
        await (rig.replicas[-1].kill() if restart == 1 else rig.replicas[-1].stop())
        if restart == 5:
            agent.handler = echo
        await rig.replica(drain_seconds=0)
    await shows(line.alice, "re: slow")


@pytest.mark.parametrize(("refused", "notices"), [("re: bad", 1), ("re: bad|Sorry", 0)])
async def test_a_reply_that_the_database_refuses_fails_only_its_turn(
    rig, line, connect, agent, refused, notices, caplog
):
    await rig.database.query(f"ALTER TABLE messages ADD CHECK (text !~ '^({refused})')")
    other, together = await connect("other"), asyncio.Barrier(3)

    async def handler(request):
        if request["text"] != "next":
            await together.wait()
        return await echo(request)

    agent.handler = handler
    line.alice.write("bad")
    line.alice.write("next")
    line.bob.write("good")
    other.alice.write("good")
    await shows(line.bob, "re: good")
    await shows(other.alice, "re: good")
    await line.settled()
    assert [text.startswith(SORRY) for text in line.alice.texts] == [True] * notices + [False]
    await holds(rig, "turn_records WHERE failure = 'Internal'", 1)
    assert "CheckViolationError" in caplog.text
    assert "re: bad" not in caplog.text


async def test_a_message_that_the_database_refuses_holds_up_no_other(rig, line):
    await rig.database.query("ALTER TABLE messages ADD CHECK (text <> 'bad')")
    await line.pod.kill()
    for text in ("before", "bad", "after"):
        line.alice.write(text)
    line.start_pod()
    await line.settled()
    assert sorted(line.alice.texts) == [SORRY, "re: after", "re: before"]
