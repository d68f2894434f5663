"""Stores the schedules that agents make and the progress of Schedules, and queues their turns.

Locks are taken in the same order as in admission: the Channel, a conversation, then a schedule.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from switchboard.domain.access.authorizer import Requester
from switchboard.domain.conversation.messages import Author, ChatLocation
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.domain.schedules.schedules import ScheduleRequest, ScheduleState, StoredSchedule
from switchboard.resources.resource import Key
from switchboard.resources.schedule import Schedule
from switchboard.store.access.access import requester_from
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import Destination

WITH_CHAT = """
    SELECT schedules.*, channel_id, channels.name, space, route, session, destination, peer,
        EXISTS (SELECT FROM turns WHERE message_id = last_message_id) AS busy
    FROM schedules JOIN conversations ON conversations.id = conversation_id
        JOIN channels ON channels.id = channel_id
"""


@dataclass(frozen=True, kw_only=True)
class NewSchedule:
    """A schedule that is to be stored."""

    agent: Key
    request: ScheduleRequest
    time_zone: ZoneInfo
    due_at: datetime
    depth: int
    conversation: UUID
    author: Author
    requester: Requester | None

    made_by: int | None
    """The id of the message whose turn makes the schedule."""

    idempotency_key: str | None
    digest: str


class DueSchedule(NamedTuple):
    """A schedule whose time has come, with the chat in which it was made."""

    schedule: StoredSchedule
    place: ChatLocation | None

    busy: bool
    """Whether the turn of its last occurrence is unfinished."""


class ScheduleCounts(NamedTuple):
    """How many schedules count against each limit."""

    of_agent: int
    of_person: int
    of_turn: int


class Progress(NamedTuple):
    """How far the occurrences of a Schedule resource have been handled."""

    handled_until: datetime
    last_started_at: datetime | None

    busy: bool
    """Whether the turn of its last occurrence is unfinished."""


def schedule_from(row: Row) -> StoredSchedule:
    return StoredSchedule(
        id=row["id"],
        agent=Key(row["namespace"], row["agent"]),
        state=ScheduleState(row["state"]),
        text=row["text"],
        cron=row["cron"],
        time_zone=ZoneInfo(row["time_zone"]),
        due_at=row["due_at"],
        depth=row["depth"],
        author=Author.model_validate(row["sender"]),
        requester=requester_from(row["requester"]),
        channel_id=row["channel_id"],
        channel=Key(row["namespace"], row["name"]),
        space=row["space"],
        route=row["route"],
        session=row["session"],
        without_turn=row["made_by"] is None,
    )


async def now(db: Db) -> datetime:
    """Returns the database's time, which is the one clock that all replicas share."""
    time: datetime = await db.fetchval("SELECT clock_timestamp()")
    return time


async def lock_agent(tx: Transaction, agent: Key) -> None:
    """Keeps others from adding a schedule for the Agent until the commit."""
    await tx.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, -2))", f"schedules {agent}")


async def by_idempotency_key(db: Db, agent: Key, key: str) -> tuple[StoredSchedule, str] | None:
    """Returns the schedule that was already made with this key, and the digest of its request.

    A cancelled schedule that a turn made does not count, so a turn may make it again.
    """
    row = await db.fetchrow(
        f"""
        {WITH_CHAT} WHERE (schedules.namespace, schedules.agent, once) = ($1, $2, $3)
            AND (state <> 'Cancelled' OR made_by IS NULL)
        """,
        *agent,
        key,
    )
    return (schedule_from(row), row["digest"]) if row else None


async def count(
    db: Db, agent: Key, channel_id: int, address: str, *, guest: bool, made_by: int | None
) -> ScheduleCounts:
    """Counts the schedules against which a new one of this person is measured."""
    (row,) = await db.fetch(
        """
        SELECT count(*) FILTER (
                WHERE state = 'Active' AND coalesce(requester -> 'asOwner' <> 'true', false) = $5
            ),
            count(*) FILTER (
                WHERE state = 'Active' AND channel_id = $3
                    AND (sender ->> 'address' = $4 OR requester -> 'addresses' ? $4)
            ),
            count(*) FILTER (WHERE made_by = $6)
        FROM schedules JOIN conversations ON conversations.id = conversation_id
        WHERE namespace = $1 AND agent = $2 AND state <> 'Cancelled'
        """,
        *(*agent, channel_id, address, guest, made_by),
    )
    return ScheduleCounts(*row)


async def add(tx: Transaction, new: NewSchedule) -> StoredSchedule:
    """Stores a schedule, and returns it."""
    schedule_id = await tx.fetchval(
        """
        INSERT INTO schedules (namespace, agent, text, cron, time_zone, due_at, check_at, depth,
            conversation_id, sender, requester, made_by, once, digest)
        VALUES ($1, $2, $3, $4, $5, $6, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING id
        """,
        *(*new.agent, new.request.text, new.request.cron, new.time_zone.key, new.due_at, new.depth),
        *(new.conversation, new.author, new.requester, new.made_by),
        *(new.idempotency_key, new.digest),
    )
    (row,) = await tx.fetch(f"{WITH_CHAT} WHERE schedules.id = $1", schedule_id)
    return schedule_from(row)


async def get(db: Db, agent: Key, space: str, schedule_id: UUID) -> StoredSchedule | None:
    """Returns one of the Agent's schedules in this space, even if it has ended."""
    condition = "(schedules.namespace, schedules.agent, space, schedules.id) = ($1, $2, $3, $4)"
    row = await db.fetchrow(f"{WITH_CHAT} WHERE {condition}", *agent, space, schedule_id)
    return schedule_from(row) if row else None


async def active(db: Db, agent: Key, space: str) -> list[StoredSchedule]:
    """Returns the Agent's active schedules in this space, the next one first."""
    condition = "(schedules.namespace, schedules.agent, space, state) = ($1, $2, $3, 'Active')"
    rows = await db.fetch(f"{WITH_CHAT} WHERE {condition} ORDER BY due_at", *agent, space)
    return list(map(schedule_from, rows))


async def due(db: Db, namespaces: Collection[str], *, most: int) -> list[tuple[UUID, int]]:
    """Returns the id and the Channel of each due schedule. No `namespaces` stands for all."""
    rows = await db.fetch(
        """
        SELECT schedules.id, channel_id
        FROM schedules JOIN conversations ON conversations.id = conversation_id
        WHERE state = 'Active' AND check_at <= now()
            AND (cardinality($1::text[]) = 0 OR namespace = ANY ($1))
        ORDER BY check_at LIMIT $2
        """,
        list(namespaces),
        most,
    )
    return [(row[0], row[1]) for row in rows]


async def read_due(tx: Transaction, schedule_id: UUID) -> DueSchedule | None:
    """Returns the schedule if it is still due, and keeps its chat from being erased meanwhile.

    The caller has locked the Channel's row, so no other replica handles the same occurrence.
    """
    row = await tx.fetchrow(
        f"""
        {WITH_CHAT} WHERE schedules.id = $1 AND state = 'Active' AND check_at <= now()
        FOR KEY SHARE OF conversations
        """,
        schedule_id,
    )
    if row is None:
        return None
    to = row["destination"] and Destination.model_validate(row["destination"])
    place = row["session"] and ChatLocation(row["session"], to, row["peer"] and tuple(row["peer"]))
    return DueSchedule(schedule_from(row), place, row["busy"])


async def postpone(tx: Transaction, schedule_id: UUID, wait: timedelta, *, orphaned: bool) -> None:
    """Leaves a due schedule alone for a while, and notes since when it has been orphaned."""
    await tx.execute(
        """
        UPDATE schedules SET check_at = now() + $2::interval,
            orphaned_since = CASE WHEN $3 THEN coalesce(orphaned_since, now()) END
        WHERE id = $1
        """,
        *(schedule_id, wait, orphaned),
    )


async def advance(tx: Transaction, schedule_id: UUID, next_time: datetime | None) -> bool:
    """Moves a schedule to its next time, or ends it. Returns False if it has been cancelled."""
    advanced = await tx.fetchval(
        """
        UPDATE schedules SET due_at = coalesce($2, due_at), check_at = coalesce($2, check_at),
            state = CASE WHEN $2 IS NULL THEN 'Done' ELSE state END,
            text = CASE WHEN $2 IS NULL THEN '' ELSE text END,
            ended_at = CASE WHEN $2 IS NULL THEN now() END, orphaned_since = NULL
        WHERE id = $1 AND state = 'Active' RETURNING true
        """,
        schedule_id,
        next_time,
    )
    return bool(advanced)


async def cancel(db: Db, schedule_ids: Collection[UUID]) -> None:
    """Cancels the schedules. A turn that one of them has already started goes on."""
    await _cancel(db, "id = ANY ($1)", schedule_ids)


async def cancel_made_by(tx: Transaction, message_ids: Collection[int]) -> None:
    """Cancels the schedules that the turns of these messages made."""
    await _cancel(tx, "made_by = ANY ($1)", message_ids)


async def cancel_on_channel(tx: Transaction, channel_id: int, before: datetime | None) -> None:
    """Cancels the Channel's schedules. With `before`, later ones are left alone."""
    condition = """
        conversation_id IN (SELECT id FROM conversations WHERE channel_id = $1)
            AND ($2::timestamptz IS NULL OR created_at < $2)
    """
    await _cancel(tx, condition, channel_id, before)


async def _cancel(db: Db, condition: str, *arguments: object) -> None:
    await db.execute(
        f"""
        UPDATE schedules SET state = 'Cancelled', text = '', ended_at = now()
        WHERE state = 'Active' AND {condition}
        """,
        *arguments,
    )


async def prune(db: Db, age: timedelta) -> None:
    """Deletes the schedules that have been over, or orphaned, for longer than `age`.

    A schedule that is over stays while the turn that made it may repeat its tool call.
    """
    await db.execute(
        """
        DELETE FROM schedules WHERE orphaned_since < check_at - $1::interval
            OR ended_at < now() - $1::interval
                AND NOT EXISTS (SELECT FROM turns WHERE message_id = made_by)
                AND NOT EXISTS (SELECT FROM failed_turns WHERE message_id = made_by)
        """,
        age,
    )


async def queue_turn(
    tx: Transaction,
    conversation: UUID,
    occurrence: Occurrence,
    author: Author,
    requester: Requester | None,
) -> int:
    """Queues the turn of an occurrence in a locked conversation, and returns its message's id."""
    message_id: int = await tx.fetchval(
        """
        WITH message AS (
            INSERT INTO messages
                (conversation_id, channel_id, direction, kind, text, sender, occurrence)
            SELECT id, channel_id, 'in', 'text', $2, $3, $4 FROM conversations WHERE id = $1
            RETURNING id
        ), noted AS (
            UPDATE schedules SET last_message_id = (TABLE message) WHERE id = $6
        )
        INSERT INTO turns (conversation_id, channel_id, message_id, requester, destination)
        SELECT id, channel_id, (TABLE message), $5, destination FROM conversations WHERE id = $1
        RETURNING message_id
        """,
        *(conversation, occurrence.message, author, occurrence, requester, occurrence.id),
    )
    return message_id


async def lock_progress(tx: Transaction, schedule: Schedule) -> Progress | None:
    """Locks and returns a Schedule's progress. Returns None if another replica knows a later spec.

    A Schedule that is new, or whose times have been edited, has missed nothing. It is known by its
    name, so that it makes up for a missed time after a restore, or a restart of `switchboard run`.
    """
    spec, metadata = schedule.spec, schedule.metadata
    current = await tx.fetchval(
        """
        INSERT INTO schedule_progress AS old (namespace, name, uid, generation, timing)
        VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (namespace, name) DO UPDATE SET uid = $3, generation = $4, timing = $5,
            handled_until = CASE WHEN old.timing = $5 THEN old.handled_until ELSE now() END
        WHERE old.uid <> $3 OR old.generation <= $4
        RETURNING true
        """,
        *(*schedule.key, metadata.uid, metadata.generation),
        repr((spec.schedule, spec.time_zone, spec.suspend)),
    )
    # This is a separate statement, so that it sees a turn for which the first one had to wait.
    (row,) = await tx.fetch(
        """
        SELECT handled_until, last_started_at,
            EXISTS (SELECT FROM turns WHERE message_id = last_message_id)
        FROM schedule_progress WHERE (namespace, name) = ($1, $2)
        """,
        *schedule.key,
    )
    return Progress(*row) if current else None


async def save_progress(
    tx: Transaction, key: Key, progress: Progress, message_id: int | None
) -> None:
    """Stores a Schedule's progress, with the message of the turn that it has just started."""
    await tx.execute(
        """
        UPDATE schedule_progress SET handled_until = $3, last_started_at = $4,
            last_message_id = coalesce($5, last_message_id)
        WHERE (namespace, name) = ($1, $2)
        """,
        *(*key, progress.handled_until, progress.last_started_at, message_id),
    )


async def delete_progress(db: Db, key: Key, uid: str) -> None:
    """Forgets a deleted Schedule, so that a new one of the same name has missed nothing."""
    query = "DELETE FROM schedule_progress WHERE (namespace, name, uid) = ($1, $2, $3)"
    await db.execute(query, *key, uid)
