"""The files of a transcript: reading them, how long they stay, and uploads to the built-in chat."""

import asyncio
from base64 import b64decode, b64encode, encodebytes

import aiohttp

from switchboard.server.api.upload_limiter import MAX_UPLOAD_BYTES
from switchboard_adapter.contract.frames import MAX_FILE_BYTES, PIECE_BYTES
from tests.emulators.model import FakeModel
from tests.emulators.telegram import JPEG, File
from tests.support import resources
from tests.support.conversing import holds
from tests.support.turn_records import use_model
from tests.support.waiting import eventually

CHAT = "/agents/assistant/chat"


def upload(name, data):
    return {"name": name, "data": b64encode(data).decode()}


async def files_in(api):
    """Each file of the one conversation, oldest first, with its direction and its path."""
    [conversation] = await api.items("/conversations")
    path = f"/conversations/{conversation['id']}"
    return [
        file | {"dir": message["dir"], "path": f"{path}/files/{file['id']}"}
        for message in reversed(await api.items(f"{path}/messages"))
        for file in message["attachments"]
    ]


async def download(api, file):
    async with aiohttp.request("GET", api.url + file["path"], headers=api.headers) as response:
        assert response.content_type == "application/octet-stream"
        assert response.content_disposition.type == "attachment"
        assert response.content_disposition.filename == file["name"]
        return await response.read()


async def test_files_open_in_both_directions_until_they_expire(rig, api, line):
    rig.apply(resources.agent(echo={}))
    page = b"<script>alert(1)</script>" + bytes(2 * PIECE_BYTES)
    line.alice.send_file(File("document", page, 'März "1".html', "text/html"))
    await line.settled()
    await rig.replicas[0].dispatcher.cleanup.sweep()
    files = await files_in(api)
    assert [(it["dir"], await download(api, it)) for it in files] == [("in", page), ("out", page)]

    await rig.database.query("UPDATE attachments SET kept_until = now()")
    await rig.replicas[0].dispatcher.cleanup.sweep()
    assert [it["state"] for it in await files_in(api)] == ["Expired"] * 2
    assert (await api.request("GET", files[0]["path"])).problem == (410, "Expired")


async def test_a_channel_that_keeps_no_files_still_lists_them(rig, api, connect):
    rig.apply(resources.agent(echo={}))
    line = await connect(files={"retentionDays": 0})
    line.alice.send_photo(album="a")
    line.alice.send_file(File("document", bytes(MAX_FILE_BYTES + 1), "big.zip"), album="a")
    await line.settled()
    assert [it["state"] for it in await files_in(api)] == ["Expired", "Failed", "Expired"]
    assert [it.data for it in line.alice.files] == [JPEG]
    await holds(rig, "attachment_pieces", 0)


async def test_a_persons_export_has_their_name_and_the_files_of_both_directions(rig, api, line):
    rig.apply(resources.agent(echo={}))
    line.alice.send_photo()
    await line.settled()
    await rig.replicas[0].dispatcher.cleanup.sweep()
    export = await api.get(f"/addresses/telegram:{line.alice.id}")
    assert [it["name"] for it in export["participations"]] == ["Alice"]
    for section in ("receivedFiles", "sentFiles"):
        assert [b64decode(it["data"]) for it in export[section]] == [JPEG]


async def test_a_file_is_not_read_through_another_conversation(api, line):
    line.alice.send_photo()
    await line.settled()
    [file] = await files_in(api)
    other = (await api.post(CHAT, {"text": "hello"}))["conversation"]
    assert (await api.request("GET", f"/conversations/{other}/files/{file['id']}")).status == 404


async def test_an_upload_reaches_the_agent_once(rig, api, agent):
    large = bytes(range(256)) * (MAX_FILE_BYTES // 256)
    wrapped = {"name": "../a.jpg", "data": encodebytes(JPEG).decode()}
    body, key = {"attachments": [wrapped, upload("b.bin", large)]}, {"Idempotency-Key": "k"}
    assert await api.post(CHAT, body, headers=key) == await api.post(CHAT, body, headers=key)
    other = {"attachments": [wrapped, upload("b.bin", b"other")]}
    assert (await api.request("POST", CHAT, other, headers=key)).problem[0] == 422
    await eventually(rig.database.drained)
    [request] = agent.requests
    assert request["text"] == "[file: a.jpg] [file: b.bin]"
    got = [(it["contentType"], b64decode(it["data"])) for it in request["attachments"]]
    assert got == [("image/jpeg", JPEG), ("application/octet-stream", large)]
    assert [await download(api, it) for it in await files_in(api)] == [JPEG, large]


async def test_the_built_in_chat_has_a_cap_and_a_period_too(rig, api):
    await api.post(CHAT, {"attachments": [upload(name, b"1") for name in "abc"]})
    await eventually(rig.database.drained)
    await rig.database.query("UPDATE attachments SET size = 300 * 2^20")
    await rig.replicas[0].dispatcher.cleanup.sweep()
    assert [it["state"] for it in await files_in(api)] == ["Expired", "Expired", "Stored"]
    await rig.database.query("UPDATE messages SET created_at = now() - interval '7 days'")
    await rig.replicas[0].dispatcher.cleanup.sweep()
    await holds(rig, "attachment_pieces", 0)


async def test_a_model_sees_an_upload_again_in_a_later_turn(rig, api):
    async with FakeModel() as model:
        await use_model(rig, model.spec())
        for body in ({"attachments": [upload("a.jpg", JPEG)]}, {"text": "what colour?"}):
            await api.post(CHAT, body)
            await eventually(rig.database.drained)
        assert [asked.files for asked in model.requests] == [[("image/jpeg", JPEG)]] * 2


async def test_a_bad_upload_is_refused_by_name_and_stores_nothing(rig, api):
    nine = upload("n.bin", bytes(9 * 2**20))
    for attachments, status, words in (
        ([], 422, "text: is required"),
        ([upload("a.txt", b"")], 422, "a.txt cannot be sent, because it is empty"),
        ([{"name": "a.txt", "data": "ü*"}], 422, "not base64"),
        ([upload("a.bin", bytes(MAX_FILE_BYTES + 1))], 413, "larger than 10 MiB"),
        ([nine, nine, upload("c.bin", bytes(7 * 2**20 + 1))], 413, "at most 25 MiB"),
        ([nine] * 3, 413, "send less"),
        ([upload("a", b"1")] * 11, 422, "10"),
    ):
        answer = await api.request("POST", CHAT, {"text": " ", "attachments": attachments})
        assert (answer.problem[0], words in answer.body["detail"]) == (status, True), answer.body
    await holds(rig, "messages", 0)


async def test_a_slow_upload_holds_up_only_the_large_uploads_of_its_namespace(rig, api):
    rig.apply(resources.agent(namespace="other"))
    begun, finish = asyncio.Event(), asyncio.Event()
    large = {"attachments": [upload("a", bytes(2**20))]}

    async def slowly():
        yield b'{"text": "slow"'
        begun.set()
        await finish.wait()
        yield b" " * (MAX_UPLOAD_BYTES - 16) + b"}"

    length = {"Content-Length": str(MAX_UPLOAD_BYTES)}
    slow = asyncio.create_task(api.post(CHAT, data=slowly(), headers=length))
    await begun.wait()
    await api.post(CHAT, {"text": "small"})
    assert (await api.request("POST", CHAT, large)).problem == (429, "TooMany")
    await rig.client("eve", namespace="other").post(CHAT, large)
    finish.set()
    await slow
    await api.post(CHAT, large)
