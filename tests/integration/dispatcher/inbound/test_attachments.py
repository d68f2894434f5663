"""Files on their way from a person to an agent."""

import asyncio
import json
import random
from base64 import b64decode

import pytest

from switchboard.domain.conversation import files
from switchboard_adapter.contract.frames import MAX_DOWNLOADS, MAX_FILE_BYTES, PIECE_BYTES, Fetched
from switchboard_adapter.contract.retry import RetryPolicy
from switchboard_adapter.runtime.settings import RuntimeSettings
from tests.emulators.telegram import JPEG, File, Hang, ServerError, TooManyRequests
from tests.support import resources
from tests.support.line import ALICE, BOB, Line, shows
from tests.support.rig import SEPARATE_TURNS, with_limits, with_timings
from tests.support.waiting import eventually

SEVERAL_PIECES = random.Random(0).randbytes(2 * PIECE_BYTES + 1)
EVERYONE = {"from": {"anyone": True}, "channels": ["telegram"]}
NOT_SERVED = (
    "the file is gone, or apiUrl does not serve /file/, for which a self-hosted Bot API server "
    "needs a web server in front of it"
)
STORED = """
    SELECT (SELECT count(*) FROM attachments WHERE error IS NULL) + count(*) FROM attachment_pieces
"""


@pytest.fixture
def timings():
    return SEPARATE_TURNS


def document(data=b"words", name="notes.txt", **details):
    return File("document", data, name, "text/plain", **details)


def carried(request):
    """Each attachment's bytes, or why there are none."""
    return [each.get("error") or b64decode(each["data"]) for each in request["attachments"]]


async def asked(agent, times=1):
    await eventually(lambda: len(agent.requests) >= times)
    return agent.requests[times - 1]


async def test_each_kind_of_file_reaches_the_agent_and_is_then_dropped(rig, line, agent, caplog):
    line.edit(files={"retentionDays": 0})
    caplog.set_level("DEBUG", "switchboard_adapter")
    line.alice.send_photo(
        "look", other_sizes=[File("photo", bytes(MAX_FILE_BYTES + 1), width=9000)]
    )
    line.alice.send_file(File("document", SEVERAL_PIECES, "../a.pdf"))
    line.alice.send_file(File("voice", b"OggS"))
    line.alice.send_file(File("audio", b"ID3", "song.mp3", "audio/mpeg"))
    line.alice.send_file(File("video", b"ftyp"))
    await line.settled()

    assert [
        (request["text"], file["name"], file["contentType"], file["size"], *carried(request))
        for request in agent.requests
        for file in request["attachments"]
    ] == [
        ("[photo] look", "photo.jpg", "image/jpeg", len(JPEG), JPEG),
        ("[file: ../a.pdf]", "a.pdf", "application/pdf", len(SEVERAL_PIECES), SEVERAL_PIECES),
        ("[voice message]", "voice.ogg", "audio/ogg", 4, b"OggS"),
        ("[audio]", "song.mp3", "audio/mpeg", 3, b"ID3"),
        ("[video]", "video.mp4", "video/mp4", 4, b"ftyp"),
    ]
    seen = json.dumps(agent.requests) + caplog.text
    assert not any(secret in seen for secret in (line.bot.token, *line.bot.files))
    assert await rig.database.value(STORED) == 0


async def test_only_the_files_of_turns_are_downloaded(rig, connect, agent):
    line = await connect(limits={"perSenderPerHour": 1})
    line.stranger.send_photo("denied")
    await line.taken_in()
    rig.apply(resources.policy(EVERYONE | {"actions": ["receive_signal"]}))
    line.stranger.send_photo("a signal")
    await line.taken_in()
    rig.apply(resources.policy(EVERYONE))
    line.stranger.send_photo("over the limit")
    admitted = line.alice.send_photo()
    await line.settled()
    assert line.bot.downloads == [admitted.file]
    assert len(line.bot.calls_to("getFile")) == len(agent.requests) == 1


async def test_a_slow_download_keeps_its_place_and_holds_up_nobody_else(line, agent):
    slow = document(held=asyncio.Event())
    line.alice.send_file(slow)
    line.alice.write("and then")
    line.bob.send_photo()
    await shows(line.bob, "re: [photo]")
    await line.taken_in()
    assert not line.alice.texts
    slow.held.set()
    await shows(line.alice, "re: [file: notes.txt]", "re: and then")


async def test_only_a_few_files_are_downloaded_at_once(line):
    released = asyncio.Event()
    for _ in range(MAX_DOWNLOADS + 2):
        line.alice.send_file(document(held=released))
    line.bob.write("hello")
    await shows(line.bob, "re: hello")
    await eventually(lambda: len(line.bot.downloads) == MAX_DOWNLOADS)
    released.set()
    await shows(line.alice, *["re: [file: notes.txt]"] * (MAX_DOWNLOADS + 2))


async def test_a_bare_bot_api_server_serves_no_file_and_the_cure_is_named(
    telegram, line, agent, caplog
):
    telegram.self_hosted = True
    line.alice.send_file(document())
    assert carried(await asked(agent)) == [NOT_SERVED]
    assert NOT_SERVED in caplog.text


async def test_what_cannot_be_carried_is_described(line, agent):
    announced, unannounced = (
        document(bytes(MAX_FILE_BYTES + 1), announced=announced) for announced in (True, False)
    )
    fitting = document(bytes(MAX_FILE_BYTES))
    for file in (announced, unannounced, document(gone=True), fitting):
        line.alice.send_file(file)
    await line.settled()
    assert list(map(carried, agent.requests)) == [
        ["it is larger than 10 MiB"],
        ["it is larger than 10 MiB"],
        [NOT_SERVED],
        [fitting.data],
    ]
    assert agent.requests[0]["attachments"][0].keys() == {"name", "contentType", "error"}
    assert announced not in line.bot.downloads


async def test_a_download_is_tried_again_and_obeys_a_rate_limit(rig, connect, agent):
    rig.adapter_settings = RuntimeSettings(
        download_stall_seconds=1, download_backoff=RetryPolicy(initial_backoff_ms=1)
    )
    line = await connect()
    for effect in (ServerError(), Hang(), TooManyRequests(1)):
        line.bot.fail("download", effect, times=1)
    line.alice.send_file(document(SEVERAL_PIECES, cuts=1))
    assert carried(await asked(agent)) == [SEVERAL_PIECES]
    assert not line.bot.early_calls


async def test_a_download_that_never_ends_is_described(rig, connect, agent):
    rig.adapter_settings = RuntimeSettings(download_seconds=0.2)
    line = await connect()
    line.alice.send_file(document(held=asyncio.Event()))
    assert carried(await asked(agent)) == ["it could not be downloaded within 0.2 s"]


async def test_the_deadline_stands_still_during_a_rate_limit(rig, connect, agent):
    rig.adapter_settings = RuntimeSettings(download_seconds=1.5)
    line = await connect()
    line.bot.fail("getFile", TooManyRequests(2), times=1)
    line.alice.send_photo()
    assert carried(await asked(agent)) == [JPEG]


@pytest.mark.parametrize("killed", ["adapter", "dispatcher"])
async def test_a_download_outlives_a_restart(rig, line, agent, killed):
    file = document(SEVERAL_PIECES, held=asyncio.Event())
    line.alice.send_file(file)
    await eventually(lambda: line.bot.downloads)
    await line.taken_in()
    await (line.pod if killed == "adapter" else rig.replicas[0]).kill()
    # As if the last adapter had got further with a longer file.
    await rig.database.query(
        "INSERT INTO attachment_pieces SELECT id, $1, 'stale' FROM attachments", 5 * PIECE_BYTES
    )
    file.held.set()
    if killed == "adapter":
        line.start_pod()
    else:
        await rig.replica()
    await line.settled()
    assert list(map(carried, agent.requests)) == [[SEVERAL_PIECES]]


async def test_a_cancelled_turn_takes_its_files_with_it(rig, line, agent):
    line.edit(files={"retentionDays": 0})
    released = asyncio.Event()
    for _ in range(MAX_DOWNLOADS):
        line.alice.send_file(document(held=released), album="a")
    await eventually(lambda: len(line.bot.downloads) == MAX_DOWNLOADS)
    line.alice.write("/cancel")
    await shows(line.alice, "Cancelled.")
    released.set()
    line.alice.send_photo()
    await line.settled()
    assert list(map(carried, agent.requests)) == [[JPEG]]
    assert await rig.database.value(STORED) == 0


@with_timings(SEPARATE_TURNS, album_wait=3600)
async def test_an_album_is_one_turn_however_its_parts_arrive(rig, line, agent):
    group = line.bot.create_group()
    group.send_file(document(b"1"), f"@{line.bot.username} look", sender=ALICE, album="a")
    await line.taken_in()
    second = group.send_file(document(b"2"), sender=ALICE, album="a")
    group.write(f"@{line.bot.username} between", sender=ALICE)
    group.send_file(document(b"not hers"), sender=BOB, album="a")
    await line.taken_in()
    line.bot.redeliver(second.update)
    await line.taken_in()
    await rig.replicas[0].stop()
    rig.timings = SEPARATE_TURNS  # The last part then waits only the usual time for a further part.
    await rig.replica()
    group.send_file(document(b"3"), sender=ALICE, album="a")
    await line.settled()
    assert [(each["text"], carried(each)) for each in agent.requests] == [
        ("[file: notes.txt] look\n[file: notes.txt]\n[file: notes.txt]", [b"1", b"2", b"3"]),
        ("between", []),
    ]


async def test_an_album_is_one_turn_by_webhook_too(rig, telegram, agent):
    rig.public_url = "https://hooks.example"
    line = Line(rig, telegram, telegram={"apiUrl": telegram.url, "transport": "Webhook"})
    telegram.internet.routes[rig.public_url] = rig.webhook_origin(line.channel)
    await line.reaches("Connected")
    for data in (b"1", b"2", b"3"):
        line.alice.send_file(document(data), album="a")
    await line.settled()
    assert list(map(carried, agent.requests)) == [[b"1", b"2", b"3"]]


async def test_an_adapter_cannot_supply_another_channels_file(rig, line, connect, agent):
    other, file = await connect("other"), document(held=asyncio.Event())
    line.alice.send_file(file)
    await line.taken_in()
    forged = Fetched(attachment=await rig.database.value("SELECT id FROM attachments"), data=b"x")
    assert (await other.pod.adapter._link._requests.submit(forged)).refusal
    file.held.set()
    assert carried(await asked(agent)) == [file.data]


async def test_a_part_that_comes_after_its_turn_began_is_a_turn_of_its_own(line, agent):
    released, answer = asyncio.Event(), agent.handler
    agent.handler = lambda request: after(released, answer(request))
    line.alice.send_file(document(b"1"), album="a")
    await asked(agent)
    line.alice.send_file(document(b"2"), album="a")
    await line.taken_in()
    released.set()
    await line.settled()
    assert list(map(carried, agent.requests)) == [[b"1"], [b"2"]]


async def test_an_album_counts_once_against_a_limit(rig, connect, agent):
    rig.apply(resources.policy(EVERYONE))
    line = await connect(limits={"perSenderPerHour": 2})
    for _ in range(3):
        line.stranger.send_photo(album="a")
    await line.taken_in()
    line.stranger.write("second")
    await line.settled()
    assert list(map(carried, agent.requests)) == [[JPEG] * 3, []]


async def test_a_message_carries_only_so_many_files_and_bytes(line, agent, monkeypatch):
    monkeypatch.setattr(files, "MAX_MESSAGE_BYTES", 100)
    for _ in range(files.MAX_FILES + 1):
        line.alice.send_file(document(b"x"), album="many")
    for _ in range(2):
        line.alice.send_file(document(bytes(60), announced=False), album="much")
    await line.settled()
    many, much = map(carried, agent.requests)
    assert many == [b"x"] * files.MAX_FILES + [files.TOO_MANY]
    assert set(much) == {bytes(60), files.TOO_MUCH}


@with_limits(attachment_bytes_per_agent=len(JPEG))
async def test_turns_wait_for_memory_unless_they_need_none(rig, line, agent):
    released, answer = asyncio.Event(), agent.handler
    agent.handler = lambda it: after(released, answer(it)) if it["attachments"] else answer(it)
    line.alice.send_photo()
    line.bob.send_photo()
    held = "SELECT count(*) = 2 FROM turns WHERE lease IS NOT NULL"
    await eventually(lambda: rig.database.value(held))
    group = line.bot.create_group()
    group.write(f"@{line.bot.username} hello", sender=ALICE)
    await shows(group, "re: hello")
    assert [each["text"] for each in agent.requests] == ["[photo]", "hello"]
    released.set()
    await shows(line.alice, "re: [photo]")
    await shows(line.bob, "re: [photo]")


async def after(released, answer):
    await released.wait()
    return await answer
