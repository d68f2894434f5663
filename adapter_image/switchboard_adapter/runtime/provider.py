"""Defines what a provider must supply. The runtime retries, orders, splits and reports.

The module `providers.NAME` has a function `provider(settings, site)` that returns a Provider. A
provider's methods raise the types in `failures` and never retry. The runtime sets their deadlines.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import NoReturn, Protocol, runtime_checkable

from pydantic import JsonValue

from switchboard_adapter.contract.frames import Resume, Subscription
from switchboard_adapter.contract.launch import MAX_WEBHOOK_BYTES
from switchboard_adapter.contract.messages import Arrival, Button, Destination, Message
from switchboard_adapter.contract.notices import AdapterNotices
from switchboard_adapter.text.chunks import Renderer


@dataclass(frozen=True, kw_only=True)
class LoginBudget:
    """Limits how often an account logs in to its platform.

    It is a token bucket whose whole state is one point in time, so that it can travel in a report.
    """

    burst: int
    """The logins that a full budget allows without a wait."""

    seconds_each: float
    """How long it takes to earn one login back."""

    def wait(self, full_at: datetime | None, now: datetime) -> float:
        """Returns the seconds until the next login is allowed."""
        owed = (full_at - now).total_seconds() if full_at else 0
        return max(owed - (self.burst - 1) * self.seconds_each, 0)

    def spend(self, full_at: datetime | None, now: datetime) -> datetime:
        """Returns the time at which the budget will be full again, after a login now."""
        return max(full_at or now, now) + timedelta(seconds=self.seconds_each)


@dataclass(frozen=True, kw_only=True)
class Site:
    """Holds what an adapter is given because its provider's declaration asks for it."""

    webhook_url: str | None = None

    device_dir: Path | None = None
    """A folder for a linked device's keys, which outlives the adapter."""


@dataclass(frozen=True)
class Account:
    """Identifies the bot, app or number that the credentials belong to."""

    id: str

    name: str
    """The name that people know the account by."""

    subscription: Subscription | None = None
    """Set it if the account's events come in a stream that other accounts can share."""


@dataclass(frozen=True)
class Content:
    """Holds what one message on the platform shows."""

    text: str

    markup: bool = False
    """The text is in the platform's markup."""

    buttons: tuple[Button, ...] = ()
    """Only for a provider that declares them. Their labels are plain text of any length."""

    list_label: str = AdapterNotices().open_list
    """The label of the button that opens a list, for a platform that shows `buttons` in one."""

    key: str = ""
    """A value for a platform's nonce: the same for every try at this chunk, up to 25 characters."""

    silent: bool = False
    """The message should notify nobody, if the platform can post it that way."""


@dataclass(frozen=True)
class Preview:
    """Holds the state of a running turn, for a platform's own draft or status line."""

    id: int
    """A positive number that is the same for every preview of one reply."""

    content: Content
    """What a placeholder would show: the reply so far, or else the activity."""

    activity: str
    """What the agent is doing, as plain text."""


class Inbox(Protocol):
    """Takes what a provider receives, and passes it to the dispatcher."""

    resume: Resume
    """Where to catch up from, as it was stored when this attempt claimed the account."""

    def notices(self) -> AdapterNotices:
        """Returns the Channel's present wording of the sentences that a provider writes itself."""

    def alive(self) -> None:
        """Records proof that messages can arrive: a finished poll, a pong or a heartbeat."""

    async def commit(self, messages: Sequence[Arrival], *, cursor: str | None = None) -> None:
        """Stores messages and edits. The platform may be acknowledged only after this returns.

        Commits reach the dispatcher in the order in which they are made. Repeats are harmless. If a
        sender's groups cannot be looked up at once, the runtime holds their messages meanwhile.
        """

    async def move_chat(self, old: str, new: str) -> None:
        """Records that a group has a new id, so that its rules and its history follow it.

        Call it before committing any message of the new chat, and acknowledge the platform only
        once it returns. Repeats are harmless.
        """

    async def follow_up(self, message_id: str, *, refusal: str | None = None) -> None:
        """Records that a message which was sent has arrived, or has failed after all."""

    def emit(self, name: str, data: Mapping[str, JsonValue] | None = None) -> None:
        """Offers an event to the API's stream, which takes only those named `channel:*`.

        It does not wait. A name or data beyond the limits of `Emitted` raises ValueError.
        """

    def webhook_drifted(self, how: str | None) -> None:
        """Says how the platform's registered webhook differs from ours, or None if it matches."""


class Connection(Protocol):
    """Talks to the platform for the length of one attempt."""

    async def identify(self) -> Account:
        """Returns the account that the credentials belong to.

        It must change nothing on the platform, because another Channel may hold the account.
        """

    async def receive(self, inbox: Inbox) -> NoReturn:
        """Receives messages and commits them to the inbox, until it is cancelled.

        It must then end at once. Slow clean-up belongs in `close`.
        """

    async def send(self, to: Destination, content: Content) -> str | None:
        """Posts one message, and returns the platform's id for it if there is one."""

    async def close(self) -> None:
        """Releases whatever the connection holds."""


ShowQr = Callable[[str, float], None]
"""Takes what the QR code holds, and the seconds for which it can be scanned."""


@runtime_checkable
class Linking(Protocol):
    """A Connection whose provider is a `linked_device`. Any method may raise LoggedOut."""

    async def link(self, show: ShowQr) -> None:
        """Links the device to an account. It runs before `identify`.

        It returns at once if the device has its keys. Otherwise it shows one QR code after another
        until a person scans a code, or it raises QrExpired.
        """


@runtime_checkable
class Editing(Protocol):
    """A Connection whose provider declares `edits`. Both methods must be safe to repeat."""

    async def edit(self, to: Destination, message_id: str, content: Content) -> None:
        """Replaces the text and the buttons. It succeeds if the message already shows them."""

    async def remove(self, to: Destination, message_id: str) -> None:
        """Deletes a message. It succeeds if the message is already gone."""


@runtime_checkable
class Typing(Protocol):
    """A Connection whose provider declares `typing`."""

    async def show_typing(self, to: Destination) -> None:
        """Shows in the chat that the bot is typing."""


@runtime_checkable
class Previews(Protocol):
    """A Connection whose provider declares `previews`.

    A preview is not a message. It notifies nobody, and goes when the bot next posts in its chat.
    """

    async def show_preview(self, to: Destination, preview: Preview) -> None:
        """Shows or updates the preview. If the first is refused, a placeholder is posted."""

    async def clear_preview(self, to: Destination) -> None:
        """Takes the preview away, if the platform allows that, because no reply will follow."""


@runtime_checkable
class GroupHistory(Protocol):
    """A Connection whose provider declares `history`."""

    async def earlier_messages(
        self, to: Destination, *, before: str, since: datetime
    ) -> Sequence[Message]:
        """Returns what others wrote before a message, oldest first. It raises as `send` does.

        These are the newest messages of the chat since `since`, and the first and the newest
        messages of the thread, whatever their age: up to `MAX_EARLIER_MESSAGES` of each.
        """


@runtime_checkable
class Memberships(Protocol):
    """A Connection whose provider declares `memberships`. A group is written `platform:kind/id`.

    Both methods raise as `send` does, and are called again after anything but SendRefused.
    """

    async def group_faults(self, groups: Sequence[str]) -> Mapping[str, str]:
        """Returns the cause and the cure for each of the groups that cannot be looked up.

        It runs before each `groups_of`, so it should cache what it needs, for up to 30 seconds.
        """

    async def groups_of(self, address: str, chat: str, groups: Sequence[str]) -> Collection[str]:
        """Returns those of the groups that the person is in now. None of them has a fault.

        `chat` is a chat in which the person has written.
        """


@runtime_checkable
class Menus(Protocol):
    """A Connection whose platform has an API for the bot's menu of commands."""

    async def register_menu(self, notices: AdapterNotices) -> None:
        """Applies `menu_changes` to the menu, and keeps its other entries.

        It runs once beside each `receive`. It raises as `send` does, and a failure is only logged.
        """


@runtime_checkable
class Calls(Protocol):
    """A Connection whose provider declares `calls`. Its `send` speaks, and never dials.

    The id that `send` returns must begin with the id of the phone call on which it spoke.
    """

    async def dial(self, to: Destination) -> None:
        """Phones the person, and returns once they answer.

        It runs before a `send` that names no phone call.
        """

    async def speak_draft(self, to: Destination, content: Content) -> None:
        """Speaks the new part of a reply.

        `content` is the whole reply so far. Neither this method nor `send` repeats what was spoken.
        """


@dataclass(frozen=True, kw_only=True)
class File:
    """Holds a file to send."""

    name: str
    content_type: str

    data: bytes = field(repr=False)
    """Empty for a provider without `uploads`, which is given `url` instead."""

    url: str | None = field(default=None, repr=False)
    key: str = ""


@runtime_checkable
class Files(Protocol):
    """A Connection whose provider declares `files`."""

    def download(self, handle: str) -> AsyncIterator[bytes]:
        """Yields an attachment piece by piece. The caller stops at its size limit.

        It raises as `send` does: SendRefused if the file is gone for good, and NotSent to be tried
        again.
        """

    async def send_file(self, to: Destination, file: File) -> str | None:
        """Posts one file by itself. An image or a voice note is shown as such."""


@dataclass(frozen=True, kw_only=True)
class Call:
    """An HTTP request to the Channel's webhook. Anyone can make such a request."""

    method: str = "POST"

    query: str
    """The query string exactly as it was sent, without the question mark."""

    headers: Mapping[str, str]
    """The request's headers. Names are looked up without regard to case."""

    body: bytes = field(repr=False)

    turned_away: int = 0
    """How many earlier calls were not read because the webhook was too busy."""


class Socket(Protocol):
    """A WebSocket that the platform has opened to the webhook."""

    async def receive(self) -> str | None:
        """Returns the next text, or None once the WebSocket is closed."""

    async def send(self, text: str) -> None:
        """Sends a text, or raises ConnectionError once the WebSocket is closed."""


@dataclass(frozen=True)
class Response:
    """The answer to a webhook call."""

    status: int
    body: str = ""
    content_type: str = "text/plain"

    converse: Callable[[Socket], Awaitable[None]] | None = None
    """Accepts a WebSocket, which stays open until this returns. It may outlive its Connection."""


@runtime_checkable
class Webhooks(Protocol):
    """A Connection whose provider `takes_webhooks`.

    Its `receive` registers the URL and then keeps checking it. These checks are its proof of life.
    """

    async def answer(self, call: Call, inbox: Inbox) -> Response:
        """Answers a webhook call. It must verify the call first, and commit before it answers."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    """Describes a platform to the runtime: how to connect to it, and how to write for it."""

    connection: Callable[[Mapping[str, str]], Connection]
    """Makes a Connection from the Secret's keys, without I/O."""

    renderer: Renderer | None
    """None if the platform takes the agent's Markdown as it is written, in one message."""

    button_renderer: Renderer | None = None
    """The renderer for a text with buttons, if the platform gives such a text less room."""

    silence_seconds: float
    """A connection that gives no proof of life for this long is dropped."""

    close: Callable[[], Awaitable[None]] | None = None
    """Ends whatever the connections share. It is called once, when the adapter ends."""

    login_budget: LoginBudget | None = None
    """Each call of `receive` counts as one login, so `receive` must log in only once."""

    has_previews: Callable[[Destination], bool] = lambda to: False
    """Says whether the methods of `Previews` work in a chat."""

    drafts_per_second: float = 10
    """How many drafts the account may show, in all its chats together."""

    dials: bool = False
    """Whether the Connection has the methods of `Calls`."""

    drain: Callable[[], Awaitable[None]] | None = None
    """Lets phone calls end before the adapter stops. It must leave 10 of the `drain_seconds`."""

    answers_while_reconnecting: bool = False
    """For a platform that repeats no webhook call. While the Channel is Reconnecting, calls go to
    the last Connection that claimed the account, so its `answer` must work after `close`."""

    webhook_methods: tuple[str, ...] = ("POST",)
    webhook_bytes: int = MAX_WEBHOOK_BYTES

    webhook_seconds: float = 10
    """How long a webhook call may be held: a little less than the platform waits for an answer."""
