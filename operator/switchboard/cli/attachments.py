"""Reads the files that `chat` sends, and saves those that the Agent sends."""

import shlex
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.cli.output import Json


def read(paths: Sequence[Path]) -> list[Json]:
    """Returns the files in the form that the API takes, or fails if one cannot be sent."""
    if not paths:
        return []
    from switchboard.domain.conversation.files import FileTotals
    from switchboard_adapter.contract.frames import MAX_FILE_BYTES

    totals, files = FileTotals(), []
    for path in paths:
        try:
            with path.open("rb") as source:
                data = source.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise CommandFailed(f"cannot read {path}: {error.strerror}", ExitCode.USAGE) from None
        if reason := totals.charge(len(data)) if data else "it is empty":
            raise CommandFailed(f"{path} cannot be sent, because {reason}", ExitCode.USAGE)
        files.append({"name": path.name, "data": b64encode(data).decode()})
    return files


def typed_paths(typed: str) -> list[Path]:
    """Reads one path as it is, or several with the quotes that a terminal gives dragged files."""
    if not typed:
        raise CommandFailed("name a file, as in /attach photo.jpg", ExitCode.USAGE)
    with suppress(ValueError, RuntimeError, OSError):  # Reading it then names what is wrong.
        whole = Path(typed).expanduser()
        return [whole] if whole.exists() else [Path(it).expanduser() for it in shlex.split(typed)]
    return [Path(typed)]


def save(folder: Path, name: str, data: bytes) -> Path:
    """Writes a new file into the folder, with a number in its name if the name is taken."""
    wanted = folder / Path(name).name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
        path = wanted
        while path.exists() or path.is_symlink():
            path = next(numbered)
        with path.open("xb") as target:
            target.write(data)
    except OSError as error:
        raise CommandFailed(f"cannot save {wanted}: {error.strerror}") from None
    return path
