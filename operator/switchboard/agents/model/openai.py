"""Connects to OpenAI's chat completions API, which Azure, gateways, Ollama and vLLM also offer."""

from collections.abc import AsyncIterator

import httpx2
import openai.resources.chat  # noqa: F401 - or the SDK imports it during the first turn
from openai import AsyncOpenAI
from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDelta
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIChatModelSettings,
    OpenAIStreamedResponse,
)
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from switchboard.agents.model.settings import without_unset
from switchboard.resources.model_settings import ModelSettings


class _Stream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        """Gives each choice a delta, or pydantic-ai would skip its `finish_reason`.

        Azure's asynchronous content filter ends a response with a choice that has no delta.
        """
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                choice.delta = choice.delta or ChoiceDelta()
            yield chunk


class _ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream


def model(name: str, url: str, http: httpx2.AsyncClient) -> Model:
    """Returns a model that sends its requests through `http`, whose transport adds the key."""
    client = AsyncOpenAI(api_key="unused", base_url=url, http_client=http, max_retries=0)
    if client.base_url.host == "api.openai.com":
        provider = OpenAIProvider(openai_client=client)
        return _ChatModel(name, provider=provider, settings=_defaults_for_tools(name))
    return _ChatModel(name, provider=OpenAICompatibleProvider("other", openai_client=client))


def _defaults_for_tools(name: str) -> OpenAIChatModelSettings:
    """Turns reasoning off for those of OpenAI's models that would otherwise take no tools here."""
    profile = OpenAIProvider.model_profile(name) or {}
    must = profile.get("openai_chat_function_tools_require_reasoning_off")
    can = profile.get("openai_supports_reasoning_effort_none")
    return {"openai_reasoning_effort": "none"} if must and can else {}


def request_settings(
    settings: ModelSettings, *, max_completion_tokens: bool, can_reason: bool
) -> OpenAIChatModelSettings:
    """Returns the settings of one request. This API can reason after any model's tool calls.

    They go in the extra body, because pydantic-ai drops those that it expects a model to refuse.
    """
    body = {
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "max_completion_tokens" if max_completion_tokens else "max_tokens": settings.max_tokens,
        "stop": settings.stop or None,
        "seed": settings.seed,
    }
    found = OpenAIChatModelSettings(extra_body=without_unset(body) | (settings.extra_body or {}))
    if settings.reasoning_effort:
        found["openai_reasoning_effort"] = settings.reasoning_effort
    return found
