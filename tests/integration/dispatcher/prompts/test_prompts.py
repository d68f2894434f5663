import asyncio
from dataclasses import replace

import pytest

from switchboard.dispatcher.outbound.send_tools import Send
from switchboard.dispatcher.prompts import answering
from switchboard.store import prompts
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.platforms import DECLARATIONS
from tests.emulators.agent import echo
from tests.emulators.telegram import Person, ServerError
from tests.support import resources
from tests.support.conversing import (
    COULD_NOT_ASK,
    HOW_TO_CANCEL,
    REMINDER,
    WAITING_FOR_OTHER,
    asking,
)
from tests.support.line import ALICE, BOB, STRANGER, shows
from tests.support.waiting import eventually

DEPLOY = {"id": "deploy", "kind": "approval", "text": "Deploy?"}
WIPE = {"id": "wipe", "kind": "approval", "text": "Wipe?"}
VAULT = {"id": "key", "kind": "credential", "text": "Which key?", "options": ["prod", "test"]}
CLOSED = "That question is no longer open."
NOT_YOURS = "Only the person who was asked, or the owner, can answer this."
GUEST, OTHER_GUEST = Person("Guest", id=7), Person("Other", id=8)
GUESTS = {"from": {"addresses": ["telegram:7", "telegram:8"]}}


@pytest.fixture
def ask(line, agent):
    """Has the agent put these prompts in a chat, and gives the messages that show them."""

    async def ask(*asked, chat=line.alice, **writing):
        async def handler(request):
            if request["answers"]:
                return {"text": " ".join(f"{it['id']}={it['value']}" for it in request["answers"])}
            return {"prompts": asked} if request["text"] == "go" else await echo(request)

        agent.handler = handler
        line.edit(groups="Always")
        chat.write("go", **writing)
        await eventually(lambda: len(chat.sent) >= len(asked))
        await eventually(lambda: nothing_pending(line.rig))
        return chat.sent[: len(asked)]

    return ask


async def nothing_pending(rig):
    return not await rig.database.value("SELECT count(*) FROM outbox WHERE state = 'Pending'")


def resumptions(agent):
    return [request["answers"] for request in agent.requests if request["answers"]]


async def test_a_press_resumes_the_turn_and_the_prompt_shows_who_answered(line, agent, ask):
    (prompt,) = await ask(DEPLOY)
    assert [button["text"] for row in prompt.keyboard for button in row] == ["Approve", "Deny"]
    line.alice.write("meanwhile")
    await line.taken_in()
    line.alice.press(prompt, "Approve")
    await shows(
        line.alice, "Deploy?\n\n✅ Approved by Alice", REMINDER, "deploy=True", "re: meanwhile"
    )
    assert not prompt.keyboard
    first, resumed, _ = agent.requests
    assert (resumed["text"], resumed["answers"]) == ("", [{"id": "deploy", "value": True}])
    assert resumed["id"] != first["id"]
    assert [each["text"] for each in resumed["history"]] == ["go", "Deploy?", "Approve"]


async def test_a_prompt_survives_a_restart_and_resolves_once(rig, line, agent, ask):
    (prompt,) = await ask(DEPLOY)
    await line.pod.kill()
    await rig.replicas[0].kill()
    first = line.alice.press(prompt, "Deny")
    line.alice.press(prompt, "Approve")
    await rig.replica()
    line.start_pod()
    await line.settled()
    line.bot.redeliver(first.update)
    await line.settled()
    assert resumptions(agent) == [[{"id": "deploy", "value": False}]]
    assert line.alice.texts.count(CLOSED) == 1


async def test_answers_on_two_replicas_at_once_resume_once(rig, line, agent, ask):
    await rig.replica()
    await ask(DEPLOY, WIPE)
    ids = [row[0] for row in await rig.database.query("SELECT id FROM prompts")]

    async def answer(replica, prompt_id):
        dispatcher = replica.dispatcher
        asked = await prompts.by_id(dispatcher.db, prompt_id)
        async with dispatcher.transactions.begin(asked.channel_id) as tx:
            return await answering.answer(dispatcher.catalog, tx, asked, True, None)

    results = await asyncio.gather(*(answer(each, it) for it in ids for each in rig.replicas))
    await line.settled()
    assert sum(results) == 2
    assert len(resumptions(agent)) == 1


async def test_an_expired_prompt_is_a_refusal_whatever_is_pressed_later(rig, line, agent, ask):
    (prompt,) = await ask(DEPLOY)
    assert await rig.database.value("SELECT expires_at > now() + '23 h' FROM prompts")
    await rig.database.query("UPDATE prompts SET expires_at = now()")
    line.alice.press(prompt, "Approve")
    await shows(line.alice, "Deploy?", CLOSED)
    await rig.replicas[0].dispatcher.cleanup.sweep()
    await shows(line.alice, "Deploy?\n\nExpired.", CLOSED, "deploy=False")


async def test_long_choices_in_any_script_come_back_whole(line, agent, ask):
    options = ["первый " * 40, "第二个选择" * 50 + "*_["]
    (prompt,) = await ask({"id": "pick", "kind": "choice", "text": "Which?", "options": options})
    line.alice.press(prompt, data=prompt.keyboard[1][0]["callback_data"])
    await line.settled()
    assert resumptions(agent) == [[{"id": "pick", "value": options[1]}]]
    assert options[1] in prompt.text


async def test_with_two_open_a_bare_yes_resolves_neither(line, agent, ask):
    deploy, wipe = await ask(DEPLOY, WIPE)
    line.alice.write("yes")
    await eventually(lambda: line.alice.texts[-1].startswith("I cannot tell which question"))
    line.alice.write("no", reply_to=wipe)
    await line.taken_in()
    assert resumptions(agent) == []
    line.alice.write("👍🏽")
    await eventually(lambda: line.alice.texts[-1] == "deploy=True wipe=False")
    line.alice.write("no", reply_to=deploy)
    await eventually(lambda: line.alice.texts[-1] == CLOSED)


async def test_a_yes_from_before_the_prompt_showed_approves_nothing(rig, line, agent):
    async def handler(request):
        return {"prompts": [DEPLOY]}

    agent.handler = handler
    fault = line.bot.fail("sendMessage", ServerError())
    line.alice.write("go")
    await eventually(lambda: fault.hits)
    line.alice.write("yes")
    await line.taken_in()
    assert await rig.database.value("SELECT state FROM prompts") == "Open"


@pytest.mark.parametrize("where", ["direct", "group"])
@pytest.mark.parametrize("who", ["stranger", "revoked", "signal only"])
async def test_nothing_that_an_outsider_does_answers_a_prompt(rig, line, agent, ask, where, who):
    allowed = {"from": {"addresses": [f"telegram:{STRANGER.id}"]}}
    rig.apply(resources.policy(allowed))
    chat = line.stranger if where == "direct" else line.bot.create_group()
    (prompt,) = await ask(DEPLOY, chat=chat, sender=STRANGER)
    outsider = OTHER_GUEST if who == "stranger" else STRANGER
    signals = {"from": {"anyone": True}, "channels": ["telegram"], "actions": ["receive_signal"]}
    left = {"stranger": [allowed], "revoked": [], "signal only": [signals]}
    rig.apply(resources.policy(*left[who]))
    chat.press(prompt, "Approve", sender=outsider)
    for text in ("yes", "/cancel", "/new"):
        chat.write(text, sender=outsider, reply_to=prompt)
    chat.edit(chat.write("hm", sender=outsider), "yes")
    await line.settled()
    # An asker who has become an outsider loses the prompt, and the agent is not resumed.
    state = "Open" if who == "stranger" else "Cancelled"
    await shows(chat, "Deploy?" if state == "Open" else "Deploy?\n\nCancelled.")
    assert len(agent.requests) == 1
    assert await rig.database.value("SELECT state FROM prompts") == state


async def test_in_a_group_only_the_person_asked_or_the_owner_may_answer(rig, line, agent, ask):
    rig.apply(resources.policy(GUESTS))
    group = line.bot.create_group()
    (prompt,) = await ask(DEPLOY, chat=group, sender=GUEST)
    group.press(prompt, "Approve", sender=OTHER_GUEST)
    group.write("/cancel", sender=OTHER_GUEST)
    await shows(group, "Deploy?", NOT_YOURS, "Only the person who asked can cancel that.")
    group.press(prompt, "Approve", sender=BOB)
    await eventually(lambda: group.texts[-1] == "deploy=True")
    # The turn goes on as the guest's: an owner's approval lends it no tools.
    assert agent.requests[-1]["sender"]["address"] == "telegram:7"
    assert "telegram_send" in agent.requests[-1]["tools"]["deny"]


async def test_where_there_are_approvers_only_they_approve(rig, line, agent, ask):
    rig.apply(resources.policy(GUESTS))
    rig.apply(resources.agent(http={"url": agent.url}, approvers={"addresses": ["telegram:8"]}))
    group = line.bot.create_group()
    deploy, wipe = await ask(DEPLOY, WIPE, chat=group, sender=GUEST)
    group.press(deploy, "Approve", sender=GUEST)
    group.press(deploy, "Approve", sender=ALICE)
    group.press(wipe, "Deny", sender=GUEST)
    group.press(deploy, "Approve", sender=OTHER_GUEST)
    refused = "Only telegram:8 can approve this."
    await eventually(lambda: group.texts[2:] == [refused, refused, "deploy=True wipe=False"])


async def test_a_buttons_data_is_good_only_in_its_own_chat(line, agent, ask):
    (prompt,) = await ask(DEPLOY)
    data = prompt.keyboard[0][0]["callback_data"]
    line.bob.write("hello")
    await shows(line.bob, "re: hello")
    line.bob.press(line.bob.sent[0], data=data)
    line.alice.press(prompt, data=data[:-1] + "7")
    line.alice.press(prompt, data="yes")
    await line.settled()
    assert (line.bob.texts[1:], line.alice.texts[1:]) == ([CLOSED], [CLOSED] * 2)
    assert resumptions(agent) == []


async def test_cancel_ends_the_pause_and_lets_waiting_messages_through(line, agent, ask):
    await ask(DEPLOY, WIPE)
    line.alice.write("waiting")
    await shows(line.alice, "Deploy?", "Wipe?", REMINDER)
    line.alice.write("/cancel")
    cancelled = ("Deploy?\n\nCancelled.", "Wipe?\n\nCancelled.", REMINDER, "Cancelled.")
    await shows(line.alice, *cancelled, "re: waiting")
    assert resumptions(agent) == []


async def test_without_buttons_a_prompt_is_put_in_words(line, agent, ask, monkeypatch):
    plain = replace(DECLARATIONS["telegram"], abilities=Abilities(quotes=True))
    monkeypatch.setitem(DECLARATIONS, "telegram", plain)
    choice = {"id": "pick", "kind": "choice", "text": "Which?", "options": ["Red", "*Blue*"]}
    deploy, pick = await ask(DEPLOY, choice)
    assert (deploy.text, deploy.keyboard) == ("Deploy?\n\nReply YES or NO.", [])
    assert pick.text == "Which?\n\n1. Red\n2. *Blue*\n\nReply with a number."
    line.alice.write("2", reply_to=pick)
    line.alice.write("Nope!")
    assert await eventually(lambda: resumptions(agent)) == [
        [{"id": "deploy", "value": False}, {"id": "pick", "value": "*Blue*"}]
    ]


async def test_a_credential_link_goes_only_to_a_direct_chat_and_into_no_table(rig, line, ask):
    await rig.replicas[0].stop()
    await rig.replica(public_url="https://switchboard.example/")
    group = line.bot.create_group()
    (prompt,) = await ask(VAULT, chat=group, sender=ALICE)
    link = line.alice.texts[0].split()[-1]
    assert link.startswith("https://switchboard.example/credentials/")
    assert "https" not in prompt.text
    group.write("prod", sender=ALICE, reply_to=prompt)
    await line.taken_in()
    assert await rig.database.value("SELECT state FROM prompts") == "Open"
    assert link.rpartition("/")[2] not in str(await rig.database.dump())


async def test_without_a_public_url_a_credential_prompt_is_declined(rig, line, ask):
    await rig.replicas[0].stop()
    await rig.replica(public_url=None)
    (prompt,) = await ask(VAULT)
    await shows(line.alice, prompt.text, "key=None")
    assert "declined" in prompt.text


async def lunch(rig, line):
    await rig.replicas[0].dispatcher.send_tools.to_channel([line.channel], Send(text="Lunch?"))
    await eventually(lambda: nothing_pending(rig))


async def test_a_yes_after_another_question_approves_nothing(rig, line, agent, ask):
    (prompt,) = await ask(DEPLOY)
    await lunch(rig, line)
    line.alice.write("yes")
    await eventually(lambda: line.alice.texts[-1].startswith("I cannot tell"))
    assert prompt.keyboard
    assert await rig.database.value("SELECT state FROM prompts") == "Open"


async def test_without_quotes_an_overtaken_prompt_is_asked_again(
    rig, line, agent, ask, monkeypatch
):
    plain = replace(DECLARATIONS["telegram"], abilities=Abilities())
    monkeypatch.setitem(DECLARATIONS, "telegram", plain)
    (prompt,) = await ask(DEPLOY)
    await lunch(rig, line)
    line.alice.write("yes")
    await eventually(lambda: line.alice.texts[3:] == [prompt.text])
    await eventually(lambda: nothing_pending(rig))
    line.alice.write("no")
    await eventually(lambda: line.alice.texts[4:] == ["deploy=False"])


async def test_a_yes_in_another_space_approves_nothing(rig, line, ask):
    await ask(DEPLOY)
    line.edit(space="home")
    line.alice.write("ok")
    await shows(line.alice, "Deploy?", "re: ok")


async def test_a_turn_that_outlasts_its_conversation_asks_nothing_and_says_so(rig, line, agent):
    released = asyncio.Event()

    async def handler(_):
        await released.wait()
        return {"text": "Ready.", "prompts": [DEPLOY]}

    agent.handler = handler
    line.alice.write("go")
    await eventually(lambda: agent.requests)
    # A group that gets a new id can leave an archived conversation behind.
    await rig.database.query("UPDATE conversations SET archived_at = now()")
    released.set()
    await shows(line.alice, "Ready.", COULD_NOT_ASK)
    assert await rig.database.value("SELECT count(*) FROM turns") == 0


async def test_an_agent_that_insists_on_a_link_that_cannot_be_offered_is_stopped(rig, line, agent):
    async def handler(_):
        return {"prompts": [VAULT]}

    await rig.replicas[0].stop()
    await rig.replica(public_url=None)
    agent.handler = handler
    line.alice.write("go")
    await eventually(lambda: line.alice.texts[1:] == [COULD_NOT_ASK])
    assert len(agent.requests) == 2


async def test_a_refused_prompt_ends_in_a_notice_and_not_in_silence(rig, line, agent):
    agent.handler = asking(DEPLOY)
    line.alice.block()
    line.alice.write("go")
    await eventually(lambda: rig.client().items("/deadletters"))
    line.alice.unblock()
    await rig.replicas[0].dispatcher.cleanup.sweep()
    await shows(line.alice, COULD_NOT_ASK)


async def test_a_link_that_cannot_be_delivered_does_not_block_the_group(rig, line, ask):
    await rig.replicas[0].stop()
    replica = await rig.replica(public_url="https://switchboard.example")
    line.alice.block()
    group = line.bot.create_group()
    await ask(VAULT, chat=group, sender=ALICE)
    group.write("next", sender=BOB)
    told = f"{WAITING_FOR_OTHER} {HOW_TO_CANCEL}"
    await eventually(lambda: group.texts[1:] == [told])
    await replica.dispatcher.cleanup.sweep()
    await shows(group, "Which key?\n\nCancelled.", told, COULD_NOT_ASK, "re: next")
