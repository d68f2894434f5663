"""Decides which files outlast their turn, and which of them a later turn of a model is given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from switchboard.domain.conversation.files import MAX_FILES, FileData, MissingFile, may_be_shown
from switchboard.domain.conversation.messages import InboundMessage
from switchboard.resources.channel import Channel
from switchboard.resources.channel_options import FileOptions

MAX_RECENT_BYTES = 10 * 2**20

BUILT_IN_CHAT_FILES = FileOptions()

NOT_KEPT = "it is no longer stored"
NO_ROOM = "it is too large to be read together with the other files"


class KeptFile(NamedTuple):
    """A file of an earlier message, without its content."""

    id: int

    shown_with: int
    """The id of the message that came with the file, or that replies to that message."""

    name: str
    content_type: str
    size: int

    error: str | None
    """Why the file's content cannot be had."""


@dataclass(frozen=True)
class EarlierFiles:
    """The files of earlier messages that a model's turn is given."""

    quoted: tuple[FileData | MissingFile, ...] = ()
    """The files of the message that the turn's own message replies to."""

    recent: Mapping[int, tuple[FileData | MissingFile, ...]] = field(default_factory=dict)
    """The files that belong in the history, by the id of their message."""


def keeping_period(channel: Channel | None) -> timedelta | None:
    """Returns how long the files of a Channel, or else of the built-in chat, are kept.

    None means that they go with their turn or their delivery.
    """
    days = (channel.spec.files if channel else BUILT_IN_CHAT_FILES).retention_days
    return timedelta(days=days) if days else None


def quoted_key(message: InboundMessage) -> str | None:
    """Returns the idempotency key of the message that this message replies to, in the same chat."""
    source = message.source
    if source is None or source.reply_to is None or message.author.unverified:
        return None
    return message.idempotency_key.removesuffix(source.id) + source.reply_to


def choose(candidates: Iterable[KeptFile], own_message: int, room: int) -> list[KeptFile]:
    """Returns the files that a turn is given. `candidates` begin with those of the newest message.

    The files that the turn's message replies to may take all the `room`, and are named even if
    they cannot be shown. The recent files share what is left, and each file is given only once.
    """
    chosen: dict[int, KeptFile] = {}
    recent_files, recent_room = 0, MAX_RECENT_BYTES
    for file in candidates:
        if file.id in chosen:
            continue
        if file.shown_with == own_message:
            chosen[file.id] = file if file.size <= room else file._replace(size=0, error=NO_ROOM)
            room -= chosen[file.id].size
        elif (
            file.error is None
            and recent_files < MAX_FILES
            and file.size <= min(room, recent_room)
            and may_be_shown(file.name, file.content_type, file.size)
        ):
            chosen[file.id] = file
            recent_files += 1
            recent_room -= file.size
            room -= file.size
    return list(chosen.values())


def with_contents(
    chosen: Iterable[KeptFile], contents: Mapping[int, bytes], own_message: int
) -> EarlierFiles:
    """Joins the chosen files with their contents. A file may have expired since it was chosen."""
    by_message: dict[int, tuple[FileData | MissingFile, ...]] = {}
    for kept in chosen:
        file: FileData | MissingFile
        if kept.error or kept.id not in contents:
            file = MissingFile.of(kept.name, kept.content_type, error=kept.error or NOT_KEPT)
        else:
            data = contents[kept.id]
            file = FileData.of(kept.name, kept.content_type, size=kept.size, data=data).as_picture()
        by_message[kept.shown_with] = (*by_message.get(kept.shown_with, ()), file)
    return EarlierFiles(quoted=by_message.pop(own_message, ()), recent=by_message)
