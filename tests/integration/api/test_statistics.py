"""An Agent's turns, latency, failures and tokens over a period."""

import asyncio

import pytest

from tests.support import resources
from tests.support.statistics import past_turns
from tests.support.turn_records import give_up
from tests.support.waiting import eventually

PATH = "/agents/assistant/statistics"
AN_HOUR_EARLIER = "UPDATE messages SET created_at = created_at - interval '1 hour'"


async def total(api, **query):
    return (await api.get(PATH, **query))["total"]


async def test_turns_are_added_up_for_their_own_agent_and_interval(rig, line, api):
    line.alice.write("hello")
    await line.settled()
    database = rig.database
    await past_turns(database, 100, ago="48 hours", latency_ms="n * 100", tokens=(7, 2))
    await past_turns(database, 3, ago="96 hours", latency_ms=50, failure="Timeout")
    await past_turns(database, 5, ago="48 hours", latency_ms=1, agent="other")
    await past_turns(database, 9, ago="20 days", latency_ms=1)

    week = await api.get(PATH, period="7d")
    assert [each["turns"] for each in week["intervals"]] == [0, 0, 3, 0, 100, 0, 1]
    busy = week["intervals"][4]
    assert (busy["medianMs"], busy["p95Ms"]) == pytest.approx((5000, 9500), rel=0.01)
    assert (busy["inputTokens"], busy["outputTokens"], busy["failed"]) == (700, 200, 0)
    assert [(each["kind"], each["turns"]) for each in week["failures"]] == [("Timeout", 3)]
    assert week["intervals"][0]["medianMs"] is None
    assert [(await total(api, period=it))["turns"] for it in ("1h", "7d", "30d")] == [1, 104, 113]
    for query in ({"period": "1y"}, {"timeZone": "Mars/Olympus"}):
        assert (await api.request("GET", PATH, params=query)).problem == (400, "Malformed")


async def test_the_wait_for_a_person_or_a_replay_is_not_latency(rig, line, agent, api):
    failed = await give_up(line, agent, "hello")
    assert (await total(api))["failed"] == 1

    async def ask(request):
        prompt = {"id": "go", "kind": "approval", "text": "Go?"}
        return {"text": "done"} if request["answers"] else {"prompts": [prompt]}

    agent.handler = ask
    await rig.database.query(AN_HOUR_EARLIER)
    await api.post(f"/failedturns/{failed}/replay")
    [prompt] = await eventually(lambda: api.items("/prompts"))
    await rig.database.query(
        "UPDATE turn_records SET replayed_at = replayed_at - interval '1 hour'"
    )
    await api.post(f"/prompts/{prompt['id']}/answer", {"value": True})
    await eventually(lambda: "done" in line.alice.texts)
    figures = await total(api)
    assert (figures["turns"], figures["failed"]) == (1, 0)
    assert figures["medianMs"] < 600_000


async def test_a_cancelled_turn_counts_for_the_agent_of_its_route(rig, connect, agent, api):
    async def hang(_request):
        await asyncio.Event().wait()

    agent.handler = hang
    rig.apply(resources.agent("direct", http={"url": agent.url}))
    match = {"conversationTypes": ["Direct"]}
    line = await connect(routes=[{"name": "dm", "match": match, "agentRef": {"name": "direct"}}])
    line.alice.write("hello")
    await eventually(lambda: agent.requests)
    line.alice.write("/cancel")
    await line.settled()
    figures = (await api.get("/agents/direct/statistics"))["total"]
    assert (figures["turns"], figures["failed"], figures["medianMs"]) == (1, 0, None)
    assert (await total(api))["turns"] == 0
