"""Decides which files are passed to or from an agent, and gives them safe names."""

import codecs
import operator
import re
import string
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from mimetypes import MimeTypes
from typing import Annotated, Self

from pydantic import Field, PlainSerializer

from switchboard.domain.conversation.messages import literal
from switchboard.resources.notices import Notices, fill
from switchboard_adapter.contract.frames import MAX_FILE_BYTES, TOO_LARGE
from switchboard_adapter.contract.messages import Attachment, Message
from switchboard_adapter.contract.model import Model

MAX_FILES = 10
MAX_MESSAGE_BYTES = 25 * 2**20
MAX_NAME_BYTES = 120
MAX_SUFFIX_LENGTH = 10

MAX_INLINE_BYTES = 64 * 2**10
"""The largest text file that a model is shown."""

TOO_MANY = f"a message carries at most {MAX_FILES} files"
TOO_MUCH = f"a message carries at most {MAX_MESSAGE_BYTES // 2**20} MiB of files"

UNKNOWN_TYPE = "application/octet-stream"
_TYPE = re.compile(r"[a-z0-9][a-z0-9.+_-]{0,126}/[a-z0-9][a-z0-9.+_-]{0,126}")
_TYPES = MimeTypes()  # Python's own table, so that no machine's files change the result.
_TYPES.add_type("audio/ogg", ".ogg")
_TYPES.add_type("image/webp", ".webp")
_NAMELESS = f"file{_TYPES.guess_extension(UNKNOWN_TYPE)}"
_PICTURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
}
SIGNATURE_BYTES = 12
"""How much of its start tells whether a file is a picture."""

IMAGE_TYPES = frozenset(_PICTURES)
PDF_TYPE = "application/pdf"
MEDIA_TYPES = IMAGE_TYPES | {PDF_TYPE}

_BINARY = re.compile(r"[\x00-\x06\x0e-\x19]")
_MAX_UNDECODABLE_SHARE = 0.1


class NamedFile(Model):
    """The name and the content type of a file."""

    name: str
    content_type: str

    @classmethod
    def of(cls, name: str | None, content_type: str | None, **rest: object) -> Self:
        """Builds a file whose name and type are safe in a path and a header, whoever chose them.

        A missing name is derived from the type, and a missing type from the name.
        """
        name = _safe_name(name or "")
        kind = (content_type or "").partition(";")[0].strip().lower()
        if kind == UNKNOWN_TYPE or not _TYPE.fullmatch(kind):
            guess, compression = _TYPES.guess_type(name)
            kind = guess if guess and not compression else UNKNOWN_TYPE
        name = name or f"file{_TYPES.guess_extension(kind) or ''}"
        return cls(name=name, content_type=kind, **rest)


class FileData(NamedFile):
    """A file with its content."""

    size: int

    data: Annotated[bytes, PlainSerializer(lambda data: b64encode(data).decode())] = Field(
        repr=False
    )

    voice: bool = Field(default=False, exclude_if=operator.not_)
    """Present if the sender recorded the file as a voice or video note."""

    def as_picture(self) -> Self:
        """Returns the file with a name and a type, if it has none and its content is a picture.

        Some platforms give a pasted picture neither a name nor a type, and a model needs the type.
        """
        kinds = (kind for kind, start in _PICTURES.items() if re.match(start, self.data, re.DOTALL))
        if self.name != _NAMELESS or not (kind := next(kinds, None)):
            return self
        return self.of(None, kind, size=self.size, data=self.data)


class MissingFile(NamedFile):
    """A file that could not be transferred."""

    error: str
    """Why the file could not be transferred."""


class PendingDownload(NamedFile):
    """An attachment that the adapter still has to download."""

    handle: str = Field(repr=False)

    size: int
    """The size that the platform announced, or zero."""

    voice: bool = False


@dataclass
class FileTotals:
    """Counts one message's files against the limits."""

    files: int = 0
    size: int = 0

    def charge(self, size: int) -> str | None:
        """Counts the file, or returns the limit that it exceeds."""
        if size > MAX_FILE_BYTES:
            return TOO_LARGE
        if self.files >= MAX_FILES:
            return TOO_MANY
        if self.size + size > MAX_MESSAGE_BYTES:
            return TOO_MUCH
        self.files += 1
        self.size += size
        return None


@dataclass(frozen=True)
class ReplyFiles:
    """The files that an agent sends with its reply."""

    files: Sequence[FileData] = field(default=(), repr=False)
    missing: Sequence[MissingFile] = field(default=(), repr=False)

    def notice(self, notices: Notices) -> str:
        """Returns the Markdown text that tells the chat which files could not be sent."""
        lines = [
            fill(notices.file_not_sent, name=literal(each.name), reason=each.error)
            for each in self.missing[:MAX_FILES]
        ]
        if (more := len(self.missing) - MAX_FILES) > 0:
            lines.append(fill(notices.more_files_not_sent, count=str(more)))
        return "\n\n".join(lines)


def plan_downloads(
    attachments: Iterable[Attachment], totals: FileTotals
) -> list[PendingDownload | MissingFile]:
    """Returns a download for each attachment, unless it is known to exceed a limit."""
    return [
        MissingFile.of(each.name, each.content_type, error=error)
        if (error := totals.charge(each.size or 0))
        else PendingDownload.of(
            each.name, each.content_type, handle=each.handle, size=each.size or 0, voice=each.voice
        )
        for each in attachments
    ]


def bare_base64(text: str) -> bytes:
    """Returns base64 without line breaks or padding. Raises ValueError if it is not ASCII."""
    return text.encode("ascii").translate(None, string.whitespace.encode()).rstrip(b"=")


def from_base64(bare: bytes) -> bytes:
    """Decodes what `bare_base64` returns, in either alphabet. Raises ValueError if it cannot."""
    return b64decode(bare + b"=" * (-len(bare) % 4), altchars=b"-_", validate=True)


def file_note(file: NamedFile) -> str:
    """Returns the words that stand for a file in the text of its message."""
    return f"[file: {file.name}]"


def text_in(data: bytes) -> str | None:
    """Returns the text of a file, or None if it is not text.

    Text is UTF-8, or UTF-16 with a byte order mark. In a file of another encoding, such as a
    spreadsheet's export, a few letters that cannot be read become replacement characters.
    """
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    undecodable = text.count("\N{REPLACEMENT CHARACTER}")
    return (
        None if _BINARY.search(text) or undecodable > len(text) * _MAX_UNDECODABLE_SHARE else text
    )


def may_be_shown(name: str, content_type: str, size: int) -> bool:
    """Says whether a model might see a file, as far as that is known without its content."""
    return content_type in MEDIA_TYPES or name == _NAMELESS or size <= MAX_INLINE_BYTES


def unseen_notice(unseen: Sequence[MissingFile], notices: Notices) -> str:
    """Returns the Markdown text that tells the chat which files the agent has not seen."""
    lines = [
        fill(notices.file_not_seen, name=literal(each.name), reason=each.error)
        for each in unseen[:MAX_FILES]
    ]
    if (more := len(unseen) - MAX_FILES) > 0:
        lines.append(fill(notices.more_files_not_seen, count=str(more)))
    return "\n\n".join(lines)


def album_of(message: Message) -> str | None:
    """Returns the key of the message's album, if it is part of an album.

    The key includes the sender, so that nobody can add files to another person's turn.
    """
    return message.album and f"{message.chat} {message.sender.addresses[0]} {message.album}"


def with_albums_mentioned(messages: Sequence[Message], begun: Iterable[str]) -> list[Message]:
    """Marks every part of an album as mentioning the bot if one part does.

    `begun` are the albums that already have a turn.
    """
    for_bot = (each for each in messages if each.mentioned and not each.addresses_other)
    albums = {*begun, *map(album_of, for_bot)} - {None}
    marks = {"mentioned": True, "addresses_other": False}
    return [
        each.model_copy(update=marks) if album_of(each) in albums else each for each in messages
    ]


def _safe_name(name: str) -> str:
    """Returns the name without a path, a leading dot, or marks that could disguise its suffix."""
    last = name.replace("\\", "/").rpartition("/")[2]
    visible = "".join(each for each in last if not unicodedata.category(each).startswith("C"))
    plain = " ".join(re.sub(r'[<>:"|?*]', "_", visible).split()).strip(". ")
    stem, dot, suffix = plain.rpartition(".")
    if not dot or len(suffix) > MAX_SUFFIX_LENGTH:
        stem, dot, suffix = plain, "", ""
    room = MAX_NAME_BYTES - len((dot + suffix).encode())
    return stem.encode()[:room].decode(errors="ignore") + dot + suffix
