"""Deliveries on their way out."""

from typing import NamedTuple
from uuid import UUID

from switchboard.domain.messages import Outgoing
from switchboard.store.database import Db, Transaction

POSTING = """
    said AS MATERIALIZED (
        SELECT *,
            CASE WHEN kind IS NULL THEN filed_as ELSE nextval('messages_id_seq') END AS message,
            CASE WHEN destination IS NOT NULL THEN nextval('outbox_id_seq') END AS delivery
        FROM outgoing
    ), filed AS (
        INSERT INTO messages (id, conversation_id, channel_id, direction, kind, text, answers, once)
        SELECT message, conversation, channel, 'out', kind, text, answers, once
        FROM said WHERE kind IS NOT NULL
    ), queued AS (
        INSERT INTO outbox (id, conversation_id, channel_id, message_id, purpose, destination,
            text, buttons, replaces)
        SELECT delivery, conversation, channel, message, purpose, destination,
            CASE WHEN message IS NULL THEN text ELSE shown END, buttons, replaces
        FROM said WHERE delivery IS NOT NULL
    )
"""
"""Steps of a WITH that do what `post` does, to the rows of an earlier step named `outgoing`."""

WITHDRAWING = """
    withdrawn AS (
        DELETE FROM outbox WHERE id = ANY (ARRAY(
            SELECT id FROM over, LATERAL (
                SELECT id FROM outbox
                WHERE (channel_id, conversation_id) = (over.channel_id, over.conversation_id)
                    AND state = 'Pending' AND offered_to IS NULL
                    AND purpose IN ('Placeholder', 'Draft', 'Typing')
                FOR UPDATE SKIP LOCKED
            ) AS progress
        ))
    )
"""
"""A step that takes back the progress of the conversations in `over`, unless an adapter has it."""


class Said(NamedTuple):
    message_id: int | None
    delivery_id: int | None


async def post(tx: Transaction, *batch: Outgoing, filed_as: int | None = None) -> list[Said]:
    """Files each that has a kind in the transcript, and queues each that has somewhere to go.

    `filed_as` is the message of those that are in the transcript already.
    """
    if not batch:
        return []
    rows = await tx.fetch(
        f"""
        WITH outgoing AS (
            SELECT *, $2::bigint AS filed_as FROM ROWS FROM (jsonb_to_recordset($1) AS (
                conversation uuid, channel bigint, kind text, text text, answers bigint, once text,
                destination jsonb, purpose text, shown text, buttons jsonb, replaces bigint
            )) WITH ORDINALITY ORDER BY ordinality
        ), {POSTING}
        SELECT message, delivery FROM said ORDER BY ordinality
        """,
        [
            {
                "conversation": each.conversation,
                "channel": each.channel_id,
                "kind": each.kind,
                "text": each.text,
                "answers": each.answers,
                "once": each.once,
                "destination": each.to,
                "purpose": each.purpose,
                "shown": each.shown,
                "buttons": each.buttons or None,
                "replaces": each.replaces,
            }
            for each in batch
        ],
        filed_as,
    )
    return [Said(*row) for row in rows]


async def withdraw_progress(tx: Transaction, conversation: UUID) -> None:
    over = "SELECT channel_id, id AS conversation_id FROM conversations WHERE id = $1"
    await tx.execute(f"WITH over AS ({over}), {WITHDRAWING} SELECT", conversation)


async def refuse_pending(tx: Transaction, channel_id: int, why: str) -> None:
    await tx.execute(
        """
        UPDATE outbox SET state = 'Refused', settled_at = now(), refusal = $2
        WHERE channel_id = $1 AND state = 'Pending'
        """,
        channel_id,
        why,
    )


async def has_more_than(db: Db, channel_id: int, pending: int) -> bool:
    query = "SELECT true FROM outbox WHERE channel_id = $1 AND state = 'Pending' OFFSET $2 LIMIT 1"
    return bool(await db.fetchval(query, channel_id, pending))


async def prune(db: Db) -> None:
    """Drops settled deliveries that belong to no message, once nothing will replace them."""
    await db.execute(
        """
        DELETE FROM outbox WHERE message_id IS NULL AND state <> 'Pending' AND id NOT IN (
            SELECT placeholder FROM turns WHERE placeholder IS NOT NULL
            UNION ALL SELECT replaces FROM outbox WHERE state = 'Pending' AND replaces IS NOT NULL
        )
        """
    )
