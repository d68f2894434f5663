"""A model's fallbacks: when they are asked, and how they take over a turn."""

import asyncio

import pytest
from aiohttp import web

from switchboard.resources.resource import Key
from tests.emulators.model import Broken, Ending, FakeModel, Reasoning, call
from tests.integration.agents.test_model_answers import error
from tests.integration.agents.test_model_tools import answers
from tests.support import resources
from tests.support.failures import fails


@pytest.fixture
async def fallback():
    async with FakeModel() as fallback:
        fallback.handler = lambda _: "From the fallback."
        yield fallback


@pytest.fixture
def spec(model, fallback):
    return {"model": model.spec(fallbacks=[fallback.spec("anthropic")])}


@pytest.mark.parametrize(
    "step",
    [
        lambda _: error(503),
        lambda _: error(429),
        lambda _: error(429, code="insufficient_quota"),
        lambda _: error(401),
        lambda _: error(404),
        lambda _: web.Response(status=302, headers={"Location": "/login"}),
        lambda _: web.Response(text="<html>Sign in</html>", content_type="text/html"),
        ["Half", Broken.DISCONNECTED],
        ["Half", Broken.OVERLOADED],
    ],
    ids=["down", "rate", "quota", "key", "model", "redirect", "page", "broken", "overloaded"],
)
async def test_a_model_that_cannot_answer_is_passed_over_from_then_on(ask, model, spec, step):
    model.script(step)
    for _ in range(2):
        reply = await ask(spec)
        assert (reply.answer.text, reply.fault.reason) == (
            "From the fallback.",
            "PrimaryModelFailed",
        )
        assert reply.fault.message.startswith("spec.model: the model")
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "step", [lambda _: asyncio.Event().wait(), ["Half", Broken.STALLED]], ids=["at once", "midway"]
)
@pytest.mark.parametrize("task", ["reply", "summarize"])
async def test_a_model_that_hangs_leaves_time_for_its_fallback(ask, model, spec, step, task):
    model.script(step)
    reply = await ask(spec | {"timeoutSeconds": 4}, task=task)
    assert reply.answer.text == "From the fallback."


async def test_a_slow_tool_is_not_taken_for_a_model_that_hangs(ask, model, server, spec):
    @server.tool
    async def slow() -> str:
        await asyncio.sleep(2.2)
        return "done"

    spec["model"]["mcpServers"] = [server.spec()]
    model.script(call("slow"), "From the primary.")
    reply = await ask(spec | {"timeoutSeconds": 6})
    assert (reply.answer.text, reply.fault) == ("From the primary.", None)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (lambda _: error(400, code="content_filter"), "Refused"),
        (lambda _: Ending.FILTERED, "Refused"),
        (lambda _: error(400, code="context_length_exceeded"), "TooLong"),
        (lambda _: error(400), "RequestRejected"),
        (lambda _: ["Half", Ending.LENGTH], "OutputLimit"),
        (lambda _: [], "EmptyAnswer"),
    ],
)
async def test_what_one_message_causes_goes_to_no_fallback(ask, model, fallback, spec, step, kind):
    model.handler = step
    with fails(kind) as raised:
        await ask(spec)
    assert (fallback.requests, raised.value.fault) == ([], None)


async def test_a_refused_setting_moves_on(ask, model, fallback):
    model.refusals["seed"] = {"message": "seed is unknown"}
    reply = await ask({"model": model.spec(settings={"seed": 1}, fallbacks=[fallback.spec()])})
    assert reply.answer.text == "From the fallback."
    assert "spec.model.settings.seed" in reply.fault.message


async def test_a_fallback_inherits_no_key_header_query_or_setting(ask, cluster, model):
    cluster.secrets[Key("default", "other")] = {"token": b"second"}
    own = {"secretRef": {"name": "other"}, "settings": {"topP": 0.5}}
    primary = {
        "baseUrl": f"{model.url}/v1?key=s3cret",
        "secretRef": {"name": "key"},
        "headers": [{"name": "X-Key", "value": "s3cret"}],
        "settings": {"extraBody": {"user": "s3cret"}},
    }
    model.script(error(503), error(503))
    await ask({"model": model.spec(fallbacks=[model.spec(), model.spec(**own)], **primary)})
    _, second, third = model.requests
    assert "s3cret" not in str((model.targets[1:], second, third))
    assert "Authorization" not in second.headers
    assert (third.headers["Authorization"], third.body["top_p"]) == ("Bearer second", 0.5)


@pytest.mark.parametrize("first", ["openai", "anthropic"])
async def test_another_model_goes_on_from_the_failed_request(
    ask, model, fallback, server, journal, first, vendor
):
    model.call_id_prefix = "functions.deploy:" if first == "openai" else "toolu_" + "0" * 40
    model.script(
        "Hi",
        [Reasoning("secret plan"), "One moment.", call("deploy", version="1")],
        ["Half of it", Broken.DISCONNECTED],
    )
    fallback.script([Reasoning("own plan"), call("status")], "Done.")
    second = fallback.spec(vendor, settings={"reasoningEffort": "low"})
    drafts, spec = [], {"model": model.spec(first, fallbacks=[second], mcpServers=[server.spec()])}
    await ask(spec)
    reply = await ask(spec, on_text=drafts.append)

    assert reply.answer.text == drafts[-1] == "One moment.\n\nDone."
    assert all("Half" not in it for it in drafts[drafts.index("One moment.\n\nHalf of it") + 1 :])
    assert server.calls == [("deploy", {"version": "1"}), ("status", {})]
    assert [asked.results for asked in fallback.requests] == [["deployed 1"], ["all well"]]
    assert "secret plan" not in str(fallback.requests)
    assert "own plan" in str(fallback.requests[1].body)
    assert [(it.name, it.tokens) for it in journal.values() if it.kind == "Response"] == [
        (f"{first}:scripted", (10, 1)),
        *[(f"{vendor}:scripted (fallback 1)", (10, 1))] * 2,
    ]


async def test_an_approved_call_runs_once_although_the_primary_fails_after_it(
    ask, model, fallback, server, spec
):
    spec["model"]["mcpServers"] = [server.spec(requireApproval=["deploy"])]
    model.script(call("deploy", version="1"), error(503))
    reply = await ask(spec, **answers(await ask(spec), True))
    assert (reply.answer.text, len(server.calls)) == ("From the fallback.", 1)
    assert fallback.requests[0].results == ["deployed 1"]


async def test_tagging_falls_back(ask, model, fallback, spec):
    model.script(error(401))
    fallback.script('{"tags": ["spam"]}')
    assert (await ask(spec, task="tag")).answer.tags == ("spam",)


@pytest.mark.parametrize(
    ("first", "second", "kind", "wait", "reason"),
    [
        ((401,), (503,), "Unavailable", None, "AllModelsFailed"),
        ((401,), (404,), "KeyRejected", None, "AllModelsFailed"),
        (
            (429, {"Retry-After": "90"}),
            (429, {"Retry-After": "5"}),
            "RateLimited",
            5,
            "AllModelsFailed",
        ),
        ((503,), (413,), "Unavailable", None, "PrimaryModelFailed"),
    ],
)
async def test_a_turn_that_no_model_answers_waits_if_any_may_recover(
    ask, model, fallback, spec, first, second, kind, wait, reason
):
    model.script(error(*first))
    fallback.handler = lambda _: error(*second)
    with fails(kind) as raised:
        await ask(spec)
    assert (raised.value.retry_after, raised.value.fault.reason) == (wait, reason)
    reply = await ask(spec)
    assert (reply.answer.text, reply.fault) == ("re: hello", None)


async def test_a_failed_model_is_greeted_no_sooner_than_it_allows(ask, client, model, spec):
    model.script(error(503), error(429, {"Retry-After": "60"}))
    await ask(spec, "private")
    for pause in (60, 0, 0):
        await client.check_failed_models(resources.agent(**spec), pause)
    assert [asked.text for asked in model.requests] == ["private", "Hello"]


@pytest.mark.parametrize(
    ("broken", "reason", "field"),
    [
        ((True, False), "PrimaryModelFailed", "spec.model"),
        ((False, True), "FallbackModelFailed", "spec.model.fallbacks[0]"),
        ((True, True), "SecretMissing", "spec.model"),
    ],
)
async def test_each_models_secret_is_checked_without_a_turn(client, model, broken, reason, field):
    first, second = (model.spec(secretRef={"name": "absent" if it else "key"}) for it in broken)
    fault = await client.check(resources.agent(model=first | {"fallbacks": [second]}))
    assert (fault.reason, fault.message.partition(":")[0]) == (reason, field)
