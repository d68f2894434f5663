"""Starts a sample agent with the scripted model behind it, and points the examples at it."""

import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import yaml
from yarl import URL

from hack.interop.servers import folder
from hack.paths import ROOT
from tests.interop.server import free_port, serving

HERE = Path(__file__).parent

NO_TELEMETRY = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "OTEL_SDK_DISABLED": "true",
}


@dataclass(frozen=True)
class SampleAgent:
    framework: str
    origin: str
    model_origin: str

    @property
    def spec(self):
        """The spec of the Agent in examples/a2a, with this server in place of the Service."""
        manifests = yaml.safe_load_all((ROOT / f"examples/a2a/{self.framework}.yaml").read_text())
        (spec,) = (each["spec"] for each in manifests if each["kind"] == "Agent")
        spec["a2a"]["url"] = self.origin + URL(spec["a2a"]["url"]).path_qs
        return spec

    async def stalled(self, method="GET"):
        """Returns the messages for which the model keeps the agent waiting. DELETE ends that."""
        async with aiohttp.request(method, f"{self.model_origin}/stalled") as response:
            return await response.json()


@asynccontextmanager
async def sample_agent(framework, program, *arguments, ready_path, cwd=None):
    """Runs a program of the framework's environment. It gets `--port` as its last option."""
    port, model_port = free_port(), free_port()
    agent = SampleAgent(framework, f"http://127.0.0.1:{port}", f"http://127.0.0.1:{model_port}")
    model = (sys.executable, "-m", "tests.interop.a2a_agents.model", str(model_port))
    command = (folder(framework) / "bin" / program, *arguments, "--port", str(port))
    env = NO_TELEMETRY | {
        "PYTHONPATH": str(HERE),
        "OPENAI_BASE_URL": f"{agent.model_origin}/v1",
        "OPENAI_API_KEY": "unused",
        "KAGENT_URL": agent.origin,
    }
    async with (
        serving(*model, ready_url=f"{agent.model_origin}/stalled", cwd=ROOT),
        serving(*command, ready_url=agent.origin + ready_path, env=env, cwd=cwd),
    ):
        yield agent
