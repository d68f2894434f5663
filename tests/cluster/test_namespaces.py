"""An installation that is limited to named namespaces, sits behind a proxy and logs JSON."""

import json
from dataclasses import replace

import pytest
from aiohttp import web

from tests.support.kube import KubectlError
from tests.support.plugin import Kubectl
from tests.support.runner import agent, channel
from tests.support.stage import soon

pytest_plugins = ["tests.support.stage", "tests.support.company"]


@pytest.fixture
async def neighbours(kube):
    both = [replace(kube, namespace=f"{kube.namespace}-{it}") for it in ("served", "outside")]
    for each in both:
        await each.run("create", "namespace", each.namespace)
    yield both
    for each in both:
        await each.delete(f"namespace/{each.namespace}", wait=False)


async def json_log(kube, pod):
    namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
    text = await kube.read(f"/api/v1/namespaces/{namespace}/pods/{name}/log")
    assert "marker" not in text
    return [json.loads(line) for line in text.splitlines()]


async def test_only_named_namespaces_are_served_and_logs_name_the_channel_and_turn(
    stage, neighbours, company, upgrade, tmp_path
):
    kube, (served, outside) = stage.kube, neighbours
    namespaces = [kube.namespace, served.namespace]
    await upgrade({"namespaces": namespaces, "logFormat": "json", **company.values})
    await outside.apply(agent(), channel(stage.telegram.url))
    await served.apply(agent(), channel(stage.telegram.url, enabled=False))
    line = await stage.apply(pairing={}, telegram=company.telegram)
    await line.pair()
    await line.answers("marker")
    company.assert_it_carried_both()
    assert (await served.get("channel/telegram"))["status"]["phase"] == "Disconnected"
    assert (await served.get("agent/assistant"))["status"]["conditions"]

    untouched = await outside.list("channels,agents")
    writers = [by["manager"] for it in untouched for by in it["metadata"]["managedFields"]]
    assert writers == ["kubectl-client-side-apply"] * 2
    assert await outside.list("deployments,networkpolicies,pairings,events") == []
    for program, words in (
        ("dispatcher", f"get secret bot --namespace {outside.namespace}"),
        ("dispatcher", f"get secrets --namespace {kube.namespace}"),
        ("operator", f"get secret telegram --namespace {kube.namespace}"),
        ("operator", f"get deployments --namespace {outside.namespace}"),
    ):
        account = f"system:serviceaccount:{stage.system.namespace}:switchboard-{program}"
        with pytest.raises(KubectlError, match="forbidden"):
            await kube.run(f"--as={account}", *words.split())

    async with Kubectl(tmp_path, kube) as plugin:
        everywhere = await plugin.succeeds("status", "-A")
        assert served.namespace in everywhere
        assert outside.namespace not in everywhere
        add = ("add", "telegram", "bot", "-n", outside.namespace)
        for waiting in ("--wait", "--no-wait"):
            refusal = await plugin.is_refused(*add, waiting)
            assert f"does not serve the namespace {outside.namespace}" in refusal

    async def refuse(turn):
        return web.Response(status=400, text=turn["text"])

    stage.agent.handler = refuse
    line.chat.write("marker")
    notice = await soon(lambda: "Reference" in line.chat.texts[-1] and line.chat.texts[-1])
    own = {"namespace": kube.namespace, "channel": "telegram"}.items()
    adapter = await json_log(kube, await line.pod())
    assert adapter
    assert all(own <= it.items() for it in adapter)
    operator = await json_log(kube, await stage.program("operator"))
    assert any(own <= it.items() for it in operator)
    assert [it for it in operator if it["level"] == "ERROR"] == []
    dispatcher = await json_log(kube, await stage.program("dispatcher"))
    [failure] = (it for it in dispatcher if it.get("reference") == notice.split()[-1])
    assert own <= failure.items()
