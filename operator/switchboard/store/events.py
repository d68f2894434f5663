"""Reads the event stream, which has stored messages and the events that adapters publish.

A snapshot says which transactions had committed at one moment. The new events between two snapshots
are those that the later snapshot sees and the earlier snapshot does not. This leaves no gap,
repeats nothing, and never waits for a slow transaction. Transaction ids are offset by the start of
the database's era (see `schema`), so a position is still valid after a restore.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Field
from pydantic_core import to_json

from switchboard.domain.channel.adapter_trust import MESSAGE_EVENT
from switchboard.domain.conversation.messages import Author, Kind
from switchboard.domain.conversation.takeovers import TakeoverEvent
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.frames import Emitted
from switchboard_adapter.contract.model import Model

Serial = Annotated[int, Field(ge=0, lt=2**63)]
Moment = Annotated[
    AwareDatetime, Field(ge=datetime(2000, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC))
]

LIFETIME = timedelta(hours=1)
"""How long an adapter's event is kept."""

_NEW_EVENTS = """
    JOIN channels ON channels.id = event.channel_id
    WHERE namespace = $1 AND (stored_by, event.id) > ($4::xid8, $5::bigint)
        AND NOT pg_visible_in_snapshot(stored_by, $2::text::pg_snapshot)
        AND pg_visible_in_snapshot(stored_by, $3::text::pg_snapshot)
    ORDER BY stored_by, event.id LIMIT $6
"""


class Snapshot(NamedTuple):
    """A PostgreSQL snapshot. Its fields are those of `pg_snapshot`: xmin, xmax and xip_list."""

    oldest_running: Serial
    first_unassigned: Serial
    running: tuple[Serial, ...]

    def __str__(self) -> str:
        return f"{self.oldest_running}:{self.first_unassigned}:{','.join(map(str, self.running))}"


def _check_snapshot(snapshot: Snapshot) -> Snapshot:
    """Checks a snapshot from a client against PostgreSQL's own rules for snapshots."""
    order = [snapshot.oldest_running, *snapshot.running, snapshot.first_unassigned]
    whole = snapshot.oldest_running % 2**32 and snapshot.first_unassigned % 2**32
    if not whole or order != sorted(order) or snapshot.first_unassigned in snapshot.running:
        raise ValueError("not a snapshot")
    return snapshot


class Position(NamedTuple):
    """A client's position in the stream.

    The client has been sent every event that `seen` sees. Of the events that `reading` adds, it has
    been sent those up to `after`, which is a transaction id and a row id.
    """

    seen: Annotated[Snapshot, AfterValidator(_check_snapshot)]
    reading: Annotated[Snapshot, AfterValidator(_check_snapshot)]
    after: tuple[Serial, Serial] = (0, 0)

    def towards(self, later: Snapshot) -> "Position":
        """Returns the next position, once every event that `reading` sees has been sent."""
        return Position(self.reading, later)


class MessageEvent(Model):
    """The data of a `channel:message` event."""

    id: int
    conversation: UUID
    space: str
    channel: str

    agent: str | None
    """The Agent whose built-in chat has the message. Null for a message on a Channel."""

    dir: Literal["in", "out"]
    kind: Kind
    session_id: str | None
    text: str

    question: int | None
    """For the answer to a prompt, or the note that it has expired or been cancelled: the id of the
    message that asked it."""

    question_text: str | None
    """The text of that message, which may have come before the stream was opened."""

    operator: Author | None
    """The human operator who wrote the message or caused it. Otherwise null."""

    takeover: TakeoverEvent | None
    """What the message records about a takeover, such as an agent's request for one."""

    ts: datetime


class AdapterEvent(Model):
    """The data of any other `channel:*` event."""

    channel: str

    data: dict[str, Any]
    """The data that the adapter published. Switchboard has not checked it."""

    ts: datetime


class StoredEvent(NamedTuple):
    """An event, with the position from which a client resumes after it."""

    position: Position
    """The position just after this event."""

    name: str
    data: MessageEvent | AdapterEvent


async def current_position(db: Db) -> Position:
    """Returns the position that follows every event committed so far."""
    ((start, text),) = await db.fetch("SELECT start, pg_current_snapshot()::text FROM era")
    oldest, unassigned, *running = (start + int(each) for each in re.findall(r"\d+", text))
    snapshot = Snapshot(oldest, unassigned, tuple(running))
    return Position(snapshot, snapshot)


async def read_after(db: Db, namespace: str, position: Position, most: int) -> list[StoredEvent]:
    """Returns the namespace's next events, among those that `position.reading` sees."""
    arguments = (
        *(namespace, str(position.seen), str(position.reading)),
        *max(position.after, (position.seen.oldest_running, 0)),
        most,
    )
    messages = await db.fetch(
        f"""
        SELECT event.id, conversation_id AS conversation, space, name AS channel,
            nullif(agent, '') AS agent, direction AS dir, kind, session AS session_id, text,
            question, (SELECT text FROM messages WHERE id = event.question) AS question_text,
            CASE direction WHEN 'out' THEN sender END AS operator, takeover,
            created_at AS ts, stored_by
        FROM messages AS event JOIN conversations ON conversations.id = conversation_id
        {_NEW_EVENTS}
        """,
        *arguments,
    )
    emitted = await db.fetch(
        f"""
        SELECT event.id, event.name, channels.name AS channel, data, created_at AS ts, stored_by
        FROM adapter_events AS event {_NEW_EVENTS}
        """,
        *arguments,
    )

    def after(row: Row) -> Position:
        return position._replace(after=(row["stored_by"], row["id"]))

    # No transaction writes to both tables, so two events never have the same position.
    found = [StoredEvent(after(row), MESSAGE_EVENT, MessageEvent(**row)) for row in messages]
    for row in emitted:
        data = AdapterEvent(channel=row["channel"], data=json.loads(row["data"]), ts=row["ts"])
        found.append(StoredEvent(after(row), row["name"], data))
    return sorted(found, key=lambda event: event.position.after)[:most]


async def is_duplicate(tx: Transaction, channel_id: int, idempotency_key: str) -> bool:
    """Returns whether the Channel's adapter has already published an event with this key."""
    query = "SELECT true FROM adapter_events WHERE channel_id = $1 AND once = $2"
    return bool(await tx.fetchval(query, channel_id, idempotency_key))


async def count_last_minute(tx: Transaction, channel_id: int) -> int:
    """Counts the events that the Channel's adapter has published in the last minute."""
    count: int = await tx.fetchval(
        """
        SELECT count(*) FROM adapter_events
        WHERE channel_id = $1 AND created_at > now() - interval '1 minute'
        """,
        channel_id,
    )
    return count


async def add(tx: Transaction, channel_id: int, event: Emitted) -> None:
    """Stores an event that the Channel's adapter has published."""
    await tx.execute(
        "INSERT INTO adapter_events (channel_id, once, name, data) VALUES ($1, $2, $3, $4)",
        *(channel_id, event.id, event.name),
        to_json(event.data, inf_nan_mode="null").decode(),
    )


async def expire(db: Db) -> None:
    """Deletes the adapters' events that are older than `LIFETIME`."""
    await db.execute("DELETE FROM adapter_events WHERE created_at < now() - $1::interval", LIFETIME)
