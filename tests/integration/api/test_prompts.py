"""Prompts that are answered outside their chat: through the API, or on the credential page."""

import asyncio
import base64
import hashlib
import re

import aiohttp
import pytest

from tests.support import resources
from tests.support.api import Answer
from tests.support.waiting import eventually

APPROVAL = {"id": "go", "kind": "approval", "text": "Deploy?"}
CHOICE = {"id": "where", "kind": "choice", "text": "Where?", "options": ["eu", "us"]}
CREDENTIAL = {
    "id": "login",
    "kind": "credential",
    "text": "Which <script>login</script>?",
    "options": ["bank", "<b>mail</b>"],
}


def asks(agent, *prompts):
    async def handler(request):
        return {"text": "done"} if request["answers"] else {"prompts": prompts}

    agent.handler = handler


async def resumed_with(agent):
    await eventually(lambda: len(agent.requests) == 2)
    return [answer.get("value") for answer in agent.requests[1]["answers"]]


def answer(client, prompt, value):
    return client.request("POST", f"/prompts/{prompt['id']}/answer", {"value": value})


async def test_prompts_take_only_their_own_values_and_each_only_once(line, api, agent):
    asks(agent, APPROVAL, CHOICE)
    line.alice.write("deploy")
    approval, choice = await eventually(lambda: api.items("/prompts"))
    assert (choice["options"], choice["channel"]) == (["eu", "us"], "telegram")
    cursor = (await api.get("/prompts", limit=1))["next"]
    assert await api.items("/prompts", cursor=cursor, agent="assistant") == [choice]
    for prompt, value in [(approval, "yes"), (approval, 1), (approval, None), (choice, "asia")]:
        assert (await answer(api, prompt, value)).problem == (422, "Invalid")

    both = await asyncio.gather(answer(api, approval, True), answer(api, approval, True))
    assert sorted(each.status for each in both) == [204, 409]
    assert await api.items("/prompts") == [choice]
    assert (await answer(api, choice, "us")).status == 204
    assert await resumed_with(agent) == [True, "us"]
    await line.settled()
    assert line.alice.texts[0].endswith("Approved by the owner")


async def test_where_an_agent_has_approvers_only_they_approve(rig, api, agent):
    approvers = {"addresses": ["kubernetes:grace"]}
    rig.apply(resources.agent(http={"url": agent.url}, approvers=approvers))
    asks(agent, APPROVAL)
    await api.post("/agents/assistant/turns", {"text": "deploy"})
    [prompt] = await eventually(lambda: api.items("/prompts"))
    assert (await answer(api, prompt, True)).problem == (403, "Forbidden")
    assert (await answer(rig.client("grace"), prompt, True)).status == 204
    assert await resumed_with(agent) == [True]


@pytest.fixture
async def link(rig, connect, agent):
    await rig.replicas.pop().stop()
    replica = await rig.replica(public_url="https://chat.example.com")
    line = await connect()
    asks(agent, CREDENTIAL)
    line.alice.write("log in")
    [message] = await eventually(lambda: line.alice.sent)
    await line.settled()
    return replica.pages_url + re.search(r"/credentials/[-\w]+", str(message.wire()))[0]


async def visit(method, url, **options):
    async with aiohttp.request(method, url, **options) as response:
        return Answer(response.status, response.headers, await response.text())


async def test_looking_at_the_page_or_posting_nonsense_changes_nothing(rig, link):
    before = await rig.database.dump()
    assert (await visit("HEAD", link)).status == 200
    assert (await visit("GET", f"{link}?entry=0")).status == 200
    for data in (b"", b"entry=2", b"entry=bank", b"entry=0&entry=1", b"\xff", b"a" * 2000):
        assert (await visit("POST", link, data=data)).status == 400
    assert await rig.database.dump() == before


async def test_the_page_escapes_the_agents_words_and_may_load_only_its_style(link):
    page = await visit("GET", link)
    assert "Which &lt;script&gt;login" in page.body
    assert "&lt;b&gt;mail" in page.body
    style = re.search("<style>(.*)</style>", page.body, re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert page.headers["Cache-Control"] == "no-store"
    assert page.headers["Referrer-Policy"] == "no-referrer"


@pytest.mark.parametrize(("entry", "value"), [("1", "<b>mail</b>"), ("none", None)])
async def test_a_link_works_once_and_then_looks_like_an_unknown_one(link, agent, entry, value):
    both = await asyncio.gather(*(visit("POST", link, data={"entry": entry}) for _ in range(2)))
    assert sorted(each.status for each in both) == [200, 404]
    assert await resumed_with(agent) == [value]
    assert (await visit("GET", link)).body == (await visit("GET", f"{link}%00")).body


async def test_an_expired_link_looks_like_an_unknown_one(rig, link):
    await rig.database.query("UPDATE prompts SET expires_at = now()")
    expired, unknown = await visit("POST", link, data={"entry": 0}), await visit("GET", f"{link}x")
    assert (expired.status, expired.body) == (404, unknown.body)


async def test_the_page_says_so_while_the_database_is_down(rig, link):
    await rig.database.go_down()
    page = await visit("GET", link)
    assert page.status == 503
    assert "Try again" in page.body
