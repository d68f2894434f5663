"""Remembers when each Channel was created, as an API server would, from one run to the next."""

import logging
from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from switchboard.kube.cache import Cache
from switchboard.resources.channel import Channel
from switchboard.standalone.state import write_privately

logger = logging.getLogger(__name__)

_FILE = "creation-times.json"
_TIMES: TypeAdapter[dict[str, datetime]] = TypeAdapter(dict[str, AwareDatetime])


def keep_creation_times(state: Path, channels: Cache[Channel]) -> None:
    """Gives the Channels the times of the last run, and saves each creation and deletion."""
    file = state / _FILE
    earlier, times = _read(file), {}
    for channel in channels:
        name = str(channel.key)
        if created := earlier.get(name, channel.metadata.creation_timestamp):
            times[name] = created
            metadata = channel.metadata.model_copy(update={"creation_timestamp": created})
            channels.put(channel.model_copy(update={"metadata": metadata}))
    _write(file, times)

    def note(channel: Channel, deleted: bool) -> None:
        name, created = str(channel.key), None if deleted else channel.metadata.creation_timestamp
        if times.get(name) == created:
            return
        if created:
            times[name] = created
        else:
            del times[name]
        _write(file, times)

    channels.subscribe(note)


def _read(file: Path) -> dict[str, datetime]:
    try:
        return _TIMES.validate_json(file.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValidationError):
        logger.warning("%s cannot be read, so every Channel counts as created now", file)
        return {}


def _write(file: Path, times: dict[str, datetime]) -> None:
    try:
        write_privately(file, _TIMES.dump_json(times))
    except OSError as error:
        logger.warning("%s cannot be written: %s", file, error.strerror)
