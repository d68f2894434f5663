"""Reads and writes a model's turn as steps of a journal: its responses, and their tool calls."""

import json
import re
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_ai.messages import (
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
)

from switchboard.agents.model.tools import names
from switchboard.agents.protocol import TurnAttempt
from switchboard.domain.conversation.files import FileData
from switchboard.domain.conversation.follow_ups import TurnMessage, message_in
from switchboard.domain.conversation.journal import Step, StepKind, StepState, Tokens
from switchboard.domain.conversation.messages import clipped
from switchboard_adapter.contract.model import storable

NOT_APPROVED = "The call was not approved, so it did not run."

_RESPONSE = TypeAdapter(ModelResponse)
_CALL_ID = re.compile(r"[!-~]{1,2000}")


class Round(NamedTuple):
    """One response of the model. Its `number` is part of the keys of its tool calls."""

    number: int
    response: ModelResponse

    model: str
    """The label of the model that wrote the response."""

    follow_ups: tuple[TurnMessage, ...] = ()
    """The messages that joined the turn after this response."""

    def portable(self) -> ModelResponse:
        """Returns the response in a form that any other model accepts.

        Reasoning is left out, since only its author can verify its signature. The tool calls get
        new ids, since each server has its own rules for them.
        """
        calls = (
            ToolCallPart(call.tool_name, call.args, call_id(self.number, place))
            for place, call in enumerate(self.response.tool_calls)
        )
        text = self.response.text
        return ModelResponse(parts=[*([TextPart(text)] if text else []), *calls])


class ModelJournal:
    """The journal of the running turn. Every change is committed before its method returns."""

    def __init__(self, attempt: TurnAttempt) -> None:
        self._record = attempt.record_step
        self._steps = {step.key: step for step in attempt.steps}

        self.prompt_prefix = f"{attempt.request.id}/"
        """How the ids of this attempt's prompts begin. A turn gets a new id after each pause."""

        self.first_follow_ups: list[TurnMessage] = []
        """The messages that joined the turn before the model's first response that counts."""

        self.rounds: list[Round] = []
        for step in attempt.steps:
            if step.kind is StepKind.RESPONSE and step.payload:
                number = int(step.key.split()[1])
                self.rounds.append(Round(number, _RESPONSE.validate_json(step.payload), step.name))
            elif follow_up := message_in(step):
                self._add_follow_up(follow_up)

    def _add_follow_up(self, message: TurnMessage) -> None:
        """Drops a response that the message has overtaken before it had any effect.

        Its text was never sent as a reply, and none of its tool calls was started or decided.
        """
        if self.rounds and not self.rounds[-1].follow_ups and not self._had_effect(self.rounds[-1]):
            self.rounds.pop()
        if self.rounds:
            last = self.rounds[-1]
            self.rounds[-1] = last._replace(follow_ups=(*last.follow_ups, message))
        else:
            self.first_follow_ups.append(message)

    def _had_effect(self, of: Round) -> bool:
        return any(it and it.state is not StepState.AWAITING_APPROVAL for it in self.calls(of))

    @property
    def rounds_since_pause(self) -> list[Round]:
        """Returns the rounds whose text the chat has not yet been sent with a prompt."""
        for place in reversed(range(len(self.rounds))):
            if any(step and self.was_asked(step) for step in self.calls(self.rounds[place])):
                return self.rounds[place + 1 :]
        return self.rounds

    def was_asked(self, step: Step) -> bool:
        """Says whether the turn has already paused for this tool call's approval."""
        return step.prompt_id is not None and not step.prompt_id.startswith(self.prompt_prefix)

    def calls(self, of: Round) -> list[Step | None]:
        """Returns the step of each tool call in a round, or None for a call that has none yet."""
        return [self._steps.get(_key(of, call)) for call in of.response.tool_calls]

    def step_of(self, call: ToolCallPart) -> Step | None:
        """Returns the step of a tool call of the last round."""
        return self._steps.get(_key(self.rounds[-1], call))

    def times_succeeded(self, name: str, call: ToolCallPart) -> int:
        """Counts the equal tool calls that have succeeded in this turn."""
        wanted = name, arguments_of(call), StepState.SUCCEEDED
        return sum((it.name, it.arguments, it.state) == wanted for it in self._steps.values())

    async def add_response(
        self, model: str, response: ModelResponse, text: str, tokens: Tokens
    ) -> Round:
        """Commits a response with `text` in the place of its own, and returns what is stored."""
        number = self._next_number()
        stored = replace(response, parts=_storable_parts(number, response, text))
        payload = _RESPONSE.dump_json(stored).decode()
        await self._write(_response_step(number, model, StepState.SUCCEEDED, tokens, payload))
        self.rounds.append(Round(number, stored, model))
        return self.rounds[-1]

    async def add_failed_response(self, model: str, tokens: Tokens) -> None:
        """Commits the tokens of a response that cannot be used."""
        await self._write(
            _response_step(self._next_number(), model, StepState.FAILED, tokens, None)
        )

    async def update_call(
        self,
        call: ToolCallPart,
        state: StepState,
        result: str = "",
        *,
        name: str | None = None,
        prompt_id: str | None = None,
        payload: str | None = None,
    ) -> None:
        """Commits the new state of a tool call of the last round.

        `name` is the name by which people know the tool. A step keeps the name that it first had.
        """
        earlier = self.step_of(call)
        step = Step(
            key=_key(self.rounds[-1], call),
            kind=StepKind.TOOL_CALL,
            state=state,
            name=earlier.name if earlier else name or call.tool_name,
            arguments=arguments_of(call),
            result=clipped(storable(result)),
            prompt_id=prompt_id or (earlier.prompt_id if earlier else None),
            payload=payload,
        )
        await self._write(step)

    async def _write(self, step: Step) -> None:
        await self._record(step)
        self._steps[step.key] = step

    def _next_number(self) -> int:
        keys = (it.key for it in self._steps.values() if it.kind is StepKind.RESPONSE)
        return max((int(key.split()[1]) for key in keys), default=0) + 1


def arguments_of(call: ToolCallPart) -> str:
    """Returns a tool call's arguments as the model wrote them, which may not be valid JSON."""
    return storable(call.args if isinstance(call.args, str) else json.dumps(call.args or {}))


def call_id(*place: object) -> str:
    """Returns an id for a tool call. Some chat templates take only nine letters or digits."""
    return sha256(repr(place).encode()).hexdigest()[:9]


def files_payload(files: Sequence[FileData]) -> str | None:
    """Returns the payload of a tool call whose result has these files."""
    return json.dumps([file.to_wire() for file in files]) if files else None


def files_of(step: Step) -> list[FileData]:
    """Returns the files in a tool call's result."""
    has_result = step.state in (StepState.SUCCEEDED, StepState.FAILED)
    stored = json.loads(step.payload) if step.payload and has_result else []
    return [FileData.model_validate(it | {"data": b64decode(it["data"])}) for it in stored]


def _key(of: Round, call: ToolCallPart) -> str:
    return f"{of.number} {call.tool_call_id}"


def _response_step(
    number: int, model: str, state: StepState, tokens: Tokens, payload: str | None
) -> Step:
    key = f"response {number}"
    return Step(
        key=key, kind=StepKind.RESPONSE, state=state, name=model, tokens=tokens, payload=payload
    )


def _storable_parts(number: int, response: ModelResponse, text: str) -> list[ModelResponsePart]:
    """Returns the parts that are kept.

    Some servers give all tool calls the same id. A model may call a tool by the name that its
    server's instructions use, and not by the name that it was offered.
    """
    parts: list[ModelResponsePart] = [
        replace(part, content=storable(part.content))
        for part in response.parts
        if isinstance(part, ThinkingPart)
    ]
    parts += [TextPart(text)] if text.strip() else []
    ids = [call.tool_call_id for call in response.tool_calls]
    for place, call in enumerate(response.tool_calls):
        is_usable = _CALL_ID.fullmatch(call.tool_call_id) and ids.count(call.tool_call_id) == 1
        parts.append(
            replace(
                call,
                tool_name=names.for_model(call.tool_name),
                args=arguments_of(call) or "{}",
                tool_call_id=call.tool_call_id if is_usable else call_id(number, place),
            )
        )
    return parts
