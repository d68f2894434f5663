"""Finds, creates and archives conversations. Their messages are in `messages`."""

from collections.abc import Sequence
from uuid import UUID

from switchboard.domain.conversation.messages import ChatLocation
from switchboard.resources.channel import ConversationScope
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.messages import Destination

PRESENT_AGENT = """
    coalesce(nullif(channels.agent, ''), $2::jsonb ->> rtrim(channels.name || '/' || route, '/'))
"""
"""The Agent that now answers in a conversation, for a statement that joins it to `channels`.

The second parameter maps each Channel's name, and CHANNEL/ROUTE for each route, to an Agent.
"""


async def location_of_session(
    db: Db, channel_id: int, scope: ConversationScope, session: str
) -> ChatLocation | None:
    """Returns the chat of a session that has been seen in this scope."""
    return await _latest(db, "session = $4", channel_id, *scope, session)


async def location_of_address(
    db: Db, channel_id: int, scope: ConversationScope, address: str
) -> ChatLocation | None:
    """Returns a person's direct chat, whichever of their addresses it is stored under."""
    condition = "peer @> ARRAY[$4] AND destination ->> 'thread' IS NULL"
    return await _latest(db, condition, channel_id, *scope, address)


async def _latest(db: Db, condition: str, *arguments: object) -> ChatLocation | None:
    """Returns the location of the most recently active conversation that meets the condition."""
    row = await db.fetchrow(
        f"""
        SELECT session, destination, peer FROM conversations
        WHERE (channel_id, space, route) = ($1, $2, $3) AND destination IS NOT NULL AND {condition}
        ORDER BY active_at DESC LIMIT 1
        """,
        *arguments,
    )
    if row is None:
        return None
    session, to, peer = row
    return ChatLocation(session, Destination.model_validate(to), peer and tuple(peer))


async def rename(
    tx: Transaction,
    channel_id: int,
    scope: ConversationScope,
    others: Sequence[str],
    session: str,
    chat: str,
) -> None:
    """Moves the latest conversation of the sessions in `others` to `session`.

    It does nothing if `session` already has a current conversation.
    """
    await tx.execute(
        """
        WITH current AS NOT MATERIALIZED (
            SELECT * FROM conversations
            WHERE (channel_id, space, route) = ($1, $2, $3) AND archived_at IS NULL
        )
        UPDATE conversations SET session = $5, destination = $6
        WHERE id = (SELECT id FROM current WHERE session = ANY ($4) ORDER BY active_at DESC LIMIT 1)
            AND NOT EXISTS (SELECT FROM current WHERE session = $5)
        """,
        channel_id,
        *scope,
        others,
        session,
        Destination(chat=chat),
    )


async def recent_destinations(db: Db, channel_id: int, most: int) -> list[Destination]:
    """Returns the destinations of the Channel's conversations, most recently active first."""
    rows = await db.fetch(
        """
        SELECT destination FROM conversations WHERE channel_id = $1 AND destination IS NOT NULL
        GROUP BY destination ORDER BY max(active_at) DESC LIMIT $2
        """,
        channel_id,
        most,
    )
    return [Destination.model_validate(row["destination"]) for row in rows]


async def upsert_and_lock(
    tx: Transaction, channel_id: int, scope: ConversationScope, place: ChatLocation
) -> UUID:
    """Locks the session's current conversation and returns its id. It is created if needed."""
    conversation: UUID = await tx.fetchval(
        """
        INSERT INTO conversations (channel_id, space, route, session, destination, peer)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (channel_id, space, route, session) WHERE archived_at IS NULL
        DO UPDATE SET active_at = now()
        RETURNING id
        """,
        channel_id,
        *scope,
        place.session,
        place.to,
        place.peer,
    )
    return conversation


async def without_chat(tx: Transaction, channel_id: int, space: str) -> UUID:
    """Creates a conversation that belongs to no chat, and returns its id."""
    query = "INSERT INTO conversations (channel_id, space) VALUES ($1, $2) RETURNING id"
    conversation: UUID = await tx.fetchval(query, channel_id, space)
    return conversation


async def current(
    tx: Transaction, channel_id: int, scope: ConversationScope, place: ChatLocation
) -> UUID:
    """Returns the id of the session's current conversation, which is created if needed.

    Unlike `upsert_and_lock`, this does not lock an existing conversation, so the caller may already
    hold locks on turns.
    """
    query = """
        SELECT id FROM conversations
        WHERE (channel_id, space, route, session) = ($1, $2, $3, $4) AND archived_at IS NULL
    """
    found: UUID | None = await tx.fetchval(query, channel_id, *scope, place.session)
    return found or await upsert_and_lock(tx, channel_id, scope, place)


async def recent_senders(
    db: Db, channel_id: int, scope: ConversationScope, session: str, *, messages: int
) -> list[tuple[str, ...]]:
    """Returns the addresses of each person who wrote one of the session's last `messages`."""
    rows = await db.fetch(
        """
        SELECT DISTINCT addresses FROM conversations, LATERAL (
            SELECT coalesce(aliases, ARRAY[sender ->> 'address']) AS addresses FROM messages
            WHERE conversation_id = conversations.id AND direction = 'in' AND once IS NOT NULL
                AND NOT sender ? 'unverified'
            ORDER BY position DESC LIMIT $5
        ) AS latest
        WHERE (channel_id, space, route, session) = ($1, $2, $3, $4)
        """,
        *(channel_id, *scope, session, messages),
    )
    return [tuple(row["addresses"]) for row in rows]


async def channel_of(db: Db, conversation: UUID) -> int:
    """Returns the id of the conversation's Channel."""
    return int(
        await db.fetchval("SELECT channel_id FROM conversations WHERE id = $1", conversation)
    )


async def is_archived(db: Db, conversation: UUID) -> bool:
    query = "SELECT archived_at IS NOT NULL FROM conversations WHERE id = $1"
    return bool(await db.fetchval(query, conversation))


async def archive(tx: Transaction, conversation: UUID) -> None:
    """Archives the conversation, so that the session's next message begins a new conversation."""
    await tx.execute(
        "UPDATE conversations SET archived_at = now() WHERE id = $1 AND archived_at IS NULL",
        conversation,
    )
