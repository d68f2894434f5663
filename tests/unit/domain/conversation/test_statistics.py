from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from switchboard.domain.conversation.statistics import Period, interval_edges

CLOCKS_GO_BACK = datetime(2026, 10, 25, 1, 20, tzinfo=UTC)


@pytest.mark.parametrize("period", Period)
@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kathmandu"])
def test_the_last_interval_holds_the_present_moment(period, zone):
    edges = interval_edges(period, ZoneInfo(zone), CLOCKS_GO_BACK)
    assert edges == sorted(set(edges))
    assert edges[-2] <= CLOCKS_GO_BACK < edges[-1]


def test_days_begin_at_local_midnight():
    edges = interval_edges(Period.WEEK, ZoneInfo("Europe/Berlin"), CLOCKS_GO_BACK)
    assert [(end - start) / timedelta(hours=1) for start, end in pairwise(edges)] == [24] * 6 + [25]
    assert edges[-1] == datetime(2026, 10, 25, 23, tzinfo=UTC)
