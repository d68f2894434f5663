"""Builds a reply from the events that an A2A agent sends during a turn. It does no I/O."""

from dataclasses import dataclass, field
from typing import Any

from a2a.types import Artifact, StreamResponse, Task, TaskState, TaskStatus
from pydantic import JsonValue, ValidationError

from switchboard.agents.a2a.dialects import langgraph
from switchboard.agents.a2a.input_requests import Dialect, InputRequest
from switchboard.agents.a2a.parts import (
    Files,
    data_in,
    digest,
    files_in,
    is_partial,
    text_in,
    text_of,
)
from switchboard.agents.a2a.remarks import Remarks
from switchboard.agents.a2a.waiting import WAITING, WaitingStatus, WaitingTask
from switchboard.agents.failures import AgentFailed, invalid_answer, of_validation
from switchboard.agents.protocol import ENCODED_FILES_BYTES, MAX_OFFERED, AgentAnswer, AgentReply
from switchboard.domain.conversation.failures import FailureKind
from switchboard.domain.conversation.messages import clipped
from switchboard.resources.notices import Notices
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, storable

PROMPTS_KEY = "switchboard.chat/prompts"
SILENT_KEY = "switchboard.chat/silent"
MAX_ARTIFACTS = 256
MAX_TASK_ID_LENGTH = 512

MAX_HELD_BYTES = ENCODED_FILES_BYTES
"""The most that the text and the files of a task may hold, however long its stream is."""

_BYTES_PER_FILE = 512
"""What a file takes besides its fields. Counting it bounds the number of tiny files."""

_IN_PROGRESS = (
    TaskState.TASK_STATE_UNSPECIFIED,
    TaskState.TASK_STATE_SUBMITTED,
    TaskState.TASK_STATE_WORKING,
)
_ANSWERED = (TaskState.TASK_STATE_COMPLETED, *WAITING)


@dataclass
class _Content:
    """What is kept of one artifact."""

    text: str = ""
    files: Files = field(default_factory=dict)
    file_bytes: int = 0

    is_partial: bool = False
    """Whether another artifact will repeat the text as a whole."""


class TaskProgress:
    """The state of one A2A task, as the events of this turn have described it."""

    def __init__(self, waiting: WaitingTask | None) -> None:
        self.task_id = ""
        self._delivered_text = waiting.told if waiting else {}
        self._sent = waiting.sent if waiting else frozenset()
        self._old_question = waiting.question if waiting else None
        self._status = TaskStatus()
        self._status_bytes = 0
        self._artifacts: dict[str, _Content] = {}
        self._remarks = Remarks()
        self._interrupts: JsonValue = None
        self._interrupt_bytes = 0
        self._chose_silence = False

    @property
    def settled(self) -> bool:
        """Whether the task has ended or waits for input."""
        return self._status.state not in _IN_PROGRESS

    @property
    def text(self) -> str:
        """The text of the artifacts that no earlier turn has passed on."""
        news = (self._new_text(name, it.text) for name, it in self._artifacts.items())
        return clipped("\n\n".join(filter(None, news)))

    @property
    def draft(self) -> str:
        """The reply so far, which some agents stream in status messages."""
        return self.text or self._remarks.draft

    @property
    def activity(self) -> str:
        """What the agent says that it is doing."""
        return "" if self.settled else self._remarks.status

    @property
    def size(self) -> int:
        """Roughly how many bytes of memory this object holds."""
        sizes = (len(name) + len(it.text) + it.file_bytes for name, it in self._artifacts.items())
        remarks = len(self._remarks.last) + len(self._remarks.draft)
        return sum(sizes) + remarks + self._status_bytes + self._interrupt_bytes

    @property
    def is_empty(self) -> bool:
        """Whether the task has settled with nothing to send, and has not chosen silence."""
        asks = self._prompts() or self._input_request()
        has_content = asks or self._final_text() or self._unsent()
        return self._status.state in _ANSWERED and not (has_content or self._is_silent())

    @property
    def failure(self) -> AgentFailed | None:
        """Why a settled task has no reply. It is None for any other task."""
        state = self._status.state
        if self.is_empty and state != TaskState.TASK_STATE_AUTH_REQUIRED:
            message = f"its answer has no text, file or prompt, and no data part {SILENT_KEY}"
            return AgentFailed(FailureKind.EMPTY_ANSWER, message)
        if not self.settled or (state in _ANSWERED and not self.is_empty):
            return None
        rejected = state == TaskState.TASK_STATE_REJECTED
        kind = FailureKind.REQUEST_REJECTED if rejected else FailureKind.TASK_FAILED
        return AgentFailed(kind, f"its task ended as {TaskState.Name(state)}")

    def take(self, event: StreamResponse, *, is_answer: bool = False) -> None:
        """Applies one event from the agent.

        A task in an event may still show the question that this turn answers. `is_answer` rules
        that out, for an event that is the agent's whole response to the message.
        """
        if is_answer or event.HasField("status_update"):
            self._old_question = None
        match event.WhichOneof("payload"):
            case "task":
                self._take_task(event.task, files_come_again=False)
            case "status_update":
                self._take_id(event.status_update.task_id)
                self._take_status(event.status_update.status, streamed=True)
            case "artifact_update":
                self._take_id(event.artifact_update.task_id)
                self._take_artifact(event.artifact_update.artifact, event.artifact_update.append)
            case "message":
                self._take_status(
                    TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message)
                )

    def take_polled(self, task: Task) -> None:
        """Applies the result of a poll. Only the last poll's files are kept, as each has all."""
        self._take_task(task, files_come_again=True)

    def reply(self, notices: Notices) -> AgentReply:
        """Returns the reply of a settled task, or raises AgentFailed if it has none."""
        if failure := self.failure:
            raise failure
        files = self._unsent()
        attachments = tuple(files.values())[:MAX_OFFERED]
        said, asked = self._final_text(), self._input_request()
        if asked and asked.dialect is Dialect.KAGENT_HITL:
            said = self.text.strip() or None  # Its status message only repeats the request.
        try:
            answer = AgentAnswer(text=said, prompts=self._prompts())
        except ValidationError as error:
            raise of_validation(error) from None
        if asked:
            answer = asked.next_questions(said, notices)
        answer = answer.model_copy(update={"attachments": attachments})
        if self._status.state == TaskState.TASK_STATE_COMPLETED:
            return AgentReply(answer)
        told = {name: (len(it.text), digest(it.text)) for name, it in self._artifacts.items()}
        waiting = WaitingTask(
            task_id=self.task_id,
            told=self._delivered_text | told,
            sent=self._sent.union(files),
            question=WaitingStatus.of(self._status),
            input_request=asked,
        )
        return AgentReply(answer, waiting.model_dump_json())

    def _take_id(self, task_id: str) -> None:
        if len(task_id) > MAX_TASK_ID_LENGTH or storable(task_id) != task_id:
            raise invalid_answer(f"its task's id has a NUL or over {MAX_TASK_ID_LENGTH} characters")
        self.task_id = self.task_id or task_id

    def _take_task(self, task: Task, *, files_come_again: bool) -> None:
        self._take_id(task.id)
        if not (self._old_question and self._old_question.is_shown_by(task.status)):
            self._old_question = None
            if task.history:
                self._remarks.take(task.history[-1], streamed=False)
            self._take_status(task.status)
        with_files = self.settled or not files_come_again
        for artifact in task.artifacts:
            self._take_artifact(artifact, append=False, with_files=with_files)

    def _take_status(self, status: TaskStatus, *, streamed: bool = False) -> None:
        self._status = TaskStatus()
        self._status.CopyFrom(status)  # A part of an event would keep all of the event in memory.
        self._status_bytes = status.ByteSize()
        if not self.settled:
            self._remarks.take(status.message, streamed=streamed)

    def _take_artifact(self, artifact: Artifact, append: bool, *, with_files: bool = True) -> None:
        name = storable(artifact.artifact_id)
        content = self._artifacts.get(name, _Content()) if append else _Content()
        self._artifacts[name] = content
        room = self._delivered_text.get(name, (0, ""))[0] + MAX_TEXT_LENGTH + 1
        content.text = (content.text + storable(text_in(artifact.parts)))[:room]
        content.is_partial = is_partial(artifact.metadata)
        if content.text and not content.is_partial:
            self._artifacts = {key: it for key, it in self._artifacts.items() if not it.is_partial}
        if interrupts := langgraph.request_in(artifact):
            self._interrupts, self._interrupt_bytes = interrupts, artifact.ByteSize()
        for key, file in files_in(artifact.parts if with_files else ()).items():
            if key not in content.files and key not in self._sent:
                content.files[key] = file
                content.file_bytes += file.size + _BYTES_PER_FILE
        if name not in self._delivered_text and data_in(artifact.parts, SILENT_KEY) is True:
            self._chose_silence = True
        if len(self._artifacts.keys() | self._delivered_text.keys()) > MAX_ARTIFACTS:
            raise invalid_answer(f"its task has over {MAX_ARTIFACTS} artifacts")
        if self.size > MAX_HELD_BYTES:
            raise invalid_answer(f"its task holds over {MAX_HELD_BYTES} bytes")

    def _new_text(self, name: str, text: str) -> str:
        length, told = self._delivered_text.get(name, (0, ""))
        return text[length:] if length and digest(text[:length]) == told else text

    def _unsent(self) -> Files:
        groups = [it.files for it in self._artifacts.values()]
        groups.append(files_in(self._status.message.parts))
        return {
            key: file for files in groups for key, file in files.items() if key not in self._sent
        }

    def _final_text(self) -> str | None:
        """Finds the answer in the artifacts and the last status, or else in an earlier status."""
        message = self._status.message
        pieces = dict.fromkeys((self.text.strip(), text_of(message).strip()))
        remark = "" if self._is_silent() else self._remarks.last.strip()
        return clipped("\n\n".join(filter(None, pieces)) or remark) or None

    def _prompts(self) -> Any:
        """Returns the prompts as the agent wrote them. Only a task that waits can have any."""
        waits = self._status.state in WAITING
        return data_in(self._status.message.parts, PROMPTS_KEY) if waits else None

    def _input_request(self) -> InputRequest | None:
        """Returns what a task that waits has asked in a framework's own form."""
        if self._status.state not in WAITING or self._prompts():
            return None
        return InputRequest.find(self._status.message, self._interrupts)

    def _is_silent(self) -> bool:
        return self._chose_silence or data_in(self._status.message.parts, SILENT_KEY) is True
