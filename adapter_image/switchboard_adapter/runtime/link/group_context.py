"""Fetches a group's earlier messages when the dispatcher asks for them."""

import asyncio
import logging
from collections.abc import Sequence

from switchboard_adapter.contract.frames import (
    MAX_EARLIER_TEXT_LENGTH,
    ContextFetched,
    FetchContext,
)
from switchboard_adapter.contract.logs import trace
from switchboard_adapter.contract.messages import Message
from switchboard_adapter.runtime.connection.attempt import Operation
from switchboard_adapter.runtime.failures import Failure, NotSent, RateLimited, SendRefused
from switchboard_adapter.runtime.link.memberships import MembershipLookups
from switchboard_adapter.runtime.link.requests import Requests
from switchboard_adapter.runtime.outbound.send_gate import SendGate
from switchboard_adapter.runtime.provider import Connection, GroupHistory
from switchboard_adapter.runtime.settings import RuntimeSettings

MAX_FETCHES = 4
"""How many fetches run at once, so that most of the send gate is left to replies."""

log = logging.getLogger(__name__)


class ContextFetches:
    """Runs one task for each fetch. A person waits for it, so it is tried only once."""

    def __init__(
        self,
        send_gate: SendGate,
        requests: Requests,
        lookups: MembershipLookups,
        settings: RuntimeSettings,
    ) -> None:
        self._send_gate = send_gate
        self._requests = requests
        self._lookups = lookups
        self._settings = settings
        self._active: dict[int, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(MAX_FETCHES)
        self._paused_until = 0.0

    def fetch(self, fetch: FetchContext) -> None:
        """Starts the fetch, unless it is already running."""
        if fetch.id not in self._active:
            self._active[fetch.id] = asyncio.create_task(self._run(fetch))

    def drop(self) -> None:
        """Cancels every fetch."""
        for task in self._active.values():
            task.cancel()
        self._active.clear()

    async def _run(self, fetch: FetchContext) -> None:
        answer = ContextFetched(id=fetch.id, failed=True)
        try:
            found = await self._fetch_in_time(fetch)
            answer = ContextFetched(
                id=fetch.id,
                messages=tuple(map(_shortened, found)),
                memberships=await self._lookups.of_senders(found, fetch.groups)
                if fetch.groups
                else (),
            )
        except Failure as failure:
            log.warning("cannot fetch a group's earlier messages: %s", failure.message)
        except Exception as error:
            log.error("fetching a group's earlier messages met an unexpected %s", trace(error))
        await self._requests.submit(answer)
        del self._active[fetch.id]

    async def _fetch_in_time(self, fetch: FetchContext) -> Sequence[Message]:
        seconds = self._settings.group_context_seconds
        try:
            async with (
                asyncio.timeout(seconds),
                self._slots,
                self._send_gate.admit(Operation.READ_HISTORY, wait=True) as attempt,
                attempt.use_connection(Operation.READ_HISTORY) as connection,
            ):
                return await self._read(connection, fetch)
        except TimeoutError:
            raise NotSent(f"no answer within {seconds:g} s") from None

    async def _read(self, connection: Connection, fetch: FetchContext) -> Sequence[Message]:
        """Reads the messages. A rate limit on reading holds back other fetches, but no reply."""
        if not isinstance(connection, GroupHistory):
            raise SendRefused("this platform has no history")
        clock = asyncio.get_running_loop().time
        if clock() < self._paused_until:
            raise NotSent("the platform has asked for a pause")
        try:
            return await connection.earlier_messages(
                fetch.to, before=fetch.before, since=fetch.since
            )
        except RateLimited as limit:
            self._paused_until = clock() + limit.retry_after
            raise NotSent(limit.message) from None


def _shortened(message: Message) -> Message:
    """Drops what context does not use. One extra character shows that the text was too long."""
    text = message.text[: MAX_EARLIER_TEXT_LENGTH + 1]
    return message.model_copy(update={"text": text, "quote": None, "attachments": ()})
