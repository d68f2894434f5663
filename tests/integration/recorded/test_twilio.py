"""The SMS provider, against what Vercel's emulator sent in tests/interop/test_twilio.py."""

from urllib.parse import urlsplit

import aiohttp
import pytest

from switchboard_adapter.providers.sms.timings import Timings
from tests.emulators.serving import Emulator
from tests.support import resources
from tests.support.recordings import recorded
from tests.support.waiting import eventually

SID = "AC" + "0" * 32
TOKEN = "twilio_test_auth_token"
TEXT = "Grüße 🙂 a+b=c & 100%\nsecond line"


class RecordedTwilio(Emulator):
    """`answers` names the recording for each method and end of a path. `sent` has each text."""

    def __init__(self):
        super().__init__()
        number = recorded("twilio/registered").json["sid"]
        self.sent = []
        self.answers = {
            ("GET", SID): "account",
            ("GET", "IncomingPhoneNumbers"): "numbers",
            ("POST", number): "registered",
            ("GET", "Messages"): "empty-log",
            ("POST", "Messages"): "sent",
        }

    async def _handle(self, request):
        name = self.answers[request.method, request.url.name.removesuffix(".json")]
        if name == "sent":
            self.sent.append((await request.post())["Body"])
        return recorded(f"twilio/{name}").response()


@pytest.fixture
async def twilio():
    async with RecordedTwilio() as server:
        yield server


@pytest.fixture
def channel(rig, twilio):
    rig.public_url = f"http://{urlsplit(recorded('twilio/text').url).netloc}"  # As it was signed.
    rig.provider_timings = Timings(check_seconds=0.1)
    sms = {"number": "+15551234567", "apiUrl": twilio.url}
    owner = {"addresses": ["sms:+15555550101"]}
    return rig.apply(resources.channel("sms", provider="sms", sms=sms, pairing=owner))


@pytest.fixture
async def call_webhook(rig, channel):
    async def call_webhook(request):
        url = request.url.replace(rig.public_url, rig.webhook_origin(channel))
        async with aiohttp.request("POST", url, headers=request.headers, data=request.body) as it:
            return it.status

    rig.pod(channel, accountSid=SID, authToken=TOKEN)
    await rig.reaches(channel, "Connected")
    return call_webhook


async def test_a_signed_text_is_answered_and_its_receipt_is_read(rig, twilio, call_webhook):
    altered = recorded("twilio/text")
    altered.body = altered.body.replace(b"second", b"third")
    assert await call_webhook(altered) == 403
    assert await call_webhook(recorded("twilio/text")) == 200
    assert await eventually(lambda: twilio.sent) == [f"re: {TEXT}"]
    assert await call_webhook(recorded("twilio/undelivered")) == 200
    await eventually(lambda: rig.client().items("/deadletters"))


@pytest.mark.usefixtures("call_webhook")
async def test_a_text_is_read_from_the_log(twilio):
    twilio.answers["GET", "Messages"] = "log"
    assert await eventually(lambda: twilio.sent) == [f"re: {TEXT}"]


async def test_a_wrong_token_fails_the_channel(rig, channel, twilio):
    twilio.answers["GET", SID] = "wrong-token"
    rig.pod(channel, accountSid=SID, authToken="wrong")
    await rig.reaches(channel, "Failed", "CredentialsRejected")
