"""Lists the turns that were given up, and queues them again or dismisses them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.failures import FailureKind
from switchboard.resources.resource import Key
from switchboard.store.access import pairings
from switchboard.store.access.access import FACTS, AccessSubject, facts_from, requester_from
from switchboard.store.database import Db, Transaction
from switchboard.store.turns.turn_records import Failure
from switchboard_adapter.contract.model import Model

REPLAYABLE = """
    SELECT failed_turns.*, conversation_id FROM failed_turns
        JOIN messages ON messages.id = message_id
        JOIN conversations ON conversations.id = conversation_id
    WHERE archived_at IS NULL
"""
"""A query for the failed turns, without those that nobody can replay any more."""


class FailedTurn(Model):
    """A turn that was given up, and can be replayed.

    It holds no text and no sender, so that a person can replay turns without the right to read
    them.
    """

    id: int
    """The id of the message that started the turn."""

    reference: UUID
    """The turn's id in the log. A notice shows its first eight characters."""

    channel: str
    """The name of the Channel, or `chat` for the built-in chat."""

    agent: str | None
    conversation: UUID
    failure: Failure | None
    failed_at: datetime


class ReplayTarget(NamedTuple):
    """Where a failed turn would run again, and for whom."""

    channel_id: int
    conversation: UUID
    sender: AccessSubject

    chat_agent: Key | None
    """The Agent, if the turn belongs to its built-in chat or to no chat."""

    session: str | None


async def find(
    db: Db,
    namespace: str,
    *,
    channel: str | None,
    failure: FailureKind | None,
    after: int,
    most: int,
) -> list[FailedTurn]:
    """Returns the namespace's replayable turns, in the order in which their messages arrived."""
    rows = await db.fetch(
        f"""
        SELECT page.*, name AS channel FROM channels, LATERAL (
            SELECT message_id AS id, failed.reference, agent, conversation_id AS conversation,
                failure, failed_at
            FROM ({REPLAYABLE}) AS failed JOIN turn_records USING (message_id)
            WHERE failed.channel_id = channels.id AND message_id > $4
                AND ($3::text IS NULL OR failure = $3)
            ORDER BY message_id LIMIT $5
        ) AS page
        WHERE namespace = $1 AND ($2::text IS NULL OR name = $2)
        ORDER BY page.id LIMIT $5
        """,
        *(namespace, channel, failure, after, most),
    )
    return [FailedTurn(**{**row, "failure": Failure.of(row["failure"])}) for row in rows]


async def ids_in_order(
    db: Db, namespace: str, *, channel: str | None, up_to: int | None
) -> list[int]:
    """Returns the ids of the namespace's replayable turns, oldest first."""
    rows = await db.fetch(
        f"""
        SELECT message_id FROM ({REPLAYABLE}) AS failed JOIN channels ON channels.id = channel_id
        WHERE namespace = $1 AND ($2::text IS NULL OR name = $2)
            AND ($3::bigint IS NULL OR message_id <= $3)
        ORDER BY message_id
        """,
        *(namespace, channel, up_to),
    )
    return [row["message_id"] for row in rows]


async def dismiss(db: Db, namespace: str, message_ids: Sequence[int]) -> int:
    """Deletes what was kept to replay these turns, and returns how many of them there were."""
    query = """
        DELETE FROM failed_turns USING channels
        WHERE channels.id = channel_id AND namespace = $1 AND message_id = ANY ($2)
        RETURNING message_id
    """
    return len(await db.fetch(query, namespace, message_ids))


async def replay_target(db: Db, namespace: str, message_id: int) -> ReplayTarget | None:
    """Returns the target of a failed turn, or None if the namespace has no such turn."""
    row = await db.fetchrow(
        f"""
        SELECT channels.id, conversation_id, name, agent, session, requester, {FACTS}
        FROM failed_turns JOIN channels ON channels.id = channel_id
            JOIN messages ON messages.id = message_id
            JOIN conversations ON conversations.id = conversation_id
        WHERE namespace = $1 AND message_id = $2
        """,
        namespace,
        message_id,
    )
    if row is None:
        return None
    channel = Key(namespace, row["name"])
    return ReplayTarget(
        channel_id=row["id"],
        conversation=row["conversation_id"],
        sender=AccessSubject(channel, facts_from(row), requester_from(row["requester"])),
        chat_agent=Key(namespace, row["agent"]) if row["agent"] else None,
        session=row["session"],
    )


async def lock_for_replay(tx: Transaction, target: ReplayTarget) -> None:
    """Takes the locks that admission takes, in the same order.

    The Channel's lock keeps a chat move, an account change or a deletion from missing the turn on
    its way between the two tables. The conversation's lock makes its turns commit in the order of
    their ids, without which two of them could run at once.
    """
    await pairings.lock(tx, target.channel_id)
    query = "UPDATE conversations SET active_at = now() WHERE id = $1"
    await tx.execute(query, target.conversation)


async def replay(tx: Transaction, target: ReplayTarget, message_id: int) -> bool:
    """Queues a failed turn at the end of its conversation. Returns False if it is gone.

    The turn keeps its reference, its journal and its files. Call `lock_for_replay` first.
    """
    queued = await tx.fetchval(
        """
        WITH failed AS (
            DELETE FROM failed_turns WHERE message_id = $1 RETURNING *
        ), queued AS (
            INSERT INTO turns (conversation_id, channel_id, message_id, reference, requester,
                destination, quote, forwarded, answers, signal, agent_state, circumstances)
            SELECT $2, channel_id, message_id, reference, requester,
                destination, quote, forwarded, answers, signal, agent_state, circumstances
            FROM failed RETURNING id, reference
        ), moved_files AS (
            UPDATE attachments SET turn_id = queued.id, failed_turn = NULL
            FROM queued WHERE failed_turn = $1
        ), closed_tasks AS (
            -- A closed step tells the turn that it may start over, if its remote task has failed.
            UPDATE turn_steps SET state = 'Unknown', ended_at = now() FROM queued
            WHERE message_id = $1 AND kind = 'RemoteTask' AND state = 'Started'
        ), dropped_answers AS (
            DELETE FROM turn_steps USING queued WHERE message_id = $1 AND kind = 'LateAnswer'
        ), reopened AS (
            UPDATE turn_records SET outcome = NULL, failure = NULL, ended_at = NULL,
                replayed_at = now(), replayed_reference = queued.reference
            FROM queued WHERE message_id = $1
        )
        SELECT true FROM queued
        """,
        message_id,
        target.conversation,
    )
    return bool(queued)
