"""Prints the records of turns for people."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from switchboard.cli import output
from switchboard.cli.names import person
from switchboard.cli.output import Json, TerminalStyle, styled

_EXCERPT_WIDTH = 40
_TOOL_TEXT_WIDTH = 300


def print_turns(turns: Sequence[Json], *, with_namespace: bool) -> None:
    """Prints a table with one line for each turn."""
    heads = ("ID", "CHANNEL", "QUEUED", "TOOK", "STATE", "TOOLS", "TOKENS", "MESSAGE")
    rows = (
        (
            *(turn["namespace"], str(turn["id"]), turn["channel"]),
            output.local_time(turn["queuedAt"]),
            _elapsed(turn, turn["endedAt"]) if turn["endedAt"] else "",
            _state(turn),
            str(turn["toolCallCount"]),
            str(turn["inputTokens"] + turn["outputTokens"] or ""),
            _shortened(turn["excerpt"], _EXCERPT_WIDTH),
        )
        for turn in turns
    )
    output.namespaced_table(heads, rows, with_namespace=with_namespace)


def print_failed_turns(turns: Sequence[Json], *, with_namespace: bool) -> None:
    """Prints a table with one line for each turn that can be replayed."""
    heads = ("ID", "CHANNEL", "AGENT", "FAILED", "REFERENCE", "FAILURE")
    rows = (
        (
            *(turn["namespace"], str(turn["id"]), turn["channel"], turn["agent"] or ""),
            output.local_time(turn["failedAt"]),
            turn["reference"].partition("-")[0],
            turn["failure"]["kind"] if turn["failure"] else "",
        )
        for turn in turns
    )
    output.namespaced_table(heads, rows, with_namespace=with_namespace)


def print_record(turn: Json, replay_command: str) -> None:
    """Prints the whole record of a turn.

    Each value takes one labelled line, so that no text can pass for another part of the record.
    """
    tokens = f"{turn['inputTokens']} in, {turn['outputTokens']} out"
    output.fields(
        [
            ("Turn", str(turn["id"])),
            ("Reference", turn["reference"]),
            ("Channel", turn["channel"]),
            ("Agent", turn["agent"]),
            ("Model", turn.get("model")),
            ("Conversation", turn["conversation"]),
            ("Sender", turn["sender"] and person(turn["sender"])),
            ("Message", turn["excerpt"]),
            ("State", _state(turn)),
            ("Cause", turn["failure"] and turn["failure"]["explanation"]),
            ("Attempts", str(turn["attempts"])),
            ("Queued", output.local_time(turn["queuedAt"])),
            ("Replayed", _moment(turn, turn["replayedAt"])),
            ("First text", _moment(turn, turn["firstTextAt"])),
            ("Ended", _moment(turn, turn["endedAt"])),
            ("Delivered", _delivery(turn)),
            ("Tokens", tokens if turn["inputTokens"] or turn["outputTokens"] else None),
            ("To replay it", replay_command if turn["replayable"] else None),
        ]
    )
    approvals = {approval["id"]: approval for approval in turn["approvals"]}
    for call in turn["toolCalls"]:
        approval = approvals.pop(call["approval"], None)
        output.say()
        output.fields(
            [
                ("Tool call", call["name"]),
                ("State", call["state"]),
                ("Approval", approval and _decision(turn, approval)),
                ("Arguments", _shortened(call["arguments"], _TOOL_TEXT_WIDTH)),
                ("Result", _shortened(call["result"], _TOOL_TEXT_WIDTH)),
                ("Ended", _moment(turn, call["endedAt"])),
            ]
        )
    for approval in approvals.values():
        output.say()
        output.fields(
            [
                ("Question", _shortened(approval["text"], _TOOL_TEXT_WIDTH)),
                ("Tool", approval["tool"]),
                ("Approval", _decision(turn, approval)),
            ]
        )


def _state(turn: Json) -> str:
    """Returns the outcome of a turn that has ended, or else its state, with any failure."""
    state: str = turn["outcome"] or turn["state"]
    if turn["failure"] is None:
        return state
    style = TerminalStyle.RED if state == "Failed" else TerminalStyle.YELLOW
    return styled(f"{state} ({turn['failure']['kind']})", style)


def _delivery(turn: Json) -> str | None:
    return {
        "Pending": "not yet",
        "Refused": "no, the reply is a dead letter",
    }.get(turn["delivery"]) or _moment(turn, turn["deliveredAt"])


def _decision(turn: Json, approval: Json) -> str:
    decision: str = {True: "Approved", False: "Denied", None: approval["state"]}[
        approval["approved"]
    ]
    if approval["answeredBy"]:
        decision += f" by {person(approval['answeredBy'])}"
    if approval["closedAt"]:
        decision += f" after {_elapsed(turn, approval['closedAt'])}"
    return decision


def _moment(turn: Json, moment: str | None) -> str | None:
    return moment and f"{output.local_time(moment)}, after {_elapsed(turn, moment)}"


def _elapsed(turn: Json, moment: str) -> str:
    """Returns the time from the turn's message to the moment."""
    return duration(datetime.fromisoformat(moment) - datetime.fromisoformat(turn["queuedAt"]))


def duration(length: timedelta) -> str:
    """Writes a length of time in its two largest units, or in seconds if it is short."""
    seconds = max(length.total_seconds(), 0)
    if seconds < 60:
        return f"{seconds:.2f}s"
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{seconds:02}s"


def _shortened(text: str, width: int) -> str:
    line = output.one_line(text)
    return line if len(line) <= width else f"{line[: width - 1]}…"
