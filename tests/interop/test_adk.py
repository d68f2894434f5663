"""Switchboard against Google ADK, with its defaults and with streaming."""

import pytest
import pytest_asyncio

from tests.integration.agents import a2a_scenarios as scenarios
from tests.interop.a2a_agents import checks
from tests.interop.a2a_agents.checks import play
from tests.interop.a2a_agents.fixtures import *  # noqa: F403
from tests.interop.a2a_agents.running import sample_agent

APPS = {"adk": "adk_agent:app", "adk-streaming": "adk_agent:streaming_app"}


@pytest.fixture(scope="module", params=APPS)
def server(request):
    return request.param


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def sample(server):
    card = "/.well-known/agent-card.json"
    async with sample_agent("adk", "uvicorn", APPS[server], ready_path=card) as sample:
        yield sample


@pytest.mark.parametrize("scenario", scenarios.ADK)
async def test_scenario(ask, server, sample, scenario):
    await play(scenario, ask, sample.spec["a2a"]["url"], server)


async def test_text_is_streamed_only_if_the_agent_is_set_up_for_that(ask, server, sample):
    scenario = scenarios.streams if server == "adk-streaming" else scenarios.does_not_stream
    await play(scenario, ask, sample.spec["a2a"]["url"], server)


class TestInAChat(checks.InAChat):
    pass
