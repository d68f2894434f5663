"""Builds the prompt that asks whether a tool may run."""

import json

from switchboard.domain.conversation.messages import literal
from switchboard.domain.prompts.prompts import MAX_PROMPT_LENGTH, Prompt, PromptKind
from switchboard.resources.notices import Notices, fill

MAX_HINT_LENGTH = 500


class ArgumentsTooLong(ValueError):
    """A prompt cannot show all of a call's arguments, and nobody can approve what is not shown."""


def tool_approval(
    prompt_id: str, tool: str, arguments: object, notices: Notices, hint: str = ""
) -> Prompt:
    """Returns a prompt that shows the tool and all of its arguments.

    The hint is the agent's own remark about the call. It is shown as plain text.
    """
    question = fill(notices.run_tool, tool=_visible(" ".join(tool.split())))
    shown = _visible(json.dumps(arguments, indent=2, ensure_ascii=False))
    paragraphs = (literal(hint[:MAX_HINT_LENGTH]), question, f"```json\n{shown}\n```")
    text = "\n\n".join(filter(None, paragraphs))
    if len(text) > MAX_PROMPT_LENGTH:
        raise ArgumentsTooLong
    return Prompt(id=prompt_id, kind=PromptKind.APPROVAL, text=text, tool=tool)


def _visible(text: str) -> str:
    """Escapes whatever could end a piece of code, or hide or reorder the text around it."""
    return "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    if character == "`":
        return r"\u0060"
    if character.isprintable() or character == "\n":
        return character
    return json.dumps(character)[1:-1]
