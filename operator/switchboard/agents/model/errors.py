"""Gives each error of a model's server, and each unusable response, its kind of failure.

Servers agree on no codes for a full context or for what a model lacks, so those are known by
their wording. The wording is only searched, and is never passed on.
"""

import re

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelResponse

from switchboard.agents import failures
from switchboard.agents.failures import AgentFailed
from switchboard.domain.conversation.failures import FailureKind

_KINDS: dict[type[exceptions.ModelAPIError], FailureKind] = {
    exceptions.ModelContextWindowExceededError: FailureKind.TOO_LONG,
    exceptions.ModelQuotaExceededError: FailureKind.QUOTA_EXHAUSTED,
    exceptions.ModelAuthenticationError: FailureKind.KEY_REJECTED,
    exceptions.ModelNotFoundError: FailureKind.MODEL_NOT_FOUND,
    exceptions.ModelRateLimitError: FailureKind.RATE_LIMITED,
    exceptions.ModelEmptyResponseError: FailureKind.UNAVAILABLE,
    exceptions.ModelServerError: FailureKind.UNAVAILABLE,
    exceptions.ModelUnavailableError: FailureKind.UNAVAILABLE,
}

_SHORT_ANSWER_TOKENS = 1000
_SEARCHED_LENGTH = 2000
_CONTEXT_IS_FULL = re.compile(
    r"context[ _](size|length|window)|prompt is too long|maximum model length"
    r"|request too large|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_NO_TOOL_SUPPORT = re.compile(
    r"supports? tool|enable-auto-tool-choice|tools param requires"
    r"|(tools?|function).?(use|choice|calling)?\W{1,3}(is |are )?(not |un)supported",
    re.IGNORECASE,
)
_NO_MEDIA_SUPPORT = re.compile(r"(image|audio) input is not supported")
"""llama.cpp says this with the status 500, which would otherwise count as an outage."""

_FILTERED = re.compile(r"content_(filter|policy)")


class ToolsRejected(AgentFailed):
    """The server has said that the model cannot use tools."""


class ContextFilled(AgentFailed):
    """An answer was cut off so early that the request has probably left it no room."""


class OutputLimitRenamed(AgentFailed):
    """The server has refused the name `max_tokens`."""


def wording_of(error: exceptions.ModelAPIError) -> str:
    """Returns the start of a server's error, which is only to be searched."""
    return str(error.body or error.message)[:_SEARCHED_LENGTH]


def of_error(error: exceptions.ModelAPIError, of_transport: AgentFailed | None) -> AgentFailed:
    """Returns the failure for an error that came as an HTTP status or inside a stream."""
    if of_transport and not of_transport.status:
        return of_transport
    status = of_transport.status if of_transport else None
    codes = failures.error_codes(
        {"type": error.provider_error_type, "code": error.provider_error_code}
    )
    message = f"{of_transport or f'the model failed with {type(error).__name__}'}{codes}"
    wording = wording_of(error)
    if _NO_TOOL_SUPPORT.search(wording):
        return ToolsRejected(FailureKind.REQUEST_REJECTED, message, status=status)
    kind = next((kind for cls, kind in _KINDS.items() if isinstance(error, cls)), None)
    if _CONTEXT_IS_FULL.search(wording):
        kind = FailureKind.TOO_LONG
    elif _NO_MEDIA_SUPPORT.search(wording):
        kind = FailureKind.REQUEST_REJECTED
    elif _FILTERED.search(codes):
        kind = FailureKind.REFUSED
    elif kind is None and status == 404:
        kind = FailureKind.MODEL_NOT_FOUND
    elif kind is None:
        is_rejection = isinstance(error, exceptions.ModelRequestRejectedError)
        inferred = FailureKind.REQUEST_REJECTED if is_rejection else FailureKind.INVALID_ANSWER
        kind = of_transport.kind if of_transport else inferred
    retry_after = (of_transport and of_transport.retry_after) or error.retry_after
    return AgentFailed(kind, message, status=status, retry_after=retry_after)


def of_ending(response: ModelResponse, max_tokens: int | None) -> AgentFailed | None:
    """Returns the failure for a response that did not end in an orderly way."""
    details = response.provider_details or {}
    if response.finish_reason == "content_filter" or details.get("refusal"):
        return AgentFailed(FailureKind.REFUSED, "the model or its content filter refused")
    if response.finish_reason == "length":
        usage = response.usage
        expected = min(_SHORT_ANSWER_TOKENS, max_tokens or _SHORT_ANSWER_TOKENS)
        is_early = usage.output_tokens < min(usage.input_tokens // 4, expected)
        failure = ContextFilled if is_early else AgentFailed
        return failure(FailureKind.OUTPUT_LIMIT, "the model reached its limit on output")
    # pydantic-ai takes a stream that merely stops for one that is complete.
    if response.finish_reason == "error" or "finish_reason" not in details:
        return failures.unavailable("the model's answer broke off")
    return None
