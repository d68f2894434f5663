"""The rig, with phases: the operator's own diagnosis runs over its adapters."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import yaml

from hack.paths import CHART
from switchboard.dispatcher.outbound.share_links import LIFETIME, SHARE_PATH
from switchboard.domain.access.urls import digest
from switchboard.domain.channel.diagnosis import diagnose
from switchboard.domain.channel.facts import ChannelFacts, Workload
from switchboard.domain.channel.status import next_status
from switchboard.store.outbound import share_links
from tests.emulators.agent import FakeAgent
from tests.emulators.telegram import TelegramEmulator
from tests.support import resources
from tests.support.line import Line
from tests.support.rig import Part, Rig

ROLES = yaml.safe_load((CHART / "files" / "api-roles.yaml").read_text())
PUBLIC_URL = "https://chat.example.com"
RECONCILE_SECONDS = 0.05


class World:
    def __init__(self, rig, telegram, agent):
        self.rig, self.telegram, self.agent = rig, telegram, agent
        self.api = rig.client("tester")
        self.catalog = rig.cluster.catalog

    def token(self, role="owner", namespace=None):
        """Of someone who is bound to one of the chart's roles, in one namespace or in all."""
        rules = ROLES[f"api-{role}"].items()
        rights = [(namespace, verb, resource) for resource, verbs in rules for verb in verbs]
        return self.rig.access.issue("ada" if role == "owner" else role, *rights)

    def link(self, token, namespace="default"):
        return f"{self.api.origin}/console/#token={token}&namespace={namespace}"

    async def connect(self, name="telegram", **spec):
        line = Line(self.rig, self.telegram, name, **spec)
        await line.reaches("Connected")
        return line

    async def set_up(self, driver):
        """A Channel of another platform, with nobody paired and any device not linked."""
        platform = await self.rig.enter_async_context(driver())
        await platform.start()
        block = {platform.declaration().block: platform.settings}
        channel = resources.channel(platform.provider, provider=platform.provider, **block)
        if channel.declaration.linked_device:
            await platform.log_out()
        self.rig.pod(self.rig.apply(channel), **platform.secret)
        return platform, channel

    def spec(self, line):
        return self.catalog.channels.get(line.channel.key).spec

    def asks(self, *prompts):
        """The Agent asks these, and then says what it was told."""

        async def handler(request):
            values = [answer.get("value") for answer in request["answers"]]
            return {"text": f"Got {values}"} if values else {"prompts": prompts}

        self.agent.handler = handler

    async def tool(self, name, **arguments):
        return await self.api.post(f"/agents/assistant/tools/{name}", arguments)

    async def share_link(self, conversation, text):
        """As this reply would carry, had it been cut."""
        messages = await self.api.items(f"/conversations/{conversation['id']}/messages")
        reply = next(each["id"] for each in messages if each["text"] == text)
        replica = self.rig.replicas[0]
        await share_links.add(replica.dispatcher.db, digest("shared"), reply, LIFETIME)
        return replica.pages_url + SHARE_PATH.format(token="shared")

    async def reconcile(self, _stop):
        while True:
            for channel in self.catalog.channels:
                report = channel.status.adapter and channel.status.adapter.connection
                facts = ChannelFacts(
                    channel=channel,
                    agent_exists=lambda agent: self.catalog.agents.get(agent) is not None,
                    now=datetime.now(UTC),
                    public_url=PUBLIC_URL,
                    workload=report and Workload(uid=report.pod_uid, ready=True),
                )
                if (status := next_status(facts, diagnose(facts))) != channel.status:
                    self.rig.cluster.write_status(channel, status)
            await asyncio.sleep(RECONCILE_SECONDS)


@asynccontextmanager
async def running_world(database, folder, **settings):
    async with TelegramEmulator() as telegram, FakeAgent() as agent, Rig(database, folder) as rig:
        rig.apply(resources.agent(http={"url": agent.url}))
        await rig.replica(public_url=PUBLIC_URL, **settings)
        world = World(rig, telegram, agent)
        rig.push_async_callback(Part(world.reconcile).kill)
        yield world
