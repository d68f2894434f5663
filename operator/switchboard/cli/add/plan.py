"""Collects and checks everything that `add` will write, before anything is written."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

from switchboard.cli import output
from switchboard.cli.add import credentials, manifests, questions, settings
from switchboard.cli.add.agent import plan as agent_plan
from switchboard.cli.add.agent.questions import server_or_echo
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.agent.servers import Server
from switchboard.cli.add.request import AddRequest, usage_error
from switchboard.cli.add.targets import ManifestTarget, Write
from switchboard.cli.client.api import ApiClient
from switchboard.cli.output import Json
from switchboard.domain.setup import specs


@dataclass(frozen=True)
class _AgentChoice:
    """The Agent that is to answer on the Channel."""

    name: str
    is_new_echo: bool = False

    server: Server | None = None
    """The server that the person has chosen for a new Agent, when they were offered one."""


def spec_for(request: AddRequest, agent: str, old: Json) -> Json:
    """Returns the Channel's spec. It names a Secret whenever the provider can have a Secret."""
    given = settings.parse(request.provider, request.settings)
    spec = specs.channel_spec(
        request.provider, request.name, agent=agent, secret=request.secret, given=given, old=old
    )
    spec = questions.with_required_settings(request, spec)
    any_keys = manifests.checked(request.name, spec).mounts_whole_secret
    credentials.files(request, any_keys=any_keys)
    if request.provider.secret_keys or any_keys:
        return spec
    if request.secret:
        raise usage_error(f"{request.provider.name} has no Secret; leave out --secret")
    return without_secret(spec)


def without_secret(spec: Json) -> Json:
    return {key: value for key, value in spec.items() if key != "secretRef"}


def channel_secret(name: str, values: Mapping[str, str], *, exists: bool) -> Write:
    """Returns the write of a Channel's Secret. One that someone else made is not marked as ours."""
    secret = manifests.secret(name, values)
    if exists:
        return Write(secret, exists=True)
    return Write(manifests.labelled(secret, manifests.ADDED_FOR_CHANNEL, "true"))


def plan(
    request: AddRequest, new_agent: AgentRequest, destination: ManifestTarget, api: ApiClient
) -> list[Write]:
    """Returns the writes in order. The Channel is last, so what it names exists before it."""
    old = _old_spec(request, destination)
    agent = _choose_agent(request, new_agent, old, destination)
    writes = [Write(manifests.echo_agent(agent.name))] if agent.is_new_echo else []
    spec = spec_for(request, agent.name, old)
    # Nobody should fetch and type a token only to learn that they may not create a Channel.
    for each in (*writes, Write(manifests.channel(request.name, spec), bool(old))):
        destination.check(each.manifest, exists=each.exists)
    if agent.server or new_agent.is_described:
        writes += agent_plan.plan(new_agent, destination, api, agent.server)
    if "secretRef" in spec and not request.secret:
        if secret := _secret(request, destination, spec):
            if str(secret) in map(str, writes):
                raise usage_error(f"{secret} is for the Agent's key; choose another name")
            destination.check(secret.manifest, exists=secret.exists)
            writes.append(secret)
        elif "secretRef" not in old:
            spec = without_secret(spec)
    return [*writes, Write(manifests.channel(request.name, spec), bool(old))]


def _choose_agent(
    request: AddRequest, new_agent: AgentRequest, old: Json, destination: ManifestTarget
) -> _AgentChoice:
    agents, present = destination.agents(), old.get("agentRef", {}).get("name")
    if new_agent.is_described:
        # An --overwrite that is meant for the Channel must not reach an Agent that nobody named.
        if new_agent.name in agents and new_agent.name not in (request.agent, present):
            raise usage_error(
                f"there is an Agent {new_agent.name}; name the new one with --agent NAME"
            )
        return _AgentChoice(new_agent.name)
    if present and not request.agent:
        return _AgentChoice(present)
    if agents:
        return _AgentChoice(questions.choose_agent(request, agents, destination.namespace))
    if not request.yes and (server := _offer_agent(destination)):
        return _AgentChoice(new_agent.name, server=server)
    return _AgentChoice(request.agent or manifests.ECHO, is_new_echo=True)


def _offer_agent(destination: ManifestTarget) -> Server | None:
    """Asks for the server of a namespace's first Agent. None means an echo Agent."""
    fact = f"The namespace {destination.namespace} has no Agent."
    if not sys.stdin.isatty():
        raise usage_error(
            f"{fact} To create one, give --server and --model, or --a2a."
            " For one that repeats what it is told, add --yes"
        )
    output.note(fact)
    return server_or_echo(on_cluster=destination.is_cluster)


def _old_spec(request: AddRequest, destination: ManifestTarget) -> Json:
    if (found := destination.read("Channel", request.name)) is None:
        return {}
    old: Json = found["spec"]
    if old["provider"] != request.provider.name:
        raise usage_error(
            f"there is a {old['provider']} Channel {request.name}; choose another name"
        )
    fact = f"The Channel {request.name} exists."
    questions.allow_overwriting(
        request.overwrite, fact, "Change and restart it, keeping its pairings?"
    )
    return old


def _secret(request: AddRequest, destination: ManifestTarget, spec: Json) -> Write | None:
    name = spec["secretRef"]["name"]
    if exists := destination.has_secret(name):
        fact = f"The Secret {name} exists, and --secret {name} would use it as it is."
        questions.allow_overwriting(request.overwrite, fact, "Put new credentials in it?")
    any_keys = manifests.checked(request.name, spec).mounts_whole_secret
    values = credentials.gather(request, name, any_keys=any_keys)
    return channel_secret(name, values, exists=exists) if values else None
