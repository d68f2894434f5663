"""Convert Microsoft's errors to the runtime's failures.

Only error codes are shown, because Microsoft's own text may quote anything.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx

from switchboard_adapter.contract.proxy import UNTRUSTED, proxy_refusal
from switchboard_adapter.contract.report import Reason
from switchboard_adapter.runtime.failures import (
    ConnectionLost,
    CredentialsRejected,
    Failure,
    NotSent,
    OutcomeUnknown,
    RateLimited,
    SendRefused,
)
from switchboard_adapter.runtime.http import stated_wait

UNSTATED_WAIT_SECONDS = 2

_CODE = re.compile(r"[A-Za-z]{1,64}")
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_TEMPORARY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.PRECONDITION_FAILED)
_BAD_CLIENT = ("invalid_client", "unauthorized_client")
_SAME_APP = "check that the Azure Bot is single-tenant, with this clientId and tenantId"

_SIGN_IN_ADVICE = {
    7000215: "clientSecret is wrong; store the secret's Value, not its ID",
    7000222: "clientSecret has expired; make a new one in the app registration",
    700016: "the tenant has no app with this clientId; check it and spec.teams.tenantId",
    7000229: "the app has no service principal in the tenant; create one",
    90002: "spec.teams.tenantId names no tenant",
}
_REFUSALS = {
    "BotDisabledByAdmin": "an administrator has blocked the app",
    "BotNotInConversationRoster": "the app is not in that chat or team",
    "ConversationBlockedByUser": "the person has blocked the app",
    "ConversationNotFound": "the conversation is gone",
    "ForbiddenOperationException": "the person has not installed the app",
    "MessageSizeTooBig": "the message is too large",
}
_NOT_IN_CHAT = (
    "BadSyntax",  # Teams answers this for an object id that the tenant does not have.
    "BotNotInConversationRoster",
    "ConversationBlockedByUser",
    "ForbiddenOperationException",
    "MemberNotFoundInConversation",
)


class NotInChat(SendRefused):
    """The person or the bot is not in the conversation."""


class Gone(SendRefused):
    """The message or its conversation does not exist."""


@contextmanager
def connecting(host: str) -> Iterator[None]:
    """Convert any failure of a request to `host` to ConnectionLost."""
    try:
        yield
    except httpx.HTTPStatusError as error:
        raise _connection_failure(host, error.response) from None
    except httpx.HTTPError as error:
        message = f"{host} cannot be reached: {_why(error)}"
        raise ConnectionLost(Reason.PROVIDER_UNREACHABLE, message) from None
    except (ValueError, RecursionError):
        message = f"the answer is not from {host}; check the URLs in spec.teams and any proxy"
        raise ConnectionLost(Reason.PROVIDER_ERROR, message) from None


@contextmanager
def sending(*, unanswered: type[Failure] = OutcomeUnknown) -> Iterator[None]:
    """Convert errors to send failures.

    `unanswered` is raised if the request may have had its effect.
    """
    try:
        yield
    except httpx.HTTPStatusError as error:
        raise _send_failure(error.response, unanswered) from None
    except _NEVER_LEFT:
        raise NotSent("Teams cannot be reached") from None
    except httpx.HTTPError:
        raise unanswered("the connection to Teams dropped") from None
    except (ValueError, LookupError, AttributeError):  # The SDK raises these on an unexpected body.
        raise unanswered("the answer is not from Teams; check apiUrl and any proxy") from None


@contextmanager
def downloading() -> Iterator[None]:
    """Convert the errors of a download to NotSent if they are temporary, or else to SendRefused."""
    try:
        yield
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        if status == HTTPStatus.TOO_MANY_REQUESTS or error.response.is_server_error:
            raise NotSent(f"HTTP {status}") from None
        raise SendRefused(f"it is gone, or its link has expired (HTTP {status})") from None
    except httpx.HTTPError:
        raise NotSent("the download broke off") from None


def _why(error: httpx.HTTPError) -> str:
    """Explain a network error. httpx gives a proxy's status and a TLS failure only in its text."""
    if isinstance(error, httpx.ProxyError) and (status := str(error)[:3]).isdecimal():
        return proxy_refusal(int(status))
    return UNTRUSTED if "CERTIFICATE_VERIFY_FAILED" in str(error) else type(error).__name__


def _connection_failure(host: str, reply: httpx.Response) -> ConnectionLost:
    if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return RateLimited(f"{host} asks for a pause", retry_after=_wait(reply))
    match _body(reply):
        case {"error": error, "error_codes": [int(code), *_]}:
            refused = f"{host} refused the bot (AADSTS{code})"
            # Entra also uses HTTP 400 for throttling.
            if code not in _SIGN_IN_ADVICE and error not in _BAD_CLIENT:
                return ConnectionLost(Reason.PROVIDER_REFUSED, refused)
            advice = _SIGN_IN_ADVICE.get(
                code, "check clientId, clientSecret and spec.teams.tenantId"
            )
            return CredentialsRejected(f"{refused}: {advice}")
    return ConnectionLost(Reason.PROVIDER_ERROR, f"{host} answered HTTP {reply.status_code}")


def _send_failure(reply: httpx.Response, unanswered: type[Failure]) -> Failure:
    status, code = reply.status_code, _code(reply)
    named = f"{code or 'HTTP'} {status}"
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return RateLimited("Teams asks for a pause", retry_after=_wait(reply), per_chat=True)
    if code == "BotNotRegistered":
        return CredentialsRejected(f"Teams does not know the bot ({named}); {_SAME_APP}")
    if status == HTTPStatus.UNAUTHORIZED:
        message = f"Teams refused the bot's token ({named}); if this lasts, {_SAME_APP}"
        return ConnectionLost(Reason.PROVIDER_REFUSED, message)
    if status == HTTPStatus.GATEWAY_TIMEOUT:
        return unanswered(f"Teams timed out ({named})")
    if status in _TEMPORARY or not reply.is_client_error:
        return NotSent(f"Teams failed ({named})")
    message = f"{_REFUSALS.get(code, 'Teams refused the message')} ({named})"
    if status == HTTPStatus.NOT_FOUND:
        return Gone(message)
    return NotInChat(message) if code in _NOT_IN_CHAT else SendRefused(message)


def _code(reply: httpx.Response) -> str:
    match _body(reply):
        case {"error": {"code": str(code)}} if _CODE.fullmatch(code):
            return code
    return ""


def _body(reply: httpx.Response) -> Any:
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def _wait(reply: httpx.Response) -> float:
    return stated_wait(reply.headers) or UNSTATED_WAIT_SECONDS
