"""Find out who the bot is, and check that its tokens have the scopes that it needs."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from switchboard_adapter.contract.report import Reason
from switchboard_adapter.providers.slack.errors import bad_token, connecting
from switchboard_adapter.runtime.failures import Fatal

REQUIRED_SCOPES = ("chat:write", "im:history", "im:write", "users:read")
OPTIONAL_SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "mpim:history",
    "usergroups:read",
)
"""Direct messages work without these scopes."""

_PREFIXES = {"botToken": "xoxb-", "appToken": "xapp-"}

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SlackIdentity:
    """The ids of the app, its workspace and its bot, and the bot's name."""

    app: str
    team: str
    user: str
    bot: str
    name: str

    enterprise: str | None = None
    """The id of the workspace's organisation, on Enterprise Grid."""


async def identify(api: AsyncWebClient, credentials: Mapping[str, str]) -> SlackIdentity:
    """Check the bot token and return the bot's identity.

    Slack checks the app token later, when the adapter asks for a socket.
    """
    for key, prefix in _PREFIXES.items():
        if not re.fullmatch(rf"{prefix}[!-~]+", credentials[key]):
            raise bad_token(key, f"does not hold a token that begins with {prefix}")
    with connecting("botToken"):
        me = await api.auth_test()
        _check_scopes(me.headers.get("X-OAuth-Scopes"))
        about = await api.bots_info(bot=me["bot_id"])
    return SlackIdentity(
        app=about["bot"]["app_id"],
        team=me["team_id"],
        user=me["user_id"],
        bot=me["bot_id"],
        name=f"@{me['user']} in {me['team']}",
        enterprise=me.get("enterprise_id"),
    )


def _check_scopes(header: str | None) -> None:
    """Fail or warn if scopes are missing.

    Without a history scope Slack reports no error, and just sends no events.
    """
    if header is None:
        return
    granted = {scope.strip() for scope in header.split(",")}
    if missing := [scope for scope in REQUIRED_SCOPES if scope not in granted]:
        raise Fatal(
            Reason.PERMISSION_MISSING,
            f'the token under "botToken" lacks these scopes: {", ".join(missing)}; add them on '
            "the app's page OAuth & Permissions, reinstall the app, and ask for a retry",
        )
    if missing := [scope for scope in OPTIONAL_SCOPES if scope not in granted]:
        log.warning(
            "channels, files, commands or user groups need these scopes too: %s", ", ".join(missing)
        )
