"""The `a2a` protocol, against what Google ADK, kagent and LangGraph Server have really sent."""

import pytest

from tests.emulators.a2a_recordings import Replayer
from tests.integration.agents import a2a_scenarios as scenarios

PLAYED = [
    pytest.param(server, scenario, id=f"{server}-{scenario.__name__}")
    for server, played in scenarios.RECORDED.items()
    for scenario in played
]


@pytest.mark.parametrize(("server", "scenario"), PLAYED)
async def test_scenario(ask, server, scenario):
    async with Replayer(scenarios.recording(server, scenario)) as replayer:
        await scenario(scenarios.Chat(ask, replayer.url + replayer.path))
