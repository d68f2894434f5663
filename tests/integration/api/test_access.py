"""Walks the table of routes, so that a new route is held to all of this too."""

import re

import pytest
from aiohttp import web

from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard.server.api.routes import ROUTES as EVERY_ROUTE
from tests.support import resources
from tests.support.api import Client
from tests.support.conversing import holds
from tests.support.turn_records import give_up
from tests.support.waiting import eventually

# Deleting the Channel comes last, since the others need it.
ROUTES = sorted(
    (it for it in EVERY_ROUTE if it.resource),
    key=lambda it: it.handler.__name__ == "delete_channel",
)
SECRET = "only for this namespace"
BODIES = {
    "call_tool": {"text": "hello"},
    "start_turn": {"text": "hello"},
    "write_in_chat": {"text": "hello"},
    "send_as_operator": {"text": "hello"},
    "answer_prompt": {"value": True},
    "decide_access_request": {"allow": True},
    "serve_mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
}
QUERIES = {"search_messages": {"q": SECRET}}
AN_AGENTS_OWN = {
    *("list_tools", "call_tool", "serve_mcp", "get_delivery", "start_turn", "answer_turn"),
    *("list_watches", "get_watch", "cancel_watch"),
}


@pytest.fixture
async def ids(line, agent, api, own):
    """One of everything that a path can name, in the namespace "default"."""

    async def ask(request):
        if request["text"] == "later":
            return web.Response(status=202)
        return {"prompts": [{"id": "go", "kind": "approval", "text": SECRET}]}

    failed = await give_up(line, agent, SECRET, chat=line.bob)
    agent.handler = ask
    line.alice.send_photo(SECRET)
    [prompt] = await eventually(lambda: api.items("/prompts"))
    line.bob.block()
    send = {"text": SECRET, "session": f"telegram:{line.bob.id}"}
    sent = await api.post("/agents/assistant/tools/telegram_send", send)
    [letter] = await eventually(lambda: api.items("/deadletters"))
    reminder = await api.post(
        "/agents/assistant/tools/schedule", {"text": SECRET, "inSeconds": 600}
    )
    watch = await api.post("/agents/assistant/tools/await_signal", {"instructions": SECRET})
    await line.settled()
    later = await api.post("/agents/assistant/turns", {"text": "later", "space": "jobs"})
    await holds(line.rig, "turn_steps WHERE kind = 'LateAnswer'", 1)
    await line.rig.database.query(
        "INSERT INTO access_requests (channel_id, account, addresses, name)"
        " SELECT id, account, $1, 'Alice' FROM channels WHERE name = 'telegram'",
        [f"telegram:{line.alice.id}"],
    )
    return {
        "agent": "assistant",
        "tool": "telegram_send",
        "message": sent["id"],
        "watch": watch["id"],
        "reminder": reminder["id"],
        "conversation": prompt["conversation"],
        "prompt": prompt["id"],
        "letter": letter["id"],
        "turnId": failed,
        "requestId": agent.requests[-1]["id"],
        "messageId": later["id"],
        "file": await line.rig.database.value("SELECT id FROM attachments"),
        "channel": "telegram",
        "address": f"telegram:{line.alice.id}",
    }


async def walk(client, ids, routes=ROUTES):
    return {
        (name := route.handler.__name__): await client.request(
            route.method, route.path.format(**ids), BODIES.get(name), params=QUERIES.get(name)
        )
        for route in routes
    }


async def test_a_caller_without_the_right_is_refused_everywhere_and_changes_nothing(rig, ids, api):
    rig.apply(resources.agent(namespace="other", echo={}, serviceAccountName="brain"))
    rig.apply(resources.agent("second", echo={}, serviceAccountName="second"))
    before = await rig.database.dump()
    refusals = {
        Client(api.origin, "unknown"): (401, "Unauthenticated"),
        Client(api.origin, ""): (401, "Unauthenticated"),
        rig.client("eve", rights=[("other", None, None)]): (403, "Forbidden"),
        rig.client("viewer", rights=[("default", None, "contacts")]): (403, "Forbidden"),
        rig.client("system:serviceaccount:other:brain", rights=[]): (403, "Forbidden"),
        rig.client("system:serviceaccount:default:second", rights=[]): (403, "Forbidden"),
    }
    for client, refusal in refusals.items():
        assert {answer.problem for answer in (await walk(client, ids)).values()} == {refusal}
    assert await rig.database.dump() == before


async def test_ids_of_one_namespace_lead_nowhere_in_another(rig, ids):
    rig.apply(resources.agent(namespace="other"))
    before = await rig.database.dump()
    # These two name nothing of the first namespace: they write to the other's own Agent.
    routes = [it for it in ROUTES if it.handler.__name__ not in ("start_turn", "write_in_chat")]
    answers = await walk(rig.client("eve", namespace="other"), ids, routes)
    for route in routes:
        answer = answers[route.handler.__name__]
        if set(re.findall(r"{(\w+)}", route.path)) - {"agent", "address"}:
            assert answer.problem == (404, "NotFound"), route
        elif route.verb == "list" and route.resource not in ("tools", "agents"):
            assert answer.body["items"] == [], route
        else:
            assert answer.status == 200, route
            assert "telegram" not in str(answer.body).replace(ids["address"], "")
    assert answers["export_address"].body["messages"] == []
    assert answers["erase_address"].body == {"messages": 0}
    assert await rig.database.dump() == before


async def test_each_route_needs_just_the_right_that_it_declares(rig, ids):
    for route in ROUTES:
        client = rig.client(rights=[("default", route.verb, route.resource)])
        [answer] = (await walk(client, ids, [route])).values()
        # Archiving, which comes earlier, has cancelled the prompt. The Channel lists the address.
        conflict = route.handler.__name__ in ("answer_prompt", "unpair")
        # Their replays, which also come earlier, have left nothing to dismiss.
        gone = route.handler.__name__ in ("dismiss_dead_letter", "dismiss_failed_turn")
        assert answer.status == (409 if conflict else 404 if gone else route.status), answer.body


async def test_the_right_to_view_channels_shows_no_code_and_no_text(rig, ids):
    rights = [("default", verb, "channels") for verb in ("get", "list")]
    answers = await walk(rig.client(rights=rights), ids)
    allowed = {name: answer.body for name, answer in answers.items() if answer.status != 403}
    assert allowed.keys() == {"list_channels", "get_channel"}
    assert ids["address"] not in str(allowed)


async def test_an_agent_acts_as_itself_but_reads_no_transcript_and_answers_no_prompt(own, ids):
    answers = await walk(own, ids)
    assert {name for name, answer in answers.items() if answer.status < 300} == AN_AGENTS_OWN
    assert {answers[name].status for name in answers.keys() - AN_AGENTS_OWN} == {403}


async def test_one_agents_sends_and_watches_are_not_anothers(rig, ids, api):
    rig.apply(resources.agent("second"))
    routes = [it for it in ROUTES if re.search("{(tool|message|watch)}", it.path)]
    answers = await walk(api, ids | {"agent": "second"}, routes)
    assert [answer.problem for answer in answers.values()] == [(404, "NotFound")] * 4
    assert await api.items("/agents/second/watches") == []


async def test_an_odd_id_in_any_place_of_any_path_is_the_callers_fault(api, ids):
    for route in ROUTES:
        for place in re.findall(r"{(\w+)}", route.path):
            for odd in ("%00", "a:%00", "9" * 400, str(2**63), "-1", "%ff%fe"):
                [answer] = (await walk(api, ids | {place: odd}, [route])).values()
                assert answer.problem[0] in (400, 404), (route, odd)


async def test_nobody_gets_in_while_rights_cannot_be_checked(rig, api):
    async def fail(*_):
        raise ClusterUnavailable("timed out")

    rig.access.allows = fail
    assert (await api.request("GET", "/conversations")).problem == (503, "Unavailable")
