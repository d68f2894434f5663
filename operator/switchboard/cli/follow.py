"""Follows a Channel through Linking and Pairing to Connected, showing each step as it comes."""

import sys
import time
from collections.abc import Iterator

from switchboard.cli import output
from switchboard.cli.channel_status import NEEDS_A_PERSON, coloured, message_of
from switchboard.cli.client.api import ApiClient, path
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.output import Format, Json, TerminalStyle, styled

POLL_SECONDS = 0.5
_CREATION_GRACE_SECONDS = 30


def polls(timeout: float | None, awaited: str, every: float = POLL_SECONDS) -> Iterator[None]:
    """Yields at once and then at intervals, and fails the command when the time is up."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    yield
    while time.monotonic() < deadline:
        time.sleep(every)
        yield
    raise CommandFailed(f"stopped waiting for {awaited}", ExitCode.NO)


class ProgressPrinter:
    """Prints each step of a Channel once. With an output format, invitations are documents."""

    def __init__(self, form: Format | None = None, *, to_stderr: bool = False) -> None:
        self._form = form
        self._say = output.note if form or to_stderr else output.say
        self._printed: dict[str, object] = {}

    def progress(self, channel: Json) -> None:
        """Prints the phase and message when they change, unless the Channel waits for a person."""
        waits = channel["reason"] in NEEDS_A_PERSON
        line = (coloured(channel["phase"]), "  ", output.one_line(message_of(channel)))
        if self._is_new("progress", line) and not waits:
            self._say(channel["name"], "  ", *line)

    def invitation(self, channel: Json, waiting: Json) -> None:
        """Prints a new pairing code or QR code, and says what to do with it."""
        if self._is_new("invitation", (waiting["code"], waiting["qr"])):
            self._print_invitation(channel, waiting)
        locked = waiting["code"] if waiting["lockedOut"] else None
        if self._is_new("locked", locked) and locked:
            cure = "run this again" if "sender" in waiting else "run `pair` with --renew"
            output.warn(
                f"{locked} no longer works for someone who has sent five wrong codes;"
                f" if that is the person whom you expect, {cure}"
            )

    def _print_invitation(self, channel: Json, waiting: Json) -> None:
        if self._form:
            shown = {key: value for key, value in waiting.items() if key not in ("image", "sender")}
            output.document(shown, self._form, one_of_many=True)
        elif waiting["qr"]:
            output.say(f"Scan this in {channel['title']} on the phone, under Linked devices:")
            output.qr_code(waiting["qr"])
        else:
            code = styled(waiting["code"], TerminalStyle.BOLD)
            if channel["takesCalls"]:
                self._say(f"Call {waiting['account']}, and say or key the code ", code)
            else:
                self._say("Send the code ", code, f" to {waiting['account']}")
            if waiting["link"]:
                self._say(f"or open {waiting['link']}")
                if sys.stdout.isatty():
                    output.qr_code(waiting["link"])

    def _is_new(self, subject: str, value: object) -> bool:
        is_new = self._printed.get(subject) != value
        self._printed[subject] = value
        return is_new


def follow(
    api: ApiClient, name: str, *, timeout: float | None = None, form: Format | None = None
) -> Json:
    """Returns the Channel once it is Connected. A new Channel may take a moment to appear."""
    printer, started = ProgressPrinter(form), time.monotonic()
    for _ in polls(timeout, f"{name}; to go on, run: {api.hint('pair', name)}"):
        try:
            channel = api.channel(name)
            if not channel["current"]:
                continue
            fail_if_stopped(api, channel)
            printer.progress(channel)
            if channel["phase"] == "Connected":
                break
            if channel["phase"] in ("Linking", "Pairing") and (
                waiting := api.get(path("channels", name, "pairing"))["waiting"]
            ):
                printer.invitation(channel, waiting)
        except RequestRefused as error:
            if error.reason != "NotFound" or time.monotonic() > started + _CREATION_GRACE_SECONDS:
                raise
    return channel


def fail_if_stopped(api: ApiClient, channel: Json) -> None:
    """Fails the command if the Channel is disabled or Failed, because waiting cannot help."""
    name = channel["name"]
    if not channel["enabled"]:
        raise CommandFailed(f"{name} is disabled; run: {api.hint('enable', name)}", ExitCode.NO)
    if channel["phase"] == "Failed":
        raise CommandFailed(
            f"{name} has Failed ({channel['reason']}): {channel['message']}", ExitCode.NO
        )
