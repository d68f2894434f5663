"""Look up whether a person belongs to the bot's own tenant.

An activity names the tenant of its chat, which a guest or a federated person shares with the
members. Only a chat's roster tells them apart, and reading it needs no permission for Graph.
"""

from collections.abc import Sequence

from microsoft_teams.api import TeamsChannelAccount

from switchboard_adapter.contract.membership import kind_and_id
from switchboard_adapter.providers.teams.api import BotConnector
from switchboard_adapter.runtime.bounded_dict import BoundedDict

_MEMBER_ROLES = ("user", "owner")

_INVITED = "#ext#"
"""Entra puts this in the principal name of everyone who was invited from outside."""


class TeamsMemberships:
    """Reads a person's entry in the roster of a chat that they share with the bot."""

    def __init__(self, connector: BotConnector, tenant_id: str) -> None:
        self._connector = connector
        self._tenant_id = tenant_id
        self._latest_chats: BoundedDict[str, str] = BoundedDict()

    def note_chat(self, address: str, chat: str) -> None:
        """Remember where a person has written, in case they have left the chat of a look-up."""
        self._latest_chats[address] = chat

    def group_faults(self, groups: Sequence[str]) -> dict[str, str]:
        fault = f"the bot serves only its own tenant; use teams:tenant/{self._tenant_id}"
        return {group: fault for group in groups if kind_and_id(group)[1] != self._tenant_id}

    async def groups_of(self, address: str, chat: str, groups: Sequence[str]) -> Sequence[str]:
        person = address.partition(":")[2]
        for shared in dict.fromkeys((chat, self._latest_chats.get(address, chat), person)):
            if entry := await self._connector.roster_entry(shared, person):
                return groups if self._is_member(entry) else ()
        return ()

    def _is_member(self, entry: TeamsChannelAccount) -> bool:
        return (
            (entry.tenant_id or "").lower() == self._tenant_id
            and (entry.user_role or "").lower() in _MEMBER_ROLES
            and _INVITED not in (entry.user_principal_name or "").lower()
        )
