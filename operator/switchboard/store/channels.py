"""Keeps a Channel's row in the database, from its creation to its deletion."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from switchboard.resources.agent import Agent
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, DeletionPolicy
from switchboard.resources.resource import Key
from switchboard.store import retention, schedules
from switchboard.store.access import requests
from switchboard.store.conversation import group_context
from switchboard.store.database import Db, Pool, Transaction, transaction
from switchboard.store.outbound import outbox
from switchboard.store.turns import turn_endings

_DELETED = "the Channel was deleted"


async def upsert(db: Db, key: Key, uid: str) -> int | None:
    """Creates or updates the Channel's row, and returns the row's id.

    Returns None if the Channel with this uid was just deleted or replaced, which a lagging replica
    may not know yet. A Channel with a known name and a new uid counts as restored: it keeps the
    stored state, except for the state of the old pod.
    """
    channel_id: int | None = await db.fetchval(
        """
        INSERT INTO channels AS old (namespace, name, uid) VALUES ($1, $2, $3)
        ON CONFLICT (namespace, name, agent) DO UPDATE SET
            uid = $3, deleted_at = NULL, missing_since = NULL,
            report = CASE WHEN old.uid = $3 THEN old.report END,
            has_connected = old.uid = $3 AND old.has_connected,
            former_uid = CASE WHEN old.uid = $3 THEN old.former_uid ELSE old.uid END,
            former_until = CASE WHEN old.uid = $3 THEN old.former_until ELSE clock_timestamp() END,
            inherited = CASE WHEN old.uid = $3 THEN old.inherited ELSE old.deleted_at IS NULL END
        WHERE coalesce(now() - interval '2 minutes' > CASE $3
            WHEN old.uid THEN old.deleted_at WHEN old.former_uid THEN old.former_until
        END, true)
        RETURNING id
        """,
        *key,
        uid,
    )
    return channel_id


async def built_in_chat(db: Db, agent: Key) -> int:
    """Returns the id of the row for the Agent's built-in chat, and creates the row if needed."""
    query = "SELECT id FROM channels WHERE namespace = $1 AND name = $3 AND agent = $2"
    while (channel_id := await db.fetchval(query, *agent, BUILT_IN_CHAT)) is None:
        await db.execute(
            """
            INSERT INTO channels (namespace, agent, name, uid) VALUES ($1, $2, $3, '')
            ON CONFLICT DO NOTHING
            """,
            *agent,
            BUILT_IN_CHAT,
        )
    return int(channel_id)


async def release(pool: Pool, channel_id: int) -> None:
    """Fences the adapter, drops the account claim and clears any failure. Pairings are kept."""
    async with transaction(pool) as tx:
        await _release(tx, channel_id)


async def store_retention_policy(db: Db, channel: Channel) -> None:
    """Copies the Channel's spaces, deletion policy and retention period into its row."""
    spec = channel.spec
    await db.execute(
        """
        UPDATE channels SET (own_space, deletes_space, retention_days, route_spaces)
            = ($4, $5, $6, $7)
        WHERE namespace = $1 AND name = $2 AND uid = $3
            AND (own_space, deletes_space, retention_days, route_spaces)
                IS DISTINCT FROM ($4, $5, $6, $7)
        """,
        *channel.key,
        channel.metadata.uid,
        spec.space,
        spec.deletion_policy is DeletionPolicy.DELETE_SPACE,
        spec.retention_days,
        channel.spaces[1:],
    )


async def store_agent_retention(db: Db, agents: Sequence[Agent]) -> None:
    """Copies each Agent's retention period into the row of its built-in chat."""
    await db.execute(
        """
        UPDATE channels SET retention_days = days
        FROM unnest($1::text[], $2::text[], $3::integer[]) AS wanted (namespace, agent, days)
        WHERE (channels.namespace, name, channels.agent) = (wanted.namespace, $4, wanted.agent)
            AND retention_days IS DISTINCT FROM days
        """,
        [agent.key.namespace for agent in agents],
        [agent.key.name for agent in agents],
        [agent.spec.retention_days for agent in agents],
        BUILT_IN_CHAT,
    )


async def mark_deleted(pool: Pool, key: Key, uid: str, spaces_in_use: Collection[str]) -> None:
    """Marks the Channel with this uid as deleted, and drops its pairings and unfinished work.

    Its history is kept, unless its deletion policy deletes its spaces.
    """
    async with transaction(pool) as tx:
        row = await tx.fetchrow(
            """
            UPDATE channels SET deleted_at = now(), missing_since = NULL,
                account = NULL, account_name = NULL, pair_request = NULL
            WHERE namespace = $1 AND name = $2 AND uid = $3 AND deleted_at IS NULL
            RETURNING id, own_space || route_spaces, deletes_space
            """,
            *key,
            uid,
        )
        if row is None:
            return
        channel_id, spaces, deletes_space = row
        for space in spaces if deletes_space else ():
            if await _is_last_in_space(tx, key, space, spaces_in_use):
                await retention.delete_space(tx, key.namespace, space)
        await _release(tx, channel_id)
        await tx.execute("UPDATE channels SET awaits_scan = false WHERE id = $1", channel_id)
        await tx.execute("DELETE FROM pairings WHERE channel_id = $1", channel_id)
        await requests.delete_for_channel(tx, channel_id)
        await _drop_turns(tx, channel_id)
        await group_context.delete_for_channel(tx, channel_id)
        await outbox.refuse_pending(tx, channel_id, _DELETED)


async def purge_predecessor(pool: Pool, deleted: Channel, spaces_in_use: Collection[str]) -> None:
    """Removes what a Channel inherited from a deleted Channel of the same name.

    A replica that never saw the deletion treats the new Channel as restored. This does what
    `mark_deleted` would have done, to everything that is older than the new Channel.
    """
    key = deleted.key
    async with transaction(pool) as tx:
        row = await tx.fetchrow(
            """
            UPDATE channels SET inherited = false
            WHERE namespace = $1 AND name = $2 AND former_uid = $3 AND inherited
            RETURNING id, former_until
            """,
            *key,
            deleted.metadata.uid,
        )
        if row is None:
            return
        channel_id, until = row
        deletes_space = deleted.spec.deletion_policy is DeletionPolicy.DELETE_SPACE
        for space in deleted.spaces if deletes_space else ():
            if await _is_last_in_space(tx, key, space, spaces_in_use):
                await retention.delete_space_before(tx, key.namespace, space, until)
        await requests.delete_for_channel(tx, channel_id, before=until)
        await _drop_turns(tx, channel_id, before=until)
        await group_context.delete_for_channel(tx, channel_id, before=until)
        await tx.execute(
            """
            WITH deleted_pairings AS (
                DELETE FROM pairings WHERE channel_id = $1 AND paired_at < $2
            ), refused_deliveries AS (
                UPDATE outbox SET state = 'Refused', settled_at = now(), refusal = $3 FROM messages
                WHERE outbox.channel_id = $1 AND state = 'Pending'
                    AND messages.id = message_id AND created_at < $2
            )
            DELETE FROM pairing_codes WHERE channel_id = $1
            """,
            channel_id,
            until,
            _DELETED,
        )


async def track_missing(
    db: Db, present: Collection[Key], grace: timedelta, namespaces: Collection[str] = ()
) -> dict[Key, str]:
    """Records which Channels are missing, and returns the uids of those missing past `grace`.

    The grace period starts when the absence is first seen, so the rows of an old backup get the
    whole period too. If `namespaces` is given, a Channel outside them cannot be seen, and does not
    count as missing.
    """
    await db.execute(
        """
        UPDATE channels SET missing_since = CASE WHEN missing_since IS NULL THEN now() END
        WHERE agent = '' AND deleted_at IS NULL AND (missing_since IS NOT NULL)
            = ((namespace, name) IN (SELECT * FROM unnest($1::text[], $2::text[]))
                OR cardinality($3::text[]) > 0 AND namespace <> ALL ($3))
        """,
        [key.namespace for key in present],
        [key.name for key in present],
        list(namespaces),
    )
    rows = await db.fetch(
        """
        SELECT namespace, name, uid FROM channels WHERE missing_since < now() - $1::interval
            AND (cardinality($2::text[]) = 0 OR namespace = ANY ($2))
        """,
        grace,
        list(namespaces),
    )
    return {Key(row["namespace"], row["name"]): row["uid"] for row in rows}


async def missing_from_space(db: Db, key: Key, space: str) -> list[str]:
    """Returns the other Channels of the space that are missing, and may still be restored."""
    rows = await db.fetch(
        """
        SELECT name FROM channels
        WHERE namespace = $1 AND name <> $2 AND $3 = ANY (own_space || route_spaces)
            AND missing_since IS NOT NULL
        """,
        *key,
        space,
    )
    return [row["name"] for row in rows]


async def _is_last_in_space(db: Db, key: Key, space: str, spaces_in_use: Collection[str]) -> bool:
    """Returns whether no other Channel uses the space. A missing Channel counts as using it."""
    return space not in spaces_in_use and not await missing_from_space(db, key, space)


async def _drop_turns(tx: Transaction, channel_id: int, before: datetime | None = None) -> None:
    """Cancels the Channel's unfinished turns and its schedules, and drops its failed turns.

    With `before`, the turns of later messages are left alone.
    """
    chosen = """
        work.channel_id = $1 AND messages.id = message_id
            AND ($2::timestamptz IS NULL OR created_at < $2)
    """
    unfinished = await tx.fetch(
        f"SELECT work.id FROM turns AS work, messages WHERE {chosen} ORDER BY 1 FOR UPDATE OF work",
        *(channel_id, before),
    )
    await turn_endings.cancel(tx, *(row["id"] for row in unfinished))
    await schedules.cancel_on_channel(tx, channel_id, before)
    query = f"DELETE FROM failed_turns AS work USING messages WHERE {chosen}"
    await tx.execute(query, channel_id, before)


async def _release(tx: Transaction, channel_id: int) -> None:
    await tx.execute(
        """
        UPDATE channels SET epoch = epoch + 1, holder_name = NULL, holder_uid = NULL,
            report = NULL, has_connected = false
        WHERE id = $1 AND holder_uid IS NOT NULL
        """,
        channel_id,
    )
    await tx.execute("DELETE FROM claims WHERE channel_id = $1", channel_id)
    await tx.execute("DELETE FROM pairing_codes WHERE channel_id = $1", channel_id)
