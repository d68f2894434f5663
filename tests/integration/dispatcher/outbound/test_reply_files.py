"""Files on their way from an agent to a person."""

import random
from base64 import b64encode, encodebytes, urlsafe_b64encode
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web

from switchboard.dispatcher.outbound import reply_files
from switchboard.domain.conversation.files import MAX_FILES
from switchboard.resources.channel import Channel
from switchboard.store.conversation.files import StoredFile
from switchboard.store.database import transaction
from switchboard.store.outbound import dead_letters
from switchboard_adapter.contract.frames import MAX_FILE_BYTES, PIECE_BYTES, Read
from switchboard_adapter.contract.platforms.telegram import DECLARATION
from switchboard_adapter.providers.telegram.connection import TelegramConnection
from tests.emulators.serving import Emulator
from tests.emulators.telegram import JPEG, File, Hang, ServerError, TooManyRequests
from tests.support import resources
from tests.support.line import ALICE, shows
from tests.support.waiting import eventually

SEVERAL_PIECES = random.Random(0).randbytes(2 * PIECE_BYTES + 1)
STORED = "SELECT count(*) FROM enclosures"


class Shelf(Emulator):
    """Where an agent leaves files to be fetched."""

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.headers = []

    async def _handle(self, request):
        self.headers.append(request.headers)
        match request.path:
            case "/moved":
                return web.Response(status=302, headers={"Location": "/cat"})
            case "/cat":
                return web.Response(body=JPEG, content_type="image/jpeg")
            case "/huge":
                return web.Response(body=bytes(MAX_FILE_BYTES + 1))
        return web.Response(status=404)


@pytest.fixture
async def shelf():
    async with Shelf() as emulator:
        yield emulator


def inline(name, data=b"words", **fields):
    return {"name": name, "data": b64encode(data).decode(), **fields}


def answering(agent, *attachments, text="here"):
    async def answer(_request):
        return {"text": text, "attachments": attachments}

    agent.handler = answer


def shown(chat):
    return [(m.file.kind, m.file.name, m.file.data) if m.file else m.text for m in chat.sent]


async def sweep(rig):
    await rig.replicas[-1].dispatcher.cleanup.sweep()


async def test_files_follow_the_text_in_order_each_as_what_it_is(rig, line, agent):
    answering(
        agent,
        inline("cat.jpg", JPEG),
        inline("hi", b"OggS", contentType="audio/ogg; codecs=opus"),
        inline('..\\..\\r\N{RIGHT-TO-LEFT OVERRIDE}é"sumé\r\n.pdf', SEVERAL_PIECES),
        inline("broken.png", b"no image"),
        {"name": "lines", "data": encodebytes(bytes(100)).decode()},
        {"data": urlsafe_b64encode(b"\xff\xfe").decode().rstrip("="), "contentType": "text/csv"},
    )
    line.alice.write("show me")
    await line.settled()
    assert shown(line.alice) == [
        "here",
        ("photo", "cat.jpg", JPEG),
        ("voice", "hi", b"OggS"),
        ("document", "ré_sumé.pdf", SEVERAL_PIECES),
        ("document", "broken.png", b"no image"),
        ("document", "lines", bytes(100)),
        ("document", "file.csv", b"\xff\xfe"),
    ]
    await sweep(rig)
    assert await rig.database.value(STORED) == 0


async def test_a_file_alone_goes_to_its_topic_and_into_history(line, agent):
    answering(agent, inline("a.txt"), text=None)
    forum = line.bot.create_group(kind="forum")
    topic = forum.create_topic("Plans", sender=ALICE)
    for _ in range(2):
        forum.write(f"@{line.bot.username} again", sender=ALICE, topic=topic)
    await line.settled()
    assert [(each.file.name, each.topic) for each in forum.sent] == [("a.txt", topic)] * 2
    assert [each["text"] for each in agent.requests[1]["history"]] == ["again", "[file: a.txt]"]


async def test_echo_sends_the_largest_file_back(rig, line):
    rig.apply(resources.agent())
    data = random.Random(0).randbytes(MAX_FILE_BYTES)
    line.alice.send_file(File("document", data, "big.bin"))
    await line.settled()
    assert shown(line.alice) == ["[file: big.bin]", ("document", "big.bin", data)]


async def test_a_url_is_fetched_with_no_token_and_no_redirect(rig, line, agent, shelf):
    rig.secret("token", token="the agent's")
    secret = {"name": "token", "key": "token"}
    rig.apply(resources.agent(http={"url": agent.url, "secretRef": secret}))
    answering(agent, {"url": f"{shelf.url}/cat?signature=1"}, {"url": f"{shelf.url}/moved"})
    line.alice.write("show me")
    await line.settled()
    refusal = "moved could not be sent: it could not be fetched."
    assert shown(line.alice) == ["here", ("photo", "cat", JPEG), refusal]
    assert "Authorization" in agent.headers[0]
    assert ["Authorization" in headers for headers in shelf.headers] == [False, False]


async def test_a_url_passes_the_address_check(rig, connect, agent):
    await rig.replicas[0].stop()
    await rig.replica(agent_private_cidrs=["127.0.0.1/32"])
    line = await connect()
    async with Shelf("127.0.0.2") as private:
        answering(agent, {"url": f"{private.url}/cat"})
        line.alice.write("show me")
        await shows(line.alice, "here", "cat could not be sent: it could not be fetched.")
    assert not private.headers


async def test_what_cannot_be_sent_is_a_notice_and_blocks_nothing(line, agent, shelf):
    answering(
        agent,
        inline("big", bytes(MAX_FILE_BYTES + 1)),
        {"url": f"{shelf.url}/huge"},
        {"url": f"{shelf.url}/gone"},
        {"name": "odd", "url": "not a URL"},
        {"name": "*garbled*", "data": "é!"},
        {"name": "nothing"},
        *[inline("fine")] * MAX_FILES,
        inline("last"),
    )
    line.alice.write("show me")
    await line.settled()
    *sent, notice = shown(line.alice)
    assert sent == ["here", *[("document", "fine", b"words")] * MAX_FILES]
    assert notice.split("\n\n") == [
        "big could not be sent: it is larger than 10 MiB.",
        "huge could not be sent: it is larger than 10 MiB.",
        "gone could not be sent: it could not be fetched.",
        "odd could not be sent: it could not be fetched.",
        "_garbled_ could not be sent: its data is not base64.",
        "nothing could not be sent: it is empty.",
        "last could not be sent: a message carries at most 10 files.",
    ]


async def test_an_upload_is_tried_again_and_obeys_a_rate_limit(line, agent):
    answering(agent, inline("cat.jpg", JPEG))
    for effect in (ServerError(), TooManyRequests(1)):
        line.bot.fail("sendPhoto", effect, times=1)
    line.alice.write("show me")
    await line.settled()
    assert shown(line.alice) == ["here", ("photo", "cat.jpg", JPEG)]
    assert not line.bot.early_calls


async def test_files_outlive_a_restart_of_both_sides(rig, line, agent):
    answering(agent, inline("cat.jpg", JPEG), inline("b", SEVERAL_PIECES), inline("c"))
    fault = line.bot.fail("sendDocument", Hang(), times=1)
    line.alice.write("show me")
    await eventually(lambda: fault.hits)
    await line.pod.kill()
    await rig.replicas[0].kill()
    await rig.replica()
    line.start_pod()
    await line.settled()
    assert [file.data for file in line.alice.files] == [JPEG, SEVERAL_PIECES, b"words"]
    assert (line.alice.texts, len(agent.requests)) == (["here"], 1)


async def test_a_refused_file_is_a_dead_letter_that_can_be_replayed(rig, line, agent):
    answering(agent, inline("a.txt"), text=None)
    line.alice.write("show me")
    line.alice.block()
    await line.settled()
    await sweep(rig)
    line.alice.unblock()
    letter = await rig.database.value("SELECT id FROM outbox WHERE refusal LIKE '%blocked%'")
    async with transaction(rig.replicas[0].dispatcher.db) as tx:
        assert await dead_letters.replay(tx, letter)
    await line.settled()
    assert shown(line.alice) == [("document", "a.txt", b"words")]
    await rig.database.query("DELETE FROM conversations")
    assert await rig.database.value(STORED) == 0


async def test_an_adapter_cannot_read_another_channels_file(rig, line, connect, agent):
    other = await connect("other")
    answering(agent, inline("a.txt"))
    line.alice.write("show me")
    await line.settled()
    read = Read(delivery=await rig.database.value("SELECT delivery_id FROM enclosures"), start=0)
    acks = [await each.pod.adapter._link._requests.submit(read) for each in (line, other)]
    assert [ack.data for ack in acks] == [b"words", None]


@pytest.fixture
def linked(monkeypatch):
    """Makes Telegram a platform that takes no uploads. Gives the files that it is handed."""
    handed = []

    async def send_file(_self, _to, file):
        handed.append(file)

    abilities = replace(DECLARATION.abilities, uploads=False)
    monkeypatch.setattr(Channel, "declaration", replace(DECLARATION, abilities=abilities))
    monkeypatch.setattr(TelegramConnection, "send_file", send_file)
    return handed


async def test_a_link_serves_the_file_harmlessly_for_a_day(rig, connect, agent, linked):
    await rig.replicas[0].stop()
    replica = await rig.replica(public_url="https://pages.example/")
    line = await connect()
    answering(agent, inline("a b.html", SEVERAL_PIECES), inline("a.svg"), inline("cat.jpg", JPEG))
    line.alice.write("show me")
    await line.settled()
    await sweep(rig)
    page, drawing, photo = (file.url.removeprefix("https://pages.example") for file in linked)
    assert [file.data for file in linked] == [b""] * 3

    async with aiohttp.ClientSession(replica.pages_url) as browser:
        response = await browser.get(page)
        assert await response.read() == SEVERAL_PIECES
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "sandbox" in response.headers["Content-Security-Policy"]
        assert response.content_disposition.filename == "a b.html"
        answers = [await browser.head(path) for path in (page, drawing, photo)]
        dispositions = [each.content_disposition.type for each in answers]
        assert dispositions == ["attachment", "attachment", "inline"]
        assert (await browser.get("/f/guess%00/cat.jpg")).status == 404

        await rig.database.query("UPDATE outbox SET settled_at = now() - interval '25 hours'")
        assert (await browser.get(photo)).status == 404
    await sweep(rig)
    assert await rig.database.value(STORED) == 0


async def test_without_a_public_url_there_is_a_notice_in_place_of_a_link(line, agent, linked):
    answering(agent, inline("a.txt"))
    line.alice.write("show me")
    await line.settled()
    assert "a.txt could not be sent: this installation has no public URL" in line.alice.texts[1]
    assert not linked


async def test_a_file_that_outlasts_the_public_url_gets_no_link_without_a_host(rig):
    dispatcher = (await rig.replica(public_url=None)).dispatcher
    waiting = StoredFile(1, 1, "a.txt", "text/plain", 5, token="from-before")
    assert reply_files.outbound_file(waiting, dispatcher.settings.public_url).url is None
