"""How the plugin finds a dispatcher, signs in, and stays in touch."""

import base64
import json
import signal
import stat
import sys
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from cryptography import x509

from tests.support import resources
from tests.support.api import Client
from tests.support.waiting import eventually

CHAT_SEND = "/agents/assistant/tools/chat_send"
COMPLETE = (sys.executable, "-c", "from switchboard.cli.kubectl_completion import main; main()")


async def names(plugin, *words, **how):
    done = await plugin(*words, **how)
    assert (done.code, done.err) == (0, "")
    return [each["name"] for each in json.loads(done.out)["items"]]


def opened_page(plugin):
    return Path(unquote(urlsplit((plugin.folder / "opened").read_text().strip()).path))


async def replace_pod(rig, cluster):
    old, new = rig.replicas[-1], await rig.replica()
    cluster.change(pods={"old": cluster.pod(old, ready=False), "new": cluster.pod(new)})
    await old.kill()


async def test_the_namespace_is_the_contexts_unless_one_is_given(rig, plugin, cluster):
    rig.apply(resources.channel("mine"))
    rig.apply(resources.channel("ours", namespace="team"))
    assert await names(plugin, "--context", "team", "status", "-o", "json") == ["ours"]
    assert await names(plugin, "-ojson", "-ndefault", "status", "--context=team") == ["mine"]
    assert await names(plugin, "-A", "status", "-o", "json") == ["mine", "ours"]
    assert len(cluster.recorded("forwards")) == 3
    assert cluster.live_forwards() == []


async def test_a_login_is_kept_privately_for_its_user_and_replaced_when_refused(
    rig, plugin, cluster
):
    for _ in range(2):
        assert (await plugin("status")).code == 0
    [request] = cluster.recorded("logins")
    assert x509.load_pem_x509_csr(base64.b64decode(request["spec"]["request"])).is_signature_valid
    [file] = (plugin.folder / "cache" / "switchboard").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert json.loads(file.read_text())["token"] not in str([request, cluster.recorded("calls")])

    cluster.revoked.add(request["metadata"]["name"])
    assert (await plugin("status")).code == 0
    assert len(cluster.recorded("logins")) == 2

    cluster.change(user="bob")
    rig.access.rights["bob"] = []
    done = await plugin("status")
    assert done.code == 1
    assert "bob may not list channels" in done.err
    assert "switchboard-api-owner" in done.err

    rig.apply(resources.channel(enabled=False))
    rig.access.rights["bob"] = [(None, "get", "channels")]
    assert "bob may not get pairings" in (await plugin("pair", "telegram")).err


async def test_a_given_token_needs_no_login(rig, plugin, cluster):
    assert (
        await plugin("status", env={"SWITCHBOARD_TOKEN": rig.client("ci").token + "\n"})
    ).code == 0
    done = await plugin("status", "--token", "wrong")
    assert (done.code, cluster.recorded("logins")) == (1, [])
    assert "kubectl create token" in done.err


@pytest.mark.parametrize(
    "right", ["list pods in switchboard-system", "port-forward", "create logins"]
)
async def test_a_missing_right_names_the_cure(plugin, cluster, right):
    cluster.change(denied=[right])
    done = await plugin("status")
    assert (done.code, cluster.live_forwards()) == (1, [])
    assert "api.users" in done.err


async def test_a_dispatcher_elsewhere_is_found_unless_there_are_two(rig, plugin, cluster):
    pods = {"one": cluster.pod(rig.replicas[0], "bots")}
    cluster.change(pods=pods)
    assert (await plugin("status")).code == 0
    cluster.change(pods=pods | {"two": cluster.pod(rig.replicas[0], "other")})
    assert "in bots and other; give --dispatcher-namespace" in (await plugin("status")).err
    cluster.change(denied=["list pods in all", "list pods in switchboard-system"])
    assert (await plugin("status", "--dispatcher-namespace", "bots")).code == 0


async def test_tail_misses_and_repeats_nothing_when_the_pod_is_replaced(rig, plugin, cluster):
    rig.apply(resources.agent(namespace="team"))
    tail = await plugin.start("tail", "-A", "-o", "json")
    await tail.notes("Following")
    await rig.client("ci").post(CHAT_SEND, {"text": "before"})
    await tail.shows("before")
    await replace_pod(rig, cluster)
    await rig.client("ci", namespace="team").post(CHAT_SEND, {"text": "meanwhile"})
    await tail.shows("meanwhile")
    done = await tail.end(signal.SIGINT)
    said = [(it["namespace"], it["text"]) for it in map(json.loads, done.out.splitlines())]
    assert said == [("default", "before"), ("team", "meanwhile")]
    assert (done.code, cluster.live_forwards()) == (130, [])


async def test_a_closed_pipe_ends_tail_quietly(rig, plugin, cluster):
    head = plugin.script("first", f"{sys.executable} -m switchboard.cli tail | head -n 1")
    tail = await plugin.start(command=[head])
    await tail.notes("Following")

    async def has_ended():
        await rig.client("ci").post(CHAT_SEND, {"text": "more"})
        return tail.process.returncode is not None

    await eventually(has_ended)
    done = await tail.end()
    assert (len(done.err.splitlines()), cluster.live_forwards()) == (1, [])


async def test_the_console_gets_its_token_by_a_private_file_and_outlives_a_pod(
    rig, plugin, cluster
):
    browser = plugin.script("browser", 'echo "$@" > opened')
    console = await plugin.start("console", "-n", "team", env={"BROWSER": browser})
    await console.notes("until you press Ctrl-C")
    page = opened_page(plugin)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    link = urlsplit(page.read_text().partition('href="')[2].partition('"')[0].replace("&amp;", "&"))
    given = parse_qs(link.fragment)
    assert (link.path, given["namespace"]) == ("/console/", ["team"])
    tab = Client(f"http://{link.netloc}", given["token"][0])

    await replace_pod(rig, cluster)
    await eventually(lambda: len(cluster.recorded("forwards")) == 2)
    assert [each["name"] for each in await tab.items("/agents")] == ["assistant"]
    done = await console.end(signal.SIGTERM)
    assert tab.token not in done.out + done.err
    assert (page.exists(), cluster.live_forwards()) == (False, [])


async def test_kubectl_is_offered_commands_and_names(rig, plugin, cluster):
    rig.apply(resources.channel("ours", namespace="team"))

    async def offered(*words):
        done = await plugin(*words, command=COMPLETE)
        *lines, directive = done.out.splitlines()
        assert (done.code, done.err, directive) == (0, "", ":4")
        return [line.partition("\t")[0] for line in lines if line]

    assert await offered("de") == ["deny", "delete", "dead-letters"]
    assert await offered("--context", "team", "pair", "") == ["ours"]
    assert await offered("chat", "a") == ["assistant"]
    assert await offered("--context", "") == ["here", "team"]
    assert await offered("--context", "here", "-n", "t") == ["team"]
    assert await offered("pair", "--context", "nowhere", "") == []
