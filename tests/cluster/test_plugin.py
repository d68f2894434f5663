"""`kubectl switchboard`, for people whose kubeconfig has only a client certificate."""

import base64
import json
import os
import re
import signal
from urllib.parse import parse_qs, urljoin, urlsplit

import aiohttp
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.emulators.model import FakeModel
from tests.emulators.telegram import Person, TelegramEmulator
from tests.support.api import Client
from tests.support.kube import KubectlError
from tests.support.plugin import Kubectl
from tests.support.runner import CODE
from tests.support.stage import soon

pytest_plugins = ["tests.support.stage"]

PEM = serialization.Encoding.PEM


@pytest.fixture
async def plugin(tmp_path, kube):
    async with Kubectl(tmp_path, kube) as plugin:
        yield plugin


async def certificate_for(kube, name):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    request = x509.CertificateSigningRequestBuilder(subject).sign(key, hashes.SHA256())
    await kube.apply(
        {
            "apiVersion": "certificates.k8s.io/v1",
            "kind": "CertificateSigningRequest",
            "metadata": {"name": name},
            "spec": {
                "signerName": "kubernetes.io/kube-apiserver-client",
                "usages": ["client auth"],
                "request": base64.b64encode(request.public_bytes(PEM)).decode(),
            },
        }
    )
    await kube.run("certificate", "approve", name)
    issued = await soon(lambda: kube.run("get", "csr", name, "-o=jsonpath={.status.certificate}"))
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    encoded = base64.b64encode(private).decode()
    return {"client-certificate-data": issued, "client-key-data": encoded}


async def test_one_command_leads_to_a_bot_that_answers_and_others_tend_it(plugin, kube, network):
    assert plugin.user.keys() == {"client-certificate-data", "client-key-data"}

    async def reaches(phase):
        return (await kube.get("channel/bot"))["status"]["phase"] == phase

    async with TelegramEmulator(network.listen_address) as telegram:
        bot = telegram.create_bot("my_bot")
        chat = bot.direct_chat(Person("Alice", id=int.from_bytes(os.urandom(5))))
        api_url = f"apiUrl=http://{network.host_address}:{telegram.port}"
        adding = await plugin.start("add", "telegram", "bot", "--set", api_url, terminal=True)
        await adding.shows(r"(?s)5\. No model yet: an echo.*\[5\]: ")
        adding.type("\n")
        await adding.shows(r"token \(not shown\): ")
        adding.type(f"{bot.token}\n")
        chat.write((await adding.shows(CODE))[0])
        assert (await adding.end()).code == 0
        chat.write("hello")
        await soon(lambda: "hello" in chat.texts)
        assert bot.token not in adding.out + plugin.calls.read_text()

        bot.revoke_token()
        await soon(lambda: reaches("Failed"))
        await plugin("retry", "bot")
        assert (
            "switchboard.chat/retry" in (await kube.get("channel/bot"))["metadata"]["annotations"]
        )
        token = bot.issue_token().encode()
        assert "--overwrite" in (await plugin("add", "telegram", "bot", stdin=token)).err
        await plugin.succeeds("add", "telegram", "bot", "--overwrite", stdin=token)
        assert "annotations" not in (await kube.get("secret/bot"))["metadata"]
        chat.write("again")
        await soon(lambda: "again" in chat.texts)

        await plugin.succeeds("disable", "bot")
        await soon(lambda: reaches("Disconnected"))
        await plugin.succeeds("enable", "bot")
        await soon(lambda: reaches("Connected"))

        console = await plugin.start("console", "--no-browser")
        link = urlsplit((await console.shows(r"(http://\S+)\n"))[1])
        await check_page(link.geturl())
        session = parse_qs(link.fragment)["token"][0]
        tab = Client(f"http://{link.netloc}", session, kube.namespace)
        assert await tab.items("/conversations")
        await plugin.succeeds("delete", "bot", "--with-space", "--yes")

        async def all_is_gone():
            return not await kube.get("channel/bot") and not await tab.items("/conversations")

        await soon(all_is_gone)
        await console.end(signal.SIGINT)

    [cached] = (plugin.folder / "cache" / "switchboard").iterdir()
    login = json.loads(cached.read_text())["token"]
    with pytest.raises(KubectlError, match=r"Unauthorized|provide credentials"):
        await plugin.become({"token": login}).run("get", "--raw", "/api")


async def test_an_agent_is_tested_before_it_is_created_or_changed(plugin, kube, network):
    async def names(kind):
        return [each["metadata"]["name"] for each in await kube.list(kind)]

    async with FakeModel(network.listen_address, key="marker-right") as model:
        add = ("add", "agent", "helper", "--model", "one", "--server")
        url = f"http://{network.host_address}:{model.port}"
        assert "own pod" in (await plugin(*add, "ollama")).err

        refused = await plugin(*add, url, stdin=b"marker-wrong")
        assert (refused.code, "rejected the key" in refused.err) == (3, True), refused.err
        assert await names("agents") + await names("secrets") == []

        await plugin.succeeds(*add, url, stdin=b"marker-right")
        assert (await names("agents"), await names("secrets")) == (["helper"], ["helper-key"])
        assert "hello" in await plugin.succeeds("chat", "helper", "hello")
        await plugin.succeeds(*add, url, "--overwrite", stdin=b"marker-right")

        model.key = None
        await plugin.succeeds(*add, url, "--overwrite", "--no-key")
        assert "secretRef" not in (await kube.get("agent/helper"))["spec"]["model"]
        assert "marker" not in plugin.calls.read_text()

    await kube.run("label", "agent/helper", "switchboard.chat/added-for-")
    assert "did not make" in (await plugin(*add, url, "--overwrite")).err


async def check_page(url):
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        page = await session.get(url)
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        script = re.search(r'src="([^"]+\.js)"', await page.text())[1]
        assert await (await session.get(urljoin(url, script))).read()


async def test_a_reader_sees_one_namespace_changes_nothing_and_is_told_why(plugin, stage, upgrade):
    kube, name = stage.kube, f"reader-{stage.kube.namespace}"
    await stage.apply(enabled=False)
    plugin.become(await certificate_for(kube, name))
    role = "--clusterrole=switchboard-api-reader"
    await kube.run("create", "rolebinding", "reader", role, f"--user={name}")
    assert "api.users" in await plugin.is_refused("status")

    await upgrade({"api": {"users": [{"kind": "User", "name": name}]}})
    everywhere = await plugin.succeeds("status", "-A", "-o", "json")
    assert set(re.findall(r'"namespace": "(.*)"', everywhere)) == {kube.namespace}
    for words in ("disable telegram", "enable telegram", "pair telegram", "status -n default"):
        refusal = await plugin.is_refused(*words.split())
        assert re.search(f"{name} may not .*; bind it a role", refusal), words
    assert name in await plugin.is_refused("add", "telegram", "mine", "--agent", "assistant")
    assert [each["spec"]["enabled"] for each in await kube.list("channels")] == [False]
