"""Defines `status`, `enable`, `disable`, `retry` and `delete`."""

from typing import Annotated

import typer

from switchboard.cli import output
from switchboard.cli.channel_status import assess, is_ready
from switchboard.cli.client.api import ApiClient, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.names import person
from switchboard.cli.options import AllNamespaces, AnyChannel, ChannelName, Output, Yes, targeted
from switchboard.cli.output import Format, Json


@targeted
def status(
    target: Target, name: AnyChannel = None, everywhere: AllNamespaces = False, form: Output = None
) -> None:
    """Show how Channels stand, which policies and Agents are broken, and what to do next.

    With a NAME, the exit status is 3 unless that Channel is Ready.
    """
    if name and everywhere:
        raise CommandFailed("a NAME is in one namespace; give -n in place of -A", ExitCode.USAGE)
    with connect(target) as api:
        if name is None:
            _list(api, everywhere, form)
            return
        channel = api.channel(name)
        if form:
            output.document(channel, form)
        else:
            _describe(api, channel)
            faults = (
                it for it in _faults(api) if it["kind"] != "Agent" or it["name"] == channel["agent"]
            )
            _show_faults(list(faults), everywhere=False)
    if not is_ready(channel):
        raise typer.Exit(ExitCode.NO)


@targeted
def enable(target: Target, name: ChannelName, form: Output = None) -> None:
    """Have a disabled Channel connect again."""
    with connect(target) as api:
        _report(api.at_channel(name, "PATCH", body={"enabled": True}), "enabled", form)


@targeted
def disable(target: Target, name: ChannelName, form: Output = None) -> None:
    """Disconnect a Channel, and keep its pairings and history."""
    with connect(target) as api:
        _report(api.at_channel(name, "PATCH", body={"enabled": False}), "disabled", form)


@targeted
def retry(target: Target, name: ChannelName, form: Output = None) -> None:
    """Have a Failed or Reconnecting Channel try again now."""
    with connect(target) as api:
        channel = api.at_channel(name, "POST", "retry")
    output.result(channel, form, f"channel/{name} asked to retry")


@targeted
def delete(
    target: Target,
    name: ChannelName,
    with_space: Annotated[
        bool | None,
        typer.Option(
            "--with-space/--keep-space",
            show_default=False,
            help="Whether its space goes too, with all chats. Unset, as its deletionPolicy says.",
        ),
    ] = None,
    keep_secret: Annotated[
        bool, typer.Option("--keep-secret", help="Keep the Secret that `add` stored.")
    ] = False,
    yes: Yes = False,
    form: Output = None,
) -> None:
    """Delete a Channel, its pairings, and the Secret that `add` stored for it."""
    from switchboard.cli.channel_deletion import delete_channel

    with connect(target) as api:
        delete_channel(
            api, name, with_space=with_space, keep_secret=keep_secret, yes=yes, form=form
        )


def _report(channel: Json, done: str, form: Format | None) -> None:
    output.warn(channel["warning"])
    output.result(channel, form, f"channel/{channel['name']} {done}")


def _list(api: ApiClient, everywhere: bool, form: Format | None) -> None:
    scopes = api.everywhere() if everywhere else [api]
    found = [(scope, each) for scope in scopes for each in scope.items("/channels")]
    faults = [fault for scope in scopes for fault in _faults(scope)]
    if form:
        output.document({"items": [channel for _, channel in found], "faults": faults}, form)
        return
    if not found:
        where = "that you can see" if everywhere else f"in {api.place}"
        output.note(f"No Channels {where}. To make one: {api.hint('add', 'PROVIDER', 'NAME')}")
    else:
        heads = ("NAME", "PROVIDER", "SETUP", "CONNECTION", "CAUSE", "NEXT")
        rows = (_row(scope, each) for scope, each in found)
        output.namespaced_table(heads, rows, with_namespace=everywhere)
    _show_faults(faults, everywhere=everywhere)


def _faults(api: ApiClient) -> list[Json]:
    try:
        return [{"namespace": api.namespace, **each} for each in api.items("/faults")]
    except RequestRefused as error:
        if error.reason != "Forbidden":
            raise
        output.warn(f"leaving out the policies and Agents of {api.namespace}: {error}")
        return []


def _show_faults(faults: list[Json], *, everywhere: bool) -> None:
    if not faults:
        return
    heads = ("KIND", "NAME", "CAUSE", "MESSAGE")
    fields = ("namespace", "kind", "name", "reason", "message")
    output.say("")
    rows = ([each[name] for name in fields] for each in faults)
    output.namespaced_table(heads, rows, with_namespace=everywhere)


def _row(api: ApiClient, channel: Json) -> tuple[str, ...]:
    it = assess(channel, api.hint)
    names = (channel["namespace"], channel["name"], channel["provider"])
    return (*names, it.setup, it.connection, it.reason or "", it.next_step or "")


def _owners(api: ApiClient, name: str) -> str | None:
    """Names the Channel's owners, if the caller may see them."""
    try:
        owners = api.get(path("channels", name, "pairing"))["addresses"]
    except RequestRefused as error:
        if error.reason not in ("Forbidden", "NotFound"):
            raise
        return None
    return "; ".join(
        f"{person(it)}, paired {output.local_time(it['pairedAt'])}"
        if it["pairedAt"]
        else person(it)
        for it in owners
    )


def _describe(api: ApiClient, channel: Json) -> None:
    it = assess(channel, api.hint)
    output.fields(
        [
            ("Channel", f"{channel['namespace']}/{channel['name']} ({channel['title']})"),
            ("Setup", it.setup),
            ("Connection", it.connection),
            ("Cause", it.cause and f"{it.reason}: {it.cause}"),
            ("Next", it.next_step),
            ("Account", channel["account"]),
            ("Owners", _owners(api, channel["name"])),
            ("Agent", channel["agent"]),
            ("Mode", channel["mode"]),
            ("Space", channel["space"]),
            ("Webhook", channel["webhookUrl"]),
            ("Note", None if channel["current"] else "the latest edit has not taken effect yet"),
        ]
    )
