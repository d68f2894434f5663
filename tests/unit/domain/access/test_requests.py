import pytest
from pydantic import ValidationError

from switchboard.domain.access import requests
from switchboard.domain.access.authorizer import AccessFacts, Authorizer, Requester
from switchboard.domain.access.policy import PolicySet
from tests.support.resources import channel, policy

SENDER = {"addresses": ("slack:U0EVE",), "chat": "U0EVE", "conversation_type": "Direct"}
BANNED = "slack:usergroup/S0BANNED"


def may_ask(*rules, groups=None, **sender):
    asking = channel(provider="slack", strangers="Ask", pairing={"required": False})
    policies = PolicySet([policy(*rules)], [], channels=[asking], agents=[])
    facts = AccessFacts(memberships={"slack:U0EVE": groups or {}})
    return requests.may_ask(Authorizer(asking, policies, facts), Requester(**SENDER | sender))


@pytest.mark.parametrize(
    "sender", [{"bot": True}, {"unverified": True}, {"conversation_type": "Group"}]
)
def test_nobody_asks_whom_a_grant_would_not_admit(sender):
    assert may_ask()
    assert not may_ask(**sender)


@pytest.mark.parametrize(("is_in", "asks"), [(True, False), (None, False), (False, True)])
def test_only_someone_known_to_be_outside_a_denied_group_asks(is_in, asks):
    assert may_ask({"effect": "Deny", "from": {"groups": [BANNED]}}, groups={BANNED: is_in}) is asks


@pytest.mark.parametrize("ability", ["forgeableSenders", "machines"])
def test_a_custom_adapter_whose_senders_prove_nothing_cannot_ask(ability):
    custom = {"image": "example/adapter", "abilities": {ability: True}}
    with pytest.raises(ValidationError, match="use an AccessPolicy"):
        channel(provider="custom", custom=custom, strangers="Ask")
