import pytest

from switchboard.dispatcher.tuning import Timings
from tests.support.conversing import allow_anyone
from tests.support.line import shows


@pytest.fixture
def timings():
    return Timings(takeover_check=0.1, turn_poll=0.1, schedule_check=0.1)


@pytest.fixture
def api(rig):
    return rig.client()


@pytest.fixture
async def customer(rig, line):
    """The chat of a guest who has had one answer."""
    allow_anyone(rig)
    line.stranger.write("hi")
    await shows(line.stranger, "re: hi")
    return line.stranger
