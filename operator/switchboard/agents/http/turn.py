"""Posts a turn to an `http` agent, and reads its answer in whichever form that comes."""

from contextlib import suppress
from http import HTTPStatus
from io import BytesIO

import aiohttp
from pydantic_core import from_json, to_json

from switchboard.agents import failures, libraries
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.failures import AgentFailed
from switchboard.agents.http import answer
from switchboard.agents.http.answer import ParsedAnswer
from switchboard.agents.http.mapping import ShapeMapping
from switchboard.agents.protocol import AgentAnswer, AgentReply, TurnAttempt
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.journal import agent_state_step
from switchboard.resources.endpoint import HttpEndpoint

_HEADERS = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
_MAX_ERROR_BYTES = 2**14

_STATE_IS_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)

_RUN_HAS_FAILED = (HTTPStatus.INTERNAL_SERVER_ERROR, HTTPStatus.GATEWAY_TIMEOUT)
"""After these statuses the agent has probably acted, which it has not after 502 or 503."""


async def ask(
    agent: str, spec: HttpEndpoint, access: NamespaceAccess, attempt: TurnAttempt
) -> AgentReply:
    """Posts the request as JSON and returns the reply. Redirects are not followed."""
    mapping = ShapeMapping.of(spec)
    state = (attempt.state or "") if mapping.state_path else ""
    try:
        parsed = await _post(spec, mapping, access, attempt, state)
    except AgentFailed as failure:
        if not (state and failure.status in _STATE_IS_GONE):
            raise
        # The agent has forgotten what the state names, which would otherwise fail every turn.
        state = ""
        parsed = await _post(spec, mapping, access, attempt, state)
    if mapping.state_path:
        await attempt.record_step(agent_state_step(agent, parsed.state or state))
    if parsed.answer is None:
        return AgentReply(AgentAnswer(), answers_later=True)
    return AgentReply(parsed.answer, unseen=mapping.unseen(attempt.request.attachments))


async def _post(
    spec: HttpEndpoint,
    mapping: ShapeMapping,
    access: NamespaceAccess,
    attempt: TurnAttempt,
    state: str,
) -> ParsedAnswer:
    request, headers = attempt.request, _HEADERS | await access.headers(spec)
    body = BytesIO(to_json(request if spec.body is None else mapping.filled_body(request, state)))
    has_begun = False
    try:
        async with access.session.post(
            spec.url, data=body, headers=headers, allow_redirects=False
        ) as response:
            codes = "" if response.ok else await _error_codes(response)
            has_begun = response.ok or response.status in _RUN_HAS_FAILED
            failure = failures.of_status(response.status, response.headers, codes=codes)
            if failure is None:
                return await _read(response, mapping, attempt)
    except aiohttp.ClientError as error:
        failure = failures.of_connection(error)
    raise _as_final(failure) if has_begun and spec.has_own_shapes else failure


def _as_final(failure: AgentFailed) -> AgentFailed:
    """Keeps a turn from being repeated for an agent that cannot recognise it by its id.

    A workflow that sends an email and then fails would otherwise send one at every attempt.
    """
    if not failure.transient:
        return failure
    return AgentFailed(FailureKind.TASK_FAILED, str(failure), status=failure.status)


async def _read(
    response: aiohttp.ClientResponse, mapping: ShapeMapping, attempt: TurnAttempt
) -> ParsedAnswer:
    if response.content_type != "text/event-stream":
        return await answer.read(response, mapping, attempt)
    await libraries.load_module(f"{__package__}.stream")
    from switchboard.agents.http import stream

    return await stream.read(response, mapping, attempt)


async def _error_codes(response: aiohttp.ClientResponse) -> str:
    with suppress(ValueError, aiohttp.ClientError):
        return failures.error_codes(from_json(await response.content.read(_MAX_ERROR_BYTES)))
    return ""
