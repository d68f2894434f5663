"""Defines `tail`, which prints messages as they are stored."""

import json
import math
from typing import Annotated

import typer

from switchboard.cli import output
from switchboard.cli.client.api import BUILT_IN_CHAT, connect
from switchboard.cli.client.events import StreamEvent, events
from switchboard.cli.client.target import Target
from switchboard.cli.options import AllNamespaces, AnyChannel, Output, targeted
from switchboard.cli.output import TerminalStyle, styled, with_question

_MESSAGE = "channel:message"


@targeted
def tail(
    target: Target,
    name: AnyChannel = None,
    adapters: Annotated[
        bool, typer.Option("--events", help="Also show adapters' own events.")
    ] = False,
    everywhere: AllNamespaces = False,
    form: Output = None,
) -> None:
    """Print messages as they come and go, until Ctrl-C."""
    with connect(target) as api:
        api.connection.retry_seconds = math.inf
        if name not in (None, BUILT_IN_CHAT) and not everywhere:
            api.channel(str(name))

        def announce() -> None:
            output.note(f"Following {'every namespace' if everywhere else api.place}.")

        for event in events(api, everywhere=everywhere, when_open=announce):
            if name not in (None, event.data["channel"]):
                continue
            if event.name != _MESSAGE and not adapters:
                continue
            if form:
                whole = {"event": event.name, "namespace": event.namespace, **event.data}
                output.document(whole, form, one_of_many=True)
            else:
                _print(event, everywhere)


def _print(event: StreamEvent, everywhere: bool) -> None:
    data = event.data
    channel = f"{event.namespace}/{data['channel']}" if everywhere else data["channel"]
    if event.name == _MESSAGE:
        notes = (
            data["kind"] != "text" and data["kind"],
            data["takeover"] and f"takeover {data['takeover']}",
            data["operator"] and f"by {data['operator']['name']}",
        )
        kind = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
        arrow = "<-" if data["dir"] == "in" else "->"
        what = f"{arrow} {data['sessionId'] or data['agent']}{kind}"
        text = with_question(data["text"], data["questionText"])
    else:
        what, text = event.name, json.dumps(data["data"], ensure_ascii=False)
    # Indented, a message's later lines cannot pass for messages of their own.
    output.say(
        styled(output.local_time(data["ts"]), TerminalStyle.DIM),
        "  ",
        styled(output.one_line(f"{channel} {what}"), TerminalStyle.BOLD),
        "  ",
        text.replace("\n", "\n    "),
    )
