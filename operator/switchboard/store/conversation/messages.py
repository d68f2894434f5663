"""Stores inbound messages and answers, and reads the history of conversations."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.follow_ups import merge_as
from switchboard.domain.conversation.messages import (
    Author,
    HistoryEntry,
    InboundMessage,
    StoredMessage,
    TurnOutcome,
)
from switchboard.domain.conversation.takeovers import with_operator_marked
from switchboard.domain.conversation.turns import Turn
from switchboard.resources.channel import ConversationScope
from switchboard.resources.resource import Key
from switchboard.store.conversation import participants
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.declaration import Abilities

MAX_HISTORY_BYTES = 2**20


class HistoryQuery(NamedTuple):
    """Asks for up to `length` messages from before a turn's message."""

    turn: Turn
    length: int

    with_own: bool = False
    """Include the turn's own message, with its prompts and their answers."""


class Original(NamedTuple):
    """Describes the message that first used an idempotency key."""

    id: int
    conversation: UUID
    space: str
    session: str | None
    text: str


async def store_inbound(
    tx: Transaction,
    channel_id: int,
    scope: ConversationScope,
    batch: Sequence[InboundMessage],
    abilities: Abilities,
    wait: timedelta,
) -> list[StoredMessage]:
    """Stores messages, and queues a turn for each text. Returns the stored messages in order.

    The turn of a message that is likely to be continued at once is due only after `wait`.

    The caller has removed duplicates, and holds a lock that keeps new ones out until the commit:
    the Channel's row, or `lock_idempotency_key`.
    """
    rows = await tx.fetch(
        f"""
        WITH incoming AS (
            SELECT * FROM ROWS FROM (jsonb_to_recordset($3) AS (
                once text, session text, kind text, text text, quote text, sender jsonb,
                requester jsonb, destination jsonb, peer text[], aliases text[],
                forwarded boolean, starts_turn boolean, lifetime bigint, circumstances jsonb,
                merge_as text
            )) WITH ORDINALITY
        ), conversation AS (
            INSERT INTO conversations (channel_id, space, route, session, destination, peer)
            SELECT DISTINCT ON (session) $1::bigint, $2, $5, session,
                destination - 'replyTo' - 'call', peer
            FROM incoming
            ON CONFLICT (channel_id, space, route, session) WHERE archived_at IS NULL
            DO UPDATE SET active_at = now(), peer = excluded.peer
            RETURNING id, session
        ), stored AS (
            INSERT INTO messages (conversation_id, channel_id, direction, kind, text, sender,
                aliases, once, disappears_at)
            SELECT conversation.id, $1, 'in', kind, text, sender, aliases, once,
                now() + make_interval(secs => lifetime)
            FROM incoming JOIN conversation
                ON coalesce(conversation.session, '') = coalesce(incoming.session, '')
            ORDER BY ordinality
            RETURNING id, conversation_id, once
        ), queued AS (
            INSERT INTO turns (conversation_id, channel_id, message_id, requester, quote, forwarded,
                destination, circumstances, merge_as, due_at)
            SELECT conversation_id, $1, id, requester, quote, forwarded, destination, circumstances,
                merge_as, CASE WHEN merge_as <> 'Whole' THEN now() + $4::interval ELSE now() END
            FROM stored JOIN incoming USING (once) WHERE starts_turn ORDER BY id
        ), {participants.UPSERT_STEP}
        SELECT * FROM stored ORDER BY id
        """,
        channel_id,
        scope.space,
        [
            {
                "once": message.idempotency_key,
                "session": message.session,
                "kind": message.kind,
                "text": message.text,
                "quote": message.source and message.source.quote,
                "sender": message.author,
                "requester": message.requester,
                "forwarded": message.forwarded,
                "starts_turn": message.starts_turn,
                "destination": message.destination,
                "peer": message.peer,
                "aliases": message.aliases,
                "lifetime": message.source and message.source.lifetime_seconds,
                "circumstances": message.circumstances,
                "merge_as": merge_as(message, abilities),
            }
            for message in batch
        ],
        wait,
        scope.route,
    )
    by_key = {message.idempotency_key: message for message in batch}
    return [StoredMessage(row["id"], row["conversation_id"], by_key[row["once"]]) for row in rows]


async def edit(tx: Transaction, channel_id: int, edited: InboundMessage, at: datetime) -> None:
    """Replaces the text of a stored message.

    Only its sender can edit it, and an older edit never replaces a newer one. A summary that covers
    the message is deleted, and is later written again.
    """
    await tx.execute(
        """
        WITH changed AS (
            UPDATE messages SET text = $4, edited_at = $5
            WHERE channel_id = $1 AND once = $2 AND kind = 'text'
                AND sender ->> 'address' = ANY ($3) AND text <> $4
                AND coalesce(edited_at <= $5, true)
            RETURNING conversation_id, position
        )
        DELETE FROM summaries USING changed
        WHERE summaries.conversation_id = changed.conversation_id
            AND position BETWEEN first_position AND claimed_position
        """,
        *(channel_id, edited.idempotency_key, edited.person.addresses, edited.text, at),
    )


async def text_of(db: Db, message_id: int) -> str:
    """Returns a message's present text, which is empty if the message has been deleted."""
    return await db.fetchval("SELECT text FROM messages WHERE id = $1", message_id) or ""


async def built_in_chat_of(db: Db, agent: Key, message_id: int) -> int | None:
    """Returns the id of the Agent's built-in chat, if the message is in it."""
    query = """
        SELECT id FROM channels WHERE (namespace, agent) = ($1, $2)
            AND id = (SELECT channel_id FROM messages WHERE id = $3)
    """
    found: int | None = await db.fetchval(query, *agent, message_id)
    return found


async def lock_conversation_of(tx: Transaction, message_id: int) -> None:
    """Locks a message's conversation, as storing a command in that conversation would."""
    query = """
        SELECT FROM conversations WHERE id = (SELECT conversation_id FROM messages WHERE id = $1)
        FOR NO KEY UPDATE
    """
    await tx.execute(query, message_id)


async def stored_keys(db: Db, channel_id: int, idempotency_keys: Sequence[str]) -> set[str]:
    """Returns those of the idempotency keys that a message on the Channel already has."""
    # With `once = ANY`, and before its first statistics, the planner reads the whole Channel.
    query = """
        SELECT once FROM unnest($2::text[]) AS asked (once),
            LATERAL (SELECT FROM messages WHERE channel_id = $1 AND once = asked.once LIMIT 1) AS it
    """
    return {row["once"] for row in await db.fetch(query, channel_id, idempotency_keys)}


async def lock_idempotency_key(
    tx: Transaction, channel_id: int, idempotency_key: str
) -> Original | None:
    """Locks an idempotency key, and returns the message that has the key, if any.

    A repeat that arrives meanwhile waits for the commit.
    """
    await tx.execute(
        "SELECT pg_advisory_xact_lock(hashtextextended($2, $1))", channel_id, idempotency_key
    )
    row = await tx.fetchrow(
        """
        SELECT messages.id, conversation_id, space, session, text
        FROM messages JOIN conversations ON conversations.id = conversation_id
        WHERE messages.channel_id = $1 AND once = $2
        """,
        channel_id,
        idempotency_key,
    )
    return Original(*row) if row else None


async def store_answer(tx: Transaction, prompt: UUID, author: Author, text: str) -> None:
    """Puts a prompt's answer in the history, with the question that it answers."""
    await tx.execute(
        """
        INSERT INTO messages
            (conversation_id, channel_id, direction, kind, text, sender, answers, question)
        SELECT messages.conversation_id, channel_id, 'in', 'text', $2, $3, position, message_id
        FROM prompts JOIN messages ON messages.id = message_id WHERE prompts.id = $1
        """,
        prompt,
        text,
        author,
    )


async def histories(db: Db, wanted: Sequence[HistoryQuery]) -> list[tuple[HistoryEntry, ...]]:
    """Returns, for each turn, the messages that came before its own message, oldest first."""
    rows = await db.fetch(
        """
        SELECT ordinality, id, answers, direction, text, sender::text, created_at, outcome, failure
        FROM unnest($1::uuid[], $2::bigint[], $3::integer[], $4::text[])
            WITH ORDINALITY AS wanted (conversation, before, length, guest),
        LATERAL (
            SELECT *, sum(octet_length(text))
                OVER (ORDER BY position DESC, id DESC ROWS UNBOUNDED PRECEDING) AS bytes
            FROM messages
            WHERE conversation_id = conversation AND position < before
                AND (kind = 'text' OR question IS NOT NULL)
                -- A guest must not be able to ask the agent what a watch found for someone else, or
                -- for them while they were the owner, or what was withheld from a chat.
                AND (guest IS NULL OR (
                    (derived_from IS NULL
                        OR sender @> jsonb_build_object('address', guest, 'self', false))
                    AND NOT EXISTS (SELECT FROM outbox WHERE message_id = messages.id AND withheld)
                ))
            ORDER BY position DESC, id DESC LIMIT length
        ) AS earlier LEFT JOIN LATERAL (
            SELECT outcome, failure FROM turn_records
            WHERE answers IS NULL AND message_id = id AND outcome <> 'Answered' LIMIT 1
        ) AS record ON true
        WHERE bytes <= $5
        ORDER BY position, coalesce(question, id), id
        """,
        [each.turn.conversation for each in wanted],
        [each.turn.message_id + each.with_own for each in wanted],
        [each.length for each in wanted],
        [each.turn.author.address if each.turn.by_guest else None for each in wanted],
        MAX_HISTORY_BYTES,
    )
    found: list[list[HistoryEntry]] = [[] for _ in wanted]
    author = cache(Author.model_validate_json)  # The same few people wrote them all.
    for ordinality, id_, follows, direction, text, sender, created_at, outcome, failure in rows:
        found[ordinality - 1].append(
            HistoryEntry(
                role="user" if direction == "in" else "assistant",
                text=text,
                sender=sender and author(sender),
                ts=created_at,
                outcome=outcome and TurnOutcome(outcome),
                id=id_,
                follows=follows,
                failure=failure and FailureKind(failure),
            )
        )
    return [tuple(map(with_operator_marked, entries)) for entries in found]
