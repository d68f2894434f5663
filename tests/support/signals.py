"""A bank that writes to a Signal-mode Channel, and the Agent "assistant" that may watch it."""

import asyncio

from switchboard.resources.resource import Key
from tests.emulators.agent import FakeAgent, echo
from tests.emulators.telegram import Person
from tests.support import resources
from tests.support.policies import contact, policy, rule
from tests.support.waiting import eventually

BANK = Person("Bank", id=72975)
CODE = {"tags": ["verification-code"], "contacts": ["bank"]}
TOTAL = {"instructions": "the total", "contacts": ["bank"], "resultSchema": {"type": "number"}}


async def nothing(_request):
    return {}


class Desk:
    """`tagger` is the Agent of the bank's Channel. `agent` answers Alice on `line`."""

    def __init__(self, rig, agent, tagger, line, alerts):
        self.rig, self.agent, self.tagger = rig, agent, tagger
        self.line, self.alerts = line, alerts
        self.bank = alerts.bot.direct_chat(BANK)
        self.receipts = []
        agent.handler = self._answer
        tagger.handler = nothing
        rig.apply(resources.agent("bookkeeper", http={"url": tagger.url}))
        rig.apply(contact("bank", f"telegram:{BANK.id}"))
        self.allow("assistant")

    @classmethod
    async def set_up(cls, rig, agent, connect):
        listening = {"mode": "Signal", "space": "finance", "pairing": {"required": False}}
        line, alerts = await asyncio.gather(
            connect(), connect("alerts", agentRef={"name": "bookkeeper"}, **listening)
        )
        return cls(rig, agent, await rig.enter_async_context(FakeAgent()), line, alerts)

    @property
    def dispatcher(self):
        return next(it for it in self.rig.replicas if it.running).dispatcher

    @property
    def resumptions(self):
        return [request for request in self.agent.requests if request.get("signal")]

    def allow(self, *watchers):
        heard = rule({"contacts": ["bank"]}, actions=["receive_signal"])
        self.rig.apply(policy(heard | {"agents": ["bookkeeper", *watchers]}))

    async def toolbox(self, turn=None, *, agent="assistant", namespace="default", key=None):
        found = self.dispatcher.catalog.agents.get(Key(namespace, agent))
        if turn:
            return await self.dispatcher.toolboxes.for_reference(found, turn["id"])
        return await self.dispatcher.toolboxes.for_agent(found, "default", key)

    async def call(self, name, arguments, turn=None, **caller):
        toolbox = await self.toolbox(turn, **caller)
        (tool,) = (it for it in toolbox.offered() if it.name == name)
        return await toolbox.call(tool, tool.arguments.model_validate(arguments))

    async def open(self, spec, **caller):
        """Opens a watch that has no conversation."""
        return (await self.call("await_signal", spec, **caller)).id

    async def ask(self, spec, chat=None, *, then=None, sender=None):
        """Has a turn open a watch, and then await `then` before it replies."""
        self._spec, self._then, before = spec, then, len(self.receipts)
        (chat or self.line.alice).write("wait", sender=sender)
        await eventually(lambda: len(self.receipts) > before)
        return self.receipts[before].id

    async def hears(self, *texts):
        for text in texts:
            self.bank.write(text)
        await self.alerts.settled()

    async def watch(self, watch_id):
        return await self.dispatcher.watch_queries.get("default", watch_id)

    async def reaches(self, watch_id, state):
        async def there():
            watch = await self.watch(watch_id)
            assert watch.state == state
            return watch

        return await eventually(there)

    async def restart(self):
        for replica in self.rig.replicas:
            await replica.kill()
        await self.rig.replica()

    async def _answer(self, request):
        if signal := request.get("signal"):
            return {"text": f"{signal['outcome']} {signal.get('result', '')}".strip()}
        if request["task"] == "tag" or request["text"] != "wait":
            return await echo(request)
        self.receipts.append(await self.call("await_signal", self._spec, request))
        if self._then:
            await self._then()
        return {"text": "waiting"}
