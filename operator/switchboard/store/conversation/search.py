"""Searches the text of messages, with the index `messages_by_word`."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from switchboard.domain.conversation.messages import Author, Kind
from switchboard.domain.conversation.search import Excerpt, excerpt, text_query
from switchboard.store.conversation.participants import Names, names_of
from switchboard.store.database import Db, Pool, transaction

_LAST_ID = 2**63 - 1


class MessageMatch(Names):
    """A message that a search has found, with the names of its conversation."""

    id: int
    conversation: UUID
    space: str
    channel: str
    session: str | None
    archived: bool
    dir: Literal["in", "out"]
    kind: Kind
    sender: Author | None
    excerpt: Excerpt
    ts: datetime


async def words_of(db: Db, query: str) -> list[str]:
    """Splits a query into words in the same way as the stored texts and names were split."""
    words: list[str] = await db.fetchval("SELECT search_words($1)", query)
    return words


async def messages(
    pool: Pool, namespace: str, query: str, *, space: str | None, before: int | None, most: int
) -> list[MessageMatch]:
    """Returns the messages that have every word of the query, the newest first."""
    if not (words := await words_of(pool, query)):
        return []
    async with transaction(pool) as tx:
        # A bitmap that outgrows its memory makes PostgreSQL split the matching texts again. A
        # search also keeps to one core, since messages need the others.
        await tx.execute(
            "SET LOCAL work_mem = '64MB'; SET LOCAL max_parallel_workers_per_gather = 0"
        )
        rows = await tx.fetch(
            """
            WITH page AS MATERIALIZED (
                -- The OFFSET leaves the planner no other way than the index of words.
                SELECT id FROM (
                    SELECT id, channel_id, conversation_id FROM messages
                    WHERE text <> '' AND search_vector(text) @@ $2::text::tsquery OFFSET 0
                ) AS matching
                WHERE id < $4
                    AND channel_id = ANY (ARRAY(SELECT id FROM channels WHERE namespace = $1))
                    AND ($3::text IS NULL
                        OR conversation_id IN (SELECT id FROM conversations WHERE space = $3))
                ORDER BY id DESC LIMIT $5
            )
            SELECT messages.id, conversation_id AS conversation, space, name AS channel, session,
                archived_at IS NOT NULL AS archived, direction AS dir, kind, sender, text,
                created_at AS ts
            FROM messages JOIN conversations ON conversations.id = conversation_id
                JOIN channels ON channels.id = messages.channel_id
            WHERE messages.id = ANY (ARRAY(TABLE page)) ORDER BY messages.id DESC
            """,
            *(namespace, text_query(words), space, _LAST_ID if before is None else before, most),
        )
    names = await names_of(pool, {row["conversation"] for row in rows})
    return [
        MessageMatch(**row, **names[row["conversation"]], excerpt=excerpt(row["text"], words))
        for row in rows
    ]
