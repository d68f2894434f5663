"""Defines `send`, and `dead-letters` for the messages that a platform refused."""

import secrets
from operator import itemgetter
from typing import Annotated

import typer

from switchboard.cli import completion, output, text_input
from switchboard.cli.client.api import BUILT_IN_CHAT, ApiClient, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.cli.failures import Action, apply_to_each
from switchboard.cli.follow import polls
from switchboard.cli.options import (
    AllNamespaces,
    ChannelName,
    Output,
    Timeout,
    Yes,
    agent_option,
    channel_option,
    targeted,
)
from switchboard.cli.output import Json

_DELIVERY_SECONDS = 30


@targeted
def send(
    target: Target,
    name: ChannelName,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="In Markdown. Unset or -, standard input."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="SESSION",
            autocompletion=completion.paired,
            help="A paired address, or a chat that has written. Unset, the owner.",
        ),
    ] = None,
    agent: Annotated[
        str | None,
        agent_option("With the NAME `chat`: whose built-in chat to write in."),
    ] = None,
    key: Annotated[
        str | None,
        typer.Option(
            "--idempotency-key", metavar="KEY", help="A repeat with the same key sends nothing."
        ),
    ] = None,
    wait: Annotated[bool, typer.Option(help="Wait until the platform has taken it.")] = True,
    timeout: Timeout = None,
    form: Output = None,
) -> None:
    """Send a message on a Channel, as its Agent.

    The exit status is 3 if it is refused, or is still queued after 30 seconds or --timeout.
    """
    if name == BUILT_IN_CHAT and not agent:
        raise CommandFailed("say whose built-in chat it is for, with --agent", ExitCode.USAGE)
    body = {"text": text_input.message(words), "session": to}
    with connect(target) as api:
        if agent:
            api.require_agent(agent)
        sender = agent or _agent_of(api.channel(name))
        route = path("agents", sender, "tools", f"{name}_send")
        sent = api.request("POST", route, body, {"idempotencyKey": key or secrets.token_hex(16)})
        if not sent["queued"]:
            raise CommandFailed(f"nothing was sent: {_why_not(sent['reason'])}", ExitCode.NO)
        if wait:
            seconds = _DELIVERY_SECONDS if timeout is None else timeout
            sent["delivery"] = _settled(api, sender, sent["id"], seconds)
    state = sent["delivery"]["state"] if wait else "Queued"
    output.result(sent, form, f"{state}: message {sent['id']} to {sent['session']}")
    if state == "Refused":
        cure = f"once that is mended, run: {api.hint('dead-letters', '--replay')}"
        raise CommandFailed(
            f"the platform said: {sent['delivery']['refusal']}; {cure}", ExitCode.NO
        )


@targeted
def dead_letters(
    target: Target,
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="ID", help="Unset, all of them.")
    ] = None,
    channel: Annotated[
        str | None,
        channel_option("Only this Channel's."),
    ] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Queue them again.")] = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Give them up for good.")] = False,
    yes: Yes = False,
    everywhere: AllNamespaces = False,
    form: Output = None,
) -> None:
    """List the messages that a platform refused, or replay or dismiss them."""
    action = Action.chosen(replay=replay, dismiss=dismiss)
    with connect(target) as api:
        letters = [
            {"namespace": scope.namespace, **letter}
            for scope, found in api.gather("/deadletters", {"channel": channel}, everywhere)
            for letter in sorted(found, key=itemgetter("message", "id"))
            if not ids or letter["id"] in ids
        ]
        if channel and not letters and not everywhere:
            api.channel(channel)  # A misspelt name must not look like an empty list.
        if missing := set(ids or ()) - {letter["id"] for letter in letters}:
            raise CommandFailed(
                f"there is no dead letter {min(missing)}; leave out the ID to list them"
            )
        if not letters and not form:
            output.note("No dead letters." if everywhere else f"No dead letters in {api.place}.")
        elif action:
            apply_to_each(
                api,
                action,
                letters,
                form,
                resource="deadletters",
                noun="dead letter",
                confirmed=yes or bool(ids),
                where=lambda letter: f" on {letter['channel']}",
            )
        elif form:
            output.document({"items": letters}, form)
        else:
            heads = ("ID", "CHANNEL", "RECIPIENT", "REFUSED", "REASON")
            output.namespaced_table(heads, map(_row, letters), with_namespace=everywhere)


def _agent_of(channel: Json) -> str:
    if channel["mode"] != "Message":
        raise CommandFailed(
            f"{channel['name']} only listens; to send on it, set its mode to Message"
        )
    return str(channel["agent"])


def _why_not(reason: str) -> str:
    """Rewords a refusal that was written for an agent, which knows --to as `session`."""
    if "session" not in reason:
        return reason
    cause = reason.partition(";")[0]
    return f"{cause}; --to takes a paired address or a chat that has written, like telegram:4242"


def _settled(api: ApiClient, agent: str, message: int, seconds: float) -> Json:
    for _ in polls(seconds, f"message {message}; it stays queued, so do not send it again"):
        delivery = api.get(path("agents", agent, "deliveries", message))
        if delivery["state"] != "Pending":
            break
    return delivery


def _row(letter: Json) -> tuple[str, ...]:
    when = output.local_time(letter["refusedAt"])
    name, session = letter["recipientName"], letter["recipient"]
    recipient = f"{name} ({session})" if name else session
    reason = letter["refusal"] or ""
    return letter["namespace"], str(letter["id"]), letter["channel"], recipient, when, reason
