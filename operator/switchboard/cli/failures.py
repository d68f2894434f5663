"""Replays and dismisses dead letters and failed turns."""

from collections.abc import Callable, Sequence
from enum import Enum

import typer

from switchboard.cli import output
from switchboard.cli.client.api import ApiClient, path
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.output import Format, Json


class Action(Enum):
    """What to do with each item. The value is the sentence that confirms it."""

    REPLAY = "Queued {item} again{where}."
    DISMISS = "Dismissed {item}{where}."

    @classmethod
    def chosen(cls, *, replay: bool, dismiss: bool) -> "Action | None":
        """Returns the action that the options ask for, or None for a list."""
        if replay and dismiss:
            raise CommandFailed("give either --replay or --dismiss", ExitCode.USAGE)
        return cls.REPLAY if replay else cls.DISMISS if dismiss else None


def apply_to_each(
    api: ApiClient,
    action: Action,
    items: Sequence[Json],
    form: Format | None,
    *,
    resource: str,
    noun: str,
    confirmed: bool,
    where: Callable[[Json], str] = lambda _: "",
) -> None:
    """Acts on the items in the order given. A refusal does not hold up the rest.

    A dismissal cannot be undone, so it asks first unless it is `confirmed`. `where` returns the end
    of the sentence that confirms an item.
    """
    if action is Action.DISMISS and items:
        counted = f"{len(items)} {noun}{'s' if len(items) > 1 else ''}"
        output.confirm(f"Dismiss {counted} for good?", yes=confirmed)
    done = []
    for item in items:
        route = path(resource, item["id"], action.name.lower())
        try:
            api.within(item["namespace"]).request("POST", route)
        except RequestRefused as error:
            output.note(f"switchboard: {noun} {item['id']}: {error}")
            continue
        done.append(item)
        if not form:
            output.say(action.value.format(item=f"{noun} {item['id']}", where=where(item)))
    if form:
        output.document({"items": done}, form)
    if len(done) < len(items):
        raise typer.Exit(ExitCode.ERROR)
