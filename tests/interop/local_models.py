"""Runs llama.cpp's server, and applies examples/llama-cpp with the addresses of a test."""

import yaml

from hack.interop.servers import folder
from hack.paths import ROOT
from tests.interop.server import serving
from tests.support import resources
from tests.support.waiting import eventually

KEY = "s3cret"

PATIENCE_SECONDS = 400
"""On a busy machine, a model reads only a few tokens in a second."""


def llama_server(port, *options, ready_status=200):
    home = folder("llama_cpp")
    return serving(
        *(home / "bin/llama-server", "--model", home / "model.bin", "--alias", "smollm2"),
        *("--port", port, "--api-key", KEY, "--offline", "--no-webui"),
        *("--threads", "1", "--parallel", "1", "--temp", "0", *options),
        ready_url=f"http://127.0.0.1:{port}/health",
        ready_status=ready_status,
    )


def example_spec(part, origin):
    """Gives `model` or `transcription` of the example's Agent, for a server at `origin`."""
    manifests = yaml.safe_load_all((ROOT / "examples/llama-cpp/llama-cpp.yaml").read_text())
    (agent,) = (each for each in manifests if each["kind"] == "Agent")
    return agent["spec"][part] | {"baseUrl": f"{origin}/v1"}


def use_llama(rig, origin, *, key=KEY, **fields):
    rig.secret("llama-cpp", token=key)
    model = example_spec("model", origin) | fields
    return rig.apply(resources.agent(model=model, timeoutSeconds=PATIENCE_SECONDS))


async def answered(line):
    """Waits until the turns of all that was written have ended, and gives Alice's last reply."""
    await line.taken_in()
    await eventually(line.rig.database.drained, PATIENCE_SECONDS)
    return line.alice.sent[-1].text
