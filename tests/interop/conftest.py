"""Switchboard against other people's servers. `make interop` installs them and runs these tests."""

from tests.integration.conftest import (  # noqa: F401 - fixtures
    agent,
    agent_libraries,
    connect,
    database,
    limits,
    line,
    postgres,
    rig,
    telegram,
    timings,
)
