"""What a deleted Agent leaves behind in the console."""

import pytest
from playwright.async_api import expect

from switchboard.dispatcher.tuning import Timings
from tests.support import resources

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_its_open_prompt_and_its_unread_messages_are_cleared(world, console):
    await world.rig.replicas[0].stop()
    world.rig.timings = Timings(absent_agent_check=0.05, deleted_agent_grace=0)
    await world.rig.replica()
    world.api = world.rig.client()
    world.asks({"id": "go", "kind": "approval", "text": "Deploy?"})
    await world.api.post("/agents/assistant/chat", {"text": "deploy"})
    page = await console("waiting")
    await expect(page.get_by_role("link", name="Waiting 1 open")).to_be_visible()
    await expect(page.get_by_role("link", name="Chat 1 unread")).to_be_visible()

    world.rig.delete(resources.agent())
    await expect(page.get_by_text("No open prompts")).to_be_visible()
    await expect(page.get_by_role("navigation", name="Sections").locator(".badge")).to_have_count(0)
