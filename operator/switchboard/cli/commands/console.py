"""Defines `console`, which opens the console in a browser and signs the person in."""

import html
import math
import os
import sys
import time
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Annotated
from urllib.parse import urlencode

import typer

from switchboard.cli import output
from switchboard.cli.client.api import ApiClient, connect
from switchboard.cli.client.console_proxy import SetupHandler, console_proxy
from switchboard.cli.client.endpoints import RunEndpoint
from switchboard.cli.client.kubectl import Kubectl
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, RequestRefused
from switchboard.cli.names import person
from switchboard.cli.options import targeted
from switchboard.standalone.state import write_privately

_LAUNCH_SECONDS = 3
_CHECK_SECONDS = 2

_LINGER_SECONDS = 2
"""After signing out, the browser still has to load the files of the sign-in page."""


@targeted
def console(
    target: Target,
    browser: Annotated[
        bool, typer.Option(help="Without one, print the link. It holds your token.")
    ] = True,
) -> None:
    """Open the console in a browser, signed in as you.

    On a cluster it works until this command ends or you sign out.
    """
    with connect(target) as api:
        if isinstance(api.endpoint, RunEndpoint):
            _show(api, api.endpoint.port(), api.endpoint.token(), api.endpoint.state, browser)
            return
        api.endpoint.keep_logins_in_memory()
        # With --token the console is someone else's, so it must not get the kubeconfig's rights.
        setup = None if target.token else _setup_with(api.endpoint.kubectl)
        with console_proxy(api.endpoint, setup) as proxy, TemporaryDirectory() as folder:
            _show(api, proxy.port, proxy.token, Path(folder), browser)
            output.note("The console works until you press Ctrl-C or sign out.")
            _keep_forwarding(api, proxy.ended)
            output.note("Signed out.")
            time.sleep(_LINGER_SECONDS)


def _setup_with(kubectl: Kubectl) -> SetupHandler:
    from switchboard.cli.add.console_setup import ConsoleSetup
    from switchboard.cli.add.targets import InCluster

    return ConsoleSetup(partial(InCluster, kubectl)).answer


def _show(api: ApiClient, port: int, token: str, folder: Path, browser: bool) -> None:
    who = person({"address": api.identity()["address"]})
    origin = f"http://127.0.0.1:{port}/console/"
    link = f"{origin}#{urlencode({'token': token, 'namespace': api.namespace})}"
    if browser and _opens(link, folder):
        output.note(f"Opened {origin} as {who}. For the link itself, add --no-browser.")
    else:
        output.note(f"Open this link, and keep it to yourself: it signs in as {who}.")
        output.say(link)


def _opens(link: str, folder: Path) -> bool:
    """Opens the URL in a browser, and returns whether that worked.

    Every user can read a browser's arguments, so the browser gets a private file that redirects.
    """
    import webbrowser

    # Without a screen, `webbrowser` would settle for a text browser, which has no JavaScript.
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    ):
        return False
    page, address = folder.absolute() / "console.html", html.escape(link)
    content = (
        f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">'
        f'<title>Switchboard</title><a href="{address}">Open the console</a>\n'
    )
    write_privately(page, content.encode())
    opened: Queue[bool] = Queue()
    Thread(target=lambda: opened.put(webbrowser.open(page.as_uri())), daemon=True).start()
    try:
        return opened.get(timeout=_LAUNCH_SECONDS)
    except Empty:  # Some launchers return only when the browser is closed.
        return True


def _keep_forwarding(api: ApiClient, signed_out: Event) -> None:
    """Uses the port-forward until sign-out, as kubectl notices a lost pod only when used."""
    api.connection.retry_seconds = math.inf
    while not signed_out.wait(_CHECK_SECONDS):
        try:
            api.get("/channels", {"limit": 1})
        except RequestRefused as error:
            if error.reason == "Unauthenticated":
                raise CommandFailed("the console's sign-in has ended; run this again") from None
