"""Builds the manifests that `add` writes, and checks them with the models that will read them."""

import base64
from collections.abc import Mapping

from pydantic import ValidationError

from switchboard.cli.add.request import usage_error
from switchboard.cli.output import Json
from switchboard.resources.channel import Channel
from switchboard.resources.resource import API_VERSION, Resource
from switchboard.resources.validation import manifest_faults, validate
from switchboard_adapter.contract.validation import FieldFault

ECHO = "echo"


def channel(name: str, spec: Json) -> Json:
    return _manifest(API_VERSION, "Channel", name) | {"spec": spec}


def agent(name: str, spec: Json) -> Json:
    return _manifest(API_VERSION, "Agent", name) | {"spec": spec}


def echo_agent(name: str) -> Json:
    return agent(name, {"echo": {}})


def secret(name: str, values: Mapping[str, str]) -> Json:
    data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
    return _manifest("v1", "Secret", name) | {"data": data}


def in_namespace(manifest: Json, namespace: str) -> Json:
    return manifest | {"metadata": manifest["metadata"] | {"namespace": namespace}}


def labelled(manifest: Json, label: str, value: str) -> Json:
    return manifest | {"metadata": manifest["metadata"] | {"labels": {label: value}}}


def faults(resource: type[Resource], manifest: Json) -> list[FieldFault]:
    """Returns each wrong field of the manifest, with the cause."""
    try:
        validate(resource, manifest)
    except ValidationError as error:
        return manifest_faults(resource, error)
    return []


def check(resource: type[Resource], manifest: Json) -> None:
    """Fails the command with a line for each wrong field, if the manifest has any."""
    if found := faults(resource, manifest):
        raise usage_error("\n".join(f"{field}: {cause}" for field, cause in found))


def checked(name: str, spec: Json) -> Channel:
    """Returns the parsed Channel, or fails the command with a line for each wrong field."""
    check(Channel, channel(name, spec))
    return Channel.model_validate(channel(name, spec))


def _manifest(version: str, kind: str, name: str) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
