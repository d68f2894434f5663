"""Turns the options `--set` into a part of a Channel's or an Agent's spec."""

from collections.abc import Callable, Sequence
from functools import partial

from switchboard.cli.add.request import usage_error
from switchboard.cli.output import Json
from switchboard.domain.setup.specs import merged, setting, spec_schema
from switchboard.resources.agent import PROTOCOLS, Agent
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Resource
from switchboard.standalone.files.documents import MAX_DEPTH
from switchboard_adapter.contract.declaration import Declaration
from switchboard_adapter.contract.platforms import DECLARATIONS
from switchboard_adapter.contract.validation import suggest

_HAS_OWN_OPTION = {"provider": "PROVIDER", "agentRef": "--agent", "secretRef": "--secret"}
_HAS_OWN_AGENT_OPTION = {
    "name": "--model",
    "baseUrl": "--server",
    "url": "--a2a",
    "secretRef": "--key-secret",
}


def parse(provider: Declaration, pairs: Sequence[str]) -> Json:
    """Returns the part of a Channel's spec that `--set` gives.

    A key is one of the provider's settings, or else a dotted path in the spec.
    """
    return _parse(Channel, partial(_channel_path, provider), pairs)


def parse_for_agent(protocol: str, pairs: Sequence[str]) -> Json:
    """Returns the part of an Agent's spec that `--set` gives.

    A key is one of the protocol's fields, or else a dotted path in the spec.
    """
    return _parse(Agent, partial(_agent_path, protocol), pairs)


def _parse(
    resource: type[Resource], resolve: Callable[[list[str]], list[str]], pairs: Sequence[str]
) -> Json:
    spec: Json = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise usage_error("write --set as KEY=VALUE")
        path = key.strip().removeprefix("spec.").split(".")
        if len(path) > MAX_DEPTH:
            raise usage_error(f"a key of --set may have {MAX_DEPTH} parts")
        spec = merged(spec, setting(resource, resolve(path), text))
    return spec


def _agent_path(protocol: str, path: list[str]) -> list[str]:
    fields = spec_schema(Agent)["properties"]
    own = fields[protocol]["properties"]
    shared = [name for name in fields if name not in PROTOCOLS]
    if path[0] in shared:
        return path
    first, *rest = path[1:] if path[0] == protocol and path[1:] else path
    if first.lower() in ("key", "apikey", "token"):
        raise usage_error(
            "the key is a credential, and other programs can see arguments;"
            " leave it out to be asked for it, or use --key-file"
        )
    if first in _HAS_OWN_AGENT_OPTION:
        raise usage_error(f"give {first} as {_HAS_OWN_AGENT_OPTION[first]}")
    if first in own:
        return [protocol, first, *rest]
    known = [*(name for name in own if name not in _HAS_OWN_AGENT_OPTION), *shared]
    raise usage_error(f"--set names no field of this Agent; {suggest(first, known)}")


def _channel_path(provider: Declaration, path: list[str]) -> list[str]:
    fields = spec_schema(Channel)["properties"]
    own = fields[provider.block].get("properties", {})
    if path[0].lower() in map(str.lower, provider.mounted_keys):
        raise usage_error(
            f"{path[0]} is a credential, and other programs can see arguments;"
            " leave it out to be asked for it, or use --from-file"
        )
    if path[0] in own:
        return [provider.block, *path]
    if path[0] in _HAS_OWN_OPTION:
        raise usage_error(f"give {path[0]} as {_HAS_OWN_OPTION[path[0]]}")
    if path[0] in fields:
        return path
    blocks = {each.block for each in DECLARATIONS.values()}
    known = [*own, *(name for name in fields if name not in {*blocks, *_HAS_OWN_OPTION})]
    raise usage_error(f"--set names no setting of {provider.name}; {suggest(path[0], known)}")
