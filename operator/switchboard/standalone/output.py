"""Formats the lines that `switchboard run` prints about a Channel, another resource or a file."""

import io
from collections.abc import Iterator, Mapping

import segno

from switchboard.domain.channel.diagnosis import Diagnosis
from switchboard.domain.channel.facts import ChannelFacts, Fault
from switchboard.domain.channel.reasons import ASKS_FOR_CODE, without_lookup
from switchboard.resources.channel import Channel
from switchboard.resources.channel_status import Phase
from switchboard.resources.pairing import Pairing
from switchboard.resources.resource import Key, Resource
from switchboard.standalone.files.manifests import short_name
from switchboard_adapter.contract.report import State


def status_line(facts: ChannelFacts, diagnosis: Diagnosis, pairing: Pairing | None) -> str | None:
    """Returns the line for a Channel's state, or None while its code is not issued yet."""
    message = diagnosis.message
    waiting = pairing.status if pairing else None
    if facts.report and facts.report.state is State.LINKING:
        line = _line(facts.channel.key, diagnosis.phase, f"{without_lookup(message)}:")
        return f"{line}\n{_qr_drawing(waiting.qr)}" if waiting and waiting.qr else None
    invitation = waiting and waiting.code and f"send the code {waiting.code} to {waiting.account}"
    if invitation and waiting and waiting.locked_out:
        renewal = f"switchboard pair {facts.channel.key.name} --renew"
        invitation += f"; after five wrong codes it no longer works for you, so run: {renewal}"
    before, asks_for_code, _ = message.partition(ASKS_FOR_CODE)
    if asks_for_code:
        if not invitation:
            return None
        message = before + invitation
    elif invitation and diagnosis.phase is Phase.CONNECTED and _code_is_wanted(facts):
        message = f"{message}; to pair an address, {invitation}"
    return _line(facts.channel.key, diagnosis.phase, message)


def removal_line(channel: Key) -> str:
    return _line(channel, "Deleted", "its adapter is stopped and its pairings are dropped")


def deletion_line(resource: Resource) -> str:
    return resource_line(resource.kind, resource.key, "Deleted", "it is no longer in force")


def file_lines(before: Mapping[str, Fault], after: Mapping[str, Fault]) -> Iterator[str]:
    """Yields a line for each file that has a new fault or has been corrected."""
    for file, fault in after.items():
        if fault != before.get(file):
            yield output_line(file, fault.reason, fault.message)
    for file in sorted(before.keys() - after.keys()):
        outcome = "another file still holds the edit back" if after else "the edit is applied"
        yield output_line(file, "Corrected", outcome)


def _code_is_wanted(facts: ChannelFacts) -> bool:
    """Returns whether a pairing code should be shown.

    A code that has just been used may still exist for a moment after its pairing is known.
    """
    return bool(facts.channel.pair_request) or not facts.paired_addresses


def _qr_drawing(qr: str) -> str:
    drawing = io.StringIO()
    segno.make_qr(qr).terminal(drawing, compact=True, border=2)
    return drawing.getvalue().rstrip("\n")


def _line(channel: Key, phase: str, message: str) -> str:
    return resource_line(Channel.kind, channel, phase, message)


def resource_line(kind: str, key: Key, state: str, message: str) -> str:
    """Returns a line about a resource. Most are about Channels, so only other kinds are named."""
    title = short_name(key) if kind == Channel.kind else f"{kind} {short_name(key)}"
    return output_line(title, state, message)


def output_line(title: str, state: str, message: str) -> str:
    """Joins the columns of a line, and replaces unprintable characters."""
    # The message may quote a platform, whose text must not control the terminal.
    return "".join(each if each.isprintable() else " " for each in f"{title}  {state}  {message}")
