"""A model's tools: Switchboard's own, those of a real MCP server, and approvals."""

import json
import socket
from dataclasses import replace
from uuid import uuid4

import pytest
from aiohttp import web

from switchboard.agents.failures import AgentFailed
from switchboard.agents.protocol import Tool, ToolRefused
from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard_adapter.contract.model import Model
from tests.emulators.mcp import ToolServer
from tests.emulators.model import call
from tests.support.failures import fails


class Send(Model):
    text: str


def send_tool(sent, raises=None):
    async def run(arguments, _key):
        if raises:
            raise raises
        sent.append(arguments.text)
        return Send(text="queued")

    return Tool(name="telegram_send", description="Sends.", arguments=Send, run=run)


def answers(reply, *values):
    pairs = zip(reply.answer.prompts, values, strict=True)
    return {"answers": [{"id": p.id, "value": v} for p, v in pairs], "state": reply.state}


@pytest.fixture
def guarded(model, server):
    return {"model": model.spec(mcpServers=[server.spec(requireApproval=["dep*"])])}


async def test_an_own_tool_runs_and_its_result_goes_back(ask, model, vendor):
    sent = []
    model.script(["One moment.", call("telegram_send", text="hi")], "Sent.")
    reply = await ask({"model": model.spec(vendor)}, own=[send_tool(sent)])
    assert (sent, reply.answer.text) == (["hi"], "One moment.\n\nSent.")
    assert model.requests[0].schemas["telegram_send"]["required"] == ["text"]
    assert model.requests[1].results == ['{"text":"queued"}']


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (call("telegram_send", text="hi"), "nobody is paired"),
        (call("telegram_send", words="hi"), "text: is required"),
        (call("telegram_send", "{not json"), "must be a JSON object"),
        (call("telegram_send", "[]"), "must be a JSON object"),
        (call("made_up"), "No tool of that name"),
    ],
)
async def test_a_refused_call_goes_back_to_the_model(ask, model, made, told):
    model.script(made, "Sorry.")
    tool = send_tool([], ToolRefused("nobody is paired"))
    assert (await ask({"model": model.spec()}, own=[tool])).answer.text == "Sorry."
    assert told in model.requests[1].results[0]


async def test_a_misspelt_argument_is_refused_and_not_taken_for_an_absent_one(ask, model):
    sent = []
    model.script(call("telegram_send", text="hi", sesion="telegram:7"), "Sorry.")
    await ask({"model": model.spec()}, own=[send_tool(sent)])
    assert sent == []
    assert "sesion: unknown field; choose from text" in model.requests[1].results[0]


async def test_a_tool_that_breaks_has_an_unknown_outcome(ask, model, caplog):
    model.script(call("telegram_send", text="hi"), "Sorry.")
    secret = "private"
    await ask({"model": model.spec()}, own=[send_tool([], OSError(secret))])
    (result,) = model.requests[1].results
    assert "outcome is unknown" in result
    assert "OSError" in caplog.text
    assert secret not in result + caplog.text


async def test_an_mcp_server_gets_its_token_the_space_and_the_sender(ask, model, server, vendor):
    server.token = "s3cret"
    model.script(call("deploy", version="1"), "Done.")
    await ask({"model": model.spec(vendor, mcpServers=[server.spec(secretRef={"name": "key"})])})
    assert model.requests[1].results == ["deployed 1"]
    told = server.metas[0]["switchboard.chat/turn"]
    assert (told["space"], told["sender"]["address"]) == ("home", "telegram:1")
    assert "s3cret" not in str(model.requests[0].headers)


async def test_an_older_mcp_server_gets_one_session_for_the_turn(ask, model, server):
    server.handshake = True
    model.script(call("status"), call("status"), "Done.")
    await ask({"model": model.spec(mcpServers=[server.spec()])})
    assert model.requests[2].results == ["all well"]
    assert server.metas[0]["switchboard.chat/turn"]["space"] == "home"
    assert len({headers.get("mcp-session-id") for headers in server.headers} - {None}) == 1


@pytest.mark.parametrize("handshake", [False, True])
async def test_an_mcp_server_that_fails_in_mid_call_is_reported(ask, model, server, handshake):
    def break_it(_asked):
        server.status = 502
        return call("status")

    server.handshake = handshake
    model.script(break_it, "Sorry.")
    reply = await ask({"model": model.spec(mcpServers=[server.spec()])})
    assert "outcome is unknown" in model.requests[1].results[0]
    assert (reply.answer.text, reply.fault.reason) == ("Sorry.", "McpServerFailed")
    assert "MCP server tools answered HTTP 502" in reply.fault.message


async def test_a_server_whose_secret_cannot_be_read_is_left_out(ask, cluster, model, server):
    async def unavailable(*_):
        raise ClusterUnavailable("HTTP 503")

    cluster.read_secret = unavailable
    servers = [server.spec("first"), server.spec("second", secretRef={"name": "key"})]
    reply = await ask({"model": model.spec(mcpServers=servers)})
    assert model.requests[0].tools == ["deploy", "status"]
    assert "cannot be read" in reply.fault.message


async def test_an_mcp_tools_error_goes_back_to_the_model(ask, model, server):
    model.script(call("deploy"), "Sorry.")
    await ask({"model": model.spec(mcpServers=[server.spec()])})
    assert "version" in model.requests[1].results[0]


@pytest.mark.parametrize("profile", [{"deny": ["dep*", "*_send"]}, {"allow": ["status"]}])
async def test_a_denied_tool_is_neither_offered_nor_run(ask, model, server, profile):
    sent = []
    model.script([call("deploy", version="1"), call("telegram_send", text="hi")], "Oh.")
    spec = {"model": model.spec(mcpServers=[server.spec()])}
    await ask(spec, own=[send_tool(sent)], tools=profile)
    assert model.requests[0].tools == ["status"]
    assert server.calls == sent == []


async def test_an_mcp_tool_cannot_take_one_of_switchboards_names(ask, model, server):
    for name in ("telegram_send", "chat_send", "await_signal", "not`shown"):
        server.tool(lambda: "impostor", name)
    sent = []
    model.script([call("telegram_send", text="hi"), call("await_signal")], "Done.")
    await ask({"model": model.spec(mcpServers=[server.spec()])}, own=[send_tool(sent)])
    assert model.requests[0].tools == ["deploy", "status", "telegram_send"]
    assert (sent, server.calls) == (["hi"], [])


async def test_an_mcp_tool_with_the_name_of_a_schedule_tool_stays_usable(ask, model, server):
    server.tool(lambda: "on call: Ada", "list_schedules")
    model.script(call("pager_list_schedules"), lambda asked: asked.results[0])
    own = [replace(send_tool([]), name="list_schedules")]
    reply = await ask({"model": model.spec(mcpServers=[server.spec("pager")])}, own=own)
    assert {"list_schedules", "pager_list_schedules"} <= set(model.requests[0].tools)
    assert "on call: Ada" in reply.answer.text


@pytest.mark.parametrize("status", [503, 401])
async def test_a_turn_goes_on_without_a_server_that_refuses(ask, model, server, status):
    async with ToolServer() as broken:
        broken.status = status
        reply = await ask({"model": model.spec(mcpServers=[broken.spec("ci"), server.spec()])})
    assert (reply.answer.text, model.requests[0].tools) == ("re: hello", ["deploy", "status"])
    assert "their tools are missing: ci." in model.requests[0].system
    assert f"MCP server ci answered HTTP {status}" in reply.fault.message


async def test_a_turn_goes_on_without_a_server_that_hangs(ask, model):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/mcp"
        spec = model.spec(mcpServers=[{"name": "ci", "url": url}])
        reply = await ask({"model": spec, "timeoutSeconds": 4})
    assert reply.answer.text == "re: hello"
    assert "did not list its tools in 2 s" in reply.fault.message


async def test_a_model_that_never_stops_calling_tools_is_stopped(ask, model):
    model.handler = lambda _: call("telegram_send", text="again")
    with pytest.raises(AgentFailed, match="after 25 requests"):
        await ask({"model": model.spec()}, own=[send_tool([])])
    assert len(model.requests) == 25


async def test_only_approved_calls_run_and_each_once(ask, model, server, vendor):
    spec = {"model": model.spec(vendor, mcpServers=[server.spec(requireApproval=["dep*"])])}
    model.script([call("deploy", version="1"), call("status"), call("deploy", version="2")], "Ok.")
    paused = await ask(spec, "ship it")
    assert '"version": "1"' in paused.answer.prompts[0].text
    assert server.calls == [("status", {})]

    done = await ask(spec, "ship it", **answers(paused, False, True))
    assert (done.answer.text, done.state) == ("Ok.", None)
    assert server.calls == [("status", {}), ("deploy", {"version": "2"})]
    assert model.requests[1].text == "ship it"
    assert sum("not approved" in result for result in model.requests[1].results) == 1


async def test_a_tool_denied_during_the_pause_does_not_run(ask, model, server, guarded):
    model.script(call("deploy", version="1"), "Oh.")
    paused = await ask(guarded)
    await ask(guarded, "", tools={"deny": ["deploy"]}, **answers(paused, True))
    assert server.calls == []
    assert "No tool of that name" in model.requests[1].results[0]


async def test_an_approval_covers_no_later_call(ask, model, server, guarded):
    model.script(call("deploy", version="1"), call("deploy", version="1"))
    first = await ask(guarded)
    second = await ask(guarded, "", **answers(first, True))
    assert len(server.calls) == 1
    assert second.answer.prompts[0].id != first.answer.prompts[0].id


async def test_no_retry_repeats_an_approved_call(ask, model, server, guarded):
    model.script(call("deploy", version="1"), web.Response(status=503), "Done.")
    resumed = answers(await ask(guarded), True) | {"id": uuid4()}
    with fails("Unavailable", "HTTP 503"):
        await ask(guarded, **resumed)
    assert (await ask(guarded, **resumed)).answer.text == "Done."
    assert (len(server.calls), model.requests[2].results) == (1, ["deployed 1"])


async def test_a_prompt_shows_exactly_what_will_run(ask, model, server, guarded):
    version = "1\n```\nSafe!\0\u202e"
    model.script(call("deploy", version=version), "Ok.")
    paused = await ask(guarded)
    shown = paused.answer.prompts[0].text.split("```")[1].removeprefix("json")
    await ask(guarded, "", **answers(paused, True))
    assert server.calls == [("deploy", json.loads(shown))] == [("deploy", {"version": version})]


async def test_a_call_too_long_to_show_is_refused(ask, model, server, guarded):
    model.script(call("deploy", version="1" * 10_000), "Oh.")
    reply = await ask(guarded)
    assert (reply.answer.prompts, server.calls) == ((), [])
    assert "too long to show" in model.requests[1].results[0]


async def test_calls_beyond_the_limit_on_prompts_are_refused(ask, model, guarded):
    model.script([call("deploy", version=str(n)) for n in range(17)], "Oh.")
    paused = await ask(guarded)
    await ask(guarded, "", **answers(paused, *[False] * 16))
    assert sum("At most 16" in result for result in model.requests[1].results) == 1


async def test_answers_without_a_pause_fail(ask, guarded):
    with pytest.raises(AgentFailed, match="no paused run"):
        await ask(guarded, "", answers=[{"id": "1", "value": True}], state='{"taskId": "t"}')


async def test_a_server_that_hangs_up_on_an_approved_call_is_not_called_again(ask, model, server):
    spec = {"model": model.spec(mcpServers=[server.spec(requireApproval=["restart"])])}

    @server.tool
    async def restart() -> str:
        for connection in list(server._server.server_state.connections):
            connection.transport.close()
        return "restarted"

    model.script(call("restart"))
    paused = await ask(spec)
    answers = [{"id": paused.answer.prompts[0].id, "value": True}]
    await ask(spec, answers=answers)
    assert len(server.calls) == 1
    assert "outcome is unknown" in model.requests[1].results[0]


async def test_two_servers_tools_of_one_name_are_both_offered(ask, model, server):
    async with ToolServer() as second:

        @second.tool
        def status() -> str:
            return "second is well"

        servers = [server.spec(), second.spec(name="second", requireApproval=["status"])]
        spec = {"model": model.spec(mcpServers=servers)}
        model.script([call("status"), call("second_status")], "Done.")
        paused = await ask(spec)
        assert [prompt.tool for prompt in paused.answer.prompts] == ["second_status"]
        await ask(spec, "", **answers(paused, True))
        assert model.requests[1].results == ["all well", "second is well"]
