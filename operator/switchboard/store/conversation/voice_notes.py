"""Reads the voice notes of a turn, and replaces each one with its transcript."""

from switchboard.domain.conversation.files import FileData
from switchboard.domain.conversation.turns import Turn
from switchboard.store.database import Db
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH


async def of_turn(db: Db, turn: Turn) -> dict[int, FileData]:
    """Returns the turn's voice notes by their ids, in the order in which they arrived."""
    rows = await db.fetch(
        """
        SELECT id, name, content_type, size, string_agg(data, '' ORDER BY start) AS data
        FROM attachments JOIN attachment_pieces ON attachment_id = id
        WHERE turn_id = $1 AND voice AND handle IS NULL GROUP BY id ORDER BY id
        """,
        turn.id,
    )
    return {
        id_: FileData(name=name, content_type=content_type, size=size, data=data)
        for id_, name, content_type, size, data in rows
    }


async def replace_with_text(db: Db, turn: Turn, voice_note: int, line: str) -> bool:
    """Takes a voice note from its turn, and adds a line to its message.

    Returns False if the lease is lost. Both changes are one statement, so this is safe to repeat.
    """
    held = await db.fetchval(
        """
        WITH held AS (
            SELECT id FROM turns WHERE id = $1 AND lease = $2 FOR SHARE
        ), taken AS (
            UPDATE attachments SET turn_id = NULL WHERE id = $3 AND turn_id = (TABLE held)
            RETURNING message_id
        ), extended AS (
            UPDATE messages SET text = left(concat_ws(E'\\n', nullif(text, ''), $4::text), $5)
            WHERE id = (TABLE taken)
        )
        SELECT true FROM held
        """,
        *(turn.id, turn.lease, voice_note, line, MAX_TEXT_LENGTH),
    )
    return bool(held)
