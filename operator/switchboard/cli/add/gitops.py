"""Prints manifests to keep in Git. It reaches no cluster and reads no credential."""

import shlex
from collections.abc import Iterable, Sequence

from switchboard.cli import output
from switchboard.cli.add import credentials, manifests, plan
from switchboard.cli.add.agent import questions
from switchboard.cli.add.agent.draft import AgentDraft, drafted
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.request import AddRequest
from switchboard.cli.output import Format, Json
from switchboard.resources.endpoint import TOKEN_KEY


def print_agent(request: AgentRequest, namespace: str | None, form: Format) -> None:
    """Prints an Agent, and says how to create its Secret."""
    draft = _draft(request)
    _print([draft.manifest], namespace, form)
    _explain_agent(request, draft, namespace)


def print_channel(
    request: AddRequest, new_agent: AgentRequest, namespace: str | None, form: Format
) -> None:
    """Prints the Channel and any new Agent, and says how to create their Secrets."""
    draft = _draft(new_agent) if new_agent.is_described else None
    spec = plan.spec_for(request, draft.name if draft else request.agent or manifests.ECHO, {})
    keys = dict.fromkeys(
        [*request.provider.secret_keys, *credentials.files(request, any_keys=True)]
    )
    if not (keys or request.secret):
        spec = plan.without_secret(spec)
    channel = manifests.channel(request.name, spec)
    if draft:
        _print([draft.manifest, channel], namespace, form)
        _explain_agent(new_agent, draft, namespace)
    elif request.agent:
        _print([channel], namespace, form)
    else:
        _print([manifests.echo_agent(manifests.ECHO), channel], namespace, form)
        output.note(
            "The Agent echo repeats what it is told; name one of your own with --agent,"
            " or describe a new one with --server and --model, or --a2a."
        )
    if keys and not request.secret:
        command = _creating_secret(request.name, keys, namespace)
        output.note(f"The Secret is kept out of this. Create it with:\n  {command}")
        for key in request.provider.optional_keys:
            if key.name not in keys:
                output.note(f"It may also hold {key.name}, {key.form}: {key.purpose}.")


def _draft(request: AgentRequest) -> AgentDraft:
    request.check_name()
    draft = drafted(request, questions.server_for(request, None, on_cluster=False), {})
    has_new_key = request.key_file or (draft.server.is_vendor and not request.key_secret)
    return draft.with_secret(request.secret) if has_new_key else draft


def _explain_agent(request: AgentRequest, draft: AgentDraft, namespace: str | None) -> None:
    if draft.server.is_loopback:
        output.warn("localhost works under `switchboard run`; on a cluster, name a Service instead")
    if draft.secret and not request.key_secret:
        command = _creating_secret(draft.secret, [TOKEN_KEY], namespace)
        output.note(f"The Agent's key is kept out of this. Store it with:\n  {command}")
    elif not (draft.secret or request.no_key):
        output.note("The Agent sends no key. If its server needs one, add --key-secret NAME.")
    output.note(f"No test turn was sent. Once it is applied, try: switchboard chat {draft.name}")


def _print(printed: Sequence[Json], namespace: str | None, form: Format) -> None:
    if namespace:
        printed = [manifests.in_namespace(each, namespace) for each in printed]
    if form is Format.JSON:
        output.document({"apiVersion": "v1", "kind": "List", "items": printed}, form)
    else:
        for each in printed:
            output.document(each, form, one_of_many=True)


def _creating_secret(name: str, keys: Iterable[str], namespace: str | None) -> str:
    command = ["kubectl", "create", "secret", "generic", name]
    command += ["--namespace", namespace] if namespace else []
    return shlex.join([*command, *(f"--from-file={key}=FILE" for key in keys)])
