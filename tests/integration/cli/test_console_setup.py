"""Secrets are written and deleted with the rights of the person's own kubectl, or not at all."""

import base64
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import resources
from tests.support.api import Client

FORM = {"provider": "slack", "name": "team"}
CREDENTIALS = {"botToken": " marker-bot\n", "appToken": "marker-app"}
ADD = {"action": "addChannel", "form": FORM, "credentials": CREDENTIALS}
DONE = {"faults": {}, "refusal": None, "command": None}


class Objects:
    """What the emulated kubectl has stored in the namespace."""

    def __init__(self, plugin):
        self._folder = plugin.folder

    def file(self, name):
        return self._folder / f"default.{name}.json"

    def names(self):
        return sorted(it.stem.removeprefix("default.") for it in self._folder.glob("default.*"))

    def values(self, secret):
        data = json.loads(self.file(f"secrets.{secret}").read_text())["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def put(self, kind, name, labels=None, **body):
        manifest = {"kind": kind, "metadata": {"name": name, "labels": labels or {}}, **body}
        self.file(f"{kind.lower()}s.{name}").write_text(json.dumps(manifest))


@pytest.fixture
def objects(plugin, cluster):
    return Objects(plugin)


async def open_console(plugin, *options):
    command = await plugin.start("console", "--no-browser", *options)
    link = urlsplit((await command.shows(r"(http://\S+)\n"))[1])
    tab = Client(f"http://{link.netloc}", parse_qs(link.fragment)["token"][0])
    tab.url = f"{tab.origin}/console/namespaces/default"
    return tab


async def test_the_proxy_adds_and_repairs_with_kubectl_and_shows_no_credential(
    plugin, cluster, objects
):
    tab = await open_console(plugin)
    assert await tab.post("/setup", ADD | {"dryRun": True, "credentials": {}}) == DONE
    lacking = await tab.post("/setup", ADD | {"credentials": {"botToken": "marker"}})
    assert (lacking["faults"], objects.names()) == ({"credentials.appToken": "is required"}, [])

    assert await tab.post("/setup", ADD) == DONE
    assert objects.names() == ["agents.echo", "channels.team", "secrets.team"]
    assert "has this name already" in (await tab.post("/setup", ADD))["faults"]["name"]

    replace = {"action": "replaceCredentials", "channel": "team", "provider": "slack"}
    typed = {"botToken": "", "appToken": "marker-new", "undeclared": "marker"}
    assert await tab.post("/setup", replace | {"credentials": typed}) == DONE
    assert objects.values("team") == {"botToken": "marker-bot", "appToken": "marker-new"}
    assert "marker" not in str(cluster.recorded("calls"))


async def test_a_person_who_may_not_write_secrets_gets_the_command(plugin, cluster, objects):
    cluster.change(denied=["create secrets"])
    answer = await (await open_console(plugin)).post("/setup", ADD)
    assert "cannot create secrets" in answer["refusal"]
    assert answer["command"] == "kubectl switchboard add slack team --namespace=default"
    assert objects.names() == []


async def test_only_the_sessions_own_page_gets_the_kubeconfigs_rights(rig, plugin, objects):
    tab = await open_console(plugin)
    real_token = {"Authorization": f"Bearer {rig.client('eve').token}"}
    for headers, status in ((real_token, 401), ({"Origin": "http://other.test"}, 403)):
        assert (await tab.request("POST", "/setup", ADD, headers=headers)).status == status
    as_another = await open_console(plugin, "--token", rig.client("eve").token)
    assert (await as_another.post("/setup", ADD))["command"]
    assert objects.names() == []


OURS = {"switchboard.chat/added-for-channel": "true"}
ENV = {"containers": [{"env": [{"valueFrom": {"secretKeyRef": {"name": "telegram"}}}]}]}
VOLUME = {"volumes": [{"secret": {"secretName": "telegram"}}]}
NAMED = {"secretRef": {"name": "telegram"}}


@pytest.mark.parametrize(
    ("labels", "user", "denied", "options", "told"),
    [
        (OURS, None, [], [], "was deleted too"),
        ({}, None, [], [], "it was not made by adding a Channel"),
        (OURS, ("Channel", NAMED), [], [], "also used by Channel other"),
        (OURS, ("Agent", {"http": NAMED}), [], [], "also used by Agent other"),
        (OURS, ("Pod", ENV), [], [], "also used by Pod other"),
        (OURS, ("CronJob", VOLUME), [], [], "also used by CronJob other"),
        (OURS, None, ["list pods"], [], "may not list everything"),
        (OURS, None, [], ["--keep-secret"], ""),
    ],
)
async def test_delete_takes_only_a_secret_that_add_made_and_nothing_uses(
    rig, plugin, cluster, objects, labels, user, denied, options, told
):
    rig.apply(resources.channel())
    objects.put("Secret", "telegram", labels)
    objects.put("Pod", "adapter", {"switchboard.chat/channel": "telegram"}, spec=VOLUME)
    if user:
        objects.put(user[0], "other", spec=user[1])
    cluster.change(denied=denied)
    done = await plugin("delete", "telegram", "--yes", *options)
    assert (done.code, told in done.err) == (0, True), done.err
    assert objects.file("secrets.telegram").exists() == (told != "was deleted too")


async def test_the_confirmation_names_and_counts_all_that_will_go(rig, connect, plugin, objects):
    for line in (await connect("first"), await connect("second")):
        line.alice.write("hello")
        await line.settled()
    await plugin("delete", "first", "--yes")
    objects.put("Secret", "second", OURS)
    asking = await plugin.start("delete", "second", "--with-space", terminal=True)
    await asking.shows(
        "the deleted Channel first: 1 conversation, 2 messages\n"
        "  the Channel second: 1 conversation, 2 messages\n"
        r"The Secret second, with its credentials, will be deleted\.\n.*\[y/N\]"
    )
    asking.type("n\n")
    assert (await asking.end()).code == 3
    assert (len(await rig.client().items("/conversations")), objects.names()) == (
        2,
        ["secrets.second"],
    )
