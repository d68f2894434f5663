"""Reads conversations, their messages and their turns in the form that the API returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from switchboard.domain.conversation.messages import Author, Kind, TurnOutcome
from switchboard.domain.conversation.takeovers import TakeoverEvent
from switchboard.domain.conversation.turns import Turn
from switchboard.resources.resource import Key
from switchboard.store.conversation import participants, transcript_files
from switchboard.store.conversation.conversations import PRESENT_AGENT
from switchboard.store.conversation.participants import Names
from switchboard.store.conversation.transcript_files import MessageFile
from switchboard.store.database import Db
from switchboard.store.turns.turn_records import MAX_EXCERPT_LENGTH, OUTCOME, STATE, TurnState
from switchboard_adapter.contract.model import Model

_DELIVERY = """(
    SELECT jsonb_build_object('state', coalesce(state, 'Stored'),
        'chunksSent', coalesce(chunks_sent, 0), 'refusal', refusal, 'settledAt', settled_at,
        'deliveredAt', delivered_at)
    FROM (SELECT) AS always LEFT JOIN outbox ON message_id = messages.id
    WHERE direction = 'out' ORDER BY outbox.id DESC LIMIT 1
)"""

_TURN = f"""(
    SELECT jsonb_build_object('id', position, 'state', {STATE}, 'outcome', {OUTCOME})
    FROM (SELECT) AS always LEFT JOIN turns ON turns.message_id = position AND task = 'reply'
        LEFT JOIN turn_records AS record ON record.message_id = position
    WHERE coalesce(turns.message_id, record.message_id) IS NOT NULL LIMIT 1
)"""


LATER_MESSAGES = 20


class LastMessage(Model):
    """The last message of a conversation that has a text."""

    id: int
    dir: Literal["in", "out"]
    sender: Author | None

    excerpt: str
    """The first 200 characters of the text."""

    ts: datetime


class Conversation(Names):
    """The messages of one session on one Channel, until the conversation is archived."""

    id: UUID
    channel_id: int = Field(exclude=True)
    space: str

    route: str
    """The name of the Channel's route to which it belongs, or empty if it belongs to none."""

    channel: str
    """The name of the Channel, or `chat` for the built-in chat."""

    agent: str | None
    """The Agent that now answers in this conversation. Null if the Channel no longer exists."""

    session: str | None
    """The id of the chat's session. Null for a turn that belongs to no chat."""

    unread: int
    """The number of messages after the read mark, without those written through the API."""

    first_unread: int | None
    """The lowest id among those messages."""

    last_message: LastMessage | None
    """Null if there is none, or if the caller may not list messages."""

    active_at: datetime
    archived_at: datetime | None


class Delivery(Model):
    """The state of an outgoing message on its way to the platform."""

    state: Literal["Pending", "Sent", "Refused", "Stored"]
    """Stored means that the message goes to no platform, as in the built-in chat."""

    chunks_sent: int

    refusal: str | None
    """The reason why the message was refused."""

    settled_at: datetime | None

    delivered_at: datetime | None
    """When the platform reported that the message had arrived. Most platforms never report it."""


class TurnOfMessage(Model):
    """The turn to which a message belongs. `GET /turns/{id}` gives its whole record."""

    id: int
    state: TurnState
    outcome: TurnOutcome | None


class Message(Model):
    """One message of a conversation's transcript."""

    id: int
    dir: Literal["in", "out"]

    kind: Kind
    """A `text` message is written to or by the agent. A `signal` is never answered. A `control`
    message is written to or by Switchboard itself."""

    text: str

    sender: Author | None
    """For an outgoing message: the human operator who wrote it or caused it, if one did."""

    takeover: TakeoverEvent | None
    """What a control message records about a takeover."""

    answers: int | None
    """The id of the message that started the turn to which this message belongs."""

    question: int | None
    """For the answer to a prompt, or the note that it has expired or been cancelled: the id of the
    message that asked it."""

    ts: datetime

    delivery: Delivery | None
    """The state of the delivery. Null for an incoming message."""

    attachments: Sequence[MessageFile]

    turn: TurnOfMessage | None
    """The turn that the message has started, joined or come from, if any."""

    @property
    def sort_key(self) -> tuple[int, int, int]:
        """The place in the transcript, where a reply follows its message and an answer its
        question."""
        return self.answers or self.id, self.question or self.id, self.id


class Activity(Model):
    """What the conversation's current turn is doing."""

    id: int | None = None
    """The id of the message that started the turn. Null if the state is Idle."""

    state: Literal["Idle", "Queued", "Running", "Paused"] = "Idle"
    """Paused means that a prompt waits for its answer."""

    draft: str | None = None
    """The reply so far, in Markdown, or before that the agent's last status. It is set only while a
    turn is Running in the built-in chat."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A filter for conversations. A field that is None matches every conversation."""

    id: UUID | None = None
    space: str | None = None
    channel: str | None = None
    session: str | None = None
    archived: bool | None = None
    agent: str | None = None
    unread: bool | None = None
    has_session: bool | None = None

    name_fragments: Sequence[str] | None = None
    """What the title, or the name and the addresses of one participant, must contain."""


async def conversations(
    db: Db,
    namespace: str,
    selection: Selection,
    *,
    agents: dict[str, str],
    with_text: bool = False,
    before: tuple[datetime, UUID] | None = None,
    most: int,
) -> list[Conversation]:
    """Returns the selected conversations, most recently active first.

    `agents` maps the name of each Channel to the name of its Agent.
    """
    rows = await db.fetch(
        f"""
        WITH page AS MATERIALIZED (
            SELECT conversations.*, name AS channel, bound AS agent, agent <> '' AS built_in
            FROM conversations JOIN channels ON channels.id = channel_id,
                {PRESENT_AGENT} AS bound
            WHERE namespace = $1 AND ($3::uuid IS NULL OR conversations.id = $3)
                AND ($4::text IS NULL OR space = $4) AND ($5::text IS NULL OR name = $5)
                AND ($6::text IS NULL OR session = $6) AND ($7::text IS NULL OR bound = $7)
                AND ($8::boolean IS NULL OR (archived_at IS NOT NULL) = $8)
                AND ($9::timestamptz IS NULL OR (active_at, conversations.id) < ($9, $10::uuid))
                AND ($12::boolean IS NULL OR (session IS NOT NULL) = $12)
                AND ($13::boolean IS NULL OR $13 = EXISTS (
                    SELECT {_unread("conversations", "agent <> ''")} OFFSET 0
                ))
                AND ($14::text[] IS NULL OR {participants.having("$14")})
            ORDER BY active_at DESC, conversations.id DESC LIMIT $11
        )
        SELECT *, (
            SELECT jsonb_build_object('id', id, 'dir', direction, 'sender', sender,
                'excerpt', left(text, {MAX_EXCERPT_LENGTH}), 'ts', created_at)
            FROM messages WHERE $15 AND conversation_id = page.id AND text <> ''
            ORDER BY position DESC, id DESC LIMIT 1
        ) AS last_message
        FROM page, LATERAL (
            SELECT count(*) AS unread, min(id) AS first_unread {_unread("page", "built_in")}
        ) AS unread_messages
        ORDER BY active_at DESC, id DESC
        """,
        *(namespace, agents, selection.id, selection.space, selection.channel, selection.session),
        *(selection.agent, selection.archived, *(before or (None, None)), most),
        *(selection.has_session, selection.unread, selection.name_fragments, with_text),
    )
    names = await participants.names_of(db, [row["id"] for row in rows])
    return [Conversation(**row, **names[row["id"]]) for row in rows]


def _unread(conversation: str, is_built_in: str) -> str:
    """Returns the clauses that select the unread messages of a row of an outer query."""
    return f"""
        FROM messages WHERE conversation_id = {conversation}.id AND id > read_up_to
            AND text <> '' AND (direction = 'out' OR NOT {is_built_in})
    """


async def mark_read(db: Db, conversation: UUID, up_to: int | None) -> None:
    """Moves the read mark forward. It never moves back, or past the last message."""
    await db.execute(
        """
        UPDATE conversations SET read_up_to = greatest(read_up_to, (
            SELECT max(id) FROM messages WHERE conversation_id = $1 AND id <= coalesce($2, id)
        )) WHERE id = $1
        """,
        conversation,
        up_to,
    )


async def messages(
    db: Db, conversation: UUID, *, before: tuple[int, int, int] | None, most: int
) -> list[Message]:
    """Returns a page of the transcript, last message first.

    The caller must have checked that the conversation is in its namespace.
    """
    rows = await db.fetch(
        f"""
        SELECT id, direction AS dir, kind, text, sender, takeover, answers, question,
            created_at AS ts, {_DELIVERY} AS delivery, {_TURN} AS turn
        FROM messages WHERE conversation_id = $1
            AND (position, coalesce(question, id), id) < ($2::bigint, $3::bigint, $4::bigint)
        ORDER BY position DESC, coalesce(question, id) DESC, id DESC LIMIT $5
        """,
        *(conversation, *(before or (2**63 - 1, 0, 0)), most),
    )
    files = await transcript_files.of_messages(db, [row["id"] for row in rows])
    return [Message(**row, attachments=files.get(row["id"], ())) for row in rows]


async def key_after(db: Db, conversation: UUID, message: int) -> tuple[int, int, int] | None:
    """Returns the `before` of a page that has a message and the `LATER_MESSAGES` after it.

    Returns None if that page is the last one, or if the message is gone.
    """
    row = await db.fetchrow(
        """
        SELECT later.* FROM messages AS wanted, LATERAL (
            SELECT position, coalesce(question, id) AS asked, id FROM messages
            WHERE conversation_id = $1 AND (position, coalesce(question, id), id)
                > (wanted.position, coalesce(wanted.question, wanted.id), wanted.id)
            ORDER BY 1, 2, 3 OFFSET $3 LIMIT 1
        ) AS later
        WHERE wanted.id = $2 AND wanted.conversation_id = $1
        """,
        *(conversation, message, LATER_MESSAGES),
    )
    return (row["position"], row["asked"], row["id"]) if row else None


async def delivery(db: Db, agent: Key, channels: Collection[str], message: int) -> Delivery | None:
    """Returns the delivery of a message in the Agent's built-in chat or on one of these
    Channels."""
    found = await db.fetchval(
        f"""
        SELECT {_DELIVERY} FROM messages JOIN channels ON channels.id = channel_id
        WHERE namespace = $1 AND (agent = $2 OR agent = '' AND name = ANY ($3)) AND messages.id = $4
        """,
        *(*agent, channels, message),
    )
    return Delivery.model_validate(found) if found else None


async def activity_of(db: Db, conversation: UUID) -> Activity:
    """Returns what the conversation's first unfinished turn is doing, unless it is held."""
    row = await db.fetchrow(
        """
        SELECT message_id AS id,
            CASE WHEN due_at IS NULL THEN 'Paused' WHEN lease IS NULL THEN 'Queued'
            ELSE 'Running' END AS state, CASE WHEN lease = drafted_under THEN draft END AS draft
        FROM turns WHERE conversation_id = $1 AND task = 'reply' AND NOT held
        ORDER BY turns.id LIMIT 1
        """,
        conversation,
    )
    return Activity(**row) if row else Activity()


async def store_draft(db: Db, turn: Turn, text: str) -> None:
    """Stores the reply so far, if the turn still holds its lease."""
    query = "UPDATE turns SET draft = $3, drafted_under = lease WHERE id = $1 AND lease = $2"
    await db.execute(query, turn.id, turn.lease, text)
