"""Stores takeovers and the requests for them, and holds the turns of their conversations.

Triggers keep `turns.held` in step: a new turn is held while an operator has its conversation, and
whatever deletes a takeover releases its turns.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from uuid import UUID

from pydantic import Field

from switchboard.domain.conversation.messages import Author, OutboundMessage
from switchboard.domain.conversation.takeovers import TakeoverEvent
from switchboard.resources.channel import ConversationScope
from switchboard.resources.resource import Key
from switchboard.store.access import pairings
from switchboard.store.database import Db, Transaction
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.model import Model

# The turns of watches and schedules answer nothing that a person has written.
_WAITS_FOR_ANSWER = "held AND watch_id IS NULL AND occurrence IS NULL"


class Takeover(Model):
    """A conversation that an operator has taken over, or for which its agent has asked for one."""

    id: UUID
    """The same as `conversation`, since a conversation has one takeover at most."""

    conversation: UUID
    ordinal: int = Field(exclude=True)
    channel: str
    session: str | None

    person: Author | None
    """The person who has last written in the conversation."""

    state: Literal["Requested", "Active"]
    """The agent goes on answering until the takeover is Active."""

    reason: str | None
    """Why the agent has asked for an operator. Null if it has not asked."""

    requested_at: datetime | None
    operator: Author | None

    own: bool
    """Whether the caller is that operator."""

    started_at: datetime | None

    expires_at: datetime
    """When it ends by itself. Each message from the operator postpones that."""

    waiting: int
    """How many messages wait for the operator's answer."""


class LockedConversation(NamedTuple):
    """A conversation and its takeover, neither of which can change until the commit."""

    id: UUID
    channel_id: int
    channel: Key
    scope: ConversationScope
    session: str | None
    archived: bool

    operator: Author | None
    """The operator who has the conversation."""

    requested: bool
    """Whether a request waits for an operator."""

    expects_operator: bool
    """Whether the chat has yet to be told what has become of that request."""

    expired: bool
    wait_is_over: bool


async def channel_of(db: Db, namespace: str, conversation: UUID) -> int | None:
    """Returns the id of the conversation's Channel, if the conversation is in the namespace."""
    query = """
        SELECT channel_id FROM conversations JOIN channels ON channels.id = channel_id
        WHERE conversations.id = $2 AND namespace = $1
    """
    channel_id: int | None = await db.fetchval(query, namespace, conversation)
    return channel_id


async def lock(tx: Transaction, channel_id: int, conversation: UUID) -> LockedConversation | None:
    """Locks the Channel and then the conversation, as admission does, if it still exists."""
    await pairings.lock(tx, channel_id)
    await tx.execute("SELECT FROM conversations WHERE id = $1 FOR NO KEY UPDATE", conversation)
    row = await tx.fetchrow(
        """
        SELECT namespace, name, space, route, session, archived_at, takeovers.*,
            expires_at <= now() AS expired, awaited_until <= now() AS wait_is_over
        FROM conversations JOIN channels ON channels.id = channel_id
            LEFT JOIN takeovers ON conversation_id = conversations.id
        WHERE conversations.id = $1
        """,
        conversation,
    )
    if row is None:
        return None
    return LockedConversation(
        id=conversation,
        channel_id=channel_id,
        channel=Key(row["namespace"], row["name"]),
        scope=ConversationScope(row["space"], row["route"]),
        session=row["session"],
        archived=row["archived_at"] is not None,
        operator=row["operator"] and Author.model_validate(row["operator"]),
        requested=row["conversation_id"] is not None and row["operator"] is None,
        expects_operator=row["awaited_until"] is not None,
        expired=bool(row["expired"]),
        wait_is_over=bool(row["wait_is_over"]),
    )


async def is_active(db: Db, conversation: UUID) -> bool:
    """Says whether an operator has the conversation."""
    query = "SELECT operator IS NOT NULL FROM takeovers WHERE conversation_id = $1"
    return bool(await db.fetchval(query, conversation))


async def add_request(
    tx: Transaction, conversation: UUID, note: int, *, wait: timedelta, lifetime: timedelta
) -> None:
    """Stores a request, whose reason is the text of the message `note`."""
    await tx.execute(
        """
        INSERT INTO takeovers (conversation_id, request_id, requested_at, awaited_until, expires_at)
        VALUES ($1, $2, now(), now() + $3::interval, now() + $4::interval)
        """,
        *(conversation, note, wait, lifetime),
    )


async def stop_awaiting(tx: Transaction, conversation: UUID) -> None:
    """Notes that the chat has been told that no operator has come."""
    query = "UPDATE takeovers SET awaited_until = NULL WHERE conversation_id = $1"
    await tx.execute(query, conversation)


async def start(tx: Transaction, conversation: UUID, operator: Author, idle: timedelta) -> None:
    """Gives the conversation to the operator, and holds its turns, which the caller has locked.

    A running turn loses its lease. Like a turn whose replica has stopped, it can resume later.
    """
    await tx.execute(
        """
        WITH stored AS (
            INSERT INTO takeovers (conversation_id, operator, started_at, expires_at)
            VALUES ($1, $2, now(), now() + $3::interval)
            ON CONFLICT (conversation_id) DO UPDATE SET operator = excluded.operator,
                started_at = now(), expires_at = excluded.expires_at, awaited_until = NULL
        ), noted AS (
            UPDATE conversations SET had_operator = true, active_at = now() WHERE id = $1
        )
        UPDATE turns SET held = true, lease = NULL, placeholder = NULL, failing_since = NULL,
            interrupted = interrupted OR lease IS NOT NULL,
            due_at = CASE WHEN lease IS NULL THEN due_at ELSE now() END
        WHERE conversation_id = $1 AND task = 'reply'
        """,
        *(conversation, operator, idle),
    )


async def note_reply(tx: Transaction, conversation: UUID, idle: timedelta) -> None:
    """Postpones the takeover's end, and drops any question that an A2A task has asked in words."""
    await tx.execute(
        """
        WITH postponed AS (
            UPDATE takeovers SET expires_at = now() + $2::interval WHERE conversation_id = $1
        ), overtaken AS (
            DELETE FROM agent_states WHERE conversation_id = $1
        )
        UPDATE conversations SET active_at = now() WHERE id = $1
        """,
        conversation,
        idle,
    )


async def delete(tx: Transaction, conversation: UUID) -> None:
    """Deletes the conversation's takeover or request, which releases its turns."""
    await tx.execute("DELETE FROM takeovers WHERE conversation_id = $1", conversation)


async def waiting_turns(db: Db, conversation: UUID, up_to: int | None) -> list[int]:
    """Returns the ids of the held turns that an operator can answer, up to a message."""
    rows = await db.fetch(
        f"""
        SELECT turns.id FROM turns JOIN messages ON messages.id = message_id
        WHERE turns.conversation_id = $1 AND {_WAITS_FOR_ANSWER}
            AND ($2::bigint IS NULL OR message_id <= $2)
        """,
        conversation,
        up_to,
    )
    return [row["id"] for row in rows]


async def post(
    tx: Transaction,
    message: OutboundMessage,
    operator: Author | None,
    event: TakeoverEvent | None = None,
) -> int:
    """Posts a message with the operator who wrote or caused it, and returns the message's id."""
    (posted,) = await outbox.post(tx, message)
    query = "UPDATE messages SET sender = $2, takeover = $3 WHERE id = $1 RETURNING id"
    message_id: int = await tx.fetchval(query, posted.message_id, operator, event)
    return message_id


async def due(db: Db, namespaces: Collection[str]) -> list[tuple[str, UUID]]:
    """Returns the namespace and the conversation of each takeover whose time has come.

    With no `namespaces`, it looks in all of them.
    """
    rows = await db.fetch(
        """
        SELECT namespace, conversation_id
        FROM takeovers JOIN conversations ON conversations.id = conversation_id
            JOIN channels ON channels.id = channel_id
        WHERE (least(expires_at, awaited_until) <= now() OR archived_at IS NOT NULL)
            AND (cardinality($1::text[]) = 0 OR namespace = ANY ($1))
        """,
        namespaces,
    )
    return [(namespace, conversation) for namespace, conversation in rows]


async def find(
    db: Db,
    namespace: str,
    *,
    conversation: UUID | None,
    after: int = 0,
    most: int = 1,
    caller: str | None = None,
) -> list[Takeover]:
    """Returns the namespace's takeovers and requests, oldest first."""
    rows = await db.fetch(
        f"""
        SELECT conversations.id, conversation_id AS conversation, ordinal, name AS channel, session,
            operator, coalesce(operator ->> 'address' = $5, false) AS own,
            CASE WHEN operator IS NULL THEN 'Requested' ELSE 'Active' END AS state,
            requested_at, started_at, expires_at,
            (SELECT text FROM messages WHERE id = request_id) AS reason,
            (
                SELECT sender FROM messages WHERE conversation_id = conversations.id
                    AND direction = 'in' AND once IS NOT NULL
                ORDER BY position DESC LIMIT 1
            ) AS person,
            (
                SELECT count(*) FROM turns JOIN messages ON messages.id = message_id
                WHERE turns.conversation_id = conversations.id AND {_WAITS_FOR_ANSWER}
            ) AS waiting
        FROM takeovers JOIN conversations ON conversations.id = conversation_id
            JOIN channels ON channels.id = channel_id
        WHERE namespace = $1 AND archived_at IS NULL AND ordinal > $3
            AND ($2::uuid IS NULL OR conversations.id = $2)
        ORDER BY ordinal LIMIT $4
        """,
        *(namespace, conversation, after, most, caller),
    )
    return [Takeover(**row) for row in rows]
