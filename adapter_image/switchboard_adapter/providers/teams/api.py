"""Sign in to Microsoft Entra, and send activities through the Bot Connector API."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote

import httpx
from microsoft_teams.api import Account, TeamsChannelAccount, TypingActivityInput
from microsoft_teams.api.activities.message import MessageActivityInput
from microsoft_teams.api.auth.cloud_environment import PUBLIC
from microsoft_teams.api.clients.conversation import ConversationClient, CreateConversationParams
from microsoft_teams.common import Client
from pydantic import BaseModel, Field
from yarl import URL

from switchboard_adapter.contract.messages import Destination
from switchboard_adapter.contract.model import UUID
from switchboard_adapter.contract.platforms.teams import TeamsSettings
from switchboard_adapter.contract.proxy import Proxies, Proxy, tls_context
from switchboard_adapter.providers.teams.errors import Gone, NotInChat, connecting, sending
from switchboard_adapter.runtime.bounded_dict import BoundedDict
from switchboard_adapter.runtime.failures import CredentialsRejected, NotSent, RateLimited


class ProxyTransport(httpx.AsyncBaseTransport):
    """Chooses the proxy for each request by the adapter's rules.

    If httpx read the environment itself, it would proxy loopback addresses and drop the public CAs.
    """

    def __init__(self) -> None:
        self._proxies = Proxies.from_environment()
        self._pools = {it: _pool(it) for it in (None, *self._proxies.by_scheme.values())}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        origin = URL.build(scheme=request.url.scheme, authority=request.url.netloc.decode())
        return await self._pools[self._proxies.choose(origin)].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def _pool(proxy: Proxy | None) -> httpx.AsyncHTTPTransport:
    through = httpx.Proxy(str(proxy.url), headers=proxy.headers) if proxy else None
    return httpx.AsyncHTTPTransport(verify=tls_context(), proxy=through)


class _Grant(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$")


class EntraLogin:
    """Holds the bot's access token.

    The SDK would get the token from MSAL, which blocks, retries and caches.
    """

    def __init__(self, settings: TeamsSettings, credentials: Mapping[str, str]) -> None:
        self.client_id = credentials["clientId"].lower()
        if not re.fullmatch(UUID, self.client_id):
            raise CredentialsRejected(
                'the key "clientId" of the Channel\'s Secret must hold the Application (client) ID '
                "of the bot's app registration, which is a GUID"
            )
        self.token = ""
        self._url = f"{settings.login_url.rstrip('/')}/{settings.tenant_id}/oauth2/v2.0/token"
        self._form = {
            "grant_type": "client_credentials",
            "client_id": self.client_id,
            "client_secret": credentials["clientSecret"],
            "scope": PUBLIC.bot_scope,
        }

    async def renew(self, http: httpx.AsyncClient) -> None:
        """Get a new token with the bot's client credentials."""
        with connecting("Microsoft Entra"):
            reply = (await http.post(self._url, data=self._form)).raise_for_status()
            self.token = _Grant.model_validate_json(reply.content).access_token


class BotConnector:
    """Posts, updates and deletes activities at a Destination, and reads the rosters of chats."""

    def __init__(self, settings: TeamsSettings, client: Client) -> None:
        self.service_url = settings.api_url
        """This URL is sent the bot's token, so only a verified activity may change it."""
        self._tenant_id = settings.tenant_id
        self._client = client
        self._personal: BoundedDict[str, str] = BoundedDict()

    def remember(self, person: str, conversation: str) -> None:
        """Remember a person's conversation.

        This only saves a request, because Teams returns the same conversation whenever it is asked.
        """
        self._personal[person] = conversation

    async def post(
        self, to: Destination, activity: MessageActivityInput | TypingActivityInput
    ) -> str:
        """Post an activity and return its id."""
        conversation = await self._conversation(to)
        with sending():
            return (await self._api.create_activity(conversation, activity)).id

    async def update(
        self, to: Destination, message_id: str, activity: MessageActivityInput
    ) -> None:
        conversation = await self._conversation(to)
        with sending():
            await self._api.update_activity(conversation, _segment(message_id), activity)

    async def delete(self, to: Destination, message_id: str) -> None:
        """Delete a message. A message that is already gone counts as deleted."""
        conversation = await self._conversation(to)
        with suppress(Gone), sending():
            await self._api.delete_activity(conversation, _segment(message_id))

    async def roster_entry(self, chat: str, person: str) -> TeamsChannelAccount | None:
        """Return what a chat's roster says of a person, or None if it cannot show them."""
        try:
            conversation = await self._conversation(Destination(chat=chat))
            with sending(unanswered=NotSent):
                return await self._api.members_client.get_by_id(conversation, person)
        except (Gone, NotInChat):
            return None
        except RateLimited as limit:  # Rosters have a limit of their own, which delays no reply.
            raise RateLimited(
                limit.message, retry_after=limit.retry_after, per_method=True
            ) from None

    @property
    def _api(self) -> ConversationClient:
        return ConversationClient(self.service_url, self._client)

    async def _conversation(self, to: Destination) -> str:
        if re.fullmatch(UUID, to.chat):
            return _segment(self._personal.get(to.chat) or await self._open(to.chat))
        return _segment(f"{to.chat};messageid={to.thread}" if to.thread else to.chat)

    async def _open(self, person: str) -> str:
        wanted = CreateConversationParams(
            members=[Account(id=person)],
            tenant_id=self._tenant_id,
            channel_data={"tenant": {"id": self._tenant_id}},
        )
        with sending(unanswered=NotSent):
            conversation = (await self._api.create(wanted)).id
        self.remember(person, conversation)
        return conversation


def _segment(identifier: str) -> str:
    """Quote an id for use in a path, which the SDK does not do."""
    return quote(identifier, safe=":@;=")
