"""Keeps a turn open for an agent that answers later, and stores the answer that it then posts.

Such a turn keeps its lease until the answer is due, although no replica holds it. So it counts as
running, its agent can call tools, and nothing has to happen when a dispatcher restarts.
"""

from datetime import timedelta
from typing import NamedTuple

from switchboard.domain.conversation.journal import StepState
from switchboard.domain.conversation.turns import Turn
from switchboard.store.database import Db, Transaction


class LateAnswer(NamedTuple):
    """The journal's step for one request that is answered later."""

    state: StepState
    """Started while the answer is awaited, Succeeded once it is there, and Failed if it is late."""

    agent: str
    waited: timedelta

    posted: str | None
    """The answer, as JSON."""


def _key(turn: Turn) -> str:
    """A turn that continues after a prompt has a new reference, and needs a new answer."""
    return f"late answer {turn.reference}"


async def read(db: Db, turn: Turn) -> LateAnswer | None:
    """Returns the step of the turn's present request, if it has one."""
    row = await db.fetchrow(
        """
        SELECT state, name, now() - started_at, payload FROM turn_steps
        WHERE message_id = $1 AND key = $2
        """,
        *(turn.message_id, _key(turn)),
    )
    return LateAnswer(StepState(row[0]), *row[1:]) if row else None


async def lock(tx: Transaction, turn: Turn, *, leased: bool) -> bool:
    """Locks the turn, unless it has moved on or, with `leased`, has lost its lease."""
    query = """
        SELECT true FROM turns
        WHERE id = $1 AND reference = $2 AND due_at IS NOT NULL AND (lease = $3 OR NOT $4)
        FOR NO KEY UPDATE
    """
    return bool(await tx.fetchval(query, turn.id, turn.reference, turn.lease, leased))


async def write(
    tx: Transaction, turn: Turn, agent: str, state: StepState, posted: str | None = None
) -> None:
    """Adds or replaces the step of a locked turn. The wait begins anew for another Agent."""
    await tx.execute(
        """
        INSERT INTO turn_steps AS earlier (message_id, key, kind, state, name, payload, ended_at)
        VALUES ($1, $2, 'LateAnswer', $3, $4, $5, CASE WHEN $3 <> 'Started' THEN now() END)
        ON CONFLICT (message_id, key) DO UPDATE SET state = excluded.state, name = excluded.name,
            payload = excluded.payload, ended_at = excluded.ended_at,
            started_at = CASE earlier.name WHEN excluded.name THEN earlier.started_at ELSE now() END
        """,
        *(turn.message_id, _key(turn), state, agent, posted),
    )


async def defer(tx: Transaction, turn: Turn, wait: timedelta) -> None:
    """Extends a locked turn's lease by the wait, and leaves it with no replica."""
    await tx.execute(
        """
        UPDATE turns SET due_at = now() + $2::interval, holder = NULL, interrupted = true,
            crashes = 0, failure = NULL, failing_since = NULL
        WHERE id = $1
        """,
        *(turn.id, wait),
    )


async def wake(tx: Transaction, turn: Turn) -> None:
    """Ends the lease of a locked turn, so that any replica takes it up now."""
    query = "UPDATE turns SET lease = NULL, due_at = now(), interrupted = true WHERE id = $1"
    await tx.execute(query, turn.id)
