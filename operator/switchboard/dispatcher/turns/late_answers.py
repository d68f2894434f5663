"""Waits for an `http` agent that has answered 202, and takes the answer that it posts later."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto
from functools import partial
from uuid import UUID

from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import AgentAnswer, AgentReply, PostedAnswer
from switchboard.dispatcher.concurrency import Wakeup, retry_on_db_error
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.journal import StepState
from switchboard.domain.conversation.turns import Turn
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.store import notify
from switchboard.store.database import Pool, Transaction, transaction
from switchboard.store.turns import late_answers, turns
from switchboard.store.turns.late_answers import LateAnswer

_STILL_WAITING = AgentReply(AgentAnswer(), answers_later=True)


class Receipt(Enum):
    """What became of an answer that an agent has posted."""

    TAKEN = auto()
    NOT_AWAITED = auto()

    ALREADY_ANSWERED = auto()
    """The turn has a different answer, which stands."""


@dataclass(frozen=True, kw_only=True)
class LateAnswers:
    """Coordinates a turn and its agent's request to the API, which may reach different replicas."""

    db: Pool
    catalog: Catalog
    transactions: NotifyingTransactions
    turns_cancelled: Wakeup

    progress_seconds: float
    """How long a turn goes on showing progress, before it leaves its slot to another turn."""

    async def begin_waiting(self, turn: Turn, agent: Agent) -> None:
        """Keeps the turn open. If the answer comes before this returns, the caller is cancelled."""
        defer = partial(self._defer, turn, agent)
        if await retry_on_db_error("deferring a turn", defer):
            await asyncio.sleep(min(self.progress_seconds, _limit(agent).total_seconds()))

    async def resume(self, turn: Turn, agent: Agent) -> AgentReply | None:
        """Returns what has become of an earlier request, or None if the agent is to be asked.

        Raises AgentFailed if the agent has reported a failure, or if its time is up.
        """
        if not turn.has_steps:
            return None
        late = await retry_on_db_error("resuming a turn", partial(self._look, turn, agent))
        if late is None:
            return None
        if late.state is StepState.STARTED:
            return _STILL_WAITING
        if late.posted is None:
            seconds = int(_limit(agent).total_seconds())
            raise AgentFailed(FailureKind.NO_LATE_ANSWER, f"it posted no answer in {seconds} s")
        posted = PostedAnswer.model_validate_json(late.posted)
        if posted.failed:
            raise AgentFailed(FailureKind.TASK_FAILED, "it posted that the turn has failed")
        return AgentReply(posted.as_answer())

    async def take(self, agent: Agent, reference: UUID, answer: PostedAnswer) -> Receipt:
        """Stores an agent's answer, even if its 202 has not been seen yet."""
        turn = await turns.awaiting_agent(self.db, reference)
        if turn is None or turn.channel.namespace != agent.key.namespace:
            return Receipt.NOT_AWAITED
        async with self.transactions.begin(turn.channel_id) as tx:
            receipt = await self._take(tx, turn, agent, answer.model_dump_json())
        self.turns_cancelled.set()
        return receipt

    async def _take(self, tx: Transaction, turn: Turn, agent: Agent, posted: str) -> Receipt:
        if not await late_answers.lock(tx, turn, leased=False):
            return Receipt.NOT_AWAITED
        late, binding = await _step_of(tx, turn, agent), self.catalog.binding(turn)
        if late and late.state is StepState.STARTED:
            # If the Channel now has another Agent, this lets that Agent be asked.
            await late_answers.wake(tx, turn)
            await notify.send(tx, [turn.channel_id], notify.Topic.REVOCATIONS)
        if not (binding and binding.agent.key == agent.key and agent.spec.http):
            return Receipt.NOT_AWAITED
        if late and late.state is StepState.FAILED:
            return Receipt.NOT_AWAITED
        if late and late.posted:
            return Receipt.TAKEN if late.posted == posted else Receipt.ALREADY_ANSWERED
        await late_answers.write(tx, turn, agent.key.name, StepState.SUCCEEDED, posted)
        return Receipt.TAKEN

    async def _defer(self, turn: Turn, agent: Agent) -> bool:
        """Returns whether the turn now waits. It does not if the answer has overtaken the 202."""
        async with self.transactions.begin(turn.channel_id) as tx:
            if not await late_answers.lock(tx, turn, leased=True):
                return False
            if (late := await _step_of(tx, turn, agent)) and late.posted:
                await late_answers.wake(tx, turn)
                return False
            await late_answers.write(tx, turn, agent.key.name, StepState.STARTED)
            await late_answers.defer(tx, turn, _limit(agent))
            return True

    async def _look(self, turn: Turn, agent: Agent) -> LateAnswer | None:
        """Returns the step. If it has no answer yet, the turn waits again or its wait is closed."""
        async with transaction(self.db) as tx:
            is_leased = await late_answers.lock(tx, turn, leased=True)
            late = await _step_of(tx, turn, agent)
            if not (is_leased and late and late.state is StepState.STARTED):
                return late
            if late.waited < _limit(agent):
                await late_answers.defer(tx, turn, _limit(agent) - late.waited)
                return late
            await late_answers.write(tx, turn, agent.key.name, StepState.FAILED)
            return late._replace(state=StepState.FAILED)


async def _step_of(tx: Transaction, turn: Turn, agent: Agent) -> LateAnswer | None:
    late = await late_answers.read(tx, turn)
    return late if late and late.agent == agent.key.name else None


def _limit(agent: Agent) -> timedelta:
    return timedelta(seconds=agent.spec.http.late_answer_seconds if agent.spec.http else 0)
