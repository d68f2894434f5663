"""Connects to Anthropic's Messages API."""

import anthropic.resources.beta  # noqa: F401 - or the SDK imports it during the first turn
import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.profiles.anthropic import AnthropicModelProfile
from pydantic_ai.providers.anthropic import AnthropicProvider

from switchboard.agents.model.settings import without_unset
from switchboard.resources.model_settings import ModelSettings

_SAMPLING_FIELDS = frozenset({"temperature", "top_p", "top_k"})
_LAST_VERSION_WITH_SAMPLING = "2023-06-01"

# pydantic-ai would silently drop the settings that it expects a model to refuse.
_SEND_EVERY_SETTING = AnthropicModelProfile(
    anthropic_disallows_sampling_settings=False,
    anthropic_disallows_temperature_with_top_p=False,
    anthropic_restricts_sampling_with_thinking=False,
)


def model(name: str, url: str, http: httpx2.AsyncClient) -> Model:
    """Returns a model that sends its requests through `http`, whose transport adds the key."""
    client = AsyncAnthropic(
        api_key="unused", base_url=url, http_client=http, max_retries=0, open_telemetry=False
    )
    # Unlike other servers, this API caches a prompt only where the request asks for that.
    caching = AnthropicModelSettings(
        anthropic_cache_instructions=True, anthropic_cache_messages=True
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(name, provider=provider, settings=caching, profile=_SEND_EVERY_SETTING)


def request_settings(
    settings: ModelSettings, *, max_completion_tokens: bool, can_reason: bool
) -> AnthropicModelSettings:
    """Returns the settings of one request. This API has only one name for the limit on output.

    With thinking, it wants its own signed reasoning before each tool call of the turn. So a turn
    that another model has begun goes on without thinking.
    """
    body = without_unset(
        {"temperature": settings.temperature, "top_p": settings.top_p, "seed": settings.seed}
    ) | (settings.extra_body or {})
    found = AnthropicModelSettings(extra_body=body)
    if _SAMPLING_FIELDS & body.keys():
        found["extra_headers"] = {"anthropic-version": _LAST_VERSION_WITH_SAMPLING}
    if settings.max_tokens:
        found["max_tokens"] = settings.max_tokens
    if settings.stop:
        found["stop_sequences"] = list(settings.stop)
    if not can_reason:
        body.pop("thinking", None)
    elif effort := settings.reasoning_effort:
        found["thinking"] = False if effort == "none" else effort
    return found
