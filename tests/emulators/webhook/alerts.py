"""Notifications as alerting systems post them."""

from tests.support.recordings import recorded

ALERTMANAGER = recorded("alertmanager/firing").json
"""Recorded from Alertmanager 0.25, with the configuration in examples/webhook."""

GRAFANA = {
    "receiver": "switchboard",
    "status": "resolved",
    "orgId": 1,
    "alerts": [
        {
            "status": "resolved",
            "labels": {"alertname": "SlowCheckout", "grafana_folder": "shop"},
            "annotations": {"description": "p99 is over 2 s\nfor 5 minutes"},
            "startsAt": "2026-03-01T10:30:00+01:00",
            "endsAt": "2026-03-01T10:45:00+01:00",
            "generatorURL": "https://grafana.example/alerting/grafana/abc/view",
            "fingerprint": "0f3c5a7e9b1d2468",
            "silenceURL": "https://grafana.example/alerting/silence/new",
            "dashboardURL": "",
            "panelURL": "",
            "values": {"A": 0.41, "B": 0},
            "valueString": "[ var='A' labels={} value=0.41 ], [ var='B' labels={} value=0 ]",
        }
    ],
    "groupLabels": {"alertname": "SlowCheckout"},
    "commonLabels": {"alertname": "SlowCheckout", "grafana_folder": "shop"},
    "commonAnnotations": {},
    "externalURL": "https://grafana.example/",
    "version": "1",
    "groupKey": '{}:{alertname="SlowCheckout"}',
    "truncatedAlerts": 0,
    "title": "[RESOLVED] SlowCheckout (shop)",
    "state": "ok",
    "message": "**Resolved**\n\nValue: A=0.41, B=0\nLabels:\n - alertname = SlowCheckout\n",
}
