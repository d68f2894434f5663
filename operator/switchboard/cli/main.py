"""Assembles the `switchboard` command, which is also `kubectl switchboard`."""

from importlib.metadata import version
from typing import Annotated

from switchboard.cli.errors import DISTRIBUTION, provided_by

with provided_by("operator"):
    import typer

    from switchboard.cli.arguments import OptionsAnywhere, PlainUsage
    from switchboard.cli.commands import (
        access,
        add,
        channels,
        chat,
        console,
        deliveries,
        pairing,
        people,
        records,
        servers,
        tail,
        takeovers,
        turns,
    )

app = typer.Typer(
    cls=OptionsAnywhere,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    no_args_is_help=True,
    # Its tracebacks can print local variables, and those hold credentials.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"switchboard {version(DISTRIBUTION)}")
        raise typer.Exit


@app.callback()
def switchboard(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Connect chat platforms to AI agents.

    The commands take -n, --context and --kubeconfig as kubectl does, before or after their name.
    With --state DIR they use a `switchboard run` in place of a cluster.
    """


for command in (
    *(channels.status, add.add, pairing.pair, pairing.unpair),
    *(access.access, access.allow, access.deny, access.revoke),
    *(channels.enable, channels.disable, channels.retry, channels.delete),
    *(chat.chat, deliveries.send, tail.tail, people.can, turns.turns, turns.failed_turns),
    *(deliveries.dead_letters, records.approvals, records.export, people.forget),
    *(takeovers.takeovers, takeovers.takeover, takeovers.reply, takeovers.hand_back),
    *(console.console, servers.run, servers.operator, servers.dispatcher),
):
    app.command(cls=PlainUsage)(command)
app.command(hidden=True)(servers.generate_password)
