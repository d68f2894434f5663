"""Checks the arguments that describe a new Agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from switchboard.cli.add.request import check_name, usage_error

DEFAULT_NAME = "assistant"

_MAX_NAME_LENGTH = 63
"""The name is also the value of a label."""


@dataclass(frozen=True, kw_only=True)
class AgentRequest:
    """What `add` was told about the Agent to create. It asks for the rest."""

    name: str = DEFAULT_NAME
    server: str | None = None
    model: str | None = None
    a2a: str | None = None
    key_file: Path | None = None

    key_secret: str | None = None
    """A Secret that the person creates themselves. If it is set, no key is asked for."""

    no_key: bool = False

    reads_stdin: bool = False
    """Whether standard input may hold the key. It does not if it is for a Channel's credentials."""

    settings: Sequence[str] = ()
    overwrite: bool = False
    test: bool = True
    timeout: float | None = None

    def __post_init__(self) -> None:
        check_name("--key-secret", self.key_secret)
        if self.a2a is not None and (self.server, self.model) != (None, None):
            raise usage_error("give --a2a, or else --server and --model")
        if sum(map(bool, (self.key_file, self.key_secret, self.no_key))) > 1:
            raise usage_error("give only one of --key-file, --key-secret and --no-key")

    @property
    def is_described(self) -> bool:
        """Whether any option asks for a new Agent."""
        given = (self.server, self.model, self.a2a, self.key_file, self.key_secret)
        return self.no_key or any(each is not None for each in given)

    @property
    def secret(self) -> str:
        """The name of the Secret in which `add` stores the key."""
        return f"{self.name}-key"

    def check_name(self) -> None:
        """Fails unless a new Agent can have this name. One that exists may have a longer name."""
        is_word = re.fullmatch("[a-z0-9]([-a-z0-9]*[a-z0-9])?", self.name)
        if not is_word or len(self.name) > _MAX_NAME_LENGTH:
            raise usage_error(
                f"a new Agent's name is up to {_MAX_NAME_LENGTH} lower-case letters and digits,"
                " with - between"
            )


def key_file_in(pairs: Sequence[str]) -> Path | None:
    """Returns the file that `--from-file` names for an Agent, whose Secret has only one key."""
    if len(pairs) > 1:
        raise usage_error("an Agent has one key; give --from-file once")
    return Path(pairs[0].removeprefix("token=")) if pairs else None
