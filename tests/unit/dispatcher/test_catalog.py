from switchboard.cluster.catalog import Catalog
from tests.support.resources import agent, channel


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
