"""Counts how much of a Channel's quotas is used."""

from collections import Counter
from collections.abc import Collection, Mapping

from switchboard.domain.access.quotas import MAX_BOT_TURNS, Quota
from switchboard.store.database import Db


async def read(db: Db, channel_id: int, quotas: Collection[Quota]) -> Counter[Quota]:
    """Returns how much of each quota has been used within its window."""
    by_name = {quota.name: quota for quota in quotas}
    rows = await db.fetch(
        """
        SELECT name, (
            SELECT coalesce(sum(used), 0) FROM usage
            WHERE channel_id = $1 AND quota = name AND expires_at > now()
        ) FROM unnest($2::text[]) AS name
        """,
        channel_id,
        list(by_name),
    )
    return Counter({by_name[name]: used for name, used in rows})


async def add(db: Db, channel_id: int, used: Mapping[Quota, int]) -> None:
    """Adds to the usage of these quotas. Usage is counted by the minute."""
    quotas = sorted(used)  # Concurrent transactions then lock the rows in the same order.
    await db.execute(
        """
        INSERT INTO usage
        SELECT $1, name, date_trunc('minute', now()) + interval '1 minute' + lasts, used
        FROM unnest($2::text[], $3::interval[], $4::integer[]) AS added (name, lasts, used)
        ON CONFLICT (channel_id, quota, expires_at) DO UPDATE SET used = usage.used + excluded.used
        """,
        channel_id,
        [quota.name for quota in quotas],
        [quota.window for quota in quotas],
        [used[quota] for quota in quotas],
    )


async def expire(db: Db) -> None:
    """Deletes the usage that has left its quota's window."""
    await db.execute("DELETE FROM usage WHERE expires_at <= now()")


async def queued_turns(db: Db, channel_id: int, *, up_to: int) -> int:
    """Counts the guests' turns that wait for the agent, but not those that wait for a person."""
    count: int = await db.fetchval(
        """
        SELECT count(*) FROM (
            SELECT FROM turns WHERE channel_id = $1 AND guest AND NOT held
            AND due_at IS NOT NULL AND (
                SELECT due_at IS NOT NULL FROM turns AS first
                WHERE (conversation_id, task) = (turns.conversation_id, turns.task) AND NOT detached
                ORDER BY id LIMIT 1
            ) LIMIT $2
        ) AS queued
        """,
        channel_id,
        up_to,
    )
    return count


async def bot_streaks(db: Db, channel_id: int, sessions: Collection[str]) -> Counter[str]:
    """Counts, for each session, the latest consecutive turns that bots started in the last hour."""
    rows = await db.fetch(
        """
        SELECT session, ARRAY(
            SELECT (sender ->> 'bot')::boolean FROM messages
            WHERE conversation_id = conversations.id AND direction = 'in' AND kind = 'text'
                AND created_at > now() - interval '1 hour'
            ORDER BY position DESC LIMIT $3
        )
        FROM conversations WHERE channel_id = $1 AND session = ANY ($2) AND archived_at IS NULL
        """,
        channel_id,
        sessions,
        MAX_BOT_TURNS,
    )
    return Counter({session: [*by_bot, False].index(False) for session, by_bot in rows})
