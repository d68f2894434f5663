"""Puts a framework's request for input to a person, and collects the answers. It does no I/O.

Approvals and choices become prompts, and are asked first. Each open question is then a reply, which
the sender's next message answers. The agent hears nothing until every question has its answer.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Self

from a2a.types import Message
from pydantic import JsonValue, ValidationError

from switchboard.agents.a2a.dialects import adk, kagent_hitl, langgraph
from switchboard.agents.a2a.dialects.questions import (
    Choice,
    OpenQuestion,
    Question,
    ToolCall,
    YesOrNo,
)
from switchboard.agents.a2a.parts import digest
from switchboard.agents.failures import invalid_answer
from switchboard.agents.protocol import AgentAnswer, AgentRequest
from switchboard.domain.conversation.messages import clipped, literal
from switchboard.domain.prompts.prompts import (
    MAX_PROMPT_LENGTH,
    MAX_PROMPTS,
    Prompt,
    PromptKind,
    Value,
)
from switchboard.domain.prompts.tool_approvals import ArgumentsTooLong, tool_approval
from switchboard.resources.notices import DEFAULT_NOTICES, Notices
from switchboard_adapter.contract.model import Model, storable
from switchboard_adapter.contract.platforms import DECLARATIONS

MAX_QUESTIONS = 64
MAX_REQUEST_BYTES = 2**18

_NO_TEXT = "❓"
"""Stands for the text of a question that has only options."""


class Dialect(StrEnum):
    """The form of a request for input."""

    ADK = "adk"
    KAGENT_HITL = "kagentHitl"
    LANGGRAPH = "langgraph"


_QUESTIONS = {
    Dialect.ADK: adk.questions,
    Dialect.KAGENT_HITL: kagent_hitl.questions,
    Dialect.LANGGRAPH: langgraph.questions,
}


class InputRequest(Model):
    """What a task has asked, and the answers so far, as they are kept between turns."""

    dialect: Dialect

    source: str
    """The request in the framework's own form, as JSON text."""

    answers: dict[str, Value] = {}  # noqa: RUF012 - pydantic copies defaults

    @classmethod
    def find(cls, message: Message, interrupts: JsonValue) -> Self | None:
        """Returns the request of a task that waits with this status message and these interrupts.

        Raises AgentFailed if the request cannot be put to a person.
        """
        for dialect, source in (
            (Dialect.KAGENT_HITL, kagent_hitl.request_in(message)),
            (Dialect.ADK, adk.request_in(message)),
            (Dialect.LANGGRAPH, interrupts),
        ):
            if source:
                found = cls(dialect=dialect, source=json.dumps(source))
                found._check()
                return found
        return None

    @property
    def is_answered(self) -> bool:
        return self._questions().keys() <= self.answers.keys()

    def next_questions(self, said: str | None, notices: Notices) -> AgentAnswer:
        """Returns what the agent has `said`, with the next prompts or the next open question."""
        prompts, open_questions = self._unanswered(notices)
        if prompts:
            return AgentAnswer(text=said, prompts=tuple(prompts[:MAX_PROMPTS]))
        asked = next(iter(open_questions.values()))
        return AgentAnswer(text=clipped(f"{said}\n\n{asked}" if said else asked))

    def with_answers_of(self, request: AgentRequest) -> Self:
        """Adds what a turn answers. Its text can answer an open question, but never a prompt."""
        prompts, open_questions = self._unanswered(DEFAULT_NOTICES)
        given: dict[str, Value] = {}
        if prompts:
            asked = {prompt.id for prompt in prompts}
            given = {answer.id: answer.value for answer in request.answers if answer.id in asked}
        elif open_questions and not request.answers:
            given = {next(iter(open_questions)): _words_of(request)}
        return self.model_copy(update={"answers": self.answers | given})

    def reply(self, request: AgentRequest) -> Message:
        """Returns the content of the message with which this turn resumes the task."""
        source = json.loads(self.source)
        answers = (self.answers[key] for key in self._questions())
        with _reading_request():
            match self.dialect:
                case Dialect.ADK:
                    return adk.reply(source, answers, is_latest=_has_held_conversation(request))
                case Dialect.KAGENT_HITL:
                    return kagent_hitl.reply(source, answers)
                case Dialect.LANGGRAPH:
                    return langgraph.reply(source, answers)

    def _check(self) -> None:
        if len(self.source) > MAX_REQUEST_BYTES:
            raise invalid_answer(f"its request for input has over {MAX_REQUEST_BYTES} bytes")
        if not 0 < len(self._questions()) <= MAX_QUESTIONS:
            raise invalid_answer(f"its request for input must have 1 to {MAX_QUESTIONS} questions")

    def _questions(self) -> dict[str, Question]:
        """Returns the questions in order, under keys that no other request has."""
        with _reading_request():
            questions = _QUESTIONS[self.dialect](json.loads(self.source))
        prefix = digest(self.source)[:12]
        return {f"{prefix}-{place}": question for place, question in enumerate(questions)}

    def _unanswered(self, notices: Notices) -> tuple[list[Prompt], dict[str, str]]:
        """Returns the prompts, and the text of each open question by its key."""
        with _reading_request():
            shown = {
                key: _shown(key, question, notices)
                for key, question in self._questions().items()
                if key not in self.answers
            }
        prompts = [each for each in shown.values() if isinstance(each, Prompt)]
        return prompts, {key: each for key, each in shown.items() if isinstance(each, str)}


@contextmanager
def _reading_request() -> Iterator[None]:
    """The dialects read JSON as their framework writes it. Any other shape fails the turn here."""
    try:
        yield
    except ArgumentsTooLong:
        message = f"a tool call that needs approval does not fit in {MAX_PROMPT_LENGTH} characters"
        raise invalid_answer(message) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise invalid_answer("its request for input is not in its framework's form") from None


def _shown(key: str, question: Question, notices: Notices) -> Prompt | str:
    if isinstance(question, ToolCall):
        return tool_approval(key, question.name, question.arguments, notices, question.hint)
    text = storable(question.text).strip() or _NO_TEXT
    match question:
        case YesOrNo():
            return Prompt(id=key, kind=PromptKind.APPROVAL, text=text)
        case Choice(options=options):
            with suppress(ValidationError):  # A choice that is too large is asked in words.
                return Prompt(id=key, kind=PromptKind.CHOICE, text=text, options=options)
        case OpenQuestion(suggestions=options):
            pass
    listed = "\n".join(f"- {literal(storable(option))}" for option in options)
    return f"{text}\n\n{listed}".strip()


def can_answer(request: AgentRequest) -> bool:
    """Says whether a turn can answer a question. Text that the sender did not write cannot."""
    return bool(request.answers) or not (request.forwarded or request.signal or request.schedule)


def _words_of(request: AgentRequest) -> str:
    """Returns a message as an answer. No framework takes files with one, so it only names them."""
    names = (file.name for file in request.attachments)
    notes = (f"[{name} is not attached: an answer can hold only text]" for name in names)
    return "\n".join(filter(None, (request.text, *notes)))


def _has_held_conversation(request: AgentRequest) -> bool:
    """Says whether it is certain that no other turn has run since the task asked.

    Only a person's prompts pause a conversation. A machine's prompts and open questions do not.
    """
    declaration = DECLARATIONS.get(request.provider)
    if declaration is None or declaration.platform is None:  # Its abilities are not known here.
        return False
    from_machine = request.session is None or request.sender.bot or declaration.abilities.machines
    return bool(request.answers) and not from_machine
