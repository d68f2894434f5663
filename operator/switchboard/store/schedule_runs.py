"""Reads reminders and the last runs of schedules, for the people who look after them."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.messages import TurnOutcome
from switchboard.domain.schedules.schedules import StoredSchedule
from switchboard.store.database import Db, Row
from switchboard.store.schedules import WITH_CHAT, schedule_from
from switchboard.store.turns.turn_records import Failure
from switchboard_adapter.contract.model import Model

_LAST_RUN = """
    LEFT JOIN LATERAL (
        SELECT id AS turn, created_at AS started_at, outcome, failure
        FROM messages LEFT JOIN turn_records ON message_id = id WHERE id = last_message_id
    ) AS last_run ON true
"""


class Run(Model):
    """A turn that a schedule has started."""

    turn: int
    started_at: datetime

    outcome: TurnOutcome | None
    """Null until the turn has ended."""

    failure: Failure | None


class Reminder(NamedTuple):
    """A schedule that an agent has made, and how it has fared."""

    schedule: StoredSchedule
    conversation: UUID
    last_run: Run | None

    postponed: bool
    """Whether it is due, and its turn could not start."""


async def reminders(
    db: Db, namespace: str, *, after: tuple[datetime, UUID] | None, most: int
) -> list[Reminder]:
    """Returns the active reminders, the next one first."""
    rows = await db.fetch(
        f"""
        SELECT * FROM (
            {WITH_CHAT} WHERE schedules.namespace = $1 AND state = 'Active'
                AND ($2::timestamptz IS NULL OR (due_at, schedules.id) > ($2, $3::uuid))
            ORDER BY due_at, schedules.id LIMIT $4
        ) AS page {_LAST_RUN} ORDER BY due_at, id
        """,
        *(namespace, *(after or (None, None)), most),
    )
    return [
        Reminder(
            schedule=schedule_from(row),
            conversation=row["conversation_id"],
            last_run=_run_from(row) if row["turn"] else None,
            postponed=row["check_at"] > row["due_at"],
        )
        for row in rows
    ]


async def has_reminder(db: Db, namespace: str, reminder: UUID) -> bool:
    """Says whether the namespace has this reminder, even if it has ended."""
    query = "SELECT true FROM schedules WHERE (namespace, id) = ($1, $2)"
    return bool(await db.fetchval(query, namespace, reminder))


async def last_runs(db: Db, namespace: str) -> dict[str, Run]:
    """Maps the name of each Schedule resource to its last turn, if that is still stored."""
    query = f"SELECT name, last_run.* FROM schedule_progress {_LAST_RUN} WHERE namespace = $1"
    return {row["name"]: _run_from(row) for row in await db.fetch(query, namespace) if row["turn"]}


def _run_from(row: Row) -> Run:
    return Run(
        turn=row["turn"],
        started_at=row["started_at"],
        outcome=row["outcome"],
        failure=Failure.of(row["failure"]),
    )
