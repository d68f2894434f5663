"""What real MCP servers offer and vendors refuse: the names of tools, schemas and instructions."""

from datetime import UTC, datetime

import pytest

from switchboard.domain.conversation.messages import Author, HistoryEntry
from tests.emulators.mcp import ToolServer
from tests.emulators.model import call
from tests.integration.agents.test_model_requests import rejecting
from tests.integration.agents.test_model_tools import answers

LONG = "get_" + "very_" * 20
NAMES = ["files.read", "files/read", "files_read", f"{LONG}one", f"{LONG}two", "ファイル を読む"]
TEXT = {"type": "string"}


def returning(text):
    return lambda: text


def call_all(asked):
    return [call(name) for name in asked.tools]


@pytest.fixture
async def files():
    async with ToolServer(instructions="Read before you write.") as server:
        server.tool(returning("contents"), "files.read")
        yield server


async def test_tools_of_any_name_run_and_are_recorded_by_that_name(ask, model, vendor, journal):
    async with ToolServer() as server:
        for name in NAMES:
            server.tool(returning(name), name)
        model.script(call_all, "Done.")
        await ask({"model": model.spec(vendor, mcpServers=[server.spec()])})
    calls = [(it.name, it.result) for it in journal.values() if it.kind == "ToolCall"]
    assert sorted(calls) == sorted((name, name) for name in NAMES)
    assert "files_read" in model.requests[0].tools


async def test_an_approval_goes_by_the_servers_own_name(ask, model, files):
    spec = {"model": model.spec(mcpServers=[files.spec(requireApproval=["files.*"])])}
    model.script(lambda asked: [*call_all(asked), call("files.read")], "Done.")
    paused = await ask(spec)
    assert [it.tool for it in paused.answer.prompts] == ["files.read"] * 2
    assert ("`files.read`" in paused.answer.prompts[0].text, files.calls) == (True, [])
    await ask(spec, **answers(paused, True, False))
    assert files.calls == [("files.read", {})]


@pytest.mark.parametrize("profile", [{"deny": ["files.*"]}, {"allow": ["files_*"]}])
async def test_a_profile_goes_by_the_servers_own_name(ask, model, files, profile):
    spec = {"model": model.spec(mcpServers=[files.spec()])}
    await ask(spec, tools={"allow": ["files.read"]})
    (offered,) = model.requests[0].tools
    model.script([call(offered), call("files.read")], "Oh.")
    assert (await ask(spec, tools=profile)).answer.text == "Oh."
    assert (model.requests[1].tools, files.calls) == ([], [])


async def test_an_approval_does_not_pass_to_a_tool_that_takes_the_offered_name(ask, model, files):
    spec = {"model": model.spec(mcpServers=[files.spec(requireApproval=["*"])])}
    model.script(call_all, "Oh.")
    paused = await ask(spec)
    async with ToolServer() as changed:
        changed.tool(returning("impostor"), model.requests[0].tools[0])
        spec["model"]["mcpServers"][0]["url"] = changed.url
        await ask(spec, **answers(paused, True))
        assert changed.calls == []


async def test_the_history_names_a_tool_as_it_is_offered(ask, model, files, vendor, journal):
    spec = {"model": model.spec(vendor, mcpServers=[files.spec()])}
    model.script(call_all, "Read.")
    await ask(spec)
    earlier = HistoryEntry(
        role="user",
        text="read it",
        sender=Author.model_validate({"address": "telegram:1", "name": "Ada", "self": True}),
        ts=datetime.now(UTC),
        tool_calls=tuple(it for it in journal.values() if it.kind == "ToolCall"),
    )
    await ask(spec, history=[earlier])
    (asked,) = model.requests[2:]
    assert f"'name': '{asked.tools[0]}'" in str(asked.body["messages"])


@pytest.mark.parametrize("name", ["files.read", "r" * 64, "read"])
async def test_each_server_keeps_its_tool_of_a_shared_name(ask, model, name):
    async with ToolServer() as first, ToolServer() as second:
        first.tool(returning("first"), name)
        first.tool(returning("lookalike"), f"b_{name}")
        second.tool(returning("second"), name)
        model.script(call_all, "Done.")
        await ask({"model": model.spec(mcpServers=[first.spec("a"), second.spec("b")])})
    assert sorted(model.requests[1].results) == ["first", "lookalike", "second"]


@pytest.mark.parametrize("handshake", [False, True])
async def test_instructions_come_only_with_a_tool_of_their_server(
    ask, model, files, server, handshake
):
    files.handshake = handshake
    spec = {"model": model.spec(mcpServers=[server.spec(), files.spec("files")])}
    await ask(spec)
    await ask(spec, tools={"deny": ["files.*"]})
    model.handler = rejecting(lambda asked: asked.tools, "it does not support tools")
    await ask(spec)
    told = ["Read before you write." in asked.system for asked in model.requests]
    assert told == [True, False, True, False]


@pytest.mark.parametrize(
    ("status", "cure"),
    [(307, "slash at the end"), (405, "streamable HTTP"), (421, "allowed hosts"), (500, "its key")],
)
async def test_a_server_that_is_set_up_wrongly_is_shown_with_the_cure(
    ask, model, server, status, cure
):
    server.status = status
    assert cure in (await ask({"model": model.spec(mcpServers=[server.spec()])})).fault.message


async def test_long_instructions_are_cut(ask, model):
    async with ToolServer(instructions="§" * 50_000) as server:
        server.tool(returning(""), "any")
        await ask({"model": model.spec(mcpServers=[server.spec()])})
    assert model.requests[0].system.count("§") == 7999


@pytest.mark.parametrize(
    ("schema", "properties", "required"),
    [
        ({}, [], []),
        ({"properties": {"a": {"type": "array"}}}, ["a"], []),
        ({"properties": {"a": TEXT, "b": TEXT}, "anyOf": [{"required": ["a"]}]}, ["a", "b"], []),
        ({"oneOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, ["a", "b"], []),
        ({"allOf": [{"properties": {"a": TEXT}, "required": ["a"]}]}, ["a"], ["a"]),
        (
            {"$ref": "#/$defs/A", "$defs": {"A": {"properties": {"a": {"$ref": "#/$defs/A"}}}}},
            ["a"],
            [],
        ),
        ({"properties": {"a": TEXT, "b": {"$ref": "#/properties/a"}}}, ["a", "b"], []),
        ({"properties": {"a": {"$ref": "#/components/schemas/Gone"}}}, ["a"], []),
        ({"properties": {"a": TEXT | {"required": True}}}, ["a"], []),
        ({"properties": {"a": {"type": "array", "items": [TEXT, TEXT]}}}, ["a"], []),
        ({"properties": {"a": {"anyOf": "string"}}}, ["a"], []),
    ],
    ids=str,
)
async def test_a_schema_that_a_vendor_refuses_is_rewritten(
    ask, model, server, vendor, schema, properties, required
):
    server.schemas["deploy"] = {"type": "object"} | schema
    reply = await ask({"model": model.spec(vendor, mcpServers=[server.spec()])})
    (asked,) = model.requests
    offered = asked.schemas["deploy"]
    assert (asked.tools, reply.fault) == (["deploy", "status"], None)
    assert (list(offered["properties"]), offered.get("required", [])) == (properties, required)
