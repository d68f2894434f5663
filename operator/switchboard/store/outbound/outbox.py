"""Queues deliveries in the outbox, and withholds them."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.messages import OutboundMessage
from switchboard.store.database import Db, Transaction

ACCOUNT_CHANGED = "the Channel moved to another account"

POST_STEPS = f"""
    numbered AS MATERIALIZED (
        SELECT *,
            CASE WHEN kind IS NULL THEN filed_as ELSE nextval('messages_id_seq') END AS message,
            CASE WHEN coalesce(destination, recipient) IS NOT NULL THEN nextval('outbox_id_seq') END
                AS delivery
        FROM outgoing
    ), stored AS (
        INSERT INTO messages
            (id, conversation_id, channel_id, direction, kind, text, answers, once, derived_from)
        SELECT message, conversation, channel, 'out', kind, text, answers, once, derived_from
        FROM numbered WHERE kind IS NOT NULL
    ), queued AS (
        INSERT INTO outbox (id, conversation_id, channel_id, message_id, purpose, destination,
            recipient, text, buttons, replaces)
        SELECT delivery, conversation, channel, message, purpose, destination, recipient,
            CASE WHEN message IS NULL THEN text ELSE shown END, buttons, replaces
        FROM numbered WHERE destination IS NOT NULL
    ), undeliverable AS (
        INSERT INTO outbox (id, conversation_id, channel_id, message_id, purpose, destination,
            recipient, state, refusal, settled_at)
        SELECT delivery, conversation, channel, message, purpose,
            (SELECT destination FROM conversations WHERE id = conversation),
            recipient, 'Refused', '{ACCOUNT_CHANGED}', now()
        FROM numbered WHERE destination IS NULL AND recipient IS NOT NULL
    )
"""
"""WITH steps that do what `post` does, for the rows of an earlier step named `outgoing`."""

WITHDRAW_PROGRESS_STEP = """
    withdrawn AS (
        DELETE FROM outbox WHERE id = ANY (ARRAY(
            SELECT id FROM finished, LATERAL (
                SELECT id FROM outbox
                WHERE (channel_id, conversation_id)
                        = (finished.channel_id, finished.conversation_id)
                    AND state = 'Pending' AND offered_to IS NULL
                    AND purpose IN ('Placeholder', 'Draft', 'Typing')
                FOR UPDATE SKIP LOCKED
            ) AS progress
        ))
    )
"""
"""A WITH step that does what `withdraw_progress` does, for an earlier step named `finished`."""


class PostedIds(NamedTuple):
    """The ids that `post` gave to an outbound message, in the transcript and in the outbox."""

    message_id: int | None
    delivery_id: int | None


async def post(
    tx: Transaction, *batch: OutboundMessage, filed_as: int | None = None
) -> list[PostedIds]:
    """Stores each message that has a kind, and queues each message that has a destination.

    A message with a recipient but no destination comes from a turn during which the Channel moved
    to another account. It becomes a dead letter. For messages that are already in the transcript,
    `filed_as` is their id there.
    """
    if not batch:
        return []
    rows = await tx.fetch(
        f"""
        WITH outgoing AS (
            SELECT *, $2::bigint AS filed_as FROM ROWS FROM (jsonb_to_recordset($1) AS (
                conversation uuid, channel bigint, kind text, text text, answers bigint, once text,
                destination jsonb, purpose text, shown text, buttons jsonb, replaces bigint,
                recipient jsonb, derived_from text
            )) WITH ORDINALITY ORDER BY ordinality
        ), {POST_STEPS}
        SELECT message, delivery FROM numbered ORDER BY ordinality
        """,
        [
            {
                "conversation": each.conversation,
                "channel": each.channel_id,
                "kind": each.kind,
                "text": each.text,
                "answers": each.answers,
                "once": each.idempotency_key,
                "destination": each.to,
                "purpose": each.purpose,
                "shown": each.shown,
                "buttons": each.buttons or None,
                "replaces": each.replaces,
                "recipient": each.recipient,
                "derived_from": each.derived_from,
            }
            for each in batch
        ],
        filed_as,
    )
    return [PostedIds(*row) for row in rows]


async def withdraw_progress(tx: Transaction, conversation: UUID) -> None:
    """Deletes the conversation's pending progress updates, unless an adapter has them already."""
    finished = "SELECT channel_id, id AS conversation_id FROM conversations WHERE id = $1"
    await tx.execute(
        f"WITH finished AS ({finished}), {WITHDRAW_PROGRESS_STEP} SELECT", conversation
    )


async def refuse_pending(tx: Transaction, channel_id: int, why: str) -> None:
    """Refuses all of the Channel's pending deliveries, with this reason."""
    await tx.execute(
        """
        UPDATE outbox SET state = 'Refused', settled_at = now(), refusal = $2
        WHERE channel_id = $1 AND state = 'Pending'
        """,
        channel_id,
        why,
    )


async def withhold(tx: Transaction, delivery_ids: Collection[int], why: str) -> None:
    """Turns pending deliveries into dead letters, and removes the placeholders of replies."""
    await tx.execute(
        """
        WITH withheld AS (
            UPDATE outbox SET state = 'Refused', withheld = true, settled_at = now(), refusal = $2
            WHERE id = ANY ($1) AND state = 'Pending' RETURNING *
        )
        INSERT INTO outbox (conversation_id, channel_id, purpose, destination, replaces)
        SELECT conversation_id, channel_id, 'Removal', destination, replaces FROM withheld
        WHERE purpose = 'Message' AND replaces IS NOT NULL AND chunks_sent = 0
        """,
        delivery_ids,
        why,
    )


async def withheld_among(db: Db, delivery_ids: Collection[int]) -> list[int]:
    """Returns the ids of those deliveries that have been withheld."""
    rows = await db.fetch("SELECT id FROM outbox WHERE id = ANY ($1) AND withheld", delivery_ids)
    return [row["id"] for row in rows]


async def has_more_than(db: Db, channel_id: int, pending: int) -> bool:
    """Returns whether the Channel has more than this number of pending deliveries."""
    query = "SELECT true FROM outbox WHERE channel_id = $1 AND state = 'Pending' OFFSET $2 LIMIT 1"
    return bool(await db.fetchval(query, channel_id, pending))


async def prune(db: Db) -> None:
    """Deletes finished deliveries that belong to no message, once nothing will replace them.

    It also forgets the former accounts whose messages are all gone.
    """
    await db.execute(
        """
        DELETE FROM former_accounts AS former WHERE NOT EXISTS (
            SELECT FROM messages WHERE channel_id = former.channel_id AND created_at <= until
        )
        """
    )
    await db.execute(
        """
        DELETE FROM outbox WHERE message_id IS NULL AND state <> 'Pending' AND id NOT IN (
            SELECT placeholder FROM turns WHERE placeholder IS NOT NULL
            UNION ALL SELECT replaces FROM outbox WHERE state = 'Pending' AND replaces IS NOT NULL
        )
        """
    )
