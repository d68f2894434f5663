"""Telegram's settings and needs."""

from typing import Literal

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import HttpUrl, Model


class TelegramSettings(Model):
    """How to reach Telegram. The Channel's Secret holds the bot's token under the key `token`."""

    transport: Literal["Polling", "Webhook"] = "Polling"
    """How updates arrive. Polling needs no public address; Webhook needs `publicUrl`."""

    api_url: HttpUrl = "https://api.telegram.org"
    """The Bot API server. Change it if you run your own, which needs a web server in front of it
    to serve the files that people send."""


DECLARATION = Declaration(
    title="Telegram",
    name="telegram",
    settings=TelegramSettings,
    abilities=Abilities(
        buttons=True,
        edits=True,
        previews=True,
        typing=True,
        quotes=True,
        groups=True,
        flags_bots=True,
        ordered_ids=True,
    ),
    secret_keys=("token",),
    credential_sources={
        "token": "Send /newbot to @BotFather in Telegram, which answers with the token.",
    },
    credentials_url="https://t.me/BotFather",
    sdk="telegram",
    sdk_extras=("cryptography", "click"),  # For Telegram Passport, and for httpx's command line.
    takes_webhooks=lambda settings: settings.transport == "Webhook",
    platform="telegram",
    address_pattern="telegram:[1-9][0-9]*",
    address_help="the numeric user id, as in telegram:4242, and never a @username",
    pairing_link=lambda bot, code: f"https://t.me/{bot.removeprefix('@')}?start={code}",
)
