"""Stores share links, each of which shows a conversation up to one reply."""

from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from switchboard.store.database import Db


class SharedMessage(NamedTuple):
    """A message as the page of a share link shows it."""

    from_agent: bool
    text: str
    at: datetime

    from_operator: bool
    """Whether a human operator wrote it in place of the agent."""


async def add(db: Db, digest: str, message_id: int, lifetime: timedelta) -> None:
    """Stores the digest of a share link's token, if the reply still exists."""
    await db.execute(
        "INSERT INTO share_links SELECT $1, id, now() + $3::interval FROM messages WHERE id = $2",
        digest,
        message_id,
        lifetime,
    )


async def read(db: Db, digest: str, *, most: int) -> list[SharedMessage]:
    """Returns the reply and what the chat showed before it, newest first.

    This leaves out what is only in the transcript: answers to prompts, the results of watches, and
    replies that were never sent. The list is empty if the share link is unknown or has expired.
    """
    rows = await db.fetch(
        """
        SELECT earlier.direction = 'out', earlier.text, earlier.created_at,
            earlier.direction = 'out' AND earlier.sender IS NOT NULL
        FROM share_links JOIN messages AS reply ON reply.id = message_id
            JOIN messages AS earlier USING (conversation_id)
        WHERE digest = $1 AND expires_at > now() AND earlier.kind = 'text'
            AND (earlier.position, earlier.id) <= (reply.position, reply.id)
            AND earlier.id <= reply.id
            AND CASE earlier.direction
                WHEN 'in' THEN earlier.once IS NOT NULL
                ELSE earlier.id = reply.id OR EXISTS (
                    SELECT FROM outbox WHERE outbox.message_id = earlier.id AND state = 'Sent'
                )
            END
        ORDER BY earlier.position DESC, earlier.id DESC LIMIT $2
        """,
        digest,
        most,
    )
    return [SharedMessage(*row) for row in rows]


async def revoke(db: Db, conversation: UUID) -> None:
    """Deletes every share link to the conversation."""
    await db.execute(
        """
        DELETE FROM share_links USING messages
        WHERE messages.id = message_id AND conversation_id = $1
        """,
        conversation,
    )


async def expire(db: Db) -> None:
    """Deletes the share links that have expired."""
    await db.execute("DELETE FROM share_links WHERE expires_at <= now()")
