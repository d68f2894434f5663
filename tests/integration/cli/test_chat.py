import asyncio
import json
import re
import signal

import pytest
from aiohttp import web

from tests.support import resources
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("cluster")

PROMPTS = [
    {"id": "go", "kind": "approval", "text": "Deploy?"},
    {"id": "where", "kind": "choice", "text": "Where?", "options": ["staging", "production"]},
    {"id": "key", "kind": "credential", "text": "With which key?", "options": ["ci", "admin"]},
]


async def ask(request):
    if answers := request["answers"]:
        return {"text": f"got {json.dumps([each['value'] for each in answers])}"}
    return {"prompts": PROMPTS}


async def test_on_a_terminal_prompts_are_asked_in_turn_and_not_answered_ahead(plugin, agent):
    typed_ahead = asyncio.Event()

    async def ask_late(request):
        await typed_ahead.wait()
        return await ask(request)

    agent.handler = ask_late
    chat = await plugin.start("chat", "assistant", terminal=True)
    await chat.shows("> ")
    chat.type("ship it\n")
    await eventually(lambda: agent.requests)
    chat.type("ok\n")
    await chat.shows("ok")
    typed_ahead.set()
    for shown, keys in [
        (r"(?s)Deploy\?.*\? ", "maybe\n"),
        (r"(?s)that is no answer.*\? ", "No.\n"),
        (r"(?s)2\. production.*\? ", "2\n"),
        (r"(?s)2\. admin.*\? ", "decline\n"),
        (r'(?s)got \[false, "production", null\].*> ', "\x04"),
    ]:
        await chat.shows(shown)
        chat.type(keys)
    done = await chat.end()
    assert (done.code, done.out.count("Deploy?")) == (0, 1)
    assert "cli:default" in json.dumps(agent.requests[0])


async def test_a_draft_streams_and_ctrl_c_stops_the_turn_before_it_leaves(rig, plugin, agent):
    released = asyncio.Event()

    async def hold(_):
        await released.wait()
        return {"text": "One, two."}

    async def draft(text):
        await rig.database.query("UPDATE turns SET draft = $1, drafted_under = lease", text)

    agent.handler = hold
    chat = await plugin.start("chat", "assistant", terminal=True)
    for count, text in enumerate(("Never mind", "One, "), 1):
        await chat.shows("> ")
        chat.type("count\n")
        await eventually(lambda count=count: len(agent.requests) == count)
        await draft(text)
        await chat.shows(text)
        if count == 1:
            chat.process.send_signal(signal.SIGINT)
    released.set()
    await chat.shows(r"(?s)two\.\n.*> ")
    done = await chat.end(signal.SIGINT)
    assert (done.code, done.out.count("One, ")) == (130, 1)


async def test_from_a_pipe_only_replies_reach_the_output(rig, plugin):
    send = {"text": "while you were out", "session": "cli:default"}
    await rig.client("ci").post("/agents/assistant/tools/chat_send", send)
    lines = "\ufeffhello\r\n\r\n/new\r\n\x1b[2Jthere\r\n".encode()
    done = await plugin("chat", "assistant", stdin=lines)
    assert (done.code, done.out) == (0, "re: hello\nre: \ufffd[2Jthere\n")
    assert "Earlier: while you were out" in done.err


async def test_a_prompt_that_is_left_open_can_be_answered_later(plugin, agent):
    agent.handler = ask
    assert (await plugin("chat", "assistant", "ship", "it")).code == 3
    done = await plugin("chat", "assistant", stdin=b"yes\nstaging\n1\n")
    assert (done.code, done.out.splitlines()[-1]) == (0, 'got [true, "staging", "ci"]')


async def test_an_agent_that_fails_or_is_missing_is_no_success(plugin, agent):
    async def refuse(_):
        return web.Response(status=400)

    agent.handler = refuse
    done = await plugin("chat", "assistant", "hello")
    assert (done.code, done.out) == (3, "")
    done = await plugin("chat", "nobody", "hello")
    assert done.code == 1
    assert "it has assistant" in done.err


async def test_a_cancelled_question_is_named(plugin, agent):
    agent.handler = ask
    done = await plugin("chat", "assistant", stdin=b"ship it\nyes\n/cancel\n")
    cancelled = re.findall(r"The question was cancelled\. \(question: (.*)\)", done.err)
    assert (done.code, cancelled) == (0, ["Where?", "With which key?"])


async def test_the_notice_of_a_delay_shows_while_the_turn_waits(rig, plugin, agent):
    async def limited_once(_):
        if len(agent.requests) == 1:
            return web.Response(status=429, headers={"Retry-After": "600"})
        return {"text": "Back."}

    agent.handler = limited_once
    chat = await plugin.start("chat", "assistant", "hello", terminal=True)
    await chat.shows("will keep trying")
    await rig.database.query("UPDATE turns SET due_at = now()")
    await chat.shows("Back")
    assert (await chat.end()).code == 0


async def test_tail_shows_an_answer_with_its_question(rig, plugin, agent):
    agent.handler, api = ask, rig.client()
    await api.post("/agents/assistant/chat", {"text": "ship it"})
    _, where, _ = await eventually(lambda: api.items("/prompts"))
    tail = await plugin.start("tail")
    await tail.notes("Following")
    await api.post(f"/prompts/{where['id']}/answer", {"value": "staging"})
    await tail.shows(r"staging \(question: Where\?\)")
    await tail.end(signal.SIGINT)


async def test_files_go_with_a_message_and_are_saved_without_overwriting(rig, plugin, tmp_path):
    rig.apply(resources.agent(echo={}))
    (sent := tmp_path / "März plan.pdf").write_bytes(b"%PDF\x00\xff")
    options = ("--attach", str(sent), "--save-files", str(tmp_path))
    assert (await plugin("chat", "assistant", "look", *options)).code == 0
    assert (await plugin("chat", "assistant", *options, stdin=b"")).code == 0
    for copy in ("März plan-2.pdf", "März plan-3.pdf"):
        assert (tmp_path / copy).read_bytes() == sent.read_bytes()

    (empty := tmp_path / "empty.txt").touch()
    for path, cause in ((empty, "it is empty"), (tmp_path, "Is a directory")):
        refused = await plugin("chat", "assistant", "look", "--attach", str(path))
        assert (refused.code, cause in refused.err) == (2, True)


async def test_on_a_terminal_a_file_is_attached_by_its_path(plugin, agent, tmp_path):
    (sent := tmp_path / "it's mine.txt").write_text("words")
    chat = await plugin.start("chat", "assistant", terminal=True)
    for shown, keys in [
        ("> ", "/attach /no/such.txt\n"),
        (r"(?s)cannot read.*> ", f"/attach {sent}\n"),
        (r"(?s)next message carries.*> ", "\n"),
        (r"(?s)re: \[file.*> ", "\x04"),
    ]:
        await chat.shows(shown)
        chat.type(keys)
    await chat.end()
    [request] = agent.requests
    assert [(it["name"], it["size"]) for it in request["attachments"]] == [(sent.name, 5)]


async def test_every_unread_message_is_shown_before_it_is_marked_read(rig, plugin):
    for number in range(55):
        message = {"text": f"note {number}.", "session": "cli:default"}
        await rig.client().post("/agents/assistant/tools/chat_send", message)
    done = await plugin("chat", "assistant", "hello")
    assert re.findall(r"note (\d+)\.", done.err) == list(map(str, range(55)))
