"""Voice notes, against what whisper.cpp's server sent in tests/interop/test_whisper_cpp.py."""

import pytest

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.telegram import File
from tests.emulators.transcription import FakeTranscriber, speech
from tests.support import resources
from tests.support.recordings import recorded


@pytest.fixture
async def hear(rig, line, agent):
    async def hear(name):
        server.script.append(recorded(f"whisper-cpp/{name}").response())
        line.alice.send_file(File("voice", speech("anything")))
        await line.settled()

    async with FakeTranscriber() as server:
        rig.apply(resources.agent(http={"url": agent.url}, transcription=server.spec()))
        yield hear


async def test_a_transcript_loses_the_space_around_it(agent, hear):
    await hear("transcript")
    (request,) = agent.requests
    said = recorded("whisper-cpp/transcript").json["text"]
    assert said != said.strip()
    assert request["text"] == f"[voice message]\n[transcript] {said.strip()}"


async def test_an_error_with_the_status_200_is_not_taken_for_silence(line, agent, hear):
    await hear("damaged")
    assert agent.requests == []
    assert line.alice.texts[0].startswith(NOTICES.not_transcribed)
