"""Keeps the names of the people in each conversation, and the titles of groups."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from switchboard.store.database import Db
from switchboard_adapter.contract.model import Model

MAX_LISTED = 5

UPSERT_STEP = """
    named AS (
        INSERT INTO participants AS earlier
        SELECT DISTINCT ON (1, 2, 3) conversation_id, sender ->> 'address', lifetime IS NOT NULL,
            id, sender ->> 'name', circumstances ->> 'chatName',
            participant_key(sender, aliases, circumstances ->> 'chatName')
        FROM stored JOIN incoming USING (once) ORDER BY 1, 2, 3, id DESC
        ON CONFLICT (conversation_id, address, disappears) DO UPDATE
        SET (message_id, name, chat_name, search_key)
            = (excluded.message_id, excluded.name, excluded.chat_name, excluded.search_key)
        -- Some events, such as the press of a button, come without the name or the title.
        WHERE (excluded.name <> '' OR earlier.name = '')
            AND (excluded.chat_name IS NOT NULL OR earlier.chat_name IS NULL)
    )
"""
"""A WITH step that records the senders, for the steps of `messages.store_inbound`."""


def having(fragments: str) -> str:
    """Returns a condition on `conversations`, given the parameter that holds `name_fragments`.

    The session counts too, because nobody may have written in a conversation yet.
    """
    patterns = f"ALL (ARRAY(SELECT '%' || it || '%' FROM unnest({fragments}::text[]) AS it))"
    return f"""(
        lower(substr(session, strpos(session, ':') + 1) COLLATE "C") LIKE {patterns}
        OR conversations.id IN (
            SELECT conversation_id FROM participants WHERE search_key LIKE {patterns}
        )
    )"""


class Participant(Model):
    """Someone who has written in a conversation."""

    address: str

    name: str
    """The name at their latest message. It is empty if the platform gives none."""


class Names(Model):
    """What people call a conversation."""

    title: str | None
    """The title of a group, if its platform has given one."""

    participants: tuple[Participant, ...]
    """The last five people whose messages are still stored, the latest first."""


async def names_of(db: Db, conversations: Collection[UUID]) -> dict[UUID, dict[str, Any]]:
    """Returns the fields of `Names` for each of the conversations."""
    rows = await db.fetch(
        """
        SELECT id, (
            SELECT chat_name FROM participants WHERE conversation_id = id AND chat_name <> ''
            ORDER BY message_id DESC LIMIT 1
        ), ARRAY(
            SELECT jsonb_build_object('address', address, 'name', name) FROM (
                SELECT DISTINCT ON (address) * FROM participants WHERE conversation_id = id
                ORDER BY address, message_id DESC
            ) AS people ORDER BY message_id DESC LIMIT $2
        )
        FROM unnest($1::uuid[]) AS id
        """,
        conversations,
        MAX_LISTED,
    )
    return {id_: {"title": title, "participants": people} for id_, title, people in rows}
