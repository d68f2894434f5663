"""Rewrites the schema of a tool's arguments in a form that model servers accept.

A server refuses the whole request over one schema, which would cost the model all its tools. A
rewritten schema may allow more than the original, because the tool itself checks its arguments.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator, SchemaError
from referencing.jsonschema import DRAFT202012

Schema = dict[str, Any]

_COMBINATORS = ("allOf", "anyOf", "oneOf")
_NOT_AT_TOP = (*_COMBINATORS, "not", "enum", "const", "$ref")

_MAX_BOUND = 1999
_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems")
_PLAIN_PATTERN = re.compile(r"\^(?!.*\(\?)[^\\]*\$")
_HOLD_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_HOLD_SCHEMAS = ("items", "prefixItems", "allOf", "anyOf", "oneOf")


def acceptable(schema: Schema) -> Schema:
    """Returns a valid schema of a plain object, in which each array says what its items are."""
    rewritten: Schema = json.loads(_acceptable(json.dumps(schema)))
    return rewritten


@lru_cache(maxsize=1024)
def _acceptable(written: str) -> str:
    """Is cached, because each turn lists the same tools, and checking one takes milliseconds."""
    schema = json.loads(written)
    if not _is_valid(schema):
        return json.dumps(_in_words(schema))
    for each in _subschemas(schema):
        kind = each.get("type")
        if kind == "array" or (isinstance(kind, list) and "array" in kind):
            each.setdefault("items", {})
    flat = _with_plain_top(schema)
    return json.dumps(flat if _references_resolve(flat) else _in_words(schema))


def _is_valid(schema: Schema) -> bool:
    try:
        Draft202012Validator.check_schema(schema)
    except (SchemaError, RecursionError):
        return False
    return _references_resolve(schema)


def _references_resolve(schema: Schema) -> bool:
    references = (each["$ref"] for each in _subschemas(schema) if "$ref" in each)
    return all(_target(schema, reference) is not None for reference in references)


def _subschemas(schema: object) -> Iterator[Schema]:
    if isinstance(schema, dict):
        yield schema
        for inner in DRAFT202012.subresources_of(schema):
            yield from _subschemas(inner)


def _target(root: Schema, reference: str) -> object:
    """Returns the part of the schema to which a reference points, or None. It fetches nothing."""
    start, *steps = unquote(reference).split("/")
    found: object = root if start == "#" else None
    for step in steps:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        name = step.replace("~1", "/").replace("~0", "~")
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _with_plain_top(schema: Schema) -> Schema:
    """Offers the properties of all the alternatives at the top, and describes their conditions."""
    flat = {key: value for key, value in schema.items() if key not in _NOT_AT_TOP}
    variants: dict[str, list[object]] = {}
    required: list[str] = []
    for branch, always_applies in _branches(schema, schema, True, set()):
        required += branch.get("required", ()) if always_applies else ()
        for name, variant in branch.get("properties", {}).items():
            if variant not in variants.setdefault(name, []):
                variants[name].append(variant)
    properties = {name: it[0] if len(it) == 1 else {"anyOf": it} for name, it in variants.items()}
    flat |= {"type": "object", "properties": properties | schema.get("properties", {})}
    if required:
        flat["required"] = list(dict.fromkeys(required))
    if conditions := {key: schema[key] for key in ("anyOf", "oneOf", "not") if key in schema}:
        note = f"The arguments must also fit this JSON Schema: {json.dumps(conditions)}"
        flat["description"] = _described(schema, note)
    return flat


def _branches(
    root: Schema, schema: object, always_applies: bool, seen: set[int]
) -> Iterator[tuple[Schema, bool]]:
    """Yields each schema that describes the arguments as a whole, and whether it always applies."""
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    yield schema, always_applies
    if "$ref" in schema:
        yield from _branches(root, _target(root, schema["$ref"]), always_applies, seen)
    for key in _COMBINATORS:
        for branch in schema.get(key, ()):
            yield from _branches(root, branch, always_applies and key == "allOf", seen)


def _in_words(schema: Schema) -> Schema:
    """Returns a schema that names the arguments, and only quotes what the original says of them."""
    named = schema.get("properties")
    return {
        "type": "object",
        "description": f"The arguments must fit this JSON Schema: {json.dumps(schema)}",
        "properties": {name: {} for name in named} if isinstance(named, dict) else {},
    }


def compilable(schema: Schema) -> Schema:
    r"""Returns a copy that a server can compile to a grammar, with hard constraints put in words.

    llama.cpp refuses the whole request over a pattern without anchors or a property that is `true`.
    It drops the grammar of all tools over an escape such as `\d`, or a bound of 2,000 or more.
    """
    moved = {key: value for key, value in schema.items() if _is_too_hard(key, value)}
    kept = {key: _value_of(key, value) for key, value in schema.items() if key not in moved}
    if moved:
        kept["description"] = _described(schema, f"It must fit {json.dumps(moved)}.")
    return kept


def _value_of(keyword: str, value: object) -> object:
    if isinstance(value, dict) and keyword in _HOLD_NAMED_SCHEMAS:
        return {name: _schemas(each) for name, each in value.items()}
    if isinstance(value, dict) and keyword == "additionalProperties":
        return compilable(value)
    return _schemas(value) if keyword in _HOLD_SCHEMAS else value


def _schemas(value: object) -> object:
    if isinstance(value, list):
        return list(map(_schemas, value))
    if isinstance(value, dict):
        return compilable(value)
    return {} if value is True else value


def _is_too_hard(keyword: str, value: object) -> bool:
    if keyword == "pattern":
        return not _PLAIN_PATTERN.fullmatch(str(value))
    return keyword in _BOUNDS and isinstance(value, int) and value > _MAX_BOUND


def _described(schema: Schema, note: str) -> str:
    return f"{schema.get('description', '')} {note}".strip()
