"""Lists, replays and dismisses the deliveries that were refused."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from switchboard.resources.resource import Key
from switchboard.store.access.access import FACTS, AccessSubject, facts_from, requester_from
from switchboard.store.database import Db, Row, Transaction

IS_DEAD_LETTER = """
    state = 'Refused' AND purpose = 'Message' AND outbox.message_id IS NOT NULL AND NOT dismissed
"""
"""A refused delivery without a message has lost its text, so there is nothing to send again."""

_SELECTED = f"""
    {IS_DEAD_LETTER} AND namespace = $1 AND ($2::text IS NULL OR channels.name = $2)
        AND ($3::bigint IS NULL OR outbox.id <= $3)
"""


class Selection(NamedTuple):
    """Some of a namespace's dead letters. A field that is None does not narrow them."""

    namespace: str
    channel: str | None = None

    up_to: int | None = None
    """The highest id."""


class StoredLetter(NamedTuple):
    """A dead letter, with the facts that decide whether it may be replayed."""

    id: int
    channel_id: int
    conversation: UUID
    message: int
    chunks_sent: int
    refusal: str | None
    refused_at: datetime
    recipient: AccessSubject
    session: str

    peer: tuple[str, ...]
    """In a direct chat, every address of the person."""

    meant_for: str | None
    """The account that was to send it, if that is known."""

    account: str | None
    """The account that the Channel has now."""


async def newest(db: Db, selection: Selection, most: int) -> list[int]:
    """Returns the ids of the newest dead letters, the newest first."""
    return await _ids(db, "outbox.id DESC LIMIT $4", *selection, most)


async def in_written_order(db: Db, selection: Selection) -> list[int]:
    """Returns the ids in the order of their messages, which a failed replay does not change."""
    return await _ids(db, "message_id, outbox.id", *selection)


async def _ids(db: Db, order: str, *arguments: object) -> list[int]:
    query = f"""
        SELECT outbox.id FROM outbox JOIN channels ON channels.id = channel_id
        WHERE {_SELECTED} ORDER BY {order}
    """
    return [row["id"] for row in await db.fetch(query, *arguments)]


async def read(db: Db, namespace: str, ids: Sequence[int]) -> list[StoredLetter]:
    """Returns those of the ids that are dead letters of the namespace, in the order given.

    A reply belongs to the account that received its question, even if it was written later.
    """
    rows = await db.fetch(
        f"""
        SELECT outbox.id, outbox.channel_id, outbox.conversation_id, message_id, chunks_sent,
            refusal, settled_at, recipient, namespace, channels.name, session, peer,
            channels.account, {FACTS},
            CASE WHEN former.until IS NULL THEN channels.account ELSE former.account END
                AS meant_for
        FROM unnest($2::bigint[]) WITH ORDINALITY AS wanted (id, place) JOIN outbox USING (id)
            JOIN channels ON channels.id = outbox.channel_id
            JOIN conversations ON conversations.id = outbox.conversation_id
            JOIN messages ON messages.id = message_id
            LEFT JOIN messages AS question
                ON (question.id, question.channel_id) = (messages.answers, channels.id)
            LEFT JOIN LATERAL (
                SELECT * FROM former_accounts WHERE channel_id = channels.id
                    AND until >= coalesce(question.created_at, messages.created_at)
                ORDER BY until LIMIT 1
            ) AS former ON true
        WHERE {IS_DEAD_LETTER} AND namespace = $1 ORDER BY wanted.place
        """,
        namespace,
        ids,
    )
    return [_letter_from(row) for row in rows]


def _letter_from(row: Row) -> StoredLetter:
    channel = Key(row["namespace"], row["name"])
    return StoredLetter(
        id=row["id"],
        channel_id=row["channel_id"],
        conversation=row["conversation_id"],
        message=row["message_id"],
        chunks_sent=row["chunks_sent"],
        refusal=row["refusal"],
        refused_at=row["settled_at"],
        recipient=AccessSubject(channel, facts_from(row), requester_from(row["recipient"])),
        session=row["session"],
        peer=tuple(row["peer"] or ()),
        meant_for=row["meant_for"],
        account=row["account"],
    )


async def replay(tx: Transaction, *ids: int) -> int:
    """Queues dead letters again in the order given, and returns how many of them still were ones.

    Each delivery gets a new id, because an adapter ignores an id that it has finished.
    """
    replayed: int = await tx.fetchval(
        f"""
        WITH numbered AS MATERIALIZED (
            SELECT old, nextval('outbox_id_seq') AS new FROM unnest($1::bigint[]) AS old
        ), queued AS (
            UPDATE outbox SET id = new, state = 'Pending', refusal = NULL, settled_at = NULL,
                offered_to = NULL, replaces = NULL, withheld = false
            FROM numbered WHERE id = old AND {IS_DEAD_LETTER} RETURNING numbered.*, message_id
        ), followed AS (
            UPDATE prompts SET delivery_id = queued.new FROM queued
            WHERE (delivery_id, prompts.message_id) = (queued.old, queued.message_id)
        )
        SELECT count(*) FROM queued
        """,
        ids,
    )
    return replayed


async def dismiss(db: Db, namespace: str, ids: Sequence[int]) -> int:
    """Gives up dead letters, and returns how many of them still were ones.

    What was kept only for a replay is deleted.
    """
    dismissed: int = await db.fetchval(
        f"""
        WITH given_up AS (
            UPDATE outbox SET dismissed = true, text = NULL FROM channels
            WHERE channels.id = channel_id AND namespace = $1 AND outbox.id = ANY ($2)
                AND {IS_DEAD_LETTER}
            RETURNING outbox.id
        ), deleted_files AS (
            DELETE FROM enclosures USING given_up WHERE delivery_id = given_up.id
        )
        SELECT count(*) FROM given_up
        """,
        namespace,
        ids,
    )
    return dismissed
