"""Orders an Agent's models, and remembers what this replica has found out about each.

A model that has failed goes to the end of the order, so that it does not delay further turns. It
gets its place back as soon as it answers anything.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from switchboard.agents import endpoints, failures
from switchboard.agents.failures import AgentFailed, SettingRejected
from switchboard.agents.model.reply_text import ReasoningStyle
from switchboard.domain.channel.facts import Fault
from switchboard.domain.conversation.failures import (
    ALL_MODELS_FAILED,
    HANDLING,
    PRIMARY_MODEL_FAILED,
    FailureKind,
)
from switchboard.resources.agent import Agent, ServedModel

MAX_REMEMBERED_MODELS = 4096
MAX_RETRY_AFTER = 600
"""A model is checked again after this many seconds, even if its server has asked for longer."""


@dataclass(frozen=True)
class Outage:
    """Why a model is passed over."""

    cause: str
    since: float
    retry_after: float


@dataclass
class ModelState:
    """What this replica knows about one model of one Agent."""

    style: ReasoningStyle

    max_completion_tokens: bool
    """Whether the limit on output goes by this name. Some servers ignore it without an error, while
    those that do not know `max_tokens` say so. The older name is therefore tried first."""

    outage: Outage | None = None

    def note_failure(self, failure: AgentFailed) -> None:
        fault = failures.fault_of(failure)
        wait = min(failure.retry_after or 0, MAX_RETRY_AFTER)
        self.outage = Outage(fault.message if fault else str(failure), time.monotonic(), wait)


@dataclass(frozen=True)
class Candidate:
    """One of the models that may answer an Agent's turn."""

    spec: ServedModel
    state: ModelState

    field: str
    """Where the Agent names the model, such as `spec.model.fallbacks[0]`."""

    place: int
    """0 for the primary model, 1 for the first fallback, and so on."""

    @property
    def label(self) -> str:
        """The model's name in the journal. Two of an Agent's models can have the same `name`."""
        return f"{self.spec.name} (fallback {self.place})" if self.place else self.spec.name


@dataclass(frozen=True)
class ModelChain:
    """An Agent's primary model, followed by its fallbacks."""

    candidates: Sequence[Candidate]
    timeout_seconds: float

    @property
    def silence_seconds(self) -> float:
        """How long a model may send nothing. If all others hang, the last one has two shares."""
        return self.timeout_seconds / (len(self.candidates) + 1)

    @property
    def has_outage(self) -> bool:
        return any(each.state.outage for each in self.candidates)

    def in_order(self) -> list[tuple[Candidate, float | None]]:
        """Returns the models in the order in which to ask them, each with its limit on silence.

        A slow model is not given up for one that is less likely to answer.
        """
        working = [each for each in self.candidates if not each.state.outage]
        ordered = working + [each for each in self.candidates if each.state.outage]
        unlimited = (*working[-1:], ordered[-1])
        return [(it, None if it in unlimited else self.silence_seconds) for it in ordered]

    def due_for_check(self, pause: float) -> list[Candidate]:
        """Returns the models that have last failed at least `pause` seconds ago."""
        now = time.monotonic()
        return [
            each
            for each in self.candidates
            if (outage := each.state.outage)
            and now - outage.since >= max(pause, outage.retry_after)
        ]

    def fault(self) -> Fault | None:
        """Returns what the Agent's status should say while its primary model is passed over."""
        if not self.candidates[0].state.outage:
            return None
        causes = [
            f"{it.field}: {it.state.outage.cause}" for it in self.candidates if it.state.outage
        ]
        if len(causes) == len(self.candidates):
            return Fault(reason=ALL_MODELS_FAILED, message=". ".join(causes))
        message = ". ".join([*causes, "Turns go to a fallback"])
        return Fault(reason=PRIMARY_MODEL_FAILED, message=message)


class ModelChains:
    """Builds each Agent's chain. A model's state lasts until that model's own fields are edited."""

    def __init__(self) -> None:
        self._state = lru_cache(maxsize=MAX_REMEMBERED_MODELS)(_new_state)

    def of(self, agent: Agent) -> ModelChain:
        """Returns the chain, which is empty unless the Agent is a model."""
        candidates: list[Candidate] = []
        for field, spec in endpoints.models_of(agent.spec).items():
            written = spec.model_dump_json(include=set(ServedModel.model_fields))
            state = self._state(spec.base_url is None, agent.key, field, written)
            candidates.append(Candidate(spec, state, field, len(candidates)))
        if len(candidates) == 1:
            candidates[0].state.outage = None  # The Agent's fallbacks may have been removed.
        return ModelChain(candidates, agent.spec.timeout_seconds)


def is_outage(failure: AgentFailed) -> bool:
    """Says whether the failure would also have met any other request to that model."""
    return HANDLING[failure.kind].falls_back or isinstance(failure, SettingRejected)


def moves_on(candidate: Candidate, failure: AgentFailed) -> bool:
    """Says whether the next model is asked.

    A fallback that cannot take the request must not end a turn that the primary could answer later.
    """
    cannot_take = failure.kind in (FailureKind.TOO_LONG, FailureKind.REQUEST_REJECTED)
    return is_outage(failure) or (candidate.place > 0 and cannot_take)


def deciding_failure(by_place: dict[int, AgentFailed]) -> AgentFailed:
    """Returns the failure of a turn that no model has answered.

    The turn is tried again if any of the models may recover, as soon as the first of them allows.
    """
    transient = [failure for _, failure in sorted(by_place.items()) if failure.transient]
    return min(transient, key=lambda it: it.retry_after or 0, default=by_place[0])


def _new_state(is_vendors_own: bool, *_identity: object) -> ModelState:
    # The vendors' own APIs keep reasoning apart from the text.
    style = ReasoningStyle(unmarked=False if is_vendors_own else None)
    return ModelState(style, max_completion_tokens=is_vendors_own)
