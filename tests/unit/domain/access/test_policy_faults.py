from datetime import UTC, datetime, timedelta

import pytest

from switchboard.domain.access.policy_faults import policy_fault
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import readiness
from tests.support.policies import contact, policy, rule
from tests.support.resources import agent, channel

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CONTACTS = [
    contact("alice", "telegram:1"),
    contact("bob", "telegram:2", "telegram:@bob", labels={"circle": "work"}),
]


def fault(*rules):
    return policy_fault(
        policy(*rules), channels=[channel("home")], agents=[agent()], contacts=CONTACTS
    )


@pytest.mark.parametrize(
    "rules",
    [
        [],
        [rule({"contacts": ["alice"]}, channels=["home"], agents=["assistant"])],
        [rule({"addresses": ["Telegram: 7"]}, spaces=["unused"])],
        [rule({"contactSelector": {"matchLabels": {"circle": "nobody-yet"}}})],
        [rule({"anyone": True}, effect="Deny")],
    ],
)
def test_a_sound_policy_has_no_fault_whatever_other_contacts_hold(rules):
    assert fault(*rules) is None


@pytest.mark.parametrize(
    ("faulty", "reason", "words"),
    [
        (rule(channels=["home", "hom"]), "ChannelMissing", 'no Channel "hom"'),
        (rule(agents=["home"]), "AgentMissing", 'no Agent "home" in this namespace; create it'),
        (rule({"contacts": ["eve", "eve"]}), "ContactMissing", 'no Contact "eve"'),
        (rule({"addresses": ["telegram:@alice"]}), "InvalidAddress", "use the numeric user id"),
        (rule({"addresses": ["telegram:12a"]}), "InvalidAddress", '"telegram:12a" matches nobody'),
        (rule({"addresses": ["telgram:1"]}), "InvalidAddress", "platforms before the colon"),
        (rule({"contacts": ["bob"]}), "InvalidAddress", 'in Contact "bob", "telegram:@bob"'),
        (rule({"contactSelector": {}}), "InvalidAddress", 'in Contact "bob"'),
    ],
)
def test_a_fault_is_reported_once_with_its_rule_and_cure(faulty, reason, words):
    found = fault(rule(), faulty)
    assert found.reason == reason
    assert words in found.message
    assert found.message.startswith("rules[1]: ")
    assert found.message.count("rules[") == 1


@pytest.mark.parametrize(("count", "more"), [(3, False), (4, True), (256, True)])
def test_only_the_first_faults_are_shown(count, more):
    found = fault(rule(agents=["a" * 253]), *[rule(channels=["c" * 253])] * (count - 1))
    assert (found.reason, found.message.count("rules[")) == ("AgentMissing", 3)
    assert ("more faults" in found.message) is more
    assert len(found.message) < 1200


def test_readiness_is_stable_and_its_time_moves_only_with_its_status():
    def after(before, found, minutes):
        resource = policy(generation=2).model_copy(update={"status": before})
        return readiness(resource, found, NOW + timedelta(minutes=minutes, microseconds=5))

    def summary(status):
        (ready,) = (it for it in status.conditions if it.type == "Ready")
        assert status.observed_generation == ready.observed_generation == 2
        return ready.status, ready.reason, (ready.last_transition_time - NOW) / timedelta(minutes=1)

    ready = after(policy().status, None, 0)
    broken = after(ready, Fault(reason="One", message="cause"), 2)
    assert summary(ready) == ("True", "Ready", 0)
    assert after(ready, None, 1) == ready
    assert summary(broken) == ("False", "One", 2)
    assert summary(after(broken, Fault(reason="Two", message="cause"), 3)) == ("False", "Two", 2)


@pytest.mark.parametrize(
    ("senders", "closes"),
    [
        ({"contacts": ["eve"]}, True),
        ({"contacts": ["bob"]}, True),
        ({"addresses": ["telegram:@eve"]}, True),
        ({"addresses": ["telegram:666", "telegram:\u200b"]}, False),
    ],
)
def test_a_deny_that_means_someone_unknown_says_that_it_closes_anyone(senders, closes):
    closing = "Until then, `anyone` and `groups` admit nobody in this rule's scope"
    many_faults = [rule(channels=["hom"])] * 3
    assert (closing in fault(*many_faults, rule(senders, effect="Deny")).message) is closes
    assert closing not in fault(rule(senders)).message


def test_an_invisible_id_is_a_fault_with_its_cure():
    found = fault(rule({"addresses": ["telegram:666", "telegram:\u200b"]}, effect="Deny"))
    assert found.reason == "InvalidAddress"
    assert "only invisible characters after the colon; type the id again" in found.message


def test_an_unreadable_contact_is_a_fault_of_the_policies_that_it_affects():
    broken = [contact("eve", "telegram:6").with_problem("spec.addresses[1]: is no address")]

    def reason(senders):
        rules = policy(rule(senders, channels=["home"]))
        found = policy_fault(rules, channels=[channel("home")], agents=[], contacts=broken)
        return found and found.reason

    assert reason({"anyone": True}) == reason({"contacts": ["eve"]}) == "ContactUnreadable"
    assert reason({"self": True}) is None
