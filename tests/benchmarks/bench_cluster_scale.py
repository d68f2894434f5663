"""100 and then 1,000 new Channels, whose pods no node takes."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

from tests.benchmarks import usage
from tests.benchmarks.cluster import cpu_seconds, most_memory, staged, working_set
from tests.benchmarks.figures import Figure
from tests.support.stage import resource

FEW, MANY = 100, 1000
CREATORS = 8
NOWHERE = {"nodeSelector": {"switchboard.chat/benchmark": "nowhere"}}

REST_SECONDS = 125
"""The operator lists everything again in this time, and the dispatcher renews its watches."""

LINEAR = 1.5
"""How much more CPU a Channel may cost among many than among few."""

CONTROL_PLANE = ("kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler")
_WRITES = {"APPLY", "DELETE", "PATCH", "POST", "PUT"}
_OURS = {"agents", "channels", "deployments", "networkpolicies", "pairings", "serviceaccounts"}


@dataclass
class Cost:
    count: int
    seconds: float
    cpu: Counter
    requests: Counter

    def figures(self, at_most=None):
        yield Figure(f"{self.count:,} Channels, all reconciled", self.seconds, "s", at_most=at_most)
        for name in ("operator", "dispatcher", *CONTROL_PLANE):
            if name in self.cpu:
                yield Figure(f"  CPU of {name}", self.cpu[name], "s")
        for what, verbs in {"Reads": {"GET"}, "Writes": _WRITES}.items():
            total = sum(count for (verb, *_), count in self.requests.items() if verb in verbs)
            yield Figure(f"  {what}, Kubernetes' own among them", total)


async def measure(_folder):
    async with staged() as (stage, channels):
        _, few = await create(stage, channels, FEW)
        for figure in few.figures():
            yield figure

    async with staged() as (stage, channels):
        names, many = await create(stage, channels, MANY)
        for figure in many.figures(at_most=30):
            yield figure
        ratio = (many.cpu["operator"] / MANY) / (few.cpu["operator"] / FEW)
        yield Figure(f"The operator's CPU a Channel, against {FEW}", ratio, "x", at_most=LINEAR)

        # The controller manager takes minutes to make the pods, at 20 requests a second.
        await channels.reach(names, "Failed")
        before = await writes(stage.kube)
        await asyncio.sleep(REST_SECONDS)
        written = await writes(stage.kube) - before
        yield Figure(f"Writes in {REST_SECONDS} s at rest", written, at_most=0)
        for name, limit in {"operator": 200, "dispatcher": None}.items():
            peak = await most_memory(stage.system, await stage.program(name))
            yield Figure(f"The {name}'s most memory", peak, "MiB", at_most=limit)
        await add_agents_of_every_kind(stage)
        peak = await most_memory(stage.system, await stage.program("dispatcher"))
        yield Figure("  with the libraries of every kind of Agent", peak, "MiB")
        yield Figure("PostgreSQL's memory", await working_set(stage, "database"), "MiB")


async def create(stage, channels, count):
    """Gives their names, and what it took until each had its objects and a status."""
    drafts = [stage.draft(f"bot-{number}", pod=NOWHERE) for number in range(count)]
    names, waiting = [each.name for each in drafts], iter(drafts)

    async def one_after_another():
        for draft in waiting:
            await channels.create(draft.manifest)

    asked, before, start = await requests(stage.kube), await cpu(stage), time.monotonic()
    await asyncio.gather(*(one_after_another() for _ in range(CREATORS)))
    await channels.reach(names, "Connecting", "Failed")
    seconds, used = time.monotonic() - start, await cpu(stage) - before
    asked = await requests(stage.kube) - asked
    assert len(await stage.kube.list("deployments")) == count
    return names, Cost(count, seconds, used, asked)


async def add_agents_of_every_kind(stage):
    url = f"http://{stage.host}:{stage.agent.port}"
    specs = {it: {"model": {"name": f"{it}:any", "baseUrl": url}} for it in ("anthropic", "openai")}
    for name, spec in (specs | {"a2a": {"a2a": {"url": url}}}).items():
        await stage.kube.apply(resource("Agent", name, spec=spec))
        await stage.kube.run("wait", f"agent/{name}", "--for=jsonpath={.status.conditions}")


async def cpu(stage):
    used = Counter(usage.cpu_by_program())
    for name in ("operator", "dispatcher"):
        used[name] = await cpu_seconds(stage, await stage.program(name))
    return used


async def requests(kube):
    """All that the API server has answered, by verb, resource and subresource."""
    counts = Counter()
    for family in text_string_to_metric_families(await kube.read("/metrics")):
        for name, labels, value, *_ in family.samples:
            if name == "apiserver_request_total":
                counts[labels["verb"], labels["resource"], labels["subresource"]] += value
    return counts


async def writes(kube):
    """Also those that changed nothing. A Deployment's status is the controller manager's."""
    return sum(
        count
        for (verb, kind, part), count in (await requests(kube)).items()
        if verb in _WRITES and kind in _OURS and (kind, part) != ("deployments", "status")
    )
