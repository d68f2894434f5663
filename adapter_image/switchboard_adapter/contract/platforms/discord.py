"""Discord's settings and needs."""

from pydantic import Field

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.membership import GroupKind
from switchboard_adapter.contract.model import HttpUrl, Model


class DiscordSettings(Model):
    """How to reach Discord. The Channel's Secret holds the bot's token under the key `token`."""

    message_content: bool = False
    """Asks for the Message Content intent, which must be on in the Developer Portal.

    Without it the bot reads only direct messages and mentions, so `groups: Always` needs it.
    """

    api_url: HttpUrl = "https://discord.com/api/v10"
    """The REST API."""

    gateway_url: str = Field(
        default="wss://gateway.discord.gg", pattern=r"^wss?://[^\s@#]+$", max_length=2048
    )
    """The gateway."""


DECLARATION = Declaration(
    title="Discord",
    name="discord",
    settings=DiscordSettings,
    abilities=Abilities(
        buttons=True,
        edits=True,
        typing=True,
        quotes=True,
        groups=True,
        history=True,
        memberships=True,
        flags_bots=True,
        ordered_ids=True,
    ),
    secret_keys=("token",),
    credential_sources={
        "token": "In Discord's Developer Portal, open your application's Bot page and press Reset"
        " Token.",
    },
    credentials_url="https://discord.com/developers/applications",
    sdk="discord",
    platform="discord",
    address_pattern="discord:[1-9][0-9]*",
    address_help="the numeric user id, as in discord:80351110224678912, and never a name",
    group_kinds=(
        GroupKind(name="guild", id_pattern="[1-9][0-9]*", example="197038439483310086"),
        GroupKind(name="role", id_pattern="[1-9][0-9]*", example="414234796123226112"),
    ),
    hears_all_with="message_content",
)
