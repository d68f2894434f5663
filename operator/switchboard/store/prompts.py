"""Prompts. Whoever changes one locks its turn first, so each resolves once and resumes it once."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from switchboard.domain.prompts import Asked, Prompt, PromptState, Value
from switchboard.domain.turns import Turn
from switchboard.resources.resource import Key
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.messages import Destination

_OPEN = "prompts.state = 'Open' AND turn_id IS NOT NULL"


async def add(
    tx: Transaction,
    prompt_id: UUID,
    prompt: Prompt,
    turn: Turn,
    *,
    agent: str,
    message_id: int | None,
    delivery_id: int | None,
    link_id: int | None,
    page_digest: str | None,
    expires_at: datetime,
) -> None:
    await tx.execute(
        """
        INSERT INTO prompts (id, prompt, conversation_id, turn_id, asker, agent, message_id,
            delivery_id, link_id, page_digest, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
        """,
        *(prompt_id, prompt, turn.conversation, turn.id, turn.author.address, agent),
        *(message_id, delivery_id, link_id, page_digest, expires_at),
    )


async def by_id(db: Db, prompt_id: UUID) -> Asked | None:
    return next(iter(await _where(db, "prompts.id = $1", prompt_id)), None)


async def by_page(db: Db, digest: str) -> Asked | None:
    return next(iter(await _where(db, "page_digest = $1", digest)), None)


async def open_for_turn(db: Db, turn_id: int) -> list[Asked]:
    return await _where(db, f"{_OPEN} AND turn_id = $1", turn_id)


async def overdue(db: Db) -> list[Asked]:
    return await _where(db, f"{_OPEN} AND expires_at <= now()")


async def undelivered(db: Db) -> list[Asked]:
    """Open prompts that the platform refused, or whose link it did."""
    refused = "SELECT FROM outbox WHERE id IN (delivery_id, link_id) AND state = 'Refused'"
    return await _where(db, f"{_OPEN} AND EXISTS ({refused})")


async def in_session(
    db: Db,
    channel_id: int,
    space: str,
    session: str | None,
    *,
    pressed: UUID | None,
    quoted: str | None,
) -> list[Asked]:
    """Those that a message there could be about: the open ones, and any that it points at."""
    return await _where(
        db,
        f"""conversations.channel_id = $1 AND session = $2
            AND ({_OPEN} AND space = $5 OR prompts.id = $3 OR platform_id = $4)""",
        *(channel_id, session, pressed, quoted, space),
    )


async def paused_sessions(db: Db, channel_id: int, sessions: Collection[str | None]) -> set[str]:
    rows = await db.fetch(
        f"""
        SELECT session FROM prompts JOIN conversations ON conversations.id = conversation_id
        WHERE {_OPEN} AND channel_id = $1 AND session = ANY ($2)
        """,
        channel_id,
        sessions,
    )
    return {row["session"] for row in rows}


async def next_unasked(tx: Transaction, conversation: UUID) -> tuple[Asked, int] | None:
    """The first open prompt that has not gone out, with its message, unless another is waiting."""
    waiting = await _where(tx, f"{_OPEN} AND prompts.conversation_id = $1", conversation)
    in_words = [each for each in waiting if each.prompt.buttons and each.destination]
    if not in_words or in_words[0].delivery_id is not None:
        return None
    query = "SELECT message_id FROM prompts WHERE id = $1"
    return in_words[0], await tx.fetchval(query, in_words[0].id)


async def set_delivery(tx: Transaction, prompt_id: UUID, delivery_id: int | None) -> None:
    await tx.execute("UPDATE prompts SET delivery_id = $2 WHERE id = $1", prompt_id, delivery_id)


async def close(tx: Transaction, prompt_id: UUID, state: PromptState, value: Value) -> bool:
    """False if it was closed already. With its last prompt, a turn is due again."""
    turn_id = await tx.fetchval(
        "SELECT id FROM turns WHERE id = (SELECT turn_id FROM prompts WHERE id = $1) FOR UPDATE",
        prompt_id,
    )
    closed = await tx.fetchval(
        f"UPDATE prompts SET state = $2, value = $3 WHERE id = $1 AND {_OPEN} RETURNING true",
        prompt_id,
        state,
        value,
    )
    if closed:
        await _resume_if_all_closed(tx, turn_id)
    return bool(closed)


async def _resume_if_all_closed(tx: Transaction, turn_id: int) -> None:
    await tx.execute(
        """
        WITH answered AS (
            UPDATE prompts SET turn_id = NULL WHERE turn_id = $1
                AND NOT EXISTS (SELECT FROM prompts WHERE turn_id = $1 AND state = 'Open')
            RETURNING ordinal, jsonb_build_object('id', prompt -> 'id', 'value', value) AS answer
        )
        UPDATE turns SET due_at = now(), reference = gen_random_uuid(),
            answers = (SELECT jsonb_agg(answer ORDER BY ordinal) FROM answered)
        WHERE id = $1 AND EXISTS (TABLE answered)
        """,
        turn_id,
    )


async def _where(db: Db, condition: str, *arguments: Any) -> list[Asked]:
    rows = await db.fetch(
        f"""
        SELECT prompts.*, conversations.channel_id, conversations.destination, namespace, name,
            platform_id, CASE
                WHEN conversations.destination IS NULL THEN messages.created_at
                WHEN outbox.state = 'Sent' THEN settled_at
            END AS shown_at,
            EXISTS (
                SELECT FROM messages AS later LEFT JOIN outbox AS sent ON sent.message_id = later.id
                WHERE later.conversation_id = prompts.conversation_id
                    AND later.position > messages.position
                    AND later.direction = 'out' AND later.kind = 'text'
                    AND coalesce(sent.id > prompts.delivery_id, true)
            ) AS overtaken
        FROM prompts JOIN conversations ON conversations.id = prompts.conversation_id
            JOIN channels ON channels.id = conversations.channel_id
            JOIN messages ON messages.id = prompts.message_id
            LEFT JOIN outbox ON outbox.id = delivery_id
        WHERE {condition} ORDER BY ordinal
        """,
        *arguments,
    )
    return [
        Asked(
            id=row["id"],
            prompt=Prompt.model_validate(row["prompt"]),
            # A turn can go without a word to its prompts, as when its Channel is deleted.
            state=PromptState.CANCELLED
            if row["state"] == PromptState.OPEN and row["turn_id"] is None
            else PromptState(row["state"]),
            expires_at=row["expires_at"],
            asker=row["asker"],
            agent=row["agent"],
            conversation=row["conversation_id"],
            channel_id=row["channel_id"],
            channel=Key(row["namespace"], row["name"]),
            destination=row["destination"] and Destination.model_validate(row["destination"]),
            delivery_id=row["delivery_id"],
            value=row["value"],
            message_id=row["platform_id"],
            shown_at=row["shown_at"],
            overtaken=row["overtaken"],
        )
        for row in rows
    ]
