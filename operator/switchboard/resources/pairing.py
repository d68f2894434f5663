"""Defines the Pairing resource."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BeforeValidator, Field

from switchboard.resources.resource import Resource
from switchboard.resources.schema import INT64, Column
from switchboard_adapter.contract.model import Model

# Kubernetes and pydantic each accept times that the other refuses. Both accept this form.
_RFC_3339 = (
    "^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?"
    "(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$"
)


def _parse_time(written: object) -> datetime:
    if isinstance(written, datetime):
        return written
    if isinstance(written, str) and re.fullmatch(_RFC_3339, written):
        return datetime.fromisoformat(written)
    raise ValueError("should be a time such as 2030-01-31T12:00:00Z")


# The API server's own check of a time accepts a list. Any CEL rule that reads the value refuses it.
_IS_A_TIME = {"rule": "self.getFullYear() > 0", "message": "should be a time"}
_SCHEMA: dict[str, Any] = {"pattern": _RFC_3339, "x-kubernetes-validations": [_IS_A_TIME]}
_Time = Annotated[AwareDatetime, BeforeValidator(_parse_time), Field(json_schema_extra=_SCHEMA)]


class PairingStatus(Model):
    code: str | None = None
    """The pairing code. Send it to the account from the address that you want to pair. It works
    only once."""

    qr: str | None = None
    """The content of the QR code to scan. A device that is not linked yet has this field instead of
    `code`."""

    expires_at: _Time
    """When the code expires."""

    account: str | None = None
    """The account to send the code to, such as @my_bot."""

    link: str | None = None
    """A URL that opens the chat with the code filled in, if the platform supports that."""

    locked_out: Annotated[int, INT64] | None = None
    """How many senders have sent five wrong codes. The code no longer works for them, so renew it
    if you are one of them."""


class Pairing(Resource):
    """A Pairing exists while the Channel of the same name waits for a code to be sent or scanned.

    It is a separate kind, so that the right to view Channels does not reveal the code.
    """

    kind = "Pairing"
    plural = "pairings"
    columns = (
        Column("Code", ".status.code"),
        Column("Send to", ".status.account"),
        # A date column shows an age, which for a time to come is "<invalid>".
        Column("Expires", ".status.expiresAt"),
        Column("Link", ".status.link"),
        Column("Locked out", ".status.lockedOut", type="integer"),
    )
    # The dispatcher writes all of it, in one request, so a Pairing never exists without its code.
    status_subresource = False

    status: PairingStatus
    """The code that the Channel is waiting for."""
