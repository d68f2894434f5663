"""Defines `access`, `allow`, `deny` and `revoke`, for strangers who ask for access."""

from typing import Annotated

import typer

from switchboard.cli import completion, output
from switchboard.cli.client.api import ApiClient, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.commands.people import Address
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.names import person
from switchboard.cli.options import Output, channel_name, normal_address, targeted
from switchboard.cli.output import Format, Json

OnChannel = Annotated[
    str | None,
    typer.Option(
        "--channel",
        metavar="NAME",
        callback=channel_name,
        autocompletion=completion.channels,
        help="Only on this Channel.",
    ),
]


@targeted
def access(
    target: Target,
    channel: OnChannel = None,
    reset: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", callback=normal_address, help="Let a denied address ask again."
        ),
    ] = None,
    form: Output = None,
) -> None:
    """List the requests for access, and the grants."""
    with connect(target) as api:
        if channel:
            api.channel(channel)  # A misspelt name must not look like an empty list.
        if reset:
            _reset(api, reset, channel, form)
            return
        requests = [
            request
            for state in ("Open", "Denied")
            for request in api.items("/accessrequests", {"channel": channel, "state": state})
        ]
        grants = list(api.items("/accessgrants", {"channel": channel}))
        if form:
            output.document({"requests": requests, "grants": grants}, form)
        elif requests or grants:
            rows = [*map(_request_row, requests), *map(_grant_row, grants)]
            output.table(("CHANNEL", "ADDRESS", "STATE", "SINCE", "NAME"), rows)
        else:
            output.note(f"No requests for access and no grants in {api.place}.")


@targeted
def allow(target: Target, address: Address, channel: OnChannel = None, form: Output = None) -> None:
    """Allow a request for access. The person becomes a guest."""
    _decide(target, address, channel, form, allow=True)


@targeted
def deny(target: Target, address: Address, channel: OnChannel = None, form: Output = None) -> None:
    """Deny a request for access. The person is told nothing."""
    _decide(target, address, channel, form, allow=False)


@targeted
def revoke(
    target: Target, address: Address, channel: OnChannel = None, form: Output = None
) -> None:
    """Revoke a grant, and end the person's unfinished work."""
    with connect(target) as api:
        grant = _only(api, "accessgrants", "grant", address, channel)
        api.request("DELETE", path("channels", grant["channel"], "accessgrants", address))
    done = {"revoked": address, "channel": grant["channel"]}
    output.result(done, form, f"Revoked the grant of {person(grant)} on {grant['channel']}.")


def _decide(
    target: Target, address: str, channel: str | None, form: Format | None, *, allow: bool
) -> None:
    with connect(target) as api:
        request = _only(api, "accessrequests", "open request", address, channel)
        route = path("channels", request["channel"], "accessrequests", address, "decision")
        api.request("POST", route, {"allow": allow})
    outcome = "Allowed" if allow else "Denied"
    done = {outcome.lower(): address, "channel": request["channel"]}
    output.result(done, form, f"{outcome} {person(request)} on {request['channel']}.")


def _only(api: ApiClient, resource: str, noun: str, address: str, channel: str | None) -> Json:
    """Returns the address's one request or grant, or fails the command."""
    every = api.items(path(resource), {"channel": channel})
    found = [each for each in every if each["address"] == address]
    if not found:
        where = f"on {channel}" if channel else f"in {api.place}"
        raise CommandFailed(f"{address} has no {noun} {where}; to list them: {api.hint('access')}")
    if len(found) > 1:
        names = ", ".join(each["channel"] for each in found)
        raise CommandFailed(f"give --channel with one of these: {names}", ExitCode.USAGE)
    return found[0]


def _reset(api: ApiClient, address: str, channel: str | None, form: Format | None) -> None:
    """An old denial is in no list, so without a Channel this tries each Channel."""
    reset = []
    for name in [channel] if channel else [each["name"] for each in api.items("/channels")]:
        try:
            api.request("DELETE", path("channels", name, "accessrequests", address))
        except RequestRefused as error:
            if error.reason != "NotFound":
                raise
        else:
            reset.append(name)
    if not reset:
        raise CommandFailed(f"{address} has no request and no denial, so they can already ask")
    done = {"reset": address, "channels": reset}
    output.result(done, form, f"{address} can ask again on {', '.join(reset)}.")


def _request_row(request: Json) -> tuple[str, ...]:
    state = "Asking" if request["state"] == "Open" else request["state"]
    since = output.local_time(request["createdAt"])
    return request["channel"], request["address"], state, since, request["name"]


def _grant_row(grant: Json) -> tuple[str, ...]:
    state = f"Overruled by {grant['overruledBy']}" if grant["overruledBy"] else "Allowed"
    since = output.local_time(grant["grantedAt"])
    return grant["channel"], grant["address"], state, since, grant["name"]
