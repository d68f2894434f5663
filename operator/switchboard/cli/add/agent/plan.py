"""Collects, checks and tests everything that `add` will write for an Agent."""

import secrets
from dataclasses import replace

from switchboard.cli import output
from switchboard.cli.add import manifests
from switchboard.cli.add.agent import questions, smoke_test
from switchboard.cli.add.agent.draft import AgentDraft, drafted, secret_of, server_of
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.agent.servers import Server
from switchboard.cli.add.manifests import ADDED_FOR
from switchboard.cli.add.questions import allow_overwriting
from switchboard.cli.add.request import usage_error
from switchboard.cli.add.targets import ManifestTarget, Write
from switchboard.cli.client.api import ApiClient
from switchboard.cli.output import Json
from switchboard.domain.setup import specs
from switchboard.resources.endpoint import TOKEN_KEY


def plan(
    request: AgentRequest, destination: ManifestTarget, api: ApiClient, server: Server | None = None
) -> list[Write]:
    """Returns the writes in order. `server` is given if the person has already chosen it."""
    request.check_name()
    old = _old_agent(request, destination)
    old_spec = old.get("spec", {})
    if server is None:
        server = questions.server_for(
            request, server_of(old_spec), on_cluster=destination.is_cluster
        )
    draft = drafted(request, server, old_spec)
    # Nobody should fetch and type a key only to learn that they may not create an Agent.
    destination.check(_agent(draft, old).manifest, exists=bool(old))
    writes = []
    if not (request.key_secret or request.no_key) and (
        key := questions.key_for(draft.server, request, has_key=draft.secret is not None)
    ):
        name = _secret_name(request, draft.secret, secret_of(old_spec))
        writes.append(_secret(request, destination, name, key, in_use=name == draft.secret))
        draft = replace(draft.with_secret(name), key=key)
    if draft.secret and draft.server.is_unencrypted:
        output.warn("the URL begins with http://, so the key is sent without encryption")
    if request.test:
        draft = smoke_test.first_that_answers(draft, destination, api, request.timeout)
    if (unused := secret_of(old_spec)) not in (None, draft.secret):
        output.note(f"{request.name} will no longer use the Secret {unused}, which is not deleted.")
    return [*writes, _agent(draft, old)]


def _old_agent(request: AgentRequest, destination: ManifestTarget) -> Json:
    if (old := destination.read("Agent", request.name)) is None:
        return {}
    if not _was_added_for(request.name, old):
        raise usage_error(
            f"there is an Agent {request.name} that `add agent` did not make; choose another name"
        )
    allow_overwriting(request.overwrite, f"The Agent {request.name} exists.", "Change it?")
    return old


def _agent(draft: AgentDraft, old: Json) -> Write:
    earlier = {"metadata": old.get("metadata", {})}
    labelled = manifests.labelled(draft.manifest, ADDED_FOR, draft.name)
    return Write(specs.merged(labelled, earlier), exists=bool(old))


def _secret_name(request: AgentRequest, kept: str | None, previous: str | None) -> str:
    """Returns where to store a new key. `kept` is the previous Secret, if the server is the same.

    An Agent and its Secret cannot change at the same moment. Another server therefore gets another
    Secret, or one server's key would briefly be sent to the other.
    """
    if kept and kept.startswith(request.secret):
        return kept
    return f"{request.secret}-{secrets.token_hex(2)}" if previous else request.secret


def _secret(
    request: AgentRequest, destination: ManifestTarget, name: str, key: str, *, in_use: bool
) -> Write:
    if exists := destination.has_secret(name):
        if not _was_added_for(request.name, destination.read("Secret", name) or {}):
            raise usage_error(
                f"there is a Secret {name} that `add agent` did not make; use it as it is with"
                f" --key-secret {name}, or choose another name for the Agent"
            )
        fact = f"The Secret {name} exists, and --key-secret {name} would use it as it is."
        allow_overwriting(request.overwrite or in_use, fact, "Put the new key in it?")
    secret = manifests.labelled(manifests.secret(name, {TOKEN_KEY: key}), ADDED_FOR, request.name)
    destination.check(secret, exists=exists)
    return Write(secret, exists)


def _was_added_for(agent: str, manifest: Json) -> bool:
    return bool(manifest.get("metadata", {}).get("labels", {}).get(ADDED_FOR) == agent)
