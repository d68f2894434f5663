"""The settings and needs of Microsoft Teams."""

from typing import Annotated
from urllib.parse import urlencode

from pydantic import AfterValidator, Field

from switchboard_adapter.contract.declaration import Abilities, Declaration
from switchboard_adapter.contract.membership import GroupKind
from switchboard_adapter.contract.model import UUID, HttpUrl, Model


class TeamsSettings(Model):
    """How to reach Teams. The Channel's Secret holds the keys `clientId` and `clientSecret`."""

    tenant_id: Annotated[
        str,
        Field(pattern=rf"^\s*{UUID}\s*$", max_length=64),
        AfterValidator(lambda written: written.strip().lower()),
    ]
    """The Directory (tenant) ID of the bot's app registration. Other tenants are refused."""

    check_webhook: bool = True
    """The adapter calls its own webhook every minute, to notice a broken route. Turn this off if
    its pod cannot reach the public URL."""

    api_url: HttpUrl = "https://smba.trafficmanager.net/teams"
    """The Bot Connector API, until Teams has named the one for your region."""

    login_url: HttpUrl = "https://login.microsoftonline.com"
    """Microsoft Entra, which is given the client secret."""

    keys_url: HttpUrl = "https://login.botframework.com/v1/.well-known/keys"
    """The keys that Teams signs its calls with. Whoever serves this can write as anyone."""


def _pairing_link(client_id: str, code: str) -> str:
    query = urlencode({"users": f"28:{client_id}", "message": code}, safe=":")
    return f"https://teams.microsoft.com/l/chat/0/0?{query}"


DECLARATION = Declaration(
    title="Teams",
    name="teams",
    settings=TeamsSettings,
    abilities=Abilities(
        buttons=True,
        edits=True,
        typing=True,
        groups=True,
        memberships=True,
        quotes=True,
        uploads=False,
    ),
    secret_keys=("clientId", "clientSecret"),
    credential_sources={
        "clientId": "In the Azure portal, the bot's Configuration page shows it as the app id.",
        "clientSecret": "On the bot's Configuration page, follow Manage Password and create a"
        " secret. Copy its Value, and not its ID.",
    },
    credentials_url="https://portal.azure.com/",
    sdk="microsoft_teams",
    takes_webhooks=lambda settings: True,
    platform="teams",
    address_pattern=f"teams:{UUID}",
    address_help="the person's object id in Entra,"
    " as in teams:6f1c2b9e-3a4d-4e5f-8a7b-0c1d2e3f4a5b, and never an e-mail address",
    group_kinds=(
        GroupKind(name="tenant", id_pattern=UUID, example="0c1d2e3f-4a5b-4e5f-8a7b-6f1c2b9e3a4d"),
    ),
    caseless_ids=True,
    pairing_link=_pairing_link,
)
