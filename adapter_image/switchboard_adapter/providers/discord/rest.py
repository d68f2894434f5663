"""The SDK's REST client, made to try each call once.

It still paces calls by Discord's rate limit headers. Left alone it would also sleep through a 429
and repeat a call after a server error, where the runtime could see neither.
"""

import asyncio
from http import HTTPStatus
from typing import Any

import aiohttp
from discord.http import HTTPClient, Route

from switchboard_adapter.providers.discord.errors import network_failure, token_rejected
from switchboard_adapter.runtime.failures import NotSent, RateLimited
from switchboard_adapter.runtime.http import CONNECT_SECONDS, Connector, stated_wait

TIMEOUT = aiohttp.ClientTimeout(connect=CONNECT_SECONDS)
"""The runtime sets every other deadline."""

UNSTATED_WAIT_SECONDS = 60


class Rest(HTTPClient):
    def __init__(self, api_url: str) -> None:
        super().__init__(asyncio.get_running_loop(), Connector())
        self._api_url = api_url.rstrip("/")

    async def request(self, route: Route, **options: Any) -> Any:
        # The SDK's only setting for this is `Route.BASE`, which holds for the whole process.
        route.url = self._api_url + route.url.removeprefix(Route.BASE)
        options |= {"middlewares": (_once,), "timeout": TIMEOUT, "allow_redirects": False}
        return await super().request(route, **options)

    def _try_clear_expired_ratelimits(self) -> None:
        """The SDK keeps a chat's bucket for five minutes. Once it has expired it paces nothing."""
        self._buckets = {
            key: bucket
            for key, bucket in self._buckets.items()
            if bucket.outgoing or not (bucket.is_expired() or bucket.is_inactive())
        }


async def _once(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Raises past the SDK's retry loop, and leaves it only successes and the API's refusals."""
    try:
        response = await handler(request)
        await response.read()
    except (aiohttp.ClientError, OSError) as error:
        raise network_failure(error) from None
    if response.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise RateLimited("Discord asked the bot to wait", retry_after=await _wait(response))
    if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise NotSent(f"HTTP {response.status}")
    if response.status != HTTPStatus.NO_CONTENT and response.content_type != "application/json":
        raise NotSent(f"HTTP {response.status}, not from the API; check apiUrl and any proxy")
    if response.status == HTTPStatus.UNAUTHORIZED:
        raise token_rejected()
    return response


async def _wait(response: aiohttp.ClientResponse) -> float:
    """The API states it to the millisecond. Cloudflare, in front of it, has only the header."""
    try:
        return float((await response.json())["retry_after"])
    except (aiohttp.ContentTypeError, ValueError, LookupError, TypeError):
        return stated_wait(response.headers, UNSTATED_WAIT_SECONDS)
