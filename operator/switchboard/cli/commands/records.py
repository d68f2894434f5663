"""Defines `approvals`, which lists past approvals, and `export`, which saves a person's data."""

import sys
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from http.client import HTTPResponse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from switchboard.cli import output
from switchboard.cli.client.api import MAX_PAGE, Query, connect, path
from switchboard.cli.client.connection import CONNECTION_ERRORS
from switchboard.cli.client.target import Target
from switchboard.cli.commands.people import Address
from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.cli.names import person
from switchboard.cli.options import (
    AllNamespaces,
    Output,
    agent_option,
    channel_option,
    normal_address,
    targeted,
)
from switchboard.cli.output import Json

_TEXT_WIDTH = 60
_READ_BYTES = 2**16


class Outcome(StrEnum):
    APPROVED = "Approved"
    DENIED = "Denied"
    EXPIRED = "Expired"
    CANCELLED = "Cancelled"


def _moment(given: str | None) -> str | None:
    """Reads a date or a time, which is local unless it has an offset."""
    try:
        return given and datetime.fromisoformat(given.strip()).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise typer.BadParameter("write a time like 2026-03-01 or 2026-03-01T14:30") from None


@targeted
def approvals(
    target: Target,
    channel: Annotated[
        str | None,
        channel_option("Only this Channel's. `chat` is the built-in chat."),
    ] = None,
    agent: Annotated[
        str | None,
        agent_option("Only this Agent's."),
    ] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tool's.")] = None,
    outcome: Annotated[
        Outcome | None, typer.Option(case_sensitive=False, help="Only those that ended this way.")
    ] = None,
    asked_by: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", callback=normal_address, help="Only this person's turns."),
    ] = None,
    decided_by: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", callback=normal_address, help="Only this person's decisions."
        ),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", callback=_moment, help="Asked then or later.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", callback=_moment, help="Asked before then.")
    ] = None,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many of the newest to list in a namespace.")
    ] = 50,
    everywhere: AllNamespaces = False,
    form: Output = None,
) -> None:
    """List past approvals, with who asked and who decided."""
    query: Query = {
        **{"channel": channel, "agent": agent, "tool": tool, "outcome": outcome},
        **{"askedBy": asked_by, "decidedBy": decided_by, "since": since, "until": until},
    }
    found: list[Json] = []
    with connect(target) as api:
        paged = {**query, "limit": min(limit + 1, MAX_PAGE)}
        for scope, listed in api.gather("/approvals", paged, everywhere, most=limit + 1):
            found += ({"namespace": scope.namespace, **it} for it in reversed(listed[:limit]))
            if len(listed) > limit:
                output.note(f"{scope.namespace} has older ones too; to see them, raise --limit.")
    if form:
        output.document({"items": found}, form)
    elif found:
        heads = ("ASKED", "TURN", "ASKED BY", "OUTCOME", "DECIDED BY", "CLOSED", "TOOL", "QUESTION")
        output.namespaced_table(heads, map(_row, found), with_namespace=everywhere)
    else:
        what = "such approvals" if any(query.values()) else "past approvals"
        output.note(f"No {what}." if everywhere else f"No {what} in {api.place}.")


def _row(approval: Json) -> tuple[str, ...]:
    text = output.one_line(approval["text"])
    return (
        approval["namespace"],
        output.local_time(approval["askedAt"]),
        str(approval["turn"]),
        person(approval["askedBy"]),
        approval["outcome"],
        person(approval["decidedBy"]) if approval["decidedBy"] else "",
        output.local_time(approval["closedAt"]) if approval["closedAt"] else "",
        approval["tool"] or "",
        text if len(text) <= _TEXT_WIDTH else f"{text[:_TEXT_WIDTH]}…",
    )


@targeted
def export(
    target: Target,
    address: Address,
    file: Annotated[
        Path | None,
        typer.Option(
            "--file", "-f", metavar="FILE", help="A new file for it. Unset, standard output."
        ),
    ] = None,
) -> None:
    """Export all that a namespace has stored about an address, as JSON."""
    if file is None and sys.stdout.isatty():
        raise CommandFailed("give --file, or redirect the output to a file", ExitCode.USAGE)
    if file and file.exists():
        raise CommandFailed(f"{file} exists already; name a new file", ExitCode.USAGE)
    with connect(target) as api, api.connection.stream(api.url(path("addresses", address))) as body:
        if file is None:
            sys.stdout.buffer.writelines(_pieces(body))
            sys.stdout.buffer.flush()
            return
        _save(_pieces(body), file)
    output.note(f"Exported {address} to {file}.")


def _pieces(body: HTTPResponse) -> Iterator[bytes]:
    try:
        while piece := body.read(_READ_BYTES):
            yield piece
    except CONNECTION_ERRORS:
        raise CommandFailed("the export broke off before its end; run it again") from None


def _save(pieces: Iterator[bytes], file: Path) -> None:
    """Writes a file that only its owner can read, and that appears only once it is complete."""
    try:
        with TemporaryDirectory(dir=file.parent) as folder:
            partial = Path(folder, file.name)
            partial.touch(mode=0o600)
            with partial.open("wb") as opened:
                opened.writelines(pieces)
            partial.rename(file)
    except OSError as error:
        raise CommandFailed(f"{file} cannot be written: {error.strerror}") from None
