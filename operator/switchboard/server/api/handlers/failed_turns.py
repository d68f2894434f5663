"""Handles the routes that list, replay and dismiss the turns that were given up."""

from switchboard.domain.access.authorizer import Authorizer, Refusal
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.replay import REPLAY_PERIOD, ReplayFacts, obstacle_to_replay
from switchboard.kube.access import Permission
from switchboard.resources.resource import GROUP
from switchboard.resources.schema import Name
from switchboard.server.api.bulk import BulkSelection, DismissResult, ReplayResult
from switchboard.server.api.handlers.turns import OfTurn
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, InNamespace
from switchboard.store.conversation import conversations
from switchboard.store.events import Serial
from switchboard.store.turns import failed_turns
from switchboard.store.turns.failed_turns import FailedTurn, ReplayTarget


class FailedTurns(InNamespace):
    channel: Name | None = None
    """`chat` is the built-in chat, together with the turns that belong to no chat."""

    failure: FailureKind | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


async def list_failed_turns(call: ApiCall, params: FailedTurns) -> Page[FailedTurn]:
    """List the turns that can be replayed, in the order in which to replay them: oldest first."""
    found = await failed_turns.find(
        call.db,
        params.namespace,
        channel=params.channel,
        failure=params.failure,
        after=params.cursor or 0,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: it.id)


async def replay_failed_turn(call: ApiCall, params: OfTurn) -> None:
    """Queue a turn that was given up again, behind the other turns of its conversation.

    It continues from its journal, so no tool call runs twice. It is not queued if its sender has
    lost access, or if its conversation was archived.
    """
    await _replay(call, params.namespace, params.turn_id)


async def replay_failed_turns(
    call: ApiCall, params: InNamespace, body: BulkSelection
) -> ReplayResult:
    """Queue all failed turns again, oldest first.

    One that cannot be queued stays a failed turn, and does not hold up the rest.
    """
    ids = await failed_turns.ids_in_order(
        call.db, params.namespace, channel=body.channel, up_to=body.up_to
    )
    obstacles = []
    for turn_id in ids:
        try:
            await _replay(call, params.namespace, turn_id)
        except Problem as problem:
            obstacles.append(str(problem))
    return ReplayResult.of(len(ids) - len(obstacles), obstacles)


async def dismiss_failed_turn(call: ApiCall, params: OfTurn) -> None:
    """Give up a failed turn for good. Its message and its record are kept."""
    if not await failed_turns.dismiss(call.db, params.namespace, [params.turn_id]):
        raise not_found("failed turn")


async def dismiss_failed_turns(
    call: ApiCall, params: InNamespace, body: BulkSelection
) -> DismissResult:
    """Give up all failed turns for good."""
    ids = await failed_turns.ids_in_order(
        call.db, params.namespace, channel=body.channel, up_to=body.up_to
    )
    return DismissResult(dismissed=await failed_turns.dismiss(call.db, params.namespace, ids))


async def _replay(call: ApiCall, namespace: str, turn_id: int) -> None:
    if (target := await failed_turns.replay_target(call.db, namespace, turn_id)) is None:
        raise _not_replayable()
    await _require_right_to_write(call, target)
    checker = call.dispatcher.access_checker
    refusal = await checker.refusal_after_lookup(target.sender, Authorizer.check_turn)
    async with call.dispatcher.transactions.begin(target.channel_id) as tx:
        await failed_turns.lock_for_replay(tx, target)
        archived = await conversations.is_archived(tx, target.conversation)
        if obstacle := obstacle_to_replay(_facts(call, target, refusal, archived=archived)):
            raise Problem(ProblemReason.CONFLICT, f"it cannot be replayed, because {obstacle}")
        if not await failed_turns.replay(tx, target, turn_id):
            raise _not_replayable()


def _facts(
    call: ApiCall, target: ReplayTarget, refusal: Refusal | None, *, archived: bool
) -> ReplayFacts:
    channel = None if target.chat_agent else call.catalog.channels.get(target.sender.channel)
    requester = target.sender.requester
    if channel and requester:
        channel = channel.through(requester.route) or channel
    agent = channel.agent_key if channel else target.chat_agent
    return ReplayFacts(
        archived=archived,
        refusal=refusal,
        channel=channel,
        has_agent=agent is not None and call.catalog.agents.get(agent) is not None,
    )


async def _require_right_to_write(call: ApiCall, target: ReplayTarget) -> None:
    """Refuses a caller who could not have started a turn that came through the API.

    RBAC cannot be asked about the original sender, whose groups are not stored. The turn therefore
    runs again on the strength of the caller's own right.
    """
    if (agent := target.chat_agent) is None:
        return
    resource = "turns" if target.session is None else "messages"
    if not await call.allows(Permission(agent.namespace, "create", resource, agent.name)):
        raise Problem(
            ProblemReason.FORBIDDEN,
            f"this turn was started through the API, so {call.caller.username} also needs the right"
            f" to create {resource}.{GROUP}; bind it a role that allows that",
        )


def _not_replayable() -> Problem:
    return Problem(
        ProblemReason.NOT_FOUND,
        "there is no such failed turn; a turn can be replayed only if it was given up in the last"
        f" {REPLAY_PERIOD.days} days, and has not been replayed since",
    )
