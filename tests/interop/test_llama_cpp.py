"""A `model` Agent on llama.cpp's server, with SmolLM2-135M, in a chat on Telegram.

The model is tiny, so the tests compare the chat with what the server sent, and ask the model only
for what it cannot get wrong.
"""

import os
import re
from pathlib import Path
from typing import Annotated

import aiohttp
import pytest
import pytest_asyncio
from pydantic import Field

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.mcp import ToolServer
from tests.interop.local_models import KEY, PATIENCE_SECONDS, answered, llama_server, use_llama
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port
from tests.support import resources
from tests.support.recordings import streamed_text, streamed_usage
from tests.support.rig import QUICK_PROGRESS
from tests.support.waiting import eventually

CONTEXT_TOKENS = 2048
OUTPUT_TOKENS = 60

FRANCE = "What is the capital of France? Answer in one sentence."
STORY = "Write a very long story about a dragon, in ten chapters."
CUT_SHORT = NOTICES.cut_short.strip("*")


class Wire(Recorder):
    def rewrite(self, body):
        """Gives every message the same time, so that the model's answers do not vary with it."""
        return re.sub(rb"\[\w+day [-\d]+ [:\d]+\]", b"[Monday 2027-01-04 10:00]", body)


@pytest.fixture
def timings():
    return QUICK_PROGRESS


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def origin():
    """The tests share a server, because it remembers the system prompt that it has read."""
    port = free_port()
    async with llama_server(port, "--ctx-size", CONTEXT_TOKENS, "--predict", OUTPUT_TOKENS):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
async def wire(rig, origin):
    async with Wire(origin) as recorder:
        use_llama(rig, recorder.url)
        yield recorder


async def say(line, text):
    line.alice.write(text)
    return await answered(line)


async def is_idle(origin):
    headers = {"Authorization": f"Bearer {KEY}"}
    async with aiohttp.request("GET", f"{origin}/slots", headers=headers) as response:
        return not any(slot["is_processing"] for slot in await response.json())


async def test_a_conversation_streams_has_history_and_counts_tokens(rig, connect, wire):
    line = await connect(progress="Placeholder")
    first = await say(line, FRANCE)
    assert "Paris" in first
    assert first == streamed_text(wire.exchanges[0].response)

    line.alice.drafts.clear()
    second = await say(line, "And the capital of Italy? Answer in one sentence.")
    assert "Rome" in second
    history = wire.exchanges[1].request.json["messages"]
    assert {"role": "assistant", "content": first} in history
    assert any(text and text != second and second.startswith(text) for _, text in line.alice.drafts)

    turns = await rig.client().items("/turns")
    counted = [(it["inputTokens"], it["outputTokens"]) for it in reversed(turns)]
    assert counted == [streamed_usage(each.response) for each in wire.exchanges]
    record("llama-cpp/answer", wire.exchanges[0].response)


async def test_a_message_that_overflows_the_context_leaves_the_chat_working(line, wire):
    assert NOTICES.too_long in await say(line, "banana " * 2 * CONTEXT_TOKENS)
    refusal = wire.exchanges[0].response
    assert refusal.json["error"]["type"] == "exceed_context_size_error"
    assert "Paris" in await say(line, FRANCE)
    record("llama-cpp/context-overflow", refusal)


async def test_a_history_that_overflows_the_context_is_shortened(rig, line, wire, agent):
    rig.apply(resources.agent(http={"url": agent.url}))
    await say(line, "banana " * (CONTEXT_TOKENS // 5))
    await say(line, "cherry " * (CONTEXT_TOKENS // 2))
    use_llama(rig, wire.url)
    reply = await say(line, FRANCE)
    assert (wire.statuses[0], wire.statuses[-1]) == (400, 200)
    assert any(streamed_text(wire.exchanges[-1].response)[:20] in it for it in line.alice.texts[2:])
    assert NOTICES.too_long not in reply


async def test_an_answer_that_reaches_the_output_limit_is_kept_and_marked(line, wire):
    await say(line, STORY)
    response = wire.exchanges[0].response
    assert streamed_usage(response)[1] == OUTPUT_TOKENS
    shown = "\n".join(line.alice.texts)
    assert streamed_text(response).split()[-2].strip("*") in shown
    assert CUT_SHORT in shown
    assert NOTICES.output_limit in shown
    record("llama-cpp/output-limit", response)


async def test_a_wrong_key_is_named_and_a_right_one_mends_it(rig, line, wire):
    use_llama(rig, wire.url, key="wrong")
    assert NOTICES.key_rejected in await say(line, FRANCE)
    assert wire.statuses == [401]
    use_llama(rig, wire.url)
    assert await say(line, FRANCE) == streamed_text(wire.exchanges[1].response)
    assert "Paris" in line.alice.texts[-1]
    record("llama-cpp/wrong-key", wire.exchanges[0].response)


async def test_a_picture_is_left_out_for_a_model_that_reads_only_text(line, wire):
    line.alice.send_photo(FRANCE)
    await answered(line)
    shown = "\n".join(line.alice.texts)
    refusal, answer = wire.exchanges[0].response, wire.exchanges[-1].response
    assert "image input is not supported" in refusal.json["error"]["message"]
    assert streamed_text(answer)[:20] in shown
    assert "the model does not accept it" in shown
    await say(line, FRANCE)
    assert "Paris" in "\n".join(line.alice.texts).removeprefix(shown)
    record("llama-cpp/no-images", refusal)


async def test_a_cancel_stops_a_generation_that_would_never_end(rig, line):
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    async with llama_server(port, "--ignore-eos", "--context-shift"), Wire(origin) as wire:
        use_llama(rig, wire.url)
        line.alice.write(STORY)
        await eventually(lambda: any(it.response.body for it in wire.exchanges), PATIENCE_SECONDS)
        assert not await is_idle(origin)
        assert NOTICES.cancelled in await say(line, "/cancel")
        await eventually(lambda: is_idle(origin), 60)


async def test_a_turn_outlasts_a_server_that_dies_and_then_loads_slowly(rig, line, tmp_path):
    port = free_port()
    async with Wire(f"http://127.0.0.1:{port}") as wire:
        use_llama(rig, wire.url)
        async with llama_server(port, "--ignore-eos"):
            line.alice.write(FRANCE)
            await eventually(lambda: wire.exchanges, PATIENCE_SECONDS)

        # The server stays at "Loading model" until somebody writes to this pipe.
        pipe = tmp_path / "model.gguf"
        os.mkfifo(pipe)
        async with llama_server(port, "--model", pipe, ready_status=503):
            await eventually(lambda: 503 in wire.statuses, PATIENCE_SECONDS)

        async with llama_server(port, "--predict", OUTPUT_TOKENS):
            reply = await answered(line)
    assert "Paris" in reply
    assert [it for it in line.alice.texts if "Paris" in it] == [reply]
    assert reply == streamed_text(wire.exchanges[-1].response)
    record("llama-cpp/loading", wire.exchanges[wire.statuses.index(503)].response)


async def test_a_tool_call_waits_for_its_approval(rig, line, capsys):
    port = free_port()
    template = Path(__file__).with_name("tools.jinja")
    async with (
        llama_server(port, "--chat-template-file", template, "--predict", OUTPUT_TOKENS),
        Wire(f"http://127.0.0.1:{port}") as wire,
        ToolServer() as tools,
    ):

        @tools.tool
        def deploy(version: Annotated[str, Field(pattern=r"\d")]) -> str:
            return f"Version {version} is now live."

        use_llama(rig, wire.url, mcpServers=[tools.spec(requireApproval=["deploy"])])
        await say(line, "Deploy version 7.")
        prompt = line.alice.sent[-1]
        assert prompt.keyboard, prompt.text
        assert tools.calls == []
        line.alice.press(prompt, "Approve")
        await answered(line)
    assert tools.calls == [("deploy", {"version": "7"})]
    log = capsys.readouterr().out
    assert "server is listening" in log
    assert "failed to parse grammar" not in log
    call, result = wire.exchanges
    assert result.request.json["messages"][-1]["content"] == "Version 7 is now live."
    assert {"telegram_send", "await_signal", "schedule", "deploy"} <= {
        tool["function"]["name"] for tool in result.request.json["tools"]
    }
    assert line.alice.texts[-1] == streamed_text(result.response)
    record("llama-cpp/tool-call", call.response)
