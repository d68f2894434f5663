"""A number or short code of the account, and the phones that it exchanges texts with."""

import asyncio
from urllib.parse import urlsplit

import aiohttp

from tests.emulators.sms import webhooks
from tests.emulators.sms.records import VERSION, Media, Text, new_sid

OPT_OUT = {"STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT"}
OPT_IN = {"START", "YES", "UNSTOP"}


class Number:
    """Set `calls_webhook` to False to lose every webhook, as a broken route would."""

    def __init__(self, twilio, number, sms=True):
        self.twilio = twilio
        self.number = number
        self.is_short_code = not number.startswith("+")
        self.sid = new_sid("SC" if self.is_short_code else "PN")
        self.sms = sms
        self.sms_url = ""
        self.sms_method = "POST"
        self.application_sid = None
        self.calls_webhook = True
        self._phones = {}

    def phone(self, address):
        if address not in self._phones:
            self._phones[address] = Phone(self, address)
        return self._phones[address]

    async def notify(self, text, **fields):
        """Calls the webhook for a text, as often as it is asked to."""
        status = None
        if self.calls_webhook and self.sms_url and not self.application_sid:
            form = text.form(self.twilio.url) | fields
            status = await webhooks.call(self.twilio.token, self.sms_url, form)
        text.answers.append(status)
        return status

    def wire(self):
        common = {
            "account_sid": self.twilio.sid,
            "api_version": VERSION,
            "sid": self.sid,
            "sms_method": self.sms_method,
            "sms_url": self.sms_url,
        }
        if self.is_short_code:
            return common | {"short_code": self.number}
        return common | {
            "phone_number": self.number,
            "sms_application_sid": self.application_sid,
            "capabilities": {"sms": self.sms, "mms": self.sms, "voice": True, "fax": False},
        }


class Phone:
    """`received`  the texts that reached it
    `failure`   set it to the code with which the carrier is to fail texts that Twilio accepts
    """

    def __init__(self, number, address):
        self.number = number
        self.address = address
        self.received = []
        self.opted_out = False
        self.failure = None
        self._twilio = number.twilio
        self._calling, self._fetching = asyncio.Lock(), asyncio.Lock()

    @property
    def texts(self):
        return [text.body for text in self.received]

    def compose(self, body, *media):
        """A text that Twilio has no record of."""
        return Text(
            account=self._twilio.sid,
            sid=new_sid("MM" if media else "SM"),
            sender=self.address,
            recipient=self.number.number,
            body=body,
            media=media,
            created=self._twilio.now(),
        )

    def write(self, body, *media, **fields):
        """Twilio acts on a keyword and still passes it on. `fields` are added to the webhook."""
        word = body.strip().upper()
        self.opted_out = word in OPT_OUT or (self.opted_out and word not in OPT_IN)
        text = self.compose(body, *media)
        self._twilio.log.append(text)
        self._twilio.spawn(self._notify(text, fields))
        return text

    async def _notify(self, text, fields):
        # Twilio promises no order, but a person types more slowly than a webhook answers.
        async with self._calling:
            await self.number.notify(text, **fields)

    def deliver(self, text, media_urls):
        """The receipt `sent` comes last, as it may."""
        if not media_urls and not self.failure:
            self.received.append(text)
        self._twilio.spawn(self._carry(text, media_urls, self.failure))

    async def _carry(self, text, media_urls, failure):
        async with self._fetching:
            text.media = tuple([await _fetch(url) for url in media_urls])
        if None in text.media:
            text.media, text.status, text.error_code = (), "failed", 11200
        elif failure:
            text.status, text.error_code = "undelivered", failure
        else:
            text.status = "delivered"
            self.received += [text] if media_urls else []
        if text.status_callback:
            for form in (text.receipt(text.status, text.error_code), text.receipt("sent")):
                status = await webhooks.call(self._twilio.token, text.status_callback, form)
                text.answers.append(status)


async def _fetch(url):
    if urlsplit(url).hostname != "127.0.0.1":
        return None
    try:
        async with aiohttp.request("GET", url, raise_for_status=True) as reply:
            name = reply.content_disposition and reply.content_disposition.filename
            return Media(reply.content_type, await reply.read(), name or "")
    except aiohttp.ClientError:
        return None
