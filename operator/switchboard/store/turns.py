"""The queue of turns, shared by every replica."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.messages import Author
from switchboard.domain.prompts import PromptAnswer
from switchboard.domain.turns import Ending, Turn
from switchboard.resources.resource import Key
from switchboard.store import outbox
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import Destination


async def running(db: Db, reference: UUID) -> Turn | None:
    """The turn with this reference, while an agent has it."""
    row = await db.fetchrow(
        """
        SELECT turns.*, text, sender, space, session, namespace, name, agent, NULL AS states
        FROM turns JOIN messages ON messages.id = message_id
            JOIN conversations ON conversations.id = turns.conversation_id
            JOIN channels ON channels.id = turns.channel_id
        WHERE reference = $1 AND lease IS NOT NULL
        """,
        reference,
    )
    return turn_from(row) if row else None


def turn_from(row: Row) -> Turn:
    resumed = row["answers"] is not None
    return Turn(
        id=row["id"],
        task=row["task"],
        reference=row["reference"],
        lease=row["lease"],
        failures=row["failures"],
        channel_id=row["channel_id"],
        channel=Key(row["namespace"], row["name"]),
        chat_agent=row["agent"],
        conversation=row["conversation_id"],
        space=row["space"],
        session=row["session"],
        destination=row["destination"] and Destination.model_validate(row["destination"]),
        message_id=row["message_id"],
        author=Author.model_validate(row["sender"]),
        trusted=row["trusted"],
        text="" if resumed else row["text"],
        quote=None if resumed else row["quote"],
        answers=tuple(map(PromptAnswer.model_validate, row["answers"] or ())),
        signal=None if resumed else row["signal"],
        attachment_bytes=row.get("attached"),
        states=row["states"] or {},
    )


class Ended(NamedTuple):
    """How a turn stood when it ended, which may differ from when it was claimed."""

    deliverable: bool

    followed: bool
    """Another turn of its conversation was waiting."""


async def end(db: Db, endings: Sequence[Ending]) -> dict[UUID, Ended]:
    """Ends or pauses the turns whose leases still hold, and gives those by lease.

    It also posts their replies. A placeholder becomes the reply, or goes if there is none.
    """
    rows = await db.fetch(
        f"""
        WITH held AS MATERIALIZED (
            SELECT id, lease, task, channel_id, conversation_id, message_id, placeholder,
                destination, pauses, agent, state, kind, text
            FROM turns JOIN unnest(
                $1::bigint[], $2::uuid[], $3::bool[], $4::text[], $5::text[], $6::text[], $7::text[]
            ) AS ending (id, lease, pauses, agent, state, kind, text) USING (id, lease)
            WHERE id = ANY ($1) ORDER BY id FOR UPDATE OF turns
        ), ended AS (
            DELETE FROM turns WHERE id = ANY (ARRAY(SELECT id FROM held WHERE NOT pauses))
        ), paused AS (
            UPDATE turns SET lease = NULL, due_at = NULL, placeholder = NULL, failures = 0
            WHERE id = ANY (ARRAY(SELECT id FROM held WHERE pauses))
        ), forgotten AS (
            DELETE FROM agent_states WHERE conversation_id IN
                (SELECT conversation_id FROM held WHERE task = 'reply' AND state IS NULL)
        ), kept AS (
            INSERT INTO agent_states
            SELECT conversation_id, agent, state FROM held WHERE state IS NOT NULL
            ON CONFLICT (conversation_id)
            DO UPDATE SET agent = excluded.agent, state = excluded.state
        ), over AS (
            SELECT channel_id, conversation_id FROM held WHERE task = 'reply'
        ), {outbox.WITHDRAWING}, outgoing AS (
            SELECT conversation_id AS conversation, channel_id AS channel, destination,
                CASE WHEN text IS NOT NULL THEN kind END AS kind, coalesce(text, '') AS text,
                CASE WHEN text IS NULL THEN 'Removal' ELSE 'Message' END AS purpose,
                message_id AS answers, placeholder AS replaces,
                NULL AS once, NULL AS shown, NULL::jsonb AS buttons, NULL::bigint AS filed_as
            FROM held WHERE text IS NOT NULL OR placeholder IS NOT NULL
        ), {outbox.POSTING}
        SELECT lease, destination IS NOT NULL, EXISTS (
            SELECT FROM turns
            WHERE conversation_id = held.conversation_id AND task = held.task AND id > held.id
        ) FROM held
        """,
        [ending.turn.id for ending in endings],
        [ending.turn.lease for ending in endings],
        [bool(ending.prompts) for ending in endings],
        [ending.binding.agent.key.name for ending in endings],
        [ending.state for ending in endings],
        [ending.kind for ending in endings],
        [ending.reply for ending in endings],
    )
    return {lease: Ended(*standing) for lease, *standing in rows}


async def vacuum(db: Db) -> None:
    """Every claim steps over what ended turns have left, and autovacuum comes once a minute."""
    await db.execute("VACUUM (SKIP_LOCKED, TRUNCATE false) turns")


class Head(NamedTuple):
    """The turn that a conversation is at."""

    id: int
    asker: str
    paused: bool
    placeholder: int | None


async def lock_head(tx: Transaction, conversation: UUID) -> Head | None:
    row = await tx.fetchrow(
        """
        SELECT turns.id, sender ->> 'address', due_at IS NULL, placeholder
        FROM turns JOIN messages ON messages.id = message_id
        WHERE turns.conversation_id = $1 AND task = 'reply'
        ORDER BY turns.id LIMIT 1 FOR UPDATE OF turns
        """,
        conversation,
    )
    return Head(*row) if row else None


async def cancel(tx: Transaction, conversation: UUID, turn_id: int) -> None:
    """Whoever runs it finds its lease gone."""
    await tx.execute("DELETE FROM turns WHERE id = $1", turn_id)
    await tx.execute("DELETE FROM agent_states WHERE conversation_id = $1", conversation)


async def lock_placeholder(tx: Transaction, turn: Turn) -> tuple[bool, int | None]:
    """Whether the turn may show progress now, and its placeholder if it has one.

    It may not while anything else is on its way to the chat. That way progress goes no faster
    than the platform takes it, and never piles up behind an outage.
    """
    row = await tx.fetchrow(
        """
        SELECT placeholder, NOT EXISTS (
            SELECT FROM outbox WHERE state = 'Pending'
                AND channel_id = turns.channel_id AND conversation_id = turns.conversation_id
        ) AS clear
        FROM turns WHERE id = $1 AND lease = $2 FOR UPDATE
        """,
        turn.id,
        turn.lease,
    )
    return (row["clear"], row["placeholder"]) if row else (False, None)


async def set_placeholder(tx: Transaction, turn: Turn, delivery: int | None) -> None:
    await tx.execute("UPDATE turns SET placeholder = $2 WHERE id = $1", turn.id, delivery)
