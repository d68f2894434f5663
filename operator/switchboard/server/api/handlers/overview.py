"""Handles the routes that tell a client who it is, and which namespaces and Agents it can see."""

from switchboard.kube.access import Permission
from switchboard.resources.agent import PROTOCOLS, Agent
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page_by_name
from switchboard.server.api.route import ApiCall, InNamespace, Input
from switchboard_adapter.contract.model import Model


class Nothing(Input):
    pass


class Agents(InNamespace):
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[str] = None


class Identity(Model):
    username: str

    address: str
    """As the built-in chat and `approvers` know the caller."""

    namespaces: tuple[str, ...]
    """Those that have a Channel or an Agent, and in which the caller may list Channels."""


class AgentView(Model):
    name: str
    protocol: str

    ready: bool | None
    """Null until it has been checked."""

    reason: str | None
    """`Ready`, or else the fault. An Agent that still answers can be ready and have a fault."""

    message: str | None
    channels: tuple[str, ...]

    models: tuple[str, ...]
    """The name of a `model` Agent's model, and then those of its fallbacks."""


async def get_self(call: ApiCall, params: Nothing) -> Identity:
    """Say who the caller is, and which namespaces it can see."""
    catalog, caller = call.catalog, call.caller
    namespaces = sorted({each.key.namespace for each in (*catalog.channels, *catalog.agents)})
    if not await call.allows(Permission("", "list", "channels")):
        held = await call.held([Permission(name, "list", "channels") for name in namespaces])
        namespaces = [each.namespace for each in held]
    return Identity(username=caller.username, address=caller.address, namespaces=tuple(namespaces))


async def list_agents(call: ApiCall, params: Agents) -> Page[AgentView]:
    """List the Agents, by name."""
    every = call.catalog.agents.within(params.namespace)
    return page_by_name(every, params.limit, params.cursor).shown_as(lambda it: _view(call, it))


def _view(call: ApiCall, agent: Agent) -> AgentView:
    ready = next((each for each in agent.status.conditions or () if each.type == "Ready"), None)
    model = agent.spec.model
    return AgentView(
        name=agent.key.name,
        protocol=next(name for name in PROTOCOLS if getattr(agent.spec, name) is not None),
        ready=ready.status == "True" if ready else None,
        reason=ready.reason if ready else None,
        models=tuple(each.name for each in (model, *model.fallbacks)) if model else (),
        message=ready.message if ready else None,
        channels=tuple(each.key.name for each in call.catalog.channels_of(agent.key)),
    )
