"""A human operator answers in place of the agent, and hands back."""

import asyncio

import pytest
from aiohttp import web

from tests.emulators.agent import echo
from tests.support.conversing import PAY, address, allow_anyone, answers, asking, deny, hold, holds
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.rig import QUICK_PROGRESS, with_timings
from tests.support.takeovers import JOINED, LEFT, MARK, Operator, take_over
from tests.support.waiting import eventually

ATTENDED = "A person from our team is answering in this conversation."


def asked(agent):
    return [request["text"] for request in agent.requests]


async def others_are_served(line):
    """A held turn would have run before this later one."""
    count = len(line.bob.texts)
    line.bob.write("ping")
    await eventually(lambda: len(line.bob.texts) > count)


async def test_the_operator_answers_and_the_agent_gets_only_what_still_waits(
    rig, line, api, agent, customer
):
    operator = await take_over(rig)
    customer.write("where is my order?")
    await operator.sees_waiting(1)
    await others_are_served(line)
    assert (await operator.say("It ships **today**.")).status == 202
    customer.write("and the invoice?")
    await operator.sees_waiting(1)
    assert (await operator.hand_back()).status == 204
    await shows(customer, "re: hi", JOINED, "It ships today.", LEFT, "re: and the invoice?")
    assert asked(agent) == ["hi", "ping", "and the invoice?"]

    *_, question, answer = agent.requests[-1]["history"]
    assert (question["text"], question["outcome"]) == ("where is my order?", "TakenOver")
    assert (answer["text"], answer["fromOperator"]) == (f"{MARK} It ships **today**.", True)
    assert "grace" not in str(agent.requests)
    transcript = await api.items(f"/conversations/{operator.conversation}/messages")
    assert [
        (each["text"], each["sender"] and each["sender"]["name"], each["takeover"])
        for each in reversed(transcript[:-2])
    ] == [
        (JOINED, "grace", "Started"),
        ("where is my order?", "Mallory", None),
        ("It ships **today**.", "grace", None),
        ("and the invoice?", "Mallory", None),
        ("re: and the invoice?", None, None),
        (LEFT, "grace", "HandedBack"),
    ]
    assert await api.items("/takeovers") == []


async def test_a_message_that_the_operator_has_not_seen_goes_on_waiting(rig, api, agent, customer):
    operator = await take_over(rig)
    customer.write("seen")
    await operator.sees_waiting(1)
    seen, *_ = await api.items(f"/conversations/{operator.conversation}/messages")
    customer.write("unseen")
    await operator.sees_waiting(2)
    await operator.say("Done.", upTo=seen["id"])
    await operator.hand_back()
    await shows(customer, "re: hi", JOINED, "Done.", LEFT, "re: unseen")
    assert agent.requests[-1]["history"][-1]["text"] == f"{MARK} Done."


@with_timings(QUICK_PROGRESS)
@pytest.mark.parametrize("answered", [True, False])
async def test_running_and_queued_turns_stop_and_resume_unless_they_are_answered(
    rig, line, agent, customer, answered
):
    line.edit(progress="Placeholder")
    released = hold(agent)
    customer.write("first")
    customer.write("second")
    await eventually(lambda: len(agent.requests) == 2)
    await holds(rig, "turns WHERE placeholder IS NOT NULL OR lease IS NULL", 2)
    operator = await take_over(rig)
    released.set()
    await others_are_served(line)
    await shows(customer, "re: hi", JOINED)
    if answered:
        await operator.say("Both done.")
    await operator.hand_back()
    await line.settled()
    rest = ["Both done.", LEFT] if answered else [LEFT, "re: first", "re: second"]
    assert customer.texts == ["re: hi", JOINED, *rest]
    assert len({it["id"] for it in agent.requests if it["text"] == "first"}) == 1


@pytest.mark.parametrize("answered", [True, False])
async def test_a_late_answer_is_kept_back_and_sent_only_if_the_operator_has_not_answered(
    rig, line, api, agent, customer, answered
):
    async def later(request):
        return web.Response(status=202) if request["text"] == "slow" else await echo(request)

    agent.handler = later
    customer.write("slow")
    await holds(rig, "turn_steps WHERE kind = 'LateAnswer'", 1)
    operator = await take_over(rig)
    await api.post(f"/agents/assistant/turns/{agent.requests[-1]['id']}/answer", {"text": "Late"})
    await others_are_served(line)
    await shows(customer, "re: hi", JOINED)
    if answered:
        await operator.say("Done.")
    await operator.hand_back()
    await line.settled()
    assert customer.texts[2:] == (["Done.", LEFT] if answered else [LEFT, "Late"])
    assert asked(agent).count("slow") == 1


async def test_an_open_prompt_is_cancelled_so_that_a_yes_approves_nothing(rig, line, api, agent):
    agent.handler = asking(PAY)
    line.alice.write("go")
    await line.settled()
    operator = await take_over(rig)
    line.alice.write("yes")
    await operator.sees_waiting(1)
    await operator.hand_back()
    await line.settled()
    assert line.alice.texts[1:] == [
        f"{JOINED} My open question no longer needs an answer.",
        LEFT,
        "re: yes",
    ]
    assert answers(agent.requests) == []
    assert [each["outcome"] for each in await api.items("/approvals")] == ["Cancelled"]


async def test_watches_schedules_and_send_tools_wait_for_the_hand_back(rig, line, api, agent):
    async def handler(request):
        if request["text"] == "prepare":
            turn = {"headers": {"Switchboard-Turn": request["id"]}}
            watch = {"addresses": [address(BOB)], "lookBackSeconds": 0}
            await api.post("/agents/assistant/tools/await_signal", watch, **turn)
            await api.post(
                "/agents/assistant/tools/schedule", {"text": "x", "inSeconds": 99}, **turn
            )
        return {"text": "match" if request["signal"] else "due" if "schedule" in request else "ok"}

    agent.handler = handler
    line.alice.write("prepare")
    await line.settled()
    operator = await take_over(rig)
    line.bob.write("code")
    await holds(rig, "turns WHERE held", 1)
    await rig.database.query("UPDATE schedules SET due_at = now(), check_at = now()")
    await holds(rig, "turns WHERE held", 2)
    refused = await api.post("/agents/assistant/tools/telegram_send", {"text": "Psst"})
    assert (refused["queued"], "taken over" in refused["reason"]) == (False, True)
    await operator.sees_waiting(0)
    await operator.say("Hello.")
    await shows(line.alice, "ok", JOINED, "Hello.")
    await operator.hand_back()
    await shows(line.alice, "ok", JOINED, "Hello.", LEFT, "match", "due")


async def test_commands_cannot_bring_the_agent_back(rig, line, agent, customer):
    operator = await take_over(rig)
    for text in ("/new", "/status", "never mind", "/cancel", "still there?"):
        customer.write(text)
    refused = f"{ATTENDED} You can start a new one once they have left."
    await shows(customer, "re: hi", JOINED, refused, ATTENDED, "Cancelled.")
    await operator.sees_waiting(1)
    await operator.hand_back()
    await line.settled()
    assert asked(agent) == ["hi", "still there?"]


async def test_it_ends_an_hour_after_the_operators_last_message(rig, api, customer):
    async def minutes_left():
        left = "SELECT round(extract(epoch FROM expires_at - now()) / 60) FROM takeovers"
        return await rig.database.value(left)

    await rig.replica()
    operator = await take_over(rig)
    assert await minutes_left() == 60
    await rig.database.query("UPDATE takeovers SET expires_at = now() + interval '5 minutes'")
    await operator.say("One moment.")
    assert await minutes_left() == 60
    customer.write("hello?")
    await operator.sees_waiting(1)
    await rig.database.query("UPDATE takeovers SET expires_at = now()")
    await shows(customer, "re: hi", JOINED, "One moment.", LEFT, "re: hello?")
    late = await operator.say("Back!")
    assert (late.status, "take it over first" in late.body["detail"]) == (409, True)


async def test_it_outlasts_every_replica(rig, line, agent, customer):
    conversation = (await take_over(rig)).conversation
    await shows(customer, "re: hi", JOINED)
    await line.drained()
    await rig.replicas[0].kill()
    await rig.replica()
    operator = Operator(rig, conversation)
    customer.write("anyone?")
    await operator.sees_waiting(1)
    await others_are_served(line)
    await operator.say("Yes.")
    await shows(customer, "re: hi", JOINED, "Yes.")


async def test_two_operators_cannot_take_it_from_each_other_silently(rig, api, customer):
    [conversation] = await api.items("/conversations")
    grace = Operator(rig, conversation["id"])
    linus = Operator(rig, conversation["id"], "linus", replica=await rig.replica())
    both = await asyncio.gather(grace.take(), linus.take())
    assert sorted(each.status for each in both) == [200, 409]
    first, second = (grace, linus) if both[0].status == 200 else (linus, grace)
    assert (await first.take()).status == 200
    for refused in (await second.say("Mine"), await second.hand_back()):
        assert refused.problem == (409, "Conflict")

    name = (await second.take(force="true")).body["operator"]["name"]
    assert f"{name} has taken over" in (await first.say("Hello")).body["detail"]
    await second.say("Hello")
    await shows(customer, "re: hi", JOINED, "Hello")
    transcript = await api.items(f"/conversations/{conversation['id']}/messages")
    assert {it["sender"]["name"] for it in transcript if it["takeover"]} == {"grace", "linus"}


async def test_a_repeated_message_is_sent_once(rig, line, customer):
    operator, key = await take_over(rig), {"Idempotency-Key": "one"}
    first, again = await asyncio.gather(operator.say("Hi", key), operator.say("Hi", key))
    assert first.body == again.body
    assert (await operator.say("Other", key)).problem == (422, "IdempotencyKeyReused")
    await line.settled()
    assert customer.texts == ["re: hi", JOINED, "Hi"]


async def test_an_operator_cannot_reach_someone_who_has_lost_access(rig, line, api, customer):
    operator = await take_over(rig)
    await line.settled()
    await line.pod.stop()
    await operator.say("Queued")
    allow_anyone(rig, deny(STRANGER))
    assert "denies the person" in (await operator.say("Refused")).body["detail"]
    line.start_pod()
    await eventually(lambda: api.items("/deadletters"))
    assert (await operator.hand_back()).status == 204
    assert (await operator.take()).problem == (409, "Conflict")
    await line.settled()
    assert customer.texts == ["re: hi", JOINED]


async def test_archiving_ends_it_and_the_built_in_chat_has_none(rig, api, customer):
    operator = await take_over(rig)
    await api.post(f"/conversations/{operator.conversation}/archive")
    assert (await operator.say("Hello")).problem == (409, "Conflict")
    customer.write("again")
    await shows(customer, "re: hi", JOINED, "re: again")
    await holds(rig, "takeovers", 0)
    await api.post("/agents/assistant/chat", {"text": "hi"})
    [chat] = await api.items("/conversations", channel="chat")
    assert "built-in chat" in (await Operator(rig, chat["id"]).take()).body["detail"]


async def test_in_a_group_the_answer_goes_with_the_person_whom_it_answers(rig, line, api):
    group, mention = line.bot.create_group(), f"@{line.bot.user.username}"
    group.write(f"{mention} hi", sender=BOB)
    await line.settled()
    operator = await take_over(rig)
    group.write(f"{mention} my order?", sender=ALICE)
    await operator.sees_waiting(1)
    await operator.say("Order 77 has shipped.")
    await shows(group, "re: hi", JOINED, "Order 77 has shipped.")
    exported = await api.get(f"/addresses/{address(ALICE)}")
    assert [it["text"] for it in exported["messages"] if it["fromOperator"]] == [group.texts[-1]]
    assert "grace" not in str(exported)
    await api.request("DELETE", f"/addresses/{address(ALICE)}")
    assert "Order 77" not in str(await rig.database.dump())


async def test_erasing_the_operator_gives_the_conversation_back(rig, api, customer):
    operator = await take_over(rig)
    customer.write("hello?")
    await operator.sees_waiting(1)
    await shows(customer, "re: hi", JOINED)
    assert len((await api.get("/addresses/kubernetes:grace"))["takeovers"]) == 1
    await api.request("DELETE", "/addresses/kubernetes:grace")
    await shows(customer, "re: hi", JOINED, "re: hello?")
    assert "grace" not in str(await rig.database.dump())
