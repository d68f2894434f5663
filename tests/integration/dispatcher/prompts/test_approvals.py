"""Who approves a tool, how they are reached, and what a guest cannot end."""

import re
from dataclasses import replace

import pytest
from a2a.helpers import new_text_part

from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.platforms import DECLARATIONS
from tests.emulators import a2a
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel, call
from tests.emulators.telegram import Person
from tests.support import resources
from tests.support.conversing import (
    DEPLOY,
    PAY,
    address,
    allow_anyone,
    answers,
    asking,
    deny,
    hold,
    holds,
)
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.rig import with_limits
from tests.support.signals import CODE, Desk
from tests.support.waiting import eventually

ONLY_OWNER = "Only the owner can approve this."
FROM_GUEST = f"This is about a message from Mallory ({address(STRANGER)}) on telegram.\n\n"
CAROL = Person("Carol", id=77)


@pytest.fixture
async def paying(rig):
    """A `model` Agent whose tool `pay` needs approval. It calls that when told "pay"."""
    async with FakeModel() as model, ToolServer() as server:

        @server.tool
        def pay(amount: int) -> str:
            return "paid"

        def handler(asked):
            if asked.results:
                return f"Result: {asked.results[-1]}"
            return call("pay", amount=5) if "pay" in asked.text else "Hello."

        model.handler = handler
        rig.apply(
            resources.agent(model=model.spec(mcpServers=[server.spec(requireApproval=["pay"])]))
        )
        yield model, server


async def only_message(chat):
    (message,) = await eventually(lambda: chat.sent)
    return message


async def test_a_guest_cannot_approve_a_tool_and_the_owner_is_asked(rig, line, paying):
    _, server = paying
    allow_anyone(rig)
    line.stranger.write("pay")
    own, alices, bobs = [await only_message(it) for it in (line.stranger, line.alice, line.bob)]
    assert own.text.endswith(ONLY_OWNER)
    assert alices.text.startswith(f"{FROM_GUEST}Run pay with")
    (listed,) = await rig.client().items("/prompts")
    assert (listed["tool"], listed["asker"]) == ("pay", address(STRANGER))

    await line.settled()
    line.stranger.press(own, "Approve")
    line.stranger.write("yes")
    await eventually(lambda: line.stranger.texts[1:] == [ONLY_OWNER] * 2)
    line.alice.write("yes")
    await eventually(
        lambda: line.alice.texts[1:] == ["To answer the question, press one of its buttons."]
    )
    assert server.calls == []

    await rig.replicas[0].kill()
    await rig.replica()
    line.alice.press(alices, "Approve")
    await eventually(lambda: line.stranger.texts[-1] == "Result: paid")
    await eventually(
        lambda: all(it.text.endswith("Approved by Alice") for it in (own, alices, bobs))
    )
    line.bob.press(bobs, data="0" * 32 + ":0")
    await line.settled()
    assert server.calls == [("pay", {"amount": 5})]


async def test_a_guest_may_deny_a_tool_and_answer_the_agents_own_question(rig, line, agent):
    allow_anyone(rig)
    agent.handler = asking(PAY, DEPLOY)
    line.stranger.write("go")
    await line.settled()
    pay, deploy = line.stranger.sent
    assert (deploy.text, line.alice.texts) == ("Deploy?", [f"{FROM_GUEST}Pay?"])
    line.stranger.press(deploy, "Approve")
    line.stranger.press(pay, "Deny")
    await eventually(lambda: line.stranger.texts[-1] == "pay=False deploy=True")
    await shows(line.alice, f"{FROM_GUEST}Pay?\n\n❌ Denied by Mallory")


async def test_an_approvers_own_conversation_goes_on_and_has_no_trace_of_the_prompt(
    rig, line, agent
):
    allow_anyone(rig)
    agent.handler = asking(PAY)
    line.stranger.write("go")
    await line.settled()
    for text in ("hello", "yes"):
        line.alice.write(text)
        await line.settled()
    assert line.alice.texts[1:] == ["re: hello", "re: yes"]
    assert [each["text"] for each in agent.requests[-1]["history"]] == ["hello", "re: hello"]
    assert answers(agent.requests) == []


async def test_named_approvers_are_asked_once_each_if_they_may_write(rig, line, agent):
    silent = Person("Dan", id=78)
    rig.apply(resources.contact("carol", address(CAROL), "sms:+15555550101", displayName="Carol C"))
    rig.apply(resources.policy({"from": {"contacts": ["carol"]}}))
    approvers = {
        "contacts": ["carol"],
        "addresses": [address(CAROL), address(silent), "sms:+15555550199"],
    }
    rig.apply(resources.agent(http={"url": agent.url}, approvers=approvers))
    carol, dan = line.bot.direct_chat(CAROL), line.bot.direct_chat(silent)
    agent.handler = asking(DEPLOY)
    line.alice.write("go")
    await line.settled()
    line.alice.press(line.alice.sent[0], "Approve")
    refusal = "Only telegram:78, sms:…199 or Carol C can approve this."
    await shows(line.alice, f"Deploy?\n\n{refusal}", refusal)
    assert (len(carol.texts), dan.texts, line.bob.texts) == (1, [], [])
    carol.write("yes", reply_to=carol.sent[0])
    await eventually(lambda: line.alice.texts[-1] == "deploy=True")


async def test_a_scheduled_turn_asks_the_owner(rig, line, agent):
    agent.handler = asking(PAY)
    await rig.client().post("/agents/assistant/turns", {"text": "go"})
    prompt = await only_message(line.alice)
    assert prompt.text == "This is about a message from ada on chat.\n\nPay?"
    line.alice.press(prompt, "Approve")
    assert await eventually(lambda: answers(agent.requests)) == [("pay", True)]


@pytest.fixture
async def alerts(rig, line, connect):
    """A group in which a monitoring bot may write. Gives a function that has it do so."""
    monitor, group = Person("Monitor", id=99, is_bot=True), line.bot.create_group()
    rig.apply(resources.policy({"from": {"addresses": [address(monitor)]}}))
    line.edit(groups="Always")
    return group, lambda text: group.write(text, sender=monitor)


@with_limits(detached_pauses=2)
async def test_a_machines_pause_holds_up_no_later_event(rig, line, agent, alerts):
    (group, alert), agent.handler = alerts, asking(PAY)
    for text in ("go", "disk full", "go", "disk fine", "go", "held up"):
        alert(text)
    await eventually(lambda: len(line.alice.sent) == 3)
    await eventually(lambda: len(group.sent) == 5)
    assert [text for text in group.texts if text.startswith("re:")] == [
        "re: disk full",
        "re: disk fine",
    ]
    first, second, third = line.alice.sent
    line.alice.press(second, "Deny")
    await eventually(lambda: group.texts[-1] == "pay=False")
    line.alice.press(first, "Approve")
    await eventually(lambda: group.texts[-1] == "pay=True")
    line.alice.press(third, "Deny")
    await eventually(lambda: group.texts[-2:] == ["pay=False", "re: held up"])


async def test_two_paused_runs_of_a_model_each_resume_as_themselves(line, paying, alerts):
    (model, server), (group, alert) = paying, alerts
    model.script(call("pay", amount=1), call("pay", amount=2))
    alert("first")
    alert("second")
    await eventually(lambda: len(line.alice.sent) == 2)
    line.alice.press(line.alice.sent[0], "Approve")
    await eventually(lambda: group.texts[-1] == "Result: paid")
    assert server.calls == [("pay", {"amount": 1})]


@with_limits(open_prompts_per_approver=2)
async def test_an_approver_is_sent_only_so_many_open_prompts(rig, line, agent):
    allow_anyone(rig)
    agent.handler = asking(PAY)
    for number in range(1, 5):
        line.bot.direct_chat(Person("Guest", id=number)).write("go")
    await line.settled()
    assert (len(line.alice.sent), len(await rig.client().items("/prompts"))) == (2, 4)


@pytest.mark.parametrize("end", ["Expired", "Cancelled"])
async def test_the_approvers_copy_closes_with_the_prompt(rig, line, agent, end):
    allow_anyone(rig)
    agent.handler = asking(PAY)
    line.stranger.write("go")
    await line.settled()
    if end == "Expired":
        await rig.database.query("UPDATE prompts SET expires_at = now()")
        await rig.replicas[0].dispatcher.cleanup.sweep()
    else:
        allow_anyone(rig, deny(STRANGER))
    await shows(line.alice, f"{FROM_GUEST}Pay?\n\n{end}.")
    await line.settled()
    assert answers(agent.requests) == [("pay", False)] * (end == "Expired")


async def test_an_approver_who_blocked_the_bot_does_not_end_the_pause(rig, line, agent):
    allow_anyone(rig)
    line.alice.block()
    agent.handler = asking(PAY)
    line.stranger.write("go")
    await line.settled()
    await rig.replicas[0].dispatcher.cleanup.sweep()
    line.bob.press(line.bob.sent[0], "Approve")
    await eventually(lambda: line.stranger.texts[-1] == "pay=True")


async def test_without_buttons_or_quotes_a_number_points_at_a_prompt(rig, line, agent, monkeypatch):
    plain = replace(DECLARATIONS["telegram"], abilities=Abilities(groups=True))
    monkeypatch.setitem(DECLARATIONS, "telegram", plain)
    allow_anyone(rig)
    line.edit(groups="Always")
    group, agent.handler = line.bot.create_group(), asking(PAY)
    group.write("go", sender=STRANGER)
    await line.settled()
    numbers = [
        re.search(r"Reply YES (\d{4}) or NO \1\.$", it.texts[0])[1] for it in (group, line.alice)
    ]
    group.write("yes", sender=ALICE)
    group.write(f"yes {numbers[0]}", sender=STRANGER)
    await line.settled()
    assert group.texts[1:] == [
        "To answer the question, add the 4-digit number that it shows.",
        ONLY_OWNER,
    ]
    line.alice.write(f"Yes {numbers[1]}!")
    await eventually(lambda: (line.alice.texts[-1], group.texts[-1]) == ("Approved.", "pay=True"))


async def test_a_guests_new_ends_no_watch_or_turn_of_anyone_else(rig, agent, connect):
    desk = await Desk.set_up(rig, agent, connect)
    line = desk.line
    rig.apply(resources.policy({"from": {"addresses": [address(STRANGER)]}}, name="guest"))
    line.edit(groups="Always")
    watched, busy, idle = (line.bot.create_group() for _ in range(3))
    watch = await desk.ask(CODE, watched, sender=ALICE)
    await line.settled()
    released = hold(agent)
    busy.write("hello", sender=BOB)
    for group in (watched, busy, idle):
        group.write("/new", sender=STRANGER)
    await shows(idle, "Started a new conversation.")
    await eventually(lambda: watched.texts[1:] and busy.texts)
    assert watched.texts[1] == busy.texts[0]
    assert "only the owner can start a new one" in busy.texts[0]
    await holds(rig, "conversations WHERE archived_at IS NOT NULL", 1)
    released.set()
    watched.write("/new", sender=BOB)
    await desk.reaches(watch, "Cancelled")


async def test_a_guest_cancels_only_their_own_watch(rig, agent, connect):
    desk = await Desk.set_up(rig, agent, connect)
    rig.apply(resources.policy({"from": {"addresses": [address(STRANGER)]}}, name="guest"))
    desk.line.edit(groups="Always", tools={"allow": ["await_signal", "cancel_watch"]})
    group, api = desk.line.bot.create_group(), rig.client()
    watches = [await desk.ask(CODE, group, sender=who) for who in (ALICE, STRANGER)]
    await desk.line.settled()
    hold(agent)
    group.write("stop them", sender=STRANGER)
    await eventually(lambda: agent.requests[-1]["text"] == "stop them")

    async def cancel(watch, **headers):
        path, body = "/agents/assistant/tools/cancel_watch", {"id": str(watch)}
        return (await api.request("POST", path, body, headers=headers)).status

    turn = {"Switchboard-Turn": agent.requests[-1]["id"]}
    assert await cancel(watches[0]) == 422
    assert [await cancel(watch, **turn) for watch in watches] == [422, 200]


async def test_a_guest_does_not_continue_the_a2a_task_that_waits_for_the_owner(rig, line):
    async def handler(context, task):
        if context.get_user_input() == "tidy up":
            await task.requires_input(task.new_agent_message([new_text_part("Delete it all?")]))
        else:
            await a2a.echo(context, task)

    async with a2a.A2aAgent() as remote:
        remote.handler = handler
        rig.apply(resources.agent(a2a={"url": remote.origin}))
        allow_anyone(rig)
        line.edit(groups="Always")
        group = line.bot.create_group()
        for text, sender in (("tidy up", ALICE), ("sure", STRANGER), ("keep it", ALICE)):
            group.write(text, sender=sender)
        await shows(group, "Delete it all?", "re: sure", "re: keep it")
        asked, guests, owners = (request.task_id for request in remote.requests)
        assert owners == asked != guests


async def test_erasing_a_guest_leaves_the_owners_approval_working(rig, line, paying):
    model, server = paying
    allow_anyone(rig)
    line.edit(groups="Always")
    group = line.bot.create_group()
    group.write("my secret", sender=STRANGER)
    group.write("pay", sender=ALICE)
    await line.settled()
    await rig.client().request("DELETE", f"/addresses/{address(STRANGER)}")
    left = str(await rig.database.dump())
    assert ("my secret" in left, str(STRANGER.id) in left) == (False, False)
    group.press(group.sent[1], "Approve", sender=ALICE)
    await eventually(lambda: group.texts[-1] == "Result: paid")
    assert (len(server.calls), "my secret" in str(model.requests[-1])) == (1, False)


async def test_erasing_a_guest_takes_the_approvers_copy_of_their_prompt(rig, line, agent):
    allow_anyone(rig)
    agent.handler = asking(PAY)
    line.alice.write("hello")
    line.stranger.write("go")
    await line.settled()
    await rig.client().request("DELETE", f"/addresses/{address(STRANGER)}")
    left = str(await rig.database.dump())
    assert (str(STRANGER.id) in left, "Pay?" in left, "re: hello" in left) == (False, False, True)
