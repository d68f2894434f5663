"""Reads the record of each turn in the form that the API returns.

A record is put together when it is read, from rows that the turn had to write anyway: its message,
its row in the queue, its row in `turn_records`, its journal, its prompts and its deliveries. All
of them are deleted with the turn's messages, so a record lasts as long as the transcript does.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from switchboard.domain.conversation.failures import FailureKind, explanation
from switchboard.domain.conversation.journal import StepState
from switchboard.domain.conversation.messages import Author, TurnOutcome
from switchboard.domain.prompts.prompts import PromptState
from switchboard.resources.notices import DEFAULT_NOTICES
from switchboard.store.conversation.conversations import PRESENT_AGENT
from switchboard.store.database import Db, Row
from switchboard_adapter.contract.model import Model

MAX_EXCERPT_LENGTH = 200
MAX_TOOL_TEXT_LENGTH = 10_000

_LAST_ID = 2**63 - 1

TurnState = Literal["Queued", "Running", "Retrying", "Paused", "Ended"]

STATE = """
    CASE WHEN turns.id IS NULL THEN 'Ended' WHEN due_at IS NULL THEN 'Paused'
        WHEN lease IS NOT NULL THEN 'Running'
        WHEN turns.failure IS NOT NULL THEN 'Retrying' ELSE 'Queued' END
"""
"""A turn's state, in a query with outer joins to `turns` and `turn_records`."""

OUTCOME = "CASE WHEN turns.id IS NULL THEN coalesce(outcome, 'Cancelled') END"
"""Likewise. A paused turn can be deleted without a word, as when its watch is erased."""


class Failure(Model):
    """Why a turn failed."""

    kind: FailureKind

    explanation: str
    """The cause and the cure, for people."""

    @classmethod
    def of(cls, stored: str | None) -> Self | None:
        """Builds the failure from a `failure` column, which may be NULL."""
        if stored is None:
            return None
        kind = FailureKind(stored)
        return cls(kind=kind, explanation=explanation(kind, DEFAULT_NOTICES))


class TurnSummary(Model):
    """The record of one turn, without its tool calls and approvals."""

    id: int
    """The id of the message that started the turn."""

    reference: UUID
    """The turn's id in the log and in the agent's request. A notice shows its first eight
    characters. It changes when the turn continues after a prompt."""

    channel: str
    """The name of the Channel, or `chat` for the built-in chat and for a turn without a chat."""

    agent: str | None
    """The Agent that ran the turn, or else the Agent that now answers on its Channel."""

    conversation: UUID

    session: str | None
    """The id of the chat's session. Null for a turn that belongs to no chat."""

    sender: Author | None

    excerpt: str
    """The first 200 characters of the message."""

    state: TurnState
    """Retrying means that an attempt has failed, and the turn waits for its next attempt. Paused
    means that a prompt waits for its answer."""

    outcome: TurnOutcome | None
    """Null until the turn has ended."""

    failure: Failure | None
    """Why the turn failed, or why its last attempt did."""

    replayable: bool
    """Whether the turn was given up, and is still kept for a replay."""

    attempts: int
    """How often the turn has been run, including the run that is in progress."""

    delivery: Literal["Pending", "Sent", "Refused", "Stored"] | None
    """The state of the reply or the notice with which the turn ended. Null if there is none."""

    queued_at: datetime

    first_text_at: datetime | None
    """When the agent wrote its first text. It is known once the turn has ended or paused."""

    ended_at: datetime | None

    delivered_at: datetime | None
    """When the platform accepted the last part of the reply or the notice. In the built-in chat,
    this is when it was stored."""

    replayed_at: datetime | None
    """When the turn was last replayed."""

    tool_call_count: int

    model: str | None
    """The model that wrote the turn's last response. A fallback's name is followed by its number,
    as in `openai:qwen3 (fallback 1)`. Null unless a `model` Agent has responded."""

    input_tokens: int
    """The tokens that a `model` Agent has read in all of the turn's requests."""

    output_tokens: int


class ToolCall(Model):
    """One call of a tool that Switchboard ran in the turn, or declined to run."""

    name: str
    state: StepState

    arguments: str
    """The arguments as the agent gave them, which is usually as a JSON object."""

    result: str

    truncated: bool
    """Whether `arguments` or `result` shows only its first 10,000 characters."""

    approval: UUID | None
    """The id of the approval that the call needed."""

    started_at: datetime
    ended_at: datetime | None


class Approval(Model):
    """A prompt of the kind `approval` that the turn has asked."""

    id: UUID
    text: str

    tool: str | None
    """The tool that the approval would let run."""

    state: PromptState

    approved: bool | None
    """Null unless the state is Answered."""

    answered_by: Author | None
    """Null if nobody answered, or if the person has been erased."""

    asked_at: datetime
    closed_at: datetime | None


class TurnRecord(TurnSummary):
    """The whole record of one turn."""

    tool_calls: tuple[ToolCall, ...]
    approvals: tuple[Approval, ...]


@dataclass(frozen=True, kw_only=True)
class TurnFilter:
    """A filter for turns. A field that is None or False matches every turn."""

    channel: str | None = None
    agent: str | None = None
    conversation: UUID | None = None

    reference: str | None = None
    """A reference, or the hexadecimal digits with which it begins."""

    failed: bool = False
    replayable: bool = False
    unfinished: bool = False


_SUMMARY = f"""
    SELECT messages.id, name AS channel, messages.conversation_id AS conversation, session, sender,
        left(text, {MAX_EXCERPT_LENGTH}) AS excerpt, created_at AS queued_at,
        coalesce(turns.reference, record.reference) AS reference,
        coalesce(record.agent, {PRESENT_AGENT}) AS agent,
        {STATE} AS state, {OUTCOME} AS outcome,
        CASE WHEN turns.id IS NULL THEN record.failure ELSE turns.failure END AS failure,
        archived_at IS NULL AND EXISTS (SELECT FROM failed_turns WHERE message_id = messages.id)
            AS replayable,
        coalesce(attempts, 0) + coalesce(failures, 0)
            + greatest(crashes, (lease IS NOT NULL)::integer) AS attempts,
        first_text_at, ended_at, replayed_at, journal.*, delivery,
        CASE delivery WHEN 'Sent' THEN sent_at WHEN 'Stored' THEN ended_at END AS delivered_at
    FROM page JOIN LATERAL (SELECT * FROM messages WHERE id = page.message_id LIMIT 1) AS messages
            ON true
        JOIN conversations ON conversations.id = messages.conversation_id
        JOIN channels ON channels.id = messages.channel_id
        LEFT JOIN turn_records AS record ON record.message_id = messages.id
        LEFT JOIN turns ON turns.message_id = messages.id AND task = 'reply',
        LATERAL (
            SELECT count(*) FILTER (WHERE kind = 'ToolCall') AS tool_call_count,
                (array_agg(nullif(turn_steps.name, '') ORDER BY turn_steps.id DESC)
                    FILTER (WHERE kind = 'Response'))[1] AS model,
                coalesce(sum(input_tokens), 0) AS input_tokens,
                coalesce(sum(output_tokens), 0) AS output_tokens
            FROM turn_steps WHERE message_id = messages.id
        ) AS journal,
        LATERAL (
            -- The commit that ends a turn also stores its last words. The outbox keeps a delivery
            -- for as long as its message exists.
            SELECT max(settled_at) AS sent_at, CASE
                WHEN bool_or(state = 'Refused') THEN 'Refused'
                WHEN bool_or(state = 'Pending') THEN 'Pending'
                WHEN bool_or(state = 'Sent') THEN 'Sent'
                WHEN count(*) > 0 AND channels.agent <> '' THEN 'Stored' END AS delivery
            FROM messages AS reply LEFT JOIN outbox ON outbox.message_id = reply.id
            WHERE (reply.conversation_id, reply.position) = (messages.conversation_id, messages.id)
                AND reply.direction = 'out' AND reply.created_at >= record.ended_at
        ) AS last_words
    WHERE namespace = $1 AND coalesce(turns.reference, record.reference) IS NOT NULL
    ORDER BY messages.id DESC
"""
"""Selects the summaries of the turns in an earlier step named `page`.

The LIMIT keeps the planner from starting with all the messages of a Channel.
"""


def _is_wanted(conversation: str) -> str:
    """Returns the condition that a conversation passes the filters by conversation and by Agent."""
    return f"""
        ($5::uuid IS NULL OR $5 = {conversation}) AND ($4::text IS NULL OR $4 = (
            SELECT {PRESENT_AGENT} FROM conversations
                JOIN channels ON channels.id = conversations.channel_id
            WHERE conversations.id = {conversation}
        ))
    """


_OF_CANDIDATE = "(SELECT conversation_id FROM messages WHERE id = candidate.message_id)"

# Each of these selects the candidates for a page of `find` through a different index.
_NO_RECORDS = "SELECT 0 WHERE false"

_BY_REFERENCE = f"""
    WITH matching AS MATERIALIZED (
        SELECT message_id, channel_id, failure FROM turn_records
        WHERE failure IS NOT NULL AND reference BETWEEN $6 AND $7
            OR replayed_reference BETWEEN $6 AND $7
    )
    SELECT message_id FROM matching AS candidate
    WHERE channel_id IN (TABLE scope) AND message_id < $10 AND (NOT $8 OR failure IS NOT NULL)
        AND {_is_wanted(_OF_CANDIDATE)}
"""

_BY_CONVERSATION = f"""
    SELECT position FROM messages, LATERAL (
        SELECT FROM turn_records WHERE message_id = messages.id LIMIT 1
    ) AS record
    WHERE conversation_id = $5 AND position < $10 AND {_is_wanted("$5")}
        AND (SELECT channel_id FROM conversations WHERE id = $5) IN (TABLE scope)
    ORDER BY position DESC LIMIT $11
"""


def _by_channel(table: str, condition: str) -> str:
    """Selects the newest matching rows of each Channel, through an index on both of its ids.

    With `channel_id = scope.id`, the planner may instead read the primary key backwards, which
    reads the whole table if the Channel has few rows.
    """
    return f"""
        SELECT message_id FROM scope, LATERAL (
            SELECT message_id FROM {table} AS candidate
            WHERE (channel_id, message_id) < (scope.id, $10) AND channel_id >= scope.id
                AND {condition} AND {_is_wanted(_OF_CANDIDATE)}
            ORDER BY channel_id DESC, message_id DESC LIMIT $11
        ) AS newest
    """


_REPLAYABLE = """
    ($6::uuid IS NULL OR reference BETWEEN $6 AND $7) AND (
        SELECT archived_at IS NULL FROM messages
            JOIN conversations ON conversations.id = conversation_id
        WHERE messages.id = candidate.message_id
    )
"""


def _ended_turns(wanted: TurnFilter) -> str:
    """Returns the query that finds the matching turns outside the queue most quickly."""
    if wanted.unfinished:
        return _NO_RECORDS
    if wanted.replayable:
        return _by_channel("failed_turns", _REPLAYABLE)
    if wanted.reference:
        return _BY_REFERENCE
    if wanted.failed:
        return _by_channel("turn_records", "failure IS NOT NULL")
    return _BY_CONVERSATION if wanted.conversation else _by_channel("turn_records", "true")


async def find(
    db: Db,
    namespace: str,
    wanted: TurnFilter,
    *,
    agents: Mapping[str, str],
    before: int | None,
    most: int,
) -> list[TurnSummary]:
    """Returns the matching turns, the newest message first.

    `agents` maps the name of each Channel to the name of its Agent.
    """
    rows = await db.fetch(
        f"""
        WITH scope AS MATERIALIZED (
            SELECT id FROM channels WHERE namespace = $1 AND ($3::text IS NULL OR name = $3)
                AND ($4::text IS NULL OR agent = $4 OR name IN (
                    SELECT split_part(key, '/', 1) FROM jsonb_each_text($2::jsonb) WHERE value = $4
                ))
        ), page AS MATERIALIZED (
            (
                SELECT message_id FROM turns
                WHERE task = 'reply' AND channel_id IN (TABLE scope) AND message_id < $10::bigint
                    AND {_is_wanted("conversation_id")}
                    AND ($6::uuid IS NULL OR reference BETWEEN $6 AND $7::uuid)
                    AND (NOT $8::boolean OR failure IS NOT NULL) AND NOT $9::boolean
                ORDER BY message_id DESC LIMIT $11::integer
            )
            UNION ({_ended_turns(wanted)})
            ORDER BY message_id DESC LIMIT $11
        ) {_SUMMARY}
        """,
        *(namespace, agents, wanted.channel, wanted.agent, wanted.conversation),
        *_reference_range(wanted.reference),
        *(wanted.failed, wanted.replayable, _LAST_ID if before is None else before, most),
    )
    return [TurnSummary(**_summary_fields(row)) for row in rows]


async def get(
    db: Db, namespace: str, message_id: int, *, agents: Mapping[str, str]
) -> TurnRecord | None:
    """Returns the record of the turn that a message started, or None if there is no such turn."""
    query = f"WITH page AS (SELECT $3::bigint AS message_id) {_SUMMARY}"
    if (row := await db.fetchrow(query, namespace, agents, message_id)) is None:
        return None
    approvals = await _approvals(db, row["conversation"], message_id)
    approval_ids = {each["agents_id"]: each["id"] for each in approvals}
    return TurnRecord(
        **_summary_fields(row),
        tool_calls=tuple(
            ToolCall(**call, approval=approval_ids.get(call["prompt_id"]))
            for call in await _tool_calls(db, message_id, ended=row["state"] == "Ended")
        ),
        approvals=tuple(Approval(**each) for each in approvals),
    )


def _summary_fields(row: Row) -> dict[str, Any]:
    return {**row, "failure": Failure.of(row["failure"])}


def _reference_range(reference: str | None) -> tuple[UUID, UUID] | tuple[None, None]:
    """Returns the lowest and the highest reference that begin with these digits."""
    if reference is None:
        return None, None
    digits = reference.replace("-", "")
    return UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))


async def _tool_calls(db: Db, message_id: int, *, ended: bool) -> list[Row]:
    """Returns a turn's tool calls. A call that its turn has left behind never gets a result."""
    return await db.fetch(
        """
        SELECT name, CASE WHEN $3 AND state = 'Started' THEN 'Unknown' ELSE state END AS state,
            left(arguments, $2) AS arguments, left(result, $2) AS result,
            greatest(length(arguments), length(result)) > $2 AS truncated,
            prompt_id, started_at, ended_at
        FROM turn_steps WHERE message_id = $1 AND kind = 'ToolCall' ORDER BY id
        """,
        *(message_id, MAX_TOOL_TEXT_LENGTH, ended),
    )


async def _approvals(db: Db, conversation: UUID, message_id: int) -> list[Row]:
    return await db.fetch(
        """
        SELECT prompts.id, prompt ->> 'id' AS agents_id, text, prompt ->> 'tool' AS tool,
            CASE WHEN state = 'Open' AND turn_id IS NULL THEN 'Cancelled' ELSE state END AS state,
            CASE WHEN state = 'Answered' THEN value END AS approved,
            answered_by, created_at AS asked_at, closed_at
        FROM messages JOIN prompts ON message_id = messages.id
        WHERE (messages.conversation_id, position) = ($1, $2) AND prompt ->> 'kind' = 'approval'
        ORDER BY ordinal
        """,
        conversation,
        message_id,
    )
