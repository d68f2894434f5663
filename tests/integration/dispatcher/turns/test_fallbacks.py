"""What a chat and an Agent's status show while a model fails or refuses a setting."""

import asyncio

import pytest
from aiohttp import web

from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.readiness import shown_fault
from switchboard.resources.resource import Key
from tests.emulators.model import FakeModel
from tests.support.line import shows
from tests.support.turn_records import use_model
from tests.support.waiting import eventually


@pytest.fixture
def timings():
    return Timings(agent_retries=(0.01,), turn_poll=0.02, unready_agent_check=0.02)


@pytest.fixture
async def fallback():
    async with FakeModel() as fallback:
        fallback.handler = lambda _: "From the fallback."
        yield fallback


async def fault_is(rig, reason):
    def fault():
        status = rig.cluster.catalog.agents.get(Key("default", "assistant")).status
        shown = shown_fault(status)
        assert status.conditions
        assert (shown and shown.reason) == reason
        return status.conditions[0]

    return await eventually(fault)


async def test_the_primary_gets_its_turns_back_without_a_turn_having_to_try_it(
    rig, line, model, fallback
):
    rig.secret("key", token="wrong")
    model.key = "right"
    await use_model(rig, model.spec(secretRef={"name": "key"}, fallbacks=[fallback.spec()]))
    line.alice.write("one")
    await shows(line.alice, "From the fallback.")
    condition = await fault_is(rig, "PrimaryModelFailed")
    assert (condition.status, "put a valid key" in condition.message) == ("True", True)

    model.key = "wrong"
    await fault_is(rig, None)
    line.alice.write("two")
    await shows(line.alice, "From the fallback.", "re: two")
    assert [asked.text for asked in model.requests] == ["Hello", "two"]
    records = await rig.client().items("/turns")
    assert [it["model"] for it in records] == ["openai:scripted", "openai:scripted (fallback 1)"]


async def test_a_check_that_hangs_holds_up_neither_turns_nor_the_status(rig, line, model, fallback):
    model.script(lambda _: asyncio.Event().wait())
    model.key = "right"
    await use_model(rig, model.spec(fallbacks=[fallback.spec()]))
    line.alice.write("one")
    await fault_is(rig, "PrimaryModelFailed")
    model.key = None
    await eventually(lambda: model.requests)
    line.alice.write("two")
    await shows(line.alice, "From the fallback.", "From the fallback.")
    await use_model(rig, fallback.spec())
    await fault_is(rig, None)


async def test_an_agent_answers_although_its_primary_has_no_secret(rig, line, model, fallback):
    await use_model(rig, model.spec(secretRef={"name": "key"}, fallbacks=[fallback.spec()]))
    assert 'Secret "key" is missing' in (await fault_is(rig, "PrimaryModelFailed")).message
    line.alice.write("one")
    await shows(line.alice, "From the fallback.")
    rig.secret("key", token="any")
    await eventually(lambda: model.requests)
    await fault_is(rig, None)


async def test_a_turn_waits_while_every_model_fails(rig, line, model, fallback):
    model.key = "right"
    fallback.handler = lambda _: web.Response(status=503)
    await use_model(rig, model.spec(fallbacks=[fallback.spec()]))
    line.alice.write("one")
    condition = await fault_is(rig, "AllModelsFailed")
    assert condition.status == "False"
    assert all(it in condition.message for it in ("HTTP 401", "fallbacks[0]", "HTTP 503"))
    fallback.handler = lambda _: "Back."
    await shows(line.alice, "Back.")
    await fault_is(rig, "PrimaryModelFailed")


async def test_a_refused_setting_shows_until_it_is_removed(rig, line, model):
    model.refusals["temperature"] = {"message": "temperature is not supported"}
    await use_model(rig, model.spec(settings={"temperature": 0.2}))
    line.alice.write("one")
    condition = await fault_is(rig, "SettingRejected")
    assert "spec.model.settings.temperature" in condition.message
    await use_model(rig, model.spec())
    await fault_is(rig, None)
