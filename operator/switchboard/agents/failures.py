"""Gives each failure of an agent its kind.

An error's text can hold a URL, a key or a message, so only its type and its code are passed on.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import ClassVar

import aiohttp
from pydantic import ValidationError

from switchboard.domain.channel.facts import Fault
from switchboard.domain.conversation.failures import HANDLING, FailureKind, VoiceFailure
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH
from switchboard_adapter.contract.proxy import proxy_or_ca_fault
from switchboard_adapter.contract.validation import explain_invalid

_KIND_OF_STATUS: dict[int, FailureKind] = {
    HTTPStatus.UNAUTHORIZED: FailureKind.KEY_REJECTED,
    HTTPStatus.PAYMENT_REQUIRED: FailureKind.QUOTA_EXHAUSTED,
    HTTPStatus.FORBIDDEN: FailureKind.KEY_REJECTED,
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED: FailureKind.UNAVAILABLE,
    HTTPStatus.REQUEST_TIMEOUT: FailureKind.UNAVAILABLE,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: FailureKind.TOO_LONG,
    HTTPStatus.TOO_MANY_REQUESTS: FailureKind.RATE_LIMITED,
}

_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]+)?")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z_.]{0,63}|-?[0-9]{1,5}")
"""What an error's type or code looks like. Keys and codes have more digits, and text has spaces."""


class AgentFailed(Exception):
    """An attempt at a turn has failed. The message is logged, so it quotes nothing."""

    voice: VoiceFailure | None = None
    """Set if the attempt has failed over a voice note."""

    fault: Fault | None = None
    """What the Agent's status should show, if that does not follow from the kind."""

    def __init__(
        self,
        kind: FailureKind,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind

        self.status = status
        """The HTTP status, if the server has answered with an error."""

        self.retry_after = retry_after
        """How many seconds the server has asked us to wait."""

    @property
    def transient(self) -> bool:
        """Whether asking again later may work."""
        return HANDLING[self.kind].retry


class TranscriptionFailed(AgentFailed):
    """The failure is the transcription server's, so the agent has not been asked."""

    voice = VoiceFailure.NOT_TRANSCRIBED


class SettingRejected(AgentFailed):
    """A model's server refuses every request that has these fields of the Agent."""

    def __init__(self, refusal: AgentFailed, fields: str) -> None:
        message = f"{refusal} because of {fields}"
        super().__init__(FailureKind.REQUEST_REJECTED, message, status=refusal.status)
        self.fault = Fault(reason="SettingRejected", message=f"{message}; correct or remove that")


class AgentUnusable(AgentFailed):
    """A fault that can be found without running a turn.

    Each reason has an entry in docs/reference/agent.md.
    """

    reason: ClassVar[str]
    _kind = FailureKind.UNAVAILABLE

    def __init__(self, message: str) -> None:
        super().__init__(self._kind, message)


class SecretMissing(AgentUnusable):
    reason = "SecretMissing"


class SecretInvalid(AgentUnusable):
    reason = "SecretInvalid"


class UrlRefused(AgentUnusable):
    reason = "UrlRefused"
    _kind = FailureKind.MISCONFIGURED


class InvalidMapping(AgentUnusable):
    reason = "InvalidMapping"


class HostNotFound(AgentUnusable):
    reason = "HostNotFound"


class Unreachable(AgentUnusable):
    reason = "Unreachable"


def fault_of(failure: AgentFailed) -> Fault | None:
    """Returns what the Agent's status should show after the failure, if anything."""
    cure = HANDLING[failure.kind].status
    of_kind = Fault(reason=failure.kind, message=f"{failure}; {cure}") if cure else None
    return failure.fault or of_kind


def unavailable(message: str) -> AgentFailed:
    """Returns the failure for an agent that is down."""
    return AgentFailed(FailureKind.UNAVAILABLE, message)


def invalid_answer(message: str) -> AgentFailed:
    """Returns the failure for an answer that breaks its protocol or a limit."""
    return AgentFailed(FailureKind.INVALID_ANSWER, message)


def too_much_text() -> AgentFailed:
    """Returns the failure for a reply that is longer than a message may be."""
    return AgentFailed(FailureKind.OUTPUT_LIMIT, f"it wrote over {MAX_TEXT_LENGTH} characters")


def of_validation(error: ValidationError) -> AgentFailed:
    """Returns the failure for an answer whose fields are wrong."""
    return invalid_answer(f"its answer is wrong: {explain_invalid(error, 'the top level')}")


def of_status(
    status: int, headers: Mapping[str, str], who: str = "it", codes: str = ""
) -> AgentFailed | None:
    """Returns the failure that an HTTP status means, or None for success.

    `who` names the server in the message, and `codes` is the result of `error_codes`.
    """
    if status < HTTPStatus.MULTIPLE_CHOICES:
        return None
    message = f"{who} answered HTTP {status}{codes}"
    if status < HTTPStatus.BAD_REQUEST:
        return AgentFailed(FailureKind.MISCONFIGURED, f"{message}, and redirects are not followed")
    is_down = status >= HTTPStatus.INTERNAL_SERVER_ERROR
    kind = FailureKind.UNAVAILABLE if is_down else FailureKind.REQUEST_REJECTED
    wait = _seconds_to_wait(headers)
    return AgentFailed(_KIND_OF_STATUS.get(status, kind), message, status=status, retry_after=wait)


def of_connection(error: aiohttp.ClientError, who: str = "it") -> AgentFailed:
    """Returns the failure for a request that got no complete response."""
    if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError):
        return AgentFailed(FailureKind.MISCONFIGURED, f"{who} has a URL that is not valid")
    if why := proxy_or_ca_fault(error):
        return unavailable(f"{who} cannot be reached: {why}")
    return unavailable(f"{who} cannot be reached ({type(error).__name__})")


def error_codes(body: object) -> str:
    """Describes the type and the code in a server's parsed error, for the end of a log line."""
    error = body.get("error", body) if isinstance(body, dict) else None
    fields = error if isinstance(error, dict) else {}
    found = [
        f"{name} {fields[name]}"
        for name in ("type", "code")
        if isinstance(fields.get(name), str | int) and _IDENTIFIER.fullmatch(str(fields[name]))
    ]
    return f" ({', '.join(found)})" if found else ""


def leaves(error: BaseException) -> list[BaseException]:
    """Returns the errors inside any exception groups, in which task groups wrap them."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaves(inner)]
    return [error]


def _seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """Reads Retry-After, or else the header in milliseconds that Azure may send in its place."""
    seconds = _seconds_in(headers.get("Retry-After", ""))
    if seconds is None and _NUMBER.fullmatch(milliseconds := headers.get("Retry-After-Ms", "")):
        return float(milliseconds) / 1000
    return seconds


def _seconds_in(retry_after: str) -> float | None:
    """Reads the header Retry-After, which holds either a number of seconds or a date."""
    if _NUMBER.fullmatch(retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return None
