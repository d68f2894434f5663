"""The tools, over REST and through the real MCP client."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support import policies, resources
from tests.support.line import STRANGER, shows
from tests.support.waiting import eventually

TOOLS = "/agents/assistant/tools"
WATCHES = "/agents/assistant/watches"
ALL = ["telegram_send", "chat_send", "await_signal", "cancel_watch"]
ALL += ["schedule", "list_schedules", "cancel_schedule", "request_takeover"]


@asynccontextmanager
async def mcp(caller, query="", mode="auto"):
    async with httpx2.AsyncClient(headers=caller.headers) as http:
        url = f"{caller.url}/agents/assistant/mcp{query}"
        async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            yield client


@asynccontextmanager
async def running_turn(agent, chat):
    """Yields the id of a turn that the agent is still working on."""
    done = asyncio.Event()

    async def work(request):
        await done.wait()
        return {}

    agent.handler = work
    chat.write("hello")
    try:
        yield (await eventually(lambda: agent.requests))[0]["id"]
    finally:
        done.set()


async def test_a_send_goes_once_per_key_and_its_delivery_can_be_read(line, own):
    def send(text):
        headers = {"Idempotency-Key": "k1"}
        return own.request("POST", f"{TOOLS}/telegram_send", {"text": text}, headers=headers)

    first, repeat = await asyncio.gather(send("hello"), send("hello"))
    assert first.body["queued"]
    assert first.body == repeat.body
    assert (await send("other")).problem == (422, "IdempotencyKeyReused")
    await line.settled()
    await shows(line.alice, "hello")
    assert (await own.get(f"/agents/assistant/deliveries/{first.body['id']}"))["state"] == "Sent"


async def test_a_send_that_goes_nowhere_says_so(line, own):
    send = {"text": "hello", "session": f"telegram:{STRANGER.id}"}
    result = await own.post(f"{TOOLS}/telegram_send", send)
    assert (result["queued"], result["reason"]) == (False, "the Channel has no such session")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_mcp_offers_and_runs_the_same_tools(line, own, mode):
    async with mcp(own, mode=mode) as client:
        listed = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        sent = await client.call_tool("telegram_send", {"text": "hello"})
        wrong = await client.call_tool("telegram_send", {"txet": "hello"})
    assert listed == {tool["name"]: tool["inputSchema"] for tool in await own.items(TOOLS)}
    assert list(listed) == ALL
    assert sent.structured_content["queued"]
    assert wrong.is_error
    assert "text: is required" in wrong.content[0].text
    await shows(line.alice, "hello")


async def test_what_is_not_mcp_is_refused_and_not_logged(own, caplog):
    path = "/agents/assistant/mcp"
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    for data in (b"", b"private", b"\xff", b"[" * 9000, b'["private"]', b'{"id": "private"}'):
        answer = await own.request("POST", path, data=data, headers=headers)
        assert (answer.status, "error" in answer.body) == (400, True), data[:20]
    assert (await own.request("GET", path)).problem == (405, "MethodNotAllowed")
    assert "private" not in caplog.text


async def test_a_tool_that_the_turn_is_denied_is_neither_listed_nor_run(connect, own, api, agent):
    line = await connect(tools={"deny": ["telegram_*"]}, space="home")
    async with running_turn(agent, line.alice) as turn:
        bound = {"Switchboard-Turn": turn}
        async with mcp(own, f"?turn={turn}") as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ALL[1:]
            assert (await client.call_tool("telegram_send", {"text": "hello"})).is_error
        denied = await own.request("POST", f"{TOOLS}/telegram_send", {"text": "a"}, headers=bound)
        assert denied.problem == (404, "NotFound")
        await own.post(f"{TOOLS}/chat_send", {"text": "a"}, headers=bound)
    await line.settled()
    assert line.alice.texts == []
    assert [it["space"] for it in await api.items("/conversations", channel="chat")] == ["home"]
    assert (await own.request("GET", TOOLS, headers=bound)).problem == (404, "NotFound")


async def test_a_guests_turn_can_only_ask_for_a_person(rig, line, own, agent):
    rig.apply(policies.policy(policies.rule({"anyone": True}, channels=["telegram"])))
    async with running_turn(agent, line.stranger) as turn:
        assert [it["name"] for it in await own.items(TOOLS, turn=turn)] == ["request_takeover"]


async def test_a_waiting_call_gets_what_its_watch_matches(connect, own):
    line = await connect(mode="Signal")
    watch = await own.post(f"{TOOLS}/await_signal", {"tags": ["verification-code"]})
    waiting = asyncio.create_task(own.get(f"{WATCHES}/{watch['id']}", waitSeconds=30))
    line.alice.write("Your verification code is 493817")
    [match] = (await waiting)["matches"]
    assert (match["result"], match["untrusted"]) == ({"code": "493817"}, True)
    cancelled = await own.request("DELETE", f"{WATCHES}/{watch['id']}")
    assert cancelled.body["state"] == "Matched"
    assert "493817" not in str(cancelled.body)


async def test_watches_are_listed_in_pages_and_cancelled(own):
    older, newer = [await own.post(f"{TOOLS}/await_signal", {"tags": [tag]}) for tag in "ab"]
    first = await own.get(WATCHES, limit=1)
    second = await own.get(WATCHES, limit=1, cursor=first["next"])
    assert [it["id"] for it in first["items"] + second["items"]] == [newer["id"], older["id"]]
    assert second["next"] is None
    assert (await own.request("DELETE", f"{WATCHES}/{newer['id']}")).body["state"] == "Cancelled"
    assert [it["id"] for it in await own.items(WATCHES, state="Open")] == [older["id"]]


ANYONE = policies.rule({"anyone": True}, channels=["telegram"])


@pytest.mark.parametrize(
    ("profile", "rules", "own_tools", "offered"),
    [
        ({}, [], [], ALL),
        ({}, [ANYONE | {"channels": ["other"]}, ANYONE | {"actions": ["receive_signal"]}], [], ALL),
        ({"deny": ["*"]}, [], [], []),
        ({"deny": ["*"]}, [ANYONE], [], []),
        ({}, [ANYONE], [], ["request_takeover"]),
        ({}, [policies.rule()], [], ["request_takeover"]),
        ({"allow": ["chat_send"]}, [ANYONE], [], ["chat_send"]),
        ({"deny": ["*"]}, [ANYONE], ["telegram_*"], ["telegram_send"]),
    ],
)
async def test_a_call_that_names_no_turn_gets_only_what_every_sender_would(
    rig, line, agent, api, profile, rules, own_tools, offered
):
    rig.apply(resources.agent(http={"url": agent.url}, ownTools=own_tools))
    rig.apply(policies.policy(*rules))
    line.edit(tools=profile)
    assert [tool["name"] for tool in await api.items(TOOLS)] == offered
    answer = await api.request("POST", f"{TOOLS}/telegram_send", {"text": "hello"})
    await line.settled()
    if "telegram_send" in offered:
        assert line.alice.texts == ["hello"]
        return
    assert (answer.problem, line.alice.texts) == ((403, "Forbidden"), [])
    async with mcp(api) as client:
        over_mcp = await client.call_tool("telegram_send", {"text": "hello"})
    assert over_mcp.is_error
    for refusal in (answer.body["detail"], over_mcp.content[0].text):
        assert ("Switchboard-Turn" in refusal, "spec.ownTools" in refusal) == (True, True)
