"""Defines the bodies of the routes that act on all dead letters or all failed turns at once."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

from switchboard.resources.schema import Name
from switchboard.server.api.route import Input
from switchboard.store.events import Serial
from switchboard_adapter.contract.model import Model


class BulkSelection(Input):
    channel: Name | None = None
    """Only those of this Channel."""

    up_to: Serial | None = None
    """The highest id to include, so that a newer one than you have seen is left alone."""


class Skipped(Model):
    obstacle: str
    count: int


class ReplayResult(Model):
    replayed: int

    skipped: list[Skipped]
    """Those that could not be queued, counted by their obstacle. They stay in their list."""

    @classmethod
    def of(cls, replayed: int, obstacles: Iterable[str]) -> Self:
        counted = Counter(obstacles).items()
        return cls(replayed=replayed, skipped=[Skipped(obstacle=it, count=n) for it, n in counted])


class DismissResult(Model):
    dismissed: int
