"""Implement the runtime's Connection for a plain webhook."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from http import HTTPStatus
from typing import NoReturn
from uuid import uuid4

from switchboard_adapter.contract.messages import Destination, MessageEdit
from switchboard_adapter.contract.platforms.webhook import WebhookSettings
from switchboard_adapter.providers.webhook.api import ReplyClient
from switchboard_adapter.providers.webhook.inbound import translate
from switchboard_adapter.providers.webhook.notification_ids import NotificationIds
from switchboard_adapter.providers.webhook.outbound import Reply, compose
from switchboard_adapter.providers.webhook.payloads import InvalidWebhookRequest
from switchboard_adapter.providers.webhook.token import Token
from switchboard_adapter.runtime.failures import SendRefused
from switchboard_adapter.runtime.provider import Account, Call, Content, File, Inbox, Response

ALIVE_SECONDS = 10

_FORBIDDEN = (
    'the token is missing or wrong; send the header "Authorization: Bearer TOKEN", with the key '
    '"token" of the Channel\'s Secret'
)


class WebhookConnection:
    """Accepts requests that carry the Channel's token, and posts the replies."""

    def __init__(self, settings: WebhookSettings, url: str, credentials: Mapping[str, str]) -> None:
        self._url = url
        # The id leaves out the host, so that a new public URL does not count as a new account.
        self._channel = "/".join(url.split("/")[-2:])
        self._token = Token(credentials["token"])
        self._transport = ReplyClient(settings.reply_url) if settings.reply_url else None
        self._notifications: NotificationIds | None = None

    async def identify(self) -> Account:
        return Account(id=self._channel, name=self._url)

    async def receive(self, inbox: Inbox) -> NoReturn:
        """Report liveness for ever.

        The adapter is itself the server, so it has no connection to lose.
        """
        while True:
            inbox.alive()
            await asyncio.sleep(ALIVE_SECONDS)

    async def answer(self, call: Call, inbox: Inbox) -> Response:
        """Check a request's token and commit its message.

        An error response says what to correct.
        """
        if not self._token.is_in(call.headers.get("Authorization", "")):
            return _json(HTTPStatus.FORBIDDEN, error=_FORBIDDEN)
        ids = self._notifications = self._notifications or NotificationIds(inbox.resume.cursor)
        try:
            arrival = translate(
                call.body,
                call.query,
                fresh_id=f"call_{uuid4().hex}",
                notification_id=lambda content: ids.id_of(content, time.time()),
            )
        except InvalidWebhookRequest as fault:
            return _json(HTTPStatus.BAD_REQUEST, error=str(fault), field=fault.field)
        message = arrival.message if isinstance(arrival, MessageEdit) else arrival
        await inbox.commit([arrival], cursor=ids.cursor_with(message.id))
        return _json(HTTPStatus.OK, id=message.id, address=message.sender.addresses[0])

    async def send(self, to: Destination, content: Content) -> str | None:
        return await self._post(compose(self._channel, to, content.key, text=content.text))

    async def send_file(self, to: Destination, file: File) -> str | None:
        return await self._post(compose(self._channel, to, file.key, files=[file]))

    def download(self, handle: str) -> AsyncIterator[bytes]:
        raise SendRefused("a webhook Channel takes in no files")

    async def close(self) -> None:
        if self._transport:
            await self._transport.close()

    async def _post(self, reply: Reply) -> str | None:
        if self._transport is None:
            return None  # Without a replyUrl, the reply is only kept in the transcript.
        await self._transport.post(reply.body, self._token.sign(reply.id, reply.body))
        return reply.id


def _json(status: HTTPStatus, **fields: str | None) -> Response:
    present = {name: value for name, value in fields.items() if value is not None}
    return Response(status, json.dumps(present) + "\n", "application/json")
