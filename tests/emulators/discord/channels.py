"""Servers, channels and threads, and what people do in them."""

import secrets
from dataclasses import dataclass

from tests.emulators.discord.gateway import DIRECT_MESSAGES, GUILD_MESSAGES, GUILDS
from tests.emulators.discord.messages import Message, snowflake, timestamp

TEXT, DIRECT, THREAD = 0, 1, 11


@dataclass
class Press:
    id: str
    token: str
    answer: int | None = None  # The type of the bot's response.
    is_command: bool = False
    shows: str | None = None  # Who sees the response to a command: "sender" or "everyone".


class Guild:
    """A server. `role` mentions the one that Discord makes for the bot."""

    def __init__(self, bot):
        self.bot = bot
        self.id = snowflake()
        self._category = snowflake()
        self._roles = [{"id": self.id, "name": "@everyone"}]
        self.members = {}  # The fields of each person's member object that differ from the usual.
        self.role = self.create_role(bot.user.name, tags={"bot_id": bot.user.id})

    def create_role(self, name, **more):
        """Returns its mention."""
        role = {"id": snowflake(), "name": name, **more}
        self._roles.append(role)
        self.bot.gateway.publish("GUILD_ROLE_CREATE", {"guild_id": self.id, "role": role}, GUILDS)
        return f"<@&{role['id']}>"

    def add_member(self, person, *roles, **fields):
        """`roles` are mentions. Without the Server Members intent, the gateway says nothing."""
        self.bot.people[person.id] = person
        self.members[person.id] = {"roles": [role.strip("<@&>") for role in roles], **fields}

    def remove_bot(self):
        self.bot.guilds.remove(self)
        self.bot.gateway.publish("GUILD_DELETE", {"id": self.id}, GUILDS)

    def create_channel(self, name="general"):
        channel = Channel(self.bot, TEXT, guild=self, name=name, parent_id=self._category)
        self.bot.gateway.publish("CHANNEL_CREATE", channel.wire(), GUILDS)
        return channel

    def wire(self):
        own = [each for each in self.bot.channels.values() if each.guild is self]
        return {
            "id": self.id,
            "name": "Team",
            "roles": list(self._roles),
            "channels": [each.wire() for each in own if each.type == TEXT],
            "threads": [each.wire() for each in own if each.type == THREAD and not each.archived],
        }


class Channel:
    """`refusal` is an ApiError for whatever the bot tries to show here."""

    def __init__(self, bot, type_, *, guild=None, name=None, parent_id=None, person=None):
        self.bot, self.type, self.guild, self.person = bot, type_, guild, person
        self.id, self.name, self.parent_id = snowflake(), name, parent_id
        self.messages = []
        self.typing = 0
        self.refusal = None
        self.archived = False
        bot.channels[self.id] = self

    @property
    def sent(self):
        return [each for each in self.messages if each.author is self.bot.user and not each.deleted]

    @property
    def texts(self):
        return [message.text for message in self.sent]

    def create_thread(self, name="thread", *, archived=False):
        """The gateway says nothing of one that is archived."""
        thread = Channel(self.bot, THREAD, guild=self.guild, name=name, parent_id=self.id)
        thread.archived = archived
        if not archived:
            self.bot.gateway.publish("THREAD_CREATE", thread.wire(), GUILDS)
        return thread

    def write(self, content="", *, sender=None, **fields):
        """`fields` are those of a Message."""
        message = Message(self, sender or self.person, content, **fields)
        self.bot.people[message.author.id] = message.author
        self.messages.append(message)
        self.announce(message)
        return message

    def forward(self, original, *, sender=None):
        """A forward has no content of its own. A comment would be a second message."""
        return self.write(sender=sender, original=original)

    def edit(self, message, content):
        message.content = content
        message.edits += 1
        self.announce(message, "MESSAGE_UPDATE")

    def announce(self, message, event="MESSAGE_CREATE"):
        where = {"guild_id": self.guild.id} if self.guild else {}
        self.bot.gateway.publish(
            event,
            lambda intent: message.wire(intent=intent) | where,
            GUILD_MESSAGES if self.guild else DIRECT_MESSAGES,
        )

    def press(self, message, label, *, sender=None):
        (button,) = (each for each in message.buttons if each["label"] == label)
        data = {"component_type": 2, "custom_id": button["custom_id"]}
        return self._interact(sender, type=3, message=message.wire(intent=True), data=data)

    def command(self, name, *, sender=None):
        """Chooses one of the bot's slash commands."""
        if name not in self.bot.commands:
            raise ValueError(f"The bot has not registered /{name}")
        return self._interact(sender, type=2, data={"id": snowflake(), "name": name, "type": 1})

    def _interact(self, sender, **fields):
        press = Press(snowflake(), secrets.token_urlsafe(), is_command=fields["type"] == 2)
        self.bot.presses[press.id] = press
        user = (sender or self.person).wire()
        who = (
            {"guild_id": self.guild.id, "member": {"user": user}} if self.guild else {"user": user}
        )
        interaction = {
            "id": press.id,
            "token": press.token,
            "application_id": self.bot.application,
            "channel_id": self.id,
            "context": 0 if self.guild else 1,
        }
        self.bot.gateway.publish("INTERACTION_CREATE", interaction | who | fields)
        return press

    def wire(self):
        fields = {"id": self.id, "type": self.type, "flags": 0}
        if self.type == DIRECT:
            return fields | {"recipients": [self.person.wire()]}
        fields |= {"guild_id": self.guild.id, "name": self.name, "parent_id": self.parent_id}
        if self.type == TEXT:
            return fields | {"position": 0}
        metadata = {
            "archived": self.archived,
            "archive_timestamp": timestamp(self.id),
            "auto_archive_duration": 1440,
            "locked": False,
        }
        counts = dict.fromkeys(("message_count", "total_message_sent"), len(self.messages))
        owner = {"owner_id": self.bot.user.id, "member_count": 1}
        return fields | counts | owner | {"thread_metadata": metadata}
