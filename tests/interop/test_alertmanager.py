"""Alertmanager, with the configuration and the Channel of examples/webhook."""

import aiohttp
import pytest
import yaml

from hack.interop.servers import folder
from hack.paths import ROOT
from tests.interop.recorder import Recorder, record
from tests.interop.server import free_port, serving
from tests.support import resources
from tests.support.waiting import eventually

EXAMPLE = ROOT / "examples/webhook"
TOKEN = "b" * 64
PATIENCE_SECONDS = 90


def disk_full(instance, **fields):
    return {
        "labels": {"alertname": "DiskFull", "instance": instance, "severity": "page"},
        "annotations": {"summary": "/var is 97% full"},
        "startsAt": "2026-03-01T09:30:00Z",
        "generatorURL": "http://prometheus:9090/graph",
    } | fields


@pytest.fixture
async def channel(rig):
    *_, alerts, _, policy = yaml.safe_load_all((EXAMPLE / "alerts.yaml").read_text())
    rig.apply(resources.policy(*policy["spec"]["rules"]))
    spec = alerts["spec"] | {"agentRef": {"name": "assistant"}}
    return rig.apply(resources.channel("alerts", **spec))


@pytest.fixture
async def pod(rig, channel):
    pod = rig.pod(channel, token=TOKEN)
    await rig.reaches(channel, "Connected")
    return pod


@pytest.fixture
async def wire(rig, channel, pod):
    async with Recorder(rig.webhook_origin(channel)) as recorder:
        yield recorder


@pytest.fixture
async def fire(wire, tmp_path):
    """Starts Alertmanager, and gives a function that hands it alerts, as Prometheus does."""
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    shipped = (EXAMPLE / "alertmanager/alertmanager.yml").read_text()
    config = yaml.safe_load(
        shipped.replace("https://chat.example.com", wire.url).replace(
            "/etc/alertmanager/secrets/alerts", str(tmp_path)
        )
    )
    config["route"] |= {"group_wait": "1s", "group_interval": "1s"}
    (tmp_path / "config.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    async def fire(*alerts):
        url = f"http://{address}/api/v2/alerts"
        async with aiohttp.request("POST", url, json=alerts) as response:
            assert response.status == 200, await response.text()

    # Debian's build reads its templates from /usr/share, so it gets a private mount of its own.
    usr = folder("alertmanager") / "usr"
    async with serving(
        *("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /usr/share && exec "$@"'),
        *(usr / "share", usr / "bin/prometheus-alertmanager"),
        *("--config.file=config.yml", "--storage.path=data", "--cluster.listen-address="),
        *(f"--web.listen-address={address}", "--web.external-url=http://alertmanager:9093"),
        ready_url=f"http://{address}/-/ready",
        cwd=tmp_path,
    ):
        yield fire


async def heard(agent, summary):
    """Waits until the agent has a notification with this summary, and gives its request."""

    def matching():
        first_line = f"Alerts for switchboard: {summary}\n"
        return next((it for it in agent.requests if it["text"].startswith(first_line)), None)

    return await eventually(matching, PATIENCE_SECONDS)


async def test_an_alert_fires_and_resolves(agent, wire, fire):
    await fire(disk_full("db-1"))
    firing = await heard(agent, "1 firing")
    assert firing["sender"]["address"] == "webhook:alertmanager"
    assert "[FIRING] DiskFull\nsummary: /var is 97% full\nlabels: instance=db-1" in firing["text"]

    await fire(disk_full("db-1", endsAt="2026-03-01T09:45:00Z"))
    resolved = await heard(agent, "1 resolved")
    assert "[RESOLVED] DiskFull" in resolved["text"]
    assert "ended: 2026-03-01T09:45:00Z" in resolved["text"]
    assert len(agent.requests) == 2
    record("alertmanager/firing", wire.exchanges[0].request)
    record("alertmanager/resolved", wire.exchanges[-1].request)


async def test_alerts_of_one_name_come_as_one_message(agent, wire, fire):
    await fire(disk_full("db-1"), disk_full("db-2"), disk_full("db-3"))
    await heard(agent, "3 firing")
    await fire(disk_full("db-2", endsAt="2026-03-01T09:45:00Z"))
    text = (await heard(agent, "2 firing, 1 resolved"))["text"]
    assert "[RESOLVED] DiskFull\nsummary: /var is 97% full\nlabels: instance=db-2" in text
    record("alertmanager/grouped", wire.exchanges[-1].request)


async def test_a_storm_is_shortened_by_the_sender_and_says_so(agent, fire):
    await fire(*(disk_full(f"db-{number}") for number in range(3000)))
    await heard(agent, "50 firing, 2950 more left out by the sender")


async def test_retries_after_lost_responses_and_a_restart_start_no_second_turn(
    rig, channel, pod, agent, wire, fire
):
    wire.lose = 1000
    await fire(disk_full("db-1"))
    await eventually(lambda: wire.statuses.count(200) >= 2, PATIENCE_SECONDS)
    await pod.kill()
    wire.exchanges.clear()
    wire.lose = 0
    rig.pod(channel, token=TOKEN)
    await eventually(lambda: 200 in wire.statuses, PATIENCE_SECONDS)
    await eventually(rig.database.drained)
    assert len(agent.requests) == 1


async def test_an_alert_that_fires_while_the_adapter_is_down_arrives_later(
    rig, channel, pod, agent, wire, fire
):
    await pod.kill()
    await fire(disk_full("db-1"))
    await eventually(lambda: wire.broken, PATIENCE_SECONDS)
    rig.pod(channel, token=TOKEN)
    await heard(agent, "1 firing")
