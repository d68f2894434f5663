"""The settings and needs of WhatsApp's Cloud API."""

from urllib.parse import quote

from pydantic import Field

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import PHONE_NUMBER, HttpUrl, Model

USER_ID = "[A-Z]{2}[.](ENT[.])?[A-Za-z0-9]{1,128}"
"""Meta's id for a person, which differs from one business to the next."""

_LID = "[0-9]{1,20}@lid"

ADDRESS_PATTERN = f"whatsapp: ?({PHONE_NUMBER}|{USER_ID}|{_LID})"
ADDRESS_HELP = (
    "a number with its country code, as in whatsapp:+15555550101, a business-scoped user id,"
    " as in whatsapp:US.1234567890, or a LID, as in whatsapp:1234567890@lid"
)


class WhatsAppCloudSettings(Model):
    """How to reach Meta. The Secret holds the keys `accessToken`, `appSecret` and `verifyToken`."""

    phone_number_id: str = Field(pattern="^[0-9]+$", max_length=32)
    """Meta's id for your number, in quotes. It is not the number itself."""

    api_url: HttpUrl = "https://graph.facebook.com"
    """The Graph API, without a version."""


def _pairing_link(number: str, code: str) -> str:
    return f"https://wa.me/{quote(number.removeprefix('+'))}?text={quote(code)}"


DECLARATION = Declaration(
    name="whatsapp-cloud",
    settings=WhatsAppCloudSettings,
    title="WhatsApp",
    abilities=Abilities(buttons=True, max_buttons=10, typing=True, quotes=True),
    secret_keys=("accessToken", "appSecret", "verifyToken"),
    credential_sources={
        "accessToken": "In Meta's business settings, make a token for a system user, with"
        " whatsapp_business_messaging and whatsapp_business_management.",
        "appSecret": "Meta for Developers shows the App secret in your app's basic settings.",
        "verifyToken": "Choose a random value, and give it to Meta with the webhook's URL.",
    },
    credentials_url="https://developers.facebook.com/apps/",
    takes_webhooks=lambda settings: True,
    platform="whatsapp",
    address_pattern=ADDRESS_PATTERN,
    address_help=ADDRESS_HELP,
    pairing_link=_pairing_link,
)
