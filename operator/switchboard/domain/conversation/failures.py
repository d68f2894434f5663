"""Defines the ways in which a turn can fail, and what follows from each."""

from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from switchboard.domain.conversation.journal import Step, StepKind, StepState
from switchboard.resources.notices import Notices, fill

MAX_NAMED_TOOLS = 20

# The reasons in the status of an Agent that has fallbacks.
PRIMARY_MODEL_FAILED = "PrimaryModelFailed"
FALLBACK_MODEL_FAILED = "FallbackModelFailed"
ALL_MODELS_FAILED = "AllModelsFailed"


class FailureKind(StrEnum):
    """Why an attempt at a turn failed. docs/reference/turns.md describes each kind."""

    UNAVAILABLE = "Unavailable"
    RATE_LIMITED = "RateLimited"
    QUOTA_EXHAUSTED = "QuotaExhausted"
    KEY_REJECTED = "KeyRejected"
    MODEL_NOT_FOUND = "ModelNotFound"
    MISCONFIGURED = "Misconfigured"
    TOO_LONG = "TooLong"
    TIMEOUT = "Timeout"
    NO_LATE_ANSWER = "NoLateAnswer"
    OUTPUT_LIMIT = "OutputLimit"
    EMPTY_ANSWER = "EmptyAnswer"
    REFUSED = "Refused"
    REQUEST_REJECTED = "RequestRejected"
    INVALID_ANSWER = "InvalidAnswer"
    TASK_FAILED = "TaskFailed"
    TOO_MANY_STEPS = "TooManySteps"
    TOKEN_LIMIT = "TokenLimit"
    CRASHED = "Crashed"
    INTERNAL = "Internal"


class VoiceFailure(Enum):
    """How a voice note has made its turn fail, which changes what the chat is told."""

    NOT_TRANSCRIBED = auto()
    REJECTED_BY_AGENT = auto()


class Handling(NamedTuple):
    """What follows from one kind of failure."""

    notice: str
    """The field of `Notices` that tells the owner the cause and the cure."""

    retry: bool = False
    """Whether the turn is tried again, for up to the Agent's `retrySeconds`."""

    status: str | None = None
    """The cure that the Agent's status shows, with `Ready=False`, until a turn succeeds."""

    keeps_text: bool = False
    """Whether the text that the agent had written is sent, marked as cut short."""

    blames_message: bool = False
    """Whether the message itself may be the cause, so that a model is not shown it again."""

    falls_back: bool = False
    """Whether a model's request is repeated with the Agent's next model, if it has one."""


HANDLING = {
    FailureKind.UNAVAILABLE: Handling("unavailable", retry=True, falls_back=True),
    FailureKind.RATE_LIMITED: Handling("rate_limited", retry=True, falls_back=True),
    FailureKind.QUOTA_EXHAUSTED: Handling(
        "quota_exhausted",
        status="add credit to the account, or raise its spending limit",
        falls_back=True,
    ),
    FailureKind.KEY_REJECTED: Handling(
        "key_rejected",
        status="put a valid key under `token` in the Secret that secretRef names",
        falls_back=True,
    ),
    FailureKind.MODEL_NOT_FOUND: Handling(
        "model_not_found",
        status="correct the model's name or its baseUrl, or install the model on the server",
        falls_back=True,
    ),
    FailureKind.MISCONFIGURED: Handling("misconfigured", falls_back=True),
    FailureKind.TOO_LONG: Handling("too_long", blames_message=True),
    # The agent has probably acted, and the person has waited long enough.
    FailureKind.TIMEOUT: Handling("timeout", keeps_text=True),
    FailureKind.NO_LATE_ANSWER: Handling("no_late_answer"),
    FailureKind.OUTPUT_LIMIT: Handling("output_limit", keeps_text=True),
    FailureKind.EMPTY_ANSWER: Handling("empty_answer"),
    FailureKind.REFUSED: Handling("refused", keeps_text=True, blames_message=True),
    FailureKind.REQUEST_REJECTED: Handling("request_rejected"),
    FailureKind.INVALID_ANSWER: Handling("invalid_answer", falls_back=True),
    FailureKind.TASK_FAILED: Handling("task_failed"),
    FailureKind.TOO_MANY_STEPS: Handling("too_many_steps"),
    FailureKind.TOKEN_LIMIT: Handling("token_limit"),
    FailureKind.CRASHED: Handling("crashed", blames_message=True),
    FailureKind.INTERNAL: Handling("internal"),
}


def explanation(kind: FailureKind, notices: Notices) -> str:
    """Returns the sentence that tells the owner the cause of a failure and its cure."""
    sentence: str = getattr(notices, HANDLING[kind].notice)
    return sentence


def tools_note(steps: Iterable[Step], notices: Notices, *, for_owner: bool) -> str:
    """Says which tools an unfinished turn has run, or returns nothing if it has run none.

    A guest is not told the names of the tools.
    """
    calls = [step for step in steps if step.kind is StepKind.TOOL_CALL]
    ran = _names(calls, StepState.SUCCEEDED, StepState.FAILED)
    started = _names(calls, StepState.STARTED, StepState.UNKNOWN)
    if not for_owner:
        return notices.partly_done if ran or started else ""
    sentences = ((notices.tools_ran, ran), (notices.tools_started, started))
    return " ".join(fill(sentence, tools=names) for sentence, names in sentences if names)


def _names(calls: Iterable[Step], *states: StepState) -> str:
    names = [f"`{name}`" for name in dict.fromkeys(it.name for it in calls if it.state in states)]
    return ", ".join(names[:MAX_NAMED_TOOLS] + ["…"] * (len(names) > MAX_NAMED_TOOLS))
