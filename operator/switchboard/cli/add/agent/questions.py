"""Gets an Agent's server, model and key from the options, and asks for those that are missing."""

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from switchboard.cli import output
from switchboard.cli.add import credentials
from switchboard.cli.add.agent import servers
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.agent.servers import Server
from switchboard.cli.add.questions import ask
from switchboard.cli.add.request import usage_error
from switchboard.cli.errors import CommandFailed
from switchboard.resources.endpoint import TOKEN_KEY
from switchboard_adapter.contract.credentials import MAX_CREDENTIAL_BYTES

T = TypeVar("T")

_URL, _A2A = "url", "a2a"
_CHOICES = {
    "openai": "A model at OpenAI",
    "anthropic": "A model at Anthropic",
    "ollama": "A model in Ollama on this machine",
    _URL: "A model at a URL, such as vLLM, llama.cpp, a gateway or Azure",
    _A2A: "An agent that speaks A2A",
}

_AROUND_A_KEY = re.compile(
    r"""(?:(?:export\ )?\w*(?:API_KEY|_TOKEN)\s*[=:]\s* | (?:authorization|(?:x-)?api-key):\s*)?
    (?P<quote>["'`]?) (?:bearer\ +)? (?P<key>.+?) (?P=quote)""",
    re.IGNORECASE | re.VERBOSE,
)
"""Matches a key together with the rest of its line in a `.env` file, a script or a header."""


def server_for(request: AgentRequest, previous: Server | None, *, on_cluster: bool) -> Server:
    """Returns the server that the options name, or else the previous one, or else asks."""
    if request.a2a is not None:
        return _usable(servers.a2a_server, on_cluster, request.a2a)
    if request.server is not None:
        return _usable(servers.model_server, on_cluster, request.server)
    if previous:
        return previous
    if not sys.stdin.isatty():
        raise usage_error(
            "say what answers: --server openai, anthropic, ollama or URL with --model NAME,"
            " or --a2a URL"
        )
    choices = _show_choices(on_cluster=on_cluster)
    return _until_valid("Choose a number", partial(_chosen_server, choices, on_cluster))


def server_or_echo(*, on_cluster: bool) -> Server | None:
    """Asks what should answer. None means that the person chose an echo Agent."""
    choices = _show_choices(on_cluster=on_cluster)
    echo = str(len(choices) + 1)
    output.note(f"  {echo}. No model yet: an echo, which repeats what it is told")

    def chosen(typed: str) -> Server | None:
        is_echo = typed.lower().rstrip(".") in ("", echo, "echo")
        return None if is_echo else _chosen_server(choices, on_cluster, typed)

    return _until_valid(f"Choose a number [{echo}]", chosen, optional=True)


def _show_choices(*, on_cluster: bool) -> dict[str, str]:
    """Prints the kinds of server, and returns them by their numbers."""
    offered = (each for each in _CHOICES if not (on_cluster and each == "ollama"))
    choices = {str(number): each for number, each in enumerate(offered, 1)}
    output.note("What should answer?")
    for number, choice in choices.items():
        output.note(f"  {number}. {_CHOICES[choice]}")
    return choices


def _chosen_server(choices: dict[str, str], on_cluster: bool, typed: str) -> Server:
    """Reads a number from the list, or anything that `--server` takes."""
    choice = choices.get(typed.rstrip("."), typed)
    if choice.isdigit():
        raise usage_error("the list has no such number")
    if choice.lower() == _A2A:
        return _until_valid("The agent's URL", partial(_usable, servers.a2a_server, on_cluster))
    read = partial(_usable, servers.model_server, on_cluster)
    return _until_valid("The server's URL", read) if choice.lower() == _URL else read(choice)


def model_on(server: Server, given: str | None) -> tuple[Server, str]:
    """Returns the server as the model's API needs it, and the value of `spec.model.name`."""
    if given is not None:
        return servers.with_model(server, given)
    if not sys.stdin.isatty():
        raise usage_error("add --model NAME, with the model's name as its server lists it")
    return _until_valid("The model's name", partial(servers.with_model, server))


def key_for(server: Server, request: AgentRequest, *, has_key: bool) -> str | None:
    """Returns the key, or None if none is given. `has_key` says that an earlier key can be kept."""
    clean = partial(_clean_key, request.secret)
    is_needed = server.is_vendor and not has_key
    if request.key_file:
        return clean(credentials.read_file("the key", request.key_file))
    if sys.stdin.isatty():
        skipping = "; Enter to keep it" if has_key else "" if is_needed else "; Enter for none"
        return _until_valid(
            f"API key (not shown{skipping})",
            lambda typed: clean(typed.encode()) if typed or is_needed else None,
            hidden=True,
            optional=not is_needed,
        )
    if request.reads_stdin and (piped := sys.stdin.buffer.read(MAX_CREDENTIAL_BYTES + 1)).strip():
        return clean(piped)
    if is_needed:
        on_stdin = "write it on standard input, or " if request.reads_stdin else ""
        raise usage_error(f"{server} needs a key; {on_stdin}add --key-file or --key-secret")
    return None


def _clean_key(secret: str, raw: bytes) -> str:
    line = credentials.clean(raw, secret, TOKEN_KEY)
    found = _AROUND_A_KEY.fullmatch(line)
    return credentials.clean(found["key"].encode(), secret, TOKEN_KEY) if found else line


def _usable(read: Callable[[str], Server], on_cluster: bool, typed: str) -> Server:
    server = read(typed)
    if on_cluster and server.is_loopback:
        raise usage_error(
            "on a cluster, localhost is the dispatcher's own pod and not your machine; give the URL"
            " of a Service in the namespace, such as http://ollama:11434, or use `switchboard run`"
        )
    return server


def _until_valid(
    label: str, read: Callable[[str], T], *, hidden: bool = False, optional: bool = False
) -> T:
    while True:
        try:
            return read(ask(label, hidden=hidden, optional=optional))
        except CommandFailed as failure:
            output.note(str(failure))
