"""Reads past approvals: who asked, who decided, what and when."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from uuid import UUID

from pydantic import Field

from switchboard.domain.conversation.messages import Author
from switchboard.store.database import Db
from switchboard_adapter.contract.model import Model


class ApprovalOutcome(StrEnum):
    """How an approval has ended."""

    APPROVED = "Approved"
    DENIED = "Denied"
    EXPIRED = "Expired"
    CANCELLED = "Cancelled"


class Approval(Model):
    """An approval that is no longer open."""

    id: UUID
    ordinal: int = Field(exclude=True)
    text: str

    tool: str | None
    """The tool that the approval would let run."""

    agent: str
    channel: str
    conversation: UUID

    turn: int
    """The id of the message that started the turn, under which the turn's record is read."""

    asked_by: Author
    """The person whose message led to the approval."""

    asked_at: datetime
    outcome: ApprovalOutcome

    decided_by: Author | None
    """Null if nobody decided, or if the person who did has been erased."""

    closed_at: datetime | None
    """Null if the time is not known."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A filter for approvals. A field that is None matches every approval."""

    agent: str | None = None
    channel: str | None = None
    conversation: UUID | None = None
    tool: str | None = None
    outcome: ApprovalOutcome | None = None
    asked_by: str | None = None
    decided_by: str | None = None
    since: datetime | None = None
    until: datetime | None = None


async def find(
    db: Db, namespace: str, wanted: Selection, *, before: int | None, most: int
) -> list[Approval]:
    """Returns the selected approvals, the last one asked first."""
    rows = await db.fetch(
        """
        SELECT prompts.id, ordinal, prompt ->> 'text' AS text, prompt ->> 'tool' AS tool,
            prompts.agent, name AS channel, prompts.conversation_id AS conversation,
            question.position AS turn, question.created_at AS asked_at, outcome,
            coalesce(cause.sender, jsonb_build_object('address', asker)) AS asked_by,
            answered_by AS decided_by, closed_at
        FROM prompts JOIN messages AS question ON question.id = message_id
            JOIN channels ON channels.id = question.channel_id
            LEFT JOIN messages AS cause ON cause.id = question.answers,
            LATERAL (
                SELECT CASE state
                    WHEN 'Answered' THEN CASE value WHEN 'true' THEN 'Approved' ELSE 'Denied' END
                    -- A turn can be deleted while its prompts are open.
                    WHEN 'Open' THEN CASE WHEN turn_id IS NULL THEN 'Cancelled' END
                    ELSE state
                END AS outcome
            ) AS ended
        WHERE prompt ->> 'kind' = 'approval' AND copy_of IS NULL AND outcome IS NOT NULL
            AND namespace = $1 AND ordinal < $2
            AND ($4::text IS NULL OR prompts.agent = $4) AND ($5::text IS NULL OR name = $5)
            AND ($6::uuid IS NULL OR prompts.conversation_id = $6)
            AND ($7::text IS NULL OR prompt ->> 'tool' = $7) AND ($8::text IS NULL OR outcome = $8)
            AND ($9::text IS NULL OR asker = $9 OR $9 = ANY (cause.aliases))
            AND ($10::text IS NULL OR answered_by ->> 'address' = $10)
            AND ($11::timestamptz IS NULL OR question.created_at >= $11)
            AND ($12::timestamptz IS NULL OR question.created_at < $12)
        ORDER BY ordinal DESC LIMIT $3
        """,
        *(namespace, 2**63 - 1 if before is None else before, most),
        *(wanted.agent, wanted.channel, wanted.conversation, wanted.tool, wanted.outcome),
        *(wanted.asked_by, wanted.decided_by, wanted.since, wanted.until),
    )
    return [Approval(**row) for row in rows]
