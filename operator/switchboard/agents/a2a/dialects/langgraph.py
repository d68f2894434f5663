"""LangGraph Server pauses with an artifact of interrupts, and strays from A2A in three ways.

It streams the flat events of 0.3 to a client of 1.0. It streams a reply as status messages. And a
task that is polled has its reply only in its history, and lacks its interrupts.
"""

from typing import Any

from a2a.helpers import new_data_part
from a2a.types import AgentCard, Artifact, Message, Role, StreamResponse, Task, TaskState
from a2a.utils.constants import PROTOCOL_VERSION_0_3
from pydantic import JsonValue

from switchboard.agents.a2a.dialects.confirmations import own_hint
from switchboard.agents.a2a.dialects.questions import (
    Answers,
    Question,
    ToolCall,
    described,
    questions_for,
    value_for,
)
from switchboard.agents.a2a.parts import as_json
from switchboard.agents.a2a.remarks import TEXT_SO_FAR
from switchboard.domain.prompts.answers import is_refusal

VERSION = PROTOCOL_VERSION_0_3
"""The version that it speaks correctly, although its card offers only 1.0."""

_EXTENSIONS = "https://langchain.com/a2a/extensions/"
_INTERRUPTS = "Interrupt"
_NO_RESULT = "This call was cancelled, and has no result."
_TEXT_KEYS = ("question", "message", "prompt", "instruction")
_OPTION_KEYS = ("options", "choices")


def has_written(card: AgentCard) -> bool:
    """Says whether this is the card that LangGraph Server makes for an assistant."""
    return any(each.uri.startswith(_EXTENSIONS) for each in card.capabilities.extensions) or any(
        skill.id.endswith("-main") and list(skill.tags) == ["assistant", "langgraph"]
        for skill in card.skills
    )


def mark_text_so_far(event: StreamResponse) -> None:
    """Marks the text of a `working` update as the reply so far."""
    status = event.status_update.status
    if status.state == TaskState.TASK_STATE_WORKING and status.HasField("message"):
        status.message.metadata[TEXT_SO_FAR] = True


def take_reply_from_history(task: Task) -> None:
    """Replaces a polled task's "Task completed successfully" with the reply.

    The history is that of the whole conversation, so it says nothing about any other task.
    """
    if task.status.state == TaskState.TASK_STATE_COMPLETED and not task.artifacts:
        task.status.ClearField("message")
        if task.history and task.history[-1].role == Role.ROLE_AGENT:
            task.status.message.CopyFrom(task.history[-1])
    task.ClearField("history")


def interrupts_of(thread_state: Any) -> Artifact | None:
    """Returns the interrupts of a thread as the artifact that a stream would have carried."""
    parts = []
    match thread_state:
        case {"tasks": list(tasks)}:
            for task in tasks:
                match task:
                    case {"interrupts": list(interrupts), "result": result} if not result:
                        parts += [new_data_part(each) for each in interrupts]
    return Artifact(artifact_id=_INTERRUPTS, name=_INTERRUPTS, parts=parts) if parts else None


def closing_update(thread_state: Any) -> JsonValue:
    """Returns the update that gives a result to a thread's last tool calls, if any lacks one."""
    unanswered: list[JsonValue] = []
    match thread_state:
        case {"values": {"messages": list(messages)}}:
            for message in messages:
                match message:
                    case {"type": "tool", "tool_call_id": answered}:
                        unanswered = [each for each in unanswered if each != answered]
                    case {"tool_calls": list(calls)}:
                        unanswered = [call.get("id") for call in calls if isinstance(call, dict)]
                    case _:
                        unanswered = []
    results: list[JsonValue] = [
        {"type": "tool", "tool_call_id": each, "content": _NO_RESULT} for each in unanswered
    ]
    return {"values": {"messages": results}, "as_node": "__start__"} if results else None


def request_in(artifact: Artifact) -> JsonValue:
    """Returns the interrupts in an artifact, or None if it is any other artifact."""
    if artifact.name != _INTERRUPTS:
        return None
    found = (part.data for part in artifact.parts if "value" in part.data.struct_value.fields)
    return [as_json(each) for each in found] or None


def questions(request: Any) -> list[Question]:
    """Returns what the interrupts ask."""
    return [
        question
        for interrupt in request
        for question in _tool_calls(interrupt["value"]) or questions_for(*_form(interrupt))
    ]


def reply(request: Any, answers: Answers) -> Message:
    """Returns the value for each interrupt under its id, so that it can resume no other."""
    values = {interrupt["id"]: _resume_value(interrupt, answers) for interrupt in request}
    return Message(parts=[new_data_part({"resume": values})])


def _tool_calls(value: Any) -> list[Question]:
    """Returns the calls for which LangChain's `HumanInTheLoopMiddleware` has interrupted."""
    match value:
        case {"action_requests": list(calls)}:
            pass
        case {"type": "tool_approval"}:
            calls = [value]
        case _:
            return []
    return [
        ToolCall(call["name"], call.get("args") or {}, own_hint(call.get("description")))
        for call in calls
    ]


def _form(interrupt: dict[str, Any]) -> tuple[Any, str]:
    """Returns the schema of the answer, and a text that shows all of the interrupt's value."""
    value, schema = interrupt["value"], interrupt.get("response_schema")
    if not isinstance(value, dict):
        return schema, described(value)
    rest = dict(value)
    said = [rest.pop(key) for key in _TEXT_KEYS if isinstance(rest.get(key), str)]
    for key in _OPTION_KEYS:
        if schema is None and isinstance(rest.get(key), list):
            schema = {"enum": rest.pop(key)}
    return schema, "\n\n".join(map(described, filter(None, (*said, rest))))


def _resume_value(interrupt: dict[str, Any], answers: Answers) -> JsonValue:
    if calls := _tool_calls(interrupt["value"]):
        decisions: list[JsonValue] = [
            {"type": "approve" if next(answers) else "reject"} for _ in calls
        ]
        return {"decisions": decisions} if "action_requests" in interrupt["value"] else decisions[0]
    schema, _ = _form(interrupt)
    value = value_for(schema, answers)
    # Graphs commonly ask for approval with `if interrupt(...)`, for which the text "no" is true.
    return False if schema is None and isinstance(value, str) and is_refusal(value) else value
