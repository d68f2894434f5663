"""kagent after 0.10 pauses with its human-in-the-loop extension, in a message's metadata."""

from typing import Any

from a2a.helpers import new_text_part
from a2a.types import AgentCard, Message
from pydantic import JsonValue

from switchboard.agents.a2a.dialects.confirmations import (
    ask_user_answers,
    ask_user_questions,
    own_hint,
)
from switchboard.agents.a2a.dialects.questions import Answers, Question, ToolCall
from switchboard.agents.a2a.parts import as_json

URI = "https://kagent.dev/extensions/hitl/v1"


def activation(card: AgentCard) -> dict[str, str]:
    """Returns the header that turns the extension on, if the card offers the extension."""
    is_offered = any(extension.uri == URI for extension in card.capabilities.extensions)
    return {"A2A-Extensions": URI} if is_offered else {}


def request_in(message: Message) -> Any:
    """Returns the extension's request in a status message, or None if it has none."""
    if URI in message.extensions and URI in message.metadata.fields:
        return as_json(message.metadata.fields[URI])
    return None


def questions(request: Any) -> list[Question]:
    """Returns the questions of `ask_user`, or else the tool calls that wait for approval."""
    if request["type"] == "ask_user_request":
        return ask_user_questions(request["questions"])
    hint = own_hint(request.get("hint"))
    return [ToolCall(tool["name"], tool.get("args") or {}, hint) for tool in _tools(request)]


def reply(request: Any, answers: Answers) -> Message:
    """Returns the extension's response. A message needs a part, but kagent does not read it."""
    response: dict[str, JsonValue]
    if request["type"] == "ask_user_request":
        asker = _tools(request)[0] if request.get("nested") else request
        said = ask_user_answers(request["questions"], answers)
        response = {"type": "ask_user_response", "id": asker["id"], "answers": said}
    else:
        approvals: list[JsonValue] = [
            {"id": tool["id"], "approved": next(answers) is True} for tool in _tools(request)
        ]
        response = {"type": "tool_approval_response", "approvals": approvals}
    return Message(parts=[new_text_part("Answered.")], extensions=[URI], metadata={URI: response})


def _tools(request: Any) -> Any:
    """Returns the calls that would really run. They are a subagent's, if a subagent has asked."""
    return (request.get("nested") or request)["tools"]
