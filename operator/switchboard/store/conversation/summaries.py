"""Stores the summary of a conversation's older messages.

A trigger deletes a summary together with any message that it covers.
"""

from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.messages import Author, HistoryEntry
from switchboard.domain.conversation.takeovers import with_operator_marked
from switchboard.store.database import Db

MAX_CATCH_UP = 200
"""A new summary reaches back at most this many messages."""

# Everyone who talks in the conversation gets the summary, so it has nothing that a guest's history
# would lack: what a watch has found, or what was withheld from the chat.
_SHARED = """
    conversation_id = $1 AND kind = 'text' AND derived_from IS NULL
        AND NOT EXISTS (SELECT FROM outbox WHERE message_id = messages.id AND withheld)
"""


class Summary(NamedTuple):
    """A summary, and the position of the last message that it covers."""

    text: str
    last_position: int

    version: UUID
    """Changes with each claim, so that only the latest writer can save."""


async def read(db: Db, conversation: UUID) -> Summary | None:
    """Returns the conversation's summary, if it has one."""
    query = "SELECT text, last_position, version FROM summaries WHERE conversation_id = $1"
    row = await db.fetchrow(query, conversation)
    return Summary(*row) if row else None


async def claim(db: Db, conversation: UUID, up_to: int) -> Summary | None:
    """Notes that the summary is being extended, so that a deletion meanwhile discards the work."""
    row = await db.fetchrow(
        f"""
        INSERT INTO summaries AS old
            (conversation_id, first_position, last_position, claimed_position)
        SELECT $1, min(position), min(position) - 1, $2 FROM (
            SELECT position FROM messages WHERE {_SHARED} AND position <= $2
            ORDER BY position DESC LIMIT $3
        ) AS recent HAVING count(*) > 0
        ON CONFLICT (conversation_id) DO UPDATE SET version = excluded.version,
            claimed_position = greatest(old.claimed_position, $2),
            last_position = greatest(old.last_position, excluded.last_position)
        RETURNING text, last_position, version
        """,
        *(conversation, up_to, MAX_CATCH_UP),
    )
    return Summary(*row) if row else None


async def messages_after(
    db: Db, conversation: UUID, summary: Summary, up_to: int, *, length: int
) -> list[HistoryEntry]:
    """Returns the messages that the summary does not cover yet, each cut to `length` characters.

    It waits for a deletion that began before the claim, which could not have seen that claim.
    """
    rows = await db.fetch(
        f"""
        SELECT id, answers, direction, left(text, $4) AS text, sender, created_at FROM messages
        WHERE {_SHARED} AND position > $2 AND position <= $3
        ORDER BY position, coalesce(question, id), id FOR KEY SHARE
        """,
        *(conversation, summary.last_position, up_to, length),
    )
    entries = (
        HistoryEntry(
            role="user" if row["direction"] == "in" else "assistant",
            text=row["text"],
            sender=row["sender"] and Author.model_validate(row["sender"]),
            ts=row["created_at"],
            id=row["id"],
            follows=row["answers"],
        )
        for row in rows
    )
    return list(map(with_operator_marked, entries))


async def save(db: Db, conversation: UUID, summary: Summary) -> bool:
    """Stores an extended summary. Returns False if it has been deleted or claimed again."""
    saved = await db.fetchval(
        """
        UPDATE summaries SET text = $2, last_position = $3
        WHERE conversation_id = $1 AND version = $4 RETURNING true
        """,
        *(conversation, *summary),
    )
    return bool(saved)
