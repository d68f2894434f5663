"""One app, installed in a workspace of its own."""

import math
import secrets
import time
from itertools import count

from tests.emulators.slack.calls import Fault
from tests.emulators.slack.conversations import Conversation, File, Person
from tests.emulators.slack.events import Events

SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:write",
    "mpim:history",
    "usergroups:read",
    "users:read",
)

_MALFORMED = {
    "invalid_arguments",
    "invalid_blocks",
    "invalid_cursor",
    "invalid_thread_ts",
    "msg_too_long",
    "no_text",
    "unknown_method",
}
_numbers = count(1)


def new_id(prefix):
    return f"{prefix}0{next(_numbers):08X}"


class App:
    def __init__(self, url, name):
        self.url = url
        self.id, self.team = new_id("A"), new_id("T")
        self.people, self.conversations, self.files = {}, {}, {}
        self.enterprise = None  # The organisation's id, on Enterprise Grid.
        self.accounts = {}  # What `users.info` says of a person, where they are no plain member.
        self.user_groups, self.disabled_user_groups = {}, set()  # The members of each id.
        self.bot = self.add_person(name, bot=True)
        self.scopes, self.app_scopes = set(SCOPES), {"connections:write"}
        self.events = Events(self.id)
        self.tickets = set()
        self.calls, self.faults = [], []
        self.early_calls = []  # Made while a 429 asked for a wait.
        self.waits = {}  # When each method's wait is over.
        self.clock = time.time
        self._direct = {}
        self._microseconds = 0
        self.issue_tokens()

    def issue_tokens(self):
        self.bot_token = f"xoxb-1-{secrets.token_hex(12)}"
        self.app_token = f"xapp-1-{self.id}-{secrets.token_hex(12)}"
        self.valid_tokens = {self.bot_token, self.app_token}

    def revoke_tokens(self):
        self.valid_tokens = set()
        self.events.drop()

    def add_person(self, name, *, bot=False):
        person = Person(new_id("U"), name, new_id("B") if bot else None)
        self.people[person.id] = person
        return person

    def add_user_group(self, *members):
        self.user_groups[id_ := new_id("S")] = set(members)
        return id_

    def add_channel(self, kind="channel"):
        conversation = Conversation(self, new_id({"im": "D", "group": "G"}.get(kind, "C")), kind)
        self.conversations[conversation.id] = conversation
        return conversation

    def add_file(self, name, mimetype, data, **extra):
        id_ = new_id("F")
        self.files[id_] = File(id_, name, mimetype, data, f"{self.url}/files-pri/{id_}", extra)
        return self.files[id_]

    def direct(self, person):
        if person not in self._direct:
            self._direct[person] = self.add_channel("im")
        return self._direct[person]

    def next_ts(self):
        self._microseconds = max(self._microseconds + 1, int(self.clock() * 1e6))
        return "{}.{:06}".format(*divmod(self._microseconds, 10**6))

    def publish(self, event, *, team=None, retry_attempt=0):
        team = team or self.team
        payload = {
            "type": "event_callback",
            "event_id": new_id("Ev"),
            "api_app_id": self.id,
            "team_id": team,
            "authorizations": [{"team_id": team, "user_id": self.bot.id, "is_bot": True}],
            "event": event,
        }
        self.events.publish(payload, retry_attempt=retry_attempt)

    def fail(self, method, effect, *, times=math.inf, after=0):
        """Requests for a file's bytes count as the methods "download" and "upload"."""
        self.faults.append(Fault(method, effect, times, after))

    def clear_faults(self):
        while self.faults:
            self.faults.pop().cleared.set()

    def calls_to(self, *methods):
        return [call for call in self.calls if call.method in methods]

    @property
    def malformed_calls(self):
        return [call for call in self.calls if call.error in _MALFORMED and not call.struck]
