import asyncio

import pytest

from switchboard.dispatcher.outbound.send_tools import KeyReused, Send
from switchboard.domain.conversation.messages import Author
from switchboard.resources.resource import Key
from tests.support import resources
from tests.support.line import ALICE, STRANGER, shows
from tests.support.waiting import eventually

ASSISTANT = Key("default", "assistant")
GUEST = {"from": {"addresses": [f"telegram:{STRANGER.id}"]}}


@pytest.fixture
def call(rig):
    """Calls a tool as the agent by itself."""

    async def call(name, key=None, **arguments):
        dispatcher = rig.replicas[-1].dispatcher
        agent = dispatcher.catalog.agents.get(ASSISTANT)
        toolbox = await dispatcher.toolboxes.for_agent(agent, "default", key)
        (tool,) = (each for each in toolbox.offered() if each.name == name)
        return await toolbox.call(tool, Send(**arguments))

    return call


async def advertised(line, agent, writer):
    writer.write("hello")
    await line.settled()
    return [each["tool"] for each in agent.requests[-1]["channels"]]


async def test_an_agent_is_told_of_its_own_message_channels_and_the_chat(rig, line, agent):
    rig.apply(resources.channel("signals", mode="Signal"))
    rig.apply(resources.channel("foreign", agentRef={"name": "other"}))
    rig.apply(resources.channel("abroad", namespace="other"))
    assert await advertised(line, agent, line.alice) == ["telegram_send", "chat_send"]
    assert agent.requests[-1]["channels"][0]["reaches"] == "the owner on Telegram"
    line.edit(tools={"deny": ["chat_*"]})
    assert await advertised(line, agent, line.alice) == ["telegram_send"]
    rig.apply(resources.agent(http={"url": agent.url}, headless=True))
    assert await advertised(line, agent, line.alice) == []


async def test_a_guests_turn_has_a_send_tool_only_if_allow_names_it(rig, line, agent):
    rig.apply(resources.policy(GUEST))
    assert await advertised(line, agent, line.stranger) == []
    assert {"telegram_send", "chat_send"} <= set(agent.requests[-1]["tools"]["deny"])
    line.edit(tools={"allow": ["*", "*_send", "chat_send"]})
    assert await advertised(line, agent, line.stranger) == ["chat_send"]


async def test_a_send_goes_to_the_first_paired_address_not_the_last_sender(rig, line, agent, call):
    await rig.replica()  # It holds no link.
    line.bob.write("hello")
    await line.settled()
    result = await call("telegram_send", text="Lunch?")
    assert (result.queued, result.session) == (True, "telegram:4242")
    await shows(line.alice, "Lunch?")
    line.alice.write("yes")
    await shows(line.alice, "Lunch?", "re: yes")
    assert [(it["role"], it["text"]) for it in agent.requests[-1]["history"]] == [
        ("assistant", "Lunch?")
    ]


async def test_a_send_to_a_session_finds_its_thread(line, agent, call):
    forum = line.bot.create_group(kind="forum")
    topic = forum.create_topic("Plans", sender=ALICE)
    forum.write(f"@{line.bot.username} hi", sender=ALICE, topic=topic)
    await line.settled()
    await call("telegram_send", text="News", session=agent.requests[0]["session"])
    await shows(forum, "re: hi", "News")
    assert forum.sent[1].thread_id == topic.id


@pytest.mark.parametrize(
    ("spec", "arguments", "reason"),
    [
        ({}, {"session": f"telegram:{STRANGER.id}"}, "no such session"),
        ({"enabled": False}, {}, "disabled"),
        ({"pairing": {}}, {}, "nobody is paired"),
    ],
)
async def test_a_send_that_is_not_queued_says_so(rig, line, call, spec, arguments, reason):
    line.edit(**spec)
    result = await call("telegram_send", text="hello", **arguments)
    assert not result.queued
    assert reason in result.reason
    assert await rig.database.value("SELECT count(*) FROM messages") == 0


async def test_sends_under_one_key_are_one_message(line, call):
    results = await asyncio.gather(*(call("telegram_send", "k", text="once") for _ in range(5)))
    assert len({result.id for result in results}) == 1
    with pytest.raises(KeyReused):
        await call("telegram_send", "k", text="another")
    await line.settled()
    assert line.alice.texts == ["once"]


async def test_the_built_in_chat_has_history_and_a_turn_without_a_session_has_none(
    rig, agent, call
):
    dispatcher, owner = rig.replicas[0].dispatcher, Author(address="k:me", is_owner=True)
    await call("chat_send", text="Ping")
    for session in ("dashboard", None, None):
        count = len(agent.requests)
        await dispatcher.built_in_chat.write(
            ASSISTANT, space="default", session=session, author=owner, text="x"
        )
        await eventually(lambda count=count: len(agent.requests) > count)
    assert [(it["channel"], it["session"], len(it["history"])) for it in agent.requests] == [
        ("chat", "dashboard", 1),
        ("chat", None, 0),
        ("chat", None, 0),
    ]
    assert await rig.database.value("SELECT count(*) FROM outbox") == 0
