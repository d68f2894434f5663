"""Runs one attempt to connect: links the device, identifies and claims the account, receives."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from enum import Enum, auto
from typing import NoReturn

from switchboard_adapter.contract.frames import Claim, Followup, Received, Resume
from switchboard_adapter.contract.logs import trace
from switchboard_adapter.contract.messages import Arrival, ChatMove, Message
from switchboard_adapter.contract.notices import AdapterNotices
from switchboard_adapter.contract.report import Reason
from switchboard_adapter.runtime.attention import Attention
from switchboard_adapter.runtime.connection.state import (
    ClaimGranted,
    ClaimRefused,
    ConnectionBroke,
    ConnectionPlan,
    ConnectionStable,
    Event,
    Linked,
    LivenessProved,
    QrShown,
    QrUnscanned,
    WebhookDrifted,
)
from switchboard_adapter.runtime.failures import (
    ConnectionLost,
    Failure,
    OutcomeUnknown,
    QrExpired,
    RateLimited,
    SendRefused,
)
from switchboard_adapter.runtime.link.committer import Committer
from switchboard_adapter.runtime.link.requests import Emitter, Requests
from switchboard_adapter.runtime.metrics import AdapterMetrics
from switchboard_adapter.runtime.provider import (
    Account,
    Call,
    Calls,
    Connection,
    Editing,
    Files,
    Linking,
    Menus,
    Previews,
    Provider,
    Response,
    Typing,
    Webhooks,
)
from switchboard_adapter.runtime.settings import RuntimeSettings

log = logging.getLogger(__name__)


class Operation(Enum):
    """The kinds of request that the runtime makes to a platform."""

    POST = auto()
    """Posts a message. A repeat shows the message twice."""

    EDIT = auto()
    """Edits a message. A repeat is harmless."""

    REMOVE = auto()
    """Removes a message. A repeat is harmless."""

    INDICATE = auto()
    """Shows typing or a preview, or speaks a draft. A repeat is harmless."""

    UPLOAD = auto()
    """Posts a file. A repeat shows the file twice."""

    DOWNLOAD = auto()
    """Fetches an attachment."""

    READ_HISTORY = auto()
    """Fetches the earlier messages of a group."""

    LOOK_UP = auto()
    """Asks which groups a person is in."""

    DIAL = auto()
    """Starts a phone call. A repeat rings twice."""


IDEMPOTENT = (Operation.EDIT, Operation.REMOVE, Operation.INDICATE)


class Attempt:
    """Owns one Connection, from its creation until it is closed.

    It is the provider's Inbox. Sends, downloads and webhook calls also reach the Connection through
    it.
    """

    def __init__(
        self,
        plan: ConnectionPlan,
        provider: Provider,
        requests: Requests,
        committer: Committer,
        metrics: AdapterMetrics,
        settings: RuntimeSettings,
        notices: Callable[[], AdapterNotices],
        attention: Attention,
        on_event: Callable[[Event], None],
    ) -> None:
        self._plan = plan
        self._provider = provider
        self._requests = requests
        self._committer = committer
        self._metrics = metrics
        self._settings = settings
        self._attention = attention
        self._on_event = on_event
        self.notices = notices
        self.resume = Resume()
        self.emit = Emitter(requests).emit
        self._connection: Connection | None = None
        self._watchdog: asyncio.Timeout | None = None
        self._stable_timer: asyncio.TimerHandle | None = None
        self._registering: asyncio.Task[None] | None = None
        self._commits = 0
        self._sends: set[asyncio.Future[None]] = set()
        self._downloads_and_dials: set[asyncio.Future[None]] = set()
        self._webhook_calls: set[asyncio.Future[None]] = set()

    async def run(self) -> None:
        """Connects and receives until that fails, and reports each step as an event."""
        await asyncio.sleep(self._plan.delay)
        try:
            self._connection = self._provider.connection(self._plan.credentials.values)
            if isinstance(self._connection, Linking):
                await self._link_device(self._connection)
            await self._claim_account(await self._identify(self._connection))
            if isinstance(self._connection, Menus):
                self._registering = asyncio.create_task(self._register_menu(self._connection))
            await self._receive(self._connection)
        except QrExpired:
            self._on_event(QrUnscanned())
        except ConnectionLost as failure:
            self._on_event(ConnectionBroke(failure))
        except Exception as error:
            log.error("the attempt met an unexpected %s", trace(error))
            message = f"unexpected {type(error).__name__}; the adapter's log shows where"
            self._on_event(ConnectionBroke(ConnectionLost(Reason.ADAPTER_ERROR, message)))
        finally:
            self._watchdog = None
            if self._stable_timer:
                self._stable_timer.cancel()
            if self._registering:
                self._registering.cancel()

    async def close(self) -> None:
        """Closes the connection once it is not in use. An interrupted send could show twice."""
        if uses := self._sends | self._downloads_and_dials | self._webhook_calls:
            await asyncio.wait(uses)
        try:
            async with asyncio.timeout(self._settings.connection_close_seconds):
                if self._connection:
                    await self._connection.close()
        except Exception as error:
            log.warning("abandoned a connection that would not close: %s", type(error).__name__)

    def alive(self) -> None:
        """Resets the watchdog. The first proof of life makes the Channel connected."""
        if self._watchdog is None:
            return
        self._reset_watchdog()
        if self._stable_timer is None:
            self._stable_timer = asyncio.get_running_loop().call_later(
                self._settings.connection_stable_seconds, self._on_event, ConnectionStable()
            )
            self._on_event(LivenessProved())

    async def follow_up(self, message_id: str, *, refusal: str | None = None) -> None:
        """Tells the dispatcher what became of a message that the platform had accepted."""
        # The follow-up may have overtaken the answer to its send, and so that send's receipt.
        if self._sends:
            await asyncio.wait(self._sends)
        await self._requests.submit(Followup(message_id=message_id, refusal=refusal))

    def webhook_drifted(self, how: str | None) -> None:
        self._on_event(WebhookDrifted(how))

    async def commit(self, messages: Sequence[Arrival], *, cursor: str | None = None) -> None:
        """Sends messages and edits to the dispatcher, and returns once they are stored."""
        self._attention.note_messages(each for each in messages if isinstance(each, Message))
        with self._committing():
            await self._committer.commit(messages, cursor)
        self._metrics.received.inc(sum(isinstance(each, Message) for each in messages))

    async def move_chat(self, old: str, new: str) -> None:
        with self._committing():
            await self._requests.submit(Received(messages=(), moves=(ChatMove(old=old, new=new),)))

    @asynccontextmanager
    async def use_connection(self, operation: Operation) -> AsyncIterator[Connection]:
        """Yields the connection for one operation, and raises OutcomeUnknown at its deadline."""
        assert self._connection is not None
        quick = operation in (Operation.POST, Operation.LOOK_UP) or operation in IDEMPOTENT
        seconds = self._settings.send_seconds if quick else self._settings.transfer_seconds
        sends = quick or operation is Operation.UPLOAD
        try:
            with self._in_use(self._sends if sends else self._downloads_and_dials):
                async with asyncio.timeout(seconds):
                    yield self._connection
        except TimeoutError:
            raise OutcomeUnknown(f"no answer within {seconds:g} s") from None

    async def answer(self, call: Call) -> Response:
        """Passes a webhook call to the connection."""
        assert isinstance(self._connection, Webhooks)
        with self._in_use(self._webhook_calls):
            return await self._connection.answer(call, self)

    @contextmanager
    def _committing(self) -> Iterator[None]:
        self._commits += 1
        self._reset_watchdog()
        try:
            yield
        finally:
            self._commits -= 1
            self._reset_watchdog()

    @contextmanager
    def _in_use(self, uses: set[asyncio.Future[None]]) -> Iterator[None]:
        """Keeps the connection open during the block, and ends the attempt if it turns out lost."""
        finished = asyncio.get_running_loop().create_future()
        uses.add(finished)
        try:
            yield
        except ConnectionLost as failure:
            if not isinstance(failure, RateLimited):
                self._on_event(ConnectionBroke(failure))
            raise
        finally:
            uses.remove(finished)
            finished.set_result(None)

    async def _link_device(self, connection: Linking) -> None:
        shown, timeout = False, self._settings.qr_seconds

        def show(content: str, seconds: float) -> None:
            nonlocal shown
            shown = True
            deadline.reschedule(asyncio.get_running_loop().time() + seconds + timeout)
            self._on_event(QrShown(content, seconds))

        try:
            async with asyncio.timeout(timeout) as deadline:
                await connection.link(show)
        except TimeoutError:
            if shown:
                raise QrExpired("no new QR code came") from None
            message = f"the platform gave no QR code within {timeout:g} s"
            raise ConnectionLost(Reason.PROVIDER_UNREACHABLE, message) from None
        self._on_event(Linked())

    async def _identify(self, connection: Connection) -> Account:
        seconds = self._settings.identify_seconds
        try:
            async with asyncio.timeout(seconds):
                return await connection.identify()
        except TimeoutError:
            message = f"the platform did not answer within {seconds:g} s"
            raise ConnectionLost(Reason.PROVIDER_UNREACHABLE, message) from None

    async def _claim_account(self, account: Account) -> None:
        """Asks the dispatcher for the sole use of the account, until that is granted."""
        self._committer.use_account(account.id)
        digest = self._plan.credentials.login_digest
        claim = Claim(
            account=account.id,
            name=account.name,
            credentials=digest,
            subscription=account.subscription,
        )
        while (ack := await self._requests.submit(claim)).refusal is not None:
            self._on_event(ClaimRefused(ack.refusal))
            await asyncio.sleep(self._settings.account_claim_retry_seconds)
        self.resume = ack.resume or Resume()
        self._on_event(ClaimGranted(account.id))

    async def _register_menu(self, connection: Menus) -> None:
        """Registers the commands. They can be typed anyway, so no failure ends the attempt."""
        try:
            async with asyncio.timeout(self._settings.menu_seconds):
                await connection.register_menu(self.notices())
        except Exception as error:
            cause = error.message if isinstance(error, Failure) else type(error).__name__
            log.warning("could not register the menu of commands: %s", cause)

    async def _receive(self, connection: Connection) -> NoReturn:
        seconds = self._provider.silence_seconds
        try:
            async with asyncio.timeout(seconds) as self._watchdog:
                await connection.receive(self)
        except TimeoutError:
            message = f"nothing was heard from the platform for {seconds:g} s"
            raise ConnectionLost(Reason.CONNECTION_SILENT, message) from None

    def _reset_watchdog(self) -> None:
        """Restarts the wait for proof of life.

        The watchdog is paused while a commit waits, because a slow dispatcher is no fault of the
        platform.
        """
        if self._watchdog and not self._watchdog.expired():
            deadline = asyncio.get_running_loop().time() + self._provider.silence_seconds
            self._watchdog.reschedule(None if self._commits else deadline)


def as_editing(connection: Connection) -> Editing:
    """Returns the connection if it can change messages, and raises SendRefused otherwise."""
    if not isinstance(connection, Editing):
        raise SendRefused("this platform cannot change a message")
    return connection


def as_typing(connection: Connection) -> Typing:
    """Returns the connection if it can show typing, and raises SendRefused otherwise."""
    if not isinstance(connection, Typing):
        raise SendRefused("this platform cannot show typing")
    return connection


def as_previews(connection: Connection) -> Previews:
    """Returns the connection if it can show previews, and raises SendRefused otherwise."""
    if not isinstance(connection, Previews):
        raise SendRefused("this platform has no previews")
    return connection


def as_files(connection: Connection) -> Files:
    """Returns the connection if it can carry files, and raises SendRefused otherwise."""
    if not isinstance(connection, Files):
        raise SendRefused("this platform cannot carry files")
    return connection


def as_calls(connection: Connection) -> Calls:
    """Returns the connection if it can make phone calls, and raises SendRefused otherwise."""
    if not isinstance(connection, Calls):
        raise SendRefused("this platform has no calls")
    return connection
