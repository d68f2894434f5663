"""Convert the errors of the SDK and of HTTP to the runtime's failures."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import aiohttp
from slack_sdk.errors import SlackApiError

from switchboard_adapter.contract.report import Reason
from switchboard_adapter.runtime.failures import (
    ConnectionLost,
    CredentialsRejected,
    Failure,
    MarkupRejected,
    NotSent,
    OutcomeUnknown,
    RateLimited,
    SendRefused,
)
from switchboard_adapter.runtime.http import stated_wait, why_unreachable

UNSTATED_WAIT_SECONDS = 30

_WHERE_TO_FIND = {
    "botToken": "the Bot User OAuth Token (xoxb-) from the app's page OAuth & Permissions",
    "appToken": "an app-level token (xapp-) with the scope connections:write, "
    "from the app's page Basic Information,",
}
_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_BAD_MARKUP = {"invalid_attachments", "invalid_blocks", "invalid_blocks_format", "no_text"}
_TEMPORARY = {"request_timeout", "service_unavailable", "team_added_to_org"}
_PERHAPS_DONE = {"fatal_error", "internal_error"}
_CODE = re.compile(r"[a-z0-9_:,.]{1,100}")


class HttpError(Exception):
    """The response is neither an `ok` or `error` of the Web API, nor the expected file."""

    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self.status = reply.status
        self.retry_after = stated_wait(reply.headers, UNSTATED_WAIT_SECONDS)


_ERRORS = (SlackApiError, HttpError, aiohttp.ClientError, OSError)


def bad_token(key: str, why: str) -> CredentialsRejected:
    """Return the failure for a bad token under `key`, with advice on finding the right token."""
    return CredentialsRejected(
        f'the key "{key}" of the Channel\'s Secret {why}; store {_WHERE_TO_FIND[key]} there'
    )


@contextmanager
def connecting(key: str) -> Iterator[None]:
    """Convert any failure to ConnectionLost, for requests that the attempt cannot do without.

    `key` is the Secret's key for the token that the request uses.
    """
    try:
        yield
    except _ERRORS as error:
        if _code(error) == "missing_scope":
            raise bad_token(key, "holds a token that lacks a scope") from None
        if isinstance(failure := _failure(error, key), ConnectionLost):
            raise failure from None
        answered = isinstance(error, SlackApiError)
        reason = Reason.PROVIDER_ERROR if answered else Reason.PROVIDER_UNREACHABLE
        raise ConnectionLost(reason, failure.message) from None


@contextmanager
def sending(*, done_if: str | None = None) -> Iterator[None]:
    """Convert errors to send failures.

    `done_if` is the error code that means that the request's effect is already there. That code
    counts as success.
    """
    try:
        yield
    except _ERRORS as error:
        if not (done_if and _code(error) == done_if):
            raise _failure(error, "botToken") from None


@contextmanager
def repeatable(*, done_if: str | None = None) -> Iterator[None]:
    """Convert errors for a request that shows nothing to anyone.

    A lost response counts as NotSent, because a repeat cannot make a duplicate.
    """
    try:
        with sending(done_if=done_if):
            yield
    except OutcomeUnknown as failure:
        raise NotSent(failure.message) from None


def _failure(error: Exception, key: str) -> Failure:
    match error:
        case SlackApiError():
            return _api_failure(error, key)
        case HttpError(status=HTTPStatus.TOO_MANY_REQUESTS):
            return RateLimited(
                "Slack asked the app to wait", retry_after=error.retry_after, per_method=True
            )
        case HttpError(status=HTTPStatus.OK):
            return OutcomeUnknown("the answer is not Slack's; check apiUrl and any proxy")
        case HttpError() if error.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            return NotSent(f"HTTP {error.status}, not from Slack's API; check apiUrl and any proxy")
        case HttpError() | aiohttp.WSServerHandshakeError():
            return NotSent(f"Slack answered with HTTP {error.status}")
    if cause := why_unreachable(error):
        return NotSent(f"cannot reach Slack: {cause}")
    return OutcomeUnknown("the connection to Slack dropped")


def _api_failure(error: SlackApiError, key: str) -> Failure:
    code = _code(error)
    message = f"Slack answered: {code}"
    if code in _BAD_TOKEN:
        return bad_token(key, f"holds a token that Slack rejects ({code})")
    if code in ("ratelimited", "rate_limited"):
        return RateLimited(message, retry_after=UNSTATED_WAIT_SECONDS, per_method=True)
    if code == "missing_scope":
        return SendRefused(
            f"the app lacks the scope {_code(error, 'needed')}; add it and reinstall"
        )
    if code in _BAD_MARKUP:
        return MarkupRejected(message)
    if code in _PERHAPS_DONE:
        return OutcomeUnknown(message)
    return NotSent(message) if code in _TEMPORARY else SendRefused(message)


def _code(error: Exception, field: str = "error") -> str:
    """Return a field of Slack's error if it looks like a code.

    Other text could quote the request.
    """
    value = str(error.response.get(field)) if isinstance(error, SlackApiError) else ""
    return value if _CODE.fullmatch(value) else "(unreadable)"
