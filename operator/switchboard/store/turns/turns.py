"""Reads, locks and updates the unfinished turns in the queue that all replicas share."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.access.authorizer import Requester
from switchboard.domain.conversation.follow_ups import MergeAs
from switchboard.domain.conversation.messages import Author, Circumstances
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.prompts.prompts import PromptAnswer
from switchboard.domain.schedules.occurrences import Occurrence
from switchboard.resources.resource import Key
from switchboard.store.access.access import requester_from
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import Destination


class UnfinishedTurn(NamedTuple):
    """A turn that is queued, running or paused."""

    id: int
    conversation: UUID
    channel_id: int
    channel: Key
    message_id: int
    author: Author
    requester: Requester | None
    destination: Destination | None
    placeholder: int | None
    paused: bool

    detached: bool
    """Whether the conversation's later turns pass this turn."""

    failing: bool
    """Whether it waits to be tried again after a failure."""

    @property
    def asker(self) -> str:
        return self.author.address

    @property
    def by_guest(self) -> bool:
        return self.requester is not None and not self.requester.as_owner


class PausedPhoneCall(NamedTuple):
    """A paused turn of a phone call, and the destination of its reply."""

    id: int
    to: Destination


def turn_from(row: Row) -> Turn:
    """Builds a turn from its row, joined with its message, its conversation and its Channel."""
    return Turn(
        id=row["id"],
        task=row["task"],
        reference=row["reference"],
        lease=row["lease"],
        failures=row["failures"],
        failing_seconds=row.get("failing_seconds") or 0,
        told_of_delay=row["told_of_delay"],
        crashes=row["crashes"],
        channel_id=row["channel_id"],
        channel=Key(row["namespace"], row["name"]),
        chat_agent=row["agent"],
        conversation=row["conversation_id"],
        space=row["space"],
        route=row["route"],
        session=row["session"],
        destination=row["destination"] and Destination.model_validate(row["destination"]),
        message_id=row["message_id"],
        author=Author.model_validate(row["sender"]),
        requester=requester_from(row["requester"]),
        text=row["text"],
        forwarded=row["forwarded"],
        quote=row["quote"],
        answers=tuple(map(PromptAnswer.model_validate, row["answers"] or ())),
        signal=row["signal"],
        circumstances=Circumstances.model_validate(row["circumstances"] or {}),
        received_at=row["created_at"],
        merge_as=row["merge_as"] and MergeAs(row["merge_as"]),
        next_merges_as=(following := row.get("next_merges_as")) and MergeAs(following),
        has_steps=bool(row.get("has_steps")),
        after_takeover=bool(row.get("had_operator")),
        is_fresh=not any(row[it] for it in ("interrupted", "failures", "crashes", "answers")),
        occurrence=row["occurrence"] and Occurrence.model_validate(row["occurrence"]),
        attachment_bytes=row.get("attached"),
        states=row["states"] or {},
    )


async def running(db: Db, reference: UUID) -> Turn | None:
    """Returns the turn with this reference, if an agent is working on it."""
    return await _with_reference(db, reference, "lease IS NOT NULL")


async def awaiting_agent(db: Db, reference: UUID) -> Turn | None:
    """Returns the turn with this reference, if it needs a reply and waits for no prompt."""
    return await _with_reference(db, reference, "task = 'reply' AND due_at IS NOT NULL")


async def _with_reference(db: Db, reference: UUID, condition: str) -> Turn | None:
    row = await db.fetchrow(
        f"""
        SELECT turns.*, created_at, text, sender, space, route, session, namespace, name, agent,
            occurrence, NULL AS states
        FROM turns JOIN messages ON messages.id = message_id
            JOIN conversations ON conversations.id = turns.conversation_id
            JOIN channels ON channels.id = turns.channel_id
        WHERE reference = $1 AND {condition}
        """,
        reference,
    )
    return turn_from(row) if row else None


async def mark_told_of_delay(tx: Transaction, turn: Turn) -> tuple[Destination | None, int | None]:
    """Notes that a locked turn's chat is told of its delay.

    Returns the turn's present destination, and the placeholder that the notice is to replace.
    """
    destination, placeholder = await tx.fetchval(
        """
        UPDATE turns SET told_of_delay = true, placeholder = NULL FROM turns AS before
        WHERE turns.id = $1 AND before.id = $1
        RETURNING (turns.destination::text, before.placeholder)
        """,
        turn.id,
    )
    return destination and Destination.model_validate_json(destination), placeholder


async def vacuum(db: Db) -> None:
    """Removes the dead rows that ended turns leave in the table.

    Every attempt to lease turns has to skip those rows, and autovacuum runs only once a minute.
    """
    await db.execute("VACUUM (SKIP_LOCKED, TRUNCATE false) turns")


async def detach(tx: Transaction, turn: Turn, *, most: int) -> None:
    """Lets the conversation's later turns pass this paused turn.

    It does nothing if `most` turns of the conversation are already detached.
    """
    await tx.execute(
        """
        WITH newly_detached AS (
            UPDATE turns SET detached = true WHERE id = $1
                AND (SELECT count(*) FROM turns WHERE conversation_id = $2 AND detached) < $3
            RETURNING id
        )
        UPDATE turns SET behind = NULL WHERE behind = (TABLE newly_detached)
        """,
        *(turn.id, turn.conversation, most),
    )


_REPLY_IN_CONVERSATION = "turns.conversation_id = $1 AND task = 'reply'"


async def lock_head(tx: Transaction, conversation: UUID) -> UnfinishedTurn | None:
    """Locks and returns the conversation's current turn, or else its first detached turn."""
    clauses = f"{_REPLY_IN_CONVERSATION} ORDER BY detached, turns.id LIMIT 1 FOR UPDATE OF turns"
    return next(iter(await _unfinished(tx, clauses, conversation)), None)


async def lock_all(tx: Transaction, conversation: UUID) -> list[UnfinishedTurn]:
    """Locks and returns the conversation's unfinished turns, oldest first."""
    return await _unfinished(
        tx, f"{_REPLY_IN_CONVERSATION} ORDER BY turns.id FOR UPDATE OF turns", conversation
    )


async def lock(tx: Transaction, turn_ids: Collection[int]) -> list[UnfinishedTurn]:
    """Locks and returns those of the turns that still exist."""
    clauses = "turns.id = ANY ($1) ORDER BY turns.id FOR UPDATE OF turns"
    return await _unfinished(tx, clauses, turn_ids)


async def lock_of_message(tx: Transaction, message_id: int) -> list[UnfinishedTurn]:
    """Locks and returns the turn that a message has started, unless it has ended."""
    clauses = "message_id = $1 AND task = 'reply' FOR UPDATE OF turns"
    return await _unfinished(tx, clauses, message_id)


async def next_of_another_person(db: Db, turn: Turn) -> UnfinishedTurn | None:
    """Returns the first turn behind this one that a message of another person has started."""
    clauses = f"""
        {_REPLY_IN_CONVERSATION} AND turns.id > $2 AND sender ->> 'address' <> $3
            AND NOT sender @> '{{"bot": true}}' AND watch_id IS NULL AND occurrence IS NULL
        ORDER BY turns.id LIMIT 1
    """
    found = await _unfinished(db, clauses, turn.conversation, turn.id, turn.author.address)
    return next(iter(found), None)


async def _unfinished(db: Db, clauses: str, *arguments: object) -> list[UnfinishedTurn]:
    rows = await db.fetch(
        f"""
        SELECT turns.id, turns.conversation_id, turns.channel_id, namespace, name, message_id,
            sender, requester, destination, placeholder, due_at IS NULL AS paused, detached,
            failures > 0 AND lease IS NULL AS failing
        FROM turns JOIN messages ON messages.id = message_id
            JOIN channels ON channels.id = turns.channel_id
        WHERE {clauses}
        """,
        *arguments,
    )
    return [
        UnfinishedTurn(
            id=row["id"],
            conversation=row["conversation_id"],
            channel_id=row["channel_id"],
            channel=Key(row["namespace"], row["name"]),
            message_id=row["message_id"],
            author=Author.model_validate(row["sender"]),
            requester=requester_from(row["requester"]),
            destination=row["destination"] and Destination.model_validate(row["destination"]),
            placeholder=row["placeholder"],
            paused=row["paused"],
            detached=row["detached"],
            failing=row["failing"],
        )
        for row in rows
    ]


async def others_have_work(db: Db, conversation: UUID, addresses: Collection[str]) -> bool:
    """Returns whether anyone but this person has a turn or an open watch in the conversation."""
    found: bool = await db.fetchval(
        """
        SELECT EXISTS (
            SELECT requester FROM turns WHERE conversation_id = $1 AND task = 'reply'
                AND NOT requester -> 'addresses' ?| $2
            UNION ALL SELECT requester FROM watches WHERE conversation_id = $1 AND state = 'Open'
                AND NOT requester -> 'addresses' ?| $2
        )
        """,
        conversation,
        addresses,
    )
    return found


async def lock_placeholder(tx: Transaction, turn: Turn) -> tuple[bool, int | None]:
    """Locks the turn, and returns whether it may show progress now, with its placeholder.

    It may not while another delivery to the chat is pending. That way progress is sent no faster
    than the platform accepts it, and never accumulates during an outage.
    """
    row = await tx.fetchrow(
        """
        SELECT placeholder, NOT EXISTS (
            SELECT FROM outbox WHERE state = 'Pending'
                AND channel_id = turns.channel_id AND conversation_id = turns.conversation_id
        ) AS clear
        FROM turns WHERE id = $1 AND lease = $2 FOR UPDATE
        """,
        turn.id,
        turn.lease,
    )
    return (row["clear"], row["placeholder"]) if row else (False, None)


async def set_placeholder(tx: Transaction, turn: Turn, delivery: int | None) -> None:
    """Records which delivery is the turn's placeholder."""
    await tx.execute("UPDATE turns SET placeholder = $2 WHERE id = $1", turn.id, delivery)


async def lock_paused_phone_call(tx: Transaction, conversation: UUID) -> PausedPhoneCall | None:
    """Locks and returns the conversation's paused turn, if that turn has a destination."""
    row = await tx.fetchrow(
        """
        SELECT id, destination FROM turns
        WHERE conversation_id = $1 AND due_at IS NULL AND destination IS NOT NULL FOR UPDATE
        """,
        conversation,
    )
    return (
        PausedPhoneCall(row["id"], Destination.model_validate(row["destination"])) if row else None
    )


async def redirect(tx: Transaction, turn_id: int, to: Destination) -> None:
    """Changes the destination of the turn's reply."""
    await tx.execute("UPDATE turns SET destination = $2 WHERE id = $1", turn_id, to)
