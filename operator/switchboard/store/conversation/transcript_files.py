"""Lists and reads the files of a transcript, and stores those that need no download."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Literal
from uuid import UUID

from switchboard.domain.conversation.files import SIGNATURE_BYTES, FileData
from switchboard.domain.conversation.kept_files import NOT_KEPT
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.frames import PIECE_BYTES
from switchboard_adapter.contract.model import Model

_FILES = f"""
    SELECT attachments.id, message_id, name, content_type, size, error, CASE
        WHEN error = '{NOT_KEPT}' THEN 'Expired' WHEN error IS NOT NULL THEN 'Failed'
        WHEN handle IS NOT NULL THEN 'Pending' ELSE 'Stored' END AS state, (
            SELECT substring(data FOR {SIGNATURE_BYTES}) FROM attachment_pieces
            WHERE attachment_id = attachments.id AND start = 0
        ) AS signature
    FROM attachments
"""


class MessageFile(Model):
    """A file that came with a message. Its sender chose its name, its type and its content."""

    id: int
    name: str
    content_type: str

    size: int
    """In bytes. It is zero once the content is gone."""

    state: Literal["Pending", "Stored", "Expired", "Failed"]
    """Pending means that the file is being downloaded from the platform, and Failed that it never
    arrived. Only a Stored file can be read."""

    error: str | None
    """Why the file cannot be read, if it is Expired or Failed."""


async def add(
    tx: Transaction, message_id: int, files: Sequence[FileData], keep_for: timedelta | None
) -> None:
    """Stores files with their message, and with its turn if it has one.

    Without `keep_for`, the files are only listed, as no longer stored.
    """
    for file in files:
        content = file.data if keep_for else b""
        attachment = await tx.fetchval(
            """
            INSERT INTO attachments
                (message_id, turn_id, channel_id, name, content_type, size, error, kept_until)
            SELECT id, (SELECT id FROM turns WHERE message_id = $1 AND task = 'reply'), channel_id,
                $2, $3, $4, $5, now() + $6::interval
            FROM messages WHERE id = $1 RETURNING id
            """,
            *(message_id, file.name, file.content_type, len(content)),
            *(None if keep_for else NOT_KEPT, keep_for),
        )
        starts = range(0, len(content), PIECE_BYTES)
        await tx.executemany(
            "INSERT INTO attachment_pieces VALUES ($1, $2, $3)",
            ((attachment, start, content[start : start + PIECE_BYTES]) for start in starts),
        )


async def differ(db: Db, message_id: int, files: Sequence[FileData]) -> bool:
    """Says whether the message has a stored file whose content is not among these files."""
    found: bool = await db.fetchval(
        """
        SELECT EXISTS (
            SELECT FROM attachments JOIN attachment_pieces ON attachment_id = id
            WHERE message_id = $1 GROUP BY id
            HAVING sha256(string_agg(data, '' ORDER BY start)) <> ALL ($2)
        )
        """,
        message_id,
        [sha256(file.data).digest() for file in files],
    )
    return found


async def of_messages(db: Db, message_ids: Collection[int]) -> dict[int, list[MessageFile]]:
    """Returns each message's files, in the order in which they were sent."""
    found = defaultdict(list)
    for row in await db.fetch(f"{_FILES} WHERE message_id = ANY ($1) ORDER BY id", message_ids):
        found[row["message_id"]].append(_file_from(row))
    return found


async def get(db: Db, conversation: UUID, file_id: int) -> MessageFile | None:
    """Returns a file, unless it belongs to another conversation."""
    row = await db.fetchrow(
        f"""
        {_FILES} WHERE id = $2
            AND $1 = (SELECT conversation_id FROM messages WHERE messages.id = message_id)
        """,
        conversation,
        file_id,
    )
    return _file_from(row) if row else None


async def piece(db: Db, file_id: int, start: int) -> bytes | None:
    """Returns the piece that begins at an offset, or None at the end or if the file has gone."""
    query = "SELECT data FROM attachment_pieces WHERE attachment_id = $1 AND start = $2"
    found: bytes | None = await db.fetchval(query, file_id, start)
    return found


def _file_from(row: Row) -> MessageFile:
    named = FileData(**row, data=row["signature"] or b"").as_picture()
    return MessageFile(**{**row, "name": named.name, "content_type": named.content_type})
