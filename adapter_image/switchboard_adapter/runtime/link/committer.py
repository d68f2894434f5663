"""Commits messages to the dispatcher, and holds back those that it cannot decide yet.

The dispatcher stores nothing of a sender whose groups it has to know first, since they may be a
stranger. Their messages wait here, and are committed again with the result of the look-up.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from switchboard_adapter.contract.frames import Ack, Received
from switchboard_adapter.contract.membership import Membership
from switchboard_adapter.contract.messages import Arrival, Message
from switchboard_adapter.runtime.link.requests import Requests, frames_for
from switchboard_adapter.runtime.settings import RuntimeSettings

LookUp = Callable[[str, str, Sequence[str]], Awaitable[Membership]]
"""Takes an address, a chat of that person, and the groups to look up."""

log = logging.getLogger(__name__)


@dataclass
class _Held:
    """One sender's waiting messages, oldest first, and the task that commits them."""

    arrivals: list[Arrival]
    task: asyncio.Task[None]


class Committer:
    """Keeps each sender's messages in order, and lets other senders pass those that wait.

    The cursor stays behind a waiting message, so that the next pod fetches that message again.
    """

    def __init__(self, requests: Requests, look_up: LookUp, settings: RuntimeSettings) -> None:
        self._requests = requests
        self._look_up = look_up
        self._settings = settings
        self._account: str | None = None
        self._held: dict[str, _Held] = {}
        self._cursor: str | None = None
        """The newest cursor, while it must not be stored."""

    def use_account(self, account: str) -> None:
        """Drops what another account has received, which this one must not answer."""
        if account != self._account:
            self._account = account
            self.drop()

    async def commit(self, arrivals: Sequence[Arrival], cursor: str | None) -> None:
        """Returns once the messages are stored, or have waited longer than a look-up takes."""
        while sum(len(it.arrivals) for it in self._held.values()) >= self._settings.max_held:
            await asyncio.wait(self._tasks(), return_when=asyncio.FIRST_COMPLETED)
        passing: list[Arrival] = []
        for arrival in arrivals:
            held = self._held.get(_sender(arrival))
            (held.arrivals if held else passing).append(arrival)
        if self._held:
            self._cursor, cursor = cursor or self._cursor, None
        else:
            self._cursor = None
        frames = frames_for(passing, cursor)
        acks = await asyncio.gather(*map(self._requests.submit, frames))
        if any(ack.undecided for ack in acks):
            self._cursor = cursor or self._cursor
        if started := [
            task for pair in zip(frames, acks, strict=True) for task in self._hold(*pair)
        ]:
            await asyncio.wait(started, timeout=self._settings.membership_wait_seconds)

    async def settled(self) -> None:
        """Waits until no message is held."""
        while self._held:
            await asyncio.wait(self._tasks())

    def drop(self) -> None:
        """Forgets every held message, and the cursor that would pass them."""
        for task in self._tasks():
            task.cancel()
        self._held, self._cursor = {}, None

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [held.task for held in self._held.values()]

    def _hold(self, frame: Received, ack: Ack) -> list[asyncio.Task[None]]:
        """Holds what the Ack leaves undecided, and returns the tasks that it has started."""
        started = []
        arrivals: list[Arrival] = [*frame.messages, *frame.edits]
        for arrival in arrivals:
            if (address := _sender(arrival)) not in (ack.undecided or ()):
                continue
            if address not in self._held:
                started.append(asyncio.create_task(self._release(address, ack.groups or ())))
                self._held[address] = _Held([], started[-1])
            self._held[address].arrivals.append(arrival)
        return started

    async def _release(self, address: str, groups: Sequence[str]) -> None:
        arrivals = self._held[address].arrivals
        try:
            async with asyncio.timeout(self._settings.hold_seconds):
                await self._commit_with_membership(address, arrivals, groups)
        except TimeoutError:
            log.error("dropped %d messages, whose sender could not be looked up", len(arrivals))
        del self._held[address]
        if not self._held and (cursor := self._cursor):
            self._cursor = None
            await self._requests.submit(Received(messages=(), cursor=cursor))

    async def _commit_with_membership(
        self, address: str, arrivals: list[Arrival], groups: Sequence[str]
    ) -> None:
        while arrivals:
            membership = await self._look_up(address, _message(arrivals[-1]).chat, groups)
            frame = frames_for(arrivals, None)[0]
            ack = await self._requests.submit(
                frame.model_copy(update={"memberships": (membership,)})
            )
            if ack.undecided:  # The rules have changed meanwhile, or the answer has grown old.
                groups = ack.groups or ()
                await asyncio.sleep(self._settings.membership_wait_seconds)
            else:
                del arrivals[: len(frame.messages) + len(frame.edits)]


def _message(arrival: Arrival) -> Message:
    return arrival if isinstance(arrival, Message) else arrival.message


def _sender(arrival: Arrival) -> str:
    return _message(arrival).sender.addresses[0]
