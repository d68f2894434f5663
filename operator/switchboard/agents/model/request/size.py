"""Estimates a request's tokens, for a server that would cut a long request without saying so."""

import json
from collections.abc import Iterator, Sequence

from pydantic_ai.messages import BinaryContent, ModelMessage, ToolCallPart
from pydantic_ai.models import ModelRequestParameters

from switchboard.agents.failures import AgentFailed
from switchboard.domain.conversation.failures import FailureKind
from switchboard.resources.agent import ServedModel

BYTES_PER_TOKEN = 3
"""English has about four. Code, JSON and other scripts have fewer, and too few is the safe side."""

TOKENS_PER_FILE = 1000
TOKENS_PER_MESSAGE = 5
ANSWER_TOKENS = 1024
"""The room that is kept for the answer, unless `maxTokens` says how much it needs."""


def require_fit(
    model: ServedModel, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
) -> None:
    """Fails as a server with a full context does, if the request is over `contextTokens`."""
    if model.context_tokens is None:
        return
    for_answer = min(model.settings.max_tokens or ANSWER_TOKENS, model.context_tokens // 2)
    tokens = sum(map(_tokens, _contents(messages, parameters))) + TOKENS_PER_MESSAGE * len(messages)
    if tokens > model.context_tokens - for_answer:
        message = f"the request has about {tokens} tokens, which is too many for contextTokens"
        raise AgentFailed(FailureKind.TOO_LONG, message)


def _contents(
    messages: Sequence[ModelMessage], parameters: ModelRequestParameters
) -> Iterator[object]:
    yield from (part.content for part in parameters.instruction_parts or ())
    for tool in parameters.function_tools:
        yield json.dumps([tool.name, tool.description, tool.parameters_json_schema])
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            yield f"{part.tool_name} {part.args}"
        else:
            content = getattr(part, "content", "")
            yield from content if isinstance(content, list) else [content]


def _tokens(content: object) -> int:
    if isinstance(content, BinaryContent):
        return TOKENS_PER_FILE
    return len(str(content).encode(errors="replace")) // BYTES_PER_TOKEN + 1
