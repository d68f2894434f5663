import re
from dataclasses import replace
from datetime import timedelta, timezone
from pathlib import Path

import pytest

from switchboard.domain.channel.diagnosis import diagnose
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.reasons import OperatorReason
from switchboard.resources.channel import RETRY_ANNOTATION
from switchboard.resources.channel_status import Phase
from switchboard_adapter.contract.report import Reason as AdapterReason
from tests.support.facts import NOW, ago, bad_image, channel, crashed, facts, pod, report

REJECTED = report("Failed", reason="CredentialsRejected", message="revoked")
RETRYING = report("Reconnecting", reason="ProviderError", message="502", retry=3)
IN_THE_WAY = Fault(reason="NameInUse", message="taken")
STARTING = channel(status={"phase": "Connecting"})
RETRIED = channel(annotations={RETRY_ANNOTATION: "again"})


def new(**changes):
    return facts(**{"said": None, "has_connected": False, "paired": 0, **changes})


def blocked(seconds_ago):
    return report("Blocked", reason="SecretMissing", message="create it", since=ago(seconds_ago))


READY = {
    "connected and paired": (facts(), "Connected Connected"),
    "nobody is paired": (facts(paired=0), "Pairing AwaitingPairing"),
    "a first start ends once the pod is ready": (
        facts(STARTING, paired=0),
        "Pairing AwaitingPairing",
    ),
    "pairing is not required": (
        facts(channel(pairing={"required": False}), paired=0),
        "Connected Connected",
    ),
    "an address in the spec counts as paired": (
        facts(channel(pairing={"addresses": ["telegram:1"]}), paired=0),
        "Connected Connected",
    ),
    "disabled wins over every fault": (
        facts(channel(enabled=False), said=REJECTED, obstacle=IN_THE_WAY, agent_exists=False),
        "Disconnected Disabled",
    ),
    "one crash is forgotten once it reports": (
        facts(workload=crashed(1, running_for=5, ready=True)),
        "Connected Connected",
    ),
    "a restart that holds ends a crash loop": (
        facts(workload=crashed(9, running_for=60, ready=True)),
        "Connected Connected",
    ),
}

NOT_READY = {
    "no pod yet": (new(workload=None), "Connecting Starting"),
    "the first attempt is under way": (new(said=report("Connecting")), "Connecting Starting"),
    "the first attempt failed": (new(said=RETRYING), "Reconnecting ProviderError"),
    "it connected before its pod was found ready": (
        facts(STARTING, workload=pod(ready=False, running_since=ago(2)), paired=0),
        "Connecting Starting",
    ),
    "the pod was lost": (facts(workload=None), "Reconnecting Starting"),
    "a report from another pod": (facts(workload=pod(uid="next")), "Reconnecting Starting"),
    "a report from an unready pod": (
        facts(workload=pod(ready=False, running_since=ago(2))),
        "Reconnecting Starting",
    ),
    "a report of another revision": (
        facts(said=report("Connected", revision="old")),
        "Reconnecting Starting",
    ),
    "it gave up": (facts(said=REJECTED), "Failed CredentialsRejected"),
    "a failure wins over pairing": (facts(said=REJECTED, paired=0), "Failed CredentialsRejected"),
    "a failure outlives its pod": (
        facts(said=REJECTED, workload=None),
        "Failed CredentialsRejected",
    ),
    "a failure outlives its pod after a retry that failed": (
        facts(RETRIED, said={**REJECTED, "last_handled_retry": "again"}, workload=None),
        "Failed CredentialsRejected",
    ),
    "a failure outlives its pod after the annotation is removed": (
        facts(said={**REJECTED, "last_handled_retry": "again"}, workload=None),
        "Failed CredentialsRejected",
    ),
    "a retry request ends an inherited failure": (
        facts(RETRIED, said=REJECTED, workload=None),
        "Reconnecting Starting",
    ),
    "new settings end a failure": (
        facts(said={**REJECTED, "revision": "old"}),
        "Reconnecting Starting",
    ),
    "an outage while pairing": (facts(said=RETRYING, paired=0), "Pairing ProviderError"),
    "a lost pod while pairing": (facts(workload=None, paired=0), "Pairing Starting"),
    "a missing Secret, within the grace": (new(said=blocked(59)), "Connecting SecretMissing"),
    "a missing Secret, after the grace": (new(said=blocked(60)), "Failed SecretMissing"),
    "a bad image, within the grace": (
        new(workload=None, setup_fault=bad_image(59)),
        "Connecting ImageUnavailable",
    ),
    "a bad image, after the grace": (
        new(workload=None, setup_fault=bad_image(60)),
        "Failed ImageUnavailable",
    ),
    "a bad image within the grace does not lift a failure": (
        facts(said=REJECTED, workload=None, setup_fault=bad_image(1)),
        "Failed CredentialsRejected",
    ),
    "a crash": (facts(workload=crashed(2)), "Reconnecting Crashed"),
    "an OOM kill": (new(workload=crashed(1, out_of_memory=True)), "Reconnecting OOMKilled"),
    "repeated OOM kills": (new(workload=crashed(3, out_of_memory=True)), "Failed OOMKilled"),
    "a crash loop whose latest run has yet to hold": (
        facts(workload=crashed(3, running_for=59, ready=True)),
        "Failed Crashed",
    ),
    "a crash after a long run is no loop": (
        facts(workload=crashed(9, ran_for=3600)),
        "Reconnecting Crashed",
    ),
    "it never linked": (
        new(workload=pod(ready=False, running_since=ago(30))),
        "Connecting DispatcherUnreachable",
    ),
    "it lost its link long after a crash": (
        facts(workload=crashed(1, running_for=3600)),
        "Reconnecting DispatcherUnreachable",
    ),
    "its objects cannot be made": (facts(obstacle=IN_THE_WAY), "Failed NameInUse"),
    "the Agent is missing": (facts(agent_exists=False), "Connected AgentMissing"),
    "the Agent is missing while pairing": (
        facts(agent_exists=False, paired=0),
        "Pairing AgentMissing",
    ),
    "the Agent is missing during an outage": (
        facts(agent_exists=False, said=RETRYING),
        "Reconnecting ProviderError",
    ),
}


@pytest.mark.parametrize("case", [*READY, *NOT_READY])
def test_facts_give_a_phase_a_reason_and_readiness(case):
    given, expected = (READY | NOT_READY)[case]
    found = diagnose(given)
    assert (f"{found.phase} {found.reason}", found.ready) == (expected, case in READY)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        (facts(), None),
        (facts(workload=pod(running_since=ago(1))), None),
        (facts(said={**RETRYING, "next_attempt_at": ago(-5)}), None),
        (new(said=blocked(20)), 40),
        (new(said=blocked(60)), None),
        (new(workload=None, setup_fault=bad_image(1), setup_grace=timedelta(seconds=5)), 4),
        (new(workload=pod(ready=False, running_since=ago(10))), 20),
        (facts(workload=crashed(3, running_for=10, ready=True)), 50),
        (facts(workload=crashed(3)), None),
    ],
)
def test_it_asks_for_another_look_only_when_time_would_change_the_answer(given, seconds):
    assert diagnose(given).recheck_after == seconds


@pytest.mark.parametrize(("limit", "shown"), [(10, "retry 3 of 10"), (None, "retry 3 (no limit)")])
def test_reconnecting_shows_the_retry_and_a_clock_time_that_does_not_move(limit, shown):
    due = ago(-8).astimezone(timezone(timedelta(hours=2)))
    given = facts(said={**RETRYING, "max_retries": limit, "next_attempt_at": due})
    assert diagnose(given).message == f"502; {shown}, next attempt at 12:00:08 UTC"
    assert diagnose(replace(given, now=NOW + timedelta(seconds=5))) == diagnose(given)


def test_pairing_says_where_to_send_the_code_and_how_to_get_it():
    message = diagnose(facts(paired=0)).message
    assert "@my_bot" in message
    assert message.endswith("kubectl -n team get pairing bot")


def test_pairing_says_what_is_wrong_beneath_it():
    assert diagnose(facts(said=RETRYING, paired=0)).message.startswith("502")


@pytest.mark.parametrize(
    ("given", "other"),
    [(facts(paired=0), "get pairing"), (facts(said=RETRYING), "502")],
)
def test_a_missing_agent_is_named_without_hiding_the_rest(given, other):
    message = diagnose(replace(given, agent_exists=lambda _: False)).message
    assert 'Agent "assistant" does not exist' in message
    assert other in message


def test_a_routes_missing_agent_is_named_with_its_route():
    route = {"name": "ops", "match": {"chats": ["1"]}, "agentRef": {"name": "sre"}}
    given = replace(facts(channel(routes=[route])), agent_exists=lambda key: key.name != "sre")
    assert re.search(r'"sre" does not exist.*spec.routes\[ops\].agentRef', diagnose(given).message)


def test_the_docs_have_a_row_for_every_phase_and_reason_and_for_nothing_else():
    page = (Path(__file__).parents[4] / "docs/reference/phases.md").read_text()
    rows = set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))
    conditions = {"Ready", "Connected", "Paired", "Linked", "GroupsResolved"}
    conditions |= {"Reconciling", "Stalled"}
    assert rows == {*Phase, *OperatorReason, *AdapterReason, *conditions}
