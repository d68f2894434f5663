"""The settings and needs of SMS, through Twilio."""

from typing import Annotated

from pydantic import AfterValidator, Field

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import PHONE_NUMBER, HttpUrl, Model, normal_id

_SHORT_CODE = "[0-9]{3,8}"
_SENDER_ID = "[0-9 ]{0,10}[A-Za-z][A-Za-z0-9 &+_.-]{0,10}"


class SmsSettings(Model):
    """How to reach Twilio. The Channel's Secret holds the keys `accountSid` and `authToken`."""

    number: Annotated[
        str,
        Field(pattern=f"^({PHONE_NUMBER}|{_SHORT_CODE})$", max_length=48),
        AfterValidator(normal_id),
    ]
    """Your Twilio number, in quotes and with its country code, or your short code."""

    api_url: HttpUrl = "https://api.twilio.com"
    """The REST API."""


DECLARATION = Declaration(
    title="SMS",
    name="sms",
    settings=SmsSettings,
    abilities=Abilities(long_replies=False, uploads=False, forgeable_senders=True),
    secret_keys=("accountSid", "authToken"),
    credential_sources={
        "accountSid": "The Twilio console shows the Account SID, which begins with AC.",
        "authToken": "The Twilio console shows the primary auth token. An API key does not work.",
    },
    credentials_url="https://console.twilio.com/",
    sdk="twilio",
    sdk_extras=("charset_normalizer",),  # For `requests`, which is loaded and never called.
    takes_webhooks=lambda settings: True,
    platform="sms",
    address_pattern=f"sms: ?({PHONE_NUMBER}|{_SHORT_CODE}|{_SENDER_ID})",
    address_help="a number with its country code, as in sms:+15555550101,"
    " a short code or a sender id",
)
