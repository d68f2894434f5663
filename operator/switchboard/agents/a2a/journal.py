"""Describes a turn's A2A task in the journal, and decides how a later attempt goes on from it."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple
from uuid import UUID

from a2a.types import Task

from switchboard.agents.a2a.progress import TaskProgress
from switchboard.agents.a2a.waiting import WAITING, WaitingTask
from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import AgentRequest
from switchboard.domain.conversation.journal import Step, StepKind, StepState
from switchboard_adapter.contract.model import Model


class TaskRecord(Model):
    """The payload of a task's step. The trigger `track_remote_task` reads the first 3 fields."""

    task_id: str
    agent: str
    url: str

    message_id: UUID
    """The message that the task was sent. A turn that resumes with answers sends another."""

    continues: WaitingTask | None
    """The task as it waited for that message, or None if the message has started the task."""

    def step(self, state: StepState) -> Step:
        return Step(
            key=f"task {self.task_id}",
            kind=StepKind.REMOTE_TASK,
            state=state,
            name=self.agent,
            payload=self.model_dump_json(),
        )


class EarlierTask(NamedTuple):
    """The task to which an earlier attempt has sent this turn's message."""

    record: TaskRecord
    state: StepState

    @property
    def is_replayed(self) -> bool:
        """Whether the turn has ended since then, so that it runs only because someone asked."""
        return self.state is StepState.UNKNOWN


class Resumption(Enum):
    """How an attempt goes on from an earlier task."""

    FOLLOW = auto()
    """The task has the message, so its result is the turn's result."""

    CONTINUE = auto()
    """The task still waits for the message."""

    START_OVER = auto()
    """The message is sent as if there had been no task."""

    GIVE_UP = auto()
    """The task is lost. It may have acted, so the message is not sent again."""


def earlier_task(steps: Sequence[Step], message_id: UUID) -> EarlierTask | None:
    """Returns the last task that may have got the message, if there is one."""
    found = (
        EarlierTask(TaskRecord.model_validate_json(step.payload), step.state)
        for step in reversed(steps)
        if step.kind is StepKind.REMOTE_TASK
        and step.state is not StepState.REFUSED
        and step.payload
    )
    return next((each for each in found if each.record.message_id == message_id), None)


def resumption(
    earlier: EarlierTask, task: Task | None, request: AgentRequest, url: str
) -> Resumption:
    """Decides how to go on. `task` is what the agent at `url` has under the earlier task's id."""
    has_moved = earlier.record.url != url
    # Another server may use the same id for a task of its own.
    if task is None or (has_moved and task.context_id != str(request.conversation)):
        return Resumption.START_OVER if has_moved or earlier.is_replayed else Resumption.GIVE_UP
    if _still_waits(earlier.record, task):
        return Resumption.CONTINUE
    if earlier.is_replayed and _has_failed(earlier.record, task):
        return Resumption.START_OVER
    return Resumption.FOLLOW


def _still_waits(record: TaskRecord, task: Task) -> bool:
    """Says whether a task that was sent an answer shows no sign of having got it."""
    if record.continues is None or task.status.state not in WAITING:
        return False
    if any(message.message_id == str(record.message_id) for message in task.history):
        return False
    question = record.continues.question
    return question is None or question.is_shown_by(task.status)


def _has_failed(record: TaskRecord, task: Task) -> bool:
    progress = TaskProgress(record.continues)
    progress.take_polled(task)
    try:
        return progress.failure is not None
    except AgentFailed:  # It has asked for something that cannot be put to a person.
        return True
