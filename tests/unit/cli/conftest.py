import pytest

from switchboard.standalone.run_info import RunInfo, publishing_run_info
from tests.unit.cli.adding import Run


@pytest.fixture
def run(tmp_path):
    run = Run(tmp_path)
    with publishing_run_info(
        RunInfo(api_url="http://127.0.0.1:1", files=(run.file,), token="t"), tmp_path
    ):
        yield run
