"""Defines the steps of a turn's journal, from which the turn resumes and is explained later."""

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

MAX_EARLIER_LENGTH = 4000
"""Later turns are shown this many characters of a tool call's arguments, and of its result."""


class StepKind(StrEnum):
    """What a step of a turn is."""

    RESPONSE = "Response"
    """One response of a model."""

    TOOL_CALL = "ToolCall"
    """One call of a tool that Switchboard runs."""

    REMOTE_TASK = "RemoteTask"
    """The task that an A2A agent has started for the turn."""

    FOLLOW_UP = "FollowUp"
    """A later message of the sender that has joined the turn."""

    LATE_ANSWER = "LateAnswer"
    """The answer that an `http` agent has promised with the status 202."""

    AGENT_STATE = "AgentState"
    """The value that an `http` Agent's `statePath` has found, which later turns send back."""


class StepState(StrEnum):
    """How far a step has come."""

    AWAITING_APPROVAL = "AwaitingApproval"

    STARTED = "Started"
    """It has no result yet. If its turn has been interrupted, it never gets a result."""

    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    DENIED = "Denied"

    REFUSED = "Refused"
    """The tool call was not allowed or not valid, so it did not run."""

    UNKNOWN = "Unknown"
    """The tool call was started, and nobody knows whether it took effect."""


class Tokens(NamedTuple):
    """The tokens that a model has read and written."""

    input: int = 0
    output: int = 0


@dataclass(frozen=True, kw_only=True)
class Step:
    """One entry of a turn's journal. A later entry with the same key replaces it."""

    key: str
    """What identifies the step within its turn."""

    kind: StepKind
    state: StepState

    name: str = ""
    """The name of the tool or the model, or of the Agent that the step belongs to."""

    arguments: str = field(default="", repr=False)
    """A tool call's arguments, as JSON."""

    result: str = field(default="", repr=False)
    """A tool call's result, as text."""

    prompt_id: str | None = None
    """The id of the prompt that asks for a tool call's approval."""

    payload: str | None = field(default=None, repr=False)
    """What the agent's protocol needs to resume. It is deleted when the turn is over."""

    tokens: Tokens = field(default_factory=Tokens)


AGENT_STATE_KEY = "agent state"


def agent_state_step(agent: str, state: str) -> Step:
    """Returns the step that keeps an `http` Agent's state for as long as its message is kept."""
    return Step(
        key=AGENT_STATE_KEY,
        kind=StepKind.AGENT_STATE,
        state=StepState.SUCCEEDED,
        name=agent,
        result=state,
    )


def idempotency_key(turn: UUID, tool: str, arguments: object, repeats: int) -> str:
    """Returns the key that is the same whenever a repeated turn makes this tool call again.

    `repeats` counts the equal calls that have already succeeded, because an agent may mean to make
    one call twice.
    """
    return f"{call_digest(turn, tool, arguments)} {repeats}"


def call_digest(turn: UUID, tool: str, arguments: object) -> str:
    """Returns a digest that all the equal tool calls of a turn share."""
    call = json.dumps([str(turn), tool, arguments], sort_keys=True)
    return hashlib.sha256(call.encode()).hexdigest()
