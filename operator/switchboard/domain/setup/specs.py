"""Builds a Channel's or an Agent's spec from the text that people type."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from switchboard.resources import crd
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Resource
from switchboard_adapter.contract.declaration import Declaration

Json = dict[str, Any]


def channel_spec(
    provider: Declaration, name: str, *, agent: str, secret: str | None, given: Json, old: Json
) -> Json:
    """Returns a Channel's spec, in which the `given` fields replace the `old` ones.

    Unless another Secret is named, the Channel uses the Secret of its own name.
    """
    kept = {key: value for key, value in old.items() if key != "enabled"}
    spec = {"provider": provider.name, "agentRef": {}, "secretRef": {"name": name}}
    spec = merged(spec | kept, given) | {"agentRef": {"name": agent}}
    return spec | {"secretRef": {"name": secret}} if secret else spec


def setting(resource: type[Resource], path: Sequence[str], text: str) -> Json:
    """Returns a part of a spec that has only the field at `path`."""
    schema = spec_schema(resource)
    for step in path:
        schema = schema.get("properties", {}).get(step) or schema.get("additionalProperties", {})
    value = _typed(schema, text.strip())
    for step in reversed(path[1:]):
        value = {step: value}
    return {path[0]: value}


def unquoted(answer: str) -> str:
    """Removes quotes, since a setting's description is written for YAML and may ask for them."""
    is_quoted = len(answer) > 1 and answer[0] == answer[-1] and answer[0] in "\"'"
    return answer[1:-1] if is_quoted else answer


def missing(provider: Declaration, spec: Json) -> dict[str, str]:
    """Returns the required settings that have no value yet, each with its description."""
    schema, given = provider_schema(provider), spec.get(provider.block, {})
    return {
        key: schema["properties"][key]["description"]
        for key in schema.get("required", ())
        if isinstance(given, dict) and key not in given
    }


def merged(base: Json, over: Json) -> Json:
    """Merges two mappings at every depth. Where both have a value, `over` wins."""
    both = {
        key: merged(base[key], value)
        for key, value in over.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | over | both


@cache
def spec_schema(resource: type[Resource]) -> Json:
    return dict(crd.schema(resource)["properties"]["spec"])


def provider_schema(provider: Declaration) -> Json:
    """Returns the schema of the provider's block in a Channel's spec."""
    return dict(spec_schema(Channel)["properties"][provider.block])


def _typed(schema: Json, text: str) -> Any:
    """Converts text to the field's type. Text that does not fit is left for validation."""
    match schema:
        case {"enum": choices}:
            return next((each for each in choices if each.lower() == text.lower()), text)
        case {"type": "string"}:
            return text
        case {"type": "array", "items": {"type": "string"}} if not text.startswith("["):
            return [item.strip() for item in text.split(",") if item.strip()]
        case {"type": "boolean"}:
            return {"true": True, "false": False}.get(text.lower(), text)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
