"""What Twilio's calls are answered with, and what a delivery receipt says."""

from collections.abc import Mapping
from http import HTTPStatus

from switchboard_adapter.providers.twilio.errors import TWILIO
from switchboard_adapter.runtime.provider import Inbox, Response

_MAX_CODE_LENGTH = 16

NO_REPLY = Response(HTTPStatus.OK, "<Response/>", "text/xml")
FORBIDDEN = Response(HTTPStatus.FORBIDDEN)


async def follow_up(form: Mapping[str, str], inbox: Inbox) -> None:
    """Receipts come in any order, so only those that are final count."""
    match form.get("MessageStatus"):
        case "delivered" | "read":
            await inbox.follow_up(form["MessageSid"])
        case "undelivered" | "failed":
            code = form.get("ErrorCode", "")[:_MAX_CODE_LENGTH]
            why = TWILIO.refusal(int(code) if code.isdecimal() else None)
            await inbox.follow_up(form["MessageSid"], refusal=why)
