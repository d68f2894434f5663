"""Counts waiting work, failed turns, dead letters and possible duplicates for the metrics."""

from typing import NamedTuple

from switchboard.resources.resource import Key
from switchboard.store.database import Db
from switchboard.store.outbound.dead_letters import IS_DEAD_LETTER
from switchboard.store.turns.failed_turns import REPLAYABLE


class Backlog(NamedTuple):
    """The counts of one Channel."""

    turns: int = 0
    failed_turns: int = 0
    replies: int = 0
    dead_letters: int = 0
    last_dead_letter: float = 0
    """When the latest dead letter was refused, in seconds since the Unix epoch."""

    possible_duplicates: int = 0


async def count(db: Db) -> dict[Key, Backlog]:
    """Returns the backlog of each Channel that has one.

    Turns in a conversation that is paused or taken over are left out: they wait for a person.
    """
    rows = await db.fetch(
        f"""
        SELECT namespace, name,
            count(*) FILTER (WHERE state = 'Queued'),
            count(*) FILTER (WHERE state = 'Failed'),
            count(*) FILTER (WHERE state = 'Pending'),
            count(*) FILTER (WHERE state = 'Refused'),
            coalesce(date_part('epoch', max(refused_at)), 0),
            possible_duplicates
        FROM (
            SELECT channel_id, 'Queued' AS state, NULL::timestamptz AS refused_at FROM turns
                WHERE NOT held AND NOT EXISTS (
                    SELECT FROM turns AS paused
                    WHERE paused.conversation_id = turns.conversation_id
                        AND paused.task = turns.task AND paused.due_at IS NULL
                        AND (paused.id = turns.id OR NOT paused.detached)
                )
            UNION ALL SELECT channel_id, 'Failed', NULL FROM ({REPLAYABLE}) AS failed
            UNION ALL SELECT channel_id, state, NULL FROM outbox
                WHERE state = 'Pending' AND purpose = 'Message'
            UNION ALL SELECT channel_id, state, settled_at FROM outbox WHERE {IS_DEAD_LETTER}
            UNION ALL SELECT id, NULL, NULL FROM channels WHERE possible_duplicates > 0
        ) AS waiting JOIN channels ON id = channel_id
        GROUP BY id
        """
    )
    return {Key(*row[:2]): Backlog(*row[2:]) for row in rows}
