"""Connects to a model for one turn, and reads its streamed responses."""

import importlib
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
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
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings as RequestSettings

from switchboard.agents import api_urls, endpoints, failures
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import SdkTransport
from switchboard.agents.failures import AgentFailed, SettingRejected
from switchboard.agents.model import errors, settings
from switchboard.agents.model.chain import Candidate
from switchboard.agents.model.reply_text import ReasoningStyle, ResponseText
from switchboard.agents.model.request import size
from switchboard.agents.model.silence import SilenceLimit
from switchboard.agents.protocol import TokenBudget
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.journal import Tokens
from switchboard.resources.model_settings import ModelSettings

CHARACTERS_PER_TOKEN = 4
MAX_TOKENS = 10**7
"""No request has this many tokens, so a larger count from a server is not believed."""

_HEADERS = frozenset({"accept", "anthropic-beta", "anthropic-version", "content-type"})
_GREETING = "Hello"
_GREETING_TASK = "Answer with one word."
_REJECTIONS = (FailureKind.REQUEST_REJECTED, FailureKind.TOO_LONG)


@dataclass
class Completer:
    """A model, with the transport that reaches it for one turn."""

    candidate: Candidate
    model: Model
    silence: SilenceLimit
    _vendor: ModuleType
    _transport: SdkTransport

    _sent_max_tokens: bool = False
    """Whether the last request had a limit on output under its older name."""

    _last_wording: str = ""
    """The server's last error. It can quote a message, so it is only searched."""

    @classmethod
    async def of(
        cls, candidate: Candidate, access: NamespaceAccess, silence_seconds: float | None
    ) -> Self:
        """Builds the vendor's client, with the key and the headers of this model alone."""
        spec = candidate.spec
        name, endpoint = spec.name.partition(":")[2], endpoints.of_model(spec)
        if spec.vendor == "anthropic":
            url = api_urls.of_anthropic(endpoint.url)
        else:
            url = api_urls.of_openai(endpoint.url, name)
        credentials = await access.headers(endpoint, url.carry_key)
        transport = SdkTransport(access.session, "the model", url.base, credentials)
        http = httpx2.AsyncClient(
            transport=transport.transport(httpx2),
            trust_env=False,
            event_hooks={"request": [_drop_other_headers, partial(_add_query, url.query)]},
        )
        vendor = importlib.import_module(f"{__package__}.{spec.vendor}")
        model = vendor.model(name, url.base, http)
        return cls(candidate, model, SilenceLimit(silence_seconds), vendor, transport)

    @property
    def settings(self) -> ModelSettings:
        return self.candidate.spec.settings

    def request_settings(
        self, chosen: ModelSettings, *, can_reason: bool = True
    ) -> RequestSettings:
        """Returns settings under the names that this model's server knows."""
        newer_name = self.candidate.state.max_completion_tokens
        self._sent_max_tokens = bool(chosen.max_tokens) and not newer_name
        found: RequestSettings = self._vendor.request_settings(
            chosen, max_completion_tokens=newer_name, can_reason=can_reason
        )
        return found

    async def ask(
        self,
        instructions: str,
        question: str,
        tokens: TokenBudget,
        style: ReasoningStyle | None = None,
    ) -> str:
        """Returns the model's answer to one message, for which it has no tools and no history."""
        text = ResponseText(style or ReasoningStyle(), lambda _: None, question=question)
        chosen = settings.for_task(self.settings)
        await tokens.check()
        async with self._stream(instructions, question, chosen) as stream:
            await self.read(stream, text)
            response = stream.get()
        await tokens.spend(tokens_of(response, len(instructions) + len(question)))
        if failure := errors.of_ending(response, chosen.max_tokens):
            raise failure
        self.candidate.state.outage = None
        return text.finish()

    async def learn_reasoning_style(self, tokens: TokenBudget) -> None:
        """Gets one complete response, which shows whether the model's text begins as reasoning."""
        with suppress(AgentFailed):
            await self.ask(_GREETING_TASK, _GREETING, tokens, self.candidate.state.style)

    async def greet(self) -> None:
        """Fails unless the model begins to answer a request that holds nobody's text."""
        await self._begin_greeting(self.settings)
        self.candidate.state.outage = None

    async def setting_at_fault(self, failure: AgentFailed) -> SettingRejected | None:
        """Finds out whether the server has rejected a request because of the model's settings.

        An error can quote a person's message, so its wording proves nothing. The settings are at
        fault only if the server also rejects a greeting that has them.
        """
        if failure.kind not in _REJECTIONS or not failure.status or not self.settings.to_wire():
            return None
        if not (rejection := await self._rejection_of_greeting(self.settings)):
            return None
        named = settings.named_in(self._last_wording, self.settings)
        if not named and await self._rejection_of_greeting(ModelSettings()):
            return None
        field = f"{self.candidate.field}.settings"
        return SettingRejected(rejection, " or ".join(f"{field}.{it}" for it in named) or field)

    async def read(self, events: AsyncIterable[object], text: ResponseText) -> None:
        """Passes the text of a response's events on, and stops if there is too much of it."""
        async for event in events:
            self.silence.restart()
            match event:
                case PartStartEvent(part=ThinkingPart()):
                    text.note_reasoning()
                case PartStartEvent(part=TextPart(content=piece)):
                    text.begin_part()
                    text.add(piece)
                case PartDeltaEvent(delta=TextPartDelta(content_delta=piece)):
                    text.add(piece)
            if text.is_full:
                raise failures.too_much_text()
        self.silence.stop()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Replaces whatever a request to the model raises with an AgentFailed."""
        with self._transport.translating_errors():
            try:
                yield
            except ModelAPIError as error:
                self._last_wording = errors.wording_of(error)
                failure = errors.of_error(error, self._transport.last_failure)
                if failure.kind is FailureKind.REQUEST_REJECTED and self._must_rename_limit():
                    failure = errors.OutputLimitRenamed(FailureKind.MISCONFIGURED, str(failure))
                raise failure from None

    def _must_rename_limit(self) -> bool:
        has_older_name = self.candidate.spec.vendor == "openai" and self._sent_max_tokens
        return has_older_name and settings.wants_max_completion_tokens(self._last_wording)

    async def _rejection_of_greeting(self, chosen: ModelSettings) -> AgentFailed | None:
        try:
            await self._begin_greeting(chosen)
        except AgentFailed as failure:
            return failure if failure.kind in _REJECTIONS else None
        return None

    async def _begin_greeting(self, chosen: ModelSettings) -> None:
        async with self._stream(_GREETING_TASK, _GREETING, chosen) as stream:
            await anext(aiter(stream), None)

    @asynccontextmanager
    async def _stream(
        self, instructions: str, question: str, chosen: ModelSettings
    ) -> AsyncIterator[StreamedResponse]:
        messages = [ModelRequest.user_text_prompt(question)]
        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(content=instructions)]
        )
        size.require_fit(self.candidate.spec, messages, parameters)
        with self.translating_errors():
            async with self.silence.applying():
                self.silence.restart()
                async with model_request_stream(
                    self.model,
                    messages,
                    model_settings=self.request_settings(chosen),
                    model_request_parameters=parameters,
                    instrument=False,
                ) as stream:
                    yield stream


def tokens_of(response: ModelResponse, request_length: int) -> Tokens:
    """Returns the tokens that a request has used, or an estimate if the server does not say."""
    counts = response.usage.input_tokens, response.usage.output_tokens
    if not any(counts):
        written = len(response.text or "") + sum(len(str(it.args)) for it in response.tool_calls)
        counts = request_length // CHARACTERS_PER_TOKEN + 1, written // CHARACTERS_PER_TOKEN
    return Tokens(*(min(max(count, 0), MAX_TOKENS) for count in counts))


async def _add_query(query: str, request: httpx2.Request) -> None:
    """Adds the query of `baseUrl` as it was written. The SDKs would put the path behind it."""
    if query:
        separator = "&" if request.url.query else "?"
        request.url = httpx2.URL(f"{request.url}{separator}{query}")


async def _drop_other_headers(request: httpx2.Request) -> None:
    """Removes the headers that the SDKs add from the environment, as no setting turns that off."""
    for name in set(request.headers) - _HEADERS:
        del request.headers[name]
