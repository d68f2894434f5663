"""Google ADK and kagent up to 0.10 pause with function calls that the client has to answer."""

from typing import Any

from a2a.helpers import new_data_part
from a2a.types import Message, Part
from pydantic import JsonValue

from switchboard.agents.a2a.dialects import confirmations
from switchboard.agents.a2a.dialects.questions import (
    Answers,
    Question,
    ToolCall,
    described,
    questions_for,
    value_for,
)
from switchboard.agents.a2a.parts import as_json, is_marked
from switchboard.agents.failures import AgentFailed
from switchboard.domain.conversation.failures import FailureKind

_ADK, _KAGENT = "adk", "kagent"
"""The prefixes of the keys in a part's metadata."""


def request_in(message: Message) -> JsonValue:
    """Returns the long-running calls in a status message, or None if it has none."""
    for prefix in (_KAGENT, _ADK):
        mark = f"{prefix}_is_long_running"
        calls = [as_json(part.data) for part in message.parts if is_marked(part.metadata, mark)]
        if calls:
            runs_on_adk = prefix == _ADK or "kagent_invocation_id" in message.metadata.fields
            return {"prefix": prefix, "runsOnAdk": runs_on_adk, "calls": calls}
    return None


def questions(request: Any) -> list[Question]:
    """Returns what the calls ask."""
    return [question for call in request["calls"] for question in _questions(call)]


def reply(request: Any, answers: Answers, *, is_latest: bool) -> Message:
    """Returns kagent's decision where that is safe, and otherwise a response to each call.

    kagent applies a decision to whichever calls its session has paused on last, and it takes an
    answer to `ask_user` as the approval of them all. A response names its call.
    """
    calls, prefix = request["calls"], request["prefix"]
    is_clear = is_latest and (len(calls) == 1 or all(map(_is_own_tool_call, calls)))
    only_confirms = all(call["name"] == confirmations.NAME for call in calls)
    if prefix == _KAGENT and only_confirms and (is_clear or not request["runsOnAdk"]):
        return Message(parts=[new_data_part(_decision(calls, answers))])
    return Message(parts=[_response_part(call, prefix, answers) for call in calls])


def _questions(call: dict[str, Any]) -> list[Question]:
    name, arguments = call["name"], call.get("args") or {}
    if name == confirmations.NAME:
        return confirmations.questions(arguments)
    if name == "adk_request_credential":
        # ADK expects the client to finish an OAuth flow, or to send the secret itself.
        message = (
            "one of its tools asks for a credential, which Switchboard never handles;"
            " give the tool its credential in the agent's own configuration"
        )
        raise AgentFailed(FailureKind.TASK_FAILED, message)
    if form := _form(name, arguments):
        return questions_for(*form)
    return [ToolCall(name, arguments)]


def _form(name: str, arguments: dict[str, Any]) -> tuple[Any, str] | None:
    """Returns the schema and the text of a call that asks for a value, not for an approval."""
    if name == "adk_request_input":
        said = filter(None, (arguments.get("message"), arguments.get("payload")))
        return arguments.get("response_schema"), "\n\n".join(map(described, said))
    if arguments and arguments.keys() <= {"question", "options", "choices"}:
        options = arguments.get("options") or arguments.get("choices")
        if isinstance(options, list) or "question" in arguments:
            return {"enum": options}, described(arguments.get("question", ""))
    return None


def _response_part(call: dict[str, Any], prefix: str, answers: Answers) -> Part:
    name, arguments = call["name"], call.get("args") or {}
    response: JsonValue
    if name == confirmations.NAME:
        response = confirmations.response(arguments, answers)
    elif form := _form(name, arguments):
        value = value_for(form[0], answers)
        response = value if isinstance(value, dict) else {"result": value}
    else:
        response = {"status": "approved" if next(answers) else "rejected"}
    part = new_data_part({"id": call.get("id"), "name": name, "response": response})
    part.metadata[f"{prefix}_type"] = "function_response"
    return part


def _is_own_tool_call(call: dict[str, Any]) -> bool:
    asks_approval = isinstance(_questions(call)[0], ToolCall)
    return asks_approval and not confirmations.is_of_subagent(call.get("args") or {})


def _decision(calls: list[dict[str, Any]], answers: Answers) -> dict[str, JsonValue]:
    each = [confirmations.decision(call["args"], answers) for call in calls]
    decided = confirmations.Decision(
        approvals=[approval for one in each for approval in one.approvals],
        answers=[answer for one in each for answer in one.answers],
    )
    if decided.confirmed:
        said: dict[str, JsonValue] = {"ask_user_answers": decided.answers}
        return {"decision_type": "approve", **(said if decided.answers else {})}
    # kagent approves any call that a batch does not name.
    names_all = len(decided.by_call) == len(decided.approvals) and not decided.answers
    if names_all and any(approved for _, approved in decided.approvals):
        return {"decision_type": "batch", "decisions": decided.by_call}
    return {"decision_type": "reject"}
