"""Turns a voice note into text, through a server that has OpenAI's transcription API."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from io import BytesIO

import aiohttp
from pydantic import ValidationError
from pydantic_core import from_json

from switchboard.agents import api_urls, endpoints, failures
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.failures import AgentFailed, TranscriptionFailed, invalid_answer
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.files import FileData
from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard.resources.agent import Transcription
from switchboard_adapter.contract.model import Model, storable

MAX_ANSWER_BYTES = 2**20

_WHO = "the transcription server"

# Servers go by a file's suffix, and platforms use suffixes that they do not know, such as .oga.
_SUFFIXES = {
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg",
    "audio/opus": "ogg",
    "audio/wav": "wav",
    "audio/webm": "webm",
    "audio/x-m4a": "m4a",
    "audio/x-wav": "wav",
    "video/mp4": "mp4",
    "video/webm": "webm",
}


class _Answer(Model):
    text: str


async def transcribe(
    spec: Transcription, access: NamespaceAccess, recording: FileData, seconds: float
) -> str:
    """Returns what is said in the recording, or raises TranscriptionFailed."""
    try:
        async with asyncio.timeout(seconds):
            return await _request(spec, access, recording)
    except AgentFailed as error:
        failure = error
    except aiohttp.ClientError as error:
        failure = failures.of_connection(error, _WHO)
    except TimeoutError:
        failure = AgentFailed(FailureKind.TIMEOUT, f"{_WHO} gave no answer in {seconds:g} s")
    except ClusterUnavailable as error:
        failure = failures.unavailable(f"the Service of {_WHO} cannot be read: {error}")
    raise TranscriptionFailed(
        failure.kind, str(failure), status=failure.status, retry_after=failure.retry_after
    )


async def _request(spec: Transcription, access: NamespaceAccess, recording: FileData) -> str:
    endpoint = endpoints.of_transcription(spec)
    url = api_urls.of_openai(endpoint.url, spec.model)
    async with access.session.post(
        url.of("/audio/transcriptions"),
        data=_form(spec, recording),
        headers=await access.headers(endpoint, url.carry_key),
        allow_redirects=False,
    ) as response:
        body = await _read(response)
    if failure := _failure_in(response, body):
        raise failure
    if len(body) > MAX_ANSWER_BYTES:
        raise invalid_answer(f"{_WHO} sent over {MAX_ANSWER_BYTES} bytes")
    try:
        return storable(_Answer.model_validate_json(body).text)
    except ValidationError:
        raise invalid_answer(f'{_WHO} did not answer with JSON that has "text"') from None


def _form(spec: Transcription, recording: FileData) -> aiohttp.FormData:
    """Builds the request. The server is told nothing about the sender, not even the file's name."""
    suffix = _SUFFIXES.get(recording.content_type) or recording.content_type.partition("/")[2]
    form = aiohttp.FormData({"model": spec.model, "response_format": "json"})
    form.add_field(
        "file",
        BytesIO(recording.data),
        filename=f"voice.{suffix}",
        content_type=recording.content_type,
    )
    return form


async def _read(response: aiohttp.ClientResponse) -> bytearray:
    """Reads the body, and stops as soon as it is over the limit."""
    body = bytearray()
    while len(body) <= MAX_ANSWER_BYTES and (piece := await response.content.readany()):
        body += piece
    return body


def _failure_in(response: aiohttp.ClientResponse, body: bytearray) -> AgentFailed | None:
    codes = ""
    if not response.ok:
        with suppress(ValueError):
            codes = failures.error_codes(from_json(body))
    failure = failures.of_status(response.status, response.headers, _WHO, codes)
    if failure and "insufficient_quota" in codes:
        failure.kind = FailureKind.QUOTA_EXHAUSTED
    elif failure and (response.status == HTTPStatus.NOT_FOUND or "model_not_found" in codes):
        failure.kind = FailureKind.MODEL_NOT_FOUND
    return failure
