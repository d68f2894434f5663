"""The settings and needs of phone calls, through Twilio's ConversationRelay."""

from typing import Annotated

from pydantic import AfterValidator, Field

from switchboard_adapter.contract.credentials import OptionalKey
from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.model import PHONE_NUMBER, HttpUrl, Model, normal_id

CALL_DRAIN_SECONDS = 120
"""How long calls may go on once their adapter has been told to stop."""

PIN = OptionalKey(
    name="pin",
    pattern="[0-9]{6,16}",
    form="6 to 16 digits",
    purpose="what a caller keys in when their carrier does not attest their number",
)


class VoiceSettings(Model):
    """How to reach Twilio. The Channel's Secret holds the keys `accountSid` and `authToken`, and
    may hold a `pin`."""

    number: Annotated[
        str, Field(pattern=f"^{PHONE_NUMBER}$", max_length=48), AfterValidator(normal_id)
    ]
    """Your Twilio number, in quotes and with its country code."""

    greeting: str = Field(default="Hello.", max_length=1000)
    """What every caller hears first, strangers too. Empty for silence."""

    language: str = Field(default="en-US", pattern="^[a-z]{2,3}-[A-Z]{2}$", max_length=6)
    """The language that Twilio hears and speaks, as in `de-DE`."""

    api_url: HttpUrl = "https://api.twilio.com"
    """The REST API."""


DECLARATION = Declaration(
    name="voice",
    settings=VoiceSettings,
    title="the phone",
    abilities=Abilities(calls=True, keypad=True, files=False),
    secret_keys=("accountSid", "authToken"),
    credential_sources={
        "accountSid": "The Twilio console shows the Account SID, which begins with AC.",
        "authToken": "The Twilio console shows the primary auth token. An API key does not work.",
    },
    credentials_url="https://console.twilio.com/",
    optional_keys=(PIN,),
    sdk="twilio",
    sdk_extras=("charset_normalizer",),  # For `requests`, which is loaded and never called.
    takes_webhooks=lambda settings: True,
    drain_seconds=CALL_DRAIN_SECONDS + 15,
    platform="voice",
    address_pattern=f"voice: ?{PHONE_NUMBER}",
    address_help="a number with its country code, as in voice:+15555550101",
)
