"""examples/models. Only the origin of each server is replaced, by that of an emulator."""

from contextlib import AsyncExitStack

import pytest
import yaml
from aiohttp import web
from yarl import URL

from hack.paths import ROOT
from switchboard.resources.agent import AgentSpec
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.emulators.model_azure import FakeAzure
from tests.support.line import shows
from tests.support.turn_records import use_model

EXAMPLES = sorted((ROOT / "examples/models").glob("*.yaml"))


def emulator_of(model, key):
    url = URL(model.get("baseUrl", ""))
    if "azure" in (url.host or ""):
        return FakeAzure(key, deployment=model["name"].removeprefix("openai:"))
    emulator = FakeModel(key=key)
    emulator.prefix = "/api" if url.host == "openrouter.ai" else ""
    return emulator


def point_at(emulator, model):
    usual = emulator.spec(model["name"].partition(":")[0])["baseUrl"]
    model["baseUrl"] = emulator.url + URL(model.get("baseUrl", usual)).raw_path_qs


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
async def test_the_last_model_of_each_example_answers_with_a_tool(rig, line, example):
    *secrets, agent = yaml.safe_load_all(example.read_text())
    AgentSpec.model_validate(agent["spec"], extra="forbid")
    keys = {it["metadata"]["name"]: it["stringData"]["token"] for it in secrets}
    for name, key in keys.items():
        rig.secret(name, token=key)
    spec, emulators = agent["spec"]["model"], []
    async with AsyncExitStack() as stack, ToolServer() as tools:
        for model in (spec, *spec.get("fallbacks", ())):
            key = keys[model["secretRef"]["name"]] if "secretRef" in model else None
            emulators.append(await stack.enter_async_context(emulator_of(model, key)))
            emulators[-1].handler = lambda _: web.Response(status=503)
            point_at(emulators[-1], model)
        tools.tool(lambda: "sunny", "weather.today")
        emulators[-1].script(call("weather.today"), lambda asked: f"It is {asked.results[0]}.")
        await use_model(rig, spec | {"mcpServers": [tools.spec()]})
        line.alice.write("How is the weather?")
        await shows(line.alice, "It is sunny.")
    assert [len(each.requests) for each in emulators] == [1] * (len(emulators) - 1) + [2]
    extra = model.get("settings", {}).get("extraBody", {})
    assert extra.items() <= emulators[-1].requests[0].body.items()
