"""Does for the console's forms what `add` does for a terminal, with the same steps and checks."""

from collections.abc import Callable
from threading import Lock

from pydantic import TypeAdapter, ValidationError

from switchboard.cli.add import credentials, manifests, plan, secret_cleanup
from switchboard.cli.add.request import AddRequest
from switchboard.cli.add.targets import DefinedInFile, ManifestTarget, Write
from switchboard.cli.errors import CommandFailed
from switchboard.domain.setup.requests import (
    AddChannel,
    DeleteSecret,
    ReplaceCredentials,
    SetupRequest,
    SetupResult,
)
from switchboard_adapter.contract.platforms import DECLARATIONS
from switchboard_adapter.contract.validation import explain_invalid

_REQUEST: TypeAdapter[SetupRequest] = TypeAdapter(SetupRequest)


class ConsoleSetup:
    """Implements `ChannelSetup`. It never asks anything at the terminal."""

    def __init__(self, destination_in: Callable[[str], ManifestTarget]) -> None:
        self._destination_in = destination_in
        self._lock = Lock()

    def answer(self, namespace: str, body: bytes) -> str:
        """Performs a request that is still JSON, for the plugin's proxy."""
        try:
            request = _REQUEST.validate_json(body)
        except ValidationError as error:
            return SetupResult(refusal=explain_invalid(error, "the request")).model_dump_json()
        return self.perform(namespace, request).model_dump_json()

    def perform(self, namespace: str, request: SetupRequest) -> SetupResult:
        if faults := request.faults():
            return SetupResult(faults=faults)
        destination = None
        try:
            with self._lock:
                destination = self._destination_in(namespace)
                match request:
                    case AddChannel():
                        return _add_channel(request, destination)
                    case ReplaceCredentials():
                        return _replace_credentials(request, destination)
                    case DeleteSecret():
                        return _delete_secret(request, destination)
        except DefinedInFile as failure:
            return SetupResult(refusal=f"{failure.fact}; edit it there")
        except CommandFailed as failure:
            # In a run, the command has the same rights and would be refused too.
            command = request.command(namespace) if destination and destination.is_cluster else None
            return SetupResult(refusal=str(failure), command=command)


def _add_channel(request: AddChannel, destination: ManifestTarget) -> SetupResult:
    form = request.form
    if faults := _name_faults(request, destination):
        return SetupResult(faults=faults)
    writes = _plan_without_secret(request, destination)
    if form.secret or not form.declaration.secret_keys:
        if not request.dry_run:
            _write_all(writes, destination)
        return SetupResult()
    if request.dry_run:
        return SetupResult()
    values, faults = credentials.from_form(form.declaration, form.name, request.credentials)
    if faults:
        return SetupResult(faults=faults)
    _write_all([plan.channel_secret(form.name, values, exists=False)], destination)
    try:
        _write_all(writes, destination)
    except CommandFailed:
        # Otherwise the Secret would stand in the way of the next attempt.
        secret_cleanup.delete_if_unused(destination, form.name)
        raise
    return SetupResult()


def _name_faults(request: AddChannel, destination: ManifestTarget) -> dict[str, str]:
    """Refuses a name that is taken, since the form never overwrites anything."""
    form = request.form
    if destination.channel_spec(form.name) is not None:
        return {"name": "a Channel has this name already; choose another"}
    if form.secret or not form.declaration.secret_keys:
        return {}
    try:
        is_taken = destination.has_secret(form.name)
    except DefinedInFile:
        is_taken = True
    cure = "choose another, or use that Secret under More settings"
    return {"name": f"a Secret has this name already; {cure}"} if is_taken else {}


def _plan_without_secret(request: AddChannel, destination: ManifestTarget) -> list[Write]:
    """Returns the checked writes of the Channel, and of an echo Agent if it needs one."""
    form, agents = request.form, destination.agents()
    if (form.agent or agents) and form.agent not in agents:
        raise CommandFailed("the Agents have changed; choose the Agent again")
    asked = AddRequest(
        provider=form.declaration,
        name=form.name,
        secret=form.secret or None,
        settings=form.assignments,
    )
    spec = plan.spec_for(asked, form.agent or manifests.ECHO, {})
    if not (form.secret or form.declaration.secret_keys):
        spec = plan.without_secret(spec)
    writes = [] if form.agent else [Write(manifests.echo_agent(manifests.ECHO))]
    writes.append(Write(manifests.channel(form.name, spec)))
    for each in writes:
        destination.check(each.manifest, exists=False)
    return writes


def _replace_credentials(request: ReplaceCredentials, destination: ManifestTarget) -> SetupResult:
    """Changes only the given keys of the Channel's own Secret, and leaves the Channel alone."""
    spec = destination.channel_spec(request.channel)
    if not spec or spec["provider"] != request.provider or "secretRef" not in spec:
        raise CommandFailed(f"the Channel {request.channel} is gone, or has no Secret")
    name = spec["secretRef"]["name"]
    exists = destination.has_secret(name)
    if request.dry_run:
        if exists:
            destination.patch_secret(name, {}, dry_run=True)
        return SetupResult()
    values, faults = credentials.from_form(
        DECLARATIONS[request.provider], name, request.credentials, keeps_others=exists
    )
    if faults:
        return SetupResult(faults=faults)
    if exists:
        destination.patch_secret(name, values)
    else:
        _write_all([plan.channel_secret(name, values, exists=False)], destination)
    return SetupResult()


def _delete_secret(request: DeleteSecret, destination: ManifestTarget) -> SetupResult:
    if request.dry_run:
        reason = secret_cleanup.reason_to_keep(destination, request.secret, leaving=request.channel)
    else:
        reason = secret_cleanup.delete_if_unused(destination, request.secret)
    return SetupResult(refusal=reason)


def _write_all(writes: list[Write], destination: ManifestTarget) -> None:
    for each in writes:
        destination.write(each.manifest, exists=each.exists)
