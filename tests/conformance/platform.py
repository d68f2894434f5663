"""A driver: one platform's emulator behind verbs that hold on every platform.

Every subclass of `Platform` in a module of `platforms/` runs the whole suite. A method that is not
abstract is called only where what its docstring names holds, so leave it out elsewhere.

No verb waits for the adapter, which may be down. The suite reads only what a person would see.
"""

from abc import ABC, abstractmethod
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from switchboard_adapter.contract.platforms import DECLARATIONS


@dataclass(frozen=True)
class Person:
    name: str
    address: str
    native: Any = field(default=None, compare=False, repr=False)  # The emulator's own object.


@dataclass(frozen=True)
class Upload:
    """A file, going either way."""

    name: str
    content_type: str
    data: bytes = field(repr=False)
    voice: bool = False  # Recorded as a voice note.


@dataclass(frozen=True, kw_only=True)
class Shown:
    """One of the bot's messages, as it stands now."""

    id: str

    text: str
    """As people read it: no markup or escapes, and a labelled link as `label (target)`."""

    buttons: tuple[str, ...] = ()  # Their labels.
    files: tuple[Upload, ...] = ()
    edits: int = 0
    silent: bool = False  # It was posted without a notification.

    notified: tuple[str, ...] = ()
    """Each mention that would ring somebody, in any version of it, its labels included."""

    native: Any = field(default=None, compare=False, repr=False)


class Chat(ABC):
    """A direct chat, a group or a thread. `sender` is left out in a direct chat."""

    @property
    @abstractmethod
    def shown(self) -> list[Shown]:
        """The bot's messages that are not deleted, oldest first.

        A group's include those that the bot put in a thread beneath a message of the group.
        """

    @abstractmethod
    async def write(self, text, *, sender=None, mention=False, quote: Shown | None = None) -> Any:
        """Types `text`, which is escaped and linked as the platform's own client would do it.

        `mention` (groups) puts the bot's name first. `quote` (quotes) replies to that message.
        Returns whatever `Platform.redeliver` needs.
        """

    async def edit(self, written: Any, text: str) -> None:
        """With `reports_edits`, in a direct chat: changes what `write` returned."""
        raise NotImplementedError

    async def forward(self, text, *, author: Person) -> None:
        """With `forwards`, in a direct chat: passes on what `author` wrote, with no comment."""
        raise NotImplementedError

    async def send_files(self, *files: Upload, caption="") -> None:
        """With `files`, in a direct chat. Several files are one album."""
        raise NotImplementedError

    @abstractmethod
    async def refuse(self) -> None:
        """From now on the platform refuses for good to send here: blocked, archived, opted out."""

    async def press(self, message: Shown, label: str, *, sender=None) -> None:
        """With `buttons`."""
        raise NotImplementedError

    async def choose(self, name: str, *, sender=None) -> None:
        """With `has_menu`: picks a command from the platform's menu. `name` has no slash."""
        raise NotImplementedError

    @property
    def typing(self) -> int:
        """With `typing`: how often the bot has shown it here."""
        raise NotImplementedError

    @property
    def preview(self) -> str | None:
        """With `previews`: the platform's own draft or status line, if one shows."""
        return None

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.shown]


class Platform(AsyncExitStack, ABC):
    """One account on one emulator. Each test gets a new one."""

    provider: ClassVar[str]

    webhooks: ClassVar[bool] = False
    """With these settings the provider takes webhooks. Their URL is on loopback, by plain HTTP."""

    keeps: ClassVar[bool] = True
    """What people write while no adapter receives is handed over later, or can be fetched."""

    acknowledges: ClassVar[bool] = True
    """It keeps a message until the adapter says that it has it, or has a history to fetch."""

    forwards: ClassVar[bool] = False
    """It marks a message that was forwarded."""

    reports_edits: ClassVar[bool] = False
    """It says when a person has edited a message."""

    dates: ClassVar[bool] = True
    """It says when a message was written, as it hands the message over."""

    marks_voice: ClassVar[bool] = True
    """With `files`: it tells a voice note from other audio."""

    splits: ClassVar[bool] = True
    """It limits a message's length, so a long reply cannot be one message."""

    follows_threads: ClassVar[bool] = False
    """Once the bot has spoken in a thread, every message there counts as a reply to it."""

    has_menu: ClassVar[bool] = False
    """It shows people a menu of the bot's commands."""

    silences: ClassVar[bool] = False
    """A bot can post a message without a notification."""

    limits_accounts: ClassVar[bool] = True
    """The wait of `rate_limit` is for every chat, and the platform's answer lets a bot know."""

    chosen_keys: ClassVar[tuple[str, ...]] = ()
    """Keys of the Secret whose value the user makes up, so that none is wrong."""

    mentions: ClassVar[tuple[str, ...]] = ()
    """Texts that would ring somebody if a bot sent them as they are."""

    timings: ClassVar[Any] = None
    """The provider's `Timings` for every test, if it has any.

    With them a healthy connection gives proof of life about twice a second, and checks its
    webhook's registration as often, so that the suite can shorten `silence_seconds` to 2.
    """

    @classmethod
    def declaration(cls):
        return DECLARATIONS[cls.provider]

    @classmethod
    def can(cls, ability: str) -> bool:
        """What the provider declares, a flag above, or an optional method below."""
        sources = (cls.declaration().abilities, cls.declaration(), cls)
        found = next(getattr(each, ability) for each in sources if hasattr(each, ability))
        return found is not getattr(Platform, ability) if callable(found) else bool(found)

    @abstractmethod
    async def start(self) -> None:
        """Starts the emulator, with `self.enter_async_context`, and makes the account.

        A linked device is linked already.
        """

    @property
    @abstractmethod
    def settings(self) -> dict:
        """The provider's block of the Channel's spec."""

    @property
    @abstractmethod
    def secret(self) -> dict[str, str]:
        """The Secret's keys, as last issued."""

    @property
    def credentials(self) -> list[str]:
        """What must never show anywhere. Leave out a key that only names the account."""
        return list(self.secret.values())

    # People and places

    @abstractmethod
    def person(self, name: str, *, bot=False) -> Person:
        """Somebody new, who has never written. `name` fills every name that they can choose."""

    def other_address(self, person: Person) -> str:
        """If it gives a second address with their messages, such as a number beside an id."""
        raise NotImplementedError

    @abstractmethod
    def direct(self, person: Person) -> Chat:
        """Their chat with the bot. Asking for it opens nothing that the bot would have to open."""

    def group(self) -> Chat:
        """With `groups`: a new one, in which the bot hears everything and anybody may write."""
        raise NotImplementedError

    async def threads(self, starter: Person) -> tuple[Chat, Chat]:
        """With `groups`: two threads of one new group."""
        raise NotImplementedError

    def organisation(self) -> str:
        """With `memberships`: the name of the widest group, such as a workspace, in a rule."""
        raise NotImplementedError

    def missing_group(self) -> str:
        """With `memberships`: a well-formed name of a group that the bot cannot look up."""
        raise NotImplementedError

    def set_member(self, person: Person, is_member: bool) -> None:
        """With `memberships`: puts them in `organisation`, or leaves them only able to write."""
        raise NotImplementedError

    def outsiders(self) -> dict[str, Person]:
        """With `memberships`: a new person of each kind that can write but is no member."""
        raise NotImplementedError

    def fail_lookups(self, *, rate_limit: int | None = None) -> None:
        """With `memberships`: fails them until `recover`, or else answers one with a 429."""
        raise NotImplementedError

    @property
    def lookups(self) -> int:
        """With `memberships`: how many requests it has had that only a look-up makes."""
        raise NotImplementedError

    # What the platform knows

    @property
    @abstractmethod
    def unacknowledged(self) -> int:
        """How many events it has yet to hand over, or to have acknowledged if it takes that."""

    @property
    @abstractmethod
    def rejected(self) -> list:
        """The calls that it refused or cut as malformed or too long, with no fault asking it to."""

    @property
    @abstractmethod
    def early_calls(self) -> list:
        """The sends, edits and typing that came while `rate_limit` had asked for a wait."""

    @property
    @abstractmethod
    def downloads(self) -> int:
        """How many requests it has had for people's files, or for where to find them."""

    def menu(self) -> dict[str, str]:
        """If an API sets the menu: the description of each command. A test may change the dict."""
        raise NotImplementedError

    async def refuse_menu(self) -> None:
        """With `menu`: refuses every change to it."""
        raise NotImplementedError

    # What the platform does

    @abstractmethod
    async def redeliver(self, written: Any) -> None:
        """Hands over again what `Chat.write` returned, once in each way that the platform can."""

    async def give_up(self) -> None:
        """If it repeats events only for a while, and has a history: that while is now over."""
        raise NotImplementedError

    async def echo(self, message: Shown) -> None:
        """If it ever does so: hands the bot its own message, as an event."""
        raise NotImplementedError

    async def revoke(self) -> None:
        """If it issues credentials: rejects them from now on, and ends what uses them."""
        raise NotImplementedError

    async def rotate(self) -> None:
        """With `revoke`: also puts new ones for the same account in `secret`."""
        raise NotImplementedError

    @abstractmethod
    async def rate_limit(self, seconds: int) -> None:
        """Answers the next send with a wait of that long."""

    async def limit_chat(self, seconds: int) -> None:
        """If it limits single chats: as `rate_limit`, but other chats need not wait."""
        raise NotImplementedError

    async def limit_drafts(self, seconds: int) -> None:
        """With `edits`, if it can be staged: answers the next edit or preview with a wait."""
        raise NotImplementedError

    @abstractmethod
    async def fail_sends(self, *, after=0) -> None:
        """Lets `after` sends pass, and answers the next one with a server error, to no effect."""

    async def reject_markup(self) -> None:
        """If it ever refuses markup: refuses the next message that has any."""
        raise NotImplementedError

    async def hold_downloads(self) -> None:
        """With `files`: until `recover`, a request for one counts in `downloads` and then waits."""
        raise NotImplementedError

    async def go_silent(self) -> None:
        """With `go_down`: until `recover`, no event and no proof of life. Sends work."""
        raise NotImplementedError

    async def go_down(self) -> None:
        """If the adapter connects to it: until `recover`, ends connections and fails every call.

        People can still write.
        """
        raise NotImplementedError

    async def recover(self) -> None:
        """With `go_down`."""
        raise NotImplementedError

    # With `linked_device`

    async def log_out(self) -> None:
        """The account's owner removes the device, on their phone."""
        raise NotImplementedError

    async def scan(self, qr: str) -> None:
        """The owner scans it. Anything but a code that is still waiting fails the test."""
        raise NotImplementedError

    async def expire_qr(self) -> None:
        """The platform stops waiting for a scan."""
        raise NotImplementedError

    async def write_as_owner(self, text: str, *, to: Person | None = None) -> Chat:
        """From the account's own phone: to somebody else, or else as a note to self."""
        raise NotImplementedError

    # With `webhooks`

    webhook_url: str
    """What a person would copy from the Channel's status, where the adapter cannot register it."""

    @property
    def registered_url(self) -> str | None:
        raise NotImplementedError

    async def register(self, url: str) -> None:
        """If that can be seen: somebody else points the webhook at `url`, which is never called."""
        raise NotImplementedError

    async def call_webhook(
        self, sender: Person, text: str, proof: Literal["valid", "missing", "forged", "altered"]
    ) -> int:
        """Posts a direct message once, keeping no record of it, and returns the HTTP status.

        `forged` is made with another key. `altered` is a valid call whose body was then changed
        or, where the proof does not cover the body, whose proof has lost its last character.
        """
        raise NotImplementedError
