"""A stranger asks for access, and the owner decides."""

import re

import pytest
from pydantic import ValidationError

from tests.support.line import shows
from tests.support.waiting import eventually

GRANTED = "You may now talk to me. Please send your message again."

people = pytest.mark.needs(identifies_people=True)


async def ask(line):
    """Has the stranger write twice, and returns the one request that this raises."""
    line.edit(strangers="Ask")
    await line.stranger.write("marker")
    await line.stranger.write("marker again")
    await line.discarded("Denied", 2)
    [request] = await line.rig.client().items("/accessrequests")
    assert request["address"] == line.people["Mallory"].address
    assert "marker" not in str(await line.rig.database.dump())
    return request


async def answer(line, platform, word):
    [shown] = await eventually(lambda: line.alice.shown)
    assert line.people["Mallory"].address in shown.text
    if platform.can("buttons"):
        await line.alice.press(shown, word)
    else:
        await line.alice.write(re.search(rf"{word.upper()} \d+", shown.text)[0].lower())


@people
@pytest.mark.needs(calls=False)
async def test_a_stranger_whom_the_owner_allows_is_told_and_becomes_a_guest(line, platform):
    await ask(line)
    await answer(line, platform, "Allow")
    await shows(line.stranger, GRANTED)
    await line.stranger.write("hello")
    await shows(line.stranger, GRANTED, "re: hello")
    await line.settled()
    assert [(it["text"], it["sender"]["self"]) for it in line.turns] == [("hello", False)]
    assert "Allowed" in line.alice.texts[-1]


@people
@pytest.mark.needs(calls=False)
async def test_a_stranger_who_is_denied_hears_nothing_and_cannot_ask_again(line, platform):
    await ask(line)
    await answer(line, platform, "Deny")
    await eventually(lambda: "Denied" in line.alice.texts[-1])
    seen = line.alice.texts
    await line.stranger.write("please")
    await line.discarded("Denied", 3)
    await line.settled()
    assert (line.alice.texts, line.stranger.texts, line.turns) == (seen, [], [])


@people
async def test_a_grant_from_the_api_admits_until_it_is_revoked(line):
    api, address = line.rig.client(), (await ask(line))["address"]
    channel = f"/channels/{line.channel.key.name}"
    await api.post(f"{channel}/accessrequests/{address}/decision", {"allow": True})
    await line.stranger.write("hello")
    await eventually(lambda: "re: hello" in line.stranger.texts)
    assert (await api.request("DELETE", f"{channel}/accessgrants/{address}")).status == 204
    await line.stranger.write("still there?")
    await line.discarded("Denied", 3)
    assert (line.texts, await api.items("/accessrequests")) == (["hello"], [])


@people
@pytest.mark.needs(calls=True)
async def test_a_phone_line_calls_nobody_about_a_request(line):
    address = (await ask(line))["address"]
    decision = f"/channels/{line.channel.key.name}/accessrequests/{address}/decision"
    await line.rig.client().post(decision, {"allow": True})
    assert (await line.rig.database.dump())["outbox"] == []


@pytest.mark.needs(identifies_people=False)
async def test_nobody_can_ask_where_a_sender_proves_nothing(idle):
    with pytest.raises(ValidationError, match="use an AccessPolicy"):
        idle.edit(strangers="Ask")
