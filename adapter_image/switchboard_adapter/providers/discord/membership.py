"""Look up who is a member of a server, and which roles they have there.

Asking for one member needs no privileged intent, and works wherever the person has written.
"""

from collections.abc import Sequence

from discord import MemberFlags

from switchboard_adapter.contract.membership import kind_and_id
from switchboard_adapter.providers.discord.errors import UNKNOWN_MEMBER, UNKNOWN_USER, sending
from switchboard_adapter.providers.discord.sdk import RestClient
from switchboard_adapter.providers.discord.state import Directory
from switchboard_adapter.runtime.failures import NotSent

_FAULTS = {
    "guild": "the bot is in no such server; invite it, or check the id with Copy Server ID",
    "role": "none of the bot's servers has this role; check the id with Copy Role ID",
}


class DiscordMemberships:
    """Finds a role's server in the directory, and asks that server about the person."""

    def __init__(self, rest: RestClient, directory: Directory) -> None:
        self._rest = rest
        self._directory = directory

    def group_faults(self, groups: Sequence[str]) -> dict[str, str]:
        unknown = [group for group in groups if self._guild_of(group) is None]
        if unknown and not self._directory.knows_all_guilds:
            raise NotSent("Discord has not yet described all of the bot's servers")
        return {group: _FAULTS[kind_and_id(group)[0]] for group in unknown}

    async def groups_of(self, address: str, groups: Sequence[str]) -> list[str]:
        held: set[str] = set()
        for guild in dict.fromkeys(filter(None, map(self._guild_of, groups))):
            held |= await self._roles_in(guild, address.partition(":")[2])
        return [group for group in groups if kind_and_id(group)[1] in held]

    def _guild_of(self, group: str) -> str | None:
        kind, identity = kind_and_id(group)
        if identity in self._directory.guilds:  # This is also the id of the role @everyone.
            return identity
        role = self._directory.roles.get(identity) if kind == "role" else None
        return role.guild if role and role.guild in self._directory.guilds else None

    async def _roles_in(self, guild: str, user: str) -> set[str]:
        """Return the ids of a member's roles, with that of @everyone, which Discord leaves out.

        Someone who has yet to accept the server's rules, or is a guest of one voice channel, is not
        a member.
        """
        with sending(done_if=(UNKNOWN_MEMBER, UNKNOWN_USER)):
            member = await self._rest.get_member(guild, user)
            if not (member.get("pending") or member["flags"] & MemberFlags.guest.flag):
                return {guild, *map(str, member["roles"])}
        return set()
