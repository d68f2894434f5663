"""An `http` agent that answers with server-sent events."""

import asyncio
from itertools import accumulate

import pytest

from switchboard.agents.failures import AgentFailed
from tests.emulators.agent import event, stream
from tests.support.waiting import eventually

DONE = event("done", {})


def text(piece):
    return event("text", {"text": piece})


@pytest.fixture
def shown():
    return []


@pytest.fixture
def streaming(agent, ask, shown):
    async def streaming(*pieces, make_room=None, **spec):
        async def handler(_body):
            return stream(*pieces)

        agent.handler = handler
        hooks = {"on_text": shown.append, "on_status": lambda it: shown.append(f"[{it}]")}
        hooks |= {"make_room": make_room} if make_room else {}
        return (await ask({"http": {"url": agent.url, **spec}}, **hooks)).answer

    return streaming


async def test_text_and_status_show_as_they_come_and_done_ends_an_open_stream(streaming, shown):
    prompt = {"id": "go", "kind": "approval", "text": "Go on?"}
    answer = await streaming(
        event("status", {"text": "Searching"}),
        b": keep-alive\n\nevent: ping\n\n",
        text("Hel"),
        text("lo"),
        event("done", {"prompts": [prompt]}),
        asyncio.Future(),
    )
    assert shown == ["[Searching]", "Hel", "Hello"]
    assert (answer.text, answer.prompts[0].id) == ("Hello", "go")


@pytest.mark.parametrize("final", ["Final", None])
async def test_the_text_of_done_replaces_what_was_streamed(streaming, final):
    assert (await streaming(text("Draft"), event("done", {"text": final}))).text == final


async def test_events_are_read_however_they_are_framed_and_cut(streaming):
    whole = '\ufeffevent:text\r\ndata: {"text":\r\ndata: "grüß 😀\u2028"}\r\n\r\nevent: done\r\r'
    pieces = (bytes([byte]) for byte in whole.encode())
    assert (await streaming(*pieces)).text == "grüß 😀\u2028"


@pytest.mark.parametrize(
    ("pieces", "kind", "cause"),
    [
        ([text("marker")], "TaskFailed", 'without the event "done"'),
        ([text("a"), event("error", {"text": "marker"}), DONE], "TaskFailed", "reported an error"),
        ([b"event: text\ndata: marker\n\n"], "InvalidAnswer", "one of its events is not JSON"),
        ([event("text", "marker")], "InvalidAnswer", 'no string in the field "text"'),
        ([event(None, {"text": "marker"})], "InvalidAnswer", "without a name"),
        ([event("done", {"output": "marker"})], "InvalidAnswer", 'no "text"'),
        ([text("a" * 60_000)] * 2, "OutputLimit", "over 100000 characters"),
    ],
)
async def test_a_stream_that_goes_wrong_fails_with_its_cause(streaming, pieces, kind, cause):
    with pytest.raises(AgentFailed, match=cause) as failure:
        await streaming(*pieces)
    assert failure.value.kind == kind
    assert "marker" not in str(failure.value)


async def test_a_broken_connection_is_tried_again(agent, streaming, shown):
    asking = asyncio.create_task(streaming(text("Hel"), asyncio.Future()))
    await eventually(lambda: shown)
    await agent.cut()
    with pytest.raises(AgentFailed) as failure:
        await asking
    assert failure.value.transient


async def test_a_long_stream_holds_no_more_memory_than_a_few_events(streaming):
    changes = []

    async def make_room(size):
        changes.append(size)

    status = event("status", {"text": "a" * 100_000})
    await streaming(*[status] * 100, DONE, make_room=make_room)
    assert len(status) <= max(accumulate(changes)) < 20 * len(status)


async def test_reply_path_takes_a_piece_from_each_event_that_has_one(streaming, shown):
    pieces = [{"step": 1}, {"answer": "Hel"}, {"answer": "lo", "error": None}, ["other"]]
    answer = await streaming(
        *(event(None, each) for each in pieces),
        b"data: [DONE]\n\n",
        asyncio.Future(),
        replyPath="answer",
    )
    assert (answer.text, shown) == ("Hello", ["Hel", "Hello"])


@pytest.mark.parametrize("error", [{"event": "error"}, {"type": "error"}, {"error": {"code": 1}}])
async def test_an_error_in_the_data_of_an_event_fails_the_turn(streaming, error):
    with pytest.raises(AgentFailed, match="reported an error"):
        await streaming(event(None, {"answer": "Hel"}), event(None, error), replyPath="answer")


async def test_a_stream_in_which_reply_path_finds_nothing_is_not_silence(streaming):
    with pytest.raises(AgentFailed, match="finds no text"):
        await streaming(event(None, {"token": "Hel"}), replyPath="answer")
