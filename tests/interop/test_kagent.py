"""Switchboard against the Python runtime of kagent. Its controller is a stand-in."""

import pytest
import pytest_asyncio

from tests.integration.agents import a2a_scenarios as scenarios
from tests.interop.a2a_agents import checks
from tests.interop.a2a_agents.checks import play
from tests.interop.a2a_agents.fixtures import *  # noqa: F403
from tests.interop.a2a_agents.running import sample_agent
from tests.support.conversing import holds
from tests.support.line import ALICE, BOB


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def sample():
    async with sample_agent("kagent", "uvicorn", "kagent_agent:app", ready_path="/users") as sample:
        yield sample


@pytest.mark.parametrize("scenario", scenarios.KAGENT)
async def test_scenario(ask, sample, scenario):
    await play(scenario, ask, sample.spec["a2a"]["url"], "kagent")


async def test_a_phone_number_finds_its_session_again(ask, sample):
    chat = scenarios.Chat(ask, sample.spec["a2a"]["url"], sender={"address": "sms:+15550100"})
    await scenarios.approves_a_tool(chat)
    assert (await checks.get_json(f"{sample.origin}/users"))[-1] == "sms:~2B15550100"


class TestInAChat(checks.InAChat):
    stops_when_cancelled = False

    async def test_each_person_is_a_user_of_their_own(self, line, sample):
        for chat in (line.alice, line.bob):
            chat.write("hello")
            await checks.says(chat, "Hello there")
        users = await checks.get_json(f"{sample.origin}/users")
        assert users[-2:] == [f"telegram:{ALICE.id}", f"telegram:{BOB.id}"]

    async def test_a_choice_and_an_open_question_span_a_restart(self, rig, line):
        line.alice.write("ask")
        line.alice.press(await checks.says(line.alice, "Which database?"), "SQLite")
        await checks.says(line.alice, "Which city?")
        await holds(rig, "remote_tasks WHERE due_at IS NULL", 1)
        await rig.replicas[0].kill()
        await rig.replica()
        line.alice.write("Oslo")
        result = await checks.says(line.alice, "Result:")
        assert "SQLite" in result.text
        assert "Oslo" in result.text
