"""Divides a period into intervals, and adds up the turns that ended in each of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from switchboard.domain.conversation.failures import FailureKind, explanation
from switchboard.resources.notices import DEFAULT_NOTICES
from switchboard_adapter.contract.model import Model

LATENCY_BINS_PER_E = 50
"""Latencies are counted in bins that grow by 2 %, so percentiles need no sort of all turns."""


class Period(StrEnum):
    HOUR = "1h"
    DAY = "24h"
    WEEK = "7d"
    MONTH = "30d"
    QUARTER = "90d"


_MINUTES_AND_COUNT = {Period.HOUR: (5, 12), Period.DAY: (60, 24)}
_DAYS = {Period.WEEK: 7, Period.MONTH: 30, Period.QUARTER: 90}


class TurnGroup(NamedTuple):
    """The turns of one interval that have the same failure, or none, and the same latency bin."""

    start: datetime
    failure: str | None
    latency_bin: int | None
    turns: int
    input_tokens: int
    output_tokens: int


class Figures(Model):
    """The sums over the turns that ended from `start` until `end`."""

    start: datetime
    end: datetime
    turns: int

    failed: int
    """The turns that failed or were cut short."""

    median_ms: int | None
    """The time from a message until its turn ended or first asked something, to within 1 %. Null
    if there was no such turn."""

    p95_ms: int | None
    """The time that 95 % of the turns did not exceed."""

    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, start: datetime, end: datetime, groups: Sequence[TurnGroup]) -> Self:
        latencies: Counter[int] = Counter()
        for each in groups:
            if each.latency_bin is not None:
                latencies[each.latency_bin] += each.turns
        return cls(
            start=start,
            end=end,
            turns=sum(each.turns for each in groups),
            failed=sum(each.turns for each in groups if each.failure),
            median_ms=_percentile(latencies, 50),
            p95_ms=_percentile(latencies, 95),
            input_tokens=sum(each.input_tokens for each in groups),
            output_tokens=sum(each.output_tokens for each in groups),
        )


class FailureCount(Model):
    kind: FailureKind
    turns: int

    explanation: str
    """The cause and the cure, for people."""


class Statistics(Model):
    total: Figures

    intervals: tuple[Figures, ...]
    """The oldest comes first, and the last one is not over yet."""

    failures: tuple[FailureCount, ...]
    """The most frequent kind comes first."""

    @classmethod
    def of(cls, edges: Sequence[datetime], groups: Sequence[TurnGroup]) -> Self:
        by_start: defaultdict[datetime, list[TurnGroup]] = defaultdict(list)
        failures: Counter[FailureKind] = Counter()
        for each in groups:
            by_start[each.start].append(each)
            if each.failure:
                failures[FailureKind(each.failure)] += each.turns
        return cls(
            total=Figures.of(edges[0], edges[-1], groups),
            intervals=tuple(Figures.of(*span, by_start[span[0]]) for span in pairwise(edges)),
            failures=tuple(
                FailureCount(kind=kind, turns=turns, explanation=explanation(kind, DEFAULT_NOTICES))
                for kind, turns in failures.most_common()
            ),
        )


def interval_edges(period: Period, zone: ZoneInfo, now: datetime) -> list[datetime]:
    """Returns where the intervals begin, and where the last one ends, in UTC.

    They follow the clock in `zone`, so a day can have 23 or 25 hours.
    """
    local = now.astimezone(zone)
    if days := _DAYS.get(period):
        dates = (local.date() + timedelta(days=each) for each in range(1 - days, 2))
        return [datetime.combine(each, time(), zone).astimezone(UTC) for each in dates]
    minutes, count = _MINUTES_AND_COUNT[period]
    latest = local.replace(minute=local.minute // minutes * minutes, second=0, microsecond=0)
    step = timedelta(minutes=minutes)
    return [latest.astimezone(UTC) + step * each for each in range(1 - count, 2)]


def _percentile(latencies: Counter[int], percent: int) -> int | None:
    bins, wanted = sorted(latencies), latencies.total() * percent / 100
    for latency_bin, seen in zip(bins, accumulate(latencies[it] for it in bins), strict=True):
        if seen >= wanted:
            return round(math.exp(latency_bin / LATENCY_BINS_PER_E))
    return None
