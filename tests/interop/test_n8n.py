"""examples/workflows/n8n.yaml against n8n, with workflows that begin at a Webhook node."""

import asyncio
import json
import os
from functools import partial
from itertools import pairwise

import aiohttp
import pytest
import pytest_asyncio

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.interop import node_apps
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port, serving
from tests.support import resources
from tests.support.line import shows
from tests.support.waiting import eventually
from tests.support.workflows import KEY, reply_to, use_example

CREDENTIAL = {"id": "key", "name": "key", "type": "httpHeaderAuth"}
ECHO = "={{ 're: ' + $json.body.chatInput + ' from ' + $json.body.sender }}"


def node(kind, version, **parameters):
    typed = {"type": f"n8n-nodes-base.{kind}", "typeVersion": version}
    return {"id": kind, "name": kind, "position": [0, 0], "parameters": parameters} | typed


def workflow(path, *later, **webhook):
    first = node("webhook", 2, path=path, httpMethod="POST", authentication="headerAuth", **webhook)
    nodes = [first | {"webhookId": path, "credentials": {"httpHeaderAuth": CREDENTIAL}}, *later]
    connections = {
        before["name"]: {"main": [[{"node": after["name"], "type": "main", "index": 0}]]}
        for before, after in pairwise(nodes)
    }
    return {"id": path, "name": path, "nodes": nodes, "connections": connections, "settings": {}}


OUTPUT = node(
    "set",
    3.4,
    assignments={"assignments": [{"id": "1", "name": "output", "type": "string", "value": ECHO}]},
)
POST_ANSWER = node(
    "httpRequest",
    4.2,
    method="POST",
    url="={{ $json.body.api }}/agents/assistant/turns/{{ $json.body.id }}/answer",
    sendHeaders=True,
    headerParameters={
        "parameters": [{"name": "Authorization", "value": "=Bearer {{ $json.body.token }}"}]
    },
    sendBody=True,
    bodyParameters={"parameters": [{"name": "text", "value": "Done later."}]},
)
WORKFLOWS = [
    workflow("assistant", OUTPUT, responseMode="lastNode"),
    workflow("list", OUTPUT, responseMode="lastNode", responseData="allEntries"),
    workflow("failing", node("stopAndError", 1, errorMessage="no"), responseMode="lastNode"),
    workflow("immediately", OUTPUT),
    workflow("later", POST_ANSWER, options={"responseCode": {"values": {"responseCode": 202}}}),
]


async def asks_for_its_key(url):
    async with aiohttp.request("POST", url) as response:
        return response.status == 403


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def origin(postgres, tmp_path_factory):
    home, port, n8n = tmp_path_factory.mktemp("n8n"), free_port(), node_apps.program("n8n")
    credential = CREDENTIAL | {"data": {"name": "X-Api-Key", "value": KEY}}
    (home / "credentials.json").write_text(json.dumps([credential]))
    (home / "workflows.json").write_text(json.dumps(WORKFLOWS))
    commands = [
        ("import:credentials", "--input=credentials.json"),
        ("import:workflow", "--input=workflows.json"),
        *(("publish:workflow", f"--id={each['id']}") for each in WORKFLOWS),
    ]
    async with node_apps.own_database(postgres) as (name, user, host):
        env = node_apps.environment("n8n", home) | {
            "N8N_PORT": str(port),
            "N8N_LISTEN_ADDRESS": "127.0.0.1",
            "N8N_DIAGNOSTICS_ENABLED": "false",
            "N8N_VERSION_NOTIFICATIONS_ENABLED": "false",
            "DB_TYPE": "postgresdb",
            "DB_POSTGRESDB_HOST": host,
            "DB_POSTGRESDB_USER": user,
            "DB_POSTGRESDB_DATABASE": name,
        }
        for command in commands:
            run = asyncio.create_subprocess_exec(n8n, *command, env=os.environ | env, cwd=home)
            assert await (await run).wait() == 0
        origin = f"http://127.0.0.1:{port}"
        async with serving(n8n, "start", ready_url=f"{origin}/healthz/readiness", env=env):
            for each in WORKFLOWS:  # It is ready before it has activated them.
                await eventually(partial(asks_for_its_key, f"{origin}/webhook/{each['id']}"), 60)
            yield origin


@pytest.fixture
async def wire(origin):
    async with Recorder(origin) as recorder:
        yield recorder


@pytest.mark.parametrize(("path", "name"), [("assistant", "first-item"), ("list", "all-items")])
async def test_the_last_nodes_output_is_the_reply(rig, line, wire, path, name):
    use_example(rig, "n8n", wire.url, flow=path)
    assert await reply_to(line, 'say "hi"') == 're: say "hi" from telegram:4242'
    record(f"n8n/{name}", wire.exchanges[0].response)


@pytest.mark.parametrize(
    ("path", "key", "name", "notice"),
    [
        ("failing", KEY, "workflow-error", NOTICES.task_failed),
        ("immediately", KEY, "started", NOTICES.invalid_answer),
        ("assistant", "wrong", "wrong-key", NOTICES.key_rejected),
    ],
    ids=["failing", "immediately", "wrong key"],
)
async def test_a_failure_is_told_and_the_workflow_is_not_run_again(
    rig, line, wire, path, key, name, notice
):
    use_example(rig, "n8n", wire.url, flow=path, key=key)
    assert notice[:30] in await reply_to(line, "hello")
    (exchange,) = wire.exchanges
    record(f"n8n/{name}", exchange.response)


async def test_a_workflow_can_answer_202_and_post_its_answer(rig, line, wire):
    api = rig.client("system:serviceaccount:default:n8n", rights=[])
    http = {
        "url": f"{wire.url}/webhook/later",
        "headers": [{"name": "X-Api-Key", "value": KEY}],
        "body": {"id": "${id}", "api": api.url, "token": api.token},
    }
    rig.apply(resources.agent(http=http, serviceAccountName="n8n"))
    line.alice.write("hello")
    await shows(line.alice, "Done later.")
    assert wire.statuses == [202]
