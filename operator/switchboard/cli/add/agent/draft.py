"""Builds the manifests of a new Agent and of its Secret from the answers."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from switchboard.cli.add import manifests, settings
from switchboard.cli.add.agent import questions
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.agent.servers import Server
from switchboard.cli.add.request import usage_error
from switchboard.cli.output import Json
from switchboard.domain.setup import specs
from switchboard.resources.agent import PROTOCOLS, Agent

_URL_FIELDS = {"model": "baseUrl", "a2a": "url"}

_FOR_ONE_SERVER = ("secretRef", "headers")
"""The fields that can carry credentials, which must not follow an Agent to another server."""


@dataclass(frozen=True, kw_only=True)
class AgentDraft:
    """An Agent that has not been written yet."""

    name: str
    server: Server
    spec: Json

    key: str | None = field(default=None, repr=False)
    """A key that is not in a Secret yet."""

    @property
    def secret(self) -> str | None:
        """The name of the Secret that the spec refers to."""
        return secret_of(self.spec)

    @property
    def manifest(self) -> Json:
        return manifests.agent(self.name, self.spec)

    def with_secret(self, name: str) -> "AgentDraft":
        return self._with_fields({"secretRef": {"name": name}})

    def alternatives(self) -> list["AgentDraft"]:
        """Returns a draft for each thing that the typed URL can mean, the likeliest first."""
        url_field = _URL_FIELDS[self.server.protocol]
        return [
            replace(self._with_fields({url_field: url}), server=replace(self.server, urls=(url,)))
            for url in self.server.urls
        ] or [self]

    def _with_fields(self, fields: Json) -> "AgentDraft":
        return replace(self, spec=specs.merged(self.spec, {self.server.protocol: fields}))


def drafted(request: AgentRequest, server: Server, old: Json) -> AgentDraft:
    """Returns the Agent without a new key. It keeps what still applies of the `old` spec."""
    block = dict(old.get(server.protocol, {}))
    previous = server_of(old)
    if not (previous and _origin(previous) == _origin(server)):
        block = {key: value for key, value in block.items() if key not in _FOR_ONE_SERVER}
    if server.protocol == "model":
        same_model = block["name"] if previous == server else None
        server, block["name"] = questions.model_on(server, request.model or same_model)
    elif request.model is not None:
        raise usage_error("an A2A agent has its own model; leave out --model")
    block.pop(_URL_FIELDS[server.protocol], None)
    if server.urls:
        block[_URL_FIELDS[server.protocol]] = server.urls[0]
    if request.no_key and server.is_vendor:
        raise usage_error(f"{server} needs a key; leave out --no-key")
    if request.no_key:
        block.pop("secretRef", None)
    if request.key_secret:
        block["secretRef"] = {"name": request.key_secret}
    kept = {key: value for key, value in old.items() if key not in PROTOCOLS}
    given = settings.parse_for_agent(server.protocol, request.settings)
    spec = specs.merged(kept | {server.protocol: block}, given)
    manifests.check(Agent, manifests.agent(request.name, spec))
    return AgentDraft(name=request.name, server=server, spec=spec)


def server_of(spec: Json) -> Server | None:
    """Returns the server in the spec of a `model` or `a2a` Agent."""
    for protocol, url_field in _URL_FIELDS.items():
        if block := spec.get(protocol):
            urls = (block[url_field],) if block.get(url_field) else ()
            api = block["name"].partition(":")[0] if protocol == "model" else None
            return Server(protocol=protocol, urls=urls, api=api)
    return None


def secret_of(spec: Json) -> str | None:
    """Returns the name of the Secret in the spec of a `model` or `a2a` Agent."""
    blocks = (spec.get(protocol, {}) for protocol in _URL_FIELDS)
    return next((each["secretRef"]["name"] for each in blocks if "secretRef" in each), None)


def _origin(server: Server) -> object:
    return server.api if server.is_vendor else urlsplit(server.urls[0])[:2]
