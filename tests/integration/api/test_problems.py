import io
import json
import re

import aiohttp
from jsonschema import Draft202012Validator

from hack.paths import ROOT
from switchboard.server.api.paging import encode
from switchboard.server.api.routes import ROUTES
from tests.support.waiting import eventually

CHAT = "/agents/assistant/chat"


async def test_a_wrong_request_is_told_its_cause(api):
    cases = [
        ("GET", "/nothing", None, 404, "openapi.json"),
        ("PUT", "/conversations", None, 405, "use GET"),
        ("GET", "/conversations?spaec=home", None, 400, "spaec"),
        ("GET", "/conversations?space=a&space=b", None, 400, "space is given twice"),
        ("GET", "/conversations?namespace=other", None, 400, "namespace is given twice"),
        ("GET", "/conversations?limit=201", None, 400, "200"),
        ("GET", "/conversations?cursor=what", None, 400, "cursor"),
        ("POST", "/agents/nobody/chat", b'{"text": "a"}', 404, "Agent"),
        ("POST", CHAT, b'{"text": ', 400, "the body: is not JSON, because it ends too early"),
        ("POST", CHAT, b'{"text": "\xff"}', 400, "and use UTF-8"),
        ("POST", CHAT, b"[" * 9000, 400, "the body: is nested too deeply"),
        ("POST", CHAT, b"", 422, "text: is required"),
        ("POST", CHAT, b'{"text": " "}', 422, "text"),
        ("POST", CHAT, b'{"text": "a", "sesion": "b"}', 422, "sesion"),
        ("POST", CHAT, b'{"text": "%s"}' % (b"a" * 100_001), 422, "100000"),
        ("POST", "/agents/assistant/turns", b" " * (2**20 + 1), 413, "1048576 bytes"),
        ("POST", "/agents/assistant/tools/chat_send", b'{"text": "a", "to": "b"}', 422, "to:"),
    ]
    for method, path, data, status, cause in cases:
        answer = await api.request(method, path, data=data and io.BytesIO(data))
        assert answer.problem[0] == status, path
        assert cause in answer.body["detail"]
    for headers in ({"Content-Encoding": "gzip"}, {"Idempotency-Key": "k" * 257}):
        answer = await api.request("POST", CHAT, {"text": "hello"}, headers=headers)
        assert answer.problem == (400, "Malformed")
    assert await api.items("/conversations") == []


async def test_no_value_of_a_query_parameter_is_the_servers_fault(api):
    written = await api.post(CHAT, {"text": "hello"})
    watch = await api.post("/agents/assistant/tools/await_signal", {"tags": ["parcel"]})
    ids = {"agent": "assistant", "conversation": written["conversation"], "watch": watch["id"]}
    ids |= {"message": 1, "turnId": written["id"], "channel": "telegram", "address": "a:b"}
    ids |= {"file": 1}
    ancient = ["0001-01-01T00:00:00+23:00", written["conversation"]]
    impossible = ["2026-01-01T00:00:00Z", [9, 3, [1]], [9, 3, [1]], [0, 0]]
    cursors = map(encode, (2**63, [2**63, 0], None, ancient, impossible))
    odd = ["\0", "9" * 400, "-1", "", "é", *cursors]
    for route in (it for it in ROUTES if it.method == "GET" and it.resource):
        for field in route.params.model_fields.values():
            for value in odd:
                path = route.path.format(**ids)
                answer = await api.request("GET", path, params={field.alias: value})
                assert answer.status < 500, (path, field.alias, value)


async def test_a_body_is_read_as_editors_save_it_and_stored_as_postgres_can(api):
    written = await api.post(CHAT, data=b'\xef\xbb\xbf{\r\n"text": "a\\u0000b"\r\n}\r\n')
    said = await api.items(f"/conversations/{written['conversation']}/messages")
    assert said[-1]["text"] == "a?b"


async def test_an_outage_of_the_database_is_a_problem_that_passes(rig, api):
    await rig.database.go_down()
    answer = await api.request("POST", CHAT, {"text": "hello"})
    assert answer.problem == (503, "Unavailable")
    assert "database" in answer.body["detail"]
    assert answer.headers["Retry-After"] == "1"
    await rig.database.come_back()
    await eventually(lambda: api.post(CHAT, {"text": "hello"}))


async def test_the_served_document_is_the_published_one_and_describes_real_answers(api):
    async with aiohttp.request("GET", f"{api.origin}/api/v1/openapi.json") as response:
        text = await response.text()
    assert text == (ROOT / "docs/openapi.json").read_text()
    document = json.loads(text)
    for reference in re.findall(r'"\$ref": "(.*)"', text):
        _, _, kind, name = reference.split("/")
        assert name in document["components"][kind]

    await api.post("/agents/assistant/tools/chat_send", {"text": "hello"})
    await api.post("/agents/assistant/tools/await_signal", {"tags": ["parcel"]})
    [conversation] = await api.items("/conversations")
    for path in (
        "/conversations",
        "/conversations/{conversation}/messages",
        "/agents/{agent}/tools",
        "/agents/{agent}/watches",
    ):
        operation = document["paths"]["/api/v1/namespaces/{namespace}" + path]["get"]
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        body = await api.get(path.format(conversation=conversation["id"], agent="assistant"))
        assert body["items"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(body)
