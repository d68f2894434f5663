"""Describes a provider, so that no other code has to know any provider by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from switchboard_adapter.contract.credentials import OptionalKey
from switchboard_adapter.contract.launch import DRAIN_SECONDS
from switchboard_adapter.contract.membership import GroupKind
from switchboard_adapter.contract.model import Model


@dataclass(frozen=True, kw_only=True)
class Abilities:
    """Says what a provider and its platform can do."""

    buttons: bool = False

    max_buttons: int | None = None
    """The most buttons on one message. A prompt with more options is asked in words."""

    edits: bool = False
    """The bot can change and delete its own messages."""

    previews: bool = False
    """In some chats, the platform's own draft or status line takes the place of a placeholder. It
    expires unless it is renewed."""

    typing: bool = False
    groups: bool = False

    history: bool = False
    """A group's earlier messages can be fetched, so none has to be stored as context."""

    memberships: bool = False
    """The provider can look up whether a person is in a group, such as a workspace or a role."""

    quotes: bool = False
    """A message can say which message it answers."""

    long_replies: bool = True
    """Without this a reply is one message, cut and ended with a link to the rest."""

    files: bool = True
    """The provider carries attachments in both directions."""

    uploads: bool = True
    """Without this the platform fetches a file from a URL that we give it."""

    calls: bool = False
    """People speak and listen. A reply is spoken as it grows, and only on its own phone call."""

    keypad: bool = False
    """People cannot type letters, so a pairing code is digits."""

    reserves_slash: bool = False
    """The platform keeps a message that begins with a slash for its own commands."""

    flags_bots: bool = False
    """The platform says which senders are bots.

    On other platforms, a limit on turns stops two bots that answer each other.
    """

    ordered_ids: bool = False
    """The ids of a chat's messages are decimal numbers that grow with time."""

    forgeable_senders: bool = False
    """Anyone can send a message in another's name, but only the real sender receives the reply."""

    machines: bool = False
    """The senders are programs, so there may be nobody to answer a prompt."""

    @property
    def identifies_people(self) -> bool:
        """Says whether a sender is a person, and their address is known to be theirs."""
        return not self.forgeable_senders and not self.machines

    def shows_buttons(self, count: int) -> bool:
        """Says whether one message can show this many buttons."""
        return self.buttons and (self.max_buttons is None or count <= self.max_buttons)


@dataclass(frozen=True, kw_only=True)
class Sidecar:
    """A program beside the adapter, on the pod's loopback, that holds the device's keys."""

    name: str
    """The container's name, which is also its key among the installation's sidecar images."""

    args: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """Holds what the operator and the dispatcher need to know about a provider."""

    title: str
    """The platform's name, for people and agents."""

    name: str
    """The value of `spec.provider`."""

    settings: type[Model]

    abilities: Abilities

    secret_keys: tuple[str, ...]
    """The keys of the Channel's Secret that its adapter cannot start without."""

    optional_keys: tuple[OptionalKey, ...] = ()

    credential_sources: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Tells a person, for each of `secret_keys`, where to get its value."""

    credentials_url: str | None = None
    """The platform's page on which a person gets the credentials."""

    takes_webhooks: Callable[[Any], bool] = lambda settings: False

    linked_device: bool = False
    """A person links the adapter to their account with a QR code. Its keys live on a volume."""

    sidecar: Callable[[Any], Sidecar | None] = lambda settings: None

    sdk: str | None = None
    """The module that its adapter needs, which `switchboard run` looks for before it starts."""

    sdk_extras: tuple[str, ...] = ()
    """Unused modules that the SDK loads if it finds them. Hiding them saves memory and time."""

    image_variant: str | None = None
    """The suffix of the image that has the SDK, if the usual adapter image lacks it."""

    drain_seconds: int = DRAIN_SECONDS
    """How long an adapter that is told to stop may take to finish what it has begun."""

    platform: str | None
    """The part of an address before the colon. It is None if the adapter decides that."""

    address_pattern: str
    """Matches the whole of an address. Python and CEL must read it alike."""

    address_help: str
    """Ends the sentence "An address is ..."."""

    group_kinds: tuple[GroupKind, ...] = ()
    """With `memberships`: the kinds of group that a rule can name."""

    caseless_ids: bool = False
    """The adapter reports ids in lower case, and people may write them in capitals."""

    hears_all_with: str | None = None
    """The boolean setting without which the platform hides the messages that name no bot."""

    pairing_link: Callable[[str, str], str | None] = lambda account, code: None
    """Returns a URL that opens a chat with the account, with the pairing code filled in."""

    @property
    def mounted_keys(self) -> tuple[str, ...]:
        """Returns the keys of the Channel's Secret that the adapter is given, if they exist."""
        return (*self.secret_keys, *(key.name for key in self.optional_keys))

    @property
    def module(self) -> str:
        """Returns the name of the module in `providers`, and of the field in a Channel's spec."""
        return self.name.replace("-", "_")

    @property
    def block(self) -> str:
        """Returns the name of the provider's settings in a manifest."""
        return to_camel(self.module)
