"""Adapts a model's settings to a request, and finds the settings that a server's refusal names."""

import re
from collections.abc import Mapping

from switchboard.resources.model_settings import ModelSettings

MIN_TASK_TOKENS = 1024

_WIRE_NAMES = {
    "temperature": "temperature",
    "topP": "top_p",
    "maxTokens": "max_(completion_)?tokens",
    "stop": "stop(_sequences)?",
    "seed": "seed",
    "reasoningEffort": "(reasoning_)?effort|thinking",
}
_WANTS_MAX_COMPLETION_TOKENS = re.compile(
    r"use \W?max_completion_tokens"
    r"|(unsupported|unknown|unrecognized)[\w ]{0,30}\W{1,4}max_tokens\b"
    r"|\bmax_tokens\W{1,4}(is )?(not |un)(supported|permitted)",
    re.IGNORECASE,
)


def without_unset(fields: Mapping[str, object]) -> dict[str, object]:
    """Returns the fields whose value is not None."""
    return {name: value for name, value in fields.items() if value is not None}


def for_task(settings: ModelSettings) -> ModelSettings:
    """Returns the settings for a summary or for tags, which limits on replies must not cut."""
    most = settings.max_tokens and max(settings.max_tokens, MIN_TASK_TOKENS)
    return settings.model_copy(update={"stop": None, "max_tokens": most})


def named_in(wording: str, settings: ModelSettings) -> list[str]:
    """Returns the settings that are set and that a server's error mentions, as in a manifest."""
    patterns = {name: _WIRE_NAMES[name] for name in settings.to_wire() if name in _WIRE_NAMES}
    patterns |= {f"extraBody.{key}": re.escape(key) for key in settings.extra_body or ()}
    return [name for name, it in patterns.items() if re.search(rf"\b({it})\b", wording, re.I)]


def wants_max_completion_tokens(wording: str) -> bool:
    """Says whether a server's error refuses the name `max_tokens`, and not merely its value."""
    return bool(_WANTS_MAX_COMPLETION_TOKENS.search(wording))
