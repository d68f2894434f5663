"""Gives each error of an A2A call its kind. An error's text is the agent's, so it is never used."""

import re
from enum import Enum, auto
from http import HTTPStatus

from a2a.utils.errors import (
    A2A_REASON_TO_ERROR,
    JSON_RPC_ERROR_CODE_MAP,
    A2AError,
    InternalError,
    InvalidAgentResponseError,
    InvalidParamsError,
    MethodNotFoundError,
    TaskNotCancelableError,
    TaskNotFoundError,
    UnsupportedOperationError,
)

from switchboard.agents.failures import (
    AgentFailed,
    error_codes,
    invalid_answer,
    leaves,
    unavailable,
)
from switchboard.domain.conversation.failures import FailureKind


class Call(Enum):
    """What the agent was asked for."""

    CARD = auto()
    NEW_TASK = auto()
    CONTINUATION = auto()
    POLL = auto()
    CANCELLATION = auto()
    THREAD = auto()


class TaskGone(AgentFailed):
    """The agent does not know the task, or the task is past what was asked of it."""

    def __init__(self, detail: str = "") -> None:
        super().__init__(FailureKind.TASK_FAILED, f"it no longer has the task{detail}")


_MEANS_GONE: dict[Call, tuple[type[A2AError], ...]] = {
    Call.CONTINUATION: (TaskNotFoundError, InvalidParamsError, UnsupportedOperationError),
    Call.POLL: (TaskNotFoundError,),
    Call.CANCELLATION: (TaskNotFoundError, TaskNotCancelableError),
}

_CODES: dict[type[BaseException], int] = dict(JSON_RPC_ERROR_CODE_MAP.items())

_STATUSES_OF_A2A_ERRORS = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.CONFLICT,
    HTTPStatus.INTERNAL_SERVER_ERROR,
)
"""With any other status, the status says more than the error in the body does."""

# For an event with an error that A2A does not define, the SDK has the code only in its message.
_OTHER_CODE = re.compile(
    r"""JSON-RPC\ Error\ (-?[0-9]{1,5}):
    | \{ \s* "error": \s* \{ \s* "code": \s* ([0-9]{3}) \b  # An event of the REST binding.
    """,
    re.VERBOSE,
)


def failure_of(
    call: Call, error: Exception, of_transport: AgentFailed | None, body: object
) -> AgentFailed:
    """Returns the failure that an SDK's error means.

    `of_transport` is what went wrong with the HTTP request, if anything did. `body` is the parsed
    response, if it was short.
    """
    cause = leaves(error)[0]
    if isinstance(cause, AgentFailed):
        return cause
    cause = _error_named_in(body) or cause
    if of_transport:
        return _of_failed_request(call, cause, of_transport, error_codes(body))
    if type(cause) in _CODES:
        return _of_a2a_error(call, cause, _codes_of(cause))
    if isinstance(body, dict) and "error" in body:
        return _of_a2a_error(call, InternalError(), error_codes(body))
    if isinstance(cause, A2AError) and (other := _OTHER_CODE.match(cause.message)):
        return _of_a2a_error(call, InternalError(), f" (code {other[1] or other[2]})")
    return invalid_answer(f"it gave no usable answer ({type(cause).__name__})")


def _of_failed_request(
    call: Call, cause: BaseException, failure: AgentFailed, codes: str
) -> AgentFailed:
    kind, status = failure.kind, failure.status
    if status is None:
        return failure
    if status == HTTPStatus.NOT_FOUND and call is Call.CARD:
        return AgentFailed(FailureKind.MISCONFIGURED, "it has no agent card (HTTP 404)")
    if status == HTTPStatus.BAD_REQUEST and call is Call.CARD:
        message = (
            "it refused the request for its agent card (HTTP 400); correct the URL,"
            " in which LangGraph Server needs an assistant's id and not a graph's name"
        )
        return AgentFailed(FailureKind.MISCONFIGURED, message)
    # This is what the SDK makes of a 404 that the REST binding sends without details.
    if isinstance(cause, MethodNotFoundError) and status == HTTPStatus.NOT_FOUND:
        if call in _MEANS_GONE:
            return TaskGone(" (HTTP 404)")
    elif status in _STATUSES_OF_A2A_ERRORS and type(cause) in _CODES:
        return _of_a2a_error(call, cause, _codes_of(cause))
    if kind is FailureKind.TOO_LONG and call is Call.POLL:
        kind = FailureKind.REQUEST_REJECTED  # Or the message would be sent again with less history.
    return AgentFailed(kind, f"{failure}{codes}", status=status, retry_after=failure.retry_after)


def _codes_of(error: BaseException) -> str:
    return f" (type {type(error).__name__}, code {_CODES[type(error)]})"


def _error_named_in(body: object) -> A2AError | None:
    """Reads a REST error of A2A 1.0, which the SDK also sends in 0.3 but cannot read there."""
    match body:
        case {"error": {"details": [{"reason": str(reason)}, *_]}} if reason in A2A_REASON_TO_ERROR:
            return A2A_REASON_TO_ERROR[reason]()
    return None


def _of_a2a_error(call: Call, error: BaseException, codes: str) -> AgentFailed:
    message = f"it answered with an error{codes}"
    if isinstance(error, _MEANS_GONE.get(call, ())):
        return TaskGone(codes)
    if isinstance(error, InvalidAgentResponseError):
        return invalid_answer(message)
    if not isinstance(error, InternalError):
        return AgentFailed(FailureKind.REQUEST_REJECTED, message)
    if call in (Call.NEW_TASK, Call.CONTINUATION):
        # The agent has taken the message and may have acted on it, so it is not sent again.
        return AgentFailed(FailureKind.TASK_FAILED, message)
    return unavailable(message)
