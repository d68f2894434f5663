"""The SMS provider against Vercel's emulator of Twilio, which shares no author with our own."""

from urllib.parse import parse_qsl, urldefrag, urlencode

import aiohttp
import pytest

from hack.interop.servers import folder
from switchboard_adapter.providers.sms.timings import Timings
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port, serving
from tests.support import resources
from tests.support.waiting import eventually

# The account that the emulator starts with.
SID = "AC" + "0" * 32
TOKEN = "twilio_test_auth_token"
NUMBER = "+15551234567"

ACCOUNT = f"/2010-04-01/Accounts/{SID}"
PHONE = "+15555550101"
AWKWARD = "Grüße 🙂 a+b=c & 100%\nsecond line"


class TwilioApi(Recorder):
    """Stands before the emulator's API, and lets a test act as Twilio's console and as a phone."""

    def rewrite(self, body):
        """Drops the retry options from the URLs that the adapter registers.

        They are a fragment, which Twilio leaves out of a signature and this emulator does not.
        """
        fields = parse_qsl(body.decode(), keep_blank_values=True)
        urls = ("SmsUrl", "StatusCallback")
        return urlencode([(k, urldefrag(v).url if k in urls else v) for k, v in fields]).encode()

    async def call(self, method, path, **form):
        headers = {"Authorization": aiohttp.encode_basic_auth(SID, TOKEN)}
        url = self.upstream + path
        async with aiohttp.request(method, url, headers=headers, data=form or None) as response:
            assert response.ok, await response.text()
            return await response.json()

    async def text(self, body, sender=PHONE):
        path = "/_twilio/simulate/inbound-message"
        await self.call("POST", path, To=NUMBER, From=sender, Body=body)

    async def report(self, message, status):
        path = "/_twilio/simulate/message-status"
        await self.call("POST", path, MessageSid=message["sid"], Status=status)

    async def sent(self):
        log = await self.call("GET", f"{ACCOUNT}/Messages.json")
        return [each for each in reversed(log["messages"]) if each["from"] == NUMBER]

    async def number(self):
        listed = await self.call("GET", f"{ACCOUNT}/IncomingPhoneNumbers.json")
        return listed["incoming_phone_numbers"][0]

    async def set_webhook(self, url):
        await self.call("POST", (await self.number())["uri"], SmsUrl=url)

    def responses(self, method, path):
        """Gives the responses to the adapter's requests whose URL has this part."""
        matching = (each for each in self.exchanges if path in each.request.url)
        return [each.response for each in matching if each.request.start.startswith(method)]


@pytest.fixture
async def twilio(tmp_path):
    home, port = folder("twilio"), free_port()
    origin = f"http://127.0.0.1:{port}"
    async with (
        serving(
            *(home / "bin/node", home / "node_modules/emulate/dist/index.js", "start"),
            *("--service", "twilio", "--port", port),
            ready_url=origin,
            cwd=tmp_path,
        ),
        TwilioApi(origin) as api,
    ):
        yield api


@pytest.fixture
def apply(rig, twilio):
    def apply(number=NUMBER, **spec):
        usual = {
            "provider": "sms",
            "sms": {"number": number, "apiUrl": twilio.url},
            "pairing": {"addresses": [f"sms:{PHONE}"]},
        }
        return rig.apply(resources.channel("sms", **usual | spec))

    return apply


@pytest.fixture
def channel(apply):
    return apply()


@pytest.fixture
async def webhook(rig, channel):
    """The public URL, through which the emulator calls the adapter."""
    async with Recorder(rig.webhook_origin(channel)) as recorder:
        rig.public_url = recorder.url
        yield recorder


@pytest.fixture
async def pod(rig, channel, webhook):
    rig.provider_timings = Timings(check_seconds=0.5)
    pod = rig.pod(channel, accountSid=SID, authToken=TOKEN)
    await rig.reaches(channel, "Connected")
    return pod


async def replies(twilio, *texts):
    """Waits until these, and only these, have been sent, and gives Twilio's records of them."""

    async def same():
        sent = await twilio.sent()
        assert [each["body"] for each in sent] == list(texts)
        return sent

    return await eventually(same)


async def test_a_signed_text_is_answered_once_and_a_failed_reply_is_a_dead_letter(
    rig, channel, agent, twilio, webhook, pod
):
    assert (await twilio.number())["sms_url"] == rig.webhook_url(channel)
    await twilio.text(AWKWARD)
    (reply,) = await replies(twilio, f"re: {AWKWARD}")
    assert reply["to"] == PHONE

    await twilio.report(reply, "undelivered")
    await eventually(lambda: rig.client().items("/deadletters"))
    assert set(webhook.statuses) == {200}

    readings = len(twilio.responses("GET", "/Messages.json"))
    await eventually(lambda: len(twilio.responses("GET", "/Messages.json")) > readings + 2)
    assert [each["text"] for each in agent.requests] == [AWKWARD]

    empty_log, *_, log, _ = twilio.responses("GET", "/Messages.json")
    for name, message in {
        "account": twilio.responses("GET", f"{SID}.json")[0],
        "numbers": twilio.responses("GET", "/IncomingPhoneNumbers.json")[0],
        "registered": twilio.responses("POST", "/IncomingPhoneNumbers/")[0],
        "empty-log": empty_log,
        "log": log,
        "sent": twilio.responses("POST", "/Messages.json")[0],
        "text": webhook.exchanges[0].request,
        "undelivered": webhook.exchanges[-1].request,
    }.items():
        record(f"twilio/{name}", message)


async def test_a_delivered_reply_is_no_dead_letter(rig, twilio, webhook, pod):
    await twilio.text("hello")
    (reply,) = await replies(twilio, "re: hello")
    for status in ("sent", "delivered"):
        await twilio.report(reply, status)
    assert set(webhook.statuses) == {200}
    assert await rig.client().items("/deadletters") == []


async def test_a_request_that_was_signed_for_another_url_is_refused(rig, channel, twilio, pod):
    async with Recorder(rig.webhook_origin(channel)) as elsewhere:
        await twilio.set_webhook(f"{elsewhere.url}/hooks/default/sms")
        await twilio.text("hello")
        assert elsewhere.statuses == [403]


async def test_a_phone_pairs_by_code_and_a_stranger_gets_nothing(rig, apply, agent, twilio, pod):
    channel = apply(pairing={})
    pairing = await eventually(lambda: (it := rig.pairing(channel)) and it.code and it)
    await twilio.text(pairing.code)
    await replies(twilio, "You are paired.")
    await twilio.text("let me in", sender="+15555550166")
    await twilio.text("STOP")
    await twilio.text("hello")
    await replies(twilio, "You are paired.", "re: hello")
    assert len(agent.requests) == 1


async def test_texts_that_came_during_an_outage_are_read_from_the_log(rig, channel, twilio, pod):
    await pod.kill()
    for text in ("one", "two", "three"):
        await twilio.text(text)
    rig.pod(channel, accountSid=SID, authToken=TOKEN)
    await replies(twilio, "re: one", "re: two", "re: three")


async def test_a_webhook_that_somebody_changed_is_reported(rig, channel, twilio, pod):
    await twilio.set_webhook("http://127.0.0.1:1/other")
    drift = await eventually(lambda: rig.status(channel).connection.webhook_drift)
    assert "set to another URL" in drift


async def test_a_file_is_sent_as_an_mms(rig, agent, twilio, pod):
    async def with_a_file(_request):
        return {"attachments": [{"name": "a.txt", "contentType": "text/plain", "data": "aGk="}]}

    await rig.replicas[0].stop()
    await rig.replica(public_url="http://127.0.0.1:1")
    agent.handler = with_a_file
    await twilio.text("hello")
    (sent,) = await eventually(twilio.sent)
    assert sent["num_media"] == "1"


async def test_a_wrong_token_fails_the_channel(rig, channel, twilio):
    rig.pod(channel, accountSid=SID, authToken="wrong")
    await rig.reaches(channel, "Failed", "CredentialsRejected")
    record("twilio/wrong-token", twilio.exchanges[0].response)


async def test_a_number_that_the_account_lacks_fails_the_channel(rig, apply):
    channel = apply("+15555550199")
    rig.pod(channel, accountSid=SID, authToken=TOKEN)
    await rig.reaches(channel, "Failed", "NumberUnusable")
