"""Runs a turn as one A2A message, and follows its task across attempts."""

import asyncio
from contextlib import aclosing, suppress
from http import HTTPStatus

from a2a.types import StreamResponse, Task
from pydantic import ValidationError

from switchboard.agents.a2a.connection import Connection
from switchboard.agents.a2a.errors import TaskGone
from switchboard.agents.a2a.input_requests import can_answer
from switchboard.agents.a2a.journal import (
    EarlierTask,
    Resumption,
    TaskRecord,
    earlier_task,
    resumption,
)
from switchboard.agents.a2a.message import USER_HEADER, history_length, message_for, user_id
from switchboard.agents.a2a.progress import TaskProgress
from switchboard.agents.a2a.waiting import WaitingTask
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sdk_transport import MAX_RECEIVED_BYTES
from switchboard.agents.failures import AgentFailed, unavailable
from switchboard.agents.protocol import ENCODED_FILES_BYTES, AgentReply, AgentTimings, TurnAttempt
from switchboard.domain.conversation.journal import StepState
from switchboard.resources.endpoint import Endpoint

MAX_CANCELLED_TASK_BYTES = 2**20
"""How much is read of the task that an agent returns when it has cancelled that task."""

POLLED_BYTES_PER_SECOND = 4 * 2**20
"""Every poll returns the whole task, so a large task is polled less often."""


async def ask(
    agent: str, spec: Endpoint, access: NamespaceAccess, attempt: TurnAttempt, timings: AgentTimings
) -> AgentReply:
    """Sends the message unless a task has it, and follows the task until it ends or waits."""
    waiting = _waiting(attempt)
    if waiting and waiting.input_request and not waiting.input_request.is_answered:
        questions = waiting.input_request.next_questions(None, attempt.notices)
        return AgentReply(questions, waiting.model_dump_json())
    connection = await Connection.open(
        spec,
        access,
        limit=MAX_RECEIVED_BYTES + ENCODED_FILES_BYTES,
        make_room=attempt.make_room,
        headers={USER_HEADER: user_id(attempt.request)},
    )
    return await _Exchange(agent, spec.url, connection, attempt, timings).run()


async def cancel(spec: Endpoint, access: NamespaceAccess, task_id: str) -> None:
    """Cancels a task. It is no error if the task has ended, or if the agent has forgotten it."""
    connection = await Connection.open(spec, access, limit=MAX_CANCELLED_TASK_BYTES)
    with suppress(TaskGone):
        await connection.cancel_task(task_id)


class _Exchange:
    """One attempt's exchange with the agent."""

    def __init__(
        self,
        agent: str,
        url: str,
        connection: Connection,
        attempt: TurnAttempt,
        timings: AgentTimings,
    ) -> None:
        self._agent = agent
        self._url = url
        self._connection = connection
        self._attempt = attempt
        self._request = attempt.request
        self._timings = timings
        self._continues: WaitingTask | None = None
        self._progress = TaskProgress(None)
        self._journaled_id = ""
        self._shown_draft = ""
        self._shown_activity = ""

    async def run(self) -> AgentReply:
        if earlier := earlier_task(self._attempt.steps, self._request.id):
            await self._resume(earlier)
        else:
            await self._begin(_waiting(self._attempt))
        await self._poll_until_settled()
        await self._connection.keep(self._progress.size)
        reply = self._progress.reply(self._attempt.notices)
        if self._progress.task_id and reply.state is None:
            await self._record(self._progress.task_id, StepState.SUCCEEDED)
        return reply

    async def _resume(self, earlier: EarlierTask) -> None:
        decision = await self._look_up(earlier)
        await self._connection.keep(self._progress.size)
        match decision:
            case Resumption.CONTINUE:
                await self._begin(earlier.record.continues)
            case Resumption.START_OVER:
                await self._begin(_waiting(self._attempt))
            case Resumption.FOLLOW:
                await self._record(earlier.record.task_id, StepState.STARTED)
                self._show_progress()
            case Resumption.GIVE_UP:
                # Only an open step is closed with its turn, which lets a replay start over.
                await self._attempt.record_step(earlier.record.step(StepState.STARTED))
                raise TaskGone

    async def _look_up(self, earlier: EarlierTask) -> Resumption:
        """Asks the agent for the earlier task, and takes it up if it is to be followed."""
        record = earlier.record
        task: Task | None = None
        with suppress(TaskGone):
            # Only the history can show whether a task has got its answer.
            length = None if record.continues else history_length(self._request)
            task = await self._connection.get_task(record.task_id, length)
        decision = resumption(earlier, task, self._request, self._url)
        if task and decision is Resumption.FOLLOW:
            self._continues, self._progress = record.continues, TaskProgress(record.continues)
            self._progress.take_polled(task)
        return decision

    async def _begin(self, waiting: WaitingTask | None) -> None:
        """Continues the task that waits for input, if there is such a task, or else starts one."""
        if waiting:
            try:
                return await self._continue(waiting)
            except TaskGone:
                # An agent that restarted has forgotten its tasks. Text still means something in a
                # new task, but answers to prompts do not.
                if self._request.answers:
                    raise
        self._continues, self._progress, self._journaled_id = None, TaskProgress(None), ""
        return await self._send()

    async def _continue(self, waiting: WaitingTask) -> None:
        self._continues, self._progress = waiting, TaskProgress(waiting)
        await self._record(waiting.task_id, StepState.STARTED)
        try:
            await self._send()
        except AgentFailed as failure:
            if _is_refusal(failure):
                await self._record(waiting.task_id, StepState.REFUSED)
            raise

    async def _send(self) -> None:
        """Sends the message, and takes its events for as long as they come."""
        message = message_for(self._request, self._continues, streams=self._connection.streams)
        try:
            async with aclosing(self._connection.send(message)) as events:
                async for event in events:
                    await self._take(event)
                    # A stream may stay open while a task waits. It may also begin with the task
                    # as it stood before this message, which settles nothing.
                    if self._progress.settled and event.HasField("status_update"):
                        break
        except AgentFailed as failure:
            # A task outlives its stream, and polling tells what has become of it.
            if not (failure.transient and self._progress.task_id):
                raise

    async def _take(self, event: StreamResponse) -> None:
        progress = self._progress
        try:
            progress.take(event, is_answer=not self._connection.streams)
        finally:
            # A task whose first event breaks a limit has to be cancelled too.
            if progress.task_id and progress.task_id != self._journaled_id:
                await self._record(progress.task_id, StepState.STARTED)
        self._show_progress()
        await self._connection.keep(progress.size, and_last_event=True)

    async def _poll_until_settled(self) -> None:
        """Polls the task, because an agent may return, or end its stream, before it is done."""
        progress, length = self._progress, history_length(self._request)
        pause = min(self._timings.a2a_first_poll, self._timings.a2a_poll)
        while not progress.settled:
            if not progress.task_id:
                raise unavailable("its stream ended before it answered")
            read = await self._connection.keep(progress.size)
            await asyncio.sleep(max(pause, read / POLLED_BYTES_PER_SECOND))
            progress.take_polled(await self._connection.get_task(progress.task_id, length))
            self._show_progress()
            pause = min(2 * pause, self._timings.a2a_poll)
        if progress.is_empty and progress.task_id and not length:
            # The reply may be what the agent last said while it worked.
            await self._connection.keep(progress.size)
            progress.take_polled(await self._connection.get_task(progress.task_id, 1))

    def _show_progress(self) -> None:
        if (draft := self._progress.draft) != self._shown_draft:
            self._shown_draft = draft
            self._attempt.on_text(draft)
        if (activity := self._progress.activity) != self._shown_activity:
            self._shown_activity = activity
            self._attempt.on_status(activity)

    async def _record(self, task_id: str, state: StepState) -> None:
        record = TaskRecord(
            task_id=task_id,
            agent=self._agent,
            url=self._url,
            message_id=self._request.id,
            continues=self._continues,
        )
        await self._attempt.record_step(record.step(state))
        self._journaled_id = task_id


def _waiting(attempt: TurnAttempt) -> WaitingTask | None:
    """Returns the task that waits for this sender, with the answers that this turn brings."""
    try:
        waiting = WaitingTask.model_validate_json(attempt.state or "")
    except ValidationError:  # There is no state, or the Agent spoke another protocol last time.
        return None
    if waiting.input_request is None:
        return waiting
    if not can_answer(attempt.request):
        return None
    answered = waiting.input_request.with_answers_of(attempt.request)
    return waiting.model_copy(update={"input_request": answered})


def _is_refusal(failure: AgentFailed) -> bool:
    """Says whether the failure of a message shows that the agent has not taken the message."""
    status = failure.status or HTTPStatus.INTERNAL_SERVER_ERROR
    return isinstance(failure, TaskGone) or status < HTTPStatus.INTERNAL_SERVER_ERROR
