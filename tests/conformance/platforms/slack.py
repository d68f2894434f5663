"""Slack, by Socket Mode."""

from typing import ClassVar

from switchboard_adapter.providers.slack.timings import Timings
from tests.conformance.platform import Chat, Person, Platform, Shown, Upload
from tests.emulators import slack
from tests.emulators.slack.conversations import Message


class SlackChat(Chat):
    def __init__(self, conversation, *, person=None, parent=None):
        self._conversation = conversation
        self._person = person
        self._parent = parent

    @property
    def shown(self):
        sent = self._conversation.sent
        return [_shown(each) for each in sent if self._parent in (None, each.parent)]

    @property
    def preview(self):
        statuses = self._conversation.statuses.items()
        return next((it for parent, it in statuses if it and self._parent in (None, parent)), None)

    async def write(self, text, *, sender=None, mention=False, quote=None):
        text = f"<@{self._conversation.app.bot.id}> " * mention + slack.typed(text)
        message = self._conversation.write(self._who(sender), text, parent=self._parent)
        return self._conversation, message

    async def edit(self, written, text):
        self._conversation.edit(written[1], slack.typed(text))

    async def forward(self, text, *, author):
        ts = self._conversation.app.next_ts()
        original = Message(ts=ts, author=author.native, text=slack.typed(text))
        self._conversation.forward(self._person, original)

    async def send_files(self, *files, caption=""):
        shared = tuple(map(self._shared, files))
        self._conversation.write(self._person, slack.typed(caption), files=shared)

    async def press(self, message, label, *, sender=None):
        offered = message.native[1]
        button = next(each for each in offered if each["text"]["text"] == label)
        self._conversation.press(self._who(sender), message.native[0], button)

    async def choose(self, name, *, sender=None):
        self._conversation.command(self._who(sender), "/switchboard", name)

    async def refuse(self):
        self._conversation.archived = True

    def _who(self, sender):
        return sender.native if sender else self._person

    def _shared(self, file):
        extra = {"subtype": "slack_audio"} if file.voice else {}
        return self._conversation.app.add_file(file.name, file.content_type, file.data, **extra)


class Slack(Platform):
    provider = "slack"
    reports_edits = True
    forwards = True
    follows_threads = True
    has_menu = True
    mentions = ("<!channel>", "<!here|here>", "<@U012AB3CD>", "<!subteam^S012AB3CD>", "@everyone")
    timings: ClassVar = Timings(ping_seconds=0.5, user_groups_seconds=0.2)

    async def start(self):
        self._server = await self.enter_async_context(slack.SlackEmulator())
        self._app = self._server.install()

    @property
    def settings(self):
        return {"apiUrl": self._server.api_url}

    @property
    def secret(self):
        return {"botToken": self._app.bot_token, "appToken": self._app.app_token}

    def person(self, name, *, bot=False):
        person = self._app.add_person(name, bot=bot)
        return Person(name, f"slack:{person.id}", person)

    def direct(self, person):
        return SlackChat(self._app.direct(person.native), person=person.native)

    def group(self):
        return SlackChat(self._app.add_channel())

    async def threads(self, starter):
        channel = self._app.add_channel()
        parents = (channel.write(starter.native, topic) for topic in ("One", "Two"))
        return tuple(SlackChat(channel, parent=parent) for parent in parents)

    def organisation(self):
        return f"slack:team/{self._app.team}"

    def missing_group(self):
        return "slack:usergroup/S0MISSING"

    def set_member(self, person, is_member):
        self._app.accounts[person.native] = {"is_restricted": not is_member}

    def outsiders(self):
        accounts = {
            "guest": {"is_restricted": True},
            "single-channel guest": {"is_restricted": True, "is_ultra_restricted": True},
            "deactivated": {"deleted": True},
            "Slack Connect": {"team_id": "T0PARTNER"},
            "Slack Connect stranger": {"team_id": "T0PARTNER", "is_stranger": True},
        }
        people = {kind: self.person(kind) for kind in accounts}
        self._app.accounts |= {people[kind].native: it for kind, it in accounts.items()}
        return people

    def fail_lookups(self, *, rate_limit=None):
        if rate_limit:
            self._app.fail("users.info", slack.TooManyRequests(rate_limit), times=1)
        else:
            self._app.fail("users.info", slack.Http(503))

    @property
    def lookups(self):
        """The first `users.info` about a person is for their name."""
        asked = [call.arguments["user"] for call in self._app.calls_to("users.info")]
        return len(asked) - len(set(asked)) + len(self._app.calls_to("usergroups.list"))

    @property
    def unacknowledged(self):
        return len(self._app.events.pending)

    @property
    def rejected(self):
        return self._app.malformed_calls

    @property
    def early_calls(self):
        return [call for call in self._app.early_calls if call.method.startswith("chat.")]

    @property
    def downloads(self):
        return len(self._app.calls_to("files.info", "download"))

    async def redeliver(self, written):
        conversation, message = written
        self._app.publish(message.wire() | {"channel": conversation.id}, retry_attempt=1)
        conversation.announce(message)
        conversation.unfurl(message)

    async def give_up(self):
        self._app.events.give_up()

    async def echo(self, message):
        sent = message.native[0]
        conversations = self._app.conversations.values()
        next(each for each in conversations if sent in each.messages).announce(sent)

    async def revoke(self):
        self._app.revoke_tokens()

    async def rotate(self):
        self._app.revoke_tokens()
        self._app.issue_tokens()

    async def rate_limit(self, seconds):
        self._app.fail("chat.postMessage", slack.TooManyRequests(seconds), times=1)

    async def limit_drafts(self, seconds):
        self._app.fail("chat.update", slack.TooManyRequests(seconds), times=1)

    async def fail_sends(self, *, after=0):
        self._app.fail("chat.postMessage", slack.Http(500), after=after, times=1)

    async def reject_markup(self):
        self._app.fail("chat.postMessage", slack.Refuse("invalid_blocks"), times=1)

    async def hold_downloads(self):
        self._app.fail("download", slack.Hang())

    async def go_silent(self):
        self._app.events.silent = True

    async def go_down(self):
        self._server.begin_outage()

    async def recover(self):
        self._server.end_outage()
        self._app.clear_faults()
        self._app.events.silent = False
        self._app.events.retry()


def _shown(message):
    versions = [*message.earlier, message.reading]
    return Shown(
        id=message.ts,
        text=versions[-1].text,
        buttons=tuple(message.labels),
        files=tuple(Upload(file.name, file.mimetype, file.data) for file in message.files),
        edits=len(message.earlier),
        notified=tuple(mention for version in versions for mention in version.mentions),
        native=(message, message.buttons),  # A client can still press a button that has gone.
    )
