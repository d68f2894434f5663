"""Stores the groups that platforms have attested, and the requests to look people up again."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

from switchboard.resources.resource import Key
from switchboard.store import notify
from switchboard.store.database import Db, Transaction
from switchboard_adapter.contract.membership import Membership

REQUEST_LIFETIME = timedelta(minutes=5)
"""How long an unanswered request is kept. Work that still waits then makes a new one."""

_OF_CHANNEL = "(SELECT id FROM channels WHERE namespace = $1 AND name = $2 AND agent = '')"


async def save(
    tx: Transaction,
    channel_id: int,
    memberships: Sequence[Membership],
    lifetime: timedelta,
    *,
    admitted: Collection[str] = (),
) -> None:
    """Stores the memberships of the `admitted` addresses, and of those that have a row already.

    A group that could not be looked up is left out, so that it is asked for again.
    """
    await tx.executemany(
        """
        INSERT INTO memberships (channel_id, address, groups, expires_at)
        SELECT $1, $2, jsonb_strip_nulls($3), least($4, now()) + $5::interval
        WHERE $6 OR EXISTS (SELECT FROM memberships WHERE channel_id = $1 AND address = $2)
        ON CONFLICT (channel_id, address) DO UPDATE SET requested_in = NULL,
            expires_at = greatest(memberships.expires_at, excluded.expires_at),
            groups = CASE WHEN excluded.expires_at < memberships.expires_at
                THEN memberships.groups ELSE excluded.groups END
        """,
        [
            (channel_id, it.address, it.groups, it.checked_at, lifetime, it.address in admitted)
            for it in sorted(memberships, key=lambda it: it.address)
        ],
    )


async def request(
    db: Db, channel: Key, chats: Mapping[str, str], groups: Sequence[str], retry: timedelta
) -> None:
    """Asks the Channel's adapter about those people whose answer for a group is missing or old.

    `chats` has a chat for each address. An incomplete answer is not asked for again before `retry`.
    """
    rows = await db.fetch(
        f"""
        INSERT INTO memberships (channel_id, address, requested_in, requested_at)
        SELECT id, address, chat, now()
        FROM {_OF_CHANNEL} AS channel, unnest($3::text[], $4::text[]) AS person (address, chat)
        ORDER BY address
        ON CONFLICT (channel_id, address) DO UPDATE
        SET requested_in = excluded.requested_in, requested_at = now()
        WHERE memberships.requested_in IS NULL AND (
            memberships.expires_at <= now() OR NOT memberships.groups ?& $5::text[]
                AND coalesce(memberships.requested_at, '-infinity') < now() - $6::interval
        )
        RETURNING channel_id
        """,
        *(*channel, list(chats), list(chats.values()), groups, retry),
    )
    if rows:
        await notify.send(db, [rows[0]["channel_id"]], notify.Topic.MEMBERSHIPS)


async def any_requested(db: Db, channel: Key, addresses: Collection[str]) -> bool:
    """Returns whether the adapter has yet to answer for any of these people."""
    query = f"""
        SELECT true FROM memberships
        WHERE channel_id IN {_OF_CHANNEL} AND address = ANY ($3) AND requested_in IS NOT NULL
    """
    return bool(await db.fetchval(query, *channel, list(addresses)))


async def requested(db: Db, channel_id: int) -> dict[str, str]:
    """Returns the addresses that the adapter has yet to answer for, each with a chat."""
    query = """
        SELECT address, requested_in FROM memberships
        WHERE channel_id = $1 AND requested_in IS NOT NULL ORDER BY requested_at
    """
    return {row["address"]: row["requested_in"] for row in await db.fetch(query, channel_id)}


async def latest_direct_chats(db: Db, channel: Key, *, most: int) -> list[str]:
    """Returns the addresses of the people whose direct chats were active most recently."""
    query = f"""
        SELECT peer[1] AS address FROM conversations
        WHERE channel_id IN {_OF_CHANNEL} AND peer IS NOT NULL
        GROUP BY address ORDER BY max(active_at) DESC LIMIT $3
    """
    return [row["address"] for row in await db.fetch(query, *channel, most)]


async def save_faults(tx: Transaction, channel_id: int, faults: Mapping[str, str]) -> None:
    """Stores why the adapter cannot look up some groups."""
    await tx.execute("UPDATE channels SET group_faults = $2 WHERE id = $1", channel_id, faults)


async def faults(db: Db, channel_id: int) -> dict[str, str]:
    """Returns what the adapter last said about the groups that it cannot look up."""
    return dict(await db.fetchval("SELECT group_faults FROM channels WHERE id = $1", channel_id))


async def erase(tx: Transaction, namespace: str, addresses: Collection[str]) -> None:
    """Deletes what is stored about these addresses."""
    await tx.execute(
        """
        DELETE FROM memberships USING channels
        WHERE id = channel_id AND namespace = $1 AND address = ANY ($2)
        """,
        namespace,
        list(addresses),
    )


async def expire(db: Db) -> None:
    """Deletes the memberships that may no longer be used, and that nothing is waiting for."""
    await db.execute(
        """
        DELETE FROM memberships WHERE (channel_id, address) IN (
            SELECT channel_id, address FROM memberships
            WHERE expires_at < now()
                AND (requested_in IS NULL OR requested_at < now() - $1::interval)
            FOR UPDATE SKIP LOCKED
        )
        """,
        REQUEST_LIFETIME,
    )
