"""Defines `can`, which explains access for an address, and `forget`, which erases an address."""

from typing import Annotated

import typer

from switchboard.cli import completion, output
from switchboard.cli.client.api import connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import ExitCode
from switchboard.cli.options import (
    Output,
    Yes,
    agent_name,
    channel_option,
    normal_address,
    targeted,
)
from switchboard.cli.output import Json, TerminalStyle, styled

Address = Annotated[
    str,
    typer.Argument(
        metavar="ADDRESS",
        callback=normal_address,
        help="Such as telegram:4242 or sms:+15555550101.",
    ),
]

_OUTCOMES = {
    "text": "the Agent answers their message",
    "signal": "their message is recorded, and never answered",
    None: "their message is dropped",
}
# As an AccessPolicy spells them, and as the API does.
_ACTIONS = {"receive_message": "receiveMessage", "receive_signal": "receiveSignal"}
_BUILT_IN_RULES = {
    "self": "self: the address is paired",
    "grant": "grant: the owner allowed their request",
    "default": "default: no rule matches",
}


@targeted
def can(
    target: Target,
    address: Address,
    channel: Annotated[
        str,
        channel_option("The Channel that they write to."),
    ],
    group: Annotated[
        str | None, typer.Option(metavar="ID", help="They write in this group, not directly.")
    ] = None,
    bot: Annotated[bool, typer.Option("--bot", help="The sender is a bot.")] = False,
    watcher: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            callback=agent_name,
            autocompletion=completion.agents,
            help="Decide receive_signal for this Agent's watches.",
        ),
    ] = None,
    form: Output = None,
) -> None:
    """Say what an address may do on a Channel, and by which rule.

    The exit status is 3 unless the Agent would answer it.
    """
    with connect(target) as api:
        if watcher:
            api.require_agent(watcher)
        route = path("channels", channel, "decisions", address)
        with api.about_channel(channel):
            found = api.get(route, {"group": group, "bot": bot, "watcher": watcher})
    if form:
        output.document(found, form)
    else:
        _explain(found)
    if found["storedAs"] != "text":
        raise typer.Exit(ExitCode.NO)


@targeted
def forget(target: Target, address: Address, yes: Yes = False, form: Output = None) -> None:
    """Erase all that a namespace has stored about an address."""
    with connect(target) as api:
        question = f"Erase the messages and pairings of {address} in {api.place}, for good?"
        output.confirm(question, yes=yes)
        erased = api.request("DELETE", path("addresses", address))
    output.result(erased, form, f"Forgot {address}. Messages erased: {erased['messages']}.")


def _explain(found: Json) -> None:
    def row(action: str) -> tuple[str, str, str]:
        allowed, rule = found[_ACTIONS[action]]["allowed"], found[_ACTIONS[action]]["rule"]
        verdict = styled("yes", TerminalStyle.GREEN) if allowed else styled("no", TerminalStyle.RED)
        decision = found[_ACTIONS[action]]
        if decision["unresolved"]:
            rule += ", a Deny that may mean this sender until its policy is Ready"
        elif decision.get("awaitsGroup"):
            verdict = styled("not yet", TerminalStyle.YELLOW)
            rule += f", if they are in {decision['group']}, which the platform has not said"
        elif decision.get("group"):
            rule += f", as a member of {decision['group']}"
        return action, verdict, _BUILT_IN_RULES.get(rule, rule)

    output.table(("ACTION", "ALLOWED", "RULE"), map(row, _ACTIONS))
    output.say()
    outcome = _OUTCOMES[found["storedAs"]]
    if found["awaitingPairing"]:
        outcome += ", because the Channel takes nothing but its code until it is paired"
    elif found["groupIgnored"]:
        outcome += ", because groups are ignored there"
    elif found["storedAs"] is None and found["receiveMessage"].get("awaitsGroup"):
        outcome = "their message waits for the look-up, unless the Channel reports a faulty group"
    output.fields(
        [
            ("Contacts", ", ".join(found["contacts"])),
            ("Member of", ", ".join(found.get("memberOf", ()))),
            ("Route", found["route"]),
            ("Agent", found["agent"]),
            ("Outcome", outcome),
        ]
    )
