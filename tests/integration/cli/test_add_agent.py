"""`add` creates an Agent, against a `switchboard run` that starts with nothing."""

import asyncio
import json
import signal
import socket

import pytest
import yaml
from a2a.helpers import new_text_part
from aiohttp import web

from switchboard.standalone.run_info import find_run
from tests.emulators import model_openai
from tests.emulators.a2a import A2aAgent
from tests.emulators.model import DIALECTS, Broken, FakeModel
from tests.emulators.model_azure import FakeAzure
from tests.emulators.telegram import Person
from tests.integration.cli.terminal import TOKEN, answer
from tests.support.api import Client
from tests.support.runner import CODE
from tests.support.waiting import eventually

KEY = "sk-marker-right"


@pytest.fixture
async def model():
    async with FakeModel(key=KEY) as model:
        yield model


@pytest.fixture
def api(runner):
    run = find_run(runner.state)
    return Client(run.api_url, run.token, "default")


def added(runner):
    """The manifests that `add` has written, by the kind and the name."""
    files = runner.state.glob("manifests/*")
    return {it.stem.removeprefix("default."): yaml.safe_load(it.read_text()) for it in files}


async def no_test_turn_is_left(runner, api):
    async def copies_are_gone():
        return not [it for it in await api.items("/agents") if "-test-" in it["name"]]

    assert not [name for name in added(runner) if "-test-" in name]
    await eventually(copies_are_gone)
    for route in ("/turns?unfinished=true", "/failedturns", "/prompts", "/faults"):
        assert await api.items(route) == []
    tests = await api.items("/conversations?space=agent-tests")
    assert all(each["archivedAt"] and not each["unread"] for each in tests)


async def test_a_newcomer_gets_from_an_empty_folder_to_a_model_that_answers_on_telegram(
    runner, plugin, api, telegram, model, database
):
    bot = telegram.create_bot("my_bot")
    chat = bot.direct_chat(Person("Alice"))

    async def add_with(key):
        add = ("add", "telegram", "bot", "--set", f"apiUrl={telegram.url}")
        running = await plugin.start(*add, terminal=True)
        await answer(running, r"(?s)has no Agent.*4\. A model at a URL.*\[6\]: ", "9")
        await answer(running, r"(?s)no such number.*\[6\]: ", "4")
        await answer(running, "server's URL: ", f"localhost:{model.port}")
        await answer(running, "model's name: ", "ollama run qwen3:8b")
        await answer(running, "(?s)should be one word.*model's name: ", "qwen3:8b")
        await answer(running, r"API key \(not shown; Enter for none\): ", key)
        return running

    first = await (await add_with("sk-marker-wrong")).end()
    assert (first.code, added(runner)) == (3, {})
    assert "rejected the key" in first.out

    model.script("I am here.")
    second = await add_with(f' export OPENAI_API_KEY="{KEY}" ')
    await second.shows(r"It answered: I am here\.")
    await answer(second, TOKEN, bot.token)
    chat.write((await second.shows(CODE))[0])
    await second.shows("Messages to @my_bot now go to the Agent assistant")
    assert (await second.end()).code == 0

    chat.write("hello")
    await eventually(lambda: chat.texts[-1].startswith("re:") and "hello" in chat.texts[-1])
    assert model.requests[-1].body["model"] == "qwen3:8b"
    assert "connection test" not in str(model.requests[-1].body)
    assert "marker" not in first.out + second.out + runner.log + "".join(runner.lines)
    assert added(runner)["agent.assistant"]["spec"] == {
        "model": {
            "name": "openai:qwen3:8b",
            "baseUrl": f"http://localhost:{model.port}/v1",
            "secretRef": {"name": "assistant-key"},
        }
    }
    await no_test_turn_is_left(runner, api)

    kept = await database.query("SELECT retention_days FROM channels WHERE agent LIKE '%-test-%'")
    assert [days for (days,) in kept] == [1, 1]


async def test_each_failure_is_explained_at_once_and_leaves_nothing(runner, plugin, api, model):
    async def fails(cause, *options, stdin=KEY):
        done = await plugin("add", "agent", "helper", *options, stdin=stdin.encode())
        assert (done.code, done.out, added(runner)) == (3, "", {})
        assert cause in done.err

    on_model = ("--model", "qwen3", "--server")
    await fails("wants a key", *on_model, model.url, stdin="")
    model.script(web.json_response({"error": {"message": "no such model"}}, status=404))
    await fails(f"{model.url}/v1 does not know the model qwen3", *on_model, model.url)
    model.script(web.Response(status=503))
    async with FakeModel() as spare:
        fallbacks = f"fallbacks={json.dumps([spare.spec()])}"
        await fails("finished starting", *on_model, model.url, "--set", fallbacks)
    await fails("has no agent card", "--a2a", model.url)
    tools = json.dumps([{"name": "tools", "url": f"{model.url}/mcp"}])
    await fails("tools answered HTTP 404", *on_model, model.url, "--set", f"mcpServers={tools}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        await fails("start the server", *on_model, f"127.0.0.1:{closed.getsockname()[1]}")
    model.script(Broken.STALLED)
    await fails("gave no answer in 1 s", *on_model, model.url, "--timeout", "1s")
    await no_test_turn_is_left(runner, api)


async def test_a_test_turn_that_is_interrupted_or_killed_is_cleared_away(
    runner, plugin, api, model, tmp_path
):
    (tmp_path / "key").write_text(KEY)
    add = ("add", "agent", "helper", "--server", model.url, "--model", "anthropic:claude")
    add += ("--key-file", tmp_path / "key")
    release = asyncio.Event()

    async def late(_asked):
        await release.wait()
        return "Late."

    async def stopped_by(number):
        model.requests.clear()
        model.script(late)
        running = await plugin.start(*add)
        await eventually(lambda: model.requests, 60)
        await running.end(number)

    await stopped_by(signal.SIGINT)
    await no_test_turn_is_left(runner, api)

    await stopped_by(signal.SIGKILL)
    release.set()
    assert len(added(runner)) == 2
    assert "has no Agent" in (await plugin("add", "telegram", "bot")).err
    assert (await plugin(*add)).out == "secret/helper-key created\nagent/helper created\n"
    assert sorted(added(runner)) == ["agent.helper", "secret.helper-key"]
    await no_test_turn_is_left(runner, api)


async def test_an_agent_in_use_is_changed_only_by_settings_that_work(runner, plugin, api, model):
    add = ("add", "agent", "helper")
    first = ("--server", f"{model.url}/v1/chat/completions", "--model", "openai:one")
    done = await plugin(*add, *first, "--set", "instructions=Be brief.", stdin=KEY.encode())
    assert done.code == 0
    before = added(runner)

    assert (await plugin(*add, "--overwrite", stdin=b"wrong")).code == 3
    assert added(runner) == before
    chat = await plugin("chat", "helper", "still there?")
    assert (chat.code, "still there?" in chat.out, "Earlier" in chat.err) == (0, True, False)

    async def asks(_context, task):
        await task.requires_input(task.new_agent_message([new_text_part("Which one?")]))

    async with A2aAgent() as agent:
        agent.handler = asks
        card = f"{agent.origin}/.well-known/agent-card.json"
        done = await plugin(*add, "--overwrite", "--a2a", card)
        assert (done.code, done.out) == (0, "agent/helper configured\n")
        assert "It answered: Which one?" in done.err
        assert added(runner)["agent.helper"]["spec"] == {"a2a": {"url": agent.origin}}
        await no_test_turn_is_left(runner, api)


async def test_the_urls_that_azures_portal_shows_work(runner, plugin):
    targets = {
        "dated": "/openai/deployments/chat/chat/completions?api-version=2024-10-21",
        "newer": "/openai/responses?api-version=2025-04-01-preview",
    }
    async with FakeAzure(KEY) as azure:
        for name, target in targets.items():
            add = ("add", "agent", name, "--server", azure.url + target, "--model", "chat")
            done = await plugin(*add, "--no-wait", stdin=KEY.encode())
            assert (done.code, "It answered: re:" in done.err) == (0, True), done.err


async def test_a_script_gets_a_channel_and_an_agent_whose_url_lacks_its_version(
    runner, plugin, model, monkeypatch, tmp_path
):
    monkeypatch.setitem(DIALECTS, "/openai/v1/chat/completions", model_openai)
    (tmp_path / "key").write_bytes(f"{KEY}\r\n".encode("utf-8-sig"))
    done = await plugin(
        *("add", "telegram", "bot", "--agent", "helper", "--set", "enabled=false"),
        *("--server", f"{model.url}/openai/", "--model", "one", "--key-file", tmp_path / "key"),
        stdin=b"1:token",
    )
    assert done.code == 0
    assert done.out.split()[::2] == [
        "secret/helper-key",
        "agent/helper",
        "secret/bot",
        "channel/bot",
    ]
    assert added(runner)["agent.helper"]["spec"]["model"]["baseUrl"] == f"{model.url}/openai/v1"
