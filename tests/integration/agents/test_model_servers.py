"""Azure OpenAI and gateways: their URLs, their keys, their headers and their own answers."""

import io
import logging

import pytest

from switchboard.agents import endpoints
from switchboard.domain.conversation.files import FileData
from switchboard.resources.resource import Key
from tests.emulators import model_azure, transcription
from tests.emulators.model import Ending, call
from tests.emulators.model_azure import FakeAzure
from tests.emulators.transcription import FakeTranscriber, speech
from tests.integration.agents.test_model import said
from tests.support import resources
from tests.support.failures import fails

KEY = {"secretRef": {"name": "key"}}
VERSION = "api-version=2025-01-01-preview"
DEPLOYMENT = f"/openai/deployments/chat?{VERSION}"
QUERY = "team=a%2Bb&tag=1&tag=2&flag"
HEADERS = [
    {"name": "X-Title", "value": "Switchboard"},
    {"name": "X-Gateway-Key", "secretKeyRef": {"name": "gateway", "key": "key"}},
]


@pytest.fixture
async def azure():
    async with FakeAzure("s3cret") as azure:
        yield azure


def on(azure, path=DEPLOYMENT, **fields):
    return {"model": {"name": "openai:chat", "baseUrl": azure.url + path} | KEY | fields}


async def transcribe(client, spec):
    agent, data = resources.agent(echo={}, transcription=spec), speech("Hello")
    recording = FileData.of("voice.ogg", "audio/ogg", size=len(data), data=data)
    return await client.transcribe(agent, agent.spec.transcription, recording)


@pytest.mark.parametrize(
    "path",
    [
        f"/openai/deployments/chat/chat/completions?{VERSION}",
        f"/openai/deployments/chat/?{VERSION}",
        "/openai/responses?api-version=2025-04-01-preview",
        "/openai/v1/",
        "/openai/v1/chat/completions?api-version=preview",
    ],
)
async def test_azure_answers_and_calls_tools_at_each_url_of_its_portal(ask, azure, server, path):
    azure.script(call("status"), "All is well.")
    reply = await ask(on(azure, path, mcpServers=[server.spec()]))
    assert (reply.answer.text, azure.requests[1].results) == ("All is well.", ["all well"])


@pytest.mark.parametrize("operation", ["", "/audio/transcriptions", "/audio/translations"])
async def test_azure_transcribes(client, azure, operation):
    url = f"{azure.url}/openai/deployments/chat{operation}?{VERSION}"
    assert await transcribe(client, {"baseUrl": url, "model": transcription.MODEL} | KEY) == "Hello"


async def test_azures_missing_deployment_is_named(ask, client, azure):
    path = f"/openai/deployments/other?{VERSION}"
    for spec in (on(azure, path), on(azure, "/openai/v1", name="openai:other")):
        with fails("ModelNotFound", "code DeploymentNotFound"):
            await ask(spec)
    with fails("ModelNotFound", "code DeploymentNotFound"):
        await transcribe(client, {"baseUrl": azure.url + path, "model": "any"} | KEY)


async def test_azure_rejects_a_wrong_key(ask, azure):
    azure.key = "other"
    with fails("KeyRejected", "HTTP 401"):
        await ask(on(azure))


async def test_azures_filter_can_end_a_response_without_a_delta(ask, azure):
    azure.handler = lambda _: ["Half of", Ending.FILTERED]
    with fails("Refused"):
        await ask(on(azure))


async def test_azures_filter_on_prompts_costs_the_history_before_the_turn(ask, azure):
    azure.handler = lambda it: model_azure.prompt_filtered() if "foul" in str(it.body) else "Hi."
    assert (await ask(on(azure), history=[said("foul", 1)])).answer.text == "Hi."
    with fails("Refused", "code content_filter"):
        await ask(on(azure), "foul")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": "7", "retry-after-ms": "6500"}, 7), ({"retry-after-ms": "6500"}, 6.5)],
)
async def test_azures_rate_limit_says_how_long_to_wait(ask, client, azure, headers, seconds):
    azure.script(model_azure.rate_limited(headers))
    azure.transcriber.script.append(model_azure.rate_limited(headers))
    with fails("RateLimited") as of_model:
        await ask(on(azure))
    spec = {"baseUrl": azure.url + DEPLOYMENT, "model": transcription.MODEL} | KEY
    with fails("RateLimited") as of_speech:
        await transcribe(client, spec)
    assert of_model.value.retry_after == of_speech.value.retry_after == seconds


async def test_a_query_is_sent_as_it_was_written_with_every_request(ask, model, server, vendor):
    spec = model.spec(vendor, mcpServers=[server.spec()])
    spec["baseUrl"] += f"/?{QUERY}"
    model.script(call("status"), "Fine.")
    await ask({"model": spec})
    await ask({"model": spec}, task="summarize")
    path = "/v1/chat/completions?" if vendor == "openai" else "/v1/messages?"
    assert model.targets == [path + QUERY] * 3


async def test_a_query_is_sent_to_a_transcription_server(client):
    async with FakeTranscriber() as server:
        await transcribe(client, server.spec(baseUrl=f"{server.url}/v1/?{QUERY}"))
    assert server.requests[0][0] == f"/v1/audio/transcriptions?{QUERY}"


@pytest.fixture(params=["openai", "anthropic", "mcp", "transcription"])
async def with_headers(request, ask, client, model, server):
    """Gives an Agent that has HEADERS for one server, their field, and a way to use that server."""
    async with FakeTranscriber() as scribe:
        if request.param == "transcription":
            spec = {"echo": {}, "transcription": scribe.spec(headers=HEADERS)}
            field = "spec.transcription"
        elif request.param == "mcp":
            spec = {"model": model.spec(mcpServers=[server.spec(headers=HEADERS)])}
            field = "spec.model.mcpServers[tools]"
        else:
            spec, field = {"model": model.spec(request.param, headers=HEADERS)}, "spec.model"

        async def received():
            if request.param == "transcription":
                await transcribe(client, spec["transcription"])
                return scribe.requests[-1][1]
            await ask(spec)
            if request.param == "mcp":
                assert "x-gateway-key" not in model.requests[-1].headers
                return server.headers[-1]
            return model.requests[-1].headers

        yield resources.agent(**spec), field, received


async def test_headers_follow_their_secret_and_reach_no_log(
    client, cluster, with_headers, caplog, monkeypatch
):
    agent, field, received = with_headers
    fault = await client.check(agent)
    assert fault.reason == "SecretMissing"
    assert fault.message.startswith(f'{field}: Secret "gateway" is missing, or has no key "key"')

    # pytest's own handler also listens to loggers that reach no handler of a real process.
    log, digests = io.StringIO(), set()
    monkeypatch.setattr(logging.getLogger(), "handlers", [logging.StreamHandler(log)])
    for value in ("hush-1", "hush-2"):
        cluster.secrets[Key("default", "gateway")] = {"key": f"{value}\n".encode()}
        with caplog.at_level(logging.DEBUG):
            headers = await received()
        assert (headers["x-title"], headers["x-gateway-key"]) == ("Switchboard", value)
        assert "authorization" not in headers
        assert await client.check(agent) is None
        digests.add(await client.settings_digest(agent))
    assert len(digests) == 2
    assert "hush" not in log.getvalue()


async def test_a_header_can_take_the_place_of_secret_ref(ask, azure):
    headers = [{"name": "api-key", "secretKeyRef": {"name": "key", "key": "token"}}]
    assert (await ask(on(azure, secretRef=None, headers=headers))).answer.text == "re: hello"
    vendors_own = resources.agent(model={"name": "anthropic:any", "headers": headers}).spec.model
    assert endpoints.of_model(vendors_own).headers == vendors_own.headers
