"""Turns the contents of files into resources, or into every fault that they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from switchboard.resources.crd import RESOURCES
from switchboard.resources.pairing import Pairing
from switchboard.resources.resource import API_VERSION, GROUP, Key, Resource
from switchboard.resources.validation import (
    InvalidManifests,
    ManifestFault,
    manifest_faults,
    validate,
)
from switchboard.standalone.files.documents import Malformed, parse
from switchboard.standalone.files.secret import Secret
from switchboard.standalone.files.sources import Contents
from switchboard_adapter.contract.validation import shown, suggest

_KINDS = {each.kind: each for each in RESOURCES if each is not Pairing} | {Secret.kind: Secret}
_IGNORED_KINDS = ("Namespace", Pairing.kind)

TEST_COPY_OF = f"{GROUP}/test-copy-of"
"""The label on the temporary Agent and Secret that `switchboard add` sends a test turn to."""

Identity = tuple[str, Key]
"""A kind and a key."""


@dataclass(frozen=True)
class Manifest:
    """Pairs a resource with the file that defines it."""

    file: Path
    resource: Resource


Manifests = dict[Identity, Manifest]


def load(contents: Contents) -> Manifests:
    """Returns all the resources, or raises InvalidManifests with every fault."""
    manifests, faults = load_readable(contents)
    if faults:
        raise InvalidManifests(faults)
    return manifests


def load_readable(contents: Contents) -> tuple[Manifests, list[ManifestFault]]:
    """Returns the resources that have no fault, and the faults of the others."""
    manifests: Manifests = {}
    faults = []
    for file, data in contents.items():
        for found in _read_file(file, data):
            if isinstance(found, ManifestFault):
                faults.append(found)
            elif first := manifests.get((found.kind, found.key)):
                cause = f"is already defined in {first.file}; rename or remove one"
                title = _title(found.kind, found.key)
                faults.append(
                    ManifestFault(file=file, kind=found.kind, resource=title, cause=cause)
                )
            else:
                manifests[found.kind, found.key] = Manifest(file, found)
    return manifests, faults


def short_name(key: Key) -> str:
    """Returns the key as people write it, without the namespace `default`."""
    return key.name if key.namespace == "default" else str(key)


def _title(kind: str, key: Key) -> str:
    return f"{kind} {short_name(key)}"


def _read_file(file: Path, data: bytes | ManifestFault) -> Iterator[Resource | ManifestFault]:
    if isinstance(data, ManifestFault):
        yield data
        return
    try:
        documents = parse(data, json_only=file.suffix == ".json")
    except Malformed as error:
        yield ManifestFault(file=file, cause=str(error))
        return
    written = (document for document in documents if document is not None)
    for number, document in enumerate(written, start=1):
        yield from _read_document(file, f"document {number}", document)


def _read_document(file: Path, place: str, document: Any) -> Iterator[Resource | ManifestFault]:
    match document:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for number, item in enumerate(items, start=1):
                yield from _read_document(file, f"{place}, item {number}", item)
        case {"kind": str(kind)} if kind in _IGNORED_KINDS:
            pass
        case {"kind": str(kind)} if kind in _KINDS:
            yield from _read_resource(file, _describe(kind, place, document), document)
        case {"kind": kind}:
            cause = f"{shown(kind)} cannot be used here; {suggest(str(kind), _KINDS)}"
            yield ManifestFault(file=file, resource=place, field="kind", cause=cause)
        case dict():
            cause = f"is required; choose from {', '.join(_KINDS)}"
            yield ManifestFault(file=file, resource=place, field="kind", cause=cause)
        case _:
            cause = "should be a mapping with apiVersion, kind and metadata"
            yield ManifestFault(file=file, resource=place, cause=cause)


def _describe(kind: str, place: str, document: dict[str, Any]) -> str:
    match document.get("metadata"):
        case {"name": str(name), **rest} if shown(name) == name:
            return _title(kind, Key(shown(rest.get("namespace", "default")), name))
    return f"{kind} in {place}"


def _read_resource(
    file: Path, title: str, document: dict[str, Any]
) -> Iterator[Resource | ManifestFault]:
    resource = _KINDS[document["kind"]]
    version = "v1" if resource is Secret else API_VERSION
    fault = partial(ManifestFault, file=file, kind=resource.kind, resource=title)
    if document.get("apiVersion") != version:
        yield fault(field="apiVersion", cause=f"should be {version}")
    try:
        yield validate(resource, document)
    except ValidationError as error:
        for field, cause in manifest_faults(resource, error):
            yield fault(field=field, cause=cause)
