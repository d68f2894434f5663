"""The settings of a user's own adapter. They say what a built-in provider declares in code."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.free_form import bounded
from switchboard_adapter.contract.model import Model

MAX_SETTINGS = 64
MAX_SETTINGS_BYTES = 16_384

_PLATFORM = "[a-z][-a-z0-9]*"

_FreeForm = Annotated[
    dict[str, Any],
    Field(max_length=MAX_SETTINGS),
    # CEL cannot look into such an object, so the API server checks only the number of keys.
    bounded(MAX_SETTINGS_BYTES),
    WithJsonSchema(
        {
            "type": "object",
            "maxProperties": MAX_SETTINGS,
            "x-kubernetes-preserve-unknown-fields": True,
        }
    ),
]


class CustomAbilities(Model):
    buttons: bool = False
    """The adapter shows buttons. Without them, prompts are answered in words."""

    edits: bool = False
    """The adapter can change and delete its own messages."""

    typing: bool = False
    """The adapter can show that the agent is typing."""

    groups: bool = False
    """The adapter takes part in groups."""

    memberships: bool = False
    """The adapter can look up who is in a group that a rule names, such as `zulip:role/admin`."""

    quotes: bool = False
    """A message can say which message it answers."""

    long_replies: bool = True
    """False makes a reply one message, cut and ended with a link to the rest."""

    files: bool = False
    """The adapter carries attachments in both directions."""

    uploads: bool = True
    """False gives the adapter a URL for the platform to fetch, in place of a file's bytes."""

    flags_bots: bool = False
    """The adapter says which senders are bots. Without this, each conversation has a default limit
    on turns, which stops two bots that answer each other."""

    ordered_ids: bool = False
    """The ids of a chat's messages, the bot's own included, are decimal numbers that grow with
    time."""

    forgeable_senders: bool = False
    """Anyone can send a message in another's name, so a tool approval needs the number that its
    prompt showed."""

    machines: bool = False
    """The senders are programs, so there may be nobody to answer a prompt."""


class CustomSettings(Model):
    """Your own adapter. It is given every key of the Channel's Secret."""

    image: str = Field(pattern=r"^[A-Za-z0-9][-A-Za-z0-9._:/@]*$", max_length=512)
    """The adapter's image. It must be on the installation's list, adapter.customImages."""

    platform: str = Field(default="custom", pattern=f"^{_PLATFORM}$", max_length=32)
    """The part of an address before the colon. The adapter can speak for no other sender."""

    title: str | None = Field(default=None, pattern=r"^[^\x00-\x1f]+$", max_length=64)
    """The platform's name, as the agent is told it. Unset means `platform`."""

    settings: _FreeForm | None = None
    """Whatever the adapter asks for: up to 64 keys, 16 levels and 16 KiB of JSON. Credentials
    belong in the Channel's Secret."""

    abilities: CustomAbilities = CustomAbilities()
    """What the adapter can do. It is asked for nothing else."""

    webhooks: bool = False
    """The adapter takes webhooks, so it gets a Service and a route."""

    linked_device: bool = False
    """The adapter is linked by a QR code, so it gets a volume for its keys."""

    @property
    def declaration(self) -> Declaration:
        """Returns the declaration that these settings amount to."""
        return replace(
            DECLARATION,
            title=self.title or self.platform,
            abilities=Abilities(**dict(self.abilities)),
            linked_device=self.linked_device,
            platform=self.platform,
            address_pattern=f"{self.platform}:[!-~]+",
            address_help=f"{self.platform}:ID, as the adapter reports it",
        )


DECLARATION = Declaration(
    name="custom",
    settings=CustomSettings,
    title="Your own adapter",
    abilities=Abilities(**dict(CustomAbilities())),
    secret_keys=(),
    takes_webhooks=lambda settings: settings.webhooks,
    platform=None,
    address_pattern=f"{_PLATFORM}:[!-~]+",
    address_help="PLATFORM:ID, as the adapter reports it",
)
"""What holds for every such adapter. A Channel's own is `CustomSettings.declaration`."""
