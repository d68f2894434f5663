"""Finds and expires the files that have outlasted their turn.

A file that expires loses its content, and keeps its row until its message is deleted. A reply to
that message can then be told what has become of the file.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta

from switchboard.domain.conversation.kept_files import BUILT_IN_CHAT_FILES, NOT_KEPT, KeptFile
from switchboard.domain.conversation.turns import Turn
from switchboard.resources.channel import Channel, ConversationScope
from switchboard.store.database import Db, Transaction

_BATCH_FILES = 100
_HELD_BY_NO_TURN = "turn_id IS NULL AND error IS NULL"


async def link_quotes(
    tx: Transaction, channel_id: int, scope: ConversationScope, quoted_keys: Mapping[int, str]
) -> None:
    """Records which message each message replies to, given that message's idempotency key.

    A reply to any part of an album leads to the album's first message, which has all its files.
    """
    await tx.execute(
        """
        UPDATE messages SET quoted_message = quoted.position
        FROM unnest($3::bigint[], $4::text[]) AS reply (id, key), LATERAL (
            SELECT position FROM messages JOIN conversations ON conversations.id = conversation_id
            WHERE messages.channel_id = $1 AND once = reply.key AND (space, route) = ($2, $5)
            LIMIT 1
        ) AS quoted
        WHERE messages.id = reply.id
        """,
        *(channel_id, scope.space, list(quoted_keys), list(quoted_keys.values()), scope.route),
    )


async def candidates(db: Db, turn: Turn, history_length: int) -> list[KeptFile]:
    """Returns the kept files of the turn's history, and of each message that is replied to.

    The files of the newest message come first. A model is given no voice note, and none of the
    files that it has sent.
    """
    rows = await db.fetch(
        """
        WITH recent AS (
            SELECT id, position, direction, quoted_message FROM messages
            WHERE conversation_id = $1 AND position <= $2 AND kind = 'text'
            ORDER BY position DESC, id DESC LIMIT $3 + 1
        )
        SELECT attachments.id, position, name, content_type,
            CASE WHEN error IS NULL AND kept_until > now() THEN size ELSE 0 END,
            coalesce(error, CASE WHEN kept_until <= now() THEN $5 END)
        FROM recent JOIN attachments ON message_id = ANY (ARRAY[recent.id, quoted_message])
        WHERE kept_until IS NOT NULL AND handle IS NULL AND turn_id IS DISTINCT FROM $4
            AND direction = 'in' AND NOT voice
        ORDER BY position DESC, attachments.id
        """,
        *(turn.conversation, turn.message_id, history_length, turn.id, NOT_KEPT),
    )
    return [KeptFile(*row) for row in rows]


async def contents(db: Db, file_ids: Collection[int]) -> dict[int, bytes]:
    """Returns the content of each of these files that is still stored."""
    rows = await db.fetch(
        """
        SELECT attachment_id, string_agg(data, '' ORDER BY start) FROM attachment_pieces
        WHERE attachment_id = ANY ($1) GROUP BY attachment_id
        """,
        file_ids,
    )
    return {row[0]: row[1] for row in rows}


async def expire(db: Db, channels: Collection[Channel]) -> None:
    """Deletes the contents of files that are too old, and then of the oldest files over each cap.

    The files of a turn that was given up count towards the cap, but wait for a replay whatever
    their age. The files of a Channel that is not among `channels` keep the period that they got
    when they arrived.
    """
    limits = f"""
        SELECT id AS channel_id, period, max_bytes FROM channels
            JOIN unnest($2::text[], $3::text[], $4::interval[], $5::bigint[])
                AS spec (namespace, name, period, max_bytes) USING (namespace, name)
        UNION ALL SELECT id, make_interval(days => {BUILT_IN_CHAT_FILES.retention_days}),
            {BUILT_IN_CHAT_FILES.max_mib * 2**20} FROM channels WHERE agent <> ''
    """
    too_old = f"""
        SELECT attachments.id FROM attachments LEFT JOIN ({limits}) AS limits USING (channel_id)
            JOIN messages ON messages.id = message_id
        WHERE {_HELD_BY_NO_TURN} AND failed_turn IS NULL
            AND least(kept_until, created_at + period) <= now()
    """
    over_cap = f"""
        SELECT id FROM (
            SELECT id, sum(size) OVER (PARTITION BY channel_id ORDER BY id DESC) > max_bytes AS over
            FROM attachments JOIN ({limits}) AS limits USING (channel_id) WHERE {_HELD_BY_NO_TURN}
        ) AS newest_first WHERE over
    """
    arguments = (
        [each.key.namespace for each in channels],
        [each.key.name for each in channels],
        [timedelta(days=each.spec.files.retention_days) for each in channels],
        [each.spec.files.max_mib * 2**20 for each in channels],
    )
    for files in (too_old, over_cap):
        step = f"""
            WITH expired AS (
                UPDATE attachments SET error = $1, size = 0 WHERE id = ANY (ARRAY(
                    SELECT id FROM attachments WHERE id IN ({files}) AND {_HELD_BY_NO_TURN}
                    LIMIT {_BATCH_FILES} FOR NO KEY UPDATE SKIP LOCKED
                ))
                RETURNING id
            ), deleted_pieces AS (
                DELETE FROM attachment_pieces WHERE attachment_id = ANY (ARRAY(TABLE expired))
            )
            TABLE expired
        """
        while await db.fetch(step, NOT_KEPT, *arguments):
            pass
