"""Connects to OpenAI's chat completions API, which Ollama and vLLM also offer."""

import httpx2
import openai.resources.chat  # noqa: F401 - or the SDK imports it during the first turn
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from switchboard.agents.egress.namespace_access import bearer


def headers(key: str) -> dict[str, str]:
    """Returns the headers that carry the API key."""
    return bearer(key)


def model(name: str, url: str, http: httpx2.AsyncClient) -> Model:
    """Returns a model that sends its requests through `http`, whose transport adds the key."""
    client = AsyncOpenAI(api_key="unused", base_url=url, http_client=http, max_retries=0)
    if client.base_url.host == "api.openai.com":
        return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))
    return OpenAIChatModel(name, provider=OpenAICompatibleProvider("other", openai_client=client))
