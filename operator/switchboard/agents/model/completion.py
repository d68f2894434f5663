"""Connects to a model for one turn, and reads its streamed responses."""

import importlib
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import genai_prices.data  # noqa: F401 - or pydantic-ai imports it during the first turn
import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.messages import (
    InstructionPart,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
)
from pydantic_ai.models import Model, ModelRequestParameters

from switchboard.agents import endpoints
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import SdkTransport
from switchboard.agents.failures import AgentFailed
from switchboard.agents.model import errors
from switchboard.agents.model.reply_text import ReasoningStyle, ResponseText
from switchboard.agents.protocol import TokenBudget
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.journal import Tokens
from switchboard.resources.agent import LanguageModel
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH

CHARACTERS_PER_TOKEN = 4
MAX_TOKENS = 10**7
"""No request has this many tokens, so a larger count from a server is not believed."""

_HEADERS = frozenset({"accept", "anthropic-beta", "anthropic-version", "content-type"})


@dataclass(frozen=True)
class Completer:
    """A model, with the transport that reaches it for one turn."""

    model: Model
    sdk_transport: SdkTransport

    @classmethod
    async def of(cls, spec: LanguageModel, access: NamespaceAccess) -> Self:
        """Builds the vendor's client, with the key from the Agent's Secret."""
        vendor_name, _, name = spec.name.partition(":")
        vendor = importlib.import_module(f"{__package__}.{vendor_name}")
        endpoint = endpoints.of_model(spec)
        credentials = await access.headers(endpoint, vendor.headers)
        sdk_transport = SdkTransport(access.session, "the model", endpoint.url, credentials)
        http = httpx2.AsyncClient(
            transport=sdk_transport.transport(httpx2),
            trust_env=False,
            event_hooks={"request": [_drop_other_headers]},
        )
        return cls(vendor.model(name, endpoint.url, http), sdk_transport)

    async def ask(self, instructions: str, question: str, tokens: TokenBudget) -> str:
        """Returns the model's answer to one message, for which it has no tools and no history."""
        messages = [ModelRequest.user_text_prompt(question)]
        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(content=instructions)]
        )
        text = ResponseText(ReasoningStyle(), lambda _: None, question=question)
        await tokens.check()
        with self.translating_errors():
            async with model_request_stream(
                self.model, messages, model_request_parameters=parameters, instrument=False
            ) as stream:
                await read(stream, text)
                response = stream.get()
        await tokens.spend(tokens_of(response, len(instructions) + len(question)))
        if failure := errors.of_ending(response):
            raise failure
        return text.finish()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Replaces whatever a request to the model raises with an AgentFailed."""
        with self.sdk_transport.translating_errors():
            try:
                yield
            except ModelAPIError as error:
                raise errors.of_error(error, self.sdk_transport.last_failure) from None


async def read(events: AsyncIterable[object], text: ResponseText) -> None:
    """Passes the text of a response's events on, and stops if there is too much of it."""
    async for event in events:
        match event:
            case PartStartEvent(part=ThinkingPart()):
                text.note_reasoning()
            case PartStartEvent(part=TextPart(content=piece)):
                text.begin_part()
                text.add(piece)
            case PartDeltaEvent(delta=TextPartDelta(content_delta=piece)):
                text.add(piece)
        if text.is_full:
            raise too_much_text()


def too_much_text() -> AgentFailed:
    """Returns the failure for a reply that is longer than a message may be."""
    return AgentFailed(FailureKind.OUTPUT_LIMIT, f"it wrote over {MAX_TEXT_LENGTH} characters")


def tokens_of(response: ModelResponse, request_length: int) -> Tokens:
    """Returns the tokens that a request has used, or an estimate if the server does not say."""
    counts = response.usage.input_tokens, response.usage.output_tokens
    if not any(counts):
        written = len(response.text or "") + sum(len(str(it.args)) for it in response.tool_calls)
        counts = request_length // CHARACTERS_PER_TOKEN + 1, written // CHARACTERS_PER_TOKEN
    return Tokens(*(min(max(count, 0), MAX_TOKENS) for count in counts))


async def _drop_other_headers(request: httpx2.Request) -> None:
    """Removes the headers that the SDKs add from the environment, as no setting turns that off."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]
