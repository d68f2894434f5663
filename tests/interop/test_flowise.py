"""examples/workflows/flowise.yaml against Flowise, with a scripted model behind its chatflow."""

import json
from dataclasses import dataclass
from uuid import uuid4

import aiohttp
import pytest
import pytest_asyncio
from aiohttp import web

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.model import Broken, FakeModel
from tests.interop import node_apps
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port, serving
from tests.support.rig import QUICK_PROGRESS
from tests.support.waiting import eventually
from tests.support.workflows import reply_to, use_example

LOGIN = {"email": "ada@example.org", "password": "Not-a-secret-1"}


@dataclass
class Flowise:
    origin: str
    model_port: int
    cookies: dict

    async def post(self, path, body):
        async with aiohttp.request(
            "POST",
            f"{self.origin}/api/v1/{path}",
            json=body,
            headers={"X-Request-From": "internal"},
            cookies=self.cookies,
            raise_for_status=True,
        ) as response:
            self.cookies |= {name: it.value for name, it in response.cookies.items()}
            return await response.json()


@pytest.fixture
def timings():
    return QUICK_PROGRESS


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def flowise(postgres, tmp_path_factory):
    port = free_port()
    server = Flowise(f"http://127.0.0.1:{port}", free_port(), {})
    async with node_apps.own_database(postgres) as (name, user, host):
        env = node_apps.environment("flowise", tmp_path_factory.mktemp("flowise")) | {
            "PORT": str(port),
            "DISABLE_FLOWISE_TELEMETRY": "true",
            "DATABASE_TYPE": "postgres",
            "DATABASE_HOST": host,
            "DATABASE_USER": user,
            "DATABASE_NAME": name,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.model_port}",
        }
        ready = f"{server.origin}/api/v1/ping"
        async with serving(node_apps.program("flowise"), "start", ready_url=ready, env=env):
            owner = {"name": "Ada", "email": LOGIN["email"], "credential": LOGIN["password"]}
            await server.post("account/register", {"user": owner})
            await server.post("auth/login", LOGIN)
            yield server


@pytest.fixture
async def model(flowise):
    model = FakeModel()
    model.listen_port = flowise.model_port
    async with model:
        yield model


def node(name, category, **inputs):
    anchors = {"inputParams": [], "inputAnchors": [], "outputAnchors": [], "outputs": {}}
    data = {"id": name, "name": name, "label": name, "category": category, "inputs": inputs}
    return {"id": name, "type": "customNode", "data": data | anchors}


def chain_with_memory():
    """Uses Anthropic's node, because OpenAI's downloads a tokenizer during each turn."""
    model = {"modelName": "scripted", "temperature": 0, "anthropicApiKey": "unused"}
    parts = {"model": "chatAnthropic", "memory": "bufferMemory"}
    inputs = {name: f"{{{{{part}.data.instance}}}}" for name, part in parts.items()}
    return {
        "nodes": [
            node("chatAnthropic", "Chat Models", **model, streaming=True),
            node("bufferMemory", "Memory", memoryKey="chat_history"),
            node("conversationChain", "Chains", **inputs, systemMessagePrompt="Be brief."),
        ],
        "edges": [{"source": part, "target": "conversationChain"} for part in parts.values()],
    }


@pytest.fixture
async def wire(rig, flowise, model):
    """Makes a chatflow that needs a key, and points the example's Agent at it."""
    name = uuid4().hex
    keys = await flowise.post("apikey", {"keyName": name, "permissions": ["chatflows:view"]})
    (key,) = (each for each in keys if each["keyName"] == name)
    flow = {"flowData": json.dumps(chain_with_memory()), "apikeyid": key["id"]}
    made = await flowise.post("chatflows", flow | {"name": "chat", "type": "CHATFLOW"})
    async with Recorder(flowise.origin) as recorder:
        use_example(rig, "flowise", recorder.url, key=key["apiKey"], flow=made["id"])
        yield recorder


async def test_it_streams_and_keeps_one_memory_for_each_conversation(line, model, wire):
    assert await reply_to(line, 'say "hi" twice') == 're: say "hi" twice'
    record("flowise/stream", wire.exchanges[-1].response)
    await reply_to(line, "mine", line.bob)
    await reply_to(line, "again")
    said = [[text for role, text in it.messages if role == "user"] for it in model.requests]
    assert said[1:] == [["mine"], ['say "hi" twice', "again"]]


async def test_the_text_shows_before_it_is_whole_and_cancel_frees_the_chat(line, model, wire):
    line.edit(progress="Placeholder")
    model.script(["The first words", Broken.STALLED])
    line.alice.write("hello")
    await eventually(lambda: "The first words" in "".join(line.alice.texts))
    assert await reply_to(line, "/cancel") == NOTICES.cancelled
    assert await reply_to(line, "next") == "re: next"


async def test_a_failure_of_its_model_is_told_and_not_repeated(line, model, wire):
    model.script(web.json_response({"error": {"message": "no"}}, status=400))
    assert NOTICES.task_failed in await reply_to(line, "hello")
    record("flowise/stream-with-error", wire.exchanges[-1].response)
    assert len(wire.exchanges) == len(model.requests) == 1


async def test_a_wrong_key_is_only_an_error_in_its_stream(rig, line, model, wire):
    rig.secret("flowise", token="wrong")
    assert NOTICES.task_failed in await reply_to(line, "hello")
    assert model.requests == []
