"""Reads a server's URL and a model's name as people type them.

No error quotes what was typed, which could be a misplaced key.
"""

import re
from dataclasses import dataclass, replace
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, urlsplit

from pydantic import TypeAdapter, ValidationError

from switchboard.cli.add.request import usage_error
from switchboard_adapter.contract.model import HttpUrl
from switchboard_adapter.contract.validation import suggest

VENDORS = {"openai": "OpenAI", "anthropic": "Anthropic"}
"""The prefixes of `spec.model.name`, each with the vendor whose API it names."""

_VENDOR_OF_HOST = {"api.openai.com": "openai", "api.anthropic.com": "anthropic"}
_OLLAMA = "ollama"
_OLLAMA_PORT = 11434
_AZURE_DOMAINS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc")

_OPERATION = re.compile(r"/(chat/completions|completions|responses|messages|models)$")
_VERSIONED = re.compile(r"/v\d[^/]*(/|$)|/deployments/")
_CARD_PATH = "/.well-known/agent-card.json"
_CREDENTIAL_PARAMETER = re.compile(r"key|token|secret|password|^(code|sig)$", re.IGNORECASE)
_API_KEY = re.compile(r"(sk-|gsk_|xai-|hf_|AIza)[\w-]{16,}")
_MAX_MODEL_LENGTH = 240


@dataclass(frozen=True, kw_only=True)
class Server:
    """The server of an Agent."""

    protocol: str
    """The field of the Agent's spec, which is `model` or `a2a`."""

    urls: tuple[str, ...] = ()
    """What the typed URL can mean, the likeliest first. A vendor's own API has none."""

    api: str | None = None
    """The prefix of the model's name, if it is known which API the server speaks."""

    @property
    def is_vendor(self) -> bool:
        return not self.urls

    @property
    def is_loopback(self) -> bool:
        return not self.is_vendor and _is_loopback(urlsplit(self.urls[0]).hostname or "")

    @property
    def is_unencrypted(self) -> bool:
        """Whether requests may cross the internet without TLS."""
        urls = map(urlsplit, self.urls)
        return any(url.scheme == "http" and not _is_local(url.hostname or "") for url in urls)

    def __str__(self) -> str:
        return VENDORS[str(self.api)] if self.is_vendor else self.urls[0]


def a2a_server(typed: str) -> Server:
    """Reads the URL of an A2A agent, or of its card."""
    url = _url(_unwrapped(typed))
    return Server(protocol="a2a", urls=(_with_path(url, url.path.removesuffix(_CARD_PATH)),))


def model_server(typed: str) -> Server:
    """Reads a vendor's name, `ollama`, or the URL of a model server or of one of its operations."""
    text = _unwrapped(typed)
    if text.lower() in VENDORS:
        return Server(protocol="model", api=text.lower())
    if text.lower() in (_OLLAMA, "localhost"):
        text = f"localhost:{_OLLAMA_PORT}" if text.lower() == _OLLAMA else f"http://{text}"
    if re.fullmatch(r"[\w -]*|llama\.cpp", text):
        cure = suggest(text, (*VENDORS, _OLLAMA))
        raise usage_error(
            f"the server should be a URL, such as http://localhost:8000, or a known name; {cure}"
        )
    url = _url(text)
    if vendor := _VENDOR_OF_HOST.get(url.hostname or ""):
        return Server(protocol="model", api=vendor)
    api = "anthropic" if url.path.rstrip("/").endswith("/v1/messages") else None
    urls = tuple(_with_path(url, path) for path in _base_paths(url))
    return Server(protocol="model", urls=urls, api=api)


def with_model(server: Server, typed: str) -> tuple[Server, str]:
    """Returns the server as the model's API needs it, and the value of `spec.model.name`.

    Only a vendor's name counts as a prefix, since Ollama's tags and OpenAI's fine-tuned models have
    colons of their own.
    """
    name = _unwrapped(typed)
    if _API_KEY.fullmatch(name):
        raise usage_error("the model's name looks like a key; the key is asked for separately")
    # On other servers a slash belongs to the name, as in openai/gpt-oss-20b.
    separator = "[:/]" if server.is_vendor else ":"
    api = server.api or "openai"
    if prefix := re.match(rf"({'|'.join(VENDORS)}){separator}\s*", name, re.IGNORECASE):
        api, name = prefix[1].lower(), name[prefix.end() :]
    if server.is_vendor and api != server.api:
        raise usage_error(f"the model is {VENDORS[api]}'s, and the server is {server}; correct one")
    if not re.fullmatch(rf"[!-~]{{1,{_MAX_MODEL_LENGTH}}}", name):
        raise usage_error(
            "the model's name should be one word, exactly as its server lists it, such as qwen3:8b"
        )
    urls = server.urls
    if api == "anthropic":  # Its SDK adds the version itself.
        parts = map(urlsplit, urls)
        urls = tuple(dict.fromkeys(_with_path(it, it.path.removesuffix("/v1")) for it in parts))
    return replace(server, urls=urls, api=api), f"{api}:{name}"


def _base_paths(url: SplitResult) -> tuple[str, ...]:
    """Returns the paths under which the server may offer `/chat/completions`."""
    typed = url.path.rstrip("/")
    if "api-version" in dict(parse_qsl(url.query)):
        return (typed,)  # The dispatcher knows the forms of Azure's dated API.
    if (path := _OPERATION.sub("", typed)) != typed or _VERSIONED.search(path):
        return (path,)
    if (url.hostname or "").endswith(_AZURE_DOMAINS) and path in ("", "/openai"):
        return ("/openai/v1",)
    if url.port == _OLLAMA_PORT and path in ("", "/api", "/api/chat", "/api/generate"):
        return ("/v1",)
    return (path, f"{path}/v1") if path else ("/v1", "")


def _url(text: str) -> SplitResult:
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        host, port = url.hostname or "", url.port
    except ValueError:
        raise usage_error("the URL's host or port is not valid; write http://HOST:PORT") from None
    parameters = (name for name, _ in parse_qsl(url.query))
    if "@" in url.netloc or any(map(_CREDENTIAL_PARAMETER.search, parameters)):
        raise usage_error(
            "the URL holds a credential, which anyone who can read the Agent would see;"
            " leave it out, and give the key separately"
        )
    netloc = url.netloc.lower()
    if host in ("0.0.0.0", "::"):  # A server prints this when it listens on every address.
        host, netloc = "localhost", f"localhost:{port}" if port else "localhost"
    url = url._replace(scheme=url.scheme or _scheme_for(host, port), netloc=netloc, fragment="")
    try:
        TypeAdapter(HttpUrl).validate_python(url.geturl())
    except ValidationError:
        raise usage_error(
            "the URL should look like http://HOST:PORT/PATH or https://HOST/PATH, without spaces"
        ) from None
    return url


def _scheme_for(host: str, port: int | None) -> str:
    """Chooses a scheme, but never plain HTTP for a host that may be on the internet."""
    if port in (443, 8443):
        return "https"
    if _is_local(host):
        return "http"
    if port is None:
        return "https"
    raise usage_error("it is not clear whether that port uses TLS; begin with http:// or https://")


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"


def _with_path(url: SplitResult, path: str) -> str:
    return url._replace(path=path).geturl()


def _unwrapped(typed: str) -> str:
    """Removes the quotes and brackets that come along when a value is copied from a page."""
    return typed.strip().strip("\"'`<>“”‘’").strip()  # noqa: RUF001
