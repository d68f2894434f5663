"""Builds the manifests that `add` writes, and checks them with the models that will read them."""

import base64
from collections.abc import Mapping

from switchboard.cli.add.request import usage_error
from switchboard.cli.output import Json
from switchboard.resources.channel import Channel
from switchboard.resources.resource import API_VERSION, GROUP, Resource
from switchboard.resources.validation import faults_in

ECHO = "echo"

ADDED_FOR = f"{GROUP}/added-for"
"""The label that `add` puts on an Agent and on its Secret. It changes no other Agent or Secret."""

ADDED_FOR_CHANNEL = f"{GROUP}/added-for-channel"
"""The label on a Secret that `add` has created for a Channel. Only such a Secret is cleaned up."""

ADDED_AT = f"{GROUP}/added"
"""The annotation on everything that `add` writes for a run."""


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


def check(resource: type[Resource], manifest: Json) -> None:
    """Fails the command with a line for each wrong field, if the manifest has any."""
    if found := faults_in(resource, manifest):
        raise usage_error("\n".join(f"{field}: {cause}" for field, cause in found))


def checked(name: str, spec: Json) -> Channel:
    """Returns the parsed Channel, or fails the command with a line for each wrong field."""
    check(Channel, channel(name, spec))
    return Channel.model_validate(channel(name, spec))


def _manifest(version: str, kind: str, name: str) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}}
