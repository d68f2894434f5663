"""Defines the parts of a Channel's spec that are the same for every provider."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated

from pydantic import Field

from switchboard.resources.schema import Checked, Glob, Rule
from switchboard_adapter.contract.addresses import normal_address
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.retry import RetryPolicy

_DAY_MS = 86_400_000

# This has no pattern, because the provider's rule gives a better message.
_OwnerAddress = Annotated[str, Field(max_length=256)]


class Mode(StrEnum):
    """Whether the agent answers a Channel's messages."""

    MESSAGE = "Message"
    SIGNAL = "Signal"


class Groups(StrEnum):
    """Which messages a Channel accepts in groups."""

    MENTION = "Mention"
    ALWAYS = "Always"
    IGNORE = "Ignore"


class Strangers(StrEnum):
    """What becomes of a direct message from someone whom nothing allows."""

    IGNORE = "Ignore"
    ASK = "Ask"


class GroupContextMode(StrEnum):
    """Whose other messages a turn in a group is given as context."""

    ALLOWED = "Allowed"
    EVERYONE = "Everyone"
    NONE = "None"


class Progress(StrEnum):
    """What a chat shows while a turn runs."""

    PLACEHOLDER = "Placeholder"
    TYPING = "Typing"
    SILENT = "Silent"


class DeletionPolicy(StrEnum):
    """What happens to a space's conversations when its Channel is deleted."""

    RETAIN = "Retain"
    DELETE_SPACE = "DeleteSpace"


class ToolProfile(Model):
    """The tools that an agent may use in a turn."""

    allow: tuple[Glob, ...] = Field(default=("*",), max_length=256)
    """Glob patterns for the tools that the agent may use. The agent gets Switchboard's own tools,
    such as `await_signal` and `schedule`, only when the owner sent the message, unless they are
    listed here by their full names. Only `request_takeover` is for everyone."""

    deny: tuple[Glob, ...] = Field(default=(), max_length=256)
    """Glob patterns for the tools that the agent may not use, even if `allow` matches them."""


class Limits(Model):
    # No field has a default in the schema, because a default can depend on the provider.

    """The limits on a Channel's guests and chats."""

    per_sender_per_hour: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many messages one guest may send in any hour. If unset, the limit is 60, and messages
    that only feed watches are not counted."""

    turns_per_day: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many turns all guests together may start in any 24 hours. If unset, the limit is
    5,000."""

    queued_turns: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many turns of guests may wait for the agent at once. If unset, the limit is 1,000."""

    turns_per_conversation_per_hour: int | None = Field(default=None, ge=1, le=1_000_000)
    """How many turns one chat may start in any hour, including the owner's turns. If unset, the
    limit is 120 on platforms that do not mark messages from bots. Other platforms, and the
    `webhook` provider, then have no limit."""

    tokens_per_day: int | None = Field(default=None, ge=1, le=1_000_000_000_000)
    """How many tokens a `model` Agent may use for this Channel in any 24 hours, counting input and
    output, and including the owner's turns. If unset, there is no limit."""


class FileOptions(Model):
    """How the files that people and the agent send are kept."""

    retention_days: int = Field(default=7, ge=0, le=36_500)
    """How many days a file is kept, so that the console can show it and a `model` Agent can see it
    in later turns. With 0, a file is kept only for its turn or its delivery."""

    max_mib: int = Field(default=512, ge=0, le=1_000_000, alias="maxMiB")
    """How many MiB of files are kept, including those for the replay of failed turns. The oldest
    files are deleted first."""


class Retry(Checked):
    """A Channel's changes to the installation's retry policy."""

    # No field has a default in the schema: the API server would store it, and then nothing could
    # tell it from a value that the user chose.
    rules = (
        Rule(
            cel="!has(self.initialBackoffMs) || !has(self.maxBackoffMs)"
            " || self.initialBackoffMs <= self.maxBackoffMs",
            holds=lambda it: (it.initial_backoff_ms or 0) <= (it.max_backoff_ms or _DAY_MS),
            message="initialBackoffMs must not be greater than maxBackoffMs",
        ),
    )

    initial_backoff_ms: int | None = Field(default=None, ge=1, le=_DAY_MS)
    """How many milliseconds to wait before the first retry."""

    backoff_multiplier: float | None = Field(default=None, ge=1, le=100)
    """The factor by which each wait is longer than the previous wait."""

    max_backoff_ms: int | None = Field(default=None, ge=1, le=_DAY_MS)
    """The longest wait between two retries, in milliseconds."""

    max_retries: int | None = Field(default=None, ge=0, le=1_000_000_000)
    """How many retries in a row may fail before the Channel becomes Failed. With 0, the adapter
    makes only one attempt."""

    def over(self, defaults: RetryPolicy) -> RetryPolicy:
        """Returns `defaults`, overridden by the fields that are set here."""
        return RetryPolicy.model_validate(defaults.to_wire() | self.to_wire())


class PairingOptions(Model):
    """How a Channel learns who its owner is."""

    required: bool = True
    """If true, the Channel accepts nothing but the pairing code until it has an owner. If false, no
    code is issued. That alone lets nobody in: use an AccessPolicy to allow senders."""

    written: tuple[_OwnerAddress, ...] = Field(default=(), alias="addresses", max_length=256)
    """Addresses that count as the owner without a pairing code, such as telegram:4242."""

    @cached_property
    def addresses(self) -> tuple[str, ...]:
        """The owner's addresses, in the form in which an adapter reports them."""
        return tuple(map(normal_address, self.written))
