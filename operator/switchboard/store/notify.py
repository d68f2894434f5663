"""Tells the other replicas to look at a Channel now, through PostgreSQL's NOTIFY.

A notification can be lost. It only saves the wait for the next poll.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum

import asyncpg

from switchboard.store.database import TIMEOUT_SECONDS, Db


class Topic(StrEnum):
    """The reason for a notification. Each value is the name of a NOTIFY channel."""

    LINKS = "switchboard_links"
    """The Channel has something to deliver, or another adapter session has taken it over."""

    REVOCATIONS = "switchboard_revocations"
    """Some of the Channel's turns have been cancelled, or some deliveries withheld."""

    MEMBERSHIPS = "switchboard_memberships"
    """The Channel's adapter is to look up someone's groups."""


async def send(db: Db, channel_ids: Collection[int], topic: Topic = Topic.LINKS) -> None:
    """Notifies every replica about these Channels. In a transaction, it does so at the commit."""
    await db.execute(
        "SELECT pg_notify($1, id::text) FROM unnest($2::bigint[]) AS id", topic, channel_ids
    )


async def listen(url: str, handlers: Mapping[Topic, Callable[[int], None]]) -> None:
    """Calls each topic's handler with the id of a Channel, until the connection breaks."""

    def notified(_connection: object, _pid: int, topic: str, channel_id: object) -> None:
        handlers[Topic(topic)](int(str(channel_id)))

    connection = await asyncpg.connect(url, timeout=TIMEOUT_SECONDS)
    try:
        for topic in handlers:
            await connection.add_listener(topic, notified)
        while True:
            await asyncio.sleep(TIMEOUT_SECONDS / 2)
            await connection.execute("SELECT", timeout=TIMEOUT_SECONDS)
    finally:
        connection.terminate()
