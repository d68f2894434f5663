"""Runs one attempt at a turn, and then commits its result, retries it or gives it up."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from switchboard.agents.failures import AgentFailed
from switchboard.dispatcher.concurrency import Batcher, retry_on_db_error
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.prompts.approver_lookups import ApproverLookups
from switchboard.dispatcher.tuning import DispatcherLimits, Timings
from switchboard.dispatcher.turns.access import TurnAccess
from switchboard.dispatcher.turns.attempts import TurnAttempts
from switchboard.dispatcher.turns.file_memory import FileMemory
from switchboard.dispatcher.turns.kept_files import with_kept_files
from switchboard.dispatcher.turns.progress import ProgressReporter
from switchboard.dispatcher.turns.results import ResultCommitter
from switchboard.dispatcher.watches.matching import AccessUndecided
from switchboard.domain.conversation import recovery
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.messages import Kind, OutboundMessage
from switchboard.domain.conversation.turns import AgentBinding, Turn, TurnResult
from switchboard.store.database import Pool
from switchboard.store.outbound import outbox
from switchboard.store.turns import journal, turn_leases, turns
from switchboard_adapter.contract.logs import trace

logger = logging.getLogger(__name__)


class TurnRunner:
    """Runs the turns that the scheduler starts. Whatever goes wrong fails only its own turn."""

    def __init__(
        self,
        attempts: TurnAttempts,
        access: TurnAccess,
        results: ResultCommitter,
        approver_lookups: ApproverLookups,
        *,
        db: Pool,
        transactions: NotifyingTransactions,
        metrics: DispatcherMetrics,
        timings: Timings,
        limits: DispatcherLimits,
    ) -> None:
        self._attempts = attempts
        self._access = access
        self._approver_lookups = approver_lookups
        self._db = db
        self._transactions = transactions
        self._metrics = metrics
        self._timings = timings
        self._memory = FileMemory(limits)
        self._file_bytes_per_turn = limits.attachment_bytes_per_agent
        self._commits = Batcher("ending turns", results.commit)

        self._last_attempt = asyncio.Lock()
        """Turns that a further crash would end run one at a time, so only its cause is blamed."""

    async def run(self) -> None:
        """Runs the batchers that turns depend on, until it is cancelled."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._access.run())
            group.create_task(self._attempts.run())
            group.create_task(self._commits.run())

    async def run_turn(self, turn: Turn, binding: AgentBinding) -> None:
        """Makes one attempt at a turn, unless the turn has to wait or has crashed too often."""
        if turn.crashes >= recovery.MAX_CRASHES:
            failure = AgentFailed(FailureKind.CRASHED, "the dispatcher kept dying during this turn")
            await self._commit(await self._give_up(turn, binding, failure))
        elif turn.crashes < recovery.MAX_CRASHES - 1:
            await self._attempt(turn, binding)
        elif self._last_attempt.locked():
            await self._postpone(turn, self._timings.crash_retry)
        else:
            async with self._last_attempt:
                await self._attempt(turn, binding)

    async def _attempt(self, turn: Turn, binding: AgentBinding) -> None:
        if turn.crashes:
            presume = partial(turn_leases.presume_crash, self._db, turn)
            await retry_on_db_error("starting a turn", presume)
        progress = ProgressReporter(
            turn, binding, db=self._db, transactions=self._transactions, timings=self._timings
        )
        turn = await with_kept_files(self._db, turn, binding, self._file_bytes_per_turn)
        async with self._memory.turn(binding.agent.key, turn.file_bytes) as make_room:
            try:
                if turn.requester and not await self._access.allows(turn):
                    return await self._postpone(turn, self._timings.access_retry)
                turn = self._access.with_present_contact(turn)
                result: TurnResult | None
                if turn.task == "tag":
                    result = await self._attempts.tag(turn, binding)
                else:
                    result = await self._attempts.reply(turn, binding, progress, make_room)
            except AccessUndecided:
                return await self._postpone(turn, self._timings.access_retry)
            except Exception as error:
                if await self._retry(turn, binding, failure := _failure_from(error)):
                    return None
                result = await self._give_up(turn, binding, failure, progress.text)
            if result and result.prompts:
                prepare = partial(self._approver_lookups.prepare, result)
                await retry_on_db_error("looking up approvers", prepare)
            if result:
                await self._commit(replace(result, first_text_at=progress.first_text_at))
            return None

    async def _postpone(self, turn: Turn, seconds: float) -> None:
        requeue = partial(turn_leases.requeue, self._db, turn, seconds=seconds)
        await retry_on_db_error("postponing a turn", requeue)

    async def _retry(self, turn: Turn, binding: AgentBinding, failure: AgentFailed) -> bool:
        """Queues the turn again if its failure allows that, and says whether it has."""
        wait = recovery.wait_before_retry(
            turn,
            binding,
            failure.kind,
            retry_after=failure.retry_after,
            backoff=self._timings.agent_retries,
        )
        if wait is None:
            return False
        _log(turn, binding, failure, f"trying again in {wait:.3g} s")
        requeue = partial(self._requeue_failed, turn, binding, failure.kind, wait)
        await retry_on_db_error("postponing a turn", requeue)
        self._metrics.turns.labels(*binding.agent.key, "Retried").inc()
        return True

    async def _requeue_failed(
        self, turn: Turn, binding: AgentBinding, kind: FailureKind, wait: float
    ) -> None:
        tell = recovery.needs_delay_notice(turn, binding, wait, after=self._timings.delay_notice)
        async with self._transactions.begin(turn.channel_id) as tx:
            if await turn_leases.requeue_failed(tx, turn, kind, seconds=wait) and tell:
                to, placeholder = await turns.mark_told_of_delay(tx, turn)
                await outbox.withdraw_progress(tx, turn.conversation)
                notice = OutboundMessage(
                    conversation=turn.conversation,
                    channel_id=turn.channel_id,
                    to=to,
                    answers=turn.message_id,
                    replaces=placeholder,
                    kind=Kind.CONTROL,
                    text=binding.notices.delayed,
                )
                await outbox.post(tx, notice)

    async def _give_up(
        self, turn: Turn, binding: AgentBinding, failure: AgentFailed, text: str = ""
    ) -> TurnResult:
        _log(turn, binding, failure, "giving up")
        read = partial(journal.tool_call_states, self._db, turn.message_id)
        steps = await retry_on_db_error("reading a journal", read)
        return recovery.failure_result(
            turn, binding, failure.kind, steps, text, voice=failure.voice
        )

    async def _commit(self, result: TurnResult) -> None:
        """Commits the result. If the database refuses it, the turn fails instead.

        If the database refuses the notice too, the turn ends with only its record.
        """
        try:
            committed = await self._commits.submit(result)
        except Exception as error:
            result = await self._give_up(result.turn, result.binding, _failure_from(error))
            try:
                committed = await self._commits.submit(result)
            except Exception:
                committed = await self._commits.submit(replace(result, text=None))
        if committed:
            outcome = "Failed" if result.failure else "Answered"
            self._metrics.turns.labels(*result.binding.agent.key, outcome).inc()


def _failure_from(error: Exception) -> AgentFailed:
    if isinstance(error, AgentFailed):
        return error
    return AgentFailed(FailureKind.INTERNAL, f"unexpected {trace(error)}")


def _log(turn: Turn, binding: AgentBinding, failure: AgentFailed, next_step: str) -> None:
    logger.warning(
        "turn %s: Agent %s: %s: %s; %s",
        *(turn.reference, binding.agent.key, failure.kind, failure, next_step),
    )
