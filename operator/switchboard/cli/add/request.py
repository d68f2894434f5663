"""Checks the arguments of `add`. No error quotes a value, which could be a misplaced credential."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from switchboard.cli.errors import CommandFailed, ExitCode
from switchboard.resources.channel import Channel
from switchboard.resources.resource import Metadata
from switchboard.resources.schema import Name, ShortName
from switchboard_adapter.contract.declaration import Declaration
from switchboard_adapter.contract.platforms import DECLARATIONS
from switchboard_adapter.contract.validation import suggest


@dataclass(frozen=True, kw_only=True)
class AddRequest:
    """What `add` was told about the Channel to create."""

    provider: Declaration
    name: str
    agent: str | None = None

    secret: str | None = None
    """A Secret that the person creates themselves. If it is set, no credentials are asked for."""

    settings: Sequence[str] = ()
    files: Sequence[str] = ()
    yes: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        named = Channel.model_construct(metadata=Metadata.model_construct(name=self.name))  # type: ignore[call-arg]
        for rule in Channel.rules:
            if not rule.holds(named):
                raise usage_error(rule.message)
        check_name("--agent", self.agent)
        check_name("--secret", self.secret)
        if self.secret and self.files:
            raise usage_error("give --secret or --from-file, not both")


def usage_error(message: str) -> CommandFailed:
    return CommandFailed(message, ExitCode.USAGE)


def provider_named(typed: str) -> Declaration:
    if found := DECLARATIONS.get(typed.strip().lower()):
        return found
    cure = suggest(typed, [*DECLARATIONS, "agent"])
    raise usage_error(f"there is no such provider; {cure}")


def check_name(option: str, name: str | None) -> None:
    _check(option, Name, name)


def check_namespace(namespace: str | None) -> None:
    _check("the namespace", ShortName, namespace)


def _check(what: str, kind: Any, name: str | None) -> None:
    try:
        TypeAdapter(kind | None).validate_python(name)
    except ValidationError:
        raise usage_error(
            f"{what} should be lower-case letters and digits, with - between"
        ) from None
