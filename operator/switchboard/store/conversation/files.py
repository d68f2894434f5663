"""Stores the files that come with a message, and the files that are sent after a reply."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

from switchboard.domain.conversation.files import FileData, FileTotals, MissingFile, PendingDownload
from switchboard.domain.conversation.messages import InboundMessage
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.frames import PIECE_BYTES, Fetch, Fetched
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH


class JoinedAlbum(NamedTuple):
    """The first message of an album, and the totals of the album's files so far."""

    message_id: int
    totals: FileTotals


class StoredFile(NamedTuple):
    """An outbound file, without its content."""

    delivery_id: int
    channel_id: int
    name: str
    content_type: str
    size: int

    token: str | None
    """The token in the file's download URL, if the file is sent as a URL."""


async def add(
    tx: Transaction,
    message_id: int,
    files: Sequence[PendingDownload | MissingFile],
    keep_for: timedelta | None,
) -> None:
    """Attaches files to the message and to its turn, in the order given."""
    await tx.execute(
        """
        INSERT INTO attachments (message_id, turn_id, channel_id, name, content_type, handle, size,
            error, voice, kept_until)
        SELECT $1, turns.id, channel_id, name, "contentType", handle, coalesce(size, 0),
            error, voice IS TRUE, now() + $3::interval
        FROM turns, ROWS FROM (jsonb_to_recordset($2) AS (
            name text, "contentType" text, handle text, size integer, error text, voice boolean
        )) WITH ORDINALITY
        WHERE message_id = $1 AND task = 'reply' ORDER BY ordinality
        """,
        message_id,
        files,
        keep_for,
    )


async def begin_album(tx: Transaction, message_id: int, album: str, wait: timedelta) -> None:
    """Marks the message's turn as an album's turn, and delays it so that more parts can join."""
    await tx.execute(
        """
        UPDATE turns SET album = $2, due_at = clock_timestamp() + $3::interval
        WHERE message_id = $1 AND task = 'reply'
        """,
        message_id,
        album,
        wait,
    )


async def albums_begun(db: Db, channel_id: int, albums: Collection[str]) -> set[str]:
    """Returns those of the albums for which a turn is already waiting."""
    query = "SELECT album FROM turns WHERE channel_id = $1 AND album = ANY ($2)"
    return {row["album"] for row in await db.fetch(query, channel_id, albums)}


async def join_album(
    tx: Transaction, channel_id: int, album: str, part: InboundMessage, wait: timedelta
) -> JoinedAlbum | None:
    """Adds a part's text to the album's waiting turn. Returns None if no turn is waiting.

    The part is also stored as an empty message, so that a duplicate of it is recognized.
    """
    row = await tx.fetchrow(
        """
        WITH turn AS (
            UPDATE turns SET due_at = clock_timestamp() + $3::interval
            WHERE channel_id = $1 AND album = $2
            RETURNING id, conversation_id, message_id
        ), joined AS (
            UPDATE messages SET text = left(concat_ws(E'\\n', text, $4::text), $5),
                disappears_at = least(disappears_at, now() + make_interval(secs => $8::bigint))
            FROM turn WHERE messages.id = message_id
        ), duplicate_marker AS (
            INSERT INTO messages
                (conversation_id, channel_id, direction, kind, text, sender, once, answers)
            SELECT conversation_id, $1, 'in', 'control', '', $6, $7, message_id FROM turn
        )
        SELECT turn.message_id, count(attachments.id), coalesce(sum(size), 0)
        FROM turn LEFT JOIN attachments ON turn_id = turn.id AND error IS NULL
        GROUP BY turn.message_id
        """,
        channel_id,
        album,
        wait,
        part.text,
        MAX_TEXT_LENGTH,
        part.author,
        part.idempotency_key,
        part.source and part.source.lifetime_seconds,
    )
    return JoinedAlbum(row[0], FileTotals(row[1], row[2])) if row else None


async def pending_downloads(
    db: Db, channel_id: int, *, exclude: Collection[int], most: int
) -> list[Fetch]:
    """Returns pending downloads round-robin by turn.

    This way a large album does not delay other messages.
    """
    rows = await db.fetch(
        """
        SELECT id, handle FROM (
            SELECT id, handle, row_number() OVER (PARTITION BY turn_id ORDER BY id) AS place
            FROM attachments WHERE channel_id = $1 AND handle IS NOT NULL
        ) AS waiting
        WHERE id <> ALL ($2) ORDER BY place, id LIMIT $3
        """,
        channel_id,
        exclude,
        most,
    )
    return [Fetch(attachment=row["id"], handle=row["handle"]) for row in rows]


async def lock_pending_download(
    tx: Transaction, channel_id: int, attachment: int
) -> FileTotals | None:
    """Locks a pending download, and returns the size of its message's finished downloads.

    Returns None if the attachment is not pending, or belongs to another Channel.
    """
    row = await tx.fetchrow(
        """
        SELECT (
            SELECT coalesce(sum(size), 0) FROM attachments
            WHERE turn_id = this.turn_id AND handle IS NULL
        )
        FROM attachments AS this WHERE id = $2 AND channel_id = $1 AND handle IS NOT NULL
        FOR UPDATE
        """,
        channel_id,
        attachment,
    )
    return FileTotals(size=row[0]) if row else None


async def store_piece(tx: Transaction, piece: Fetched) -> None:
    """Stores a piece of a download, in place of every piece from its offset onwards.

    An adapter may have sent such pieces before it was restarted.
    """
    await _drop_pieces(tx, piece.attachment, piece.start)
    query = "INSERT INTO attachment_pieces VALUES ($1, $2, $3)"
    await tx.execute(query, piece.attachment, piece.start, piece.data)


async def finish_download(tx: Transaction, attachment: int, error: str | None) -> None:
    """Marks a download as complete or, with an error, as failed."""
    if error:
        await _drop_pieces(tx, attachment, 0)
    await tx.execute(
        """
        UPDATE attachments SET handle = NULL, error = $2, size = (
            SELECT coalesce(sum(length(data)), 0) FROM attachment_pieces WHERE attachment_id = $1
        )
        WHERE id = $1
        """,
        attachment,
        error,
    )


async def of_turn(db: Db, turn_id: int) -> list[FileData | MissingFile]:
    """Returns the turn's files with their content, or with the reason why they are missing."""
    rows = await db.fetch(
        """
        SELECT name, content_type, size, error, voice, (
            SELECT string_agg(data, '' ORDER BY start) FROM attachment_pieces
            WHERE attachment_id = attachments.id
        ) AS data
        FROM attachments WHERE turn_id = $1 ORDER BY id
        """,
        turn_id,
    )
    return [MissingFile(**row) if row["error"] else FileData(**row).as_picture() for row in rows]


async def _drop_pieces(tx: Transaction, attachment: int, start: int) -> None:
    query = "DELETE FROM attachment_pieces WHERE attachment_id = $1 AND start >= $2"
    await tx.execute(query, attachment, start)


async def add_outbound(
    tx: Transaction, delivery_id: int, file: FileData, token: str | None
) -> None:
    """Stores the file that a delivery carries."""
    query = "INSERT INTO enclosures VALUES ($1, $2, $3, $4, $5)"
    await tx.execute(query, delivery_id, file.name, file.content_type, file.data, token)


async def outbound_by_token(db: Db, token: str, lifetime: timedelta) -> StoredFile | None:
    """Returns the file of a download URL, unless the URL has expired.

    The URL's lifetime begins when the delivery is sent or refused.
    """
    row = await db.fetchrow(
        """
        SELECT delivery_id, channel_id, name, content_type, length(data), token
        FROM enclosures JOIN outbox ON outbox.id = delivery_id
        WHERE token = $1 AND (state = 'Pending' OR settled_at > now() - $2::interval)
        """,
        token,
        lifetime,
    )
    return StoredFile(*row) if row else None


async def outbound_piece(db: Db, channel_id: int, delivery_id: int, start: int) -> bytes | None:
    """Returns one piece of an outbound file, or None if the Channel has no such file."""
    found: bytes | None = await db.fetchval(
        """
        SELECT substring(data FROM $3::integer + 1 FOR $4)
        FROM enclosures JOIN outbox ON outbox.id = delivery_id
        WHERE delivery_id = $2 AND channel_id = $1
        """,
        channel_id,
        delivery_id,
        start,
        PIECE_BYTES,
    )
    return found


async def prune_outbound(db: Db, link_lifetime: timedelta) -> None:
    """Deletes the files that have been sent, once their download URLs have expired.

    A dead letter keeps its file, so that it can be sent again.
    """
    await db.execute(
        """
        DELETE FROM enclosures USING outbox WHERE outbox.id = delivery_id AND state = 'Sent'
            AND (enclosures.token IS NULL OR settled_at < now() - $1::interval)
        """,
        link_lifetime,
    )
