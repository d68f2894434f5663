"""Reads the facts that the authorizer needs, finds a person's stored work, and moves chats."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from switchboard.domain.access.authorizer import AccessFacts, Requester
from switchboard.domain.conversation.turns import Turn
from switchboard.resources.resource import Key
from switchboard.store.database import Db, Row, Transaction
from switchboard_adapter.contract.messages import ChatMove

FACTS = """
    channels.moves, ARRAY(
        SELECT address FROM pairings
        WHERE pairings.channel_id = channels.id AND pairings.account = channels.account
        ORDER BY paired_at
    ) AS paired, ARRAY(
        SELECT address FROM access_grants AS granted
        WHERE granted.channel_id = channels.id AND granted.account = channels.account
    ) AS granted, (
        SELECT coalesce(jsonb_object_agg(known.address, known.groups), '{}')
        FROM memberships AS known
        WHERE known.channel_id = channels.id AND known.expires_at > statement_timestamp()
    ) AS memberships
"""
"""The columns that `facts_from` reads, for any statement that selects from `channels`."""


class AccessSubject(NamedTuple):
    """A person whose rights on a Channel are to be checked."""

    channel: Key
    facts: AccessFacts
    requester: Requester | None


class UnfinishedWork(NamedTuple):
    """The turns, watches, schedules and pending deliveries of one person in one chat."""

    requester: Requester
    turns: list[int]
    watches: list[UUID]
    deliveries: list[int]
    schedules: list[UUID]


def facts_from(row: Row) -> AccessFacts:
    """Builds the access facts from a row that has the `FACTS` columns."""
    paired, granted = tuple(row["paired"]), frozenset(row["granted"])
    return AccessFacts(paired, row["moves"], row["memberships"], granted)


def requester_from(stored: object) -> Requester | None:
    """Parses a `requester` or `recipient` column, which may be NULL."""
    return Requester.model_validate(stored) if stored else None


async def facts(db: Db, channel_id: int) -> AccessFacts:
    """Returns the Channel's paired addresses, the former ids of its chats, and people's groups."""
    (row,) = await db.fetch(f"SELECT {FACTS} FROM channels WHERE id = $1", channel_id)
    return facts_from(row)


async def facts_by_name(db: Db, namespace: str, names: Collection[str]) -> dict[str, AccessFacts]:
    """Returns the access facts of the named Channels. An unknown name is left out."""
    query = f"""
        SELECT name, {FACTS} FROM channels WHERE namespace = $1 AND name = ANY ($2) AND agent = ''
    """
    return {row["name"]: facts_from(row) for row in await db.fetch(query, namespace, names)}


async def facts_for_turns(db: Db, turns: Sequence[Turn]) -> list[AccessFacts | None]:
    """Returns the facts of each turn's Channel, or None for a turn that has lost its lease."""
    rows = await db.fetch(
        f"""
        SELECT array_agg(lease) AS leases, {FACTS}
        FROM turns JOIN channels ON channels.id = channel_id
        WHERE turns.id = ANY ($1) GROUP BY channels.id
        """,
        [turn.id for turn in turns],
    )
    by_lease = {lease: facts_from(row) for row in rows for lease in row["leases"]}
    return [by_lease.get(turn.lease) for turn in turns]


async def asker_of_prompt(db: Db, prompt: UUID) -> AccessSubject | None:
    """Returns the person whose turn waits for the prompt, or None if no turn waits."""
    joined = "prompts JOIN turns AS work ON work.id = turn_id"
    return await _subject(db, "requester", joined, "prompts.id = $1", prompt)


async def recipient_of_share_link(db: Db, digest: str) -> AccessSubject | None:
    """Returns the person who was sent the reply that the share link shows."""
    joined = "share_links JOIN outbox AS work USING (message_id)"
    return await _subject(db, "recipient", joined, "digest = $1", digest)


async def _subject(
    db: Db, column: str, work: str, condition: str, key: object
) -> AccessSubject | None:
    row = await db.fetchrow(
        f"""
        SELECT namespace, name, {column}, {FACTS}
        FROM {work} JOIN channels ON channels.id = work.channel_id WHERE {condition}
        """,
        key,
    )
    if row is None:
        return None
    return AccessSubject(
        Key(row["namespace"], row["name"]), facts_from(row), requester_from(row[column])
    )


async def unfinished_work(db: Db, channel_id: int) -> list[UnfinishedWork]:
    """Returns the Channel's unfinished work, grouped by the person who asked for it."""
    rows = await db.fetch(
        """
        SELECT requester, array_remove(array_agg(turn), NULL),
            array_remove(array_agg(watch), NULL), array_remove(array_agg(delivery), NULL),
            array_remove(array_agg(schedule), NULL)
        FROM (
            SELECT requester, id, NULL::uuid, NULL::bigint, NULL::uuid
                FROM turns WHERE channel_id = $1
            UNION ALL SELECT requester, NULL, watches.id, NULL, NULL
                FROM watches JOIN conversations ON conversations.id = conversation_id
                WHERE channel_id = $1 AND state = 'Open'
                    AND namespace = (SELECT namespace FROM channels WHERE id = $1)
            UNION ALL SELECT recipient, NULL, NULL, id, NULL FROM outbox
                WHERE channel_id = $1 AND state = 'Pending'
            UNION ALL SELECT requester, NULL, NULL, NULL, schedules.id
                FROM schedules JOIN conversations ON conversations.id = conversation_id
                WHERE channel_id = $1 AND state = 'Active'
                    AND namespace = (SELECT namespace FROM channels WHERE id = $1)
        ) AS work (requester, turn, watch, delivery, schedule)
        WHERE requester IS NOT NULL GROUP BY requester
        """,
        channel_id,
    )
    return [UnfinishedWork(Requester.model_validate(requester), *ids) for requester, *ids in rows]


async def save_moves(tx: Transaction, channel_id: int, moves: Mapping[str, str]) -> None:
    """Stores the map from each group's former id to its present id."""
    await tx.execute("UPDATE channels SET moves = $2 WHERE id = $1", channel_id, moves)


async def move_conversations(
    tx: Transaction, channel_id: int, provider: str, move: ChatMove
) -> bool:
    """Moves a group's conversations to its new id. Returns False if the group has none.

    If a conversation has already begun under the new id, it stays current and the old conversation
    is archived. Message ids do not carry over to the new id, so this also clears every old id by
    which a message could be quoted, edited or removed.
    """
    moved = await tx.fetch(
        """
        WITH moved AS (
            UPDATE conversations SET session = renamed,
                destination = destination || jsonb_build_object('chat', $4),
                archived_at = coalesce(archived_at, (
                    SELECT now() FROM conversations AS existing
                    WHERE (channel_id, space, route, session)
                        = ($1, conversations.space, conversations.route, renamed)
                        AND archived_at IS NULL
                ))
            FROM (
                SELECT id AS old_id,
                    concat_ws(':', $2::text, $4::text, destination ->> 'thread') AS renamed
                FROM conversations
                WHERE channel_id = $1 AND peer IS NULL AND destination ->> 'chat' = $3
            ) AS old
            WHERE id = old_id RETURNING id
        ), redirected AS (
            UPDATE turns SET destination = destination - 'replyTo' || jsonb_build_object('chat', $4)
            WHERE conversation_id IN (TABLE moved)
        ), readdressed AS (
            UPDATE outbox SET platform_id = NULL,
                destination = destination - 'replyTo' || jsonb_build_object('chat', $4)
            WHERE conversation_id IN (TABLE moved)
        )
        TABLE moved
        """,
        *(channel_id, provider, move.old, move.new),
    )
    # This is a separate statement, so that it sees a turn that failed while the first one waited.
    await tx.execute(
        """
        UPDATE failed_turns
        SET destination = destination - 'replyTo' || jsonb_build_object('chat', $3::text)
        FROM messages WHERE messages.id = message_id
            AND failed_turns.channel_id = $1 AND conversation_id = ANY ($2)
        """,
        *(channel_id, [row["id"] for row in moved], move.new),
    )
    return bool(moved)
