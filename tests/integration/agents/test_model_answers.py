"""What a model's response becomes: a reply, silence, or a failure with its kind."""

import pytest
from aiohttp import web

from switchboard.agents.failures import AgentFailed
from tests.emulators.model import Broken, Ending, Reasoning, call
from tests.support.failures import fails


def error(status, headers=None, **fields):
    body = {"error": {"message": "private"} | fields}
    return web.json_response(body, status=status, headers=headers)


@pytest.mark.parametrize(
    ("vendor", "status", "fields", "kind", "logged"),
    [
        ("openai", 401, {"code": "invalid_api_key"}, "KeyRejected", "code invalid_api_key"),
        ("openai", 404, {"code": "model_not_found"}, "ModelNotFound", "code model_not_found"),
        ("openai", 404, {}, "ModelNotFound", "HTTP 404"),
        ("openai", 429, {"code": "insufficient_quota"}, "QuotaExhausted", "insufficient_quota"),
        ("openai", 400, {"code": "context_length_exceeded"}, "TooLong", "context_length_exceeded"),
        ("openai", 400, {"code": "content_filter"}, "Refused", "code content_filter"),
        ("openai", 400, {"type": "private words", "code": "sk-1"}, "RequestRejected", "HTTP 400$"),
        ("openai", 429, {"message": "Request too large for private"}, "TooLong", "HTTP 429"),
        ("openai", 413, {}, "TooLong", "HTTP 413"),
        ("anthropic", 401, {"type": "authentication_error"}, "KeyRejected", "authentication_error"),
        ("anthropic", 404, {"type": "not_found_error"}, "ModelNotFound", "not_found_error"),
        ("anthropic", 429, {"type": "rate_limit_error"}, "RateLimited", "rate_limit_error"),
        ("anthropic", 529, {"type": "overloaded_error"}, "Unavailable", "overloaded_error"),
    ],
)
async def test_an_error_has_its_kind_and_its_code_but_not_its_text(
    ask, model, vendor, status, fields, kind, logged
):
    model.handler = lambda _: error(status, **fields)
    with fails(kind, logged) as raised:
        await ask({"model": model.spec(vendor)})
    assert "private" not in str(raised.value)


async def test_a_rate_limit_says_how_long_to_wait(ask, model, vendor):
    model.script(error(429, {"Retry-After": "45"}))
    with fails("RateLimited") as raised:
        await ask({"model": model.spec(vendor)})
    assert raised.value.retry_after == 45


@pytest.mark.parametrize(
    ("step", "kind", "kept"),
    [
        ([], "EmptyAnswer", ""),
        (" ", "EmptyAnswer", ""),
        (Reasoning("plan"), "EmptyAnswer", ""),
        ("<think>plan", "EmptyAnswer", ""),
        ("plan</think>", "EmptyAnswer", ""),
        (Ending.FILTERED, "Refused", ""),
        (["Half of", Ending.FILTERED], "Refused", "Half of"),
        (["Half of", Ending.LENGTH], "OutputLimit", "Half of"),
        (["plan</think>Half of", Ending.LENGTH], "OutputLimit", "Half of"),
        (["<think>plan", Ending.LENGTH], "OutputLimit", ""),
        (["Half of", Broken.STALLED], "Timeout", "Half of"),
    ],
    ids=str,
)
async def test_an_unusable_response_fails_and_leaves_its_text(ask, model, vendor, step, kind, kept):
    drafts = [""]
    spec = {"model": model.spec(vendor), "timeoutSeconds": 3 if kind == "Timeout" else 60}
    await ask(spec)  # The first response shows that this model's text is not reasoning.
    model.script(step)
    with fails(kind):
        await ask(spec, on_text=drafts.append)
    assert (drafts[-1], len(model.requests)) == (kept, 2)


async def test_a_tool_call_that_the_output_limit_has_cut_does_not_run(ask, model, server):
    model.script([call("deploy", version="1"), Ending.LENGTH])
    with fails("OutputLimit"):
        await ask({"model": model.spec(mcpServers=[server.spec()])})
    assert server.calls == []


async def test_a_model_is_told_how_to_stay_silent_and_can(ask, model, vendor):
    drafts, spec = [], {"model": model.spec(vendor)}
    await ask(spec)
    model.script("NO_REPLY")
    assert (await ask(spec, on_text=drafts.append)).answer.text is None
    assert "NO_REPLY" in model.requests[1].system
    assert not any(drafts)


@pytest.mark.parametrize(
    "step",
    [
        ["secret plan", "</think>", "Hello"],
        "secret plan\n</think>\n\nHello",
        "<think>secret plan</think>Hello",
        "\n<thinking>\nsecret plan\n</thinking>\nHello",
        [Reasoning("secret plan"), "Hello"],
    ],
    ids=str,
)
async def test_reasoning_is_in_no_draft_and_no_reply(ask, model, vendor, step):
    for _ in range(2):  # The second turn knows the model's style.
        drafts = []
        model.script(step)
        reply = await ask({"model": model.spec(vendor)}, on_text=drafts.append)
        assert reply.answer.text == "Hello"
        assert set(drafts) <= {"", "Hello"}


async def test_reasoning_that_is_cut_off_is_not_taken_for_the_answer(ask, model):
    drafts, spec = [], {"model": model.spec()}
    model.script("plan</think>Hello", ["secret plan", Ending.LENGTH])
    await ask(spec)
    with fails("OutputLimit"):
        await ask(spec, on_text=drafts.append)
    assert not any(drafts)


@pytest.mark.parametrize("end", [Ending.LENGTH, Ending.FILTERED])
@pytest.mark.parametrize(
    ("greeting", "kept"),
    [("plan</think>Hi", ""), (["plan", Ending.LENGTH], ""), ("Hi", "First words")],
    ids=["opens think itself", "cut again", "plain"],
)
async def test_a_first_response_that_is_cut_off_is_kept_only_if_it_is_no_reasoning(
    ask, model, end, greeting, kept
):
    drafts = []
    model.script(["First words", end], greeting)
    with pytest.raises(AgentFailed):
        await ask({"model": model.spec()}, "private", on_text=drafts.append)
    assert set(drafts) == {kept}
    assert "private" not in str(model.requests[1].body)


async def test_a_first_response_that_times_out_may_be_reasoning_and_is_not_kept(ask, model):
    drafts = []
    model.script(["secret plan", Broken.STALLED])
    with fails("Timeout"):
        await ask({"model": model.spec(), "timeoutSeconds": 2}, on_text=drafts.append)
    assert (drafts, len(model.requests)) == ([""], 1)


async def test_reasoning_that_a_stop_sequence_has_ended_is_not_taken_for_the_answer(ask, model):
    drafts, spec = [], {"model": model.spec(settings={"stop": ["END"]})}
    model.script("secret plan", "plan</think>Hi", "plan</think>Hello")
    with fails("EmptyAnswer"):
        await ask(spec, on_text=drafts.append)
    assert not any(drafts)
    assert "stop" not in model.requests[1].body
    assert (await ask(spec)).answer.text == "Hello"


async def test_signed_reasoning_goes_back_with_the_result_of_its_tool_call(ask, model, server):
    model.script([Reasoning("plan"), call("status")], "Fine.")
    reply = await ask({"model": model.spec("anthropic", mcpServers=[server.spec()])})
    assert reply.answer.text == "Fine."
    assert model.requests[1].body["messages"][1]["content"][0]["signature"] == "signed"


async def test_tokens_are_journaled_also_for_a_response_that_fails(ask, model, vendor, journal):
    model.script(call("made_up"), Ending.FILTERED)
    with fails("Refused"):
        await ask({"model": model.spec(vendor)})
    assert [it.tokens for it in journal.values() if it.kind == "Response"] == [(10, 1), (10, 1)]
