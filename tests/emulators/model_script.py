"""What the model emulator is asked and what it answers, in neither vendor's terms."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from jsonschema import Draft202012Validator, SchemaError

IMAGES = ("image/gif", "image/jpeg", "image/png", "image/webp")
PDF = ("application/pdf",)

_TIME = re.compile(r"^\[\w+day \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\] ", re.MULTILINE)


class Invalid(Exception):
    """The vendor would answer HTTP 400."""


class Broken(Enum):
    """How a stream goes wrong after the parts before it."""

    DISCONNECTED = auto()
    OVERLOADED = auto()
    UNFINISHED = auto()
    STALLED = auto()


class Ending(Enum):
    """Why a complete stream has ended, if the model did not simply finish."""

    LENGTH = auto()
    FILTERED = auto()


@dataclass(frozen=True)
class Reasoning:
    """Reasoning that the server sends apart from the text."""

    text: str


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str


def call(name, raw=None, /, **arguments):
    """A tool call. `raw` is sent in place of the arguments' JSON."""
    return Call(name, json.dumps(arguments) if raw is None else raw)


@dataclass(frozen=True, kw_only=True)
class Asked:
    system: str

    messages: list
    """(role, text) pairs. A role is user, assistant or tool. Only `body` has their times."""

    files: list
    """(content type, bytes) pairs."""

    schemas: dict
    """The JSON Schema of each tool that was offered."""

    headers: dict
    body: dict

    def __post_init__(self):
        self.messages[:] = [(role, _TIME.sub("", text)) for role, text in self.messages]
        require(self.body["model"] and self.body.get("stream"), "only streaming is emulated")
        require(self.messages and self.messages[0][0] == "user", "the user speaks first")
        for name, schema in self.schemas.items():
            require_tool_name(name)
            _require_schema(json.dumps(schema))
        require(len(self.schemas) == len(self.body.get("tools", ())), "tool names must differ")

    @property
    def tools(self):
        return sorted(self.schemas)

    @property
    def text(self):
        """What the user said last."""
        return [text for role, text in self.messages if role == "user"][-1]

    @property
    def results(self):
        """What the calls of the model's last response returned. Empty at the start of a turn."""
        last = max(n for n, (role, _) in enumerate(self.messages) if role != "tool")
        return [text for _, text in self.messages[last + 1 :]]


def require(condition, fault):
    if not condition:
        raise Invalid(fault)


def require_tool_name(name):
    require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), "a tool's name is not valid")


@cache
def _require_schema(written):
    schema = json.loads(written, object_hook=_require_items)
    require(schema["type"] == "object" and "properties" in schema, "a tool takes an object")
    require(not {"oneOf", "anyOf", "allOf", "enum", "not"} & schema.keys(), "not at the top level")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError:
        raise Invalid("the schema must match draft 2020-12") from None


def _require_items(schema):
    require(schema.get("type") != "array" or "items" in schema, "array schema missing items")
    return schema


def text_of(content):
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def file_of(content_type, data, *, allowed):
    require(content_type in allowed, "unsupported media type")
    return content_type, b64decode(data, validate=True)


def words(text):
    return re.findall(r"\S+\s*|\s+", text)


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]
