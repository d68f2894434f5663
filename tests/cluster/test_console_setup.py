"""The console adds, repairs and cleans up with the person's own kubectl, on a real API server."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.emulators.telegram import TelegramEmulator
from tests.support.api import Client
from tests.support.plugin import Kubectl
from tests.support.stage import soon

pytest_plugins = ["tests.support.stage"]

DONE = {"faults": {}, "refusal": None, "command": None}


@pytest.fixture
async def plugin(tmp_path, kube):
    async with Kubectl(tmp_path, kube) as plugin:
        yield plugin


async def test_a_channel_is_added_and_repaired_and_its_secret_goes_with_its_last_user(
    plugin, kube, network
):
    console = await plugin.start("console", "--no-browser")
    link = urlsplit((await console.shows(r"(http://\S+)\n"))[1])
    tab = Client(f"http://{link.netloc}", parse_qs(link.fragment)["token"][0])
    tab.url = f"{tab.origin}/console/namespaces/{kube.namespace}"

    async def reaches(phase):
        return (await kube.get("channel/bot")).get("status", {}).get("phase") == phase

    async with TelegramEmulator(network.listen_address) as telegram:
        bot = telegram.create_bot("my_bot")
        settings = {"apiUrl": f"http://{network.host_address}:{telegram.port}"}
        form = {"provider": "telegram", "name": "bot", "settings": settings}
        add = {"action": "addChannel", "form": form}
        assert await tab.post("/setup", add | {"dryRun": True}) == DONE
        assert await tab.post("/setup", add | {"credentials": {"token": "1:marker"}}) == DONE
        await soon(lambda: reaches("Failed"))

        replace = {"action": "replaceCredentials", "channel": "bot", "provider": "telegram"}
        assert await tab.post("/setup", replace | {"dryRun": True}) == DONE
        assert await tab.post("/setup", replace | {"credentials": {"token": bot.token}}) == DONE
        assert "annotations" not in (await kube.get("secret/bot"))["metadata"]
        # A new pod has the new Secret at once, where the kubelet would take a minute.
        await kube.run("delete", "pods", "--selector", "switchboard.chat/channel=bot")
        await soon(lambda: reaches("Pairing"))
        assert bot.token not in plugin.calls.read_text()

        second = ("add", "telegram", "second", "--secret", "bot", "--set", "enabled=false")
        await plugin.succeeds(*second, "--no-wait")
        await soon(lambda: plugin.succeeds("disable", "second"))
        assert "also used by Channel second" in (await plugin("delete", "bot", "--yes")).err
        assert "was deleted too" in (await plugin("delete", "second", "--yes")).err
        assert not await kube.get("secret/bot")
