"""Defines `chat`, which talks to an Agent in its built-in chat."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from switchboard.cli import attachments, output, text_input
from switchboard.cli.client.api import connect
from switchboard.cli.client.target import Target
from switchboard.cli.conversation import TerminalChat, parse_prompt_answer, show_prompt
from switchboard.cli.errors import ApiUnreachable, CommandFailed, ExitCode
from switchboard.cli.options import AgentName, Output, Timeout, targeted
from switchboard.cli.output import Format

_COMMANDS = ("/cancel", "/new")


@targeted
def chat(
    target: Target,
    agent: AgentName,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Say only this, and leave.")
    ] = None,
    session: Annotated[
        str, typer.Option(metavar="NAME", help="Each has its own history.")
    ] = "cli:default",
    space: Annotated[str, typer.Option(metavar="NAME", help="The space to talk in.")] = "default",
    attach: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Send a file with the first message. Repeat it for more."
        ),
    ] = None,
    save_files: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the Agent's files here.")
    ] = None,
    timeout: Timeout = None,
    form: Output = None,
) -> None:
    """Talk to an Agent, and answer its prompts.

    From a pipe, each line is a message or an answer. The exit status is then 3 if the Agent
    fails, or if a prompt is left open.
    """
    attached = attachments.read(attach or ())
    with connect(target) as api:
        api.require_agent(agent)
        conversation = TerminalChat(api, agent, space, session, form, save_files)
        conversation.attached = attached
        conversation.resume()
        if words:
            _run_script(conversation, [text_input.message(words)], timeout, form)
        elif sys.stdin.isatty():
            keys = "/attach FILE adds a file, /new starts afresh, and Ctrl-D leaves."
            output.note(f"Talking to {agent}. {keys}")
            _converse(conversation, timeout, form)
        else:
            _run_script(conversation, text_input.piped_lines(), timeout, form)


def _take(conversation: TerminalChat, line: str) -> None:
    if conversation.prompts and not _is_command(line):
        prompt = conversation.prompts[0]
        conversation.answer(prompt, parse_prompt_answer(line, prompt))
    else:
        conversation.write(line, with_files=not _is_command(line))


def _is_command(line: str) -> bool:
    return line.strip().lower() in _COMMANDS


def _run_script(
    conversation: TerminalChat, lines: Iterable[str], timeout: float | None, form: Format | None
) -> None:
    if conversation.prompts:
        show_prompt(conversation.prompts[0], form)
    for line in _then_files(conversation, lines):
        _take(conversation, line)
        conversation.listen(timeout)
        if conversation.prompts:
            show_prompt(conversation.prompts[0], form)
        elif not conversation.was_answered and not _is_command(line):
            raise typer.Exit(ExitCode.NO)
    if conversation.prompts:
        unsent = ", and then attach the files again" if conversation.attached else ""
        raise CommandFailed(f"a prompt is open; chat again to answer it{unsent}", ExitCode.NO)


def _then_files(conversation: TerminalChat, lines: Iterable[str]) -> Iterator[str]:
    """Yields the lines, and then an empty message for the files that no line has taken along."""
    yield from lines
    if conversation.attached and not conversation.prompts:
        yield ""


def _converse(conversation: TerminalChat, timeout: float | None, form: Format | None) -> None:
    with suppress(ImportError):
        import_module("readline")  # Gives `input` editing and history.
    shown = None
    while True:
        _listen(conversation, timeout)
        if conversation.prompts and conversation.prompts[0] != shown:
            _drop_typing_ahead()
            show_prompt(shown := conversation.prompts[0], form)
        try:
            line = _read("? " if conversation.prompts else "> ")
        except EOFError:
            output.note()
            return
        try:
            _take_typed(conversation, line)
        except ApiUnreachable:
            raise
        except CommandFailed as failure:
            output.note(f"switchboard: {failure}")


def _take_typed(conversation: TerminalChat, line: str) -> None:
    """Handles a line from the keyboard. Piped text cannot attach, since it may be anyone's."""
    command, _, rest = line.strip().partition(" ")
    if command.lower() == "/attach":
        conversation.attached += attachments.read(attachments.typed_paths(rest.strip()))
        names = ", ".join(each["name"] for each in conversation.attached)
        output.note(f"Your next message carries {names}. Enter alone sends no text with it.")
    elif command:
        _take(conversation, text_input.checked(line))
    elif conversation.attached and not conversation.prompts:
        _take(conversation, "")


def _listen(conversation: TerminalChat, timeout: float | None) -> None:
    try:
        conversation.listen(timeout)
    except KeyboardInterrupt:
        conversation.end_streamed_line()
        conversation.write("/cancel")
        conversation.listen(timeout)


def _read(sign: str) -> str:
    """Reads a line. Plain `input` would write `sign` to standard output even if that is a file."""
    if sys.stdout.isatty():
        return input(sign)
    print(sign, end="", file=sys.stderr, flush=True)
    return input()


def _drop_typing_ahead() -> None:
    """Discards pending input, so that an "ok" typed before a prompt came cannot approve it."""
    import termios

    termios.tcflush(sys.stdin, termios.TCIFLUSH)
