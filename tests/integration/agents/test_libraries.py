"""Which libraries a dispatcher loads. Each case needs an interpreter of its own."""

import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, sys, threading
import switchboard.server.main
from switchboard.agents.client import AgentClient
from switchboard.resources.agent import Agent

HEAVY = {"a2a", "anthropic", "openai", "pydantic_ai"}

class Witness:
    def find_spec(self, name, *_):
        assert name not in HEAVY or threading.current_thread() is not threading.main_thread()

sys.meta_path.insert(0, Witness())
agent = Agent.model_validate({"metadata": {"name": "a"}, "spec": %r})
asyncio.run(AgentClient(None, None).prepare(agent))
print(*sorted(HEAVY & sys.modules.keys()))
"""


@pytest.mark.parametrize(
    ("spec", "loaded"),
    [
        ({"http": {"url": "http://127.0.0.1"}}, []),
        ({"a2a": {"url": "http://127.0.0.1"}}, ["a2a"]),
        ({"model": {"name": "openai:any"}}, ["openai", "pydantic_ai"]),
        (
            {"model": {"name": "openai:any", "fallbacks": [{"name": "anthropic:any"}]}},
            ["anthropic", "openai", "pydantic_ai"],
        ),
    ],
    ids=["http", "a2a", "model", "fallback"],
)
def test_only_an_agents_own_libraries_are_loaded_and_off_the_event_loop(spec, loaded):
    done = subprocess.run([sys.executable, "-c", PROGRAM % (spec,)], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, loaded), done.stderr
