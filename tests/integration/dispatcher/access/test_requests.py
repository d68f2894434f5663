"""Requests for access, and the grants and denials that decide them."""

import asyncio
import logging

import pytest

from switchboard.domain.access import requests
from tests.emulators.telegram import Person
from tests.support import resources
from tests.support.conversing import (
    DEPLOY,
    address,
    answers,
    asking,
    deny,
    hold,
    holds,
    pair,
    unpair,
)
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.waiting import eventually

MALLORY = address(STRANGER)
REQUEST = f"{MALLORY} asks to talk to me. They call themselves Mallory."
GRANTED = "You may now talk to me. Please send your message again."
CLOSED = "No such request for access is open."
DECISION = f"/channels/telegram/accessrequests/{MALLORY}/decision"
GRANT = f"/channels/telegram/accessgrants/{MALLORY}"


@pytest.fixture
async def line(connect):
    return await connect(strangers="Ask")


@pytest.fixture
def api(rig):
    return rig.client()


async def ask(line, chat=None):
    """Has a stranger write, and returns the request as Alice sees it."""
    (chat or line.stranger).write("marker")
    await line.settled()
    return line.alice.sent[-1]


async def grant(line):
    line.alice.press(await ask(line), "Allow")
    await shows(line.stranger, GRANTED)


async def number(rig):
    return await rig.database.value("SELECT number FROM access_requests")


async def age(rig, days):
    """Makes everything that many days older, and has the dispatcher clean up."""
    ago = f"- interval '{days} days'"
    await rig.database.query(f"UPDATE access_requests SET created_at = created_at {ago}")
    await rig.database.query(f"UPDATE access_denials SET denied_at = denied_at {ago}")
    await rig.database.query(f"UPDATE messages SET disappears_at = disappears_at {ago}")
    await rig.replicas[0].dispatcher.cleanup.sweep()


async def test_every_owner_is_asked_and_the_first_decision_counts(rig, line, api, agent, caplog):
    caplog.set_level(logging.DEBUG, "switchboard")
    shown = await ask(line)
    assert line.alice.texts == line.bob.texts == [REQUEST]
    line.alice.press(shown, "Allow")
    line.bob.press(line.bob.sent[-1], "Deny")
    await shows(line.bob, f"{REQUEST}\n\n✅ Allowed by Alice", CLOSED)
    assert (await api.request("POST", DECISION, {"allow": False})).problem == (409, "Conflict")

    line.stranger.write("hello")
    line.alice.write("hi")
    await line.settled()
    assert line.stranger.texts == [GRANTED, "re: hello"]
    assert [it["history"] for it in agent.requests] == [[], []]
    [granted] = await api.items("/accessgrants")
    assert (granted["name"], granted["grantedBy"]["name"]) == ("Mallory", "Alice")
    assert "Mallory" not in caplog.text
    assert str(STRANGER.id) not in caplog.text


async def test_two_replicas_that_decide_at_once_make_one_decision(rig, line):
    other = await rig.replica()
    await ask(line)
    both = await asyncio.gather(
        rig.client().request("POST", DECISION, {"allow": True}),
        rig.client("grace", replica=other).request("POST", DECISION, {"allow": True}),
    )
    assert sorted(each.status for each in both) == [204, 409]
    await line.settled()
    assert line.stranger.texts == [GRANTED]
    assert line.alice.texts == [f"{REQUEST}\n\n✅ Allowed by the owner"]


async def test_a_denied_person_a_bot_and_a_stranger_in_a_group_raise_nothing(rig, line):
    group = line.bot.create_group()
    rig.apply(resources.policy(deny(STRANGER)))
    before = await rig.database.dump()
    line.stranger.write("marker")
    group.write(f"@{line.bot.username} marker", sender=Person("Eve", id=7))
    line.bot.direct_chat(Person("Robot", id=8, is_bot=True)).write("marker")
    await line.settled()
    rig.apply(resources.policy({"effect": "Deny", "from": {"contacts": ["misspelt"]}}))
    line.stranger.write("marker")
    await line.settled()
    assert await rig.database.dump() == before


async def test_someone_who_may_only_feed_watches_can_ask(rig, line):
    rig.apply(resources.policy({"actions": ["receive_signal"], "from": {"addresses": [MALLORY]}}))
    assert (await ask(line)).text == REQUEST


async def test_a_name_is_shown_as_text_on_one_line(line):
    name = "`[me](https://evil.example)\n\N{RIGHT-TO-LEFT OVERRIDE}/new @alice"
    shown = await ask(line, line.bot.direct_chat(Person(name, id=7)))
    assert shown.text.endswith("They call themselves '[me](https://evil.example) /new @alice.")
    assert [entity["type"] for entity in shown.entities] == ["code"]


async def test_only_a_present_owner_decides_and_only_in_their_own_words(rig, line, api):
    carol = Person("Carol", id=9)
    former = await pair(line, carol)
    await ask(line)
    await unpair(line, carol)
    rig.apply(resources.policy({"from": {"addresses": [address(carol)]}}))
    typed = f"allow {await number(rig)}"
    former.press(former.sent[-1], "Allow")
    former.write(typed)
    line.stranger.write(typed)
    line.alice.forward(typed, STRANGER)
    line.bot.create_group().write(f"@{line.bot.username} {typed}", sender=ALICE)
    await line.settled()
    assert await api.items("/accessgrants") == []
    line.alice.write(typed)
    await shows(line.stranger, GRANTED)


async def test_a_request_and_a_prompt_never_take_each_others_answer(rig, line, api, agent):
    agent.handler = asking(DEPLOY)
    line.alice.write("go")
    await line.settled()
    prompt, request = line.alice.sent[-1], await ask(line)
    line.alice.write("allow")
    line.alice.write("allow 000000")
    await line.settled()
    assert line.alice.texts[-2].startswith("I cannot tell which question")
    assert line.alice.texts[-1] == CLOSED
    assert await api.items("/accessgrants") == []

    line.alice.write("yes", reply_to=request)
    await shows(line.stranger, GRANTED)
    assert len(await api.items("/prompts")) == 1
    line.alice.press(prompt, "Deny")
    await eventually(lambda: answers(agent.requests) == [("deploy", False)])


async def test_a_grant_opens_no_group_and_a_deny_rule_wins(rig, line, api, agent):
    await grant(line)
    decisions = f"/channels/telegram/decisions/{MALLORY}"
    assert (await api.get(decisions))["receiveMessage"]["rule"] == "grant"
    line.bot.create_group().write(f"@{line.bot.username} hi", sender=STRANGER)
    await line.settled()
    for rule in (deny(STRANGER), {"effect": "Deny", "from": {"contacts": ["misspelt"]}}):
        rig.apply(resources.policy(rule))
        line.stranger.write("hi")
        await line.settled()
        assert (await api.items("/accessgrants"))[0]["overruledBy"] == "rules/rules[0]"
    assert agent.requests == []


async def test_a_grant_outlasts_a_restart_and_the_setting_but_not_the_account(
    rig, line, telegram, agent
):
    await grant(line)
    line.edit(strangers="Ignore")
    await rig.replicas[0].kill()
    await rig.replica()
    line.stranger.write("hello")
    await shows(line.stranger, GRANTED, "re: hello")

    line.bot = telegram.create_bot("other_bot")
    line.pod.mount(token=line.bot.token)
    await eventually(lambda: line.bot.polling)
    line.bot.direct_chat(STRANGER).write("and here?")
    await line.settled()
    assert (len(agent.requests), await rig.client().items("/accessgrants")) == (1, [])


async def test_revoking_ends_the_work_at_once_and_counts_as_a_denial(rig, line, api, agent):
    await grant(line)
    released = hold(agent)
    line.stranger.write("one")
    line.stranger.write("two")
    await holds(rig, "turns", 2)
    await eventually(lambda: agent.requests)
    assert (await api.request("DELETE", GRANT)).status == 204
    assert await rig.database.value("SELECT count(*) FROM turns") == 0
    released.set()
    await ask(line)
    assert (line.stranger.texts, len(line.alice.texts)) == ([GRANTED], 1)

    reset = await api.request("DELETE", f"/channels/telegram/accessrequests/{MALLORY}")
    assert (reset.status, (await ask(line)).text) == (204, REQUEST)


async def test_a_grant_closes_the_tools_that_need_no_turn(line, api):
    async def tools():
        return {each["name"] for each in await api.items("/agents/assistant/tools")}

    assert "telegram_send" in await tools()
    await grant(line)
    line.edit(strangers="Ignore")
    assert await tools() == {"request_takeover"}  # Guests have this one too.
    await api.request("DELETE", GRANT)
    assert "telegram_send" in await tools()


@pytest.mark.parametrize(("label", "days"), [(None, 0), ("Deny", 83)])
async def test_nothing_names_the_sender_after_a_week(rig, line, label, days):
    shown = await ask(line)
    if label:
        line.alice.press(shown, label)
        await line.settled()
    await age(rig, 6)
    await ask(line)
    await age(rig, 1)
    stored = str(await rig.database.dump())
    assert "Mallory" not in stored
    assert str(STRANGER.id) not in stored
    if label:
        await ask(line)
    assert len(line.alice.texts) == 1
    await age(rig, days)
    await ask(line)
    assert line.alice.texts[1:] == [REQUEST]


@pytest.mark.parametrize("limit", ["MAX_OPEN", "MAX_PER_HOUR"])
async def test_requests_are_capped(line, monkeypatch, limit):
    monkeypatch.setattr(requests, limit, 2)
    for each in range(5):
        line.bot.direct_chat(Person("Crowd", id=700 + each)).write("hello")
    await line.settled()
    assert len(line.alice.texts) == 2


async def test_past_the_limit_on_grants_a_request_stays_open(line, api, monkeypatch):
    monkeypatch.setattr(requests, "MAX_GRANTS", 0)
    line.alice.press(await ask(line), "Allow")
    await line.settled()
    assert "limit of grants" in line.alice.texts[-1]
    assert (await api.request("POST", DECISION, {"allow": True})).problem == (409, "Conflict")
    assert len(await api.items("/accessrequests")) == 1


@pytest.mark.parametrize(
    ("allow", "section"),
    [(None, "accessRequests"), (True, "accessGrants"), (False, "accessDenials")],
)
async def test_the_export_has_what_erasure_removes(rig, line, api, allow, section):
    await ask(line)
    if allow is not None:
        await api.post(DECISION, {"allow": allow})
        await line.settled()
    assert len((await api.get(f"/addresses/{MALLORY}"))[section]) == 1
    await api.request("DELETE", f"/addresses/{MALLORY}")
    stored = await rig.database.dump()
    assert "Mallory" not in str(stored)
    assert [rows for table, rows in stored.items() if table.startswith("access_")] == [[]] * 3


async def test_erasing_the_owner_who_decided_keeps_the_grant_without_their_name(line, api):
    await grant(line)
    await api.request("DELETE", f"/addresses/{address(ALICE)}")
    assert [each["grantedBy"] for each in await api.items("/accessgrants")] == [None]


async def test_deleting_the_channel_deletes_its_requests_and_grants(rig, line, api):
    await grant(line)
    assert (await api.request("DELETE", "/channels/telegram")).status == 200
    await holds(rig, "access_grants", 0)
    await holds(rig, "access_requests", 0)


async def test_an_owner_is_asked_on_their_own_route(rig, connect, api):
    route = {"name": "bob", "match": {"from": {"addresses": [address(BOB)]}}, "space": "bob"}
    line = await connect(strangers="Ask", routes=[route | {"agentRef": {"name": "assistant"}}])
    await ask(line)
    line.bob.press(line.bob.sent[-1], "Allow")
    await shows(line.stranger, GRANTED)
    assert len(await api.items("/conversations", space="bob")) == 1


async def test_the_lists_come_in_pages(line, api):
    for each in range(3):
        await ask(line, line.bot.direct_chat(Person("Crowd", id=700 + each)))
    for listing in ("/accessrequests", "/accessgrants"):
        first = await api.get(listing, limit=2)
        found = [*first["items"], *await api.items(listing, cursor=first["next"])]
        assert [each["address"] for each in found] == [f"telegram:{700 + n}" for n in range(3)]
        for each in found if listing == "/accessrequests" else ():
            await api.post(DECISION.replace(MALLORY, each["address"]), {"allow": True})
