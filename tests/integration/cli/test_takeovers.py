"""takeovers, takeover, reply and hand-back."""

import pytest

from tests.support.line import shows
from tests.support.takeovers import JOINED, LEFT, take_over

pytestmark = pytest.mark.usefixtures("cluster")


async def test_a_person_takes_over_by_session_answers_and_hands_back(rig, plugin, line):
    assert "no current conversation" in (await plugin("takeover", "telegram:4242")).err
    line.alice.write("hi")
    await line.settled()
    other = await take_over(rig)
    refused = await plugin("takeover", "telegram:4242")
    assert (refused.code, "grace has taken over" in refused.err) == (1, True)
    taken = await plugin("takeover", "telegram:4242", "--force")
    assert "Alice: hi\n" in taken.out
    assert f"hand-back {other.conversation}" in taken.err

    line.alice.write("my order?")
    await other.sees_waiting(1)
    _, row = (await plugin("takeovers")).out.splitlines()
    assert row.split()[:4] == [other.conversation, "telegram", "Alice", "Active"]
    sent = await plugin("reply", other.conversation, "It", "has shipped.")
    assert "Alice: my order?\nSent: message " in sent.out
    await plugin("hand-back", "telegram:4242")
    await line.settled()
    await shows(line.alice, "re: hi", JOINED, "It has shipped.", LEFT)
