"""Carries out a plan, and follows a new Channel to Connected."""

from switchboard.cli import follow, output
from switchboard.cli.add import targets
from switchboard.cli.add.agent import plan as agent_plan
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.plan import plan
from switchboard.cli.add.request import AddRequest
from switchboard.cli.add.targets import Write
from switchboard.cli.client.api import ApiClient
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.domain.setup import specs

_RESTART_SECONDS = 300
_APPEARANCE_SECONDS = 60


def create_agent(request: AgentRequest, api: ApiClient, *, wait: bool) -> None:
    """Writes an Agent and its Secret. With `wait`, it returns once a new Agent can be used."""
    _check_api_access(api, must_follow=wait or request.test)
    destination = targets.destination_of(api)
    writes = agent_plan.plan(request, destination, api)
    for each in writes:
        _write(destination, each)
    if writes[-1].exists:
        return
    if wait:
        for _ in follow.polls(_APPEARANCE_SECONDS, f"the dispatcher to see {request.name}"):
            if any(each["name"] == request.name for each in api.items("/agents")):
                break
    connecting = api.hint("add", "telegram", "bot", "--agent", request.name)
    output.note(f"To talk to it here: {api.hint('chat', request.name)}")
    output.note(f"To give it a Channel: {connecting}")


def create_channel(
    request: AddRequest,
    new_agent: AgentRequest,
    api: ApiClient,
    *,
    wait: bool,
    timeout: float | None,
) -> None:
    """Writes the Channel and what it needs. With `wait`, it follows the Channel to Connected."""
    _check_api_access(api, must_follow=wait)
    destination = targets.destination_of(api)
    *others, channel = plan(request, new_agent, destination, api)
    for each in others:
        _write(destination, each)
    enabled = channel.manifest["spec"].get("enabled", True)
    if channel.exists and wait and enabled:
        _restart(api, destination, channel, request.name)
    else:
        _write(destination, channel)
    if wait and enabled:
        _follow(api, request, timeout)


def _check_api_access(api: ApiClient, *, must_follow: bool) -> None:
    """Fails early if the namespace is not served, or if the API is needed and cannot be used."""
    try:
        api.get("/channels", {"limit": 1})
    except CommandFailed as failure:
        if must_follow or (
            isinstance(failure, RequestRefused) and failure.reason == "NamespaceNotServed"
        ):
            raise


def _write(destination: targets.ManifestTarget, write: Write) -> None:
    destination.write(write.manifest, exists=write.exists)
    output.say(f"{write} {'configured' if write.exists else 'created'}")


def _restart(
    api: ApiClient, destination: targets.ManifestTarget, channel: Write, name: str
) -> None:
    """Disables and enables the Channel, so that its phase reflects the new credentials.

    Only a new pod is sure to have the new Secret.
    """
    stopped, started = (
        specs.merged(channel.manifest, {"spec": {"enabled": each}}) for each in (False, True)
    )
    try:
        destination.write(stopped, exists=True)
        _wait_until(api, name, enabled=False)
    finally:
        _write(destination, Write(started, exists=True))
    _wait_until(api, name, enabled=True)


def _wait_until(api: ApiClient, name: str, *, enabled: bool) -> None:
    """Waits until the Channel has stopped or started, as `enabled` says."""
    for _ in follow.polls(_RESTART_SECONDS, f"{name} to restart"):
        try:
            view = api.channel(name)
        except RequestRefused as error:
            if error.reason != "NotFound":
                raise
        else:
            is_stopped = view["phase"] == "Disconnected"
            if view["current"] and view["enabled"] == enabled != is_stopped:
                return


def _follow(api: ApiClient, request: AddRequest, timeout: float | None) -> None:
    try:
        view = follow.follow(api, request.name, timeout=timeout)
    except CommandFailed as failure:
        if failure.code is not ExitCode.NO or api.channel(request.name)["phase"] != "Failed":
            raise
        cure = "The Channel stays. To correct a credential or a setting, repeat this command"
        raise CommandFailed(f"{failure}\n{cure} with --overwrite.", failure.code) from None
    if view["webhookUrl"]:
        output.say(f"Its webhook is {view['webhookUrl']}")
    output.say(
        f"Messages to {view['account'] or request.name} now go to the Agent {view['agent']}."
    )
