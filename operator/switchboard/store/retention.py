"""Deletes stored data when it expires, when its space is deleted, or when a person is erased."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from switchboard.domain.access.erasure import HeldAddress, Sighting
from switchboard.store.database import Db, Transaction

_BATCH_ROWS = 2000
WHOLE_DELETION_SECONDS = 3600
"""The timeout for a deletion that must be all or nothing, however large it is."""

_FINISHED = """
    position NOT IN (SELECT message_id FROM turns)
    AND NOT EXISTS (SELECT FROM outbox WHERE message_id = messages.id AND state = 'Pending')
"""

PERSON_STEPS = """
    in_namespace AS (
        SELECT id FROM channels WHERE namespace = $1
    ), held AS (
        SELECT * FROM unnest($2::text[], $3::timestamptz[], $4::timestamptz[])
            AS held (address, since, until)
    ), chats AS (
        SELECT id, active_at, since, until
        FROM conversations JOIN held ON peer @> ARRAY[address] AND peer[1] = address
        WHERE channel_id IN (TABLE in_namespace)
    ), direct AS (
        -- A chat that is stored under a phone number can have belonged to several people.
        SELECT id FROM chats WHERE active_at BETWEEN since AND until AND NOT EXISTS (
            SELECT FROM messages WHERE conversation_id = chats.id AND created_at < since
        )
    ), written AS (
        SELECT id, conversation_id FROM messages
        WHERE channel_id IN (TABLE in_namespace) AND EXISTS (
            SELECT FROM held WHERE address IN (sender ->> 'address', derived_from)
                AND created_at BETWEEN since AND until
        )
    ), to_delete AS (
        SELECT id FROM messages WHERE conversation_id IN (TABLE direct)
        UNION SELECT messages.id FROM messages JOIN chats ON chats.id = conversation_id
            WHERE created_at BETWEEN since AND until AND answers IS NULL
        UNION SELECT id FROM written
        UNION SELECT messages.id FROM messages JOIN written USING (conversation_id)
            WHERE position = written.id
    )
"""
"""WITH steps that find a person's chats and messages, for erasure and for export alike.

The arguments are the namespace, and then an array for each field of `HeldAddress`.
"""


async def expire_signals(db: Db, age: timedelta) -> None:
    """Deletes the signals that are older than `age`.

    If a signal's message is also history, the message stays and only its signal record is deleted.
    """
    old = "created_at < now() - $1::interval"
    await _delete_in_batches(db, f"messages WHERE kind = 'signal' AND {old}", age)
    await _delete_in_batches(db, f"signals WHERE {old}", age, key="message_id")


async def expire_history(db: Db) -> None:
    """Deletes the messages that are older than the retention period of their Channel or Agent.

    A message stays for as long as it waits for its turn or its delivery.
    """
    limited = await db.fetch("SELECT id, retention_days FROM channels WHERE retention_days > 0")
    for channel_id, days in limited:
        old = (
            f"messages WHERE channel_id = $1 AND created_at < now() - $2::interval AND {_FINISHED}"
        )
        await _delete_in_batches(db, old, channel_id, timedelta(days=days))


async def expire_disappearing(db: Db) -> None:
    """Deletes each message whose lifetime is over, with its replies and its prompts' copies.

    They all stay while the message waits for a turn, or while any of them waits for its delivery.
    """
    step = f"""
        WITH expired AS (
            SELECT related.ids FROM messages AS source, LATERAL (
                WITH exchange AS (
                    SELECT id FROM messages
                    WHERE conversation_id = source.conversation_id AND position = source.id
                )
                SELECT ARRAY(
                    SELECT source.id UNION TABLE exchange
                    UNION SELECT messages.id FROM prompts AS original
                        JOIN prompts AS copied ON copied.copy_of = original.id
                        JOIN messages ON messages.conversation_id = copied.conversation_id
                            AND position = copied.message_id
                    WHERE original.message_id IN (TABLE exchange)
                ) AS ids
            ) AS related
            WHERE source.disappears_at <= now()
                AND NOT EXISTS (SELECT FROM turns WHERE message_id = source.id)
                AND NOT EXISTS (
                    SELECT FROM outbox WHERE message_id = ANY (related.ids) AND state = 'Pending'
                )
            LIMIT {_BATCH_ROWS} FOR UPDATE OF source SKIP LOCKED
        )
        DELETE FROM messages WHERE id = ANY (ARRAY(SELECT unnest(ids) FROM expired)) RETURNING true
    """
    while await db.fetch(step):
        pass


async def expire_failed_turns(db: Db, age: timedelta) -> None:
    """Deletes what was kept to replay the turns that were given up more than `age` ago."""
    old = "failed_turns WHERE failed_at < now() - $1::interval"
    await _delete_in_batches(db, old, age, key="message_id")


async def expire_payloads(db: Db) -> None:
    """Deletes what a journal holds for resuming, once its turn cannot run again."""
    step = f"""
        UPDATE turn_steps SET payload = NULL WHERE (message_id, key) IN (
            SELECT message_id, key FROM turn_steps AS step
            WHERE payload IS NOT NULL
                AND NOT EXISTS (SELECT FROM turns WHERE message_id = step.message_id)
                AND NOT EXISTS (SELECT FROM failed_turns WHERE message_id = step.message_id)
            LIMIT {_BATCH_ROWS} FOR NO KEY UPDATE SKIP LOCKED
        )
        RETURNING true
    """
    while await db.fetch(step):
        pass


async def expire_conversations(db: Db, age: timedelta) -> None:
    """Deletes old, empty conversations, because even an empty conversation shows who wrote."""
    empty = """
        conversations WHERE active_at < now() - $1::interval
            AND NOT EXISTS (SELECT FROM messages WHERE conversation_id = conversations.id)
            AND NOT EXISTS (
                SELECT FROM watches WHERE conversation_id = conversations.id AND state = 'Open'
            )
            AND NOT EXISTS (SELECT FROM schedules WHERE conversation_id = conversations.id)
    """
    await _delete_in_batches(db, empty, age)


async def delete_space(tx: Transaction, namespace: str, space: str) -> None:
    """Deletes every conversation of the space, with everything in it."""
    await tx.execute(
        """
        DELETE FROM conversations USING channels
        WHERE channels.id = channel_id AND namespace = $1 AND conversations.space = $2
        """,
        namespace,
        space,
        timeout=WHOLE_DELETION_SECONDS,
    )


async def delete_space_before(tx: Transaction, namespace: str, space: str, until: datetime) -> None:
    """Deletes what the space stored before `until`.

    A conversation that has continued since then keeps its later messages, and nothing else.
    """
    await tx.execute(
        """
        WITH in_space AS (
            SELECT conversations.id FROM conversations JOIN channels ON channels.id = channel_id
            WHERE namespace = $1 AND space = $2
        ), deleted_messages AS (
            DELETE FROM messages WHERE conversation_id IN (TABLE in_space) AND created_at < $3
        ), deleted_watches AS (
            DELETE FROM watches WHERE conversation_id IN (TABLE in_space) AND created_at < $3
        ), deleted_schedules AS (
            DELETE FROM schedules WHERE conversation_id IN (TABLE in_space) AND created_at < $3
        ), deleted_states AS (
            DELETE FROM agent_states WHERE conversation_id IN (TABLE in_space)
        )
        DELETE FROM conversations WHERE id IN (TABLE in_space) AND NOT EXISTS (
            SELECT FROM messages WHERE conversation_id = conversations.id AND created_at >= $3
        )
        """,
        namespace,
        space,
        until,
        timeout=WHOLE_DELETION_SECONDS,
    )


async def _delete_in_batches(db: Db, rows: str, *arguments: object, key: str = "id") -> None:
    """Deletes rows in batches, so that no statement runs for long.

    `rows` is a table's name followed by a WHERE clause.
    """
    step = f"""
        DELETE FROM {rows.split()[0]}
        WHERE {key} IN (SELECT {key} FROM {rows} LIMIT {_BATCH_ROWS} FOR UPDATE SKIP LOCKED)
        RETURNING true
    """
    while await db.fetch(step, *arguments):
        pass


async def sightings(db: Db, namespace: str, addresses: Collection[str]) -> list[Sighting]:
    """Returns each set of addresses that a platform gave together and that has one of these."""
    rows = await db.fetch(
        """
        WITH in_namespace AS (SELECT id FROM channels WHERE namespace = $1)
        SELECT aliases, min(created_at), max(created_at) FROM messages
            WHERE channel_id IN (TABLE in_namespace) AND aliases && $2 GROUP BY aliases
        UNION ALL SELECT addresses, created_at, created_at FROM access_requests
            WHERE channel_id IN (TABLE in_namespace) AND addresses && $2
                AND cardinality(addresses) > 1
        -- A direct chat still names its person when retention has deleted their messages.
        UNION ALL SELECT peer, active_at, active_at FROM conversations
            WHERE channel_id IN (TABLE in_namespace) AND peer && $2 AND cardinality(peer) > 1
                AND NOT EXISTS (
                    SELECT FROM messages WHERE conversation_id = conversations.id AND aliases = peer
                )
        """,
        namespace,
        addresses,
        timeout=WHOLE_DELETION_SECONDS,
    )
    return [Sighting(tuple(together), first, last) for together, first, last in rows]


async def erase(tx: Transaction, namespace: str, held: Sequence[HeldAddress]) -> int:
    """Deletes a person's direct chats, and their messages elsewhere with the replies to them.

    Returns the number of deleted messages. A record belongs to the person if it is stored under one
    of the addresses, and dates from the time in which the person held that address.
    """
    erased: int = await tx.fetchval(
        f"""
        WITH {PERSON_STEPS}, cleared_aliases AS (
            UPDATE conversations SET peer = peer[1:1] WHERE id IN (
                SELECT id FROM chats WHERE active_at BETWEEN since AND until EXCEPT TABLE direct
            )
        ), deleted_messages AS (
            DELETE FROM messages WHERE id IN (TABLE to_delete) RETURNING id
        ), removed_placeholders AS (
            INSERT INTO outbox (conversation_id, channel_id, purpose, destination, replaces)
            SELECT conversation_id, channel_id, 'Removal', destination, placeholder FROM turns
            WHERE message_id IN (SELECT id FROM written) AND conversation_id NOT IN (TABLE direct)
                AND placeholder IS NOT NULL AND destination IS NOT NULL
        ), cleared_answers AS (
            UPDATE prompts SET answered_by = NULL FROM held, conversations
            WHERE conversations.id = conversation_id AND channel_id IN (TABLE in_namespace)
                AND answered_by ->> 'address' = address AND closed_at BETWEEN since AND until
        ), deleted_states AS (
            DELETE FROM agent_states
            WHERE conversation_id IN (SELECT conversation_id FROM written) AND sender = ANY ($2)
        ), deleted_conversations AS (
            DELETE FROM conversations WHERE id IN (TABLE direct)
        ), deleted_watches AS (
            DELETE FROM watches USING held WHERE namespace = $1
                AND sender ->> 'address' = address AND created_at BETWEEN since AND until
        ), deleted_schedules AS (
            DELETE FROM schedules USING held WHERE namespace = $1
                AND address IN (sender ->> 'address', requester -> 'addresses' ->> 0)
                AND created_at BETWEEN since AND until
        ), deleted_takeovers AS (
            DELETE FROM takeovers USING conversations
            WHERE conversations.id = conversation_id AND channel_id IN (TABLE in_namespace)
                AND operator ->> 'address' = ANY ($2)
        ), deleted_codes AS (
            DELETE FROM pairing_codes USING held WHERE channel_id IN (TABLE in_namespace)
                AND sender -> 'addresses' ->> 0 = address AND now() <= until
        ), deleted_pairings AS (
            DELETE FROM pairings USING held WHERE channel_id IN (TABLE in_namespace)
                AND pairings.address = held.address AND paired_at BETWEEN since AND until
        )
        SELECT count(*) FROM deleted_messages
        """,
        namespace,
        *map(list, zip(*held, strict=True)),
        timeout=WHOLE_DELETION_SECONDS,
    )
    return erased
