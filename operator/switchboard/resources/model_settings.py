"""Defines the settings that an Agent sends to a language model with each request."""

import json
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue, WithJsonSchema

from switchboard.resources.schema import INT64
from switchboard_adapter.contract.model import Model

MAX_EXTRA_BODY_LENGTH = 16_384

_RESERVED_FIELDS = frozenset(
    {
        *("model", "messages", "system", "n", "stream", "stream_options"),
        *("tools", "tool_choice", "functions", "function_call"),
    }
)
"""The fields of a request that hold the conversation or decide the shape of the response."""


def _can_be_added(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if reserved := sorted(_RESERVED_FIELDS & body.keys()):
        raise ValueError(f"has {', '.join(reserved)}, which only Switchboard may set; remove that")
    if len(json.dumps(body, allow_nan=False)) > MAX_EXTRA_BODY_LENGTH:
        raise ValueError(f"has over {MAX_EXTRA_BODY_LENGTH} characters as JSON; shorten it")
    return body


ExtraBody = Annotated[
    dict[str, JsonValue],
    AfterValidator(_can_be_added),
    WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True}),
]
StopSequences = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=256)], ...], Field(max_length=16)
]


class ModelSettings(Model):
    """How a model writes. The server's own default applies to each setting that is unset."""

    temperature: float | None = Field(default=None, ge=0, le=2)
    """How much the model's choice of words varies. Anthropic's API takes at most 1."""

    top_p: float | None = Field(default=None, ge=0, le=1)
    """The share of the most likely tokens from which the model chooses."""

    max_tokens: int | None = Field(default=None, ge=1, le=10_000_000)
    """The most tokens in one response, including its reasoning."""

    stop: StopSequences | None = None
    """The texts at which the model stops writing."""

    seed: Annotated[int, INT64] | None = None
    """Makes responses repeatable, as far as the server can. Anthropic's API has no seed."""

    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
    """How much a reasoning model thinks before it answers."""

    extra_body: ExtraBody | None = None
    """Further fields for the JSON of each request, under the names that the server knows."""
