"""Connects to Anthropic's Messages API."""

import anthropic.resources.beta  # noqa: F401 - or the SDK imports it during the first turn
import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider


def headers(key: str) -> dict[str, str]:
    """Returns the headers that carry the API key."""
    return {"X-Api-Key": key}


def model(name: str, url: str, http: httpx2.AsyncClient) -> Model:
    """Returns a model that sends its requests through `http`, whose transport adds the key."""
    client = AsyncAnthropic(
        api_key="unused", base_url=url, http_client=http, max_retries=0, open_telemetry=False
    )
    # Unlike other servers, this API caches a prompt only where the request asks for that.
    caching = AnthropicModelSettings(
        anthropic_cache_instructions=True, anthropic_cache_messages=True
    )
    return AnthropicModel(
        name, provider=AnthropicProvider(anthropic_client=client), settings=caching
    )
