"""The page of Schedule resources and reminders."""

import re

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support import resources
from tests.support.schedules import Secretary
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="session")


def rows(page, section):
    return page.get_by_role("region", name=section).get_by_role("listitem")


async def test_both_kinds_show_their_runs_and_faults_and_one_reminder_is_cancelled(world, console):
    line, secretary = await world.connect(), Secretary(world.rig, world.agent)

    async def refuse(_request):
        return web.Response(status=400)

    secretary.on_due = refuse
    await secretary.ask(line.alice, text="Water the <b>plants</b>", cron="0 8 1 1 *")
    await secretary.come_due()
    await eventually(lambda: secretary.scheduled)
    await line.settled()
    await secretary.ask(line.alice, text="Call the dentist", inSeconds=600)
    world.rig.apply(resources.schedule(timeZone="Europe/Berlin"))
    world.rig.apply(resources.schedule("lost", channelRef={"name": "absent"}))

    page = await console("schedules")
    briefing, lost = (rows(page, "Schedule resources").nth(it) for it in (0, 1))
    await expect(briefing).to_contain_text(re.compile(r"Good morning.*Berlin.*Feb.*None yet"))
    await expect(lost).to_contain_text("the Channel absent does not exist; create it")
    dentist, plants = (rows(page, "Reminders").nth(it) for it in (0, 1))
    await expect(dentist).to_contain_text(re.compile("Call the dentist.*in 10 minutes.*Alice"))
    await expect(plants).to_contain_text("<b>plants</b>The last run failed: RequestRejected")

    await page.get_by_role("button", name="Cancel Call the dentist").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Call the dentist")
    await page.get_by_role("button", name="Cancel reminder").click()
    await expect(rows(page, "Reminders")).to_have_count(1)
    assert await secretary.listed(line.alice) == ["Water the <b>plants</b>"]

    await world.api.request("PATCH", "/channels/telegram", {"enabled": False})
    await expect(rows(page, "Reminders")).to_contain_text("telegram is disabled; enable it")


async def test_without_the_right_to_read_messages_no_text_and_no_person_shows(world, console):
    line, secretary = await world.connect(), Secretary(world.rig, world.agent)
    await secretary.ask(line.alice, text="Call the dentist", inSeconds=600)
    page = await console("schedules", token=world.token("support"))
    await expect(rows(page, "Reminders")).to_contain_text(re.compile("^Reminder [0-9a-f]{8}"))
    await expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    assert not re.search("dentist|Alice", await page.content())
