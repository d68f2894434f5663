"""The `a2a` protocol, against the SDK's own server."""

import asyncio
import json
from uuid import uuid4

import pytest
from a2a.helpers import get_data_parts, new_data_part, new_text_part

from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import AgentAnswer
from tests.emulators.a2a import A2aAgent, echo
from tests.support.waiting import eventually

PROMPT = {"id": "p", "kind": "choice", "text": "Which?", "options": ["a", "b"]}


@pytest.fixture
async def agent():
    async with A2aAgent() as agent:
        yield agent


def spec(agent, **fields):
    return {"a2a": {"url": agent.origin} | fields}


def asks(*parts):
    async def handler(_context, task):
        await task.add_artifact([new_text_part("Found two.")])
        await task.requires_input(task.new_agent_message(list(parts)))

    return handler


async def test_a_turn_is_a_message_in_the_conversations_context(ask, any_agent):
    any_agent.token = "s3cret"
    turn_id, conversation = uuid4(), uuid4()
    with_token = spec(any_agent, secretRef={"name": "key"})
    reply = await ask(with_token, id=turn_id, conversation=conversation, tools={"deny": ["rm"]})
    assert (reply.answer.text, reply.state) == ("re: hello", None)
    (got,) = any_agent.requests
    assert (got.message.message_id, got.context_id) == (str(turn_id), str(conversation))
    told = got.metadata["switchboard.chat/turn"]
    assert (told["space"], told["sender"]["self"], told["tools"]["deny"]) == ("home", True, ["rm"])
    assert any_agent.headers[-1]["a2a-version"] == any_agent.version


@pytest.mark.parametrize("version", ["1.0", "0.3"])
async def test_text_is_passed_on_while_the_task_runs(ask, version):
    drafts, seen = [], asyncio.Event()

    async def handler(_context, task):
        await task.start_work(task.new_agent_message([new_text_part("Looking")]))
        await task.add_artifact([new_text_part("One")], artifact_id="a")
        await seen.wait()
        await task.add_artifact([new_text_part(" two\0")], artifact_id="a", append=True)
        await task.complete()

    async with A2aAgent(version) as agent:
        agent.handler = handler
        reply = await ask(spec(agent), on_text=lambda text: (drafts.append(text), seen.set()))
    assert (drafts, reply.answer.text) == (["One", "One two?"], "One two?")


async def test_a_task_that_is_handed_back_unfinished_is_polled(ask):
    async def handler(context, task):
        await task.start_work()
        await eventually(lambda: len(agent.headers) > 3)
        await echo(context, task)

    async with A2aAgent(streaming=False) as agent:
        agent.handler, agent.blocking = handler, False
        assert (await ask(spec(agent))).answer.text == "re: hello"


async def test_the_answer_to_a_plain_question_continues_its_task(ask, any_agent):
    any_agent.handler = asks(new_text_part("Which city?"))
    first = await ask(spec(any_agent))
    assert first.answer == AgentAnswer(text="Found two.\n\nWhich city?")
    any_agent.handler = echo
    second = await ask(spec(any_agent), "Oslo", state=first.state)
    assert (second.answer.text, second.state) == ("re: Oslo", None)
    assert any_agent.requests[0].task_id == any_agent.requests[1].task_id


async def test_prompts_and_their_answers_travel_as_data(ask, any_agent):
    any_agent.handler = asks(new_data_part({"switchboard.chat/prompts": [PROMPT]}))
    first = await ask(spec(any_agent))
    assert [prompt.to_wire() for prompt in first.answer.prompts] == [PROMPT]
    any_agent.handler = echo
    answers = [{"id": "p", "value": "b"}]
    await ask(spec(any_agent), "", answers=answers, state=first.state)
    before, after = any_agent.requests
    assert get_data_parts(after.message.parts) == [{"switchboard.chat/answers": answers}]
    assert after.task_id == before.task_id


async def test_a_forgotten_task_is_begun_anew_for_text_but_not_for_answers(ask, any_agent):
    state = json.dumps({"taskId": "forgotten", "told": {}})
    with pytest.raises(AgentFailed):
        await ask(spec(any_agent), "", answers=[{"id": "p", "value": True}], state=state)
    assert any_agent.requests == []
    assert (await ask(spec(any_agent), state=state)).answer.text == "re: hello"


async def test_a_wrong_prompt_is_named(ask, agent):
    agent.handler = asks(new_data_part({"switchboard.chat/prompts": [PROMPT | {"kind": "?"}]}))
    with pytest.raises(AgentFailed, match=r"prompts\[0\]\.kind: should be"):
        await ask(spec(agent))


@pytest.mark.parametrize(
    ("end", "kind"),
    [
        ("failed", "TaskFailed"),
        ("reject", "RequestRejected"),
        ("cancel", "TaskFailed"),
    ],
)
async def test_a_task_that_ends_badly_fails_without_its_text(ask, agent, end, kind):
    async def handler(_context, task):
        await getattr(task, end)(task.new_agent_message([new_text_part("private")]))

    agent.handler = handler
    with pytest.raises(AgentFailed, match=r"^its task ended as [A-Z_]+$") as raised:
        await ask(spec(agent))
    assert raised.value.kind == kind


@pytest.mark.parametrize(("status", "kind"), [(503, "Unavailable"), (403, "KeyRejected")])
async def test_a_refusal_is_classified(ask, agent, status, kind):
    agent.status = status
    with pytest.raises(AgentFailed, match=f"HTTP {status}") as raised:
        await ask(spec(agent))
    assert raised.value.kind == kind


async def test_the_token_stays_with_the_agents_own_origin(ask, agent):
    async with A2aAgent() as other:
        agent.card.supported_interfaces[0].url = f"{other.origin}/a2a"
        await ask(spec(agent, secretRef={"name": "key"}))
    assert agent.headers[0]["authorization"] == "Bearer s3cret"
    assert [headers.get("authorization") for headers in other.headers] == [None]


async def test_a_card_cannot_lead_to_a_private_address(ask, agent):
    async with A2aAgent(host="127.0.0.2") as private:
        agent.card.supported_interfaces[0].url = f"{private.origin}/a2a"
        with pytest.raises(AgentFailed, match="private address"):
            await ask(spec(agent))
    assert private.headers == []


async def test_tagging_is_never_asked_of_a2a_or_echo(ask, agent):
    assert (await ask(spec(agent), task="tag")).answer == AgentAnswer()
    assert (await ask({"echo": {}}, task="tag")).answer == AgentAnswer()
    assert agent.headers == []
