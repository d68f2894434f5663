"""Deciding on requests for access from a terminal."""

import re

from tests.support.line import STRANGER

MALLORY = f"telegram:{STRANGER.id}"


async def test_a_request_is_denied_reset_allowed_explained_and_revoked(cluster, plugin, connect):
    line = await connect(strangers="Ask")

    async def said(*words):
        done = await plugin(*words)
        assert done.code == 0, done.err
        return done.out

    async def ask():
        line.stranger.write("hello")
        await line.settled()

    await ask()
    row = (await said("access")).splitlines()[1].split()
    assert (row[:3], row[-1]) == (["telegram", MALLORY, "Asking"], "Mallory")
    assert await said("deny", MALLORY) == f"Denied {MALLORY} (Mallory) on telegram.\n"
    assert "has no open request" in (await plugin("allow", MALLORY)).err
    await said("access", "--reset", MALLORY)
    await ask()
    await said("allow", MALLORY)
    assert "grant: the owner allowed" in await said("can", MALLORY, "--channel", "telegram")
    await said("revoke", MALLORY)
    assert (await plugin("can", MALLORY, "--channel", "telegram")).code == 3


async def test_can_names_the_route_and_its_agent(cluster, line, plugin):
    line.edit(routes=[{"name": "ops", "match": {"chats": ["-7"]}, "agentRef": {"name": "sre"}}])
    asked = await plugin("can", "telegram:4242", "--channel", "telegram", "--group=-7")
    assert re.search(r"Route: +ops\nAgent: +sre\n", asked.out)
