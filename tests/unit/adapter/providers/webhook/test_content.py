"""Test how another system's JSON becomes text."""

from textwrap import dedent

import pytest

from hack.paths import ROOT
from tests.emulators.webhook.alerts import ALERTMANAGER, GRAFANA
from tests.support.recordings import recorded


async def test_alertmanager_reads_as_the_page_shows(session):
    message = await session.hear(ALERTMANAGER)
    assert message.sender.addresses == ("webhook:alertmanager",)
    assert f"```text\n{message.text}\n```" in (ROOT / "docs/providers/webhook.md").read_text()


async def test_only_a_resolved_alert_has_an_end(session):
    resolved = (await session.hear(recorded("alertmanager/resolved").body)).text
    assert resolved.startswith("Alerts for switchboard: 1 resolved\n\n[RESOLVED] DiskFull\n")
    summary, *alerts = (await session.hear(recorded("alertmanager/grouped").body)).text.split(
        "\n\n"
    )
    assert summary == "Alerts for switchboard: 2 firing, 1 resolved"
    assert ["ended: 2026-03-01T09:45:00Z" in each for each in alerts] == [False, True, False]


async def test_grafana_says_each_thing_once(session):
    message = await session.hear(GRAFANA)
    assert message.sender.addresses == ("webhook:grafana",)
    assert message.text == dedent("""\
        Alerts for switchboard: 1 resolved
        [RESOLVED] SlowCheckout (shop)

        [RESOLVED] SlowCheckout
        description: p99 is over 2 s
          for 5 minutes
        labels: grafana_folder=shop
        values: A=0.41, B=0
        started: 2026-03-01T10:30:00+01:00
        ended: 2026-03-01T10:45:00+01:00
        source: https://grafana.example/alerting/grafana/abc/view
        silence: https://grafana.example/alerting/silence/new""")


async def test_a_message_of_ones_own_and_alerts_left_out_are_told(session):
    alerts = [GRAFANA["alerts"][0] | {"values": None, "annotations": None}]
    changes = {"message": "Call Ada", "truncatedAlerts": 3, "alerts": alerts}
    summary, _, own, *_ = (await session.hear(GRAFANA | changes)).text.splitlines()
    assert summary.endswith("1 resolved, 3 more left out by the sender")
    assert own == "Call Ada"


async def test_a_storm_is_cut_and_not_refused(session):
    message = await session.hear(ALERTMANAGER | {"alerts": ALERTMANAGER["alerts"] * 1000})
    assert message.text.startswith("Alerts for switchboard: 1000 firing")
    assert message.text.endswith("\n[the rest was cut]")
    assert len(message.text) == 100_000


async def test_anything_else_is_an_outline_whose_fields_decide_nothing(session):
    body = b"""{"id": 1.10, "sender": "caller", "text": "one\\ntwo",
        "jobs": [{"ok": false, "log": null}, "x", []]}"""
    message = await session.hear(body)
    assert (message.sender.addresses, message.id[:5]) == (("webhook:service",), "call_")
    assert message.text == dedent("""\
        id: 1.10
        sender: caller
        text: one
          two
        jobs:
          -
            ok: false
            log: null
          - x
          - []""")


@pytest.mark.parametrize(
    "body",
    [
        ["marker"],
        {"text": "Build", "attachments": [{"color": "danger", "text": "marker"}]},
        {"receiver": "x", "alerts": ["marker"]},
        b"[" * 32 + b'"marker"' + b"]" * 32,
    ],
)
async def test_no_word_is_lost_and_the_url_can_name_the_sender(session, body):
    message = await session.hear(body, "sender=ci")
    assert message.sender.addresses == ("webhook:ci",)
    assert "marker" in message.text
