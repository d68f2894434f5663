"""Speaks the `http` protocol, in which a turn is one POST."""

import codecs
import re
from contextlib import suppress
from io import BytesIO

import aiohttp
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from switchboard.agents import failures
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.failures import invalid_answer
from switchboard.agents.protocol import (
    ENCODED_FILES_BYTES,
    AgentAnswer,
    AgentRequest,
    MakeRoom,
    TurnAttempt,
)
from switchboard.resources.endpoint import Endpoint
from switchboard_adapter.contract.free_form import MAX_VALUES, has_too_many_values
from switchboard_adapter.contract.validation import explain_bad_json

_BYTES_BESIDE_FILES = 2 * 2**20
MAX_ANSWER_BYTES = _BYTES_BESIDE_FILES + ENCODED_FILES_BYTES

_REQUEST = TypeAdapter(AgentRequest)

# JavaScript writes such an escape when a program has cut a string in the middle of an emoji.
_HALF_AN_EMOJI = re.compile(
    rb"""\\u (?<!\\\\u) (?i:
        d[89ab][0-9a-f]{2} (?!\\ud[c-f])             # a first half, with no second half after it
        | (?<!\\ud[89ab]..\\u) d[c-f][0-9a-f]{2}     # a second half, with no first half before it
    )""",
    re.VERBOSE,
)
_MAX_REPAIRS = 1000
_MAX_ERROR_BYTES = 2**14

_REPLY_FIELDS = frozenset({"text", "attachments", "prompts"})


async def ask(spec: Endpoint, access: NamespaceAccess, attempt: TurnAttempt) -> AgentAnswer:
    """Posts the request as JSON and returns the answer. Redirects are not followed."""
    headers = {"content-type": "application/json"} | await access.headers(spec)
    session, url = access.session, spec.url
    body = BytesIO(_REQUEST.dump_json(attempt.request))
    try:
        async with session.post(url, data=body, headers=headers, allow_redirects=False) as response:
            codes = "" if response.ok else await _error_codes(response)
            if failure := failures.of_status(response.status, response.headers, codes=codes):
                raise failure
            received = await _read(response, attempt.make_room)
    except aiohttp.ClientError as error:
        raise failures.of_connection(error) from None
    answer = _parse(received, attempt.request)
    if answer.result is None:  # A result can have any size, so the whole body counts for it.
        await attempt.make_room(min(_size_of(answer) - len(received), 0))
    return answer


def _size_of(answer: AgentAnswer) -> int:
    """Estimates the memory that an answer holds, without the fields that parsing has dropped."""
    return len(answer.text or "") + sum(file.size for file in answer.attachments)


async def _error_codes(response: aiohttp.ClientResponse) -> str:
    with suppress(ValueError, aiohttp.ClientError):
        return failures.error_codes(from_json(await response.content.read(_MAX_ERROR_BYTES)))
    return ""


async def _read(response: aiohttp.ClientResponse, make_room: MakeRoom) -> bytearray:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > MAX_ANSWER_BYTES:
            raise invalid_answer(f"its answer is over {MAX_ANSWER_BYTES} bytes")
        await make_room(len(piece))
    return body


def _parse(body: bytearray, request: AgentRequest) -> AgentAnswer:
    if has_too_many_values(body):
        raise invalid_answer(f"its answer has over {MAX_VALUES} JSON values")
    try:
        fields = from_json(_repaired(body) or b"{}")
        answer = AgentAnswer.model_validate(fields)
    except ValidationError as error:
        raise failures.of_validation(error) from None
    except ValueError as error:
        raise invalid_answer(f"its answer {explain_bad_json(str(error))}") from None
    says_nothing = "text" not in fields and not (answer.attachments or answer.prompts)
    if request.task == "reply" and says_nothing and fields.keys() - _REPLY_FIELDS:
        raise invalid_answer(
            'its answer has fields, but no "text"; put the reply there, or answer {} for no reply'
        )
    return answer


def _repaired(body: bytearray) -> bytes:
    """Removes the two harmless things that the parser refuses: a byte order mark and half an emoji.

    The standard library's parser accepts both. But it decodes the whole body first, and a single
    emoji then makes that copy four times as large.
    """
    return _HALF_AN_EMOJI.sub(b"?", body, count=_MAX_REPAIRS).removeprefix(codecs.BOM_UTF8)
