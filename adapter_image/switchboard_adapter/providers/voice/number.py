"""The Channel's number in the account, and where Twilio sends its calls."""

from twilio.rest import Client
from twilio.rest.api.v2010.account.incoming_phone_number import IncomingPhoneNumberInstance

from switchboard_adapter.providers.twilio import numbers


async def find(client: Client, number: str) -> IncomingPhoneNumberInstance:
    return await numbers.find(client, number, "voice")


async def register(number: IncomingPhoneNumberInstance, url: str) -> None:
    with numbers.registering():
        await number.update_async(voice_url=url + numbers.RETRIES, voice_method="POST")


def drift(number: IncomingPhoneNumberInstance, url: str) -> str | None:
    if number.trunk_sid:
        return "a SIP trunk takes the number's calls; remove the number from it at Twilio"
    if number.voice_application_sid:
        return "a TwiML app takes the number's calls; remove it from the number at Twilio"
    return numbers.url_drift(number.voice_url, number.voice_method, url)
