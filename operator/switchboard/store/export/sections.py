"""Lists what the export of a person holds, with one section for each table that erasure reaches.

The queries read three temporary tables, which `document` fills:

- `held` has the person's addresses, each with the period in which it was theirs.
- `own_chats` has their direct chats. `whole` says that nobody else has had the chat.
- `exported` has the messages that erasure would delete. `redacted` marks those that hold someone
  else's words, and `own` those that the person sent.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Section:
    """One list in the document. Its queries know the row of `table` as `it`."""

    name: str
    table: str

    fields: Mapping[str, str]
    """The SQL expression for each field of an item."""

    rows: str
    """The joins, the condition and the order that follow the table's name."""

    content: str | None = None
    """For files: a query for the `start` and the `data` of each piece of one file."""


def _held(address: str, at: str) -> str:
    """Returns the condition that the address was the person's at that time."""
    return f"EXISTS (SELECT FROM held WHERE address = {address} AND {at} BETWEEN since AND until)"


def _of_messages(condition: str, order: str = "") -> str:
    return f"""
        JOIN exported ON exported.id = it.message_id WHERE {condition} ORDER BY exported.id {order}
    """


_CHANNEL = "(SELECT name FROM channels WHERE id = it.channel_id)"
_IN_NAMESPACE = "it.channel_id IN (SELECT id FROM channels WHERE namespace = $1)"
_IN_OWN_CHAT = "it.conversation_id IN (SELECT id FROM own_chats WHERE whole)"
_SENT_BY_PERSON = _held("it.sender ->> 'address'", "it.created_at")
_ANSWERED_BY_PERSON = _held("it.answered_by ->> 'address'", "it.closed_at")
_GRANTED_TO_PERSON = _held("it.address", "it.granted_at")
_GRANTED_BY_PERSON = _held("it.granted_by ->> 'address'", "it.granted_at")
_HELD_BY_PERSON = _held("it.operator ->> 'address'", "it.started_at")
_CONVERSATION_IN_NAMESPACE = """EXISTS (
    SELECT FROM conversations JOIN channels ON channels.id = channel_id
    WHERE conversations.id = it.conversation_id AND namespace = $1
)"""

_PIECE_BYTES = 2**18

_CONVERSATIONS = (
    Section(
        name="conversations",
        table="conversations",
        fields={
            "id": "it.id",
            "channel": _CHANNEL,
            "space": "it.space",
            "session": "it.session",
            "chat": "it.destination ->> 'chat'",
            "addresses": "it.peer",
            "activeAt": "it.active_at",
            "archivedAt": "it.archived_at",
        },
        rows="WHERE it.id IN (SELECT id FROM own_chats) ORDER BY it.active_at",
    ),
    Section(
        name="messages",
        table="messages",
        fields={
            "id": "it.id",
            "conversation": "it.conversation_id",
            "channel": _CHANNEL,
            "dir": "it.direction",
            "kind": "it.kind",
            "redacted": "redacted",
            "text": "CASE WHEN NOT redacted THEN it.text END",
            "sender": "CASE WHEN own THEN it.sender END",
            "addresses": "CASE WHEN own THEN it.aliases END",
            "fromOperator": "it.direction = 'out' AND it.sender IS NOT NULL",
            "takeover": "it.takeover",
            "answers": "it.answers",
            "ts": "it.created_at",
            "editedAt": "it.edited_at",
        },
        rows="JOIN exported USING (id) ORDER BY it.id",
    ),
    Section(
        name="participations",
        table="participants",
        fields={
            "conversation": "it.conversation_id",
            "address": "it.address",
            "name": "it.name",
            "chatName": "it.chat_name",
        },
        rows=_of_messages("own"),
    ),
    Section(
        name="groupMessages",
        table="group_messages",
        fields={
            "channel": _CHANNEL,
            "chat": "it.chat",
            "thread": "it.thread",
            "sender": "it.sender",
            "text": "it.text",
            "ts": "it.sent_at",
        },
        rows=f"""
            WHERE {_IN_NAMESPACE} AND EXISTS (
                SELECT FROM held WHERE it.sender -> 'addresses' ? address
                    AND it.created_at BETWEEN since AND until
            ) ORDER BY it.id
        """,
    ),
    Section(
        name="summaries",
        table="summaries",
        fields={"conversation": "it.conversation_id", "text": "it.text"},
        rows=f"WHERE {_IN_OWN_CHAT} AND it.text <> ''",
    ),
    Section(
        name="deliveries",
        table="outbox",
        fields={
            "message": "it.message_id",
            "chat": "it.destination ->> 'chat'",
            "text": "it.text",
            "state": "it.state",
            "refusal": "it.refusal",
            "settledAt": "it.settled_at",
            "deliveredAt": "it.delivered_at",
        },
        # A delivery that is derived from the person's message goes to someone else.
        rows=_of_messages("NOT redacted AND NOT derived", ", it.id"),
    ),
    Section(
        name="takeovers",
        table="takeovers",
        fields={
            "conversation": "it.conversation_id",
            "operator": f"CASE WHEN {_HELD_BY_PERSON} THEN it.operator END",
            "requestedAt": "it.requested_at",
            "startedAt": "it.started_at",
        },
        rows=f"WHERE {_IN_OWN_CHAT} OR {_HELD_BY_PERSON} AND {_CONVERSATION_IN_NAMESPACE}",
    ),
    Section(
        name="shareLinks",
        table="share_links",
        fields={"message": "it.message_id", "expiresAt": "it.expires_at"},
        rows=_of_messages("NOT redacted"),
    ),
)

_TURNS = (
    Section(
        name="turns",
        table="turn_records",
        fields={
            "message": "it.message_id",
            "agent": "it.agent",
            "outcome": "it.outcome",
            "failure": "it.failure",
            "endedAt": "it.ended_at",
            "latencyMs": "it.latency_ms",
            "inputTokens": "it.input_tokens",
            "outputTokens": "it.output_tokens",
        },
        rows=_of_messages("own"),
    ),
    Section(
        name="unfinishedTurns",
        table="turns",
        fields={
            "message": "it.message_id",
            "requester": "it.requester",
            "circumstances": "it.circumstances - 'quoteAuthor'",
            "answers": "it.answers",
            "draft": "it.draft",
            "agentState": "it.agent_state",
        },
        rows=_of_messages("own AND it.task = 'reply'"),
    ),
    Section(
        name="failedTurns",
        table="failed_turns",
        fields={
            "message": "it.message_id",
            "requester": "it.requester",
            "circumstances": "it.circumstances - 'quoteAuthor'",
            "answers": "it.answers",
            "agentState": "it.agent_state",
            "failedAt": "it.failed_at",
        },
        rows=_of_messages("own"),
    ),
    Section(
        name="steps",
        table="turn_steps",
        fields={
            "message": "it.message_id",
            "kind": "it.kind",
            "state": "it.state",
            "name": "it.name",
            "arguments": "it.arguments",
            "result": "it.result",
            "startedAt": "it.started_at",
        },
        rows=_of_messages("own", ", it.id"),
    ),
    Section(
        name="prompts",
        table="prompts",
        fields={
            "message": "it.message_id",
            "agent": "it.agent",
            "prompt": "CASE WHEN NOT redacted THEN it.prompt END",
            "state": "it.state",
            "value": "it.value",
            "answeredBy": f"CASE WHEN {_ANSWERED_BY_PERSON} THEN it.answered_by END",
            "closedAt": "it.closed_at",
        },
        rows=f"""
            LEFT JOIN exported ON exported.id = it.message_id
            WHERE NOT redacted OR {_ANSWERED_BY_PERSON} AND {_CONVERSATION_IN_NAMESPACE}
            ORDER BY it.ordinal
        """,
    ),
    Section(
        name="agentStates",
        table="agent_states",
        fields={"conversation": "it.conversation_id", "agent": "it.agent", "state": "it.state"},
        rows=f"""
            WHERE {_IN_OWN_CHAT} OR it.sender IN (SELECT address FROM held)
                AND it.conversation_id IN (SELECT conversation_id FROM exported WHERE own)
        """,
    ),
)

_WATCHES_AND_SCHEDULES = (
    Section(
        name="signals",
        table="signals",
        fields={"message": "it.message_id", "record": "it.record"},
        rows=_of_messages("own"),
    ),
    Section(
        name="matches",
        table="matches",
        fields={"message": "it.message_id", "found": "it.found"},
        rows=_of_messages("own"),
    ),
    Section(
        name="watches",
        table="watches",
        fields={
            "agent": "it.agent",
            "conversation": "it.conversation_id",
            "spec": "it.spec",
            "state": "it.state",
            "createdAt": "it.created_at",
            "expiresAt": "it.expires_at",
        },
        rows=f"""
            WHERE it.namespace = $1 AND ({_IN_OWN_CHAT} OR {_SENT_BY_PERSON}) ORDER BY it.ordinal
        """,
    ),
    Section(
        name="schedules",
        table="schedules",
        fields={
            "agent": "it.agent",
            "conversation": "it.conversation_id",
            "text": "it.text",
            "cron": "it.cron",
            "timeZone": "it.time_zone",
            "dueAt": "it.due_at",
            "state": "it.state",
            "createdAt": "it.created_at",
        },
        rows=f"""
            WHERE it.namespace = $1 AND ({_IN_OWN_CHAT} OR {_SENT_BY_PERSON}
                OR {_held("it.requester -> 'addresses' ->> 0", "it.created_at")})
            ORDER BY it.created_at
        """,
    ),
)

_ACCESS = (
    Section(
        name="pairings",
        table="pairings",
        fields={"channel": _CHANNEL, "address": "it.address", "pairedAt": "it.paired_at"},
        rows=f"WHERE {_IN_NAMESPACE} AND {_held('it.address', 'it.paired_at')}",
    ),
    Section(
        name="memberships",
        table="memberships",
        fields={"channel": _CHANNEL, "address": "it.address", "groups": "it.groups"},
        rows=f"WHERE {_IN_NAMESPACE} AND it.address IN (SELECT address FROM held)",
    ),
    Section(
        name="accessRequests",
        table="access_requests",
        fields={
            "channel": _CHANNEL,
            "addresses": "it.addresses",
            "name": "it.name",
            "state": "it.state",
            "createdAt": "it.created_at",
        },
        rows=f"WHERE {_IN_NAMESPACE} AND {_held('it.addresses[1]', 'it.created_at')}",
    ),
    Section(
        name="accessGrants",
        table="access_grants",
        fields={
            "channel": _CHANNEL,
            "address": f"CASE WHEN {_GRANTED_TO_PERSON} THEN it.address END",
            "name": f"CASE WHEN {_GRANTED_TO_PERSON} THEN it.name END",
            "grantedAt": "it.granted_at",
            "grantedBy": f"CASE WHEN {_GRANTED_BY_PERSON} THEN it.granted_by END",
        },
        rows=f"WHERE {_IN_NAMESPACE} AND ({_GRANTED_TO_PERSON} OR {_GRANTED_BY_PERSON})",
    ),
    Section(
        name="accessDenials",
        table="access_denials",
        fields={"channel": _CHANNEL, "deniedAt": "it.denied_at"},
        rows=f"""
            WHERE {_IN_NAMESPACE} AND it.digests && address_digests(ARRAY(
                SELECT address FROM held WHERE it.denied_at BETWEEN since AND until
            ))
        """,
    ),
    Section(
        name="identifications",
        table="pairing_codes",
        fields={"channel": _CHANNEL, "sender": "it.sender"},
        rows=f"""WHERE {_IN_NAMESPACE} AND {_held("it.sender -> 'addresses' ->> 0", "now()")}""",
    ),
)

_FILES = (
    Section(
        name="receivedFiles",
        table="attachments",
        fields={
            "message": "it.message_id",
            "name": "it.name",
            "contentType": "it.content_type",
            "error": "CASE WHEN it.handle IS NULL THEN it.error ELSE 'it has not arrived yet' END",
        },
        rows=_of_messages("own", ", it.id"),
        content="""
            SELECT start, data FROM attachment_pieces
            WHERE attachment_id = it.id AND it.handle IS NULL
        """,
    ),
    Section(
        name="sentFiles",
        table="attachments",
        fields={"message": "it.message_id", "name": "it.name", "contentType": "it.content_type"},
        rows=_of_messages("NOT own AND NOT redacted AND it.error IS NULL", ", it.id"),
        content="SELECT start, data FROM attachment_pieces WHERE attachment_id = it.id",
    ),
    Section(
        name="filesInDelivery",
        table="enclosures",
        fields={"message": "exported.id", "name": "it.name", "contentType": "it.content_type"},
        rows="""
            JOIN outbox ON outbox.id = it.delivery_id JOIN exported ON exported.id = message_id
            WHERE NOT redacted ORDER BY it.delivery_id
        """,
        content=f"""
            SELECT start, substring(it.data FROM start + 1 FOR {_PIECE_BYTES}) AS data
            FROM generate_series(0, length(it.data) - 1, {_PIECE_BYTES}) AS start
        """,
    ),
)

SECTIONS = (*_CONVERSATIONS, *_TURNS, *_WATCHES_AND_SCHEDULES, *_ACCESS, *_FILES)
