"""Stores the messages of a group that are context for its turns, and the fetches of such context.

A message that was overheard serves every later turn of its chat. A message that was fetched serves
one turn, and is deleted once that turn is over.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.access.authorizer import AccessFacts
from switchboard.domain.access.erasure import HeldAddress
from switchboard.domain.conversation.group_context import (
    CHAT_PERIOD,
    MAX_MESSAGES,
    GroupMessage,
    StoredContext,
)
from switchboard.domain.conversation.turns import Turn
from switchboard.resources.resource import Key
from switchboard.store.access.access import FACTS, facts_from
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.frames import MAX_EARLIER_MESSAGES, FetchContext
from switchboard_adapter.contract.messages import ChatMove, Destination, Sender

MAX_PER_CHANNEL = 20_000
"""How many overheard messages one Channel keeps, however many groups and threads it is in."""


class ContextEdit(NamedTuple):
    """A new text for a message that may be stored as context."""

    digest: str
    address: str
    text: str
    edited_at: datetime


async def add(
    tx: Transaction,
    channel_id: int,
    space: str,
    messages: Sequence[GroupMessage],
    *,
    fetched_for: int | None = None,
) -> None:
    """Stores messages, except those that are stored already.

    A message that is only counted is stored only in a chat that is already known, so that a group
    of strangers leaves no trace.
    """
    await tx.execute(
        """
        WITH incoming AS (
            SELECT * FROM ROWS FROM (jsonb_to_recordset($4) AS (
                digest text, chat text, thread text, sender jsonb, text text,
                sent_at timestamptz, expires_at timestamptz
            )) WITH ORDINALITY
        )
        INSERT INTO group_messages (channel_id, space, fetched_for,
            digest, chat, thread, sender, text, sent_at, expires_at)
        SELECT $1::bigint, $2, $3::bigint, digest, chat, thread, sender, text, sent_at, expires_at
        FROM incoming AS new
        WHERE chat IN (SELECT chat FROM incoming WHERE sender IS NOT NULL)
            OR EXISTS (
                SELECT FROM group_messages
                WHERE channel_id = $1 AND chat = new.chat AND sender IS NOT NULL
            ) OR EXISTS (
                SELECT FROM conversations
                WHERE channel_id = $1 AND peer IS NULL AND destination ->> 'chat' = new.chat
            )
        ORDER BY ordinality
        ON CONFLICT DO NOTHING
        """,
        *(channel_id, space, fetched_for, messages),
    )


async def trim(tx: Transaction, channel_id: int, added: Sequence[GroupMessage]) -> None:
    """Deletes what no longer fits in the chats and threads of the messages that were just added.

    A thread keeps its first message. Messages that are only counted have their own limit, so
    strangers cannot push out what others wrote.
    """
    places = list({(each.chat, each.thread) for each in added})
    await tx.execute(
        """
        DELETE FROM group_messages WHERE id IN (
            SELECT id FROM unnest($2::text[], $3::text[]) AS place (chat, thread), LATERAL (
                SELECT id, sender IS NULL AS counted,
                    row_number() OVER newest_first AS age, lead(id) OVER newest_first AS older
                FROM group_messages
                WHERE channel_id = $1 AND chat = place.chat AND fetched_for IS NULL
                    AND thread IS NOT DISTINCT FROM place.thread
                WINDOW newest_first AS (PARTITION BY sender IS NULL ORDER BY id DESC)
            ) AS ranked
            WHERE CASE WHEN counted THEN age > $5
                ELSE age > $4 AND (thread IS NULL OR older IS NOT NULL) END
        )
        """,
        channel_id,
        [chat for chat, _ in places],
        [thread for _, thread in places],
        *(MAX_MESSAGES, MAX_EARLIER_MESSAGES),
    )


async def apply_edits(tx: Transaction, channel_id: int, edits: Sequence[ContextEdit]) -> None:
    """Changes the text of overheard messages, unless a later edit has already done so."""
    await tx.executemany(
        """
        UPDATE group_messages SET text = $4, edited_at = $5
        WHERE channel_id = $1 AND digest = $2 AND fetched_for IS NULL
            AND sender -> 'addresses' ? $3 AND coalesce(edited_at <= $5, true)
        """,
        [(channel_id, *edit) for edit in edits],
    )


async def of_turn(
    db: Db, turn: Turn, to: Destination, heard_in: str
) -> tuple[AccessFacts, StoredContext]:
    """Returns the messages from before the turn's own, with the facts that decide who is shown.

    What was written before the session's last /new, or arrived in one batch with it, is not
    returned. `heard_in` is the Channel's own space, under which all its routes store messages.
    """
    rows = await db.fetch(
        f"""
        WITH asked AS MATERIALIZED (
            SELECT {FACTS}, messages.created_at AS asked_at,
                EXISTS (SELECT FROM context_fetches WHERE message_id = $2) AS unavailable,
                (
                    SELECT coalesce(max(archived_at), '-infinity') FROM conversations
                    WHERE (channel_id, space, route, session) = ($1, $3, $8, $4)
                        AND id <> conversation_id
                ) AS began_at
            FROM channels, messages WHERE channels.id = $1 AND messages.id = $2
        )
        SELECT * FROM asked LEFT JOIN group_messages
            ON (channel_id, space, chat) = ($1, $9, $5) AND expires_at > now()
            AND (thread = $6 OR thread IS NULL AND sent_at > asked_at - $7::interval)
            AND CASE WHEN fetched_for IS NULL THEN created_at > began_at AND created_at <= asked_at
                ELSE fetched_for = $2 AND sent_at > began_at END
        ORDER BY id
        """,
        *(turn.channel_id, turn.message_id, turn.space, turn.session),
        *(to.chat, to.thread, CHAT_PERIOD, turn.route, heard_in),
    )
    if not rows:  # The turn's message has just been deleted.
        return AccessFacts(), StoredContext((), unavailable=False)
    messages = [
        GroupMessage(
            digest=row["digest"],
            chat=row["chat"],
            thread=row["thread"],
            sent_at=row["sent_at"],
            expires_at=row["expires_at"],
            sender=row["sender"] and Sender.model_validate(row["sender"]),
            text=row["text"],
        )
        for row in rows
        if row["id"]
    ]
    return facts_from(rows[0]), StoredContext(messages, rows[0]["unavailable"])


async def queue_fetches(
    tx: Transaction, channel_id: int, fetches: Sequence[FetchContext], wait: timedelta
) -> None:
    """Makes the turns of messages wait for their context. A fetch has the id of its message."""
    await tx.execute(
        """
        INSERT INTO context_fetches
        SELECT (request -> 'id')::bigint, $1, request, clock_timestamp() + $3::interval
        FROM jsonb_array_elements($2) AS request
        """,
        *(channel_id, fetches, wait),
    )


async def pending_fetches(db: Db, channel_id: int) -> list[FetchContext]:
    """Returns the fetches for which turns are still waiting."""
    query = """
        SELECT request FROM context_fetches WHERE channel_id = $1 AND waits_until > now()
        ORDER BY message_id
    """
    return [FetchContext.model_validate(row[0]) for row in await db.fetch(query, channel_id)]


async def give_up_fetch(tx: Transaction, channel_id: int, message_id: int) -> None:
    """Lets the message's turn start without its context."""
    query = """
        UPDATE context_fetches SET waits_until = now() WHERE channel_id = $1 AND message_id = $2
    """
    await tx.execute(query, channel_id, message_id)


async def finish_fetch(tx: Transaction, channel_id: int, message_id: int) -> bool:
    """Ends a fetch, and keeps its message from being deleted. Returns False if none is open."""
    finished = await tx.fetchval(
        """
        DELETE FROM context_fetches WHERE channel_id = $1
            AND message_id = (SELECT id FROM messages WHERE id = $2 FOR KEY SHARE)
        RETURNING true
        """,
        *(channel_id, message_id),
    )
    return bool(finished)


async def keys_in_session(db: Db, message_id: int, idempotency_keys: Sequence[str]) -> set[str]:
    """Returns those of the keys whose messages were admitted to the same session as this one."""
    rows = await db.fetch(
        """
        SELECT key FROM messages AS own JOIN conversations AS home ON home.id = own.conversation_id,
            unnest($2::text[]) AS key, LATERAL (
                SELECT session
                FROM messages JOIN conversations ON conversations.id = conversation_id
                WHERE messages.channel_id = own.channel_id AND once = key AND kind <> 'signal'
                LIMIT 1
            ) AS earlier
        WHERE own.id = $1 AND earlier.session = home.session
        """,
        *(message_id, idempotency_keys),
    )
    return {row["key"] for row in rows}


async def move_chat(tx: Transaction, channel_id: int, move: ChatMove) -> bool:
    """Moves a group's messages to its new id. Returns False if the group has none."""
    query = "UPDATE group_messages SET chat = $3 WHERE channel_id = $1 AND chat = $2 RETURNING true"
    return bool(await tx.fetch(query, channel_id, move.old, move.new))


async def delete_for_conversation(tx: Transaction, conversation: UUID) -> None:
    """Deletes what was overheard in the conversation's own chat or thread."""
    await tx.execute(
        """
        DELETE FROM group_messages AS heard USING conversations
        WHERE conversations.id = $1 AND heard.channel_id = conversations.channel_id
            AND chat = destination ->> 'chat' AND fetched_for IS NULL
            AND thread IS NOT DISTINCT FROM destination ->> 'thread'
        """,
        conversation,
    )


async def delete_for_channel(
    tx: Transaction, channel_id: int, before: datetime | None = None
) -> None:
    """Deletes the Channel's messages. With `before`, those that were stored later are kept."""
    query = "DELETE FROM group_messages WHERE channel_id = $1 AND coalesce(created_at < $2, true)"
    await tx.execute(query, channel_id, before)


async def erase(tx: Transaction, namespace: str, held: Sequence[HeldAddress]) -> None:
    """Deletes what a person wrote under any of their addresses, while they held that address."""
    await tx.execute(
        """
        DELETE FROM group_messages USING channels,
            unnest($2::text[], $3::timestamptz[], $4::timestamptz[]) AS held (address, since, until)
        WHERE channels.id = channel_id AND namespace = $1
            AND sender -> 'addresses' ? address AND created_at BETWEEN since AND until
        """,
        namespace,
        *map(list, zip(*held, strict=True)),
    )


async def expire(db: Db, switched_off: Collection[Key]) -> None:
    """Deletes the messages that are too old or too many, or that no turn can read any more."""
    turn_is_over = """
        NOT EXISTS (SELECT FROM turns WHERE message_id = {0})
            AND NOT EXISTS (SELECT FROM failed_turns WHERE message_id = {0})
    """
    await db.execute(
        f"""
        DELETE FROM group_messages WHERE id IN (
            SELECT heard.id FROM group_messages AS heard JOIN channels ON channels.id = channel_id
            WHERE expires_at <= now()
                OR created_at < now() - make_interval(days => retention_days)
                OR (namespace, name) IN (SELECT * FROM unnest($1::text[], $2::text[]))
                OR fetched_for IS NOT NULL AND {turn_is_over.format("fetched_for")}
                OR heard.id IN (
                    SELECT id FROM (
                        SELECT id, row_number() OVER (PARTITION BY channel_id ORDER BY id DESC)
                        FROM group_messages WHERE fetched_for IS NULL
                    ) AS ranked WHERE row_number > $3
                )
            FOR UPDATE OF heard SKIP LOCKED
        )
        """,
        [key.namespace for key in switched_off],
        [key.name for key in switched_off],
        MAX_PER_CHANNEL,
    )
    await db.execute(
        f"DELETE FROM context_fetches AS fetches WHERE {turn_is_over.format('fetches.message_id')}"
    )
