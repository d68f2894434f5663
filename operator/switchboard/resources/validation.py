"""Checks a manifest as strictly as the API server does, and explains a refusal."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from switchboard.resources.resource import Resource
from switchboard_adapter.contract.validation import FieldFault, field_faults

MAX_FAULTS_SHOWN = 50


@dataclass(frozen=True, kw_only=True)
class ManifestFault:
    """One thing that is wrong with a manifest, and where it is."""

    file: Path
    kind: str = ""
    resource: str = ""
    field: str = ""
    cause: str

    @property
    def within_file(self) -> str:
        return ": ".join(filter(None, (self.resource, self.field, self.cause)))

    def __str__(self) -> str:
        return f"{self.file}: {self.within_file}"


class InvalidManifests(Exception):
    """The manifests cannot be used. The message has a line for each fault."""

    def __init__(self, faults: Iterable[ManifestFault]) -> None:
        self.faults = tuple(faults)
        lines = [str(fault) for fault in self.faults[:MAX_FAULTS_SHOWN]]
        if more := len(self.faults) - len(lines):
            lines.append(f"and {more} more")
        super().__init__("\n".join(lines))


_SERVER_METADATA = frozenset(
    {
        *("uid", "generation", "resourceVersion", "selfLink", "generateName", "managedFields"),
        *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
        *("ownerReferences", "finalizers"),
    }
)


def validate(resource: type[Resource], manifest: dict[str, Any]) -> Resource:
    """Parses a manifest without the fields that a server writes, or raises ValidationError."""
    body = _without(manifest, {"apiVersion", "kind", "status"})
    if isinstance(body.get("metadata"), dict):
        body["metadata"] = _without(body["metadata"], _SERVER_METADATA)
    # Only for JSON input does strict mode accept a list as a tuple and a string as an enum.
    return resource.model_validate_json(
        json.dumps(body), strict=True, extra="forbid", by_alias=True, by_name=False
    )


def manifest_faults(resource: type[Resource], error: ValidationError) -> list[FieldFault]:
    """Explains an error from `validate`. It never suggests a field that only a server writes."""
    return field_faults(error, resource, never_suggest={*_SERVER_METADATA, "status"})


def faults_in(resource: type[Resource], manifest: dict[str, Any]) -> list[FieldFault]:
    """Returns each wrong field of the manifest, with the cause."""
    try:
        validate(resource, manifest)
    except ValidationError as error:
        return manifest_faults(resource, error)
    return []


def _without(fields: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}
