"""Defines `takeovers`, `takeover`, `reply` and `hand-back`, with which a person answers a chat."""

import secrets
from contextlib import suppress
from itertools import takewhile
from typing import Annotated
from uuid import UUID

import typer

from switchboard.cli import output, text_input
from switchboard.cli.client.api import ApiClient, Query, connect, path
from switchboard.cli.client.target import Target
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.follow import polls
from switchboard.cli.options import AllNamespaces, Output, channel_option, targeted
from switchboard.cli.output import Json

_RECENT_MESSAGES = 20
_DELIVERY_SECONDS = 30

_Conversation = Annotated[
    str,
    typer.Argument(
        metavar="CONVERSATION", help="Its id, or the session of a chat, such as telegram:4242."
    ),
]
_OnChannel = Annotated[
    str | None,
    channel_option("The Channel, if several have that session."),
]
_Force = Annotated[bool, typer.Option("--force", help="Even if another operator has it.")]


@targeted
def takeovers(target: Target, everywhere: AllNamespaces = False, form: Output = None) -> None:
    """List the conversations that an operator has, or that wait for one."""
    with connect(target) as api:
        found = [
            {"namespace": scope.namespace, **each}
            for scope, listed in api.gather("/takeovers", {}, everywhere)
            for each in listed
        ]
    if form:
        output.document({"items": found}, form)
    elif found:
        heads = ("CONVERSATION", "CHANNEL", "PERSON", "STATE", "OPERATOR", "WAITING", "REASON")
        output.namespaced_table(heads, map(_row, found), with_namespace=everywhere)
    else:
        output.note("No takeovers." if everywhere else f"No takeovers in {api.place}.")


@targeted
def takeover(
    target: Target,
    conversation: _Conversation,
    channel: _OnChannel = None,
    force: _Force = False,
    form: Output = None,
) -> None:
    """Pause the agent in a conversation, and show its latest messages."""
    with connect(target) as api:
        found = _find(api, conversation, channel)
        taken = api.request(
            "POST", path("conversations", found, "takeover"), query={"force": force}
        )
        if form:
            output.document(taken, form)
            return
        for message in reversed(_recent(api, found)):
            _print(message)
        output.note(
            "The agent is paused until you hand back, or have not written for an hour.\n"
            f"To answer:    {api.hint('reply', found, 'TEXT')}\n"
            f"To follow:    {api.hint('tail', taken['channel'])}\n"
            f"To hand back: {api.hint('hand-back', found)}"
        )


@targeted
def reply(
    target: Target,
    conversation: _Conversation,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="In Markdown. Unset or -, standard input."),
    ] = None,
    channel: _OnChannel = None,
    form: Output = None,
) -> None:
    """Write in a conversation that you have taken over.

    It first shows the messages that it answers. The exit status is 3 if the platform refuses it, or
    if it is still queued after 30 seconds.
    """
    text = text_input.message(words)
    with connect(target) as api:
        found = _find(api, conversation, channel)
        recent = _recent(api, found)
        body = {"text": text, "upTo": max((each["id"] for each in recent), default=None)}
        route = path("conversations", found, "takeover", "messages")
        sent = api.request("POST", route, body, {"idempotencyKey": secrets.token_hex(16)})
        unanswered = takewhile(lambda it: (it["dir"], it["kind"]) != ("out", "text"), recent)
        for message in () if form else reversed(list(unanswered)):
            if message["dir"] == "in":
                _print(message)
        delivery = _settled(api, found, sent["id"])
    state = delivery["state"] if delivery else "Queued"
    output.result(sent | {"delivery": delivery}, form, f"{state}: message {sent['id']}")
    if delivery and delivery["refusal"]:
        raise CommandFailed(f"it has not reached the person: {delivery['refusal']}", ExitCode.NO)


@targeted
def hand_back(
    target: Target, conversation: _Conversation, channel: _OnChannel = None, force: _Force = False
) -> None:
    """Hand a conversation back to its agent, or dismiss its request for an operator."""
    with connect(target) as api:
        found = _find(api, conversation, channel)
        api.request("DELETE", path("conversations", found, "takeover"), query={"force": force})
    output.say("The agent has the conversation, and answers whatever still waits.")


def _find(api: ApiClient, given: str, channel: str | None) -> str:
    """Returns the id of the conversation that an id or a session names."""
    with suppress(ValueError):
        return str(UUID(given.strip()))
    query: Query = {"session": given.strip(), "channel": channel, "archived": False}
    found = list(api.items("/conversations", query))
    if not found:
        raise CommandFailed(
            f"no current conversation in {api.place} has the session {given}; take its id from"
            f" the console, or from: {api.hint('takeovers')}"
        )
    if len(found) > 1:
        each = ", ".join(f"{it['id']} on {it['channel']}" for it in found)
        raise CommandFailed(f"several conversations have that session: {each}; give one's id")
    return str(found[0]["id"])


def _recent(api: ApiClient, conversation: str) -> list[Json]:
    """Returns the latest messages, the last one first. A caller may lack the right to read any."""
    try:
        route = path("conversations", conversation, "messages")
        return list(api.get(route, {"limit": _RECENT_MESSAGES})["items"])
    except RequestRefused as error:
        if error.reason != "Forbidden":
            raise
        return []


def _settled(api: ApiClient, conversation: str, message_id: int) -> Json | None:
    """Waits for the message's delivery. Returns None if the caller cannot see it."""
    delivery = None
    for _ in polls(_DELIVERY_SECONDS, f"message {message_id}, which is still queued"):
        own = (it["delivery"] for it in _recent(api, conversation) if it["id"] == message_id)
        if (delivery := next(own, None)) is None or delivery["state"] != "Pending":
            break
    return delivery


def _print(message: Json) -> None:
    if not message["text"]:
        return
    if message["kind"] == "control":
        who = f"Switchboard ({message['takeover']})" if message["takeover"] else "Switchboard"
    elif message["dir"] == "out":
        who = f"{_name(message['sender'])} (operator)" if message["sender"] else "Agent"
    else:
        who = _name(message["sender"])
    # Further lines are indented, so that none can pass for another message.
    text = output.sanitized(message["text"]).replace("\n", "\n    ")
    output.say(f"{output.local_time(message['ts'])}  {output.one_line(who)}: {text}")


def _row(each: Json) -> tuple[str, ...]:
    return (
        *(each["namespace"], each["conversation"], each["channel"], _name(each["person"])),
        *(each["state"], _name(each["operator"]), str(each["waiting"]), each["reason"] or ""),
    )


def _name(author: Json | None) -> str:
    return str(author["name"] or author["address"]) if author else ""
