"""Look up who is a member of the workspace, and of its user groups."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from switchboard_adapter.contract.membership import kind_and_id
from switchboard_adapter.providers.slack.errors import repeatable
from switchboard_adapter.providers.slack.identity import SlackIdentity
from switchboard_adapter.providers.slack.timings import Timings
from switchboard_adapter.runtime.failures import SendRefused

_OUTSIDER_FLAGS = ("is_restricted", "is_ultra_restricted", "is_stranger", "is_external")
"""These mark guests, single-channel guests, and people of other organisations."""


class SlackMemberships:
    """Answers from `users.info`, and from one list of all user groups.

    Slack allows about 20 requests a minute for user groups, so the list is shared by all look-ups.
    """

    def __init__(self, api: AsyncWebClient, me: SlackIdentity, timings: Timings) -> None:
        self._api = api
        self._me = me
        self._timings = timings
        self._listing = asyncio.Lock()
        self._listed_at = -math.inf
        self._user_groups: dict[str, frozenset[str]] = {}
        self._refusal: str | None = None

    async def group_faults(self, groups: Sequence[str]) -> dict[str, str]:
        if any(kind_and_id(group)[0] == "usergroup" for group in groups):
            await self._list_user_groups()
        return {group: fault for group in groups if (fault := self._fault(*kind_and_id(group)))}

    async def groups_of(self, address: str, groups: Sequence[str]) -> list[str]:
        user_id = address.partition(":")[2]
        joined = {("usergroup", id_) for id_, its in self._user_groups.items() if user_id in its}
        user: Mapping[str, Any] = {"deleted": True}
        with repeatable(done_if="user_not_found"):
            user = (await self._api.users_info(user=user_id))["user"]
        if user.get("deleted"):
            return []
        joined |= {("team", team) for team in _teams_of(user)}
        return [group for group in groups if kind_and_id(group) in joined]

    def _fault(self, kind: str, identity: str) -> str | None:
        if kind == "team":
            own = [each for each in (self._me.team, self._me.enterprise) if each]
            names = " or ".join(f"slack:team/{each}" for each in dict.fromkeys(own))
            return None if identity in own else f"the app is not installed there; use {names}"
        if self._refusal or identity in self._user_groups:
            return self._refusal
        return "the workspace has no such user group; choose Copy group ID in the group's menu"

    async def _list_user_groups(self) -> None:
        clock = asyncio.get_running_loop().time
        async with self._listing:
            if (now := clock()) - self._listed_at < self._timings.user_groups_seconds:
                return
            try:
                with repeatable():
                    found = await self._api.usergroups_list(
                        include_users=True, include_disabled=True
                    )
            except SendRefused as refusal:
                self._user_groups, self._refusal = {}, refusal.message
            else:
                self._user_groups = {each["id"]: _members(each) for each in found["usergroups"]}
                self._refusal = None
            self._listed_at = now


def _members(user_group: Mapping[str, Any]) -> frozenset[str]:
    """Return a user group's members. A disabled group has none."""
    return frozenset(() if user_group.get("date_delete") else user_group.get("users", ()))


def _teams_of(user: Mapping[str, Any]) -> list[str]:
    """Return the workspaces, and the Enterprise Grid organisation, that count a user as their own.

    On Enterprise Grid, `team_id` is only one of the user's workspaces, or is the organisation.
    """
    if any(user.get(flag) for flag in _OUTSIDER_FLAGS):
        return []
    if grid := user.get("enterprise_user"):
        return [grid["enterprise_id"], *grid.get("teams", ())]
    return [user.get("team_id", "")]
