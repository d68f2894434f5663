"""A model's settings on the wire, a server's refusal of them, and `contextTokens`."""

import httpx2
import pytest
from aiohttp import web
from pydantic import ValidationError

from switchboard.agents.model import openai
from tests.emulators.model import Ending, call
from tests.integration.agents.test_model import said
from tests.support import resources
from tests.support.failures import fails

USUAL = {"temperature": 0, "topP": 0.5, "maxTokens": 300, "stop": ["END"]}
RENAMED = {
    "type": "invalid_request_error",
    "code": "unsupported_parameter",
    "message": "Unsupported parameter: 'max_tokens' is not supported with this model."
    " Use 'max_completion_tokens' instead.",
}


@pytest.mark.parametrize(
    ("name", "settings", "wire"),
    [
        (
            "openai:gpt-5",
            USUAL | {"seed": 0, "reasoningEffort": "low"},
            {"temperature": 0, "top_p": 0.5, "max_tokens": 300, "stop": ["END"], "seed": 0}
            | {"reasoning_effort": "low"},
        ),
        (
            "anthropic:claude-haiku-4-5",
            USUAL,
            {"temperature": 0, "top_p": 0.5, "max_tokens": 300, "stop_sequences": ["END"]},
        ),
        ("anthropic:claude-opus-4-7", {"temperature": 0.5}, {"temperature": 0.5}),
        (
            "anthropic:claude-opus-4-7",
            {"reasoningEffort": "low"},
            {"output_config": {"effort": "low"}},
        ),
        (
            "anthropic:any",
            {"reasoningEffort": "low"},
            {"thinking": {"type": "enabled", "budget_tokens": 2048, "display": "summarized"}},
        ),
        ("anthropic:any", {"extraBody": {"top_k": 5}}, {"top_k": 5}),
        ("openai:any", {"extraBody": {"a": {"b": [None, False]}}}, {"a": {"b": [None, False]}}),
    ],
)
async def test_settings_go_by_the_names_of_the_api(ask, model, name, settings, wire):
    await ask({"model": model.spec(name.partition(":")[0], name=name, settings=settings)})
    body = model.requests[0].body
    assert {field: body.get(field) for field in wire} == wire
    assert "max_completion_tokens" not in body


async def test_no_setting_is_sent_unless_it_is_set(ask, model):
    await ask({"model": model.spec()})
    assert model.requests[0].body.keys() == {"model", "messages", "stream", "stream_options"}


@pytest.mark.parametrize(("name", "effort"), [("gpt-5.6", "none"), ("gpt-5", None), ("o3", None)])
def test_reasoning_is_off_by_default_where_openai_would_otherwise_take_no_tools(name, effort):
    built = openai.model(name, "https://api.openai.com/v1", httpx2.AsyncClient())
    assert (built.settings or {}).get("openai_reasoning_effort") == effort


@pytest.mark.parametrize("task", ["reply", "summarize"])
async def test_a_server_that_wants_max_completion_tokens_has_to_say_so_only_once(ask, model, task):
    model.refusals["max_tokens"] = RENAMED
    for _ in range(2):
        await ask({"model": model.spec(settings={"maxTokens": 2000})}, task=task)
    sent = [asked.body.get("max_completion_tokens") for asked in model.requests]
    assert sent == [None, 2000, 2000]


async def test_limits_on_replies_do_not_cut_a_summary(ask, model):
    await ask({"model": model.spec(settings=USUAL)}, task="summarize")
    body = model.requests[0].body
    assert (body["temperature"], body["max_tokens"], "stop" in body) == (0, 1024, False)


async def test_a_reply_that_reaches_max_tokens_is_not_asked_for_again(ask, model):
    spec = {"model": model.spec(settings={"maxTokens": 1})}
    model.script("Hi", ["Th", Ending.LENGTH])
    await ask(spec)
    with fails("OutputLimit"):
        await ask(spec, history=[said("h" * 4000, 1)])


@pytest.mark.parametrize(
    ("field", "message", "blamed"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0", ".temperature"),
        ("max_tokens", "max_tokens is too large: the maximum context length is 256", ".maxTokens"),
        ("top_k", "Unrecognized request argument supplied: top_k", ".extraBody.top_k"),
        ("stop", "Request contains an invalid argument.", ""),
    ],
)
async def test_a_refused_setting_is_named(ask, model, server, field, message, blamed):
    model.refusals[field] = {"message": message, "code": "bad_value"}
    spec = model.spec(settings=USUAL | {"extraBody": {"top_k": 5}}, mcpServers=[server.spec()])
    with fails("RequestRejected") as raised:
        await ask({"model": spec}, "private")
    assert raised.value.fault.reason == "SettingRejected"
    assert raised.value.fault.message == (
        f"the model answered HTTP 400 (code bad_value) because of spec.model.settings{blamed};"
        " correct or remove that"
    )
    assert all(field in asked.body for asked in model.requests if "private" in asked.text)


@pytest.mark.parametrize("settings", [{"seed": 1}, {"temperature": 1.5}])
async def test_what_anthropics_api_lacks_is_named(ask, model, settings):
    with fails("RequestRejected", f"because of spec.model.settings.{next(iter(settings))}$"):
        await ask({"model": model.spec("anthropic", settings=settings)})


@pytest.mark.parametrize("rejected", ["temperature", ""], ids=["one message", "everything"])
async def test_a_rejection_with_another_cause_blames_no_setting(ask, model, rejected):
    def handler(asked):
        refusal = web.json_response({"error": {"message": f"bad: {asked.text}"}}, status=400)
        return refusal if rejected in asked.text else "Hi"

    model.handler = handler
    with fails("RequestRejected") as raised:
        await ask({"model": model.spec(settings=USUAL)}, "What temperature is it?")
    assert raised.value.fault is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"stream": False, "tools": []}, "has stream, tools, which only Switchboard may set"),
        ({"grammar": "x" * 16_384}, "over 16384 characters"),
    ],
)
def test_an_extra_body_cannot_replace_what_a_turn_depends_on(body, cause):
    with pytest.raises(ValidationError, match=cause):
        resources.agent(model={"name": "openai:any", "settings": {"extraBody": body}})


@pytest.mark.parametrize("letter", ["a", "語"])
async def test_context_tokens_shortens_a_request_before_it_is_sent(ask, model, vendor, letter):
    history = [said(f"{n} {letter * 500}", 1 - n % 2) for n in range(60)]
    await ask({"model": model.spec(vendor, contextTokens=4096)}, history=history)
    (asked,) = model.requests
    size = len((asked.system + "".join(text for _, text in asked.messages)).encode())
    assert 4000 < size < 3 * (4096 - 1024)
    assert [text[:2] for _, text in asked.messages[-2:]] == ["59", "he"]


async def test_context_tokens_also_limits_results_messages_and_summaries(ask, model, server):
    server.tool(lambda: "r" * 50_000, "read")
    spec = {"model": model.spec(contextTokens=4096, mcpServers=[server.spec()])}
    model.script(call("read"), "Read.")
    assert (await ask(spec)).answer.text == "Read."
    assert 1000 < len(model.requests[1].results[0]) < 9000
    with fails("TooLong", "contextTokens"):
        await ask(spec, "p" * 20_000)
    with fails("TooLong", "contextTokens"):
        await ask(spec, task="summarize", history=[said("p" * 20_000, 1)])
    assert (len(model.requests), len(server.calls)) == (2, 1)
