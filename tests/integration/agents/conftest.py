from ipaddress import ip_network
from itertools import product
from uuid import uuid4

import pytest

from switchboard.agents.client import AgentClient
from switchboard.agents.egress.sessions import Egress
from switchboard.agents.protocol import AgentRequest, AgentTimings, TurnAttempt, always_room
from switchboard.resources.resource import Key
from tests.emulators.a2a import A2aAgent
from tests.emulators.mcp import ToolServer
from tests.emulators.model import FakeModel
from tests.support import resources
from tests.support.rig import RigCluster

CONVERSATION = uuid4()


async def any_tool(_name):
    pass


@pytest.fixture
def cluster():
    cluster = RigCluster()
    cluster.secrets[Key("default", "key")] = {"token": b"s3cret\r\n"}
    return cluster


@pytest.fixture
def timings():
    return AgentTimings(a2a_poll=0.01, fetch_retry_waits=(0, 0, 0, 0))


@pytest.fixture
async def client(cluster, timings):
    """May dial 127.0.0.1, so that 127.0.0.2 stands for a private address."""
    egress = Egress(cluster, [ip_network("127.0.0.1/32")])
    yield AgentClient(cluster, egress, timings)
    await egress.close()


@pytest.fixture
def journal():
    """The steps that `ask` has recorded, by key. Only a turn that is resumed starts from them."""
    return {}


@pytest.fixture
def ask(client, journal):
    async def record_step(step):
        journal[step.key] = step

    async def ask(spec, text="hello", *, own=(), state=None, on_text=lambda _: None, **fields):
        if not (fields.pop("resume", False) or "answers" in fields):
            journal.clear()
        usual = {
            "id": uuid4(),
            "space": "home",
            "channel": "telegram",
            "provider": "telegram",
            "session": "telegram:1",
            "conversation": CONVERSATION,
            "sender": {"address": "telegram:1", "name": "Ada", "self": True},
            "text": text,
            "tools": {"allow": ["*"]},
        }
        agent = resources.agent(namespace=fields.pop("namespace", "default"), **spec)
        failures = fields.pop("failures", 0)
        on_status = fields.pop("on_status", lambda _: None)
        make_room = fields.pop("make_room", always_room)
        request = AgentRequest.model_validate(usual | fields)
        exchange = TurnAttempt(
            request=request,
            tools=own,
            authorize_tool=any_tool,
            state=state,
            failures=failures,
            steps=list(journal.values()),
            record_step=record_step,
            on_text=on_text,
            on_status=on_status,
            make_room=make_room,
        )
        return await client.ask(agent, exchange)

    return ask


@pytest.fixture(
    params=list(product(["1.0", "0.3"], ["streaming", "polled"], ["JSONRPC", "HTTP+JSON"])),
    ids="-".join,
)
async def any_agent(request):
    """An A2A agent of each version and binding, with and without streaming."""
    version, mode, binding = request.param
    async with A2aAgent(version, streaming=mode == "streaming", binding=binding) as agent:
        yield agent


@pytest.fixture
async def model():
    async with FakeModel() as model:
        yield model


@pytest.fixture(params=["openai", "anthropic"])
def vendor(request):
    return request.param


@pytest.fixture
async def server():
    async with ToolServer() as server:

        @server.tool
        def deploy(version: str) -> str:
            return f"deployed {version}"

        @server.tool
        def status() -> str:
            return "all well"

        yield server
