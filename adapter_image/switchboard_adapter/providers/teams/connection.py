"""Implement the runtime's Connection for a Teams bot."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from http import HTTPStatus
from typing import NoReturn

import httpx
from microsoft_teams.api import TypingActivityInput
from microsoft_teams.api.models.adaptive_card import AdaptiveCardActionMessageResponse

from switchboard_adapter.contract.messages import ConversationType, Destination, Message
from switchboard_adapter.contract.platforms.teams import TeamsSettings
from switchboard_adapter.contract.report import Reason
from switchboard_adapter.providers.teams import files, outbound
from switchboard_adapter.providers.teams.api import BotConnector, EntraLogin, ProxyTransport
from switchboard_adapter.providers.teams.inbound import translate
from switchboard_adapter.providers.teams.keys import BotFrameworkKeys
from switchboard_adapter.providers.teams.membership import TeamsMemberships
from switchboard_adapter.providers.teams.payloads import TeamsActivity
from switchboard_adapter.providers.teams.sdk import api_client
from switchboard_adapter.providers.teams.timings import Timings
from switchboard_adapter.providers.teams.webhook import ActivityVerifier, RouteCheck
from switchboard_adapter.runtime.failures import ConnectionLost, Fatal
from switchboard_adapter.runtime.http import CONNECT_SECONDS
from switchboard_adapter.runtime.provider import Account, Call, Content, File, Inbox, Response

ANSWER_SECONDS = 10

MAX_MISSES = 3
"""The attempt ends after this many failed checks in a row.

One is not enough, because replies wait between attempts even when the token is still good.
"""

_TAKEN = Response(HTTPStatus.OK)
_PRESSED = Response(
    HTTPStatus.OK,
    AdaptiveCardActionMessageResponse(value="Sent").model_dump_json(),
    "application/json",
)


class TeamsConnection:
    """Receives and sends as one bot, for the length of one connection attempt."""

    def __init__(
        self, settings: TeamsSettings, timings: Timings, url: str, credentials: Mapping[str, str]
    ) -> None:
        self._timings = timings
        self._login = EntraLogin(settings, credentials)
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        self._http = httpx.AsyncClient(transport=ProxyTransport(), timeout=timeout)
        client = api_client(self._http, lambda: self._login.token)
        self._connector = BotConnector(settings, client)
        self._memberships = TeamsMemberships(self._connector, settings.tenant_id)
        self._keys = BotFrameworkKeys(settings.keys_url, self._http, timings)
        self._verifier = ActivityVerifier(self._login.client_id, settings.tenant_id, self._keys)
        self._handles = files.HandleCipher(credentials["clientSecret"])
        self._route = RouteCheck(url, self._http, timings) if settings.check_webhook else None
        self._stored_url: str | None = None

    async def identify(self) -> Account:
        await self._renew()
        return Account(id=self._login.client_id, name=self._login.client_id)

    async def receive(self, inbox: Inbox) -> NoReturn:
        self._stored_url = inbox.resume.cursor
        self._connector.service_url = self._stored_url or self._connector.service_url
        checking = self._route and asyncio.create_task(self._route.watch(inbox))
        try:
            await self._keep_renewing(inbox)
        finally:
            if checking:
                checking.cancel()

    async def answer(self, call: Call, inbox: Inbox) -> Response:
        """Verify a webhook request, and commit the message in it."""
        if self._route and self._route.recognises(call):
            return _TAKEN
        activity = await self._verifier.activity(call)
        return (
            await self._take(activity, inbox) if isinstance(activity, TeamsActivity) else activity
        )

    async def send(self, to: Destination, content: Content) -> str:
        return await self._connector.post(to, outbound.message(to, content))

    async def edit(self, to: Destination, message_id: str, content: Content) -> None:
        await self._connector.update(to, message_id, outbound.message(to, content))

    async def remove(self, to: Destination, message_id: str) -> None:
        await self._connector.delete(to, message_id)

    async def show_typing(self, to: Destination) -> None:
        await self._connector.post(to, TypingActivityInput())

    async def send_file(self, to: Destination, file: File) -> str:
        return await self._connector.post(to, outbound.file_message(file))

    async def group_faults(self, groups: Sequence[str]) -> Mapping[str, str]:
        return self._memberships.group_faults(groups)

    async def groups_of(self, address: str, chat: str, groups: Sequence[str]) -> Sequence[str]:
        return await self._memberships.groups_of(address, chat, groups)

    def download(self, handle: str) -> AsyncIterator[bytes]:
        return files.download(self._http, self._handles.open(handle), self._login.token)

    async def close(self) -> None:
        await self._http.aclose()

    async def _take(self, activity: TeamsActivity, inbox: Inbox) -> Response:
        """Commit an activity's message.

        The cursor is the tenant's service URL, which the next pod needs in order to send before it
        has received anything.
        """
        if self._route:
            self._route.note_teams_request(inbox)
        url = self._connector.service_url = activity.service_url
        message = translate(activity, self._handles.encrypt)
        if isinstance(message, Message):
            self._memberships.note_chat(message.sender.addresses[0], message.chat)
            if message.conversation_type is ConversationType.DIRECT:
                self._connector.remember(message.chat, activity.conversation.id)
        cursor = None if url == self._stored_url else url
        await inbox.commit([message] if message else [], cursor=cursor)
        self._stored_url = url
        return _PRESSED if activity.type == "invoke" else _TAKEN

    async def _keep_renewing(self, inbox: Inbox) -> NoReturn:
        """Renew the token regularly.

        Teams has no ping, so the sign of life is that Microsoft still accepts the bot's
        credentials.
        """
        inbox.alive()
        misses = 0
        while True:
            await asyncio.sleep(self._timings.token_check_seconds)
            try:
                await self._renew_in_time()
            except ConnectionLost as failure:
                misses += 1
                if isinstance(failure, Fatal) or misses >= MAX_MISSES:
                    raise
                await asyncio.sleep(failure.retry_after)
            else:
                misses = 0
                inbox.alive()

    async def _renew_in_time(self) -> None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._renew()
        except TimeoutError:
            message = f"Microsoft did not answer within {ANSWER_SECONDS} s"
            raise ConnectionLost(Reason.PROVIDER_UNREACHABLE, message) from None

    async def _renew(self) -> None:
        await self._login.renew(self._http)
        await self._keys.keep_fresh()
