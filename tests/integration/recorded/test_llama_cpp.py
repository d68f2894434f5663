"""A `model` Agent, against what llama.cpp's server sent in tests/interop/test_llama_cpp.py."""

import json
import re

import pytest

from switchboard.dispatcher.tuning import Timings
from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel
from tests.support import resources
from tests.support.recordings import recorded, streamed_text, streamed_usage

ANSWER = recorded("llama-cpp/answer")
PARIS = "The capital of France is Paris."


@pytest.fixture
def timings():
    return Timings(agent_retries=(0.01,))


@pytest.fixture
async def model(rig):
    async with FakeModel() as model:
        model.handler = lambda _: ANSWER.response()
        rig.apply(resources.agent(model=model.spec()))
        yield model


def replay(name):
    return recorded(f"llama-cpp/{name}").response()


async def say(line, text):
    line.alice.write(text)
    await line.settled()
    return "\n".join(line.alice.texts)


async def test_a_turn_waits_for_the_model_to_load_and_counts_its_tokens(rig, line, model):
    model.script(replay("loading"), replay("loading"))
    assert await say(line, "hello") == PARIS
    (turn,) = await rig.client().items("/turns")
    assert (turn["inputTokens"], turn["outputTokens"]) == streamed_usage(ANSWER)


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("wrong-key", NOTICES.key_rejected),
        ("context-overflow", NOTICES.too_long),
        ("output-limit", NOTICES.output_limit),
    ],
    ids=["key", "context", "output"],
)
async def test_a_failure_is_named_and_the_next_turn_works(line, model, name, notice):
    model.handler = lambda asked: replay(name) if "first" in asked.messages[-1][1] else PARIS
    assert notice in await say(line, "first")
    assert (await say(line, "second")).endswith(PARIS)


async def test_a_picture_is_left_out_for_a_model_that_reads_only_text(line, model):
    model.handler = lambda asked: replay("no-images") if "image_url" in str(asked.body) else PARIS
    line.alice.send_photo("hello")
    await line.settled()
    assert line.alice.texts == [PARIS, "I could not read photo.jpg: the model does not accept it."]
    assert len(model.requests) == 2


async def test_a_question_that_is_asked_again_is_not_shown_as_failed(line, model):
    model.script(replay("wrong-key"))
    for text in ("Why?", "Why?"):
        await say(line, text)
    assert model.requests[-1].messages == [("user", "Why?")]


async def test_a_tool_call_runs_once_it_is_approved(rig, line, model):
    async with ToolServer() as tools:

        @tools.tool
        def deploy(version: str) -> str:
            return "It is live."

        servers = [tools.spec(requireApproval=["deploy"])]
        rig.apply(resources.agent(model=model.spec(mcpServers=servers)))
        model.script(replay("tool-call"))
        await say(line, "Deploy version 7.")
        assert tools.calls == []
        line.alice.press(line.alice.sent[-1], "Approve")
        await line.settled()
    assert tools.calls == [("deploy", {"version": "7"})]
    assert model.requests[1].results == ["It is live."]
    assert line.alice.texts[-1] == PARIS


async def test_switchboards_own_tools_have_no_pattern_that_the_server_refuses(line, model):
    await say(line, "hello")
    offered = json.dumps(model.requests[0].schemas)
    patterns = re.findall(r'"pattern": "(.*?)"[,}]', offered)
    assert patterns
    assert [it for it in patterns if it[0] != "^" or it[-1] != "$" or "\\" in it] == []


async def test_the_text_before_the_output_limit_is_kept(line, model):
    model.script(replay("output-limit"))
    shown = await say(line, "Write a story.")
    assert streamed_text(recorded("llama-cpp/output-limit")).splitlines()[-1] in shown
    assert NOTICES.cut_short.strip("*") in shown
