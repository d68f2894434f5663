"""Defines `turns`, which shows the records of turns, and `failed-turns`, which replays them."""

from collections.abc import Sequence
from typing import Annotated

import typer

from switchboard.cli import output, turn_records
from switchboard.cli.client.api import BUILT_IN_CHAT, MAX_PAGE, ApiClient, Query, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.failures import Action, apply_to_each
from switchboard.cli.options import (
    AllNamespaces,
    Output,
    Yes,
    agent_option,
    channel_option,
    targeted,
)
from switchboard.cli.output import Format, Json

_OnChannel = Annotated[
    str | None,
    channel_option("Only this Channel's. `chat` is the built-in chat."),
]


@targeted
def turns(
    target: Target,
    turn_id: Annotated[
        int | None, typer.Argument(metavar="ID", help="A turn to show in full. Unset, a list.")
    ] = None,
    channel: _OnChannel = None,
    agent: Annotated[
        str | None,
        agent_option("Only those of this Agent's Channels and built-in chat."),
    ] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="UUID", help="Only this conversation's.")
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only the turn whose notice showed this reference."),
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only those with a failure.")] = False,
    replayable: Annotated[
        bool, typer.Option("--replayable", help="Only those that can be replayed.")
    ] = False,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Only those that have not ended.")
    ] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many of the newest to list in a namespace.")
    ] = 20,
    everywhere: AllNamespaces = False,
    form: Output = None,
) -> None:
    """List the latest turns, or show the whole record of one turn."""
    query: Query = {
        "channel": channel,
        "agent": agent,
        "conversation": conversation,
        "reference": reference and reference.strip(),
        "failed": failed,
        "replayable": replayable,
        "unfinished": unfinished,
    }
    if turn_id is not None and (everywhere or any(query.values())):
        raise CommandFailed("give an ID or filters, not both", ExitCode.USAGE)
    with connect(target) as api:
        if turn_id is not None:
            _show(api, turn_id, form)
            return
        found = _latest(api, query, limit, everywhere)
        if not found and not everywhere:
            _require_names(api, channel, agent)
        if form:
            output.document({"items": found}, form)
        elif reference and len(found) == 1:
            _show(api.within(found[0]["namespace"]), found[0]["id"], form)
        elif found:
            turn_records.print_turns(found, with_namespace=everywhere)
        else:
            what = "such turns" if any(query.values()) else "turns"
            output.note(f"No {what}." if everywhere else f"No {what} in {api.place}.")


@targeted
def failed_turns(
    target: Target,
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="ID", help="Unset, all of them.")
    ] = None,
    channel: _OnChannel = None,
    failure: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="Only those with this failure, such as Unavailable."),
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Queue them again.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Give them up for good.")] = False,
    yes: Yes = False,
    everywhere: AllNamespaces = False,
    form: Output = None,
) -> None:
    """List the turns that were given up, or replay or dismiss them."""
    action = Action.chosen(replay=replay, dismiss=dismiss)
    query: Query = {"channel": channel, "failure": failure}
    with connect(target) as api:
        if ids and action and not (everywhere or any(query.values())):
            # The list leaves out a turn that can never be replayed, but its replay tells why.
            named = [{"namespace": api.namespace, "id": it} for it in sorted(set(ids))]
            _apply(api, action, named, form, confirmed=True)
            return
        found = [
            {"namespace": scope.namespace, **turn}
            for scope, listed in api.gather("/failedturns", query, everywhere)
            for turn in listed
            if not ids or turn["id"] in ids
        ]
        if not found and not everywhere:
            _require_names(api, channel)
        if missing := set(ids or ()) - {turn["id"] for turn in found}:
            raise CommandFailed(
                f"there is no failed turn {min(missing)} to replay; leave out the ID to list them"
            )
        if not found and not form:
            output.note("No failed turns." if everywhere else f"No failed turns in {api.place}.")
        elif action:
            _apply(api, action, found, form, confirmed=yes or bool(ids))
        elif form:
            output.document({"items": found}, form)
        else:
            turn_records.print_failed_turns(found, with_namespace=everywhere)


def _latest(api: ApiClient, query: Query, limit: int, everywhere: bool) -> list[Json]:
    """Returns the newest turns of each namespace, oldest first, so that the newest prints last."""
    paged = {**query, "limit": min(limit, MAX_PAGE)}
    return [
        {"namespace": scope.namespace, **turn}
        for scope, found in api.gather("/turns", paged, everywhere, most=limit)
        for turn in reversed(found)
    ]


def _require_names(api: ApiClient, channel: str | None, agent: str | None = None) -> None:
    """Fails the command on a misspelt name, which must not look like an empty list."""
    if channel and channel != BUILT_IN_CHAT:
        api.channel(channel)
    if agent:
        api.require_agent(agent)


def _show(api: ApiClient, turn_id: int, form: Format | None) -> None:
    try:
        record = api.get(path("turns", turn_id))
    except RequestRefused as error:
        if error.reason != "NotFound":
            raise
        raise CommandFailed(
            f"there is no turn {turn_id} in {api.place}; leave out the ID to list the turns,"
            " or give a notice's reference with --reference"
        ) from None
    if form:
        output.document(record, form)
    else:
        turn_records.print_record(record, api.hint("failed-turns", str(turn_id), "--replay"))


def _apply(
    api: ApiClient, action: Action, failed: Sequence[Json], form: Format | None, *, confirmed: bool
) -> None:
    names = [{"namespace": turn["namespace"], "id": turn["id"]} for turn in failed]
    apply_to_each(
        api, action, names, form, resource="failedturns", noun="turn", confirmed=confirmed
    )
