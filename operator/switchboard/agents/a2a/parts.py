"""Reads the text, the data and the files in the parts of a message or an artifact."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from a2a.types import Message, Part
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct, Value

from switchboard.agents.protocol import AnswerFile

Files = dict[str, AnswerFile]
"""Files keyed by their digest, since a task repeats its parts."""

_THOUGHT_MARKS = ("adk_thought", "kagent_thought")
_PARTIAL_MARKS = ("adk_partial", "kagent_partial", "kagent_adk_partial")


def is_marked(metadata: Struct, *keys: str) -> bool:
    """Says whether the metadata sets one of the keys to true."""
    return any(key in metadata.fields and metadata.fields[key].bool_value for key in keys)


def is_partial(metadata: Struct) -> bool:
    """Says whether the metadata marks a chunk of a text that will be sent again as a whole."""
    return is_marked(metadata, *_PARTIAL_MARKS)


def text_in(parts: Iterable[Part], separator: str = "") -> str:
    """Returns the text of the parts, without the model's reasoning."""
    return separator.join(part.text for part in _without_thoughts(parts) if part.HasField("text"))


def text_of(message: Message) -> str:
    """Returns the text of a message, with a line for each part."""
    return text_in(message.parts, "\n")


def files_in(parts: Iterable[Part]) -> Files:
    """Returns the files among the parts."""
    return {
        digest(part.SerializeToString(deterministic=True)): AnswerFile(
            name=part.filename or None,
            content_type=part.media_type or None,
            data=part.raw or None,
            url=part.url or None,
        )
        for part in _without_thoughts(parts)
        if part.WhichOneof("content") in ("raw", "url")
    }


def data_in(parts: Iterable[Part], key: str) -> Any:
    """Returns the value of a key in the first data part that has it, or else None."""
    found = (part.data.struct_value.fields for part in parts)
    return next((as_json(fields[key]) for fields in found if key in fields), None)


def as_json(value: Value | Struct) -> Any:
    """Returns the value as plain JSON, with the keys of its objects in order."""
    return _tidied(MessageToDict(value))


def digest(content: str | bytes) -> str:
    """Returns what is kept of something that only has to be recognised again."""
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def _tidied(value: object) -> object:
    """Undoes what Protocol Buffers do to JSON: they shuffle keys, and turn 3 into 3.0."""
    match value:
        case dict():
            return {key: _tidied(value[key]) for key in sorted(value)}
        case list():
            return [_tidied(item) for item in value]
        case float() if value.is_integer():
            return int(value)
    return value


def _without_thoughts(parts: Iterable[Part]) -> Iterable[Part]:
    return (part for part in parts if not is_marked(part.metadata, *_THOUGHT_MARKS))
