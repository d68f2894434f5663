"""What is tried against every framework. A module's fixture `sample` is its running agent."""

import os
from uuid import uuid4

import aiohttp
import pytest
from yarl import URL

from tests.emulators.a2a_recordings import Recorder
from tests.integration.agents.a2a_scenarios import RECORDED, Chat, recording
from tests.support import resources
from tests.support.conversing import REMINDER, allow_anyone, holds
from tests.support.waiting import eventually

PATIENCE = 60


async def play(scenario, ask, url, name):
    """Plays a scenario against the real server. With RECORD=1, the quick tests get the traffic."""
    async with Recorder(str(URL(url).origin())) as recorder:
        await scenario(Chat(ask, recorder.url + URL(url).path_qs))
    if os.environ.get("RECORD") and scenario in RECORDED[name]:
        recorder.save(recording(name, scenario), URL(url).path_qs)


async def get_json(url):
    async with aiohttp.request("GET", url) as response:
        return await response.json()


async def says(chat, words):
    """Waits for the message of the bot that has these words."""
    return await eventually(lambda: next((m for m in chat.sent if words in m.text), None), PATIENCE)


async def was_deployed(chat, version):
    chat.write("list")
    return version in (await says(chat, "versions:")).text


class InAChat:
    """A person talks to the agent on Telegram."""

    stops_when_cancelled = True

    @pytest.fixture(autouse=True)
    def _use_sample(self, rig, sample):
        rig.apply(resources.agent(**sample.spec))

    @pytest.fixture
    def version(self):
        return uuid4().hex

    async def test_only_the_owner_approves_a_guests_tool_also_after_a_restart(
        self, rig, line, version
    ):
        allow_anyone(rig)
        line.stranger.write(f"deploy {version}")
        own, owners = await says(line.stranger, "Run deploy"), await says(line.alice, "Run deploy")
        assert f'"version": "{version}"' in owners.text
        await line.settled()
        line.stranger.press(own, "Approve")
        await eventually(lambda: line.stranger.texts[-1] == "Only the owner can approve this.")
        await rig.replicas[0].kill()
        await rig.replica()
        line.alice.press(owners, "Approve")
        await says(line.stranger, f"deployed {version}")

    async def test_other_text_waits_and_an_expired_prompt_is_denied(self, rig, line, version):
        line.alice.write(f"deploy {version}")
        await says(line.alice, "Run deploy")
        await line.settled()
        line.alice.write("what is that?")
        await says(line.alice, REMINDER)
        await rig.database.query("UPDATE prompts SET expires_at = now()")
        await says(line.alice, "re: what is that?")
        assert not await was_deployed(line.alice, version)

    async def test_the_conversation_goes_on_after_a_cancelled_prompt(self, rig, line, version):
        line.alice.write(f"deploy {version}")
        await says(line.alice, "Run deploy")
        await line.settled()
        line.alice.write("something else")
        await says(line.alice, REMINDER)
        line.alice.write("/cancel")
        await says(line.alice, "re: something else")
        await holds(rig, "remote_tasks", 0)
        line.alice.write("yes")
        await says(line.alice, "re: yes")
        assert not await was_deployed(line.alice, version)

    async def test_another_replica_gets_the_reply_of_a_running_task(self, rig, line, sample):
        line.alice.write("stall a while")
        await eventually(sample.stalled, PATIENCE)
        await holds(rig, "remote_tasks", 1)
        await rig.replicas[0].kill()
        await rig.replica()
        await sample.stalled("DELETE")
        await says(line.alice, "re: stall a while")

    async def test_cancel_ends_a_running_turn(self, rig, line, sample):
        async def has_stopped():
            return not await sample.stalled()

        line.alice.write("stall for ever")
        await eventually(sample.stalled, PATIENCE)
        await holds(rig, "remote_tasks", 1)
        line.alice.write("/cancel")
        await holds(rig, "remote_tasks", 0)
        if self.stops_when_cancelled:
            await eventually(has_stopped, PATIENCE)
        else:
            assert not await has_stopped()
            await sample.stalled("DELETE")
        line.alice.write("hello")
        await says(line.alice, "Hello there, Ada.")
