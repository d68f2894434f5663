"""Stores prompts, and resumes a turn when its last prompt closes.

A change locks the prompt's turn first, so that each prompt closes once and each turn resumes once.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from pydantic import Field

from switchboard.domain.conversation.messages import Author
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.prompts.prompts import (
    LIFETIME,
    Prompt,
    PromptKind,
    PromptState,
    StoredPrompt,
    Value,
)
from switchboard.resources.channel import ConversationScope
from switchboard.resources.resource import Key
from switchboard.store.database import Db, Transaction
from switchboard.store.outbound.outbox import PostedIds
from switchboard_adapter.contract.messages import Destination
from switchboard_adapter.contract.model import Model

_OPEN = "prompts.state = 'Open' AND turn_id IS NOT NULL"
_OPEN_ORIGINAL = f"{_OPEN} AND copy_of IS NULL"


@dataclass(frozen=True, kw_only=True)
class NewPrompt:
    """A prompt that has just been posted, and is to be stored."""

    id: UUID
    prompt: Prompt
    conversation: UUID
    posted: PostedIds
    number: str | None = None
    copy_of: UUID | None = None

    link_id: int | None = None
    """The delivery of a credential URL that is sent separately from the prompt."""

    page_digest: str | None = None


class OpenPrompt(Model):
    """A prompt that waits for its answer."""

    id: UUID
    ordinal: int = Field(exclude=True)
    kind: PromptKind
    text: str
    options: tuple[str, ...]

    tool: str | None
    """The tool that an approval would let run."""

    agent: str
    channel: str
    conversation: UUID

    message: int
    """The id of the message that asks the question."""

    asker: str
    """The address of the person whose message led to the prompt."""

    asker_name: str | None
    """The name under which that person wrote the message."""

    expires_at: datetime


async def add(tx: Transaction, new: NewPrompt, turn: Turn, agent: str) -> None:
    """Stores an open prompt for which the turn waits."""
    await tx.execute(
        """
        INSERT INTO prompts (id, prompt, conversation_id, message_id, delivery_id, number, copy_of,
            link_id, page_digest, turn_id, asker, agent, expires_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, now() + $13::interval)
        """,
        *(new.id, new.prompt, new.conversation, *new.posted, new.number, new.copy_of),
        *(new.link_id, new.page_digest, turn.id, turn.author.address, agent, LIFETIME),
    )


async def numbers_in_use(db: Db, conversation: UUID) -> list[str | None]:
    """Returns the confirmation number, or None, of each open prompt in the conversation."""
    query = f"SELECT number FROM prompts WHERE {_OPEN} AND conversation_id = $1"
    return [row["number"] for row in await db.fetch(query, conversation)]


async def count_wrong_number(tx: Transaction, prompt_id: UUID) -> int:
    """Counts one more wrong confirmation number for the prompt, and returns the total."""
    await _lock_turn(tx, prompt_id)
    query = (
        "UPDATE prompts SET wrong_numbers = wrong_numbers + 1 WHERE id = $1 RETURNING wrong_numbers"
    )
    return int(await tx.fetchval(query, prompt_id) or 0)


async def by_id(db: Db, prompt_id: UUID) -> StoredPrompt | None:
    return next(iter(await _select(db, "prompts.id = $1", prompt_id)), None)


async def by_page(db: Db, digest: str) -> StoredPrompt | None:
    """Returns the prompt whose credential page has a token with this digest."""
    return next(iter(await _select(db, "page_digest = $1", digest)), None)


async def set_form_digest(tx: Transaction, prompt_id: UUID, digest: str | None) -> None:
    """Records which form of its credential page has answered the prompt."""
    await tx.execute("UPDATE prompts SET form_digest = $2 WHERE id = $1", prompt_id, digest)


async def answered_by_form(
    db: Db, page_digest: str, form_digest: str | None, within: timedelta
) -> StoredPrompt | None:
    """Returns the page's prompt, if this very form has answered it a short time ago."""
    condition = "page_digest = $1 AND form_digest = $2 AND closed_at > now() - $3::interval"
    return next(iter(await _select(db, condition, page_digest, form_digest, within)), None)


async def open_for_turn(db: Db, turn_id: int) -> list[StoredPrompt]:
    """Returns the turn's open prompts, without the copies that were sent to approvers."""
    return await _select(db, f"{_OPEN_ORIGINAL} AND turn_id = $1", turn_id)


async def blocking(db: Db, conversation: UUID) -> list[StoredPrompt]:
    """Returns the open prompts that keep the conversation's later messages waiting."""
    detached = "SELECT FROM turns WHERE id = turn_id AND detached"
    condition = f"{_OPEN_ORIGINAL} AND expires_at > now() AND NOT EXISTS ({detached})"
    return await _select(db, f"{condition} AND prompts.conversation_id = $1", conversation)


async def overdue(db: Db) -> list[StoredPrompt]:
    """Returns the open prompts that have expired, without their copies."""
    return await _select(db, f"{_OPEN_ORIGINAL} AND expires_at <= now()")


async def undelivered(db: Db) -> list[StoredPrompt]:
    """Returns the open prompts that reached nobody.

    The platform refused the prompt or its credential URL, and no approver has a copy.
    """
    refused = "SELECT FROM outbox WHERE id IN (delivery_id, link_id) AND state = 'Refused'"
    copied = """
        SELECT FROM prompts AS copy JOIN outbox ON outbox.id = copy.delivery_id
        WHERE copy.copy_of = prompts.id AND outbox.state <> 'Refused'
    """
    return await _select(db, f"{_OPEN_ORIGINAL} AND EXISTS ({refused}) AND NOT EXISTS ({copied})")


async def in_session(
    db: Db,
    channel_id: int,
    scope: ConversationScope,
    session: str | None,
    *,
    pressed: UUID | None,
    quoted: str | None,
) -> list[StoredPrompt]:
    """Returns the prompts that a message in this session could answer.

    These are the open prompts, and any prompt that the message quotes or whose button it presses.
    """
    return await _select(
        db,
        f"""conversations.channel_id = $1 AND session = $2
            AND ({_OPEN} AND (space, route) = ($5, $6) OR prompts.id = $3 OR platform_id = $4)""",
        *(channel_id, session, pressed, quoted, *scope),
    )


async def paused_sessions(db: Db, channel_id: int, sessions: Collection[str | None]) -> set[str]:
    """Returns those of the sessions that have an open prompt."""
    rows = await db.fetch(
        f"""
        SELECT session FROM prompts JOIN conversations ON conversations.id = conversation_id
        WHERE {_OPEN} AND channel_id = $1 AND session = ANY ($2)
        """,
        channel_id,
        sessions,
    )
    return {row["session"] for row in rows}


async def next_unsent(tx: Transaction, conversation: UUID) -> tuple[StoredPrompt, int] | None:
    """Returns the next open prompt to send in the conversation, with the id of its message.

    Returns None while an earlier prompt has been sent and still waits for its answer.
    """
    waiting = await _select(tx, f"{_OPEN_ORIGINAL} AND prompts.conversation_id = $1", conversation)
    answerable = [each for each in waiting if each.prompt.buttons and each.destination]
    if not answerable or answerable[0].delivery_id is not None:
        return None
    query = "SELECT message_id FROM prompts WHERE id = $1"
    return answerable[0], await tx.fetchval(query, answerable[0].id)


async def set_delivery(tx: Transaction, prompt_id: UUID, delivery_id: int | None) -> None:
    """Records which delivery shows the prompt."""
    await tx.execute("UPDATE prompts SET delivery_id = $2 WHERE id = $1", prompt_id, delivery_id)


async def close(
    tx: Transaction, original: UUID, state: PromptState, value: Value, by: Author | None
) -> list[StoredPrompt]:
    """Closes a prompt and its copies, and returns them. The list is empty if they were closed.

    When a turn's last prompt closes, the turn becomes due again.
    """
    turn_id = await _lock_turn(tx, original)
    with_copies = f"{_OPEN} AND $1 IN (prompts.id, copy_of)"
    if closed := await _select(tx, with_copies, original):
        changes = "state = $2, value = $3, answered_by = $4, closed_at = now()"
        query = f"UPDATE prompts SET {changes} WHERE {with_copies}"
        await tx.execute(query, original, state, value, by)
        await _resume_if_all_closed(tx, turn_id)
    return closed


async def store_closing_note(tx: Transaction, prompt_id: UUID, text: str) -> int:
    """Stores the note that follows a question which got no answer, and returns its message's id."""
    message_id: int = await tx.fetchval(
        """
        INSERT INTO messages (conversation_id, channel_id, direction, kind, text, answers, question)
        SELECT messages.conversation_id, channel_id, 'out', 'control', $2, position, message_id
        FROM prompts JOIN messages ON messages.id = message_id WHERE prompts.id = $1
        RETURNING id
        """,
        prompt_id,
        text,
    )
    return message_id


async def _lock_turn(tx: Transaction, prompt_id: UUID) -> int:
    query = "SELECT id FROM turns WHERE id = (SELECT turn_id FROM prompts WHERE id = $1) FOR UPDATE"
    turn_id: int = await tx.fetchval(query, prompt_id)
    return turn_id


async def _resume_if_all_closed(tx: Transaction, turn_id: int) -> None:
    await tx.execute(
        """
        WITH answered AS (
            UPDATE prompts SET turn_id = NULL WHERE turn_id = $1
                AND NOT EXISTS (SELECT FROM prompts WHERE turn_id = $1 AND state = 'Open')
            RETURNING ordinal, copy_of,
                jsonb_build_object('id', prompt -> 'id', 'value', value) AS answer
        )
        UPDATE turns SET due_at = now(), reference = gen_random_uuid(), answers = (
            SELECT jsonb_agg(answer ORDER BY ordinal) FROM answered WHERE copy_of IS NULL
        )
        WHERE id = $1 AND EXISTS (TABLE answered)
        """,
        turn_id,
    )


async def _select(db: Db, condition: str, *arguments: Any) -> list[StoredPrompt]:
    rows = await db.fetch(
        f"""
        SELECT prompts.*, conversations.channel_id, conversations.destination, namespace, name,
            messages.text, platform_id, CASE
                WHEN conversations.destination IS NULL THEN messages.created_at
                WHEN outbox.state = 'Sent' THEN settled_at
            END AS shown_at,
            EXISTS (
                SELECT FROM messages AS later LEFT JOIN outbox AS sent ON sent.message_id = later.id
                WHERE later.conversation_id = prompts.conversation_id
                    AND later.position > messages.position
                    AND later.direction = 'out'
                    AND (later.kind = 'text' OR later.derived_from IS NOT NULL)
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
        StoredPrompt(
            id=row["id"],
            # The text comes from the message, where a copy also names its origin.
            prompt=Prompt.model_validate(row["prompt"]).model_copy(update={"text": row["text"]}),
            # A turn can be deleted while its prompts are open, as when its Channel is deleted.
            state=PromptState.CANCELLED
            if row["state"] == PromptState.OPEN and row["turn_id"] is None
            else PromptState(row["state"]),
            expires_at=row["expires_at"],
            asker=row["asker"],
            turn_id=row["turn_id"],
            copy_of=row["copy_of"],
            number=row["number"],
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


async def find_open(
    db: Db, namespace: str, *, agent: str | None, conversation: UUID | None, after: int, most: int
) -> list[OpenPrompt]:
    """Returns the namespace's open prompts, oldest first."""
    rows = await db.fetch(
        """
        SELECT prompts.id, ordinal, prompt ->> 'kind' AS kind, prompt ->> 'text' AS text,
            prompt -> 'options' AS options, prompt ->> 'tool' AS tool, prompts.agent,
            name AS channel, conversation_id AS conversation, message_id AS message, asker,
            expires_at, (
                SELECT sender ->> 'name' FROM turns JOIN messages ON messages.id = turns.message_id
                WHERE turns.id = turn_id
            ) AS asker_name
        FROM prompts JOIN conversations ON conversations.id = conversation_id
            JOIN channels ON channels.id = channel_id
        WHERE state = 'Open' AND turn_id IS NOT NULL AND expires_at > now() AND namespace = $1
            AND copy_of IS NULL
            AND ($2::text IS NULL OR prompts.agent = $2)
            AND ($3::uuid IS NULL OR conversation_id = $3) AND ordinal > $4
        ORDER BY ordinal LIMIT $5
        """,
        *(namespace, agent, conversation, after, most),
    )
    return [OpenPrompt(**row) for row in rows]
