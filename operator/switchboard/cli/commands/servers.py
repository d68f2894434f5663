"""Defines the commands that run Switchboard itself."""

import re
from functools import partial
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated

import typer

from switchboard.cli.errors import exit_on, provided_by, require
from switchboard.standalone.run_info import DEFAULT_STATE, LOOPBACK_HOST
from switchboard_adapter.contract.logs import LogLevel, configure_logging


def _check_ranges(ranges: list[str] | None) -> list[str] | None:
    try:
        return ranges and [str(ip_network(each)) for each in ranges]
    except ValueError:
        raise typer.BadParameter(
            "write a range as its first address and a prefix length, such as 192.168.1.0/24"
        ) from None


def _public_url(given: str | None, host: str, port: int | None) -> str | None:
    if port is None and (given or host != LOOPBACK_HOST):
        raise typer.BadParameter("--host and --public-url need a --port to serve on")
    if host != LOOPBACK_HOST and not given:
        raise typer.BadParameter("with --host, give the --public-url at which people reach it")
    if given and not re.fullmatch(r"https?://[^\s/?#@:][^\s?#@]*", given):
        raise typer.BadParameter("write --public-url like https://chat.example.com")
    return given or (f"http://{LOOPBACK_HOST}:{port}" if port else None)


def run(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Manifests, or folders of them, Secrets too."),
    ] = None,
    state: Annotated[
        Path, typer.Option(metavar="DIR", help="Where pairings and history are kept.")
    ] = DEFAULT_STATE,
    database_url: Annotated[
        str,
        typer.Option(
            metavar="URL",
            envvar="SWITCHBOARD_DATABASE_URL",
            show_default=False,
            help="Use this PostgreSQL, and start none.",
        ),
    ] = "",
    agent_private_cidr: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CIDR",
            callback=_check_ranges,
            help="A private range that Agents may be in, besides loopback. Repeatable.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve webhooks and public pages on this port."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address that --port listens on.")
    ] = LOOPBACK_HOST,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where platforms and people reach --port.")
    ] = None,
    api_port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, help="The loopback port of the API and console. Unset, a free one."
        ),
    ] = None,
    log_level: Annotated[
        LogLevel, typer.Option(case_sensitive=False, help="How much goes to standard error.")
    ] = "WARNING",
) -> None:
    """Run Channels on this machine, with no cluster.

    Prints a line whenever a Channel changes, and applies edits to the files as they are saved.
    It also runs what `switchboard add` has added, so it needs no FILE.
    """
    public_url = _public_url(public_url, host, port)
    with provided_by("all"):
        from switchboard.cli.add.console_setup import ConsoleSetup
        from switchboard.cli.add.targets import InRun
        from switchboard.cli.server_process import read_settings, run_until_signalled
        from switchboard.dispatcher.settings import DispatcherSettings
        from switchboard.resources.validation import InvalidManifests
        from switchboard.standalone import main
        from switchboard.standalone.ports import Ports
        from switchboard.standalone.state import CannotRun
        from switchboard.store.database import UnusableDatabase
        from switchboard_adapter.contract.platforms import DECLARATIONS

        # Only the adapters' processes load these.
        require(*(it.sdk for it in DECLARATIONS.values() if it.sdk and not it.image_variant))

    settings = read_settings(
        DispatcherSettings,
        database_url=database_url,
        agent_private_cidrs=agent_private_cidr or (),
        public_url=public_url,
        log_level=log_level,
    )
    ports = Ports(api=api_port, pages=port, pages_host=host)
    setup = ConsoleSetup(partial(InRun, state))
    configure_logging(settings.log_level)
    with exit_on(InvalidManifests, CannotRun, UnusableDatabase, OSError):
        run_until_signalled(partial(main.run, files or (), state, ports, settings, setup))


def operator() -> None:
    """Run the operator, in a pod.

    Its settings come from SWITCHBOARD_* variables, which the chart sets.
    """
    with provided_by("operator"):
        from switchboard.cli.server_process import read_settings, require_pod, run_until_signalled
        from switchboard.controller import main as controller
        from switchboard.controller.settings import OperatorSettings

    settings = read_settings(OperatorSettings)
    require_pod()
    configure_logging(settings.log_level, settings.log_format)
    run_until_signalled(partial(controller.run, settings))


def dispatcher() -> None:
    """Run a dispatcher, in a pod.

    Its settings come from SWITCHBOARD_* variables, which the chart sets.
    """
    with provided_by("operator"):
        from switchboard.cli.server_process import read_settings, require_pod, run_until_signalled
        from switchboard.dispatcher.settings import DispatcherSettings
        from switchboard.server import main as server
        from switchboard.store.database import UnusableDatabase

    settings = read_settings(DispatcherSettings)
    require_pod()
    configure_logging(settings.log_level, settings.log_format)
    with exit_on(UnusableDatabase):
        run_until_signalled(partial(server.run, settings))


def generate_password(
    namespace: Annotated[str, typer.Option()], secret: Annotated[str, typer.Option()]
) -> None:
    """Give the bundled database's Secret a password, unless it has one."""
    with provided_by("operator"):
        import asyncio

        from switchboard.kube.api import API_TROUBLE, KubeApi
        from switchboard.kube.database_password import ensure_password
        from switchboard.resources.resource import Key

    async def generate() -> None:
        async with KubeApi.in_cluster() as api:
            await ensure_password(api, Key(namespace, secret))

    with exit_on(LookupError, *API_TROUBLE):
        asyncio.run(generate())
