"""Asks the questions of `add`. Without a terminal, it names the option that gives the answer."""

import sys
from collections.abc import Sequence

import typer

from switchboard.cli import output
from switchboard.cli.add import manifests
from switchboard.cli.add.request import AddRequest, usage_error
from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.cli.output import Json
from switchboard.domain.setup import specs
from switchboard.resources.channel import Channel
from switchboard.resources.validation import faults_in
from switchboard_adapter.contract.validation import suggest


def with_required_settings(request: AddRequest, spec: Json) -> Json:
    """Returns the spec with every required setting, and asks for those that are missing."""
    wanted = specs.missing(request.provider, spec)
    if wanted and not sys.stdin.isatty():
        raise usage_error(
            "\n".join(f"add --set {key}=VALUE: {about}" for key, about in wanted.items())
        )
    for key, about in wanted.items():
        output.note(about)
        spec = _with_setting(request, spec, key)
    return spec


def _with_setting(request: AddRequest, spec: Json, key: str) -> Json:
    path = (request.provider.block, key)
    while True:
        tried = specs.merged(spec, specs.setting(Channel, path, specs.unquoted(ask(key))))
        faults = faults_in(Channel, manifests.channel(request.name, tried))
        cause = dict(faults).get(".".join(("spec", *path)))
        if cause is None:
            return tried
        output.note(f"{key} {cause}")


def choose_agent(request: AddRequest, agents: Sequence[str], namespace: str) -> str:
    """Returns the name of the Agent that answers, which is one of the existing `agents`."""
    if request.agent in agents:
        return str(request.agent)
    if request.agent:
        raise usage_error(
            f"{namespace} has no Agent {request.agent}; {suggest(request.agent, agents)}"
        )
    if len(agents) == 1:
        return agents[0]
    if not sys.stdin.isatty():
        raise usage_error(f"say which Agent answers with --agent: {', '.join(agents)}")
    while (name := ask(f"Which Agent answers ({', '.join(agents)})")) not in agents:
        output.note(f"There is no such Agent; {suggest(name, agents)}")
    return name


def allow_overwriting(overwrite: bool, fact: str, question: str) -> None:
    """Fails the command unless `--overwrite` was given or the person agrees."""
    if overwrite:
        return
    if not sys.stdin.isatty():
        raise usage_error(f"{fact} {question} To say yes without a terminal, add --overwrite")
    if not typer.confirm(f"{fact} {question}", default=False, err=True):
        raise CommandFailed("nothing was changed", ExitCode.NO)


def ask(label: str, *, hidden: bool = False, optional: bool = False) -> str:
    default = "" if optional else None
    answer = typer.prompt(label, default, hide_input=hidden, show_default=False, err=True)
    return str(answer).strip()
