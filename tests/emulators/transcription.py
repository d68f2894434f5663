"""A server with OpenAI's transcription API, for recordings that `speech` has made."""

from typing import NamedTuple

from aiohttp import web

from tests.emulators.serving import Emulator

MODEL = "scribe"
FORMATS = ("flac", "mp3", "mp4", "mpeg", "mpga", "m4a", "ogg", "wav", "webm")
MAX_BYTES = 25 * 2**20

_HEADER = b"OggS\x00\x02"


def speech(words):
    """The bytes of a recording in which these words are said."""
    return _HEADER + words.encode()


class Recording(NamedTuple):
    name: str
    data: bytes


class FakeTranscriber(Emulator):
    """Use as `async with FakeTranscriber() as server`, and give an Agent `server.spec()`.

    `key`         if set, the only API key that is accepted
    `script`      what answers the next well-formed requests in place of a transcript: an aiohttp
                  Response, or an async function that is awaited before the transcript is sent
    `recordings`  the file of each well-formed request
    `requests`    the path with its query, and the headers, of each request
    """

    def __init__(self, key=None):
        super().__init__()
        self.key = key
        self.script = []
        self.recordings = []
        self.requests = []

    def spec(self, **fields):
        """An Agent's `spec.transcription` that leads here."""
        return {"baseUrl": f"{self.url}/v1", "model": MODEL} | fields

    async def _handle(self, request):
        self.requests.append((request.raw_path, request.headers))
        if (request.method, request.path) != ("POST", "/v1/audio/transcriptions"):
            raise web.HTTPNotFound
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "invalid_api_key")
        return await self.transcribe(request)

    async def transcribe(self, request):
        form = await request.clone(client_max_size=MAX_BYTES).post()
        file = form.get("file")
        if not isinstance(file, web.FileField):
            return error(400, "missing_required_parameter")
        with file.file:
            data = file.file.read()
        if form.get("model") != MODEL:
            return error(404, "model_not_found")
        if file.filename.rpartition(".")[2] not in FORMATS or not data.startswith(_HEADER):
            return error(400, "invalid_value")
        self.recordings.append(Recording(file.filename, data))
        if self.script:
            if isinstance(step := self.script.pop(0), web.Response):
                return step
            await step()
        return web.json_response({"text": data.removeprefix(_HEADER).decode()})


def error(status, code, **headers):
    body = {"error": {"message": "The request failed.", "type": "error", "code": code}}
    return web.json_response(body, status=status, headers=headers)
