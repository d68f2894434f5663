"""Stores the requests for access, and the grants and denials that decide them.

All three belong to a Channel's present account, as pairings do. Whoever changes one of them holds
the lock on the Channel's row.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.access.erasure import HeldAddress
from switchboard.domain.access.requests import (
    DENIAL_LIFETIME,
    LIFETIME,
    AccessRequest,
    Answer,
    RequestState,
)
from switchboard.domain.conversation.messages import Author
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import Destination

_ACCOUNT = "(SELECT account FROM channels WHERE id = $1)"
_OF_ACCOUNT = f"channel_id = $1 AND account = {_ACCOUNT}"
_UNEXPIRED = f"created_at > now() - interval '{LIFETIME.days} days'"


class Grant(NamedTuple):
    """An owner's decision that a person may talk to a Channel's agent."""

    address: str
    name: str
    granted_at: datetime
    granted_by: Author | None


class Load(NamedTuple):
    """How many requests a Channel has, and which numbers they use."""

    open: int
    last_hour: int
    numbers: list[str]


class Copy(NamedTuple):
    """The delivery that put a request to one owner."""

    delivery_id: int
    conversation: UUID
    to: Destination
    peer: tuple[str, ...]


async def has_asked(db: Db, channel_id: int, addresses: Sequence[str]) -> bool:
    """Returns whether the sender has a request from the last week, or has been denied."""
    query = f"""
        SELECT EXISTS (
            SELECT FROM access_requests WHERE {_OF_ACCOUNT} AND {_UNEXPIRED} AND addresses && $2
        ) OR EXISTS (
            SELECT FROM access_denials WHERE {_OF_ACCOUNT} AND digests && address_digests($2)
        )
    """
    return bool(await db.fetchval(query, channel_id, addresses))


async def load(db: Db, channel_id: int) -> Load:
    """Counts the requests that strangers have raised on the Channel."""
    (row,) = await db.fetch(
        f"""
        SELECT count(*) FILTER (WHERE state = 'Open'),
            count(*) FILTER (WHERE created_at > now() - interval '1 hour'),
            coalesce(array_agg(number), '{{}}')
        FROM access_requests WHERE {_OF_ACCOUNT} AND {_UNEXPIRED} AND number IS NOT NULL
        """,
        channel_id,
    )
    return Load(*row)


async def add(
    tx: Transaction, channel_id: int, addresses: Sequence[str], name: str, number: str | None
) -> AccessRequest:
    """Stores an open request."""
    (row,) = await tx.fetch(
        f"""
        INSERT INTO access_requests (channel_id, account, addresses, name, number)
        VALUES ($1, {_ACCOUNT}, $2, $3, $4) RETURNING *
        """,
        *(channel_id, addresses, name, number),
    )
    return _request_from(row)


async def add_copy(tx: Transaction, request: AccessRequest, message_id: int | None) -> None:
    """Records the message that puts the request to an owner, which is deleted when it expires."""
    await tx.execute(
        """
        WITH expiring AS (UPDATE messages SET disappears_at = $3 WHERE id = $2)
        UPDATE access_requests SET copies = copies || $2::bigint WHERE id = $1
        """,
        *(request.id, message_id, request.created_at + LIFETIME),
    )


async def copies(db: Db, request: UUID) -> list[Copy]:
    """Returns the deliveries of the request that an owner has seen, or is about to see."""
    rows = await db.fetch(
        """
        SELECT outbox.id, conversation_id, outbox.destination, peer
        FROM access_requests JOIN outbox ON message_id = ANY (copies) AND outbox.state <> 'Refused'
            JOIN conversations ON conversations.id = conversation_id
        WHERE access_requests.id = $1
        """,
        request,
    )
    return [
        Copy(delivery, conversation, Destination.model_validate(to), tuple(peer or ()))
        for delivery, conversation, to, peer in rows
    ]


async def of_address(db: Db, channel_id: int, address: str) -> AccessRequest | None:
    """Returns the request of the sender who has this address."""
    return await _find(db, "$2 = ANY (addresses)", channel_id, address)


async def named_by(db: Db, channel_id: int, answer: Answer, chat: str) -> AccessRequest | None:
    """Returns the request that an answer in this chat names."""
    condition = """
        id = $2 OR number = $3 OR $4::text IS NOT NULL AND EXISTS (
            SELECT FROM outbox
            WHERE message_id = ANY (copies) AND platform_id = $4 AND destination ->> 'chat' = $5
        )
    """
    return await _find(
        db, condition, channel_id, answer.pressed, answer.number, answer.quoted, chat
    )


async def _find(db: Db, condition: str, *arguments: object) -> AccessRequest | None:
    query = f"SELECT * FROM access_requests WHERE {_OF_ACCOUNT} AND {_UNEXPIRED} AND ({condition})"
    row = await db.fetchrow(query, *arguments)
    return _request_from(row) if row else None


async def close(tx: Transaction, request: UUID, state: RequestState) -> bool:
    """Stores the decision. Returns False if the request is no longer open."""
    query = "UPDATE access_requests SET state = $2 WHERE id = $1 AND state = 'Open' RETURNING true"
    return bool(await tx.fetchval(query, request, state))


async def grant(tx: Transaction, channel_id: int, request: AccessRequest, by: Author) -> None:
    """Stores a grant for the sender's most stable address."""
    await tx.execute(
        f"""
        INSERT INTO access_grants (channel_id, account, address, name, granted_by)
        VALUES ($1, {_ACCOUNT}, $2, $3, $4) ON CONFLICT DO NOTHING
        """,
        *(channel_id, request.addresses[0], request.name, by),
    )


async def deny(tx: Transaction, channel_id: int, addresses: Sequence[str]) -> None:
    """Stores a denial, which keeps the sender from asking again."""
    query = f"INSERT INTO access_denials VALUES ($1, {_ACCOUNT}, address_digests($2))"
    await tx.execute(query, channel_id, addresses)


async def revoke(tx: Transaction, channel_id: int, address: str) -> bool:
    """Replaces a grant with a denied request. Returns False if the address has no grant."""
    query = f"DELETE FROM access_grants WHERE {_OF_ACCOUNT} AND address = $2 RETURNING name"
    if (name := await tx.fetchval(query, channel_id, address)) is None:
        return False
    request = await of_address(tx, channel_id, address)
    request = request or await add(tx, channel_id, [address], name, None)
    await tx.execute("UPDATE access_requests SET state = 'Denied' WHERE id = $1", request.id)
    await deny(tx, channel_id, request.addresses)
    return True


async def delete(tx: Transaction, channel_id: int, address: str) -> bool:
    """Deletes the sender's request and denial. Returns False if they have neither."""
    query = f"""
        WITH requests AS (
            DELETE FROM access_requests WHERE {_OF_ACCOUNT} AND addresses && $2 RETURNING true
        ), denials AS (
            DELETE FROM access_denials WHERE {_OF_ACCOUNT} AND digests && address_digests($2)
            RETURNING true
        )
        TABLE requests UNION TABLE denials
    """
    return bool(await tx.fetchval(query, channel_id, [address]))


async def find_requests(
    db: Db,
    namespace: str,
    channels: Collection[str],
    *,
    state: RequestState,
    after: tuple[datetime, UUID] | None,
    most: int,
) -> list[tuple[str, AccessRequest]]:
    """Returns the named Channels' requests, oldest first, each with its Channel's name."""
    rows = await db.fetch(
        f"""
        SELECT channels.name AS channel, request.* FROM access_requests AS request
            JOIN channels ON (channels.id, channels.account) = (channel_id, request.account)
        WHERE namespace = $1 AND channels.name = ANY ($2) AND state = $3 AND {_UNEXPIRED}
            AND coalesce((created_at, request.id) > ($4, $5), true)
        ORDER BY created_at, request.id LIMIT $6
        """,
        *(namespace, channels, state, *(after or (None, None)), most),
    )
    return [(row["channel"], _request_from(row)) for row in rows]


async def find_grants(
    db: Db, namespace: str, channels: Collection[str], *, after: tuple[str, str] | None, most: int
) -> list[tuple[str, Grant]]:
    """Returns the named Channels' grants, by Channel and address, each with its Channel's name."""
    rows = await db.fetch(
        """
        SELECT channels.name, address, granted.name, granted_at, granted_by
        FROM access_grants AS granted
            JOIN channels ON (channels.id, channels.account) = (channel_id, granted.account)
        WHERE namespace = $1 AND channels.name = ANY ($2) AND (channels.name, address) > ($3, $4)
        ORDER BY channels.name, address LIMIT $5
        """,
        *(namespace, channels, *(after or ("", "")), most),
    )
    return [
        (channel, Grant(address, name, at, by and Author.model_validate(by)))
        for channel, address, name, at, by in rows
    ]


async def channels_with_grants(db: Db, namespace: str) -> frozenset[str]:
    """Returns the names of the namespace's Channels that have a grant."""
    query = """
        SELECT name FROM channels WHERE namespace = $1 AND EXISTS (
            SELECT FROM access_grants WHERE (channel_id, account) = (channels.id, channels.account)
        )
    """
    return frozenset(row["name"] for row in await db.fetch(query, namespace))


async def expire(db: Db) -> None:
    """Deletes the requests and the denials whose time is over."""
    await db.execute(f"DELETE FROM access_requests WHERE NOT {_UNEXPIRED}")
    query = "DELETE FROM access_denials WHERE denied_at < now() - $1::interval"
    await db.execute(query, DENIAL_LIFETIME)


async def delete_for_channel(
    tx: Transaction, channel_id: int, *, before: datetime | None = None
) -> None:
    """Deletes a Channel's requests, grants and denials, or only those from before a moment."""
    await tx.execute(
        """
        WITH requests AS (
            DELETE FROM access_requests WHERE channel_id = $1 AND coalesce(created_at < $2, true)
        ), grants AS (
            DELETE FROM access_grants WHERE channel_id = $1 AND coalesce(granted_at < $2, true)
        )
        DELETE FROM access_denials WHERE channel_id = $1 AND coalesce(denied_at < $2, true)
        """,
        channel_id,
        before,
    )


async def erase(tx: Transaction, namespace: str, held: Sequence[HeldAddress]) -> None:
    """Deletes a person's requests, grants and denials, and their name on others' grants."""
    steps = """
        WITH in_namespace AS (SELECT id FROM channels WHERE namespace = $1),
        held (address, since, until) AS (
            SELECT * FROM unnest($2::text[], $3::timestamptz[], $4::timestamptz[])
        )
    """
    # The requests go first. That waits for a decision in progress, whose result is then seen too.
    for change, is_theirs, at in (
        ("DELETE FROM access_requests USING", "addresses[1] = address", "created_at"),
        ("DELETE FROM access_grants AS it USING", "it.address = held.address", "granted_at"),
        (
            "UPDATE access_grants SET granted_by = NULL FROM",
            "granted_by ->> 'address' = held.address",
            "granted_at",
        ),
        (
            "DELETE FROM access_denials USING",
            "digests && address_digests(ARRAY[address])",
            "denied_at",
        ),
    ):
        await tx.execute(
            f"""
            {steps} {change} held WHERE channel_id IN (TABLE in_namespace)
                AND {is_theirs} AND {at} BETWEEN since AND until
            """,
            namespace,
            *map(list, zip(*held, strict=True)),
        )


def _request_from(row: Row) -> AccessRequest:
    return AccessRequest(
        id=row["id"],
        addresses=tuple(row["addresses"]),
        name=row["name"],
        state=RequestState(row["state"]),
        created_at=row["created_at"],
        number=row["number"],
    )
