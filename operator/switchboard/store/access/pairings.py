"""Stores a Channel's paired addresses and its pairing codes."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from switchboard.domain.access.pairing import PairingCode, PairingState
from switchboard.store.access.access import FACTS
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import Sender


class Owner(NamedTuple):
    """What is known about one of the owner's addresses."""

    address: str

    name: str
    """The name on the person's latest stored message. Empty if there is none."""

    paired_at: datetime | None


async def lock(tx: Transaction, channel_id: int) -> None:
    """Locks the Channel's pairing state against other replicas and against admission."""
    await tx.execute("SELECT FROM channels WHERE id = $1 FOR NO KEY UPDATE", channel_id)


async def read_state(db: Db, channel_id: int) -> PairingState:
    """Returns the Channel's account, paired addresses and pairing codes."""
    rows = await db.fetch(
        f"""
        SELECT account, account_name, has_connected, awaits_scan, pair_request,
            EXISTS (SELECT FROM claims WHERE channel_id = id) AS claimed,
            {FACTS},
            is_probe, code, expires_at, requested, guesses, sender
        FROM channels LEFT JOIN pairing_codes ON channel_id = id WHERE id = $1
        """,
        channel_id,
    )
    row, codes = rows[0], {each["is_probe"]: _code_from(each) for each in rows if each["code"]}
    return PairingState(
        account=row["account"],
        account_name=row["account_name"],
        claimed=row["claimed"],
        has_connected=row["has_connected"],
        awaits_scan=row["awaits_scan"],
        addresses=tuple(row["paired"]),
        granted=frozenset(row["granted"]),
        moves=row["moves"],
        memberships=row["memberships"],
        handled_request=row["pair_request"],
        code=codes.get(False),
        probe=codes.get(True),
    )


async def describe(db: Db, channel_id: int, addresses: Sequence[str]) -> list[Owner]:
    """Returns the name and the time of pairing for each of the owner's addresses, in order.

    The name comes from the person's direct chat, or else from the code that they sent in a group.
    """
    rows = await db.fetch(
        """
        SELECT owner.address, coalesce((
            SELECT sender ->> 'name' FROM conversations, LATERAL (
                SELECT id, sender FROM messages
                WHERE conversation_id = conversations.id AND sender ->> 'address' = ANY (peer)
                ORDER BY position DESC LIMIT 1
            ) AS latest
            WHERE channel_id = $1 AND peer @> ARRAY[owner.address] ORDER BY latest.id DESC LIMIT 1
        ), (
            SELECT sender ->> 'name' FROM messages
            WHERE channel_id = $1 AND sender ->> 'address' = owner.address
                AND created_at BETWEEN paired_at - interval '1 minute' AND paired_at
            LIMIT 1
        ), ''), paired_at
        FROM unnest($2::text[]) WITH ORDINALITY AS owner (address)
            LEFT JOIN pairings ON (channel_id, account, pairings.address)
                = ($1, (SELECT account FROM channels WHERE id = $1), owner.address)
        ORDER BY ordinality
        """,
        channel_id,
        addresses,
    )
    return [Owner(*row) for row in rows]


async def save(tx: Transaction, channel_id: int, before: PairingState, after: PairingState) -> None:
    """Writes the differences between two pairing states."""
    for address in after.addresses[len(before.addresses) :]:
        await tx.execute(
            "INSERT INTO pairings VALUES ($1, $2, $3)", channel_id, after.account, address
        )
    if after.handled_request != before.handled_request:
        await tx.execute(
            "UPDATE channels SET pair_request = $2 WHERE id = $1", channel_id, after.handled_request
        )
    if after.code != before.code:
        await _replace_code(tx, channel_id, after.code, is_probe=False)
    if after.probe != before.probe:
        await _replace_code(tx, channel_id, after.probe, is_probe=True)


async def remove(db: Db, channel_id: int, address: str) -> bool:
    """Unpairs an address. Returns False if the address was not paired by code."""
    query = "DELETE FROM pairings WHERE channel_id = $1 AND address = $2 RETURNING true"
    return bool(await db.fetchval(query, channel_id, address))


async def _replace_code(
    tx: Transaction, channel_id: int, code: PairingCode | None, *, is_probe: bool
) -> None:
    query = "DELETE FROM pairing_codes WHERE channel_id = $1 AND is_probe = $2"
    await tx.execute(query, channel_id, is_probe)
    if code:
        await tx.execute(
            "INSERT INTO pairing_codes VALUES ($1, $2, $3, $4, $5, $6, $7)",
            *(channel_id, is_probe, code.value, code.expires_at, code.requested, code.guesses),
            code.sender,
        )


def _code_from(row: Row) -> PairingCode:
    sender = row["sender"] and Sender.model_validate(row["sender"])
    return PairingCode(row["code"], row["expires_at"], row["requested"], row["guesses"], sender)
