import pytest

from tests.integration.limits.capped import CappedDispatcher


@pytest.fixture
async def dispatcher(database, agent, tmp_path):
    """It is yet to be started. The test fails if it dies or runs out of memory."""
    async with CappedDispatcher(database, tmp_path) as dispatcher:
        yield dispatcher
