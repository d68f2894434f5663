"""The list of past approvals."""

from tests.support.conversing import DEPLOY, PAY, address, allow_anyone, asking
from tests.support.line import ALICE, BOB, STRANGER
from tests.support.waiting import eventually

CHOICE = {"id": "where", "kind": "choice", "text": "Where?", "options": ["eu", "us"]}


async def ask(line, api, chat):
    chat.write("go")
    prompts = await eventually(lambda: api.items("/prompts"))
    await line.settled()
    return prompts


async def test_a_guests_approval_names_who_asked_and_who_decided(rig, line, api, agent):
    allow_anyone(rig)
    agent.handler = asking(PAY)
    [prompt] = await ask(line, api, line.stranger)
    assert await api.items("/approvals") == []
    line.bob.press(line.bob.sent[-1], "Approve")
    await line.settled()

    [approval] = await api.items("/approvals")  # The copies for Alice and Bob are not listed.
    assert approval["id"] == prompt["id"]
    assert (approval["text"], approval["tool"], approval["outcome"]) == ("Pay?", "pay", "Approved")
    assert (approval["askedBy"]["address"], approval["askedBy"]["name"]) == (
        address(STRANGER),
        "Mallory",
    )
    assert approval["decidedBy"]["address"] == address(BOB)
    assert approval["askedAt"] < approval["closedAt"]
    assert (await api.get(f"/turns/{approval['turn']}"))["id"] == approval["turn"]

    await api.request("DELETE", f"/addresses/{address(BOB)}")
    [approval] = await api.items("/approvals")
    assert (approval["outcome"], approval["decidedBy"]) == ("Approved", None)
    await api.request("DELETE", f"/addresses/{address(STRANGER)}")
    assert await api.items("/approvals") == []


async def test_every_outcome_is_listed_in_pages_and_can_be_filtered(rig, line, api, agent):
    agent.handler = asking(PAY, CHOICE)
    pay, choice = await ask(line, api, line.alice)
    await api.post(f"/prompts/{pay['id']}/answer", {"value": False})
    await api.post(f"/prompts/{choice['id']}/answer", {"value": "eu"})
    await line.settled()
    agent.handler = asking(DEPLOY)
    await ask(line, api, line.bob)
    line.bob.write("/cancel")
    await line.settled()
    await ask(line, api, line.alice)
    await rig.database.query("UPDATE prompts SET expires_at = now()")
    await rig.replicas[0].dispatcher.cleanup.sweep()

    async def outcomes(**query):
        return [each["outcome"] for each in await api.items("/approvals", **query)]

    first = await api.get("/approvals", limit=2)
    assert [each["outcome"] for each in first["items"]] == ["Expired", "Cancelled"]
    assert await outcomes(cursor=first["next"]) == ["Denied"]
    assert await outcomes(askedBy=address(ALICE)) == ["Expired", "Denied"]
    assert await outcomes(decidedBy="kubernetes:ada") == await outcomes(tool="pay") == ["Denied"]
    assert await outcomes(outcome="Cancelled", agent="assistant") == ["Cancelled"]
    assert await outcomes(conversation=pay["conversation"]) == ["Expired", "Denied"]
    assert await outcomes(since=first["items"][1]["askedAt"]) == ["Expired", "Cancelled"]
    assert await outcomes(until=first["items"][1]["askedAt"]) == ["Denied"]
    assert await outcomes(channel="other") == await outcomes(agent="other") == []
