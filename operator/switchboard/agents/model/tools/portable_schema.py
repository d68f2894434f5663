"""Rewrites a tool's schema so that a server can compile it to a grammar, as llama.cpp does.

llama.cpp refuses the whole request over a pattern without anchors or a property that is `true`.
It drops the grammar of all tools over an escape such as `\\d`, or a bound of 2,000 or more. Such
constraints are described in words instead. Whoever runs the tool still checks them.
"""

import json
import re
from typing import Any

_MAX_BOUND = 1999
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_PLAIN_PATTERN = re.compile(r"\^(?!.*\(\?)[^\\]*\$")
_HOLD_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "allOf", "anyOf", "oneOf")


def portable(schema: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy of the schema that allows at least the same arguments."""
    moved = {key: value for key, value in schema.items() if _is_too_hard(key, value)}
    kept = {key: _value_of(key, value) for key, value in schema.items() if key not in moved}
    if moved:
        note = f"It must fit {json.dumps(moved)}."
        kept["description"] = f"{schema.get('description', '')} {note}".strip()
    return kept


def _value_of(keyword: str, value: object) -> object:
    if isinstance(value, dict) and keyword in _HOLD_NAMED_SCHEMAS:
        return {name: _schemas(each) for name, each in value.items()}
    if isinstance(value, dict) and keyword == "additionalProperties":
        return portable(value)
    return _schemas(value) if keyword in _HOLD_SCHEMAS else value


def _schemas(value: object) -> object:
    if isinstance(value, list):
        return list(map(_schemas, value))
    if isinstance(value, dict):
        return portable(value)
    return {} if value is True else value


def _is_too_hard(keyword: str, value: object) -> bool:
    if keyword == "pattern":
        return not _PLAIN_PATTERN.fullmatch(str(value))
    return keyword in _BOUNDS and isinstance(value, int) and value > _MAX_BOUND
