"""Serves a run's ports: always the API, and the public port if it was asked for."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from switchboard.dispatcher.dispatcher import Dispatcher
from switchboard.domain.setup.requests import ChannelSetup
from switchboard.kube.access import ApiAccess
from switchboard.server.api.app import api_app
from switchboard.server.console.routes import CHANNEL_SETUP
from switchboard.server.pages.app import pages_app
from switchboard.standalone.run_info import LOOPBACK_HOST
from switchboard.standalone.state import CannotRun
from switchboard.standalone.webhooks import Locate, webhook_proxy
from switchboard_adapter.contract.probes import serving


@dataclass(frozen=True, kw_only=True)
class Ports:
    api: int | None
    """None chooses a free port."""

    pages: int | None
    pages_host: str


@asynccontextmanager
async def serving_ports(
    dispatcher: Dispatcher, ports: Ports, access: ApiAccess, locate: Locate, setup: ChannelSetup
) -> AsyncIterator[str]:
    """Listens on the ports until the block ends, and yields the API's URL."""
    async with AsyncExitStack() as stack:
        if ports.pages:
            public = pages_app(dispatcher)
            public.middlewares.insert(0, webhook_proxy(locate))
            await _listen(stack, public, ports.pages_host, ports.pages, "--port")
        api = api_app(dispatcher, access)
        api[CHANNEL_SETUP] = setup
        port = await _listen(stack, api, LOOPBACK_HOST, ports.api or 0, "--api-port")
        yield f"http://{LOOPBACK_HOST}:{port}"


async def _listen(
    stack: AsyncExitStack, app: web.Application, host: str, port: int, option: str
) -> int:
    try:
        return await stack.enter_async_context(serving(app, host=host, port=port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CannotRun(
            f"cannot listen on {host}, port {port}: {cause}; choose another {option}"
        ) from None
