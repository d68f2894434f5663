"""Describes a task that waits for input, as it is kept between turns."""

from a2a.helpers import get_message_text
from a2a.types import TaskState, TaskStatus

from switchboard.agents.a2a.input_requests import InputRequest
from switchboard.agents.a2a.parts import digest
from switchboard_adapter.contract.model import Model

WAITING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)


class WaitingStatus(Model):
    """Identifies the status with which a task has asked for input."""

    digest: str

    milliseconds: int
    """The time of the status, or 0 if the agent gave none."""

    @classmethod
    def of(cls, status: TaskStatus) -> "WaitingStatus":
        said = f"{status.message.message_id} {get_message_text(status.message)}"
        return cls(digest=digest(said), milliseconds=status.timestamp.ToMilliseconds())

    def is_shown_by(self, status: TaskStatus) -> bool:
        """Says whether a status is still this question, rather than a later one.

        An agent may move the question into the task's history when the answer arrives. So a status
        that has merely lost its message is not a later one.
        """
        shown = WaitingStatus.of(status)
        is_later = 0 < self.milliseconds < shown.milliseconds
        is_another = status.HasField("message") and shown.digest != self.digest
        return status.state in WAITING and not (is_later or is_another)


class WaitingTask(Model):
    """A task that waits for input, as it is kept between turns."""

    task_id: str

    told: dict[str, tuple[int, str]]
    """The length and digest of each artifact's text so far. A task repeats its old artifacts."""

    sent: frozenset[str] = frozenset()
    """The digests of the files that earlier turns have passed on."""

    question: WaitingStatus | None = None
    """None in a state that an earlier release has stored."""

    input_request: InputRequest | None = None
    """What the task has asked, if it has asked in a framework's own form."""
