"""Reads an answer that an `http` agent sends as server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

import aiohttp
import httpx2
from pydantic import JsonValue

from switchboard.agents.failures import AgentFailed, invalid_answer, too_much_text
from switchboard.agents.http.answer import (
    MAX_ANSWER_BYTES,
    ParsedAnswer,
    answer_with_text,
    parse_json,
    usual_answer,
)
from switchboard.agents.http.mapping import ShapeMapping
from switchboard.agents.protocol import AgentAnswer, TurnAttempt
from switchboard.domain.conversation.failures import FailureKind
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, storable

_END_MARK = "[DONE]"
"""Servers that follow OpenAI's example end a stream with this data, which is not JSON."""

_REPLACING_EVENT = "message_replace"
"""Dify sends this event when its moderation has withdrawn the text so far."""


async def read(
    response: aiohttp.ClientResponse, mapping: ShapeMapping, attempt: TurnAttempt
) -> ParsedAnswer:
    """Reports the text and the status as they arrive, and returns the whole answer."""
    reader = _EventReader(mapping, attempt)
    async with aclosing(_events(response, attempt)) as events:
        async for event in events:
            if answer := reader.take(event.event, event.data):
                return ParsedAnswer(answer, reader.state)
    return ParsedAnswer(reader.answer_at_end(), reader.state)


async def _events(
    response: aiohttp.ClientResponse, attempt: TurnAttempt
) -> AsyncGenerator[httpx2.ServerSentEvent]:
    """Yields the events that have data. Only the latest event counts as memory in use."""
    held = 0

    async def pieces() -> AsyncIterator[bytes]:
        nonlocal held
        async for piece in response.content.iter_any():
            held += len(piece)
            await attempt.make_room(len(piece))
            yield piece

    # This response only hands aiohttp's bytes to the library's parser.
    carrier = httpx2.Response(
        response.status,
        headers={"content-type": f"{response.content_type}; charset=utf-8-sig"},
        content=pieces(),
        request=httpx2.Request("POST", "http://agent.invalid"),
    )
    try:
        async for event in httpx2.EventSource(carrier, MAX_ANSWER_BYTES):
            if event.data or event.event != "message":
                yield event
            await attempt.make_room(-held)
            held = 0
    except httpx2.SSEError:
        raise invalid_answer(f"one of its events is over {MAX_ANSWER_BYTES} bytes") from None


class _EventReader:
    """Builds an answer from the events of one stream."""

    def __init__(self, mapping: ShapeMapping, attempt: TurnAttempt) -> None:
        self._mapping = mapping
        self._attempt = attempt
        self._text: str | None = None
        self.state: str | None = None

    def take(self, name: str, data: str) -> AgentAnswer | None:
        """Applies one event, and returns the answer if the event has ended it."""
        if name == "error":
            raise _reported_error()
        if self._mapping.reply_path is None:
            return self._take_usual(name, data)
        if data.strip() == _END_MARK:
            return self.answer_at_end()
        if data:
            self._take_mapped(self._document(data))
        return None

    def answer_at_end(self) -> AgentAnswer:
        """Returns the answer of a stream that has ended without the event `done`."""
        if self._mapping.reply_path is None:
            raise AgentFailed(FailureKind.TASK_FAILED, 'its stream ended without the event "done"')
        return answer_with_text(self._text)

    def _take_usual(self, name: str, data: str) -> AgentAnswer | None:
        match name:
            case "text":
                self._show((self._text or "") + self._text_field(name, data))
            case "status":
                self._attempt.on_status(self._text_field(name, data))
            case "done":
                fields = self._document(data)
                if self._text and isinstance(fields, dict) and "text" not in fields:
                    fields["text"] = self._text
                return usual_answer(fields, self._attempt.request)
            case "message":
                raise invalid_answer(
                    'it sent an event without a name; name it "text", "status" or "done", or set'
                    " replyPath"
                )
        return None

    def _take_mapped(self, document: JsonValue) -> None:
        fields = document if isinstance(document, dict) else {}
        name = fields.get("event") or fields.get("type")
        if name == "error" or fields.get("error"):
            raise _reported_error()
        if (piece := self._mapping.text_in(document)) is not None:
            self._show(piece if name == _REPLACING_EVENT else (self._text or "") + piece)

    def _document(self, data: str) -> JsonValue:
        document = parse_json(data.encode(), "one of its events")
        self.state = self._mapping.state_in(document) or self.state
        return document

    def _text_field(self, name: str, data: str) -> str:
        match self._document(data):
            case {"text": str(text)}:
                return storable(text)
        raise invalid_answer(f'its event "{name}" has no string in the field "text"')

    def _show(self, text: str) -> None:
        self._text = text[:MAX_TEXT_LENGTH]
        self._attempt.on_text(self._text)
        if len(text) > MAX_TEXT_LENGTH:
            raise too_much_text()


def _reported_error() -> AgentFailed:
    return AgentFailed(FailureKind.TASK_FAILED, "its stream reported an error")
