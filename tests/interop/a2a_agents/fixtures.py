"""The fixtures that the tests of every framework import."""

from ipaddress import ip_network

import pytest

from switchboard.agents.client import AgentClient
from switchboard.agents.egress.sessions import Egress
from switchboard.agents.protocol import AgentTimings
from switchboard.dispatcher.tuning import Timings
from tests.integration.agents.conftest import ask, cluster, journal  # noqa: F401 - fixtures


@pytest.fixture
def timings():
    return Timings(remote_task_check=0.05, task_cancel_retries=(0.05,), cleanup=0.2)


@pytest.fixture
async def client(cluster):  # noqa: F811
    egress = Egress(cluster, [ip_network("127.0.0.1/32")])
    yield AgentClient(cluster, egress, AgentTimings())
    await egress.close()
