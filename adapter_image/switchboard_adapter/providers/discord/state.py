"""Hold what the gateway has told the bot, which one attempt leaves for the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from discord import ChannelType

from switchboard_adapter.runtime.bounded_dict import BoundedDict

Payload = Mapping[str, Any]
"""A JSON object from Discord, unparsed."""


_THREADS = {
    kind.value
    for kind in (ChannelType.news_thread, ChannelType.public_thread, ChannelType.private_thread)
}


class DiscordChannel(NamedTuple):
    """A server's channel or a thread."""

    name: str

    parent: str | None
    """The channel that a thread belongs to. It is None for anything but a thread."""


class Role(NamedTuple):
    """A role in a server."""

    name: str

    bot: str | None
    """The bot that owns this role.

    Discord gives each bot a role with the bot's name, and people often mention the role instead of
    the bot.
    """

    guild: str | None = None


class Directory:
    """Remembers servers, channels and roles, because messages name them only by id."""

    def __init__(self) -> None:
        self.channels: dict[str, DiscordChannel] = {}
        self.roles: dict[str, Role] = {}
        self.direct_channels: BoundedDict[str, str] = BoundedDict()  # The key is the person's id.
        self.guilds: set[str] = set()
        """The servers that the bot is in, and that the gateway has described."""
        self._awaited_guilds: set[str] | None = None

    @property
    def knows_all_guilds(self) -> bool:
        """Whether the gateway has described every server. It does so one by one after a login."""
        return self._awaited_guilds == set()

    def apply_event(self, event: str, data: Payload) -> None:
        """Update the directory from a gateway event. Events about other things are ignored."""
        match event:
            case "READY":
                self._awaited_guilds = {guild["id"] for guild in data["guilds"]}
                self.guilds &= self._awaited_guilds
            case "GUILD_CREATE" if not data.get("unavailable"):
                self._add_guild(data)
            case "GUILD_DELETE" if not data.get("unavailable"):  # Otherwise it is an outage.
                self.guilds.discard(data["id"])
                self._stop_awaiting(data["id"])
            case "THREAD_LIST_SYNC":
                for thread in data["threads"]:
                    self.add_channel(thread)
            case "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self.add_channel(data)
            case "CHANNEL_DELETE" | "THREAD_DELETE":
                self.channels.pop(data["id"], None)
            case "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE":
                self._add_role(data["role"], data["guild_id"])
            case "GUILD_ROLE_DELETE":
                self.roles.pop(data["role_id"], None)

    def add_channel(self, channel: Payload) -> None:
        # The parent of any other channel is its category.
        parent = channel["parent_id"] if channel["type"] in _THREADS else None
        self.channels[channel["id"]] = DiscordChannel(channel.get("name") or "", parent)

    def _add_guild(self, guild: Payload) -> None:
        self.guilds.add(guild["id"])
        self._stop_awaiting(guild["id"])
        for role in guild.get("roles", ()):
            self._add_role(role, guild["id"])
        for channel in (*guild.get("channels", ()), *guild.get("threads", ())):
            self.add_channel(channel)

    def _stop_awaiting(self, guild: str) -> None:
        if self._awaited_guilds:
            self._awaited_guilds.discard(guild)

    def _add_role(self, role: Payload, guild: str) -> None:
        self.roles[role["id"]] = Role(role["name"], role.get("tags", {}).get("bot_id"), guild)


@dataclass(frozen=True)
class GatewaySession:
    """A session that can be resumed.

    Resuming replays every event after `sequence`, and does not count as a login.
    """

    id: str
    url: str
    sequence: int


@dataclass
class GatewayState:
    """The state that outlives a connection attempt, but not the process."""

    session: GatewaySession | None = None
    """The session as it was at the last event that was committed."""

    directory: Directory = field(default_factory=Directory)
    """This is kept because a resumed session does not describe the servers again."""
