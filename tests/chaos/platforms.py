"""The conformance suite's drivers, with a network that is slow and can be cut."""

import time

from tests.conformance.platforms import discord, slack, sms, telegram
from tests.emulators import discord as discord_faults
from tests.emulators import slack as slack_faults
from tests.emulators import sms as sms_faults
from tests.emulators import telegram as telegram_faults

LATENCY_SECONDS = 0.03
"""From a call's effect to its answer. It is what lets a kill find sends in flight."""


class Exposed:
    """Adds to a driver. `fail_reads` answers the next request for messages with a 500."""

    presses_wait = False  # For an adapter that is down.

    async def start(self):
        await super().start()
        self.cuts, self._kills = [], []
        self._server_of_calls.latency = LATENCY_SECONDS

    @property
    def listening(self):
        return bool(self.sign_ins)

    async def cut(self):
        since = self._server_of_calls.answered_until
        await self._server_of_calls.cut()
        self.cuts.append((since, time.monotonic()))

    def note_kill(self):
        self._kills.append(time.monotonic())

    @property
    def kills(self):
        """A dead adapter's last requests are still read, so a kill dates from the next sign-in."""
        times = [call.time for call in self.sign_ins]
        return [later[0] for kill in self._kills if (later := [it for it in times if it > kill])]

    @property
    def _server_of_calls(self):
        return self._server


class Telegram(Exposed, telegram.Telegram):
    presses_wait = True

    @property
    def sign_ins(self):
        return self._bot.calls_to("getMe")

    @property
    def posts(self):
        calls = self._bot.calls_to("sendMessage")
        return [(call.time, call.string("text")) for call in calls if call.status == 200]

    async def fail_reads(self):
        self._bot.fail("getUpdates", telegram_faults.ServerError(500), times=1)


class Slack(Exposed, slack.Slack):
    @property
    def listening(self):
        return bool(self._app.events.sockets)

    @property
    def sign_ins(self):
        return self._app.calls_to("auth.test")

    @property
    def posts(self):
        calls = self._app.calls_to("chat.postMessage")
        return [(it.time, it.arguments["text"]) for it in calls if not (it.struck or it.error)]

    async def fail_reads(self):
        self._app.fail("conversations.history", slack_faults.Http(500), times=1)


class Discord(Exposed, discord.Discord):
    @property
    def listening(self):
        return bool(self._bot.gateway.logins)

    @property
    def sign_ins(self):
        return self._bot.calls_to("get_my_user")

    @property
    def posts(self):
        calls = self._bot.calls_to("create_message")
        return [(call.time, call.body["content"]) for call in calls if call.status == 200]

    async def fail_reads(self):
        self._bot.fail("list_messages", discord_faults.ServerError(500))


class Sms(Exposed, sms.Sms):
    splits = False

    @property
    def sign_ins(self):
        return self._twilio.calls_to("update_number")

    @property
    def posts(self):
        calls = self._twilio.calls_to("send")
        return [(call.time, call.params["Body"]) for call in calls if call.status == 201]

    async def fail_reads(self):
        self._twilio.fail("list_messages", sms_faults.Refuse(500, 20500), times=1)

    @property
    def _server_of_calls(self):
        return self._twilio


PLATFORMS = {each.provider: each for each in (Telegram, Slack, Discord, Sms)}
