from types import SimpleNamespace

import pytest

from switchboard.domain.access.authorizer import AccessFacts, Refusal, Requester
from switchboard.domain.channel.substitutes import read_resource
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.access_policy import AccessPolicy
from switchboard.resources.contact import Contact
from tests.support.resources import agent, channel, policy


def test_an_agents_channels_follow_every_change():
    catalog = Catalog()

    def names():
        return [each.key.name for each in catalog.channels_of(agent().key)]

    catalog.channels.replace([channel("b"), channel("c", namespace="other")])
    assert names() == ["b"]
    catalog.channels.put(channel("a"))
    assert names() == ["a", "b"]
    catalog.channels.put(channel("b", agentRef={"name": "another"}))
    assert names() == ["a"]
    catalog.channels.drop(channel("a").key)
    assert names() == []


@pytest.mark.parametrize("kind", [AccessPolicy, Contact])
def test_an_unreadable_policy_or_contact_closes_anyone_and_nothing_else(kind):
    catalog, home = Catalog(), channel(pairing={"addresses": ["telegram:1"]})
    catalog.channels.put(home)
    senders = {"anyone": True, "addresses": ["telegram:2"]}
    catalog.policies.put(policy({"from": senders, "channels": ["telegram"]}))
    cache = catalog.contacts if kind is Contact else catalog.policies

    def refusals():
        authorizer = catalog.authorizer(home.key, AccessFacts())
        people = (
            Requester(addresses=(f"telegram:{it}",), chat=it, conversation_type="Direct")
            for it in "123"
        )
        return list(map(authorizer.check_turn, people))

    cache.put(read_resource(kind, {"metadata": {"name": "broken", "namespace": "other"}}))
    assert refusals() == [None, None, None]
    cache.put(broken := read_resource(kind, {"metadata": {"name": "broken"}}))
    assert refusals() == [None, None, Refusal.UNRESOLVED]
    cache.drop(broken.key)
    assert refusals() == [None, None, None]


@pytest.mark.parametrize("chat_agent", [None, "assistant"])
def test_an_unreadable_agent_gets_no_turn(chat_agent):
    catalog = Catalog()
    turn = SimpleNamespace(channel=channel().key, chat_agent=chat_agent, route="", task="reply")
    catalog.channels.put(channel())
    catalog.agents.put(agent())
    assert catalog.binding(turn).agent == agent()
    catalog.agents.put(agent().with_problem("spec: is wrong"))
    assert catalog.binding(turn) is None
