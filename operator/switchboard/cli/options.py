"""Defines the options that commands share, spelt as kubectl spells them."""

import inspect
import os
import re
import signal
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from switchboard.cli import completion, output
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed
from switchboard.cli.output import Format

_DURATION = re.compile(r"(?:(\d{1,6})h)?(?:(\d{1,6})m)?(?:(\d{1,6})s?)?")
_NAME = re.compile("[a-z0-9][-.a-z0-9]*")
_CLOSED_PIPE = 141


def _seconds(given: str | float) -> float:
    if not (found := _DURATION.fullmatch(str(given).strip())) or not found[0]:
        raise typer.BadParameter("write a time like 90s, 5m or 1h")
    hours, minutes, seconds = (int(each or 0) for each in found.groups())
    return hours * 3600 + minutes * 60 + seconds


def _token(given: str | None) -> str | None:
    token = os.fsencode(given or "").decode("utf-8-sig", "replace").strip()
    if not re.fullmatch("[!-~]*", token):
        raise typer.BadParameter("a token is one word of ASCII")
    return token or None


def _name(kind: str, given: str | None) -> str | None:
    """Checks a resource's name. It also accepts KIND/NAME, as kubectl prints it."""
    if given is None:
        return None
    if not _NAME.fullmatch(name := re.sub(rf"^{kind}s?(\.switchboard\.chat)?/", "", given.strip())):
        raise typer.BadParameter("a name has small letters, digits and dashes")
    return name


def channel_name(given: str | None) -> str | None:
    return _name("channel", given)


def agent_name(given: str | None) -> str | None:
    return _name("agent", given)


def normal_address(given: str | None) -> str | None:
    """Normalises an address, so that a confirmation names exactly what will be acted on."""
    from pydantic import TypeAdapter, ValidationError

    from switchboard_adapter.contract.addresses import Address

    try:
        return None if given is None else TypeAdapter(Address).validate_python(given)
    except ValidationError:
        raise typer.BadParameter(
            "write PLATFORM:ID, such as telegram:4242; `pair --identify` tells a person's"
        ) from None


def channel_option(purpose: str) -> typer.models.OptionInfo:
    """Returns an option whose value is a Channel's name, which is checked and completed."""
    option: typer.models.OptionInfo = typer.Option(
        metavar="NAME", callback=channel_name, autocompletion=completion.channels, help=purpose
    )
    return option


def agent_option(purpose: str) -> typer.models.OptionInfo:
    """Returns an option whose value is an Agent's name, which is checked and completed."""
    option: typer.models.OptionInfo = typer.Option(
        metavar="NAME", callback=agent_name, autocompletion=completion.agents, help=purpose
    )
    return option


ChannelName = Annotated[
    str,
    typer.Argument(
        metavar="NAME", callback=channel_name, autocompletion=completion.channels, help="A Channel."
    ),
]
AnyChannel = Annotated[
    str | None,
    typer.Argument(
        metavar="NAME",
        callback=channel_name,
        autocompletion=completion.channels,
        help="A Channel. Unset, all of them.",
    ),
]
AgentName = Annotated[
    str,
    typer.Argument(
        metavar="AGENT", callback=agent_name, autocompletion=completion.agents, help="An Agent."
    ),
]
AllNamespaces = Annotated[
    bool, typer.Option("--all-namespaces", "-A", help="In every namespace that you can see.")
]
Output = Annotated[Format | None, typer.Option("--output", "-o", help="Print for a program.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="TIME", parser=_seconds, help="Stop waiting after this long, such as 5m."),
]


def _target_options(
    *,
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace",
            "-n",
            metavar="NAME",
            autocompletion=completion.namespaces,
            help="Unset, the context's own.",
        ),
    ] = None,
    context: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", autocompletion=completion.contexts, help="The kubeconfig's context."
        ),
    ] = None,
    kubeconfig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Unset, the one that kubectl uses.")
    ] = None,
    dispatcher_namespace: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="SWITCHBOARD_DISPATCHER_NAMESPACE",
            help="Where the chart is installed.",
        ),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="TOKEN",
            envvar="SWITCHBOARD_TOKEN",
            callback=_token,
            help="Call the API with this ServiceAccount token.",
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Use the `switchboard run` that has this --state."),
    ] = None,
) -> None:
    """Declares the options that `targeted` adds. Its parameters are the fields of a Target."""


def targeted(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared options, and passes them to it as its first argument, a Target.

    It also turns CommandFailed into a message and an exit code.
    """

    @wraps(command)
    def wrapper(**given: Any) -> None:
        target = Target(**{each.name: given.pop(each.name) for each in fields(Target)})
        _unwind_on_signals()
        try:
            command(target, **given)
        except CommandFailed as failure:
            output.note(f"switchboard: {failure}")
            raise typer.Exit(failure.code) from None
        except BrokenPipeError:
            output.discard()
            raise typer.Exit(_CLOSED_PIPE) from None

    _, *own = inspect.signature(command).parameters.values()
    every = [*own, *inspect.signature(_target_options).parameters.values()]
    wrapper.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in every}
    return wrapper


def _unwind_on_signals() -> None:
    """Turns stop signals into SystemExit, so that cleanup runs and kubectl is not left behind."""

    def unwind(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    for number in signal.valid_signals():
        ends = getattr(number, "name", "") in ("SIGTERM", "SIGHUP", "SIGQUIT")
        if ends and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, unwind)
