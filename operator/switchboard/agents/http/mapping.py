"""Translates between the `http` protocol and an agent that has shapes of its own."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from pydantic import JsonValue
from pydantic.alias_generators import to_camel

from switchboard.agents.failures import InvalidMapping, invalid_answer
from switchboard.agents.protocol import AgentRequest
from switchboard.domain.conversation.files import MissingFile, NamedFile
from switchboard.domain.conversation.messages import Author
from switchboard.resources.endpoint import HttpEndpoint
from switchboard_adapter.contract.model import Model, storable

MAX_PLACEHOLDERS = 64
MAX_BODY_DEPTH = 32
MAX_STATE_LENGTH = 1024

STATE = "state"
ATTACHMENTS = "attachments"

_NO_FILES = "I take no files"


def _wire_names(model: type[Model]) -> list[str]:
    fields = model.model_fields.items()
    return [field.alias or to_camel(name) for name, field in fields if not field.exclude]


PLACEHOLDERS = frozenset(
    {*_wire_names(AgentRequest), *(f"sender.{name}" for name in _wire_names(Author)), STATE}
)

_LARGE_FIELDS = (ATTACHMENTS, "history")
"""Each may be used once, so that a request is never much larger than the usual request."""

# The first alternative is the escape for a literal "${".
_PLACEHOLDER = re.compile(r"\$\$\{|\$\{(?P<name>[^}]*)(?P<end>\}?)")

# All tenants share the dispatcher. With other functions or with a multiselect, a short expression
# could build a result of any size.
_FUNCTIONS = ("contains", "ends_with", "length", "not_null", "starts_with", "to_string", "type")
_MULTISELECTS = ("multi_select_dict", "multi_select_list")


@dataclass(frozen=True, kw_only=True)
class ShapeMapping:
    """An Agent's `body`, `replyPath` and `statePath`, after they have been checked."""

    body: Mapping[str, Any] | None
    placeholders: frozenset[str]
    reply_path: ParsedResult | None
    state_path: ParsedResult | None

    @classmethod
    def of(cls, spec: HttpEndpoint) -> Self:
        """Returns the mapping of a spec, or raises InvalidMapping."""
        names = list(_placeholders_in(spec.body, depth=0))
        if len(names) > MAX_PLACEHOLDERS:
            raise InvalidMapping(f"body has over {MAX_PLACEHOLDERS} placeholders; remove some")
        if repeated := next((name for name in _LARGE_FIELDS if names.count(name) > 1), None):
            raise InvalidMapping(f"body has ${{{repeated}}} twice; use it only once")
        if (STATE in names) != (spec.state_path is not None):
            raise InvalidMapping("statePath and ${state} in the body go together; add the other")
        return cls(
            body=spec.body,
            placeholders=frozenset(names),
            reply_path=_compiled("replyPath", spec.reply_path),
            state_path=_compiled("statePath", spec.state_path),
        )

    def unseen(self, files: Iterable[NamedFile]) -> tuple[MissingFile, ...]:
        """Returns those of a message's files that the request leaves out."""
        if self.body is None or ATTACHMENTS in self.placeholders:
            return ()
        return tuple(MissingFile.of(it.name, it.content_type, error=_NO_FILES) for it in files)

    def filled_body(self, request: AgentRequest, state: str) -> object:
        """Returns the body with the request's values in place of the placeholders."""
        used = {name.partition(".")[0] for name in self.placeholders}
        fields = {name for name in AgentRequest.model_fields if to_camel(name) in used}
        values = request.model_dump(mode="json", include=fields)
        sender = {f"sender.{name}": value for name, value in values.get("sender", {}).items()}
        usual: dict[str, JsonValue] = {"sender.unverified": False, STATE: state}
        return _filled(self.body, usual | values | sender)

    def text_in(self, document: JsonValue) -> str | None:
        """Returns the text that `replyPath` finds, if any. Several texts become paragraphs."""
        found = _search(self.reply_path, document, "replyPath")
        texts = [_as_text(each) for each in (found if isinstance(found, list) else [found])]
        if texts and all(text is not None for text in texts):
            return storable("\n\n".join(filter(None, texts)))
        return None

    def state_in(self, document: JsonValue) -> str | None:
        """Returns the value that `statePath` finds, if any."""
        state = _as_text(_search(self.state_path, document, "statePath"))
        if state and len(state) > MAX_STATE_LENGTH:
            raise invalid_answer(f"statePath finds over {MAX_STATE_LENGTH} characters")
        return storable(state) if state else None


def _placeholders_in(node: object, depth: int) -> Iterator[str]:
    if depth > MAX_BODY_DEPTH:
        raise InvalidMapping(f"body has over {MAX_BODY_DEPTH} levels of nesting; flatten it")
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _placeholders_in(child, depth + 1)
    elif isinstance(node, str):
        found = (each for each in _PLACEHOLDER.finditer(node) if each["name"] is not None)
        yield from map(_name_of, found)


def _name_of(placeholder: re.Match[str]) -> str:
    if not placeholder["end"]:
        raise InvalidMapping("body has a ${ without its }; for a literal ${, write $${")
    if (name := placeholder["name"].strip()) not in PLACEHOLDERS:
        known = ", ".join(sorted(PLACEHOLDERS))
        raise InvalidMapping(f"body has the unknown placeholder ${{{name[:64]}}}; use {known}")
    return name


def _filled(node: object, values: Mapping[str, JsonValue]) -> object:
    """Fills in a tree. A placeholder that is a whole string keeps the type of its value."""

    def as_part_of_string(found: re.Match[str]) -> str:
        if found["name"] is None:
            return "${"
        value = values.get(found["name"].strip())
        if value is None or isinstance(value, str):
            return value or ""
        return json.dumps(value, ensure_ascii=False)

    if isinstance(node, dict):
        return {key: _filled(child, values) for key, child in node.items()}
    if isinstance(node, list):
        return [_filled(child, values) for child in node]
    if not isinstance(node, str):
        return node
    if (whole := _PLACEHOLDER.fullmatch(node)) and whole["name"] is not None:
        return values.get(whole["name"].strip())
    return _PLACEHOLDER.sub(as_part_of_string, node)


def _compiled(field: str, expression: str | None) -> ParsedResult | None:
    if expression is None:
        return None
    try:
        compiled = jmespath.compile(expression)
    except (JMESPathError, RecursionError):
        raise InvalidMapping(
            f"{field} is not JMESPath; write it like answer, data.text or [0].output"
        ) from None
    nodes: list[Any] = [compiled.parsed]
    while nodes:
        node = nodes.pop()
        is_call = node["type"] == "function_expression"
        if node["type"] in _MULTISELECTS or (is_call and node["value"] not in _FUNCTIONS):
            raise InvalidMapping(
                f"{field} may only select from the answer; use no multiselect, and no function"
                f" but {', '.join(_FUNCTIONS)}"
            )
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    return compiled


def _search(path: ParsedResult | None, document: JsonValue, field: str) -> object:
    try:
        return path.search(document) if path else None
    except (JMESPathError, TypeError, ValueError) as error:  # Its text quotes the answer.
        raise invalid_answer(f"{field} does not fit its answer ({type(error).__name__})") from None


def _as_text(value: object) -> str | None:
    is_text = isinstance(value, str | int | float) and not isinstance(value, bool)
    return str(value) if is_text else None
