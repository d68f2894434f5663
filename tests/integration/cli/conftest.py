import pytest

from tests.support.plugin import Cluster, Plugin
from tests.support.runner import Runner


@pytest.fixture
async def plugin(tmp_path):
    async with Plugin(tmp_path) as plugin:
        yield plugin


@pytest.fixture
async def runner(tmp_path, plugin, database):
    """A `switchboard run` that starts with nothing, in the plugin's folder."""
    async with Runner(tmp_path) as runner:
        runner.file, runner.state = None, plugin.folder / ".switchboard"
        await runner.start("--database-url", database.url)
        await runner.expect("There is no Channel yet; try: switchboard add .*")
        yield runner


@pytest.fixture
def cluster(plugin, rig):
    return Cluster(plugin, rig)
