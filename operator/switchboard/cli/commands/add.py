"""Defines `add`, which creates a Channel or an Agent, and checks that it works."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from switchboard.cli import completion
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.cli.options import Timeout, Yes, targeted
from switchboard.cli.output import Format

_AGENT = "agent"
_API_TOKEN_STARTS = ("eyJ", "login.")
_NOT_IN_ARGUMENTS = (
    "a credential is never an argument, since other programs can see those;"
    " leave it out to be asked for it, or use --from-file"
)


def _providers() -> list[str]:
    from switchboard_adapter.contract.platforms import DECLARATIONS

    return [*DECLARATIONS, _AGENT]


@targeted
def add(
    target: Target,
    provider: Annotated[
        str,
        typer.Argument(
            metavar="PROVIDER",
            autocompletion=_providers,
            help="Such as telegram, slack or sms. For an Agent alone, write agent.",
        ),
    ],
    name: Annotated[
        str,
        typer.Argument(metavar="NAME", help="For the Channel and its Secret, or for the Agent."),
    ],
    # Taken only so that the refusal does not repeat it.
    surplus: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            autocompletion=completion.agents,
            help="The Agent that answers. Unset, the only one, or a new one.",
        ),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|URL",
            help="Create a model Agent on this server: openai, anthropic, ollama, or a URL.",
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model, as its server lists it.")
    ] = None,
    a2a: Annotated[
        str | None,
        typer.Option("--a2a", metavar="URL", help="Create an Agent for the A2A agent at this URL."),
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="Read the new Agent's key from a file."),
    ] = None,
    key_secret: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Use this Secret for the new Agent, and create none."),
    ] = None,
    no_key: Annotated[
        bool, typer.Option("--no-key", help="The new Agent's server needs no key.")
    ] = False,
    test: Annotated[bool, typer.Option(help="Send a test turn before creating an Agent.")] = True,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting of the provider, or a field of the spec. Repeatable.",
        ),
    ] = None,
    from_file: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=FILE", help="Read a credential from a file. Repeatable."),
    ] = None,
    secret: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this Secret, and create none.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Change a Channel, Agent or Secret that exists.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print manifests for Git, and create nothing.")
    ] = False,
    form: Annotated[
        Format | None, typer.Option("--output", "-o", help="Like --dry-run, in this format.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Follow the Channel until it is Connected.")] = True,
    timeout: Timeout = None,
    yes: Yes = False,
) -> None:
    """Create a Channel and follow it to Connected, or create an Agent and test it.

    `add telegram bot` creates a Channel, and offers to create an Agent if there is none.
    `add agent assistant` creates only an Agent.

    Credentials are asked for and not shown. Without a terminal they are read from standard input,
    one on each line.
    """
    from switchboard.cli.add import apply, gitops
    from switchboard.cli.add.agent.request import DEFAULT_NAME, AgentRequest, key_file_in
    from switchboard.cli.add.request import AddRequest, check_namespace, provider_named
    from switchboard.cli.client.api import connect

    if surplus:
        raise CommandFailed(
            f"add takes only PROVIDER and NAME; {_NOT_IN_ARGUMENTS}", ExitCode.USAGE
        )
    if target.token and not target.token.startswith(_API_TOKEN_STARTS):
        cause = "--token and SWITCHBOARD_TOKEN are for a ServiceAccount's token, not a platform's"
        raise CommandFailed(f"{cause}; {_NOT_IN_ARGUMENTS}", ExitCode.USAGE)
    check_namespace(target.namespace)
    form = form or (Format.YAML if dry_run else None)
    new_agent = AgentRequest(
        name=agent or DEFAULT_NAME,
        server=server,
        model=model,
        a2a=a2a,
        key_file=key_file,
        key_secret=key_secret,
        no_key=no_key,
        overwrite=overwrite,
        test=test,
        timeout=timeout,
    )
    if provider.strip().lower() == _AGENT:
        if agent:
            raise CommandFailed("NAME is the Agent's name; leave out --agent", ExitCode.USAGE)
        new_agent = replace(
            new_agent,
            name=name,
            key_file=key_file or key_file_in(from_file or ()),
            key_secret=key_secret or secret,
            reads_stdin=True,
            settings=settings or (),
        )
        if form:
            gitops.print_agent(new_agent, target.namespace, form)
            return
        with connect(target) as api:
            apply.create_agent(new_agent, api, wait=wait)
        return
    request = AddRequest(
        provider=provider_named(provider),
        name=name,
        agent=agent,
        secret=secret,
        settings=settings or (),
        files=from_file or (),
        yes=yes,
        overwrite=overwrite,
    )
    if form:
        gitops.print_channel(request, new_agent, target.namespace, form)
        return
    with connect(target) as api:
        apply.create_channel(request, new_agent, api, wait=wait, timeout=timeout)
