"""The rules for a Channel's routes and for the headers of an Agent's servers."""

import pytest
from pydantic import ValidationError

from switchboard.resources.crd import RESOURCES, schema
from tests.support import resources

ROUTE = {"name": "ops", "match": {"chats": ["1"]}, "agentRef": {"name": "sre"}}
SECRET = {"secretKeyRef": {"name": "key", "key": "token"}}


@pytest.mark.parametrize(
    ("spec", "cure"),
    [
        ({"routes": [ROUTE, ROUTE]}, "rename or remove one"),
        ({"routes": [ROUTE | {"match": {}}]}, "set chats, conversationTypes or from"),
        ({"provider": "discord", "routes": [ROUTE | {"groups": "Always"}]}, "Always needs"),
    ],
)
def test_a_route_that_cannot_work_is_refused(spec, cure):
    with pytest.raises(ValidationError, match=cure):
        resources.channel(**spec)


def test_a_route_inherits_from_the_channel_and_never_from_another_route():
    routes = [ROUTE | {"space": "ops", "groups": "Ignore"}, ROUTE | {"name": "plain"}]
    plain = resources.channel(routes=routes, space="home").through("ops").through("plain")
    assert (plain.scope, plain.spec.groups) == (("home", "plain"), "Mention")
    assert plain.through("gone") is None


@pytest.mark.parametrize(
    ("headers", "cure"),
    [
        ([{"name": "A"}], "exactly one"),
        ([{"name": "A", "value": "1", **SECRET}], "exactly one"),
        ([{"name": "HOST", "value": "elsewhere"}], "sets this header itself"),
        ([{"name": "A", "value": "1\r\nB: 2"}], "pattern"),
        ([{"name": "A", "value": "1"}, {"name": "a", **SECRET}], "same name"),
    ],
)
def test_a_header_that_cannot_be_sent_is_refused(headers, cure):
    with pytest.raises(ValidationError, match=cure):
        resources.agent(http={"url": "http://agent", "headers": headers})


def arrays_in(node):
    children = [*node.get("properties", {}).values(), *filter(None, [node.get("items")])]
    yield from [node] if node.get("type") == "array" else ()
    for child in children:
        yield from arrays_in(child)


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda it: it.kind)
def test_each_limit_on_a_list_reaches_the_api_server(resource):
    """Pydantic writes `maxLength` for a limit that follows a validator, which arrays ignore."""
    assert [it for it in arrays_in(schema(resource)) if "maxLength" in it] == []
