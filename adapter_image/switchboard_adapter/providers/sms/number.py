"""The Channel's number or short code in the account, and where Twilio sends its messages."""

from twilio.rest import Client
from twilio.rest.api.v2010.account.incoming_phone_number import IncomingPhoneNumberInstance
from twilio.rest.api.v2010.account.short_code import ShortCodeInstance

from switchboard_adapter.providers.twilio import numbers

Number = IncomingPhoneNumberInstance | ShortCodeInstance


async def find(client: Client, number: str) -> Number:
    if not number.startswith("+"):
        return await _find_short_code(client, number)
    return await numbers.find(client, number, "sms")


async def register(number: Number, url: str) -> None:
    with numbers.registering():
        await number.update_async(sms_url=url + numbers.RETRIES, sms_method="POST")


def drift(number: Number, url: str) -> str | None:
    if isinstance(number, IncomingPhoneNumberInstance) and number.sms_application_sid:
        return "a TwiML app takes the number's messages; remove it from the number at Twilio"
    return numbers.url_drift(number.sms_url, number.sms_method, url)


async def _find_short_code(client: Client, code: str) -> ShortCodeInstance:
    for each in await client.short_codes.list_async(short_code=code):
        if each.short_code == code:
            return each
    raise numbers.not_owned("sms")
