"""Defines how an Agent names a server, and the credentials and headers that the server gets."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from switchboard.resources.schema import Checked, Name, Opaque, Reference, Rule
from switchboard_adapter.contract.model import HttpUrl, Model

TOKEN_KEY = "token"

FRAMING_HEADERS = (
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "host",
    "transfer-encoding",
)
"""The headers that the HTTP client sets by itself."""

_RESERVED_HEADERS = (*FRAMING_HEADERS, "content-type", "proxy-authorization", "upgrade")


class SecretKeyReference(Model):
    """One key of a Secret."""

    name: Name
    """The name of the Secret, which must be in the same namespace."""

    key: str = Field(pattern=r"^[-._a-zA-Z0-9]+$", max_length=253)
    """The key whose value is used."""


class Header(Checked):
    """An HTTP header that is sent with every request to the server."""

    rules = (
        Rule(
            cel="has(self.value) != has(self.secretKeyRef)",
            holds=lambda header: (header.value is None) != (header.secret_key_ref is None),
            message="set exactly one of value and secretKeyRef",
        ),
        Rule(
            cel=f"!(self.name.lowerAscii() in {list(_RESERVED_HEADERS)})",
            holds=lambda header: header.name.lower() not in _RESERVED_HEADERS,
            message="Switchboard sets this header itself; remove it",
        ),
    )

    name: str = Field(pattern=r"^[-!#$%&'*+.^_`|~0-9A-Za-z]+$", max_length=128)
    """The name of the header."""

    value: str | None = Field(default=None, pattern=r"^[ -~]*$", max_length=4096)
    """The literal value, in ASCII. For a credential, use `secretKeyRef` instead."""

    secret_key_ref: SecretKeyReference | None = None
    """The key of a Secret that holds the value."""


def _names_differ(headers: Sequence[Header]) -> Sequence[Header]:
    if len({header.name.lower() for header in headers}) < len(headers):
        raise ValueError(_REPEATED_HEADER)
    return headers


_REPEATED_HEADER = "has two headers of the same name; remove one"

Headers = Annotated[
    tuple[Header, ...],
    Field(
        max_length=16,
        json_schema_extra={
            "x-kubernetes-validations": [
                {
                    "rule": "self.all(a, self.exists_one(b,"
                    " a.name.lowerAscii() == b.name.lowerAscii()))",
                    "message": _REPEATED_HEADER,
                }
            ]
        },
    ),
    AfterValidator(_names_differ),
]


class Endpoint(Model):
    """The URL of a server, and the credentials for it."""

    url: HttpUrl
    """The URL of the server. A private address must belong to a Service in this namespace, or be in
    a range that the installation allows."""

    secret_ref: Reference | None = None
    """The Secret whose key `token` is sent to the server as a bearer token."""

    headers: Headers = ()
    """Further headers for the server, such as an API key that is not a bearer token."""


JmesPath = Annotated[str, Field(pattern=r"\S", max_length=256)]


class HttpEndpoint(Endpoint):
    """An agent that takes each turn as one POST request."""

    body: Opaque | None = None
    """The JSON to send instead of the usual request. Its strings may have placeholders for the
    fields of that request, such as `${text}` and `${sender.address}`."""

    reply_path: JmesPath | None = None
    """A JMESPath expression that finds the reply's text in the answer, or in each event of a
    stream. If unset, the answer must have the usual fields."""

    state_path: JmesPath | None = None
    """A JMESPath expression that finds a value in the answer, such as the agent's own id for the
    conversation. The same sender's next turn in that conversation has it as `${state}`."""

    late_answer_seconds: int = Field(default=3600, ge=1, le=604_800)
    """How many seconds a turn stays open after the agent has answered 202."""

    @property
    def has_own_shapes(self) -> bool:
        """Whether the agent was not written for Switchboard, so that it knows none of its rules."""
        return self.body is not None or self.reply_path is not None
