"""Builds Channels, and facts about them, that differ from healthy ones only where a test says."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from switchboard.domain.channel import naming
from switchboard.domain.channel.facts import ChannelFacts, Exit, SetupFault, Workload
from switchboard.resources.channel import Channel
from switchboard.resources.channel_status import AdapterStatus, ConnectionStatus

NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def channel_body(*, annotations=None, status=None, **spec):
    return {
        "metadata": {
            "name": "bot",
            "namespace": "team",
            "uid": "channel-uid",
            "generation": 3,
            "resourceVersion": "1",
            "annotations": annotations or {},
        },
        "spec": {
            "provider": "telegram",
            "agentRef": {"name": "assistant"},
            "secretRef": {"name": "credentials"},
            **spec,
        },
        "status": status or {},
    }


def channel(**fields):
    return Channel.model_validate(channel_body(**fields))


def pod(**changes):
    return replace(Workload(uid="pod-uid", ready=True, running_since=ago(3600)), **changes)


def crashed(times, *, ran_for=1, running_for=None, ready=False, out_of_memory=False):
    last = Exit(code=1, ran_for=timedelta(seconds=ran_for), out_of_memory=out_of_memory)
    since = None if running_for is None else ago(running_for)
    return pod(ready=ready, running_since=since, crashes=times, last_exit=last)


def bad_image(seconds_ago):
    return SetupFault(reason="ImageUnavailable", message="no image", since=ago(seconds_ago))


def report(state, **fields):
    return {"state": state, "pod_uid": "pod-uid", "since": NOW, **fields}


CONNECTED = report("Connected")


def facts(of=None, *, said=CONNECTED, has_connected=True, paired=1, awaits_scan=None, **changes):
    """`said` is the adapter's report, or None."""
    of = of or channel()
    adapter = AdapterStatus(
        connection=said and ConnectionStatus(**{"revision": naming.revision(of), **said}),
        account="@my_bot",
        has_connected=has_connected,
        paired_addresses=paired,
        awaits_scan=awaits_scan,
    )
    of = of.model_copy(update={"status": of.status.model_copy(update={"adapter": adapter})})
    exists = changes.pop("agent_exists", True)
    usual = ChannelFacts(channel=of, agent_exists=lambda _: exists, now=NOW, workload=pod())
    return replace(usual, **changes)
