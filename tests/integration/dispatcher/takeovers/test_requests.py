"""An agent asks for a human operator."""

import pytest

from switchboard.dispatcher.takeovers import requests
from tests.emulators.agent import echo
from tests.emulators.model import FakeModel, call
from tests.support import resources
from tests.support.conversing import address, holds
from tests.support.line import STRANGER, shows
from tests.support.takeovers import JOINED, NOBODY, Operator, take_over
from tests.support.turn_records import use_model
from tests.support.waiting import eventually

TOOL = "/agents/assistant/tools/request_takeover"
REASON = "Wants a [refund](https://example.com)"


@pytest.fixture(autouse=True)
def asks_when_told(api, agent):
    async def handler(request):
        if request["text"] != "human":
            return await echo(request)
        turn = {"Switchboard-Turn": request["id"]}
        answer = await api.request("POST", TOOL, {"reason": REASON}, headers=turn)
        return {"text": str(answer.body.get("requested", answer.status))}

    agent.handler = handler


async def test_a_guests_turn_reaches_the_list_the_stream_and_the_owners(rig, line, api, customer):
    async with api.events() as stream:
        customer.write("human")
        _, event = await stream.next(), await stream.next()
    assert (event["takeover"], event["text"]) == ("Requested", REASON)
    customer.write("human")
    await shows(customer, "re: hi", "True", "True")
    [request] = await api.items("/takeovers")
    assert (request["state"], request["reason"]) == ("Requested", REASON)
    assert request["person"]["address"] == address(STRANGER)
    await line.settled()
    [told] = line.alice.texts
    assert told.startswith(f"Mallory needs a person on telegram: {REASON}")
    assert f"takeover {request['conversation']} -n default" in told
    assert line.bob.texts == [told]

    await Operator(rig, request["conversation"]).take()
    await shows(customer, "re: hi", "True", "True", JOINED)
    await holds(rig, "takeovers WHERE awaited_until IS NOT NULL", 0)
    await api.request("DELETE", f"/addresses/{address(STRANGER)}")
    assert "refund" not in str(await rig.database.dump())


async def test_if_nobody_comes_the_customer_is_told_once_and_the_agent_goes_on(
    rig, line, api, customer
):
    await rig.replica()
    customer.write("human")
    await shows(customer, "re: hi", "True")
    await rig.database.query("UPDATE takeovers SET awaited_until = now()")
    await shows(customer, "re: hi", "True", NOBODY)
    customer.write("well?")
    await shows(customer, "re: hi", "True", NOBODY, "re: well?")
    assert [each["state"] for each in await api.items("/takeovers")] == ["Requested"]
    await rig.database.query("UPDATE takeovers SET expires_at = now()")
    await holds(rig, "takeovers", 0)


async def test_a_dismissal_is_told_and_requests_and_owners_notices_are_limited(
    rig, line, api, customer, monkeypatch
):
    monkeypatch.setattr(requests, "MAX_OWNER_NOTICES_PER_HOUR", 2)
    [conversation] = await api.items("/conversations")
    for _ in range(4):
        customer.write("human")
        await line.settled()
        await Operator(rig, conversation["id"]).hand_back()
    await shows(customer, "re: hi", *["True", NOBODY] * 3, "False")
    assert len(line.alice.texts) == 2


async def test_a_channel_can_deny_the_tool(line, api, customer):
    line.edit(tools={"deny": ["request_takeover"]})
    customer.write("human")
    await shows(customer, "re: hi", "404")
    assert await api.items("/takeovers") == []


async def test_over_mcp_without_a_turn_an_agent_reaches_only_its_own_conversations(
    rig, connect, api, agent, customer
):
    rig.apply(resources.agent("second", echo={}))
    await connect("other", agentRef={"name": "second"})
    arguments = {"reason": "Help", "conversation": agent.requests[0]["conversation"]}
    params = {"name": "request_takeover", "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    assert (await api.post("/agents/second/mcp", body))["result"]["isError"]
    assert await api.items("/takeovers") == []
    assert not (await api.post("/agents/assistant/mcp", body))["result"].get("isError")
    assert [each["reason"] for each in await api.items("/takeovers")] == ["Help"]


async def test_a_model_asks_in_a_guests_turn(rig, api, customer):
    async with FakeModel() as model:
        await use_model(rig, model.spec())
        model.script(call("request_takeover", reason="Angry"), "I have asked.")
        customer.write("a human, please")
        await shows(customer, "re: hi", "I have asked.")
    await take_over(rig, session=address(STRANGER))
    [takeover] = await eventually(lambda: api.items("/takeovers"))
    assert (takeover["state"], takeover["reason"]) == ("Active", "Angry")
