"""Defines the changes for which the console needs rights that the dispatcher does not have.

The process that opened the console makes them, because it has the person's own rights. Where there
is no such process, the console shows a command instead.
"""

import shlex
from typing import Annotated, Literal, Protocol

from pydantic import ConfigDict, Field

from switchboard.domain.setup.form import PLUGIN, ChannelForm
from switchboard.resources.channel import ProviderName
from switchboard.resources.schema import Name
from switchboard_adapter.contract.model import Model

Credentials = Annotated[dict[str, str], Field(max_length=16, repr=False)]


class _Request(Model):
    model_config = ConfigDict(extra="forbid")

    dry_run: bool = False
    """Only finds out whether the change can be made. This needs no credentials."""

    def faults(self) -> dict[str, str]:
        return {}


class AddChannel(_Request):
    action: Literal["addChannel"]
    form: ChannelForm
    credentials: Credentials = Field(default_factory=dict)

    def faults(self) -> dict[str, str]:
        return self.form.faults()

    def command(self, namespace: str) -> str:
        return self.form.command(namespace)


class ReplaceCredentials(_Request):
    action: Literal["replaceCredentials"]
    channel: Name
    provider: ProviderName
    credentials: Credentials = Field(default_factory=dict)

    def command(self, namespace: str) -> str:
        words = ("add", self.provider, self.channel, f"--namespace={namespace}", "--overwrite")
        return shlex.join((*PLUGIN, *words))


class DeleteSecret(_Request):
    """Deletes the Secret of a deleted Channel. A dry run supposes that the Channel is gone."""

    action: Literal["deleteSecret"]
    channel: Name
    secret: Name

    def command(self, namespace: str) -> str:
        return shlex.join((*PLUGIN, "delete", self.channel, f"--namespace={namespace}"))


SetupRequest = Annotated[
    AddChannel | ReplaceCredentials | DeleteSecret, Field(discriminator="action")
]


class SetupResult(Model):
    """The change was made, or in a dry run could be made, unless there is a fault or a refusal."""

    faults: dict[str, str] = Field(default_factory=dict)
    """The cause for each wrong field of the form."""

    refusal: str | None = None

    command: str | None = None
    """After a refusal, what someone with the necessary rights can run in a terminal."""


class ChannelSetup(Protocol):
    """Makes changes with the rights of the person who opened the console."""

    def perform(self, namespace: str, request: SetupRequest) -> SetupResult:
        """Blocks until the change has been made or refused."""


def without_rights(namespace: str, request: SetupRequest) -> SetupResult:
    """Answers a request where nothing can act with the caller's own rights."""
    if faults := request.faults():
        return SetupResult(faults=faults)
    return SetupResult(
        refusal="this console was opened with a token, which gives it no access to Secrets",
        command=request.command(namespace),
    )
