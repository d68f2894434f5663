"""Access by membership, on every platform that attests groups."""

import asyncio
import json
from dataclasses import replace
from functools import partial

import pytest

from switchboard.dispatcher.access.export import Exporter
from switchboard_adapter.contract.frames import Hello
from switchboard_adapter.contract.retry import RetryPolicy
from switchboard_adapter.runtime.link import client
from tests.conformance.test_prompts import DEPLOY, answers, ask
from tests.support import resources
from tests.support.line import shows
from tests.support.takeovers import JOINED, take_over
from tests.support.waiting import eventually

pytestmark = pytest.mark.needs(memberships=True)

LIFETIME = 1.5


@pytest.fixture
def timings(timings):
    quick = ("membership_review", "membership_retry", "access_retry", "delivery_hold")
    quick += ("schedule_check", "schedule_retry", "revocation_retry")
    return replace(timings, membership_lifetime=LIFETIME, **dict.fromkeys(quick, 0.1))


@pytest.fixture
async def rig(rig):
    rig.adapter_settings = replace(
        rig.adapter_settings,
        membership_cache_seconds=0.2,
        membership_wait_seconds=0.5,
        send_backoff=RetryPolicy(initial_backoff_ms=20, max_backoff_ms=100),
    )
    return rig


@pytest.fixture
def member(line, platform):
    """Carol, whom only the rule for the whole organisation allows."""
    line.people["Carol"] = carol = platform.person("Carol")
    platform.set_member(carol, True)
    rules(line, allow(platform.organisation()))
    return platform.direct(carol)


def allow(*groups):
    return {"from": {"groups": groups}}


def deny(*groups):
    return {"effect": "Deny", "from": {"groups": groups}}


def anyone(line):
    return {"from": {"anyone": True}, "channels": [line.channel.key.name]}


def rules(line, *written):
    line.rig.apply(resources.policy(*written))


async def forgotten(line):
    """Waits until no answer of the platform is believed any more."""
    query = "SELECT NOT EXISTS (SELECT FROM memberships WHERE expires_at > now())"
    await eventually(lambda: line.rig.database.value(query))


async def failed_again(platform):
    """Waits until the adapter has tried a look-up twice more."""
    before = platform.lookups
    await eventually(lambda: platform.lookups >= before + 2)


async def count(line, table, condition="true"):
    return await line.rig.database.value(f"SELECT count(*) FROM {table} WHERE {condition}")


async def decision(line, name):
    path = f"/channels/{line.channel.key.name}/decisions/{line.people[name].address}"
    return await line.rig.client().get(path)


async def test_a_member_is_a_guest_and_outsiders_leave_no_trace(line, platform, member, caplog):
    await member.write("hello")
    await shows(member, "re: hello")
    assert line.turns[0]["sender"]["self"] is False

    outsiders = platform.outsiders()
    for person in outsiders.values():
        await platform.direct(person).write("marker")
    await line.discarded("Denied", len(outsiders))
    await line.settled()
    assert line.texts == ["hello"]
    kept = f"{await line.rig.database.dump()} {caplog.text}"
    for trace in ("marker", *(each.address.partition(":")[2] for each in outsiders.values())):
        assert trace not in kept


async def test_a_member_is_answered_in_a_group_and_reads_only_other_members(line, platform, member):
    group, dave = platform.group(), platform.person("Dave")
    platform.set_member(dave, True)
    await group.write("from a colleague", sender=dave)
    await group.write("from outside", sender=next(iter(platform.outsiders().values())))
    await line.taken_in()
    await forgotten(line)
    await group.write("hello", sender=line.people["Carol"], mention=True)
    await shows(group, "re: hello")
    context = line.turns[0]["groupContext"]
    assert ([each["text"] for each in context["chat"]], context["leftOut"]) == (
        ["from a colleague"],
        1,
    )


async def test_an_operator_reaches_a_member_whose_groups_must_be_looked_up_again(line, member):
    await member.write("hello")
    await shows(member, "re: hello")
    await forgotten(line)
    operator = await take_over(line.rig)
    await forgotten(line)
    await operator.say("Hello")
    await shows(member, "re: hello", JOINED, "Hello")


async def test_without_a_rule_for_a_group_nobody_is_looked_up(line, platform):
    rules(line, anyone(line), allow("slack:team/T0X", "discord:guild/1") | {"channels": ["other"]})
    for chat in (line.alice, line.stranger):
        await chat.write("hello")
        await shows(chat, "re: hello")
    assert (platform.lookups, await count(line, "memberships")) == (0, 0)


async def test_a_rate_limit_loses_no_message_and_keeps_their_order(line, platform, member):
    platform.fail_lookups(rate_limit=1)
    for text in ("one", "two", "three"):
        await member.write(text)
        await eventually(lambda: not platform.unacknowledged)
    await shows(member, "re: one", "re: two", "re: three")


async def test_while_lookups_fail_nothing_is_stored_and_the_owner_is_served(line, platform, member):
    platform.fail_lookups()
    await member.write("marker")
    await failed_again(platform)
    await line.alice.write("hello")
    await shows(line.alice, "re: hello")
    assert "marker" not in str(await line.rig.database.dump())
    await platform.recover()
    await shows(member, "re: marker")


@pytest.mark.needs(history=True)
async def test_a_message_that_waits_is_fetched_again_by_the_next_pod(line, platform, member):
    await member.write("hello")
    await shows(member, "re: hello")
    platform.fail_lookups()
    await forgotten(line)
    await member.write("held")
    await failed_again(platform)
    await line.settled()  # A later message would move the cursor.
    await line.pod.kill()
    await platform.recover()
    await line.connect()
    await shows(member, "re: hello", "re: held")


async def test_a_failed_lookup_lets_nobody_past_a_deny(line, platform, member):
    rules(line, anyone(line), deny(platform.organisation()))
    outsider = platform.direct(next(iter(platform.outsiders().values())))
    platform.fail_lookups()
    await member.write("denied")
    await outsider.write("allowed")
    await failed_again(platform)
    assert line.turns == []
    await platform.recover()
    await shows(outsider, "re: allowed")
    await line.discarded("Denied", 1)
    assert line.texts == ["allowed"]


async def test_leaving_ends_a_running_turn_and_those_behind_it(line, platform, member):
    line.hold_answers()
    await member.write("first")
    await eventually(lambda: line.turns)
    await member.write("second")
    await line.taken_in()
    platform.set_member(line.people["Carol"], False)
    await line.drained()
    assert (line.texts, member.texts) == (["first"], [])


async def test_a_reply_waits_while_lookups_fail_and_is_sent_afterwards(line, platform, member):
    answer = line.hold_answers()
    await member.write("hello")
    await eventually(lambda: line.turns)
    platform.fail_lookups()
    await forgotten(line)
    answer.set_result({"text": "done"})
    await eventually(lambda: count(line, "outbox", "state = 'Pending'"))
    await failed_again(platform)
    assert member.texts == []
    await platform.recover()
    await shows(member, "done")


async def test_a_reply_in_the_adapter_does_not_outlive_an_outage_in_which_they_left(
    line, platform, member, caplog
):
    answer = line.hold_answers()
    await member.write("hello")
    await eventually(lambda: line.turns)
    await platform.rate_limit(4)
    platform.fail_lookups()
    answer.set_result({"text": "secret"})
    await eventually(lambda: "recipient are no longer known" in caplog.text)
    platform.set_member(line.people["Carol"], False)
    await platform.recover()
    await line.drained()
    assert member.texts == []


@pytest.mark.parametrize("stays", [True, False])
async def test_a_schedule_asks_again_after_everything_has_restarted(
    rig, line, platform, member, stays
):
    async def handler(request):
        if schedule := request.get("schedule"):
            return {"text": schedule["text"]}
        reminder, turn = {"text": "Tea", "inSeconds": 600_000}, {"Switchboard-Turn": request["id"]}
        await rig.client().post("/agents/assistant/tools/schedule", reminder, headers=turn)
        return {"text": "Sure"}

    line.handler = handler
    line.edit(tools={"allow": ["schedule"]})
    await member.write("remind me")
    await shows(member, "Sure")
    await line.drained()
    await line.pod.stop()
    await rig.replicas[0].stop()
    platform.set_member(line.people["Carol"], stays)
    await rig.database.query("DELETE FROM memberships")
    await rig.database.query("UPDATE schedules SET due_at = now(), check_at = now()")
    await asyncio.gather(rig.replica(), rig.replica())
    await eventually(lambda: count(line, "memberships", "requested_in IS NOT NULL"))
    assert await count(line, "schedules", "state = 'Active'") == 1

    await line.connect()

    async def over():
        return not await count(line, "schedules", "state = 'Active'")

    await eventually(over)
    await line.drained()
    assert member.texts == (["Sure", "Tea"] if stays else ["Sure"])


@pytest.mark.parametrize("stays", [True, False])
async def test_a_watch_waits_for_its_opener_to_be_looked_up(rig, line, platform, member, stays):
    async def handler(request):
        if request.get("signal"):
            return {"text": "matched"}
        if request["text"] == "wait":
            wanted = {"tags": ["verification-code"], "addresses": [line.people["Alice"].address]}
            turn = {"Switchboard-Turn": request["id"]}
            await rig.client().post("/agents/assistant/tools/await_signal", wanted, headers=turn)
        return {}

    line.handler = handler
    line.edit(tools={"allow": ["await_signal"]})
    await member.write("wait")
    await eventually(lambda: count(line, "watches"))
    await line.drained()
    platform.fail_lookups()
    await forgotten(line)
    await line.alice.write("Your verification code is 481516")
    await failed_again(platform)
    assert (await count(line, "watches", "state = 'Open'"), member.texts) == (1, [])

    platform.set_member(line.people["Carol"], stays)
    await platform.recover()
    ended = "state = 'Matched'" if stays else "state = 'Cancelled'"
    await eventually(lambda: count(line, "watches", ended))
    await line.drained()
    assert member.texts == ["matched"] * stays


async def test_a_dead_letter_is_replayed_only_for_a_member(rig, line, platform, member):
    answer = line.hold_answers()
    await member.write("hello")
    await eventually(lambda: line.turns)
    await member.refuse()
    answer.set_result({"text": "refused"})
    (letter,) = await eventually(lambda: rig.client().items("/deadletters"))
    replay = partial(rig.client().request, "POST", f"/deadletters/{letter['id']}/replay")
    platform.set_member(line.people["Carol"], False)
    await forgotten(line)
    assert "no AccessPolicy allows the person" in (await replay()).body["detail"]


async def test_a_membership_is_exported_and_erased_with_its_person(rig, line, platform, member):
    await member.write("hello")
    await shows(member, "re: hello")
    await line.drained()
    address = line.people["Carol"].address
    async with Exporter(rig.replicas[0].dispatcher.db).export("default", address) as pieces:
        (exported,) = json.loads("".join([each async for each in pieces]))["memberships"]
    assert exported["groups"] == {platform.organisation(): True}
    await rig.client().request("DELETE", f"/addresses/{address}")
    assert await count(line, "memberships") == 0


async def test_an_older_adapter_serves_the_owner_and_is_reported(idle, platform, monkeypatch):
    monkeypatch.setattr(client, "_new_hello", lambda it: Hello(process="old", revision=it))
    rules(idle, allow(platform.organisation()))
    await idle.connect()
    await idle.alice.write("hello")
    await shows(idle.alice, "re: hello")
    (fault,) = await eventually(lambda: idle.rig.status(idle.channel).group_faults)
    assert "too old" in fault.message


async def test_a_send_tool_on_another_replica_reaches_only_a_member(rig, line, platform, member):
    await member.write("hello")
    await shows(member, "re: hello")
    line.edit(tools={"allow": [f"{platform.provider}_send"]})
    api = rig.client(replica=await rig.replica())
    tool = f"/agents/assistant/tools/{platform.provider}_send"
    send = {"text": "news", "session": line.turns[0]["session"]}
    await forgotten(line)
    assert (await api.post(tool, send))["queued"]
    await shows(member, "re: hello", "news")
    await line.drained()
    platform.set_member(line.people["Carol"], False)
    await forgotten(line)
    assert (await api.post(tool, send))["reason"] == "no AccessPolicy allows the person"


async def test_a_member_of_the_approvers_gets_a_copy_that_works_until_they_leave(
    rig, line, platform, member, agent
):
    approvers = {"groups": [platform.organisation()]}
    rig.apply(resources.agent(http={"url": agent.url}, approvers=approvers))
    rules(line, anyone(line))
    for name in ("Alice", "Bob", "Wit", "Mallory"):
        platform.set_member(line.people[name], False)
    await member.write("hello")
    await shows(member, "re: hello")

    (prompt,) = await ask(line, DEPLOY, chat=line.stranger)
    assert "an approver" in prompt.text
    copy = member.shown[-1]
    assert (copy.buttons, line.alice.texts) == (("Approve", "Deny"), [])

    platform.set_member(line.people["Carol"], False)
    await forgotten(line)
    await member.press(copy, "Approve")
    await eventually(lambda: len(member.shown) == 3)
    assert answers(line) == []

    platform.set_member(line.people["Carol"], True)
    await forgotten(line)
    await member.press(copy, "Approve")
    await eventually(lambda: answers(line) == [("deploy", True)])


async def test_a_route_for_a_group_waits_and_does_not_fall_through(
    rig, line, platform, member, agent
):
    rig.apply(resources.agent("staff", http={"url": agent.url}))
    match = {"from": {"groups": [platform.organisation()]}}
    line.edit(routes=[{"name": "staff", "match": match, "agentRef": {"name": "staff"}}])
    rules(line, anyone(line))
    platform.fail_lookups()
    await member.write("hello")
    await failed_again(platform)
    assert line.turns == []
    await platform.recover()
    await shows(member, "re: hello")
    assert await count(line, "conversations", "route = 'staff'") == 1
    assert await count(line, "conversations") == 1


async def test_only_someone_who_is_known_to_be_no_member_asks_for_access(line, platform, member):
    line.edit(strangers="Ask")
    outsider = next(iter(platform.outsiders().values()))
    platform.fail_lookups()
    await member.write("hello")
    await platform.direct(outsider).write("let me in")
    await failed_again(platform)
    assert await count(line, "access_requests") == 0
    await platform.recover()
    await shows(member, "re: hello")
    asking = await eventually(
        lambda: line.rig.database.query("SELECT addresses FROM access_requests")
    )
    assert [row["addresses"] for row in asking] == [[outsider.address]]


async def test_can_names_the_group_that_decides(line, platform, member):
    found = await decision(line, "Carol")
    assert (found["memberOf"], found["storedAs"]) == ([platform.organisation()], "text")
    assert found["receiveMessage"]["group"] == platform.organisation()
    platform.set_member(line.people["Mallory"], False)
    assert (await decision(line, "Mallory"))["receiveMessage"]["rule"] == "default"


async def test_a_group_that_cannot_be_looked_up_is_a_fault_and_its_deny_stays_closed(
    rig, line, platform, member
):
    def readiness():
        (policy,) = rig.cluster.catalog.policies
        return policy.status.conditions and policy.status.conditions[0]

    rules(line, allow(platform.organisation()), deny(platform.missing_group()))
    await eventually(lambda: readiness() and readiness().reason == "GroupUnavailable")
    assert f'cannot look up "{platform.missing_group()}"' in readiness().message
    await member.write("refused")
    await line.discarded("Denied", 1)

    rules(line, allow(platform.organisation()))
    await eventually(lambda: readiness().status == "True")
    await eventually(lambda: not rig.status(line.channel).group_faults)
    await member.write("hello")
    await shows(member, "re: hello")
