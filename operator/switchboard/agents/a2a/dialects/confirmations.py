"""Reads ADK's call `adk_request_confirmation`, on which kagent builds `ask_user` and subagents."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from switchboard.agents.a2a.dialects.questions import (
    Answers,
    OpenQuestion,
    Question,
    ToolCall,
    question_with,
)

NAME = "adk_request_confirmation"

# What the frameworks write when a tool gives no hint of its own.
_STOCK_HINT = re.compile(r"FunctionResponse|requires approval")


def own_hint(hint: object) -> str:
    """Returns a hint, unless it only says that an approval is needed."""
    return hint if isinstance(hint, str) and not _STOCK_HINT.search(hint) else ""


def ask_user_questions(listed: list[dict[str, Any]]) -> list[Question]:
    """Returns the questions of kagent's tool `ask_user`."""
    return [
        OpenQuestion(each["question"], tuple(map(str, each.get("choices") or ())))
        if each.get("multiple")
        else question_with(each["question"], each.get("choices"))
        for each in listed
    ]


def ask_user_answers(listed: list[dict[str, Any]], answers: Answers) -> list[JsonValue]:
    """Takes an answer for each question of `ask_user`, and returns them in kagent's form."""
    taken = (next(answers) for _ in listed)
    return [{"answer": [] if answer is None else [answer]} for answer in taken]


@dataclass(frozen=True)
class Decision:
    """What the person has said to one request for confirmation."""

    approvals: list[tuple[str | None, bool]]
    """The id of each tool call, and whether the call may run."""

    answers: list[JsonValue]
    """The answers to `ask_user`."""

    @property
    def confirmed(self) -> bool:
        return all(approved for _, approved in self.approvals)

    @property
    def by_call(self) -> dict[str, JsonValue]:
        return {call: "approve" if yes else "reject" for call, yes in self.approvals if call}


def questions(arguments: dict[str, Any]) -> list[Question]:
    """Returns what a request for confirmation with these arguments asks."""
    hint = own_hint((arguments.get("toolConfirmation") or {}).get("hint"))
    found: list[Question] = []
    for call in _tool_calls(arguments):
        asked = ask_user_questions(_asked_by(call))
        found += asked or [ToolCall(call["name"], call.get("args") or {}, hint)]
    return found


def decision(arguments: dict[str, Any], answers: Answers) -> Decision:
    """Takes the answers to the `questions` of a request."""
    decided = Decision([], [])
    for call in _tool_calls(arguments):
        if listed := _asked_by(call):
            decided.answers.extend(ask_user_answers(listed, answers))
        else:
            decided.approvals.append((call.get("id"), next(answers) is True))
    return decided


def response(arguments: dict[str, Any], answers: Answers) -> dict[str, JsonValue]:
    """Takes the answers to a request, and returns ADK's `ToolConfirmation`.

    The tool gets back the payload that it gave, since that may hold what it needs to go on.
    """
    decided, payload = decision(arguments, answers), _payload(arguments)
    if decided.answers and decided.confirmed:
        payload = (payload or {}) | {"answers": decided.answers}
    elif is_of_subagent(arguments) and len(decided.by_call) == len(decided.approvals) > 1:
        payload = payload | {"batch_decisions": decided.by_call}
    return {"confirmed": decided.confirmed} | ({} if payload is None else {"payload": payload})


def is_of_subagent(arguments: dict[str, Any]) -> bool:
    """Says whether the agent only passes on what another kagent agent has asked it."""
    payload = _payload(arguments)
    return isinstance(payload, dict) and bool(payload.get("hitl_parts"))


def _tool_calls(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns the calls that would really run."""
    requests = _payload(arguments)["hitl_parts"] if is_of_subagent(arguments) else [arguments]
    return [request["originalFunctionCall"] for request in requests]


def _asked_by(call: dict[str, Any]) -> list[dict[str, Any]]:
    match call:
        case {"name": "ask_user", "args": {"questions": [{"question": str()}, *_] as listed}}:
            return list(listed)
    return []


def _payload(arguments: dict[str, Any]) -> Any:
    return (arguments.get("toolConfirmation") or {}).get("payload")
