"""Writes and reads the journals of turns."""

from collections import defaultdict
from collections.abc import Collection

from switchboard.domain.conversation.journal import (
    AGENT_STATE_KEY,
    MAX_EARLIER_LENGTH,
    Step,
    StepKind,
    StepState,
    Tokens,
)
from switchboard.domain.conversation.turns import Turn
from switchboard.store.database import Db, Row

MAX_EARLIER_CALLS = 200


async def write(db: Db, turn: Turn, step: Step) -> bool:
    """Adds a step, or replaces the step with the same key. Returns False if the lease is lost.

    It locks the turn's row, so a step cannot slip in after the turn is cancelled or taken over.
    """
    written = await db.fetchval(
        """
        INSERT INTO turn_steps AS earlier (message_id, lease, key, kind, state, name, arguments,
            result, prompt_id, payload, input_tokens, output_tokens, ended_at)
        SELECT message_id, lease, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12,
            CASE WHEN $5 NOT IN ('AwaitingApproval', 'Started') THEN now() END
        FROM turns WHERE id = $1 AND lease = $2 FOR SHARE
        ON CONFLICT (message_id, key) DO UPDATE SET lease = excluded.lease, state = excluded.state,
            result = excluded.result, prompt_id = excluded.prompt_id, payload = excluded.payload,
            ended_at = excluded.ended_at, started_at = CASE earlier.state
                WHEN 'AwaitingApproval' THEN now() ELSE earlier.started_at END
        RETURNING true
        """,
        *(turn.id, turn.lease, step.key, step.kind, step.state, step.name, step.arguments),
        *(step.result, step.prompt_id, step.payload, *step.tokens),
    )
    return bool(written)


async def read(db: Db, message_id: int) -> list[Step]:
    """Returns the journal of the turn that a message started, in the order of first writing."""
    rows = await db.fetch(
        """
        SELECT key, kind, state, name, arguments, result, prompt_id, input_tokens, output_tokens,
            -- The text of a follow-up stays in its message, where an edit or a transcript goes.
            CASE WHEN kind <> 'FollowUp' THEN payload ELSE (
                SELECT jsonb_set(payload::jsonb, '{text}', to_jsonb(text))::text FROM messages
                WHERE id = split_part(key, ' ', 2)::bigint
            ) END AS payload
        FROM turn_steps WHERE message_id = $1 ORDER BY id
        """,
        message_id,
    )
    return list(map(_step_from, rows))


async def tool_call_states(db: Db, *message_ids: int) -> list[Step]:
    """Returns the names and states of these turns' tool calls, without their texts and files."""
    rows = await db.fetch(
        """
        SELECT key, state, name FROM turn_steps WHERE message_id = ANY ($1) AND kind = 'ToolCall'
        ORDER BY array_position($1, message_id), id
        """,
        message_ids,
    )
    return [
        Step(key=key, kind=StepKind.TOOL_CALL, state=StepState(state), name=name)
        for key, state, name in rows
    ]


async def payload_bytes(db: Db, message_id: int) -> int | None:
    """Returns the size of a journal's payloads, or None if the journal is empty."""
    query = "SELECT sum(coalesce(octet_length(payload), 0)) FROM turn_steps WHERE message_id = $1"
    size: int | None = await db.fetchval(query, message_id)
    return size


async def count_calls(db: Db, turn: Turn, digest: str) -> int:
    """Counts the tool calls with this digest that have succeeded under the turn's present lease."""
    count: int = await db.fetchval(
        """
        SELECT count(*) FROM turn_steps
        WHERE message_id = $1 AND lease = $2 AND starts_with(key, $3) AND state = 'Succeeded'
        """,
        *(turn.message_id, turn.lease, digest),
    )
    return count


async def payload_of(db: Db, turn: Turn, key: str) -> str | None:
    """Returns the payload of one of the turn's steps, if there is such a step."""
    query = "SELECT payload FROM turn_steps WHERE message_id = $1 AND key = $2"
    payload: str | None = await db.fetchval(query, turn.message_id, key)
    return payload


async def last_agent_state(db: Db, turn: Turn, agent: str) -> str | None:
    """Returns the state that the Agent has last given the turn's sender in this conversation."""
    state: str | None = await db.fetchval(
        """
        SELECT result FROM messages, LATERAL (
            SELECT result FROM turn_steps WHERE message_id = messages.id AND key = $3 AND name = $4
            LIMIT 1
        ) AS step
        WHERE conversation_id = $1 AND sender ->> 'address' = $2 ORDER BY position DESC LIMIT 1
        """,
        *(turn.conversation, turn.author.address, AGENT_STATE_KEY, agent),
    )
    return state


async def earlier_calls(db: Db, message_ids: Collection[int]) -> dict[int, list[Step]]:
    """Returns the latest tool calls of these messages' turns in short form, by message."""
    rows = await db.fetch(
        """
        SELECT message_id, key, kind, state, name, prompt_id, NULL AS payload, input_tokens,
            output_tokens, left(arguments, $3 + 1) AS arguments, left(result, $3 + 1) AS result
        FROM turn_steps WHERE message_id = ANY ($1) AND kind = 'ToolCall' AND state <> 'Refused'
        ORDER BY id DESC LIMIT $2
        """,
        *(message_ids, MAX_EARLIER_CALLS, MAX_EARLIER_LENGTH),
    )
    found = defaultdict(list)
    for row in reversed(rows):
        found[row["message_id"]].append(_step_from(row))
    return found


def _step_from(row: Row) -> Step:
    return Step(
        key=row["key"],
        kind=StepKind(row["kind"]),
        state=StepState(row["state"]),
        name=row["name"],
        arguments=row["arguments"],
        result=row["result"],
        prompt_id=row["prompt_id"],
        payload=row["payload"],
        tokens=Tokens(row["input_tokens"], row["output_tokens"]),
    )
