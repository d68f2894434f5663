"""Slack's settings and needs."""

from typing import Literal

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.membership import GroupKind
from switchboard_adapter.contract.model import HttpUrl, Model


class SlackSettings(Model):
    """How to reach Slack. The Channel's Secret holds the keys `botToken` and `appToken`."""

    format: Literal["Markdown", "Plain"] = "Markdown"
    """Whether replies keep their formatting."""

    api_url: HttpUrl = "https://slack.com/api"
    """The Web API."""


DECLARATION = Declaration(
    title="Slack",
    name="slack",
    settings=SlackSettings,
    abilities=Abilities(
        buttons=True,
        edits=True,
        previews=True,
        groups=True,
        history=True,
        memberships=True,
        reserves_slash=True,
        flags_bots=True,
        ordered_ids=True,
    ),
    secret_keys=("botToken", "appToken"),
    credential_sources={
        "botToken": "Install your Slack app under OAuth & Permissions, and copy the Bot User OAuth"
        " Token, which begins with xoxb-.",
        "appToken": "Under your Slack app's Basic Information, generate an app-level token with the"
        " scope connections:write. It begins with xapp-.",
    },
    credentials_url="https://api.slack.com/apps",
    sdk="slack_sdk",
    platform="slack",
    address_pattern="slack:[UW][A-Z0-9]+",
    address_help="the member id, as in slack:U012AB3CD, and never a name",
    group_kinds=(
        GroupKind(name="team", id_pattern="[TE][A-Z0-9]+", example="T012AB3CD"),
        GroupKind(name="usergroup", id_pattern="S[A-Z0-9]+", example="S012AB3CD"),
    ),
)
