"""Each limit, at it and far beyond, in a process that has little memory and time to spare."""

import base64
import json
import os
import subprocess
import sys
from contextlib import suppress
from io import BytesIO

import aiohttp
from aiohttp import WSMsgType, web

from hack.paths import ROOT
from tests.integration.api.test_without_cluster import free_ports
from tests.integration.dispatcher.adapters.test_sessions import HELLO
from tests.integration.limits.caps import ENVIRONMENT, cap
from tests.support import runner as manifests
from tests.support.api import Client
from tests.support.replica_process import replica_process
from tests.support.rig import SETTINGS
from tests.support.runner import Runner
from tests.support.waiting import eventually

MIB = 2**20
TOKEN = "a" * 64


def crowded(size, around, value=b"{}"):
    """JSON of nearly this size, with one list of as many values as fit."""
    return around.replace(
        b"%", (value + b",") * ((size - len(around)) // (len(value) + 1) - 1) + value
    )


async def endless():
    while True:
        yield b" " * 2**16


def test_the_limits_that_need_no_server():
    command = [sys.executable, "-m", "tests.integration.limits.trials"]
    subprocess.run(command, cwd=ROOT, env=os.environ | ENVIRONMENT, check=True)


async def test_frames(rig, line, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    await line.pod.stop()
    followup = b'{"type":"followup","messageId":"1","unknown":[%]}'
    frames = [
        (followup.replace(b"%", b'"%b"' % (b"," * (16 * MIB - 64))), "ack"),
        (crowded(16 * MIB, followup), "bad frame: over 100000 JSON values"),
        (crowded(290_000, b'{"type":"received","messages":[%]}'), "over 100000 JSON values"),
        (
            crowded(140_000, b'{"type":"received","messages":[%]}'),
            "bad frame: received.messages[0].id: is required",
        ),
        (b"[" * 90_000, "bad frame: the frame: is nested too deeply"),
    ]
    async with (
        replica_process(line, SETTINGS) as (process, port),
        aiohttp.ClientSession(headers={"Authorization": "Bearer a"}) as session,
    ):

        async def answer_to(frame):
            async with session.ws_connect(f"ws://127.0.0.1:{port}/link") as socket:
                await socket.send_json(HELLO)
                await socket.receive()
                with suppress(ConnectionError):
                    await socket.send_frame(frame, WSMsgType.TEXT)
                answer = await socket.receive()
                return str(answer.data if answer.type is WSMsgType.TEXT else answer.extra)

        async def ready():
            with suppress(aiohttp.WSServerHandshakeError):
                return await answer_to(b"")

        await eventually(ready)
        cap(process.pid, mebibytes=128, seconds=30)
        for frame, expected in frames:
            assert expected in await answer_to(frame)
        assert "ack" not in await answer_to(frames[0][0] + b" " * 16 * MIB)
        assert "ack" in await answer_to(followup.replace(b"%", b""))


async def test_webhook_calls_api_bodies_answers_and_history(tmp_path, database, agent):
    file = {"data": base64.b64encode(bytes(25 * MIB // 3)).decode()}
    answers = {
        "files": lambda: json.dumps({"text": "😀", "attachments": [file] * 3}, ensure_ascii=False),
        "spaced": lambda: b'{"attachments":[{"data":"%b"}]}' % (b"AA " * 17 * MIB),
        "crowded": lambda: crowded(52 * MIB, b'{"prompts":[%]}'),
        "deep": lambda: b"[" * 90_000,
        "endless": endless,
    }

    async def handler(request):
        made = answers.get(request["text"], lambda: b"{}")()
        return web.Response(body=made.encode() if isinstance(made, str) else made)

    agent.handler = handler
    port, api_port = free_ports()
    channel = manifests.channel(
        "", "hook", provider="webhook", pairing={"addresses": ["webhook:caller"]}
    )
    del channel["spec"]["telegram"]
    async with Runner(tmp_path) as runner, aiohttp.ClientSession() as session:
        runner.write(manifests.secret(TOKEN), manifests.agent(url=agent.url), channel)
        options = ("--port", port, "--api-port", api_port, "--database-url", database.url)
        await runner.start(*options, env=ENVIRONMENT)
        await runner.expect(r"\S+ +Connected .*")
        cap(runner.process.pid, mebibytes=320, seconds=60)
        cap(*runner.adapters(), mebibytes=128, seconds=60)
        api = Client(
            f"http://127.0.0.1:{api_port}", (runner.state / "api-tokens/owner").read_text()
        )
        hook = f"http://127.0.0.1:{port}/hooks/default/hook", {"Authorization": f"Bearer {TOKEN}"}
        chat = f"{api.url}/agents/assistant/chat", api.headers

        async def status(door, body):
            data = BytesIO(body) if isinstance(body, bytes) else body
            async with session.post(door[0], headers=door[1], data=data) as response:
                return response.status

        async def idle():
            return not await database.value("SELECT count(*) FROM turns")

        turns = f"{api.url}/agents/assistant/turns", api.headers
        doors = ((hook, MIB // 2, 200), (turns, MIB, 202), (chat, 35 * MIB, 202))
        for door, limit, taken in doors:
            assert await status(door, b'{"text":"a"}'.ljust(limit)) == taken
            assert await status(door, b'{"text":"a"}'.ljust(limit + 1)) == 413
            assert await status(door, endless()) == 413
            assert await status(door, b"[" * 9000) == 400
        assert await status(hook, crowded(MIB // 2, b'{"attachments":[%]}', b"0")) == 400
        assert await status(hook, crowded(MIB // 2, b'{"receiver":"a","alerts":[%]}')) == 200
        assert await status(chat, crowded(MIB, b"{%}", b'"a":0')) == 413

        for text in [*["a" * 100_000] * 12, *answers]:
            await api.post("/agents/assistant/chat", {"text": text})
        await eventually(idle, timeout=100)
        assert sum(len(each["text"]) > 1000 for each in agent.requests[-1]["history"]) == 10
        await eventually(lambda: runner.log.count("giving up") == 3)
        for cause in (
            "has over 100000 JSON values",
            "is nested too deeply",
            f"is over {52 * MIB} bytes",
        ):
            assert f"its answer {cause}" in runner.log
        assert "MemoryError" not in runner.log
        assert await runner.stop() == 0
