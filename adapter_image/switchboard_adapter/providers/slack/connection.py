"""Implement the runtime's Connection for a Slack app."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, NoReturn

from switchboard_adapter.contract.frames import Subscription
from switchboard_adapter.contract.messages import Destination, Message
from switchboard_adapter.contract.platforms.slack import SlackSettings
from switchboard_adapter.providers.slack import files
from switchboard_adapter.providers.slack.api import SlackApi
from switchboard_adapter.providers.slack.chats import SlackChats, UserNames
from switchboard_adapter.providers.slack.errors import sending
from switchboard_adapter.providers.slack.group_context import SlackGroupContext
from switchboard_adapter.providers.slack.identity import identify
from switchboard_adapter.providers.slack.membership import SlackMemberships
from switchboard_adapter.providers.slack.outbound import arguments
from switchboard_adapter.providers.slack.receiver import SlackReceiver
from switchboard_adapter.providers.slack.socket_mode import SocketModeReader
from switchboard_adapter.providers.slack.timings import Timings
from switchboard_adapter.runtime.provider import Account, Content, File, Inbox, Preview
from switchboard_adapter.text.plain import shortened

MAX_STATUS_LENGTH = 100


class SlackConnection:
    """Receives and sends as one installed app, for the length of one connection attempt."""

    def __init__(
        self, settings: SlackSettings, timings: Timings, credentials: Mapping[str, str]
    ) -> None:
        self._timings = timings
        self._credentials = credentials
        self._mrkdwn = settings.format == "Markdown"
        self._web = SlackApi(settings.api_url, credentials["botToken"])
        self._api = self._web.api
        self._chats = SlackChats(self._api)
        self._earlier_names = UserNames(self._api, timings)

    async def identify(self) -> Account:
        me = self._me = await identify(self._api, self._credentials)
        self._memberships = SlackMemberships(self._api, me, self._timings)
        # Slack spreads the events of all an app's workspaces over all its sockets.
        digest = sha256(self._credentials["appToken"].encode()).hexdigest()
        subscription = Subscription(id=me.app, credentials=digest)
        return Account(id=f"{me.team}/{me.user}", name=me.name, subscription=subscription)

    async def receive(self, inbox: Inbox) -> NoReturn:
        receiver = SlackReceiver(
            self._api, self._me, self._chats, inbox, self._timings, now=time.time()
        )
        token = self._credentials["appToken"]
        await receiver.mark_start()
        try:
            async with asyncio.TaskGroup() as tasks:
                sockets = SocketModeReader(
                    self._web,
                    token,
                    self._me.app,
                    tasks,
                    inbox.alive,
                    ping_seconds=self._timings.ping_seconds,
                )
                tasks.create_task(receiver.chat_names.keep_looking_up())
                # The socket opens first, so that no message falls between history and live events.
                await sockets.open()
                await receiver.catch_up(until=time.time())
                await receiver.follow(sockets.envelopes)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def send(self, to: Destination, content: Content) -> str:
        channel = await self._chats.channel(to.chat)
        # Join before posting, because a reply to the post can arrive before Slack's response.
        self._chats.join(to.chat, to.thread)
        with sending():
            posted = await self._api.chat_postMessage(
                channel=channel,
                thread_ts=to.thread,
                unfurl_links=False,
                unfurl_media=False,
                **self._arguments(content),
            )
        return str(posted["ts"])

    async def edit(self, to: Destination, message_id: str, content: Content) -> None:
        channel = await self._chats.channel(to.chat)
        with sending():
            await self._api.chat_update(channel=channel, ts=message_id, **self._arguments(content))

    async def remove(self, to: Destination, message_id: str) -> None:
        channel = await self._chats.channel(to.chat)
        with sending(done_if="message_not_found"):
            await self._api.chat_delete(channel=channel, ts=message_id)

    async def show_preview(self, to: Destination, preview: Preview) -> None:
        await self._set_status(to, shortened(preview.activity, MAX_STATUS_LENGTH))

    async def clear_preview(self, to: Destination) -> None:
        await self._set_status(to, "")

    async def earlier_messages(
        self, to: Destination, *, before: str, since: datetime
    ) -> list[Message]:
        context = SlackGroupContext(self._api, self._me, self._earlier_names)
        return await context.read(to, before=before, since=since)

    async def group_faults(self, groups: Sequence[str]) -> Mapping[str, str]:
        return await self._memberships.group_faults(groups)

    async def groups_of(self, address: str, chat: str, groups: Sequence[str]) -> Sequence[str]:
        return await self._memberships.groups_of(address, groups)

    def download(self, handle: str) -> AsyncIterator[bytes]:
        return files.download(self._web, handle)

    async def send_file(self, to: Destination, file: File) -> None:
        """Upload a file.

        There is no message id to return, because Slack creates the message later.
        """
        self._chats.join(to.chat, to.thread)
        await files.upload(self._web, await self._chats.channel(to.chat), to.thread, file)

    async def close(self) -> None:
        await self._web.close()

    async def _set_status(self, to: Destination, status: str) -> None:
        channel = await self._chats.channel(to.chat)
        with sending():
            await self._api.assistant_threads_setStatus(
                channel_id=channel, thread_ts=to.thread or "", status=status
            )

    def _arguments(self, content: Content) -> dict[str, Any]:
        return arguments(content.text, content.buttons, mrkdwn=self._mrkdwn and content.markup)
