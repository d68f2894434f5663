from datetime import UTC, datetime, timedelta

import pytest

from switchboard.domain.access.authorizer import AccessFacts, Authorizer, Refusal, Requester
from switchboard.domain.access.memberships import NamedGroups
from switchboard.domain.access.policy_faults import policy_fault
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.membership import Membership
from tests.support import resources
from tests.support.policies import policy, policy_set, rule

NOW = datetime(2030, 1, 1, tzinfo=UTC)
TEAM, BANNED = "slack:team/T1", "slack:usergroup/S1"
BY_TEAM = rule({"groups": [TEAM]})
BY_NAME = rule({"addresses": ["slack:U2"]})
ANYONE = rule({"anyone": True}, channels=["slack"])


def deny(group=BANNED, **filters):
    return rule({"groups": [group]}, effect="Deny", **filters)


def slack(**spec):
    return resources.channel("slack", provider="slack", pairing={"addresses": ["slack:U1"]}, **spec)


def rule_set(channel, *rules):
    return policy_set([policy(*rules)], channels=[channel], agents=[resources.agent()])


def refusal(rules, groups, *, address="slack:U2", channel=None, **fields):
    channel = channel or slack()
    judge = Authorizer(
        channel, rule_set(channel, *rules), AccessFacts(memberships={address: groups})
    )
    asker = Requester(addresses=[address], chat="U", conversation_type="Direct", **fields)
    return judge.check_turn(asker)


@pytest.mark.parametrize(
    ("rules", "groups", "expected"),
    [
        ([BY_TEAM], {TEAM: True}, None),
        ([BY_TEAM], {TEAM: False}, Refusal.NOT_ALLOWED),
        ([BY_TEAM], {}, Refusal.AWAITING_GROUP),
        ([BY_TEAM], {TEAM: None}, Refusal.AWAITING_GROUP),
        ([BY_TEAM, BY_NAME], {}, None),
        ([BY_TEAM, ANYONE], {}, None),
        ([BY_NAME, deny()], {BANNED: True}, Refusal.DENIED),
        ([BY_NAME, deny()], {BANNED: False}, None),
        ([BY_NAME, deny()], {}, Refusal.AWAITING_GROUP),
        ([BY_TEAM, deny()], {TEAM: True, BANNED: None}, Refusal.AWAITING_GROUP),
        ([BY_NAME, deny(chats=["C9"])], {}, None),
        ([BY_NAME, deny("discord:role/7")], {}, None),
        ([rule({"groups": ["discord:role/7"]})], {"discord:role/7": True}, Refusal.NOT_ALLOWED),
        ([BY_TEAM, deny("slack:usergroup/@banned")], {TEAM: True}, Refusal.UNRESOLVED),
        ([ANYONE, deny("slak:usergroup/S1")], {}, Refusal.UNRESOLVED),
        ([BY_NAME, deny("slack:usergroup/@banned")], {}, None),
        ([BY_TEAM, rule({"contacts": ["gone"]}, effect="Deny")], {TEAM: True}, Refusal.UNRESOLVED),
        ([ANYONE, deny(channels=["slak"])], {}, Refusal.AWAITING_GROUP),
        ([ANYONE, deny(channels=["slak"])], {BANNED: True}, Refusal.UNRESOLVED),
        ([ANYONE, deny(channels=["slak"])], {BANNED: False}, None),
    ],
)
def test_an_unknown_group_neither_allows_nor_lets_anyone_past_a_deny(rules, groups, expected):
    assert refusal(rules, groups) is expected


def test_the_owner_needs_a_lookup_only_for_a_deny():
    assert refusal([BY_TEAM], {}, address="slack:U1") is None
    assert refusal([deny()], {}, address="slack:U1") is Refusal.AWAITING_GROUP


@pytest.mark.parametrize("flag", ["bot", "unverified"])
def test_a_group_allows_no_bot_and_no_unverified_sender(flag):
    assert refusal([BY_TEAM], {TEAM: True}, **{flag: True}) is Refusal.NOT_ALLOWED


@pytest.mark.parametrize(
    ("groups", "route", "expected"),
    [
        ({}, "", Refusal.AWAITING_GROUP),
        ({}, "staff", Refusal.AWAITING_GROUP),
        ({TEAM: True}, "staff", None),
        ({TEAM: False}, "staff", Refusal.REROUTED),
        ({TEAM: False}, "", None),
    ],
)
def test_work_waits_while_its_route_depends_on_an_unknown_group(groups, route, expected):
    staff = {"name": "staff", "match": {"from": {"groups": [TEAM]}}, "agentRef": {"name": "sre"}}
    assert refusal([ANYONE], groups, channel=slack(routes=[staff]), route=route) is expected


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (" Slack: Team/T1\N{ZERO WIDTH SPACE} ", TEAM),
        (
            "teams:Tenant/ABCDEF00-0000-4000-8000-000000000000",
            "teams:tenant/abcdef00-0000-4000-8000-000000000000",
        ),
    ],
)
def test_a_group_is_read_as_people_paste_it(written, meant):
    assert Subjects(groups=[written]).groups == (meant,)


@pytest.mark.parametrize(
    ("group", "cure"),
    [
        ("slack:usergroup/@oncall", "slack:usergroup/S012AB3CD"),
        ("slack:team/S1", "slack:team/T012AB3CD"),
        ("slack:channel/C1", "slack:team/T012AB3CD or slack:usergroup/"),
        ("slack:T1", "slack:team/"),
        ("discord:role/Admins", "never a name"),
        ("teams:tenant/contoso.com", "teams:tenant/0c1d"),
        ("telegram:group/5", "only these platforms have groups: discord, slack, teams"),
        ("zulip:role/admin", "only these platforms have groups"),
    ],
)
def test_an_impossible_group_is_a_fault_with_its_cure(group, cure):
    fault = policy_fault(policy(deny(group)), channels=[slack()], agents=[], contacts=[])
    assert fault.reason == "InvalidGroup"
    assert cure in fault.message
    assert "`anyone` and `groups` admit nobody" in fault.message


def named(channel, *rules, approvers=()):
    return NamedGroups.of(channel, rule_set(channel, *rules), approvers)


def test_an_adapter_is_asked_only_about_its_own_channels_sound_groups():
    rules = (
        rule({"groups": [TEAM, "discord:guild/7", "slack:team/acme"]}),
        rule({"groups": ["slack:team/T2"]}, providers=["discord"]),
    )
    found = named(slack(), *rules, approvers=[Subjects(groups=[BANNED, "slack:usergroup/leads"])])
    assert (found.to_look_up, list(found.faults)) == ((TEAM, BANNED), ["slack:usergroup/leads"])


def test_past_the_limit_the_groups_of_a_deny_are_still_looked_up():
    many = rule({"groups": [f"slack:usergroup/SX{number}" for number in range(100)]})
    found = named(slack(), many, deny())
    assert BANNED in found.to_look_up
    assert list(found.faults) == ["slack:usergroup/SX99"]


@pytest.mark.parametrize("able", [True, False])
def test_a_custom_adapter_is_asked_only_if_it_declares_the_ability(able):
    custom = {"image": "zulip", "platform": "zulip", "abilities": {"memberships": able}}
    channel = resources.channel("zulip", provider="custom", custom=custom)
    found = named(channel, rule({"groups": ["zulip:role/admin", TEAM]}))
    assert (found.to_look_up, bool(found.faults)) == (("zulip:role/admin",) * able, not able)


def test_only_recent_answers_about_the_adapters_own_platform_count():
    def said(address, seconds_ago=0):
        checked_at = NOW - timedelta(seconds=seconds_ago)
        groups = {TEAM: True, "discord:guild/7": True}
        return Membership(address=address, groups=groups, checked_at=checked_at)

    found = named(slack(), rule({"groups": [TEAM, "discord:guild/7"]}))
    reported = [said("slack:U2"), said("discord:2"), said("slack:U3", seconds_ago=240)]
    (attested,) = found.attested(reported, NOW, timedelta(seconds=240))
    assert (attested.address, attested.groups) == ("slack:U2", {TEAM: True})
