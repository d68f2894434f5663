"""Switchboard against LangGraph Server, with its in-memory runtime."""

import json

import aiohttp
import pytest
import pytest_asyncio

from switchboard.agents.failures import AgentFailed
from tests.integration.agents import a2a_scenarios as scenarios
from tests.interop.a2a_agents import checks
from tests.interop.a2a_agents.checks import play
from tests.interop.a2a_agents.fixtures import *  # noqa: F403
from tests.interop.a2a_agents.running import sample_agent


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def sample(tmp_path_factory):
    project = tmp_path_factory.mktemp("langgraph")
    graphs = {name: f"langgraph_graphs:{name}" for name in ("agent", "per_call")}
    (project / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    command = ("langgraph", "dev", "--no-browser", "--no-reload", "--n-jobs-per-worker", "4")
    async with sample_agent("langgraph", *command, ready_path="/ok", cwd=project) as sample:
        yield sample


@pytest.mark.parametrize("scenario", scenarios.LANGGRAPH)
async def test_scenario(ask, sample, scenario):
    await play(scenario, ask, sample.spec["a2a"]["url"], "langgraph")


async def assistant_id(sample, graph):
    url = f"{sample.origin}/assistants/search"
    async with aiohttp.request("POST", url, json={"graph_id": graph}) as response:
        return (await response.json())[0]["assistant_id"]


@pytest.mark.parametrize("scenario", scenarios.LANGGRAPH_PER_CALL)
async def test_each_call_may_have_an_interrupt_of_its_own(ask, sample, scenario):
    url = f"{sample.origin}/a2a/{await assistant_id(sample, 'per_call')}"
    await play(scenario, ask, url, "langgraph-per-call")


@pytest.mark.parametrize(
    "path",
    [
        "/a2a/{}/",
        "/a2a/{}/.well-known/agent-card.json",
        "/.well-known/agent-card.json?assistant_id={}",
        "?assistant_id={}",
    ],
)
async def test_the_url_may_be_pasted_in_any_form(ask, sample, path):
    url = sample.origin + path.format(await assistant_id(sample, "agent"))
    await scenarios.greets(scenarios.Chat(ask, url))


async def test_a_graphs_name_in_place_of_an_id_is_explained(ask, sample):
    with pytest.raises(AgentFailed, match="needs an assistant's id"):
        await scenarios.Chat(ask, f"{sample.origin}/a2a/agent").say("hello")


class TestInAChat(checks.InAChat):
    pass
