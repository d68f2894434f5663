"""Voice notes on Telegram, which espeak-ng speaks and whisper.cpp's server transcribes."""

import os
import subprocess

import pytest

from hack.interop.servers import folder
from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.telegram import File
from tests.interop.local_models import PATIENCE_SECONDS, answered, example_spec
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port, serving
from tests.support import resources

PROGRAMS = folder("whisper_cpp") / "bin"


def voice_note(words):
    """Gives the words as speech in OGG/Opus, as Telegram's apps record it."""
    speak = ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", words]
    encode = [PROGRAMS / "ffmpeg", "-i", "-", "-ar", "48000", "-c:a", "libopus", "-f", "ogg", "-"]
    wave = subprocess.run(speak, check=True, capture_output=True).stdout
    return File("voice", subprocess.run(encode, input=wave, check=True, capture_output=True).stdout)


@pytest.fixture
async def wire(rig, agent, tmp_path):
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    async with (
        serving(
            *(PROGRAMS / "whisper-server", "--model", folder("whisper_cpp") / "model.bin"),
            *("--port", port, "--inference-path", "/v1/audio/transcriptions", "--convert"),
            # It reads 10 seconds at a time in place of 30, which is several times as fast.
            *("--threads", "1", "--audio-ctx", "512"),
            ready_url=f"{origin}/health",
            env={"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"},
            cwd=tmp_path,
        ),
        Recorder(origin) as recorder,
    ):
        spec = {
            "http": {"url": agent.url},
            "transcription": example_spec("transcription", recorder.url),
        }
        rig.apply(resources.agent(**spec, timeoutSeconds=PATIENCE_SECONDS))
        yield recorder


async def test_the_agent_reads_what_was_said(line, agent, wire):
    line.alice.send_file(voice_note("Please remind me to call my mother tomorrow morning."))
    await answered(line)
    (request,) = agent.requests
    assert request["text"].startswith("[voice message]\n[transcript] Please")
    assert all(word in request["text"] for word in ("mother", "tomorrow", "morning"))
    assert request["attachments"] == []
    record("whisper-cpp/transcript", wire.exchanges[0].response)


async def test_a_damaged_recording_gets_a_notice_and_leaves_the_chat_working(line, agent, wire):
    line.alice.send_file(File("voice", b"OggS\x00\x02 and nothing more"))
    assert NOTICES.not_transcribed in await answered(line)
    assert agent.requests == []
    line.alice.write("hello")
    assert await answered(line) == "re: hello"
    record("whisper-cpp/damaged", wire.exchanges[0].response)
