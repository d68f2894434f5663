"""The forms and the cases for which there is no recording.

These messages were written by hand, from the source of kagent (0.9.12, and commit 5229184 for the
`hitl/v1` extension) and of Google ADK. The SDK's own server sends them.
"""

import pytest
from a2a.helpers import get_data_parts, new_data_part, new_text_part
from google.protobuf.json_format import MessageToDict

from switchboard.agents.failures import AgentFailed
from switchboard.domain.conversation.files import FileData
from switchboard.resources.resource import Key
from tests.emulators.a2a import A2aAgent, confirmation, echo, marked, pauses
from tests.integration.agents.a2a_scenarios import Chat, run_tool

HITL = "https://kagent.dev/extensions/hitl/v1"
DELETE = {"id": "a-1", "call_id": "c-1", "name": "delete", "args": {"pod": "web"}}
SCALE = {"id": "a-2", "call_id": "c-2", "name": "scale", "args": {"to": 2}}
PARENT = {"id": "a-0", "call_id": "c-0", "name": "k8s_agent", "args": {}}
FEATURES = {"question": "Which features?", "choices": ["Auth", "Cache"], "multiple": True}


@pytest.fixture
async def agent():
    async with A2aAgent() as agent:
        yield agent


@pytest.fixture
def chat(ask, agent):
    return Chat(ask, agent.origin)


def pauses_with_extension(agent, request):
    async def handler(_context, task):
        message = task.new_agent_message([new_text_part("Input required")], {HITL: request})
        message.extensions.append(HITL)
        agent.handler = echo
        await task.requires_input(message)

    agent.card.capabilities.extensions.add(uri=HITL)
    agent.handler = handler


def extension_response(agent):
    asking, answering = agent.requests
    assert (answering.task_id, list(answering.message.extensions)) == (asking.task_id, [HITL])
    assert all(HITL in each.requested_extensions for each in agent.requests)
    return MessageToDict(answering.message.metadata)[HITL]


def last_data(agent):
    return get_data_parts(agent.requests[-1].message.parts)


@pytest.mark.parametrize(
    "tools",
    [{"tools": [DELETE, SCALE]}, {"tools": [PARENT], "nested": {"tools": [DELETE, SCALE]}}],
    ids=["own", "nested"],
)
async def test_the_extension_gets_a_decision_for_each_tool(ask, any_agent, tools):
    chat = Chat(ask, any_agent.origin)
    pauses_with_extension(any_agent, {"type": "tool_approval_request"} | tools)
    assert await chat.say("go") is None
    assert chat.asked == [run_tool("delete", '"pod": "web"'), run_tool("scale", '"to": 2')]
    await chat.answer(False, True)
    approvals = [{"id": "a-1", "approved": False}, {"id": "a-2", "approved": True}]
    expected = {"type": "tool_approval_response", "approvals": approvals}
    assert extension_response(any_agent) == expected


@pytest.mark.parametrize(("nested", "asker"), [({}, "q"), ({"nested": {"tools": [SCALE]}}, "a-2")])
async def test_the_extension_gets_answers_in_the_order_of_its_questions(chat, agent, nested, asker):
    questions = [FEATURES, {"question": "Size?", "choices": ["S", "L"]}, {"question": "More?"}]
    request = {"type": "ask_user_request", "id": "q", "questions": questions}
    pauses_with_extension(agent, request | nested)
    await chat.say("go")
    assert await chat.answer(None) == "Which features?\n\n- Auth\n- Cache"
    assert await chat.say("both") == "More?"
    file = FileData(name="a.txt", content_type="text/plain", size=1, data=b"a")
    await chat.say("see this", attachments=[file])
    said = [["both"], [], ["see this\n[a.txt is not attached: an answer can hold only text]"]]
    answers = [{"answer": each} for each in said]
    expected = {"type": "ask_user_response", "id": asker, "answers": answers}
    assert extension_response(agent) == expected


async def test_forwarded_text_answers_no_question(chat, agent):
    pauses_with_extension(agent, {"type": "ask_user_request", "id": "q", "questions": [FEATURES]})
    await chat.say("go")
    assert await chat.say("Auth", forwarded=True) == "re: Auth"
    assert agent.requests[0].task_id != agent.requests[1].task_id


async def test_text_approves_no_tool(chat, agent):
    agent.handler = pauses(confirmation("deploy", version="1"))
    await chat.say("go")
    asked = chat.asked
    await chat.say("yes")
    assert (chat.asked, len(agent.requests)) == (asked, 1)


async def test_more_approvals_than_one_pause_holds_are_asked_in_two(chat, agent):
    agent.handler = pauses(*(confirmation(f"t{n}") for n in range(20)))
    await chat.say("go")
    agent.handler = echo
    await chat.answer(*[True] * 16)
    await chat.answer(False, True, True, True)
    denied = [each["id"] for each in last_data(agent) if not each["response"]["confirmed"]]
    assert (len(last_data(agent)), denied) == (20, ["confirm-t16"])


async def test_a_kagent_runtime_without_adk_gets_a_decision_that_approves_nothing_denied(
    chat, agent
):
    question = confirmation("ask_user", "kagent", questions=[{"question": "Why?"}])
    agent.handler = pauses(question, confirmation("delete", "kagent"))
    await chat.say("go")
    agent.handler = echo
    await chat.answer(False)
    await chat.say("because")
    assert last_data(agent) == [{"decision_type": "reject"}]


async def test_nothing_in_a_call_can_hide_its_arguments(chat, agent):
    agent.handler = pauses(confirmation("a`\nb", hint="```\n<!--", text="```\u202e"))
    await chat.say("go")
    assert chat.prompts[0].text == (
        "\\`\\`\\` \\<\\!\\-\\-\n\nRun `a\\u0060 b` with these arguments?\n\n"
        '```json\n{\n  "text": "\\u0060\\u0060\\u0060\\u202e"\n}\n```'
    )


@pytest.mark.parametrize("state", ["requires_input", "requires_auth"])
@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([], "no text|AUTH_REQUIRED"),
        ([new_data_part({"form": 1})], "no text|AUTH_REQUIRED"),
        ([marked(new_text_part("Hmm."), adk_thought=True)], "no text|AUTH_REQUIRED"),
        ([marked(new_data_part([1]), adk_is_long_running=True)], "not in its framework's form"),
        ([confirmation("write", text="a" * 10_000)], "does not fit in 10000 characters"),
        ([confirmation("write", text="a" * 2**18)], "over 262144 bytes"),
        ([confirmation(f"t{n}") for n in range(65)], "1 to 64 questions"),
    ],
)
async def test_a_pause_that_cannot_be_shown_fails_the_turn(chat, agent, state, parts, cause):
    agent.handler = pauses(*parts, state=state)
    with pytest.raises(AgentFailed, match=cause):
        await chat.say("go")


async def test_a_task_that_asks_in_words_to_sign_in_is_continued(ask, any_agent):
    chat = Chat(ask, any_agent.origin)
    any_agent.handler = pauses(new_text_part("Sign in first."), state="requires_auth")
    assert await chat.say("go") == "Sign in first."
    any_agent.handler = echo
    assert await chat.say("done") == "re: done"
    assert any_agent.requests[0].task_id == any_agent.requests[1].task_id


@pytest.mark.parametrize("mark", ["adk_thought", "kagent_thought"])
async def test_thoughts_and_calls_are_shown_nowhere(ask, any_agent, mark):
    hidden = [
        marked(new_text_part("private"), **{mark: True}),
        marked(new_data_part({"name": "private", "args": {}}), adk_type="function_call"),
    ]

    async def handler(_context, task):
        await task.start_work(task.new_agent_message(hidden))
        await task.add_artifact([*hidden, marked(new_text_part("Done."), **{mark: False})])
        await task.complete(task.new_agent_message(hidden))

    any_agent.handler, chat = handler, Chat(ask, any_agent.origin)
    assert await chat.say("go") == "Done."
    assert (chat.drafts, chat.statuses) == (["Done."], [])


async def test_a_partial_artifact_gives_way_to_the_whole_text(ask, any_agent):
    async def handler(_context, task):
        partial = {"artifact_id": "chunks", "metadata": {"adk_partial": True}}
        await task.add_artifact([new_text_part("One")], **partial)
        await task.add_artifact([new_text_part(" two")], append=True, **partial)
        await task.add_artifact([new_text_part("One two")])
        await task.complete()

    any_agent.handler, chat = handler, Chat(ask, any_agent.origin)
    assert await chat.say("go") == "One two"
    assert set(chat.drafts) <= {"One", "One two"}


@pytest.mark.parametrize(
    ("fields", "user"),
    [
        ({}, "telegram:1"),
        ({"sender": {"address": "x:+1 ~é&"}}, "x:~2B1~20~7E~C3~A9~26"),
        ({"sender": {"address": "voice:1", "unverified": True}}, "unverified:voice:1"),
        ({"conversation_type": "Group", "session": "telegram:-5"}, "group:telegram:-5"),
    ],
)
async def test_every_request_names_the_user(chat, agent, fields, user):
    await chat.say("hello", **fields)
    assert {headers["x-user-id"] for headers in agent.headers} == {user}


async def test_the_agents_own_header_replaces_the_user(ask, agent):
    await ask({"a2a": {"url": agent.origin, "headers": [{"name": "x-USER-id", "value": "ops"}]}})
    assert {headers["x-user-id"] for headers in agent.headers} == {"ops"}


@pytest.mark.parametrize("host", ["localhost", "bot.default.svc.cluster.local"])
async def test_the_token_is_sent_when_the_card_has_another_name_for_its_server(
    ask, agent, cluster, host
):
    port = agent.origin.rpartition(":")[2]
    cluster.services[Key("default", "bot")] = ["127.0.0.1"]
    agent.token, agent.card.supported_interfaces[0].url = "s3cret", f"http://{host}:{port}/a2a"
    reply = await ask({"a2a": {"url": f"http://bot:{port}/", "secretRef": {"name": "key"}}})
    assert reply.answer.text == "re: hello"
    assert {headers["host"] for headers in agent.headers} == {f"bot:{port}"}
