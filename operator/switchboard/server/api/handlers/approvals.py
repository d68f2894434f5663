"""Handles the route that lists past approvals."""

from uuid import UUID

from switchboard.resources.schema import Name
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.route import ApiCall, InNamespace
from switchboard.store import approvals
from switchboard.store.approvals import Approval, ApprovalOutcome, Selection
from switchboard.store.events import Moment, Serial
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.model import Label


class Approvals(InNamespace):
    agent: Name | None = None

    channel: Name | None = None
    """`chat` is the built-in chat."""

    conversation: UUID | None = None
    tool: Label | None = None
    outcome: ApprovalOutcome | None = None
    asked_by: Address | None = None
    decided_by: Address | None = None

    since: Moment | None = None
    """Only those that were asked at this time or later."""

    until: Moment | None = None
    """Only those that were asked before this time."""

    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


async def list_approvals(call: ApiCall, params: Approvals) -> Page[Approval]:
    """List past approvals with who asked and who decided, the last one asked first."""
    wanted = Selection(
        agent=params.agent,
        channel=params.channel,
        conversation=params.conversation,
        tool=params.tool,
        outcome=params.outcome,
        asked_by=params.asked_by,
        decided_by=params.decided_by,
        since=params.since,
        until=params.until,
    )
    found = await approvals.find(
        call.db, params.namespace, wanted, before=params.cursor, most=params.limit + 1
    )
    return page(found, params.limit, lambda it: it.ordinal)
