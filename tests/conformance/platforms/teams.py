"""Microsoft Teams."""

import json
from typing import ClassVar
from uuid import uuid4

from hack.paths import ROOT
from switchboard_adapter.providers.teams.timings import Timings
from tests.conformance.platform import Chat, Person, Platform, Shown, Upload
from tests.emulators import teams
from tests.emulators.teams import webhook

MANIFEST = ROOT / "examples/teams/app/manifest.json"


class TeamsChat(Chat):
    def __init__(self, conversation, thread=None):
        self._conversation = conversation
        self._thread = thread
        self._deliver = conversation.teams.webhook.deliver

    @property
    def shown(self):
        return [_shown(each) for each in self._conversation.sent if each.thread == self._thread]

    @property
    def typing(self):
        return self._conversation.typing

    async def write(self, text, *, sender=None, mention=False, quote=None):
        how = {"thread": self._thread, "mention": mention, "quote": quote and quote.native[0]}
        return self._deliver(self._conversation.message(text, sender and sender.native, **how))

    async def edit(self, written, text):
        self._deliver(self._conversation.edit(written, text))

    async def forward(self, text, *, author):
        self._deliver(self._conversation.message("", forward=text))

    async def send_files(self, *files, caption=""):
        uploaded = [self._conversation.teams.upload(file.name, file.data) for file in files]
        self._deliver(self._conversation.message(caption, files=uploaded))

    async def press(self, message, label, *, sender=None):
        sent, offered = message.native
        action = next(each for each in offered if each["title"] == label)
        self._deliver(self._conversation.press(sent, action, sender and sender.native))

    async def choose(self, name, *, sender=None):
        """Teams puts the title from the app's manifest in the compose box."""
        (listed,) = json.loads(MANIFEST.read_text())["bots"][0]["commandLists"]
        (title,) = (each["title"] for each in listed["commands"] if name in each["title"])
        await self.write(title, sender=sender, mention=sender is not None)

    async def refuse(self):
        self._conversation.refusal = "ConversationBlockedByUser"


class Teams(Platform):
    provider = "teams"
    marks_voice = False
    reports_edits = True
    forwards = True
    has_menu = True
    webhooks = True
    limits_accounts = False
    keeps = False
    acknowledges = False  # Teams does not repeat a webhook request that fails.
    mentions = ("<at>Everyone</at>", '<at id="0">Alice</at>')
    timings: ClassVar = Timings(token_check_seconds=0.5, route_check_seconds=0.5)

    async def start(self):
        self._teams = await self.enter_async_context(teams.TeamsEmulator())
        self._secret = self._teams.secret

    @property
    def settings(self):
        return self._teams.settings

    @property
    def secret(self):
        return self._secret

    @property
    def credentials(self):
        return [self._secret["clientSecret"], *self._teams.issued]

    def person(self, name, *, bot=False):
        person = teams.Person(name)
        self._teams.converse("personal", person)
        return Person(name, f"teams:{person.object_id}", person)

    def direct(self, person):
        return TeamsChat(self._personal(person))

    def group(self):
        return TeamsChat(self._teams.converse("groupChat"))

    async def threads(self, starter):
        channel = self._teams.converse("channel")
        posts = (channel.message(topic, starter.native) for topic in ("One", "Two"))
        return tuple(TeamsChat(channel, post["id"]) for post in posts)

    def organisation(self):
        return f"teams:tenant/{self._teams.tenant_id}"

    def missing_group(self):
        return "teams:tenant/00000000-0000-4000-8000-000000000000"

    def set_member(self, person, is_member):
        self._teams.accounts[person.native] = {"userRole": "user" if is_member else "guest"}

    def outsiders(self):
        accounts = {
            "guest": {"userRole": "guest"},
            "invited": {"userPrincipalName": "eve_partner.example#EXT#@contoso.example"},
            "federated": {"tenantId": str(uuid4())},
            "anonymous": {"userRole": "anonymous"},
        }
        people = {kind: self.person(kind) for kind in accounts}
        self._teams.accounts |= {people[kind].native: it for kind, it in accounts.items()}
        return people

    def fail_lookups(self, *, rate_limit=None):
        limited = teams.Fault("member", 429, "Throttled", retry_after=rate_limit, times=1)
        self._teams.faults.append(limited if rate_limit else teams.Fault("member", 503))

    @property
    def lookups(self):
        return len(self._teams.calls_to("member"))

    @property
    def unacknowledged(self):
        return len(self._teams.webhook.pending)

    @property
    def rejected(self):
        return self._teams.malformed

    @property
    def early_calls(self):
        return self._teams.early

    @property
    def downloads(self):
        return len(self._teams.calls_to("file", "picture"))

    async def redeliver(self, written):
        self._teams.webhook.deliver(written)
        self._teams.webhook.deliver(written | {"type": "messageUpdate"})

    async def revoke(self):
        self._teams.client_secret = self._teams.client_secret[::-1]
        self._teams.issued.clear()

    async def rotate(self):
        await self.revoke()
        self._secret = self._teams.secret

    async def rate_limit(self, seconds):
        self._teams.faults.append(teams.Fault("send", 429, "Throttled", seconds, times=1))

    async def limit_chat(self, seconds):
        await self.rate_limit(seconds)

    async def limit_drafts(self, seconds):
        self._teams.faults.append(teams.Fault("edit", 429, "Throttled", seconds, times=1))

    async def fail_sends(self, *, after=0):
        self._teams.faults.append(teams.Fault("send", 500, after=after, times=1))

    async def hold_downloads(self):
        self._teams.faults.append(teams.Fault("file"))

    async def go_silent(self):
        self._teams.webhook.running.clear()
        self._teams.faults.append(teams.Fault("token"))

    async def go_down(self):
        self._teams.webhook.running.clear()
        self._teams.faults.append(teams.Fault(None, 503))

    async def recover(self):
        self._teams.clear_faults()
        self._teams.webhook.running.set()

    @property
    def webhook_url(self):
        return self._teams.webhook.url

    @webhook_url.setter
    def webhook_url(self, url):
        self._teams.webhook.url = url

    async def call_webhook(self, sender, text, proof):
        token = {
            "valid": self._teams.sign(),
            "missing": None,
            "forged": self._teams.sign("second", header={"kid": "first"}),
            "altered": self._teams.sign()[:-1],
        }[proof]
        activity = self._personal(sender).message(text)
        return (await webhook.post(self.webhook_url, activity, token))[0]

    def _personal(self, person):
        return next(it for it in self._teams.conversations.values() if it.person is person.native)


def _shown(sent):
    now = sent.versions[-1]
    return Shown(
        id=sent.id,
        text=now.text,
        buttons=tuple(action["title"] for action in now.actions),
        files=tuple(Upload(*file) for file in sent.files),
        edits=len(sent.versions) - 1,
        notified=tuple(mention for version in sent.versions for mention in version.mentions),
        native=(sent, now.actions),  # A client can still press a button that has gone.
    )
