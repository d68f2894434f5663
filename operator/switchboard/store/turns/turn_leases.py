"""Leases turns to replicas, so that only one replica runs each turn at a time."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.turns import Turn, TurnQueue
from switchboard.store.database import Db
from switchboard.store.turns.turns import turn_from


class LeasedTurns(NamedTuple):
    """The result of `acquire`."""

    leased: list[Turn]

    not_first: list[int]
    """Due turns that follow another turn of their conversation. See `block_behind_earlier`."""


async def acquire(
    db: Db,
    *,
    most: int,
    lease: timedelta,
    holder: str | None,
    held: Collection[int],
    skip: Collection[TurnQueue],
    take_over: bool,
) -> LeasedTurns:
    """Leases turns that are due, have their files and context, and are first in their conversation.

    Channels are served round-robin, so one Channel's backlog does not delay the others. Within a
    Channel, the owner's turns come before those of guests, and then the turn that has been due
    longest comes first.

    No turn is leased while an operator has its conversation.

    `held` are the turns that the caller is running. They are skipped, because after an outage their
    leases have expired although they still run. Expired leases of other replicas are also left
    alone, unless `take_over` is set.
    """
    rows = await db.fetch(
        """
        WITH RECURSIVE busy (channel) AS (
            -- This is DISTINCT channel_id, at the cost of one index lookup for each Channel.
            SELECT 0::bigint UNION ALL
            SELECT (
                SELECT min(channel_id) FROM turns
                WHERE channel_id > channel AND behind IS NULL AND due_at IS NOT NULL
            ) FROM busy WHERE channel IS NOT NULL
        ), candidates AS (
            SELECT next.* FROM busy, LATERAL (
                SELECT id, due_at,
                    row_number() OVER (ORDER BY guests, due_at, id ROWS CURRENT ROW) AS place
                FROM (VALUES (false), (true)) AS queue (guests), LATERAL (
                    SELECT array_agg(route) AS skipped_routes
                    FROM unnest($4::bigint[], $7::boolean[], $8::text[]) AS skip (id, guest, route)
                    WHERE (id, guest) = (channel, guests)
                ) AS skip, LATERAL (
                    SELECT id, due_at FROM turns
                    -- The turns of a skipped queue are read only if another route may have some.
                    WHERE (skipped_routes IS NULL OR EXISTS (
                            SELECT FROM conversations WHERE channel_id = channel AND route <> ''
                        )) AND (skipped_routes IS NULL OR (
                            SELECT route FROM conversations WHERE id = turns.conversation_id
                        ) <> ALL (skipped_routes))
                        AND channel_id = channel AND guest = guests AND behind IS NULL
                        AND due_at <= now() AND id <> ALL ($3) AND (lease IS NULL OR $5)
                        AND NOT turns.held
                        AND NOT EXISTS (
                            SELECT FROM attachments WHERE turn_id = turns.id AND handle IS NOT NULL
                        )
                        AND NOT EXISTS (
                            SELECT FROM context_fetches
                            WHERE message_id = turns.message_id AND waits_until > now()
                        )
                    ORDER BY due_at, id LIMIT $1
                ) AS queued
            ) AS next
            ORDER BY place, due_at
        ), due AS MATERIALIZED (
            SELECT locked.* FROM candidates, LATERAL (
                SELECT id AS due_id, NOT detached AND EXISTS (
                    SELECT FROM turns AS earlier WHERE conversation_id = turns.conversation_id
                        AND task = turns.task AND id < turns.id AND NOT detached
                ) AS not_first
                FROM turns WHERE id = candidates.id AND due_at <= now() AND NOT turns.held
                FOR NO KEY UPDATE SKIP LOCKED
            ) AS locked LIMIT $1
        ), leased AS (
            UPDATE turns
            SET lease = gen_random_uuid(), holder = $6, due_at = now() + $2::interval, album = NULL,
                crashes = greatest(crashes, (lease IS NOT NULL)::integer)
            FROM messages, conversations, channels
            WHERE turns.id = ANY (ARRAY(SELECT due_id FROM due WHERE NOT not_first))
                AND messages.id = turns.message_id AND conversations.id = turns.conversation_id
                AND channels.id = turns.channel_id
            RETURNING turns.*, created_at, text, sender, space, route, session, namespace, name,
                agent,
                (
                    SELECT merge_as FROM turns AS next WHERE next.id > turns.id
                        AND (conversation_id, task) = (turns.conversation_id, turns.task)
                    ORDER BY next.id LIMIT 1
                ) AS next_merges_as,
                EXISTS (SELECT FROM turn_steps WHERE message_id = turns.message_id) AS has_steps,
                had_operator,
                extract(epoch FROM now() - failing_since)::float AS failing_seconds, occurrence,
                coalesce(agent_state, (
                    SELECT jsonb_build_object(agent, state) FROM agent_states
                    -- A scheduled turn is no answer to what the agent has asked its sender.
                    WHERE conversation_id = turns.conversation_id AND occurrence IS NULL
                        AND agent_states.sender = messages.sender ->> 'address'
                )) AS states,
                (SELECT sum(size) FROM attachments WHERE turn_id = turns.id) AS attached
        )
        SELECT * FROM due LEFT JOIN leased ON id = due_id
        """,
        *(most, lease, held),
        [queue.channel_id for queue in skip],
        *(take_over, holder),
        [queue.guests for queue in skip],
        [queue.route for queue in skip],
    )
    return LeasedTurns(
        leased=[turn_from(row) for row in rows if row["lease"]],
        not_first=[row["due_id"] for row in rows if row["not_first"]],
    )


async def block_behind_earlier(db: Db, turn_ids: Collection[int]) -> bool:
    """Hides each turn from `acquire` until the turn before it is deleted.

    Returns False if no turn could be blocked.
    """
    return bool(turn_ids) and bool(
        await db.fetch(
            """
            UPDATE turns SET behind = queued.ahead FROM (
                SELECT later.id, earlier.id AS ahead FROM turns AS later, LATERAL (
                    SELECT id FROM turns WHERE id < later.id AND NOT detached
                        AND (conversation_id, task) = (later.conversation_id, later.task)
                    ORDER BY id DESC LIMIT 1 FOR KEY SHARE SKIP LOCKED
                ) AS earlier
                WHERE later.id = ANY ($1)
                ORDER BY later.id DESC FOR NO KEY UPDATE OF later SKIP LOCKED
            ) AS queued WHERE turns.id = queued.id AND turns.id = ANY ($1)
            RETURNING true
            """,
            turn_ids,
        )
    )


async def release(db: Db, holder: str) -> None:
    """Releases the leases that a replica held when it died."""
    await db.execute(
        """
        UPDATE turns SET lease = NULL, due_at = now(), crashes = greatest(crashes, 1)
        WHERE holder = $1 AND lease IS NOT NULL
        """,
        holder,
    )


async def presume_crash(db: Db, turn: Turn) -> None:
    """Counts the attempt that is about to start as a crash, until it ends in an orderly way.

    Only a turn's first crash is counted afterwards, when its lease is taken over. That costs a
    usual turn no commit, and a turn that merely waits in a replica is never blamed twice.
    """
    query = "UPDATE turns SET crashes = $3 WHERE id = $1 AND lease = $2"
    await db.execute(query, turn.id, turn.lease, turn.crashes + 1)


async def renew(db: Db, turns: Collection[Turn], lease: timedelta) -> set[UUID]:
    """Extends the turns' leases, and returns the leases that are still held.

    It never shortens a lease, which is much longer while its turn waits for a late answer.
    """
    rows = await db.fetch(
        """
        WITH held AS MATERIALIZED (
            SELECT id, lease FROM turns JOIN unnest($1::bigint[], $2::uuid[]) AS own (id, lease)
                USING (id, lease)
            WHERE id = ANY ($1)
        ), renewed AS (
            -- A locked turn is being ended. Waiting could deadlock with `turn_endings.end`.
            UPDATE turns SET due_at = greatest(due_at, now() + $3::interval) WHERE id = ANY (ARRAY(
                SELECT id FROM turns JOIN held USING (id, lease) WHERE id = ANY ($1)
                FOR NO KEY UPDATE OF turns SKIP LOCKED
            ))
        )
        SELECT lease FROM held
        """,
        [turn.id for turn in turns],
        [turn.lease for turn in turns],
        lease,
    )
    return {row["lease"] for row in rows}


async def requeue(db: Db, *turns: Turn, seconds: float = 0, running: Collection[int] = ()) -> None:
    """Releases the turns' leases, and makes the turns due again after `seconds`.

    `running` has the ids of those whose agent may already have been asked.
    """
    if not turns:
        return
    await db.execute(
        """
        UPDATE turns SET lease = NULL, due_at = now() + $3::interval,
            interrupted = interrupted OR id = ANY ($5),
            crashes = ($4::integer[])[array_position($1, id)]
        WHERE id = ANY (ARRAY(
            -- Lock the rows in the same order as `turn_endings.end`, to avoid a deadlock.
            SELECT id FROM turns JOIN unnest($1::bigint[], $2::uuid[]) AS own (id, lease)
                USING (id, lease)
            WHERE id = ANY ($1) ORDER BY id FOR UPDATE OF turns
        ))
        """,
        [turn.id for turn in turns],
        [turn.lease for turn in turns],
        timedelta(seconds=seconds),
        [turn.crashes for turn in turns],
        running,
    )


async def requeue_failed(db: Db, turn: Turn, failure: FailureKind, *, seconds: float) -> bool:
    """Requeues a turn and counts its attempt as failed. Returns False if the lease was lost."""
    requeued = await db.fetchval(
        """
        UPDATE turns SET lease = NULL, due_at = now() + $3::interval, crashes = $4, failure = $5,
            failures = failures + 1, failing_since = coalesce(failing_since, now())
        WHERE id = $1 AND lease = $2 RETURNING true
        """,
        *(turn.id, turn.lease, timedelta(seconds=seconds), turn.crashes, failure),
    )
    return bool(requeued)
