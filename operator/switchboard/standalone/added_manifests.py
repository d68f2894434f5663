"""Handles the manifests that `switchboard add` keeps in the state folder, which every run reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from switchboard.domain.channel.edits import Patch, merged
from switchboard.kube.cluster_protocol import EditRefused
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key
from switchboard.standalone.files.edits import Edits
from switchboard.standalone.files.sources import Contents, Sources
from switchboard.standalone.state import write_privately

_FOLDER = "manifests"


def added_file(state: Path, kind: str, key: Key) -> Path:
    """Returns the path of the file that holds an added resource."""
    return state / _FOLDER / f"{key.namespace}.{kind.lower()}.{key.name}.yaml"


def write_added(file: Path, manifest: dict[str, Any]) -> None:
    """Writes a manifest as an API server would store it, with enums and the like as JSON values."""
    write_privately(file, yaml.safe_dump(to_jsonable_python(manifest), sort_keys=False).encode())


class RunSources(Sources):
    """Reads the files that were named on the command line, and the added manifests."""

    def __init__(self, paths: Sequence[Path], state: Path) -> None:
        super().__init__(paths)
        self._added = state / _FOLDER

    def read(self) -> Contents:
        return super().read() | (Sources([self._added]).read() if self._added.is_dir() else {})


class AddedChannels:
    """Writes the API's edits into the added files. Otherwise the next start would undo them."""

    def __init__(self, edits: Edits, state: Path) -> None:
        self._edits = edits
        self._state = state

    def holds(self, channel: Channel) -> bool:
        file = self._file(channel)
        held = [identity for identity, each in self._edits.manifests.items() if each.file == file]
        return held == [(channel.kind, channel.key)]

    def patch(self, channel: Channel, patch: Patch) -> None:
        file = self._file(channel)
        try:
            write_added(file, merged(yaml.safe_load(file.read_bytes()), patch))
        except (OSError, yaml.YAMLError):
            raise EditRefused(f"{file} cannot be read and rewritten; mend it") from None

    def delete(self, channel: Channel) -> None:
        self._file(channel).unlink(missing_ok=True)

    def _file(self, channel: Channel) -> Path:
        return added_file(self._state, channel.kind, channel.key)
