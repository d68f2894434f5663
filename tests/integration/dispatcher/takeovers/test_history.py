"""After a takeover, every kind of agent knows what the operator wrote, and that a person did."""

import json

import pytest

from tests.emulators.a2a import A2aAgent
from tests.emulators.model import FakeModel
from tests.support import resources
from tests.support.takeovers import MARK, take_over
from tests.support.waiting import eventually

MISSED = [{"from": "person", "text": "my order?"}, {"from": "operator", "text": "It has shipped."}]


@pytest.fixture
def converse(rig, line):
    """Has one takeover between the agent's first turn and the turns of these texts."""

    async def converse(*later):
        line.alice.write("hi")
        await line.settled()
        operator = await take_over(rig)
        line.alice.write("my order?")
        await operator.sees_waiting(1)
        await operator.say("It has shipped.")
        await operator.hand_back()
        for text in later:
            line.alice.write(text)
            await line.settled()

    return converse


def assert_told_once(first, told, next_one):
    assert (first, next_one) == ("hi", "bye")
    note, missed, _, text = told.split("\n")
    assert "human operator" in note
    assert (json.loads(missed), text) == (MISSED, "thanks")


async def test_an_a2a_agent_is_told_once_even_without_history(rig, converse):
    async with A2aAgent() as remote:
        rig.apply(resources.agent(a2a={"url": remote.origin}, historyMessages=0))
        await converse("thanks", "bye")
    assert_told_once(*(each.message.parts[0].text for each in remote.requests))


async def test_an_http_agent_whose_body_has_no_history_is_told_once(rig, agent, converse):
    rig.apply(resources.agent(http={"url": agent.url, "body": {"text": "${text}"}}))
    await converse("thanks", "bye")
    assert_told_once(*(each["text"] for each in agent.requests))


async def test_a_model_reads_it_in_its_messages_and_for_its_summary(rig, converse):
    def for_summary():
        return [each for each in model.requests if each.system.startswith("You keep notes")]

    async with FakeModel() as model:
        model.handler = lambda _: "Noted."
        rig.apply(resources.agent(model=model.spec(), historyMessages=4))
        await converse("thanks", "a", "b", "c")
        assert ("assistant", f"{MARK} It has shipped.") in model.requests[1].messages
        await eventually(lambda: any("It has shipped." in each.text for each in for_summary()))
    said = [it for each in for_summary() for it in json.loads(each.text)["messages"]]
    assert [it["from"] for it in said if "shipped" in it["text"]] == ["human operator"]
    assert "grace" not in str([each.body for each in model.requests])
