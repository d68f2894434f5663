"""Looks up which groups a person is in, when the dispatcher asks."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from switchboard_adapter.contract.frames import (
    CheckGroups,
    GroupsChecked,
    LookUpMembership,
    MembershipLookedUp,
)
from switchboard_adapter.contract.logs import trace
from switchboard_adapter.contract.membership import Membership
from switchboard_adapter.contract.messages import Message
from switchboard_adapter.runtime.bounded_dict import BoundedDict
from switchboard_adapter.runtime.connection.attempt import Operation
from switchboard_adapter.runtime.failures import Failure, NotSent, SendRefused
from switchboard_adapter.runtime.link.requests import Requests
from switchboard_adapter.runtime.outbound.send_gate import SendGate
from switchboard_adapter.runtime.provider import Memberships
from switchboard_adapter.runtime.settings import RuntimeSettings

MAX_LOOKUPS = 4
"""How many look-ups run at once, so that most of the send gate is left to replies."""

log = logging.getLogger(__name__)

T = TypeVar("T")


class MembershipLookups:
    """Asks the platform until it answers, and reuses each answer for a short time.

    The cache is what keeps a stranger who writes many messages from causing many requests.
    """

    def __init__(
        self,
        send_gate: SendGate,
        requests: Requests,
        settings: RuntimeSettings,
        now: Callable[[], datetime],
        chance: Callable[[], float],
    ) -> None:
        self._send_gate = send_gate
        self._requests = requests
        self._settings = settings
        self._now = now
        self._chance = chance
        self._slots = asyncio.Semaphore(MAX_LOOKUPS)
        self._cache: BoundedDict[str, Membership] = BoundedDict()
        self._faults: dict[str, str] = {}
        self._answering: dict[str | None, asyncio.Task[None]] = {}

    async def look_up(self, address: str, chat: str, groups: Sequence[str]) -> Membership:
        """Returns the person's membership of these groups. It waits out every passing failure."""
        cached = self._cache.get(address)
        if cached and cached.groups.keys() >= set(groups):
            age = (self._now() - cached.checked_at).total_seconds()
            if 0 <= age < self._settings.membership_cache_seconds:
                return cached
        found = await self._until_answered(partial(self._ask, address, chat, groups))
        self._cache[address] = found
        return found

    async def of_senders(
        self, messages: Iterable[Message], groups: Sequence[str]
    ) -> tuple[Membership, ...]:
        """Returns the memberships of as many senders as can be looked up in a short time."""
        chats = {it.sender.addresses[0]: it.chat for it in messages if not it.sender.bot}
        found: list[Membership] = []

        async def add(address: str) -> None:
            found.append(await self.look_up(address, chats[address], groups))

        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.membership_wait_seconds):
                await asyncio.gather(*map(add, reversed(chats)))
        return tuple(found)

    def answer(self, frame: LookUpMembership) -> None:
        """Starts to answer the frame."""
        self._start(frame.address, self._answer(frame))

    def check(self, frame: CheckGroups) -> None:
        """Starts to answer the frame."""
        self._start(None, self._check(frame))

    def drop(self) -> None:
        """Cancels every answer that is under way."""
        for task in self._answering.values():
            task.cancel()

    def _start(self, subject: str | None, answer: Coroutine[Any, Any, None]) -> None:
        """Runs the answer in place of an earlier one about the same subject."""
        if earlier := self._answering.get(subject):
            earlier.cancel()
        self._answering = {key: it for key, it in self._answering.items() if not it.done()}
        self._answering[subject] = asyncio.create_task(answer)

    async def _answer(self, frame: LookUpMembership) -> None:
        found = await self.look_up(frame.address, frame.chat, frame.groups)
        await self._requests.submit(MembershipLookedUp(membership=found))

    async def _check(self, frame: CheckGroups) -> None:
        faults = dict(await self._until_answered(lambda it: it.group_faults(frame.groups)))
        if faults != self._faults:  # A cure must show at once.
            self._faults = faults
            self._cache.clear()
        await self._requests.submit(GroupsChecked(faults=faults))

    async def _ask(
        self, address: str, chat: str, groups: Sequence[str], connection: Memberships
    ) -> Membership:
        checked_at = self._now()
        faults = await connection.group_faults(groups)
        usable = [group for group in groups if group not in faults]
        answers: dict[str, bool | None] = dict.fromkeys(groups)
        try:
            joined = await connection.groups_of(address, chat, usable) if usable else ()
        except SendRefused as refusal:
            log.warning("cannot look up a person's groups: %s", refusal.message)
        else:
            answers |= {group: group in joined for group in usable}
        return Membership(address=address, groups=answers, checked_at=checked_at)

    async def _until_answered(self, ask: Callable[[Memberships], Awaitable[T]]) -> T:
        for retry in itertools.count(1):
            try:
                return await self._try(ask)
            except Failure as failure:
                log.warning("cannot look up groups yet: %s", failure.message)
            except Exception as error:
                log.error("looking up groups met an unexpected %s", trace(error))
            await asyncio.sleep(self._settings.send_backoff.seconds_before(retry, self._chance()))
        raise AssertionError("the retries never run out")

    async def _try(self, ask: Callable[[Memberships], Awaitable[T]]) -> T:
        async with (
            self._slots,
            self._send_gate.admit(Operation.LOOK_UP, wait=True) as attempt,
            attempt.use_connection(Operation.LOOK_UP) as connection,
        ):
            if not isinstance(connection, Memberships):
                raise NotSent("this provider has no methods for that")
            return await ask(connection)
