"""Voice notes, with and without a transcription server."""

import asyncio
from base64 import b64decode

import pytest
from aiohttp import web

from switchboard.agents.transcription import MAX_ANSWER_BYTES
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.readiness import ready_condition
from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.a2a import A2aAgent
from tests.emulators.model import call
from tests.emulators.telegram import File
from tests.emulators.transcription import FakeTranscriber, error, speech
from tests.support import resources
from tests.support.conversing import allow_anyone, holds
from tests.support.line import UNPAIRED, shows
from tests.support.turn_records import latest_turn, replay
from tests.support.waiting import eventually

HELLO = "[voice message]\n[transcript] Hello there."


@pytest.fixture
def timings():
    return Timings(agent_retries=(0.01,))


@pytest.fixture
async def transcriber():
    async with FakeTranscriber() as server:
        yield server


@pytest.fixture
def listen(rig, agent, transcriber):
    """Gives "assistant" the transcription server. It is an `http` agent unless told otherwise."""

    def listen(transcription=None, **spec):
        protocol = {} if spec.keys() & {"a2a", "model", "echo"} else {"http": {"url": agent.url}}
        server = transcriber.spec(**transcription or {})
        return rig.apply(resources.agent(transcription=server, **protocol, **spec))

    return listen


def say(chat, words="Hello there.", caption=""):
    return chat.send_file(File("voice", speech(words)), caption)


async def ready(rig, agent, reason):
    def condition():
        found = ready_condition(rig.cluster.catalog.agents.get(agent.key).status)
        return found if found and found.reason == reason else None

    return await eventually(condition)


async def test_the_agent_and_its_history_get_the_text_in_place_of_the_recording(
    rig, line, agent, transcriber, listen, caplog
):
    line.edit(files={"retentionDays": 0})
    caplog.set_level("DEBUG", "switchboard")
    transcriber.key = "s3cret"
    rig.secret("speech", token="s3cret")
    listen({"secretRef": {"name": "speech"}})
    say(line.alice)
    await line.settled()
    line.alice.write("and?")
    await line.settled()
    first, second = agent.requests
    assert (first["text"], first["attachments"]) == (HELLO, [])
    assert second["history"][0]["text"] == HELLO
    assert transcriber.recordings == [("voice.ogg", speech("Hello there."))]
    assert "Hello there" not in caplog.text
    await holds(rig, "attachment_pieces", 0)


async def test_every_other_protocol_gets_the_text_too(line, model, listen):
    listen(echo={})
    say(line.alice)
    await shows(line.alice, HELLO)
    listen(model=model.spec())
    say(line.bob)
    await shows(line.bob, f"re: {HELLO}")
    async with A2aAgent() as remote:
        listen(a2a={"url": remote.origin})
        say(line.alice)
        await line.settled()
    assert [part.text for part in remote.requests[0].message.parts] == [HELLO]


async def test_music_is_not_transcribed_and_silence_is_named(line, agent, transcriber, listen):
    listen()
    line.alice.send_file(File("audio", speech("la la"), "song.ogg", "audio/ogg"))
    await line.settled()
    say(line.alice, " ")
    await line.settled()
    assert [(each["text"], len(each["attachments"])) for each in agent.requests] == [
        ("[audio]", 1),
        ("[voice message]\n[no speech was recognized]", 0),
    ]


async def test_it_is_transcribed_once_however_often_the_turn_runs(
    rig, line, agent, transcriber, listen
):
    listen()
    transcriber.script = [error(503, "busy"), error(429, "rate_limit_exceeded")]
    failures, answer = [web.Response(status=503), web.Response(status=400)], agent.handler
    agent.handler = lambda it: asyncio.sleep(0, failures.pop(0)) if failures else answer(it)
    say(line.alice)
    api = rig.client()
    await replay(api, await latest_turn(api, replayable="true"))
    await eventually(lambda: f"re: {HELLO}" in line.alice.texts)
    assert [each["text"] for each in agent.requests] == [HELLO] * 3
    assert len(transcriber.recordings) == 3


async def test_an_edit_of_the_caption_keeps_the_transcript(line, agent, listen):
    listen()
    message = say(line.alice, caption="old")
    await line.settled()
    line.alice.edit(message, "new")
    await line.taken_in()
    line.alice.write("and?")
    await line.settled()
    assert agent.requests[1]["history"][0]["text"].endswith("[transcript] Hello there.")


async def test_a_voice_note_can_steer_a_running_turn(rig, line, model, transcriber, listen):
    async def once_it_is_queued(_asked):
        await holds(rig, "turns", 2)
        return "At 7, then."

    listen(model=model.spec())
    model.script(once_it_is_queued, "At 8, then.")
    say(line.alice, "Book at 7.")
    await eventually(lambda: model.requests)
    say(line.alice, "No wait, 8.")
    await shows(line.alice, "At 8, then.")
    assert all(words in model.requests[1].text for words in ("Book at 7.", "No wait, 8."))
    assert len(transcriber.recordings) == 2


async def test_a_cancelled_transcription_leaves_nothing(rig, line, agent, transcriber, listen):
    line.edit(files={"retentionDays": 0})
    listen()
    transcriber.script = [asyncio.Event().wait]
    say(line.alice)
    await eventually(lambda: transcriber.recordings)
    line.alice.write("/cancel")
    await shows(line.alice, "Cancelled.")
    await holds(rig, "attachment_pieces", 0)
    assert not agent.requests


async def test_speech_is_neither_a_command_nor_an_approval(line, model, server, listen):
    listen(model=model.spec(mcpServers=[server.spec(requireApproval=["pay"])]))
    say(line.bob, "/new")
    await shows(line.bob, "re: [voice message]\n[transcript] /new")
    model.script(call("pay"), "Not paid.")
    line.alice.write("pay")
    await line.settled()
    prompt = line.alice.sent[0]
    say(line.alice, "yes")
    await line.taken_in()
    line.alice.press(prompt, "Deny")
    await eventually(lambda: "re: [voice message]\n[transcript] yes" in line.alice.texts)
    assert not server.calls


async def test_a_spoken_pairing_code_is_not_even_downloaded(connect, transcriber, listen):
    listen()
    line = await connect(**UNPAIRED)
    say(line.stranger, await line.code())
    await line.settled()
    assert (line.stranger.texts, line.bot.downloads, transcriber.recordings) == ([], [], [])


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (lambda: error(400, "invalid_value"), "RequestRejected"),
        (lambda: error(404, "model_not_found"), "ModelNotFound"),
        (lambda: error(429, "insufficient_quota"), "QuotaExhausted"),
        (lambda: web.Response(status=307, headers={"Location": "/v2"}), "Misconfigured"),
        (lambda: web.Response(text="<html>"), "InvalidAnswer"),
        (lambda: web.json_response({"text": "a" * MAX_ANSWER_BYTES}), "InvalidAnswer"),
        (lambda: asyncio.Event().wait, "Timeout"),
    ],
)
async def test_a_failure_has_its_kind(line, agent, transcriber, listen, answer, kind):
    listen(timeoutSeconds=1 if kind == "Timeout" else 120)
    transcriber.script = [answer()]
    say(line.alice)
    (notice,) = await eventually(lambda: line.alice.texts)
    assert notice.startswith(f"{NOTICES.not_transcribed} The transcription failed with {kind}.")
    assert not agent.requests


async def test_a_wrong_key_shows_in_the_status_until_a_transcript_succeeds(
    rig, line, transcriber, listen
):
    allow_anyone(rig)
    assistant, transcriber.key = listen(), "s3cret"
    say(line.stranger)
    (notice,) = await eventually(lambda: line.stranger.texts)
    assert notice.startswith(f"{NOTICES.not_transcribed} Reference:")
    await ready(rig, assistant, "TranscriptionFailed")
    line.alice.write("typed")
    await shows(line.alice, "re: typed")
    condition = await ready(rig, assistant, "TranscriptionFailed")
    assert condition.message.startswith("spec.transcription: the transcription server answered")
    transcriber.key, api = None, rig.client()
    await replay(api, await latest_turn(api, replayable="true"))
    await eventually(lambda: f"re: {HELLO}" in line.stranger.texts)
    await ready(rig, assistant, "Ready")


async def test_the_url_must_pass_the_check(rig, line, transcriber):
    rig.apply(resources.agent(echo={}))
    await rig.replicas[0].stop()
    await rig.replica(agent_private_cidrs=[])
    assistant = rig.apply(resources.agent(echo={}, transcription=transcriber.spec()))
    assert (await ready(rig, assistant, "UrlRefused")).message.startswith("spec.transcription:")
    say(line.alice)
    (notice,) = await eventually(lambda: line.alice.texts)
    assert "failed with Misconfigured" in notice
    assert not transcriber.recordings


async def test_without_a_server_a_model_says_that_it_cannot_listen(rig, line, model):
    say(line.alice)
    await shows(line.alice, NOTICES.cannot_listen)
    assert not model.requests
    model.script("Hello!")
    say(line.bob, caption="hi")
    await shows(line.bob, "Hello!", NOTICES.cannot_listen)
    await holds(rig, "attachment_pieces", 2)
    model.script("Yes.")
    line.bob.write("and now?")
    await shows(line.bob, "Hello!", NOTICES.cannot_listen, "Yes.")
    assert model.requests[-1].files == []


async def test_without_a_server_a_remote_agent_gets_the_recording(line, agent):
    say(line.alice)
    await line.settled()
    (file,) = agent.requests[0]["attachments"]
    assert (b64decode(file["data"]), file["voice"]) == (speech("Hello there."), True)
    assert line.alice.texts == ["re: [voice message]"]
    agent.handler = lambda _: asyncio.sleep(0, web.Response(status=415))
    say(line.bob)
    (notice,) = await eventually(lambda: line.bob.texts)
    assert notice.startswith(NOTICES.cannot_listen)
