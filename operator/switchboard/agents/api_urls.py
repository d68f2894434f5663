"""Reads a `baseUrl` as people paste it: with a query, a final slash, or a request's whole path.

Azure OpenAI has two APIs. The dated one is under `/openai/deployments/NAME`, needs `api-version` in
the query, and takes a key in the header `api-key`. The one under `/openai/v1` needs no query, and
also takes a key as a bearer token.
"""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, quote

from switchboard.agents.egress.namespace_access import bearer

_OPENAI_OPERATION = re.compile(r"/(chat/completions|responses|audio/trans(criptions|lations))$")
_ANTHROPIC_OPERATION = re.compile(r"/v1(/messages)?$")
_AZURE_ORIGIN = re.compile(
    r"\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com)"
    r"(:443)?$",
    re.IGNORECASE,
)


class ApiUrl(NamedTuple):
    """Where the requests to an API go, and how they carry the key."""

    base: str
    """The URL to which a request's path is added. It has no query, and no slash at its end."""

    query: str
    """The query of every request, as it was written."""

    key_header: str | None = None
    """The header that holds the key, or None if the key is a bearer token."""

    def of(self, path: str) -> str:
        """Returns the whole URL of a request."""
        return f"{self.base}{path}?{self.query}" if self.query else f"{self.base}{path}"

    def carry_key(self, key: str) -> dict[str, str]:
        """Returns the header that carries the key."""
        return {self.key_header: key} if self.key_header else bearer(key)


def of_openai(url: str, model: str) -> ApiUrl:
    """Reads the URL of a server that has OpenAI's API."""
    origin, written_path, query = _split(url)
    path = _OPENAI_OPERATION.sub("", written_path)
    is_dated = "api-version" in parse_qs(query)
    if written_path == "/openai/responses" and is_dated:
        # Azure's portal shows this target for newer models. It has no chat completions beside it.
        return ApiUrl(f"{origin}/openai/v1", "", "api-key")
    if _AZURE_ORIGIN.search(origin) and path in ("", "/openai"):
        path = f"/openai/deployments/{quote(model, safe='')}" if is_dated else "/openai/v1"
    is_azure = is_dated or "/openai/deployments/" in path
    return ApiUrl(origin + path, query, "api-key" if is_azure else None)


def of_anthropic(url: str) -> ApiUrl:
    """Reads the URL of a server that has Anthropic's API."""
    origin, path, query = _split(url)
    return ApiUrl(origin + _ANTHROPIC_OPERATION.sub("", path), query, "x-api-key")


def _split(url: str) -> tuple[str, str, str]:
    address, _, query = url.partition("?")
    scheme, _, host, *path = address.rstrip("/").split("/")
    return f"{scheme}//{host}", "".join(f"/{each}" for each in path), query
