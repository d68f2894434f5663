"""Notices a model that hangs, while there is still time to ask the next one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from switchboard.agents.failures import unavailable


class SilenceLimit:
    """Fails a request whose model sends nothing for `seconds`. With None, there is no limit."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._timeout: asyncio.Timeout | None = None

    @asynccontextmanager
    async def applying(self) -> AsyncIterator[None]:
        """Surrounds a request. The clock does not run until `restart` is called."""
        timeout = self._timeout = asyncio.timeout(None)
        try:
            async with timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise unavailable(f"the model sent nothing for {self._seconds:.3g} s") from None
        finally:
            self._timeout = None

    def restart(self) -> None:
        self._end_at(self._seconds and asyncio.get_running_loop().time() + self._seconds)

    def stop(self) -> None:
        self._end_at(None)

    def _end_at(self, deadline: float | None) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(deadline)
