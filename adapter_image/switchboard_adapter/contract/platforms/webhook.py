"""The settings and needs of a plain webhook."""

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import PHONE_NUMBER, HttpUrl, Model

MAX_NAME_LENGTH = 128

NAME = f"[!-9;-~]{{1,{MAX_NAME_LENGTH}}}"
"""Matches a sender or a chat. It has no colon, which divides chat from thread in a session's id."""


class WebhookSettings(Model):
    """JSON in, JSON out. The Channel's Secret holds the key `token`, which callers present."""

    reply_url: HttpUrl | None = None
    """Where signed replies are posted. Without it they can only be read through the API."""


DECLARATION = Declaration(
    title="a webhook",
    name="webhook",
    settings=WebhookSettings,
    # It sends files, but has nowhere to keep a caller's until the message is admitted.
    abilities=Abilities(groups=True, quotes=True, files=False, machines=True),
    secret_keys=("token",),
    credential_sources={
        "token": "Choose a random token of at least 16 characters, and give it to the callers.",
    },
    takes_webhooks=lambda settings: True,
    platform="webhook",
    address_pattern=f"webhook: ?({NAME}|{PHONE_NUMBER})",
    address_help="the sender that a call names, in ASCII with no space or colon,"
    " as in webhook:caller or webhook:alertmanager",
)
