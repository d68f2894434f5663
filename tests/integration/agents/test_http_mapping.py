"""An `http` agent with request and answer shapes of its own."""

import asyncio

import pytest
from aiohttp import web

from switchboard.agents.failures import AgentFailed
from switchboard.resources.resource import Key
from tests.emulators.agent import event, stream
from tests.support import resources

TRICKY = '", "admin": true, "x": "${sender.address} $${text} \\ \n 😀'
PHOTO = {"name": "cat.png", "contentType": "image/png", "size": 3, "data": b"abc"}


@pytest.fixture
def answering(agent, ask):
    """Asks an agent that gives these responses in turn."""

    async def answering(*responses, asked=None, **spec):
        waiting = list(responses)

        async def handler(_body):
            response = waiting.pop(0)
            is_response = isinstance(response, web.Response)
            return response if is_response else web.json_response(response)

        agent.handler = handler
        return await ask({"http": {"url": agent.url, **spec}}, **(asked or {}))

    return answering


async def test_a_persons_text_is_always_one_string_value(agent, answering):
    body = {"query": "${text}", "in": [{"said": "<${ sender.name }> ${text}"}], "${text}": 1}
    await answering({"text": "ok"}, body=body, asked={"text": TRICKY})
    assert agent.requests == [{"query": TRICKY, "in": [{"said": f"<Ada> {TRICKY}"}], "${text}": 1}]


async def test_a_whole_placeholder_keeps_its_type_and_a_part_becomes_text(agent, answering):
    body = {
        "whole": [
            "${sender.self}",
            "${quote}",
            "${history}",
            "${schedule}",
            "${sender.unverified}",
        ],
        "part": "${sender.self} [${quote}] ${tools}",
        "literal": ["$${text} costs $5 or $$6", 1.5, None, {}],
    }
    await answering({"text": "ok"}, body=body)
    assert agent.requests == [
        {
            "whole": [True, None, [], None, False],
            "part": 'true [] {"allow": ["*"], "deny": []}',
            "literal": ["${text} costs $5 or $$6", 1.5, None, {}],
        }
    ]


async def test_headers_come_from_values_and_secrets_and_replace_the_bearer_token(
    agent, answering, cluster
):
    cluster.secrets[Key("default", "login")] = {"basic": b"\xef\xbb\xbfBasic YTpi\r\n"}
    headers = [
        {"name": "X-Tenant", "value": " acme "},
        {"name": "AUTHORIZATION", "secretKeyRef": {"name": "login", "key": "basic"}},
    ]
    await answering({}, headers=headers, secretRef={"name": "key"})
    assert agent.headers[0]["X-Tenant"] == "acme"
    assert agent.headers[0].getall("Authorization") == ["Basic YTpi"]


@pytest.mark.parametrize(
    ("path", "answer", "text"),
    [
        ("answer", {"answer": "hi", "text": "not this", "prompts": 7}, "hi"),
        ("output || [0].output", [{"output": "hi"}], "hi"),
        ("[?to == 'user'].text", [{"to": "user", "text": it} for it in "ab"] + [{}], "a\n\nb"),
        ("@", "hi\0", "hi?"),
        ("sum", {"sum": 0}, "0"),
        ("to_string(rows)", {"rows": [1]}, "[1]"),
    ],
)
async def test_reply_path_finds_the_text(answering, path, answer, text):
    assert (await answering(answer, replyPath=path)).answer.text == text


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"message": "marker"}, "InvalidAnswer"),
        ({"answer": {"marker": 1}}, "InvalidAnswer"),
        ({"answer": "marker" * 20_000}, "InvalidAnswer"),
        (web.Response(), "InvalidAnswer"),
        ({"answer": " "}, "EmptyAnswer"),
    ],
    ids=["absent", "object", "too long", "no body", "blank"],
)
async def test_an_answer_without_text_is_never_taken_for_silence(answering, answer, kind):
    with pytest.raises(AgentFailed) as failure:
        await answering(answer, replyPath="answer")
    assert failure.value.kind == kind
    assert "marker" not in str(failure.value)


async def test_a_path_that_does_not_fit_quotes_nothing_of_the_answer(answering):
    with pytest.raises(AgentFailed, match=r"^replyPath does not fit its answer \(\w+\)$"):
        await answering({"a": {"marker": 1}}, replyPath="starts_with(a, 'x')")


async def test_the_status_204_is_silence(answering):
    reply = await answering(web.Response(status=204), replyPath="answer")
    assert (reply.answer.text, reply.answers_later) == (None, False)


@pytest.mark.parametrize(
    ("status", "kind"),
    [(500, "TaskFailed"), (504, "TaskFailed"), (502, "Unavailable"), (429, "RateLimited")],
)
async def test_a_run_that_has_failed_is_not_repeated(answering, status, kind):
    with pytest.raises(AgentFailed) as failure:
        await answering(web.Response(status=status), body={"q": "${text}"})
    assert failure.value.kind == kind


async def test_nor_is_a_run_that_breaks_off(agent, answering):
    begun = asyncio.Event()
    response = stream(event(None, {"answer": "Hel"}), asyncio.Future())
    asked = {"on_text": lambda _: begun.set()}
    asking = asyncio.create_task(answering(response, replyPath="answer", asked=asked))
    await begun.wait()
    await agent.cut()
    with pytest.raises(AgentFailed) as failure:
        await asking
    assert failure.value.kind == "TaskFailed"


async def test_files_that_the_body_leaves_out_are_reported(agent, answering):
    asked = {"attachments": [PHOTO]}
    reply = await answering({}, body={"q": "${text}"}, asked=asked)
    assert [file.name for file in reply.unseen] == ["cat.png"]
    reply = await answering({}, body={"files": "${attachments}"}, asked=asked)
    assert (reply.unseen, agent.requests[1]) == ((), {"files": [PHOTO | {"data": "YWJj"}]})


async def test_a_state_that_the_agent_has_forgotten_is_dropped(agent, answering, journal):
    spec = {"body": {"id": "${state}"}, "statePath": "id", "replyPath": "answer"}
    gone, fresh = web.Response(status=404), {"answer": "hi"}
    assert (await answering(gone, fresh, **spec, asked={"state": "old"})).answer.text == "hi"
    assert agent.requests == [{"id": "old"}, {"id": ""}]
    assert [step.result for step in journal.values()] == [""]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"body": {"q": ["${txt}"]}}, r"unknown placeholder \$\{txt\}; use .* text,"),
        ({"body": {"q": "${summary}"}}, "unknown placeholder"),
        ({"body": {"q": "${text"}}, r"without its \}"),
        ({"body": {"q": "${text}" * 65}}, "over 64 placeholders"),
        ({"body": {"a": "${history}", "b": "${history}"}}, "twice"),
        ({"body": nested(33)}, "32 levels"),
        ({"body": {"q": "${state}"}}, "go together"),
        ({"statePath": "id"}, "go together"),
        ({"replyPath": "$.answer"}, "replyPath is not JMESPath"),
        ({"replyPath": "(" * 250}, "replyPath is not JMESPath"),
        ({"replyPath": "to_string([@, @] | [@, @])"}, "may only select"),
        ({"replyPath": "a[1:][?join(@, b)]"}, "may only select"),
    ],
)
async def test_a_faulty_mapping_shows_in_the_status_and_its_turns_wait(
    agent, answering, client, spec, cause
):
    fault = await client.check(resources.agent(http={"url": agent.url, **spec}))
    assert (fault.reason, fault.message[:10]) == ("InvalidMapping", "spec.http:")
    with pytest.raises(AgentFailed, match=cause) as failure:
        await answering(**spec)
    assert failure.value.transient
    assert agent.requests == []
