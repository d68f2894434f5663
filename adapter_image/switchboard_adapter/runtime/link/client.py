"""Keeps a link to a dispatcher, and dials again whenever the link is lost."""

import asyncio
import logging
import uuid
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import NoReturn, Protocol

from pydantic import ValidationError

from switchboard_adapter.contract.frames import (
    DISPATCHER_FRAME,
    Ack,
    Dismissal,
    DispatcherFrame,
    Hello,
    Welcome,
)
from switchboard_adapter.contract.validation import explain_invalid
from switchboard_adapter.runtime.link.requests import Requests
from switchboard_adapter.runtime.link.websocket import Wire, WireDown
from switchboard_adapter.runtime.metrics import AdapterMetrics
from switchboard_adapter.runtime.settings import RuntimeSettings

Dialer = Callable[[], AbstractAsyncContextManager[Wire]]

log = logging.getLogger(__name__)


class LinkListener(Protocol):
    """Acts on what happens on the link."""

    def welcome(self, welcome: Welcome) -> None:
        """Handles the first frame of a new link."""

    def handle_frame(self, frame: DispatcherFrame) -> None:
        """Handles any later frame, except an Ack."""

    def link_lost(self) -> None:
        """Handles the end of a link."""

    def dismiss(self) -> None:
        """Gives up the platform, because the dispatcher has dismissed this adapter."""


class Link:
    """Writes the adapter's requests to a dispatcher, and passes its frames to the listener."""

    def __init__(
        self,
        *,
        dial: Dialer,
        revision: str,
        requests: Requests,
        listener: LinkListener,
        metrics: AdapterMetrics,
        settings: RuntimeSettings,
        chance: Callable[[], float],
    ) -> None:
        self._dial = dial
        self._hello = _new_hello(revision)
        self._requests = requests
        self._listener = listener
        self._metrics = metrics
        self._settings = settings
        self._chance = chance
        self._redials = 0
        self._lost_at: float | None = None
        self._last_cause: str | None = None

    def ready(self) -> bool:
        """Says whether a report was acknowledged, and the link has worked recently."""
        # A dispatcher whose disk is full welcomes every link, and commits nothing.
        for since in (self._lost_at, self._requests.waiting_since()):
            if since is not None and _clock() - since >= self._settings.unready_after_seconds:
                return False
        return self._requests.has_reported

    async def run(self) -> NoReturn:
        """Dials, serves the link until it breaks, and dials again."""
        while True:
            try:
                async with self._dial() as wire:
                    await self._serve(wire, await self._handshake(wire))
            except WireDown as down:
                await asyncio.sleep(self._recover(down))

    async def _handshake(self, wire: Wire) -> Welcome:
        with suppress(WireDown):  # The reading side learns why, and that may be a dismissal.
            await wire.send(self._hello.model_dump_json())
        seconds = self._settings.welcome_seconds
        try:
            async with asyncio.timeout(seconds):
                while not isinstance(frame := await _read(wire), Welcome):
                    log.warning("ignored a frame that came before the Welcome")
                return frame
        except TimeoutError:
            raise WireDown(f"no Welcome came within {seconds:g} s") from None

    async def _serve(self, wire: Wire, welcome: Welcome) -> NoReturn:
        """Reads and writes frames until the link breaks."""
        log.info("linked to a dispatcher")
        began, self._lost_at, self._last_cause = _clock(), None, None
        self._metrics.linked.set(1)
        # The listener goes first, so that what it withdraws is not sent again.
        self._listener.welcome(welcome)
        self._requests.rewind()
        writer = asyncio.create_task(self._write(wire))
        try:
            while True:
                if isinstance(frame := await _read(wire), Ack):
                    self._requests.acknowledge(frame)
                else:
                    self._listener.handle_frame(frame)
        finally:
            writer.cancel()
            self._requests.pause()
            self._listener.link_lost()
            self._metrics.linked.set(0)
            self._lost_at = _clock()
            if self._lost_at - began >= self._settings.link_stable_seconds:
                self._redials = 0

    async def _write(self, wire: Wire) -> None:
        with suppress(WireDown):  # As in `_handshake`.
            while True:
                request = await self._requests.next_to_send()
                await wire.send(request.model_dump_json(exclude_none=True))

    def _recover(self, down: WireDown) -> float:
        """Acts on the loss of a link, and returns the wait before the next dial."""
        dismissal = next((code for code in Dismissal if code == down.close_code), None)
        cause = f"dismissed as {dismissal.name}" if dismissal else str(down)
        if cause != self._last_cause:
            log.warning("no link: %s", cause)
        self._last_cause = cause
        if dismissal is None:
            self._redials += 1
            return self._settings.redial_backoff.seconds_before(self._redials, self._chance())
        self._listener.dismiss()
        self._requests.drop()
        # A new process id tells the dispatcher that the adapter has dropped all its work.
        self._hello = _new_hello(self._hello.revision)
        return self._settings.redial_dismissed_seconds


def _new_hello(revision: str) -> Hello:
    return Hello(process=uuid.uuid4().hex, revision=revision, memberships=True)


async def _read(wire: Wire) -> DispatcherFrame:
    while True:
        try:
            return DISPATCHER_FRAME.validate_json(await wire.receive())
        except ValidationError as error:
            # A newer dispatcher may know more frames. The error's text would quote the frame.
            kind = error.errors()[0]["type"]
            level = logging.DEBUG if kind == "union_tag_invalid" else logging.WARNING
            cause = explain_invalid(error, "the frame")
            log.log(level, "ignored a frame that this adapter cannot read: %s", cause)


def _clock() -> float:
    return asyncio.get_running_loop().time()
