"""Counts what a space holds, so that nobody deletes it unawares."""

from switchboard.store.database import Db
from switchboard_adapter.contract.model import Model


class History(Model):
    """What one Channel, or one Agent's built-in chat, has stored in a space."""

    channel: str
    """The name of the Channel, or `chat`."""

    agent: str | None
    """The Agent, if this is its built-in chat."""

    deleted: bool
    """Whether the Channel itself was deleted earlier."""

    conversations: int
    messages: int
    reminders: int
    watches: int


async def histories(db: Db, namespace: str, space: str) -> list[History]:
    """Returns everything that `retention.delete_space` would delete, by Channel."""
    rows = await db.fetch(
        """
        SELECT name AS channel, nullif(agent, '') AS agent, deleted_at IS NOT NULL AS deleted,
            count(*) AS conversations,
            sum((
                SELECT count(*) FROM messages WHERE conversation_id = conversations.id
            ))::bigint AS messages,
            sum((
                SELECT count(*) FROM schedules
                WHERE conversation_id = conversations.id AND state = 'Active'
            ))::bigint AS reminders,
            coalesce(sum(open.watches), 0)::bigint AS watches
        FROM channels JOIN conversations ON channel_id = channels.id LEFT JOIN (
            SELECT conversation_id AS conversation, count(*) AS watches FROM watches
            WHERE namespace = $1 AND state = 'Open' GROUP BY 1
        ) AS open ON conversation = conversations.id
        WHERE namespace = $1 AND space = $2
        GROUP BY channels.id ORDER BY name, agent
        """,
        namespace,
        space,
    )
    return [History(**row) for row in rows]
