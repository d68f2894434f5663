"""Defines `pair` and `unpair`."""

from typing import Annotated

import typer

from switchboard.cli import completion, output
from switchboard.cli.client.api import ApiClient, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.follow import ProgressPrinter, fail_if_stopped, follow, polls
from switchboard.cli.names import person
from switchboard.cli.options import ChannelName, Output, Timeout, Yes, normal_address, targeted
from switchboard.cli.output import Format, Json


@targeted
def pair(
    target: Target,
    name: ChannelName,
    identify: Annotated[
        bool,
        typer.Option(
            "--identify", help="Pair nobody: only print the address of the code's sender."
        ),
    ] = False,
    renew: Annotated[
        bool, typer.Option("--renew", help="Replace the waiting code, as after five wrong ones.")
    ] = False,
    timeout: Timeout = None,
    form: Output = None,
) -> None:
    """Show the code or QR code, and wait until it is used.

    If somebody is paired already, it pairs one more address.
    """
    with connect(target) as api:
        _require_right(api, name)
        printer = ProgressPrinter(form, to_stderr=identify)
        channel = _once_started(api, name, printer, timeout)
        if identify:
            _identify(api, channel, printer, timeout, form)
            return
        before = _addresses(api.get(_pairing(name)))
        if renew and channel["phase"] != "Linking":
            api.request("POST", _pairing(name), {"renew": True})
        if channel["phase"] == "Linking" or (channel["phase"] == "Pairing" and not before):
            follow(api, name, timeout=timeout, form=form)
            after = api.get(_pairing(name))
        else:
            after = _pair_another(api, channel, printer, timeout)
    paired = [each for each in after["addresses"] if each["address"] not in before]
    if form:
        output.document({"paired": [each["address"] for each in paired]}, form, one_of_many=True)
    elif paired:
        output.say(f"Paired {', '.join(map(person, paired))} with {name}.")


@targeted
def unpair(
    target: Target,
    name: ChannelName,
    address: Annotated[
        str | None,
        typer.Argument(
            metavar="ADDRESS",
            callback=normal_address,
            autocompletion=completion.paired,
            help="Unset, the only one.",
        ),
    ] = None,
    yes: Yes = False,
    form: Output = None,
) -> None:
    """Make a paired address a stranger again."""
    with connect(target) as api:
        api.channel(name)
        if address is None:
            known = api.get(_pairing(name))["addresses"]
            if not known:
                raise CommandFailed(f"nobody is paired with {name}")
            if len(known) > 1:
                raise CommandFailed(f"name the address; {_who(name, known)}", ExitCode.USAGE)
            address = known[0]["address"]
            output.confirm(f"Unpair {person(known[0])} from {name} in {api.place}?", yes=yes)
        try:
            api.request("DELETE", _pairing(name) + path(address))
        except RequestRefused as error:
            if error.reason != "NotFound":
                raise
            known = api.get(_pairing(name))["addresses"]
            raise CommandFailed(f"{address} is not paired; {_who(name, known)}") from None
    output.result({"unpaired": address}, form, f"Unpaired {address} from {name}.")


def _require_right(api: ApiClient, name: str) -> None:
    """Fails at once if the caller may not pair, so that they do not wait and then get refused."""
    try:
        api.get(_pairing(name))
    except RequestRefused as error:
        if error.reason == "Forbidden":
            raise


def _once_started(
    api: ApiClient, name: str, printer: ProgressPrinter, timeout: float | None
) -> Json:
    for _ in polls(timeout, f"{name} to connect"):
        channel = api.channel(name)
        if channel["current"]:
            fail_if_stopped(api, channel)
            if channel["phase"] in ("Linking", "Pairing", "Connected"):
                break
        printer.progress(channel)
    return channel


def _pair_another(
    api: ApiClient, channel: Json, printer: ProgressPrinter, timeout: float | None
) -> Json:
    route = _pairing(channel["name"])
    view: Json = api.request("POST", route, {})
    before = set(_addresses(view))
    for _ in polls(timeout, "the code"):
        if set(_addresses(view)) - before:
            break
        if view["waiting"] is None:
            cause = "the code has expired, or came from an address that is paired already"
            raise CommandFailed(f"{cause}; run this again for a new one", ExitCode.NO)
        printer.invitation(channel, view["waiting"])
        view = api.get(route)
    return view


def _identify(
    api: ApiClient,
    channel: Json,
    printer: ProgressPrinter,
    timeout: float | None,
    form: Format | None,
) -> None:
    name = channel["name"]
    if channel["phase"] == "Linking":
        raise CommandFailed(
            f"{name} is not linked yet; first run: {api.hint('pair', name)}", ExitCode.NO
        )
    issued = api.request("POST", _pairing(name), {"identify": True})["identification"]
    printer.invitation(channel, issued)
    for _ in polls(timeout, "the code"):
        probe = api.get(_pairing(name))["identification"]
        # Whoever answers somebody else's code is not the person that this caller asked.
        if probe is None or probe["code"] != issued["code"]:
            cause = "the code has expired, or a newer one has replaced it"
            raise CommandFailed(f"{cause}; run this again for a new one", ExitCode.NO)
        if sender := probe["sender"]:
            break
        printer.invitation(channel, probe)
    if form:
        output.document(sender, form, one_of_many=True)
        return
    who = output.one_line(sender["name"]) or "somebody"
    output.note(f"It came from {who}. Nobody was paired. For a Contact's addresses:")
    for address in sender["addresses"]:
        output.say(output.one_line(address))


def _pairing(name: str) -> str:
    return path("channels", name, "pairing")


def _addresses(view: Json) -> list[str]:
    return [each["address"] for each in view["addresses"]]


def _who(name: str, owners: list[Json]) -> str:
    return f"paired with {name}: {', '.join(map(person, owners)) or 'nobody'}"
