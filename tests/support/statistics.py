"""Records of turns that ended long ago."""


async def past_turns(
    database, count, *, ago, latency_ms, apart="0 s", tokens=(0, 0), failure=None, agent="assistant"
):
    """Adds them to the first conversation. `latency_ms` is SQL, in which `n` counts the turns."""
    outcome = "Failed" if failure else "Answered"
    await database.query(
        f"""
        WITH added AS (
            INSERT INTO messages (conversation_id, channel_id, direction, kind, text)
            SELECT id, channel_id, 'in', 'text', 'earlier'
            FROM (SELECT * FROM conversations ORDER BY active_at LIMIT 1) AS first,
                generate_series(1, {count})
            RETURNING id, channel_id
        ), numbered AS (
            SELECT *, row_number() OVER (ORDER BY id) AS n FROM added
        ), journaled AS (
            INSERT INTO turn_steps (message_id, key, kind, state, input_tokens, output_tokens)
            SELECT id, 'response', 'Response', 'Succeeded', {tokens[0]}, {tokens[1]} FROM numbered
            RETURNING message_id
        )
        INSERT INTO turn_records (message_id, channel_id, reference, agent, outcome, failure,
            attempts, ended_at, latency_ms)
        SELECT id, channel_id, gen_random_uuid(), $1, '{outcome}', $2, 1,
            now() - interval '{ago}' - n * interval '{apart}', {latency_ms}
        FROM numbered WHERE (SELECT count(*) FROM journaled) > 0
        """,
        agent,
        failure,
    )
