"""Azure OpenAI, with its dated API and its v1 API, for chat completions and for transcription."""

import json
import re

from aiohttp import web

from tests.emulators import model_openai
from tests.emulators.model import FakeModel
from tests.emulators.model_script import Ending
from tests.emulators.transcription import FakeTranscriber

VERSIONS = ("2024-10-21", "2025-01-01-preview", "2025-03-01-preview", "2025-04-01-preview")

_PATH = re.compile(
    r"/openai/(v1|deployments/(?P<deployment>[^/]+))/(?P<operation>chat/completions"
    r"|audio/transcriptions)"
)
_SAFE = {"hate": {"filtered": False, "severity": "safe"}}
_HATEFUL = {"hate": {"filtered": True, "severity": "high"}}


class FakeAzure(FakeModel):
    """A resource with one deployment. Its content filter is the asynchronous one.

    The dated API takes the key only in `api-key`, and the v1 API also as a bearer token.
    """

    def __init__(self, key, deployment="chat"):
        super().__init__(key=key)
        self.deployment = deployment
        self.transcriber = FakeTranscriber()

    async def _handle(self, request):
        self.targets.append(request.raw_path)
        path = _PATH.fullmatch(request.path)
        if path is None or request.method != "POST":
            return error(404, "404", "Resource not found")
        is_dated = path["deployment"] is not None
        versions = request.query.getall("api-version", [] if is_dated else ["v1"])
        if len(versions) != 1 or versions[0] not in (VERSIONS if is_dated else ("v1", "preview")):
            return error(404, "404", "Resource not found")
        bearer = model_openai.key(request.headers)
        if (is_dated and bearer) or self.key != request.headers.get("api-key", bearer):
            return error(401, "401", "Access denied due to invalid subscription key.")
        if path["deployment"] not in (None, self.deployment):
            return deployment_not_found()
        if path["operation"] == "audio/transcriptions":
            return await self.transcriber.transcribe(request)
        return await self._answer(request, _Dialect)

    async def _next_step(self, asked):
        if "/v1/" in self.targets[-1] and asked.body["model"] != self.deployment:
            return deployment_not_found()
        return await super()._next_step(asked)


class _Dialect:
    """Adds the chunks of the content filter, which have no id, and no choices or no delta."""

    TOO_LONG = {"code": "context_length_exceeded", "message": "maximum context length is 8192"}  # noqa: RUF012
    OVERLOADED = model_openai.OVERLOADED
    read = staticmethod(model_openai.read)

    @staticmethod
    def begin(parts, id_prefix):
        verdict = {"prompt_index": 0, "content_filter_results": _SAFE}
        yield _filter_chunk(choices=[], prompt_filter_results=[verdict])
        for chunk in model_openai.begin(parts, id_prefix):
            yield chunk + _annotation(None, _SAFE)

    @staticmethod
    def end(parts, ending):
        if ending is Ending.FILTERED:
            return _annotation("content_filter", _HATEFUL) + "data: [DONE]\n\n"
        usual, done, rest = model_openai.end(parts, ending).rpartition("data: [DONE]")
        return usual + _annotation(None, _SAFE) + done + rest


def _annotation(finish_reason, results):
    offsets = {"check_offset": 9, "start_offset": 0, "end_offset": 9}
    choice = {"index": 0, "finish_reason": finish_reason, "content_filter_results": results}
    return _filter_chunk(choices=[choice | {"content_filter_offsets": offsets}])


def _filter_chunk(**fields):
    return f"data: {json.dumps({'id': '', 'object': '', 'created': 0, 'model': ''} | fields)}\n\n"


def error(status, code, message, headers=None, **fields):
    body = {"error": {"code": code, "message": message} | fields}
    return web.json_response(body, status=status, headers=headers)


def deployment_not_found():
    return error(404, "DeploymentNotFound", "The API deployment for this resource does not exist.")


def prompt_filtered():
    inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": _HATEFUL}
    message = "The response was filtered due to the prompt triggering the content policy."
    return error(400, "content_filter", message, type=None, param="prompt", innererror=inner)


def rate_limited(headers):
    message = (
        "Requests have exceeded token rate limit of your current S0 pricing tier."
        " Go to aka.ms/oai/quotaincrease to increase the default rate limit."
    )
    return error(429, "429", message, headers)
