"""Reads an answer that an `http` agent sends as one JSON document."""

import codecs
import re
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
from pydantic import JsonValue, ValidationError
from pydantic_core import from_json

from switchboard.agents import failures
from switchboard.agents.failures import AgentFailed, invalid_answer
from switchboard.agents.http.mapping import ShapeMapping
from switchboard.agents.protocol import (
    ENCODED_FILES_BYTES,
    AgentAnswer,
    AgentRequest,
    MakeRoom,
    TurnAttempt,
)
from switchboard.domain.conversation.failures import FailureKind
from switchboard_adapter.contract.free_form import MAX_VALUES, has_too_many_values
from switchboard_adapter.contract.validation import explain_bad_json

_BYTES_BESIDE_FILES = 2 * 2**20
MAX_ANSWER_BYTES = _BYTES_BESIDE_FILES + ENCODED_FILES_BYTES

# JavaScript writes such an escape when a program has cut a string in the middle of an emoji.
_HALF_AN_EMOJI = re.compile(
    rb"""\\u (?<!\\\\u) (?i:
        d[89ab][0-9a-f]{2} (?!\\ud[c-f])             # a first half, with no second half after it
        | (?<!\\ud[89ab]..\\u) d[c-f][0-9a-f]{2}     # a second half, with no first half before it
    )""",
    re.VERBOSE,
)
_MAX_REPAIRS = 1000

_REPLY_FIELDS = frozenset({"text", "attachments", "prompts"})


class ParsedAnswer(NamedTuple):
    """What a response says."""

    answer: AgentAnswer | None
    """None if the agent will post its answer later."""

    state: str | None = None
    """What the Agent's `statePath` has found."""


async def read(
    response: aiohttp.ClientResponse, mapping: ShapeMapping, attempt: TurnAttempt
) -> ParsedAnswer:
    """Reads and parses the body, and keeps only the memory that the answer holds."""
    body = await _body(response, attempt.make_room)
    if response.status == HTTPStatus.NO_CONTENT:
        return ParsedAnswer(AgentAnswer())
    if response.status == HTTPStatus.ACCEPTED and attempt.request.task == "reply":
        parsed = _parse_accepted(body, mapping, attempt.request)
    else:
        parsed = _parse(parse_json(body), mapping, attempt.request)
    answer = parsed.answer or AgentAnswer()
    if answer.result is None:  # A result can have any size, so the whole body counts for it.
        await attempt.make_room(min(_size_of(answer) - len(body), 0))
    return parsed


def parse_json(body: bytes | bytearray, what: str = "its answer") -> JsonValue:
    """Parses a body or an event. An empty one counts as `{}`."""
    if has_too_many_values(body):
        raise invalid_answer(f"{what} has over {MAX_VALUES} JSON values")
    try:
        document: JsonValue = from_json(_repaired(body) or b"{}")
    except ValueError as error:
        raise invalid_answer(f"{what} {explain_bad_json(str(error))}") from None
    return document


def usual_answer(fields: JsonValue, request: AgentRequest) -> AgentAnswer:
    """Validates an answer that has the protocol's own shape."""
    answer = _validated(fields)
    names = fields.keys() if isinstance(fields, dict) else {"text"}
    says_nothing = "text" not in names and not (answer.attachments or answer.prompts)
    if request.task == "reply" and says_nothing and names - _REPLY_FIELDS:
        raise invalid_answer(
            'its answer has fields, but no "text"; put the reply there, set replyPath, or answer {}'
            " for no reply"
        )
    return answer


def answer_with_text(text: str | None) -> AgentAnswer:
    """Returns the answer for what `replyPath` has found. Only the status 204 means silence."""
    if text is None:
        raise invalid_answer("replyPath finds no text in its answer")
    if not text.strip():
        raise AgentFailed(FailureKind.EMPTY_ANSWER, "the text that replyPath finds is blank")
    return _validated({"text": text})


def _parse(document: JsonValue, mapping: ShapeMapping, request: AgentRequest) -> ParsedAnswer:
    if mapping.reply_path:
        answer = answer_with_text(mapping.text_in(document))
    else:
        answer = usual_answer(document, request)
    return ParsedAnswer(answer, mapping.state_in(document))


def _parse_accepted(body: bytearray, mapping: ShapeMapping, request: AgentRequest) -> ParsedAnswer:
    """Parses the body of a 202, which may be anything. If it has a reply, none is awaited."""
    document: JsonValue = None
    with suppress(AgentFailed):
        document = parse_json(body)
    if mapping.reply_path:
        has_reply = bool(mapping.text_in(document))
    else:
        has_reply = isinstance(document, dict) and any(map(document.get, _REPLY_FIELDS))
    if has_reply:
        return _parse(document, mapping, request)
    return ParsedAnswer(None, mapping.state_in(document))


def _validated(fields: JsonValue) -> AgentAnswer:
    try:
        return AgentAnswer.model_validate(fields)
    except ValidationError as error:
        raise failures.of_validation(error) from None


def _size_of(answer: AgentAnswer) -> int:
    """Estimates the memory that an answer holds, without the fields that parsing has dropped."""
    return len(answer.text or "") + sum(file.size for file in answer.attachments)


async def _body(response: aiohttp.ClientResponse, make_room: MakeRoom) -> bytearray:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > MAX_ANSWER_BYTES:
            raise invalid_answer(f"its answer is over {MAX_ANSWER_BYTES} bytes")
        await make_room(len(piece))
    return body


def _repaired(body: bytes | bytearray) -> bytes:
    """Removes the two harmless things that the parser refuses: a byte order mark and half an emoji.

    The standard library's parser accepts both. But it decodes the whole body first, and a single
    emoji then makes that copy four times as large.
    """
    return _HALF_AN_EMOJI.sub(b"?", body, count=_MAX_REPAIRS).removeprefix(codecs.BOM_UTF8)
