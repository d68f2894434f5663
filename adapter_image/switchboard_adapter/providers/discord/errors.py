"""Convert the SDK's errors and the gateway's close codes to the runtime's failures."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import aiohttp
from discord import HTTPException

from switchboard_adapter.contract.report import Reason
from switchboard_adapter.runtime.failures import (
    ConnectionLost,
    CredentialsRejected,
    Fatal,
    NotSent,
    OutcomeUnknown,
    SendRefused,
)
from switchboard_adapter.runtime.http import why_unreachable

UNKNOWN_MEMBER = 10007
UNKNOWN_MESSAGE = 10008
UNKNOWN_USER = 10013
OPENING_DIRECT_CHANNELS_TOO_FAST = 40003

_REFUSALS = {
    4010: "it calls the shard invalid",
    4011: "the bot is in too many servers for one connection; use a bot that is in under 2,500",
    4012: "it no longer serves this version of its API; upgrade Switchboard",
    4013: "it does not know the intents that were asked for; upgrade Switchboard",
}


class DiscordUnreachable(NotSent):
    """The request did not reach Discord."""


def token_rejected() -> CredentialsRejected:
    return CredentialsRejected(
        "Discord rejected the bot's token; press Reset Token on the Bot page of the Developer "
        'Portal and store the new one under the key "token" of the Channel\'s Secret'
    )


def close_failure(code: int | None) -> ConnectionLost:
    """Return the failure that a close code of the gateway stands for."""
    match code:
        case 4004:
            return token_rejected()
        case 4014:
            return Fatal(
                Reason.PERMISSION_MISSING,
                "the bot lacks the Message Content intent; turn it on under Privileged Gateway "
                "Intents on the Bot page of the Developer Portal and give the annotation "
                "switchboard.chat/retry a new value, or set spec.discord.messageContent to false",
            )
        case int() if code in _REFUSALS:
            message = f"Discord refused the connection with code {code}: {_REFUSALS[code]}"
            return Fatal(Reason.PROVIDER_REFUSED, message)
        case None | aiohttp.WSCloseCode.ABNORMAL_CLOSURE:
            message = "the connection to Discord's gateway dropped"
            return ConnectionLost(Reason.PROVIDER_UNREACHABLE, message)
        case _:
            message = f"the connection to Discord's gateway was closed with code {code}"
            return ConnectionLost(Reason.PROVIDER_ERROR, message)


def network_failure(error: Exception) -> DiscordUnreachable | OutcomeUnknown:
    """Classify a network error by whether the request may have reached Discord."""
    if isinstance(error, aiohttp.WSServerHandshakeError):
        return DiscordUnreachable(f"its gateway answered HTTP {error.status}")
    why = "connecting timed out" if isinstance(error, TimeoutError) else why_unreachable(error)
    return DiscordUnreachable(why) if why else OutcomeUnknown("the connection dropped")


@contextmanager
def sending(*, done_if: Collection[int] = ()) -> Iterator[None]:
    """Convert Discord's refusal of a request to a send failure.

    `done_if` are the error codes that count as success, for example because the request's effect
    is already there.
    """
    try:
        yield
    except HTTPException as error:
        # Only the first line is kept, because later lines may quote what was sent.
        summary = error.text.partition("\n")[0]
        message = f"Discord answered: {summary} (code {error.code})"
        if error.code == OPENING_DIRECT_CHANNELS_TOO_FAST:
            raise NotSent(message) from None
        if error.code not in done_if:
            raise SendRefused(message) from None


@contextmanager
def connecting() -> Iterator[None]:
    """Convert any failure to ConnectionLost, for requests that the attempt cannot do without."""
    try:
        with sending():
            yield
    except (DiscordUnreachable, OutcomeUnknown) as failure:
        message = f"cannot reach Discord: {failure.message}"
        raise ConnectionLost(Reason.PROVIDER_UNREACHABLE, message) from None
    except NotSent as failure:
        message = f"a call to Discord failed: {failure.message}"
        raise ConnectionLost(Reason.PROVIDER_ERROR, message) from None
    except SendRefused as failure:
        raise ConnectionLost(Reason.PROVIDER_ERROR, failure.message) from None
