"""Counts an Agent's turns by when they ended, from an index of the turns' records."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from switchboard.domain.conversation.statistics import LATENCY_BINS_PER_E, TurnGroup
from switchboard.resources.resource import Key
from switchboard.store.database import Db

_IN_INTERVAL = """
    SELECT failure, latency_ms, input_tokens, output_tokens FROM turn_records AS record
    WHERE channel_id = scope.id AND attempts > 0 AND ended_at >= since AND ended_at < until
"""


async def turn_groups(
    db: Db, agent: Key, edges: Sequence[datetime], *, agents: Mapping[str, str]
) -> list[TurnGroup]:
    """Returns the groups of turns between each two edges, without the turns that never ran.

    The record of a cancelled turn names no Agent, so it counts for the Agent that now answers in
    its chat. `agents` maps the name of each Channel and route to that Agent.
    """
    rows = await db.fetch(
        f"""
        WITH scope AS MATERIALIZED (SELECT id, name, agent FROM channels WHERE namespace = $1)
        SELECT since, grouped.*
        FROM unnest($3::timestamptz[], $4::timestamptz[]) AS edges (since, until), LATERAL (
            SELECT failure,
                round(ln(abs(latency_ms::float8) + 0.5) * {LATENCY_BINS_PER_E})::integer,
                count(*), sum(input_tokens)::bigint, sum(output_tokens)::bigint
            FROM scope, LATERAL (
                {_IN_INTERVAL} AND record.agent = $2
                UNION ALL
                {_IN_INTERVAL} AND record.agent IS NULL AND $2 = coalesce(nullif(scope.agent, ''), (
                    SELECT $5::jsonb ->> rtrim(scope.name || '/' || route, '/')
                    FROM messages JOIN conversations ON conversations.id = conversation_id
                    WHERE messages.id = record.message_id
                ))
            ) AS ended
            GROUP BY 1, 2
        ) AS grouped
        """,
        *(*agent, edges[:-1], edges[1:], agents),
    )
    return [TurnGroup(*row) for row in rows]
