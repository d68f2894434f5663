"""The Schedule resource."""

import asyncio
from datetime import UTC, datetime
from functools import partial

import pytest

from switchboard.domain.channel.readiness import ready_condition
from switchboard.domain.channel.substitutes import read_resource
from switchboard.resources.schedule import Schedule
from tests.support import resources
from tests.support.line import STRANGER, UNPAIRED, shows
from tests.support.waiting import eventually

TO_OWNER = {"channelRef": {"name": "telegram"}}
LONG_AGO = "20 years"
GUEST = f"telegram:{STRANGER.id}"
GUESTS = resources.policy({"from": {"addresses": [GUEST]}})


async def status(rig, reason="Ready", **fields):
    """Waits until the Schedule shows the reason, and until each field passes its check."""

    def shown():
        (schedule,) = rig.cluster.catalog.schedules
        ready = ready_condition(schedule.status)
        assert ready
        assert (ready.reason, ready.observed_generation) == (reason, schedule.metadata.generation)
        assert all(check(getattr(schedule.status, name)) for name, check in fields.items())
        return schedule.status

    return await eventually(shown)


async def pass_times(rig, secretary):
    await secretary.come_due(LONG_AGO)
    handled = "SELECT handled_until > now() - interval '1 day' FROM schedule_progress"
    await eventually(partial(rig.database.value, handled))
    await eventually(rig.database.drained)


async def test_two_replicas_start_one_turn_for_the_times_of_a_downtime(rig, line, secretary):
    rig.apply(resources.schedule(timeZone="Asia/Tokyo", **TO_OWNER))
    first = await status(rig)
    assert (first.last_schedule_time, f"{first.next_schedule_time:%m-%d %H}") == (None, "02-28 23")
    await rig.replicas[0].kill()
    await secretary.come_due(LONG_AGO)
    await asyncio.gather(rig.replica(), rig.replica())
    await shows(line.alice, "due: Good morning.")
    later = await status(rig, last_schedule_time=bool)
    assert later.next_schedule_time == first.next_schedule_time
    await line.drained()
    for count in range(2, 6):
        await pass_times(rig, secretary)
        assert len(secretary.scheduled) == count
    turn = secretary.scheduled[0]
    assert (turn["sender"]["address"], turn["tools"]["deny"]) == ("schedule:briefing", [])
    assert turn["schedule"]["dueAt"].endswith("-02-29T08:00:00+09:00")
    assert turn["timeZone"] == turn["schedule"]["timeZone"] == "Asia/Tokyo"
    assert rig.replicas[1].metric("schedule_ready", schedule="briefing") == 1


async def test_without_a_channel_the_reply_goes_to_the_built_in_chat(rig, secretary):
    rig.apply(resources.schedule())
    await status(rig)
    await pass_times(rig, secretary)
    (turn,) = secretary.scheduled
    said = await rig.client().items(f"/conversations/{turn['conversation']}/messages")
    assert turn["session"] == "dashboard"
    assert "due: Good morning." in [each["text"] for each in said]


async def test_times_that_pass_while_it_is_suspended_or_deleted_are_not_made_up(rig, secretary):
    rig.apply(resources.schedule(suspend=True))
    assert (await status(rig)).next_schedule_time is None
    await secretary.come_due(LONG_AGO)
    resumed = rig.apply(resources.schedule(generation=2))
    assert (await status(rig)).next_schedule_time > datetime.now(UTC)
    rig.delete(resumed)
    await eventually(partial(rig.database.value, "SELECT count(*) = 0 FROM schedule_progress"))
    assert await rig.database.value("SELECT count(*) FROM messages") == 0


async def test_each_fault_is_listed_with_its_cure(rig, line, connect):
    rig.apply(resources.agent("other"))
    await connect("unpaired", **UNPAIRED)
    rig.apply(resources.channel("off", enabled=False))
    rig.apply(resources.channel("ownerless", pairing={"required": False}))
    broken = {
        "InvalidSchedule": {"schedule": "at 8"},
        "UnknownTimeZone": {"timeZone": "Berlin"},
        "AgentMissing": {"agentRef": {"name": "absent"}},
        "ChannelMissing": {"channelRef": {"name": "absent"}},
        "ChannelMismatch": {"agentRef": {"name": "other"}, **TO_OWNER},
        "ChannelDisabled": {"channelRef": {"name": "off"}},
        "AwaitingPairing": {"channelRef": {"name": "unpaired"}},
        "OwnerMissing": {"channelRef": {"name": "ownerless"}},
        "SessionUnknown": {"channelRef": {"name": "telegram", "session": GUEST}},
    }
    for reason, spec in broken.items():
        rig.apply(resources.schedule(reason.lower(), **spec))
    rig.apply(read_resource(Schedule, {"metadata": {"name": "invalidspec"}, "spec": {"text": 1}}))

    async def listed():
        faults = [it for it in await rig.client().items("/faults") if it["kind"] == "Schedule"]
        expected = {reason.lower(): reason for reason in (*broken, "InvalidSpec")}
        assert {it["name"]: it["reason"] for it in faults} == expected
        return faults

    assert all("; " in each["message"] for each in await eventually(listed))


async def test_a_guests_chat_gets_a_guests_tools_and_nothing_after_revocation(rig, line, secretary):
    rig.apply(GUESTS)
    line.stranger.write("hello")
    await line.settled()
    rig.apply(resources.schedule(channelRef={"name": "telegram", "session": GUEST}))
    await status(rig)
    await pass_times(rig, secretary)
    assert line.stranger.texts == ["re: hello", "due: Good morning."]
    (turn,) = secretary.scheduled
    assert ("telegram_send" in turn["tools"]["deny"], turn["sender"]["self"]) == (True, False)
    rig.delete(GUESTS)
    await status(rig, "RecipientRefused")
    await secretary.come_due(LONG_AGO)
    await status(rig, "RecipientRefused", next_schedule_time=lambda it: it < datetime.now(UTC))
    assert len(secretary.scheduled) == 1


@pytest.mark.parametrize("spec", [TO_OWNER, {}], ids=["direct", "built-in"])
async def test_an_approval_reaches_the_owner_and_holds_up_only_its_own_schedule(
    rig, line, secretary, spec
):
    async def ask_first(request):
        prompt = {"id": "go", "kind": "approval", "text": "Deploy?"}
        return {"text": "deployed"} if request["answers"] else {"prompts": [prompt]}

    secretary.on_due = ask_first
    rig.apply(resources.schedule(**spec))
    await status(rig)
    for _ in range(3):
        await pass_times(rig, secretary)
    (prompt,) = line.alice.sent
    line.alice.write("hello")
    await eventually(lambda: "re: hello" in line.alice.texts)
    line.alice.press(prompt, "Approve")
    await line.settled()
    assert [len(turn["answers"]) for turn in secretary.scheduled] == [0, 1]
