"""Asks an Agent's models in turn until one answers, and checks the models that have failed."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.failures import AgentFailed
from switchboard.agents.model.chain import (
    Candidate,
    ModelChain,
    deciding_failure,
    is_outage,
    moves_on,
)
from switchboard.agents.model.completion import Completer
from switchboard.agents.model.errors import OutputLimitRenamed

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")


async def first_answer(
    chain: ModelChain, access: NamespaceAccess, ask: Callable[[Completer], Awaitable[Answer]]
) -> Answer:
    """Returns what `ask` gets from the first model that works.

    `ask` is called again for each further model, so it must go on from where it has failed.
    """
    if len(chain.candidates) == 1:
        return await _ask_one(chain.candidates[0], access, None, ask)
    failed: dict[int, AgentFailed] = {}
    for candidate, silence_seconds in chain.in_order():
        try:
            return await _ask_one(candidate, access, silence_seconds, ask)
        except AgentFailed as failure:
            if not moves_on(candidate, failure):
                failure.fault = chain.fault()
                raise
            logger.warning("%s cannot answer: %s: %s", candidate.field, failure.kind, failure)
            failed[candidate.place] = failure
            if is_outage(failure):
                candidate.state.note_failure(failure)
    deciding = deciding_failure(failed)
    deciding.fault = chain.fault()
    raise deciding


async def check(chain: ModelChain, candidate: Candidate, access: NamespaceAccess) -> None:
    """Greets a model that has failed, which ends its outage if it begins to answer."""
    try:
        await _ask_one(candidate, access, chain.silence_seconds, Completer.greet)
    except AgentFailed as failure:
        candidate.state.note_failure(failure)


async def _ask_one(
    candidate: Candidate,
    access: NamespaceAccess,
    silence_seconds: float | None,
    ask: Callable[[Completer], Awaitable[Answer]],
) -> Answer:
    completer = await Completer.of(candidate, access, silence_seconds)
    try:
        try:
            return await ask(completer)
        except OutputLimitRenamed:
            candidate.state.max_completion_tokens = True
            return await ask(completer)
    except AgentFailed as failure:
        raise await completer.setting_at_fault(failure) or failure from None
