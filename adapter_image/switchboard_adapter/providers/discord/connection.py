"""Implement the runtime's Connection for a Discord bot."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from typing import NoReturn

from switchboard_adapter.contract.messages import Destination, Message
from switchboard_adapter.contract.notices import AdapterNotices
from switchboard_adapter.contract.platforms.discord import DiscordSettings
from switchboard_adapter.providers.discord import commands, files, outbound
from switchboard_adapter.providers.discord.chats import ChatResolver
from switchboard_adapter.providers.discord.errors import UNKNOWN_MESSAGE, connecting, sending
from switchboard_adapter.providers.discord.group_context import DiscordGroupContext
from switchboard_adapter.providers.discord.membership import DiscordMemberships
from switchboard_adapter.providers.discord.receiver import DiscordReceiver
from switchboard_adapter.providers.discord.sdk import Gateway, MessageBody, RestClient
from switchboard_adapter.providers.discord.state import GatewayState
from switchboard_adapter.providers.discord.timings import Timings
from switchboard_adapter.runtime.provider import Account, Content, File, Inbox


class DiscordConnection:
    """Receives and sends as one bot, for the length of one connection attempt."""

    def __init__(
        self, settings: DiscordSettings, token: str, state: GatewayState, timings: Timings
    ) -> None:
        self._token = token
        self._reads_content = settings.message_content
        self._state = state
        self._timings = timings
        self._rest = RestClient(settings.api_url)
        self._gateway = Gateway(settings, self._rest, state)
        self._chats = ChatResolver(self._rest, state.directory)
        self._memberships = DiscordMemberships(self._rest, state.directory)
        self._me = ""

    async def identify(self) -> Account:
        with connecting():
            me = await self._rest.static_login(self._token)
        self._me = str(me["id"])
        return Account(id=self._me, name=f"@{me['username']}")

    async def receive(self, inbox: Inbox) -> NoReturn:
        receiver = DiscordReceiver(self._rest, self._state, inbox, self._me, self._timings)
        await receiver.run(self._gateway)

    async def register_menu(self, notices: AdapterNotices) -> None:
        await commands.register_menu(self._rest, notices)

    async def send(self, to: Destination, content: Content) -> str:
        return await self._post(to, outbound.post(to, content))

    async def send_file(self, to: Destination, file: File) -> str:
        with outbound.upload(to, file) as body:
            return await self._post(to, body)

    async def group_faults(self, groups: Sequence[str]) -> Mapping[str, str]:
        return self._memberships.group_faults(groups)

    async def groups_of(self, address: str, chat: str, groups: Sequence[str]) -> Sequence[str]:
        return await self._memberships.groups_of(address, groups)

    def download(self, handle: str) -> AsyncIterator[bytes]:
        return files.download(self._rest, handle)

    async def earlier_messages(
        self, to: Destination, *, before: str, since: datetime
    ) -> list[Message]:
        if not self._reads_content:  # Discord would hide the text of these messages.
            return []
        context = DiscordGroupContext(self._rest, self._state.directory, self._me)
        return await context.read(to, before=before, since=since)

    async def edit(self, to: Destination, message_id: str, content: Content) -> None:
        with sending():
            channel = await self._channel(to)
            await self._rest.edit_message(channel, message_id, params=outbound.edit(content))

    async def remove(self, to: Destination, message_id: str) -> None:
        with sending(done_if=(UNKNOWN_MESSAGE,)):
            await self._rest.delete_message(await self._channel(to), message_id)

    async def show_typing(self, to: Destination) -> None:
        with sending():
            await self._rest.send_typing(await self._channel(to))

    async def close(self) -> None:
        try:
            await self._gateway.close()
        finally:
            await self._rest.close()

    async def _post(self, to: Destination, body: MessageBody) -> str:
        with sending():
            message = await self._rest.send_message(await self._channel(to), params=body)
        return str(message["id"])

    async def _channel(self, to: Destination) -> str:
        return (await self._chats.of(to)).channel
