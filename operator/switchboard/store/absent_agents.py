"""Finds and clears what would wait for ever after its Agent is deleted."""

from switchboard.resources.resource import Key
from switchboard.store.database import Db

_PAUSED = """
    prompts JOIN turns ON turns.id = turn_id JOIN channels ON channels.id = turns.channel_id
    WHERE prompts.state = 'Open'
"""


async def with_chat_or_prompt(db: Db) -> set[Key]:
    """Returns the Agents that have a built-in chat or an open prompt, whether or not they exist."""
    rows = await db.fetch(
        f"""
        SELECT namespace, agent FROM channels WHERE agent <> ''
        UNION SELECT namespace, prompts.agent FROM {_PAUSED}
        """
    )
    return {Key(*row) for row in rows}


async def paused_turns(db: Db, agent: Key) -> dict[int, int]:
    """Maps the id of each turn that waits for a prompt of the Agent to the id of its Channel.

    A Channel that is itself missing may still be restored with its Agent, so it is left out.
    """
    rows = await db.fetch(
        f"""
        SELECT turns.id, turns.channel_id FROM {_PAUSED}
            AND (namespace, prompts.agent) = ($1, $2) AND missing_since IS NULL
        """,
        *agent,
    )
    return {row["id"]: row["channel_id"] for row in rows}


async def mark_chat_read(db: Db, agent: Key) -> None:
    """Marks every conversation of the Agent's built-in chat as read."""
    await db.execute(
        """
        UPDATE conversations SET read_up_to = latest FROM (
            SELECT conversation_id, max(messages.id) AS latest
            FROM messages JOIN channels ON channels.id = channel_id
            WHERE (namespace, agent) = ($1, $2) GROUP BY conversation_id
        ) AS chat
        WHERE id = conversation_id AND read_up_to < latest
        """,
        *agent,
    )
