"""Defines a route, and the arguments that its handler gets."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Annotated, Any, get_type_hints

from aiohttp import web
from pydantic import ConfigDict, Field

from switchboard.dispatcher.dispatcher import Dispatcher
from switchboard.kube.access import Caller, Permission
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Key
from switchboard.resources.schema import Name, ShortName
from switchboard.server.api.problems import not_found
from switchboard.server.api.stream_limiter import EventPoller, StreamLimiter
from switchboard.store.database import Pool
from switchboard_adapter.contract.model import Id, Model

ROOT = "/api/v1"
PREFIX = f"{ROOT}/namespaces/{{namespace}}"

HEADERS = {
    "idempotencyKey": "Idempotency-Key",
    "lastEventId": "Last-Event-ID",
    "turn": "Switchboard-Turn",
}
"""Parameters that are headers. A client that cannot set those may put them in the query."""

_REVIEWS_AT_ONCE = 4

IdempotencyKey = Annotated[
    Id | None, Field(description="A repeat with the same key does nothing, and answers the same.")
]


class Input(Model):
    """Refuses unknown fields, so that a misspelt filter or field is not taken for an absent one."""

    model_config = ConfigDict(extra="forbid")


class InNamespace(Input):
    namespace: ShortName

    @property
    def resource_name(self) -> str:
        return ""


class OfAgent(InNamespace):
    agent: Name

    @property
    def resource_name(self) -> str:
        return self.agent


class OfChannel(InNamespace):
    channel: Name

    @property
    def resource_name(self) -> str:
        return self.channel


@dataclass(frozen=True, kw_only=True)
class ApiCall:
    """Holds an authorized request, and gives its handler the dispatcher's services."""

    dispatcher: Dispatcher
    """Handlers reach its services by name, such as `dispatcher.revoker`."""

    request: web.Request
    caller: Caller
    event_poller: EventPoller
    stream_limiter: StreamLimiter

    confirm: Callable[[], Awaitable[object]]
    """Authorizes a long request again. Raises a Problem if it must end."""

    require: Callable[[str, str], Awaitable[None]]
    """Raises a Problem unless the caller also has this verb on this resource."""

    allows: Callable[[Permission], Awaitable[bool]]

    @property
    def db(self) -> Pool:
        return self.dispatcher.db

    @property
    def catalog(self) -> Catalog:
        return self.dispatcher.catalog

    async def held(self, permissions: Sequence[Permission]) -> list[Permission]:
        """Returns the permissions that the caller has.

        Each may need a request to the API server.
        """
        semaphore = asyncio.Semaphore(_REVIEWS_AT_ONCE)

        async def holds(permission: Permission) -> bool:
            async with semaphore:
                return await self.allows(permission)

        return list(compress(permissions, await asyncio.gather(*map(holds, permissions))))

    def channel(self, params: OfChannel) -> Channel:
        """Returns the Channel that the path names, or raises NotFound."""
        if channel := self.catalog.channels.get(Key(params.namespace, params.channel)):
            return channel
        raise not_found("Channel")

    async def channel_with_id(self, params: OfChannel) -> tuple[Channel, int]:
        """Returns the Channel that the path names with its row id, or raises NotFound."""
        channel = self.channel(params)
        if (channel_id := await self.dispatcher.channel_ids.id_of(channel)) is None:
            raise not_found("Channel")
        return channel, channel_id

    def agents_by_channel(self, namespace: str) -> dict[str, str]:
        """Maps each Channel's name, and CHANNEL/ROUTE for each route, to the name of its Agent."""
        routes = (each for it in self.catalog.channels.within(namespace) for each in it.routed)
        return {f"{it.key.name}/{it.route}".rstrip("/"): it.agent_key.name for it in routes}

    def agent(self, params: OfAgent) -> Agent:
        """Returns the Agent that the path names, or raises NotFound."""
        if agent := self.catalog.agents.get(Key(params.namespace, params.agent)):
            return agent
        raise not_found("Agent")


@dataclass(frozen=True)
class Route:
    """Connects a method and a path to a handler, and names the right that a caller needs.

    The handler's name, docstring and annotations become the operation's id, help and schemas. The
    handler takes `call`, `params` (the path, the query and the headers) and, optionally, `body`.
    """

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    verb: str = ""

    resource: str = ""
    """Without a resource, the route is in no namespace, and is open to every known caller."""

    own: bool = False
    """Whether the ServiceAccount of the Agent in the path needs no role for it."""

    uploads: bool = False
    """Whether the body may hold files, and so be larger than other bodies."""

    status: int = 200
    media_type: str = "application/json"

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    @property
    def url(self) -> str:
        return (PREFIX if self.resource else ROOT) + self.path

    @property
    def params(self) -> type[Input]:
        params: type[Input] = self.types["params"]
        return params
