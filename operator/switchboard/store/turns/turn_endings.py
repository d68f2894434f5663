"""Ends, pauses and cancels turns, and writes their records."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.conversation.messages import TurnOutcome
from switchboard.domain.conversation.turns import Turn, TurnResult
from switchboard.store.database import Db, Transaction
from switchboard.store.outbound import outbox

# A turn that has paused, or has been replayed, already has a record.
_MERGE_RECORD = """
    ON CONFLICT (message_id) DO UPDATE SET reference = excluded.reference,
        agent = coalesce(excluded.agent, earlier.agent), outcome = excluded.outcome,
        failure = excluded.failure, attempts = earlier.attempts + excluded.attempts,
        first_text_at = coalesce(earlier.first_text_at, excluded.first_text_at),
        ended_at = excluded.ended_at
"""

# A send tool has already put the reply's text in the turn's own chat.
_SENT_BY_TOOL = """
    SELECT FROM turn_steps AS step JOIN messages AS sent
        ON sent.id = substring(step.result FROM '^{"queued":true,"id":([0-9]{1,18})')::bigint
    WHERE step.message_id = turns.message_id AND sent.conversation_id = turns.conversation_id
        AND sent.id > turns.message_id AND btrim(sent.text, E' \\n') = btrim(result.text, E' \\n')
"""


class EndedTurn(NamedTuple):
    """The state of a turn when it ended, which may differ from its state when it was leased."""

    deliverable: bool
    """Whether the turn still had a destination."""

    followed: bool
    """Whether another turn of its conversation was waiting."""


async def end(db: Db, results: Sequence[TurnResult]) -> dict[UUID, EndedTurn]:
    """Ends or pauses the turns whose leases are still held, and returns them by lease.

    The same statement posts their replies and writes their records. A placeholder is replaced by
    the reply, or is removed if there is no reply.
    """
    rows = await db.fetch(
        f"""
        WITH held AS MATERIALIZED (
            SELECT id, lease, task, channel_id, conversation_id, message_id, placeholder,
                destination, requester, detached, agent, state, kind, sender, reference,
                CASE WHEN NOT EXISTS ({_SENT_BY_TOOL}) THEN text END AS text,
                outcome, outcome IS NULL AS pauses, cause, first_text_at, scheduled,
                failures + greatest(crashes, 1) AS attempts
            FROM turns JOIN unnest(
                $1::bigint[], $2::uuid[], $3::text[], $4::text[], $5::text[], $6::text[],
                $7::text[], $8::text[], $9::text[], $10::timestamptz[], $11::boolean[]
            ) AS result (id, lease, outcome, agent, state, kind, text, sender, cause, first_text_at,
                scheduled) USING (id, lease)
            WHERE id = ANY ($1) ORDER BY id FOR UPDATE OF turns
        ), ended AS (
            DELETE FROM turns WHERE id = ANY (ARRAY(SELECT id FROM held WHERE NOT pauses))
        ), paused AS (
            UPDATE turns SET lease = NULL, due_at = NULL, placeholder = NULL, failures = 0,
                failure = NULL, failing_since = NULL, told_of_delay = false, crashes = 0,
                agent_state = (
                    SELECT jsonb_strip_nulls(jsonb_build_object(agent, state)) FROM held
                    WHERE id = turns.id
                )
            WHERE id = ANY (ARRAY(SELECT id FROM held WHERE pauses))
        ), deleted_states AS (
            DELETE FROM agent_states WHERE (conversation_id, sender) IN (
                SELECT conversation_id, sender FROM held
                WHERE task = 'reply' AND NOT (detached OR scheduled) AND (pauses OR state IS NULL)
            )
        ), saved_states AS (
            INSERT INTO agent_states (conversation_id, sender, agent, state)
            SELECT conversation_id, sender, agent, state FROM held
            WHERE state IS NOT NULL AND NOT detached AND NOT pauses
            ON CONFLICT (conversation_id, sender)
            DO UPDATE SET agent = excluded.agent, state = excluded.state
        ), recorded AS (
            INSERT INTO turn_records AS earlier (message_id, channel_id, reference, agent, outcome,
                failure, attempts, first_text_at, ended_at)
            SELECT message_id, channel_id, reference, agent, outcome, cause, attempts,
                coalesce(first_text_at, CASE WHEN text <> '' AND kind = 'text' THEN now() END),
                CASE WHEN NOT pauses THEN now() END
            FROM held WHERE task = 'reply'
            {_MERGE_RECORD}
        ), finished AS (
            SELECT channel_id, conversation_id FROM held WHERE task = 'reply'
        ), {outbox.WITHDRAW_PROGRESS_STEP}, outgoing AS (
            SELECT conversation_id AS conversation, channel_id AS channel, destination,
                CASE WHEN text IS NOT NULL THEN kind END AS kind, coalesce(text, '') AS text,
                CASE WHEN text IS NULL THEN 'Removal' ELSE 'Message' END AS purpose,
                CASE WHEN text IS NOT NULL THEN requester END AS recipient,
                message_id AS answers, placeholder AS replaces, NULL AS derived_from,
                NULL AS once, NULL AS shown, NULL::jsonb AS buttons, NULL::bigint AS filed_as
            FROM held WHERE text IS NOT NULL OR placeholder IS NOT NULL
        ), {outbox.POST_STEPS}
        SELECT lease, destination IS NOT NULL, EXISTS (
            SELECT FROM turns
            WHERE conversation_id = held.conversation_id AND task = held.task AND id > held.id
        ) FROM held
        """,
        [result.turn.id for result in results],
        [result.turn.lease for result in results],
        [result.outcome for result in results],
        [result.binding.agent.key.name for result in results],
        [result.state for result in results],
        [result.kind for result in results],
        [result.reply for result in results],
        [result.turn.author.address for result in results],
        [result.failure for result in results],
        [result.first_text_at for result in results],
        [result.turn.occurrence is not None for result in results],
    )
    return {lease: EndedTurn(*columns) for lease, *columns in rows}


async def keep_for_replay(tx: Transaction, turn: Turn) -> None:
    """Copies a locked turn that is about to be given up, and gives the copy its attachments."""
    await tx.execute(
        """
        WITH kept AS (
            INSERT INTO failed_turns (message_id, channel_id, reference, requester, destination,
                quote, forwarded, answers, signal, agent_state, circumstances)
            SELECT message_id, channel_id, reference, requester, destination,
                quote, forwarded, answers, signal, agent_state, circumstances
            FROM turns WHERE id = $1 AND lease = $2 AND task = 'reply' RETURNING message_id
        )
        UPDATE attachments SET turn_id = NULL, failed_turn = kept.message_id
        FROM kept WHERE turn_id = $1
        """,
        turn.id,
        turn.lease,
    )


async def pass_on_outage(tx: Transaction, turn: Turn) -> None:
    """Counts the time that the conversation's next turn has waited behind this turn as failing.

    Otherwise each queued turn would wait out the Agent's `retrySeconds` after the one before it.
    """
    await tx.execute(
        """
        UPDATE turns AS next SET told_of_delay = failed.told_of_delay,
            failing_since = greatest(failed.failing_since, created_at)
        FROM turns AS failed, messages
        WHERE failed.id = $1 AND failed.lease = $2 AND failed.failing_since IS NOT NULL
            AND messages.id = next.message_id AND next.id = (
                SELECT min(id) FROM turns WHERE id > $1 AND NOT detached
                    AND (conversation_id, task) = (failed.conversation_id, failed.task)
            )
        """,
        turn.id,
        turn.lease,
    )


async def cancel(
    tx: Transaction, *turn_ids: int, outcome: TurnOutcome = TurnOutcome.CANCELLED
) -> None:
    """Ends the turns without a reply, and deletes the agent state that is stored for their senders.

    A replica that is running one of the turns finds that it has lost the lease.
    """
    await tx.execute(
        f"""
        WITH cancelled AS (
            DELETE FROM turns WHERE id = ANY ($1) RETURNING *
        ), recorded AS (
            INSERT INTO turn_records AS earlier
                (message_id, channel_id, reference, outcome, attempts, ended_at)
            SELECT message_id, channel_id, reference, $2,
                failures + (lease IS NOT NULL)::integer, now()
            FROM cancelled WHERE task = 'reply'
            {_MERGE_RECORD}
        )
        DELETE FROM agent_states WHERE (conversation_id, sender) IN (
            SELECT conversation_id, sender ->> 'address' FROM messages
            WHERE id IN (SELECT message_id FROM cancelled) AND occurrence IS NULL
        )
        """,
        turn_ids,
        outcome,
    )


async def delete_state(tx: Transaction, conversation: UUID, addresses: Collection[str]) -> bool:
    """Deletes what an agent keeps for a person's next message, and says whether there was any."""
    query = (
        "DELETE FROM agent_states WHERE conversation_id = $1 AND sender = ANY ($2) RETURNING true"
    )
    return bool(await tx.fetch(query, conversation, addresses))


async def discard_output(tx: Transaction, turn_ids: Collection[int]) -> None:
    """Removes the turns' placeholders from their chats, and deletes their watch results.

    Deleting a watch result also deletes its turn, so lock the turn and close its prompts first.
    """
    await tx.execute(
        """
        WITH removed AS (
            INSERT INTO outbox (conversation_id, channel_id, purpose, destination, replaces)
            SELECT conversation_id, channel_id, 'Removal', destination, placeholder FROM turns
            WHERE id = ANY ($1) AND placeholder IS NOT NULL AND destination IS NOT NULL
        )
        DELETE FROM messages WHERE id IN (
            SELECT message_id FROM turns WHERE id = ANY ($1) AND watch_id IS NOT NULL
        )
        """,
        turn_ids,
    )
