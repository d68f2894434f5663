"""Defines the routes that the console needs beyond the API.

They pass the API's guard, and may change in any release.
"""

import asyncio
from typing import Annotated

from aiohttp import web
from pydantic import AfterValidator, Field

from switchboard.domain.setup.form import ProviderForm
from switchboard.domain.setup.requests import (
    ChannelSetup,
    SetupRequest,
    SetupResult,
    without_rights,
)
from switchboard.kube.access import Permission
from switchboard.resources.schema import Name, ShortName
from switchboard.server.api.problems import Problem, ProblemReason
from switchboard.server.api.route import ApiCall, InNamespace, Input, Route
from switchboard.server.api.routes import ROUTES as API_ROUTES
from switchboard.server.console import markdown
from switchboard.server.console.files import PATH
from switchboard.server.markdown import PARSING
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, Model, Text
from switchboard_adapter.contract.platforms import DECLARATIONS

MAX_TEXTS = 200

CHANNEL_SETUP = web.AppKey("channel_setup", ChannelSetup)


def _short_enough(texts: list[str]) -> list[str]:
    if sum(map(len, texts)) > MAX_TEXT_LENGTH:
        raise ValueError(f"send at most {MAX_TEXT_LENGTH} characters at a time")
    return texts


class Texts(Input):
    texts: Annotated[list[Text], Field(max_length=MAX_TEXTS), AfterValidator(_short_enough)]


class Trees(Model):
    trees: list[list[markdown.Node]]


class Anyone(Input):
    """The parameters of a route that is in a namespace, and needs no right there."""

    namespace: ShortName


class Providers(Model):
    items: list[ProviderForm]


class RightsQuery(Anyone):
    name: Name | None = None
    """An Agent or a Channel, since `resourceNames` can narrow a right to one."""


class Rights(Model):
    rights: list[str]
    """Each as `VERB RESOURCE`."""


async def parse_markdown(call: ApiCall, params: InNamespace, body: Texts) -> Trees:
    """Parses each text into a tree."""
    parsing = (PARSING.submit(markdown.tree, text) for text in body.texts)
    return Trees(trees=[await asyncio.wrap_future(each) for each in parsing])


async def list_rights(call: ApiCall, params: RightsQuery) -> Rights:
    """Lists the caller's rights, so that the console offers only what will work.

    Each route still makes its own check.
    """
    routes = (it for it in API_ROUTES if it.resource and (_names_one(it) or not params.name))
    wanted = sorted({(route.verb, route.resource) for route in routes})
    held = await call.held([Permission(params.namespace, *it, params.name or "") for it in wanted])
    return Rights(rights=[f"{each.verb} {each.resource}" for each in held])


async def list_providers(call: ApiCall, params: Anyone) -> Providers:
    """Lists what the form for a new Channel asks for each provider."""
    return Providers(items=[ProviderForm.of(each) for each in DECLARATIONS.values()])


async def set_up(call: ApiCall, params: Anyone, body: SetupRequest) -> SetupResult:
    """Adds a Channel or changes its Secret in a run. On a cluster, it only answers with a command.

    The plugin's proxy takes this request itself, so credentials never reach a cluster's dispatcher.
    """
    if (setup := call.request.app.get(CHANNEL_SETUP)) is None:
        return without_rights(params.namespace, body)
    if not await call.allows(Permission(params.namespace, "create", "channels")):
        raise Problem(ProblemReason.FORBIDDEN, "only the owner of this run may do that")
    return await asyncio.to_thread(setup.perform, params.namespace, body)


def _names_one(route: Route) -> bool:
    return "{agent}" in route.path or "{channel}" in route.path


ROUTES = {
    f"{PATH}namespaces/{{namespace}}{route.path}": route
    for route in (
        Route("POST", "/markdown", parse_markdown, "list", "messages"),
        Route("GET", "/rights", list_rights),
        Route("GET", "/providers", list_providers),
        Route("POST", "/setup", set_up),
    )
}
