"""Discord, with the Message Content intent."""

import math
from functools import cached_property

from tests.conformance.platform import Chat, Person, Platform, Shown, Upload
from tests.emulators import discord
from tests.emulators.discord.messages import SUPPRESS_NOTIFICATIONS, VOICE_MESSAGE, Message
from tests.support.waiting import eventually


class DiscordChat(Chat):
    def __init__(self, channel):
        self._channel = channel

    @property
    def shown(self):
        return [_shown(message) for message in self._channel.sent]

    @property
    def typing(self):
        return self._channel.typing

    async def write(self, text, *, sender=None, mention=False, quote=None):
        return self._channel.write(
            f"{self._channel.bot.user.mention} {text}" if mention else text,
            sender=sender and sender.native,
            reply_to=quote and quote.native,
        )

    async def edit(self, written, text):
        self._channel.edit(written, text)

    async def forward(self, text, *, author):
        self._channel.forward(Message(self._channel, author.native, text))

    async def send_files(self, *files, caption=""):
        self._channel.write(
            caption,
            files=[discord.File(file.name, file.content_type, file.data) for file in files],
            extra={"flags": VOICE_MESSAGE if files[0].voice else 0},
        )

    async def press(self, message, label, *, sender=None):
        self._channel.press(message.native, label, sender=sender and sender.native)

    async def choose(self, name, *, sender=None):
        await eventually(lambda: name in self._channel.bot.commands)
        used = self._channel.command(name, sender=sender and sender.native)
        await eventually(lambda: used.answer and not used.shows)

    async def refuse(self):
        self._channel.refusal = discord.ApiError(403, 50007, "Cannot send messages to this user")


class Discord(Platform):
    provider = "discord"
    reports_edits = True
    forwards = True
    has_menu = True
    silences = True
    mentions = ("@everyone", "@here", "<@80351110224678912>", "<@!4242>", "<@&4242>")

    async def start(self):
        self._server = await self.enter_async_context(discord.DiscordEmulator())
        self._bot = self._server.bot
        self._bot.message_content = True

    @property
    def settings(self):
        urls = {"apiUrl": self._server.api_url, "gatewayUrl": self._server.gateway_url}
        return urls | {"messageContent": True}

    @property
    def secret(self):
        return {"token": self._bot.token}

    @property
    def credentials(self):
        presses = [press.token for press in self._bot.presses.values()]
        return [self._bot.token.rpartition(".")[2], *presses]

    def person(self, name, *, bot=False):
        person = discord.Person(name, bot=bot)
        return Person(name, f"discord:{person.id}", person)

    def direct(self, person):
        return DiscordChat(self._bot.direct_channel(person.native))

    def group(self):
        return DiscordChat(self._bot.join_guild().create_channel())

    async def threads(self, starter):
        channel = self._bot.join_guild().create_channel()
        return tuple(DiscordChat(channel.create_thread(name)) for name in ("One", "Two"))

    @cached_property
    def _guild(self):
        return self._bot.join_guild()

    def organisation(self):
        return f"discord:guild/{self._guild.id}"

    def missing_group(self):
        return "discord:role/4242"

    def set_member(self, person, is_member):
        self._guild.add_member(person.native)
        if not is_member:
            del self._guild.members[person.native.id]

    def outsiders(self):
        people = {kind: self.person(kind) for kind in ("elsewhere", "pending", "voice guest")}
        self._bot.join_guild().add_member(people["elsewhere"].native)
        self._guild.add_member(people["pending"].native, pending=True)
        self._guild.add_member(people["voice guest"].native, flags=1 << 4)
        return people

    def fail_lookups(self, *, rate_limit=None):
        if rate_limit:
            self._bot.fail("get_guild_member", discord.TooManyRequests(rate_limit, is_global=False))
        else:
            self._bot.fail("get_guild_member", discord.ServerError(), times=math.inf)

    @property
    def lookups(self):
        return len(self._bot.calls_to("get_guild_member"))

    @property
    def unacknowledged(self):
        return self._bot.gateway.unsent

    @property
    def rejected(self):
        return [call for call in self._bot.calls if call.status in (400, 413)]

    @property
    def early_calls(self):
        return self._bot.early_calls

    @property
    def downloads(self):
        return len(self._bot.calls_to("get_message")) + len(self._bot.cdn.requests)

    def menu(self):
        return self._bot.commands

    async def refuse_menu(self):
        self._bot.fail("create_application_command", discord.ApiError(403, 50001, "Missing Access"))

    async def redeliver(self, written):
        written.channel.announce(written)
        written.channel.announce(written, "MESSAGE_UPDATE")  # As when a link's preview is added.

    async def echo(self, message):
        message.native.channel.announce(message.native)

    async def revoke(self):
        self._bot.revoke_token()

    async def rotate(self):
        self._bot.issue_token()

    async def rate_limit(self, seconds):
        self._bot.fail("create_message", discord.TooManyRequests(seconds))

    async def limit_chat(self, seconds):
        self._bot.fail("create_message", discord.TooManyRequests(seconds, is_global=False))

    async def limit_drafts(self, seconds):
        self._bot.fail("update_message", discord.TooManyRequests(seconds, is_global=False))

    async def fail_sends(self, *, after=0):
        self._bot.fail("create_message", discord.ServerError(500), after=after)

    async def hold_downloads(self):
        self._bot.cdn.serving.clear()

    async def go_silent(self):
        self._bot.gateway.speaking.clear()

    async def go_down(self):
        self._server.down = True
        self._bot.gateway.drop()

    async def recover(self):
        self._server.down = False
        self._bot.faults = [it for it in self._bot.faults if it.operation != "get_guild_member"]
        self._bot.gateway.speaking.set()
        self._bot.cdn.serving.set()


def _shown(message):
    return Shown(
        id=message.id,
        text=message.text,
        buttons=tuple(button["label"] for button in message.buttons),
        files=tuple(Upload(file.name, file.content_type, file.data) for file in message.files),
        edits=message.edits,
        silent=bool(message.extra.get("flags", 0) & SUPPRESS_NOTIFICATIONS),
        notified=tuple(message.notified),
        native=message,
    )
