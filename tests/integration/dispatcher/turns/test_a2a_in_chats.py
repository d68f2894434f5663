"""What a chat shows of an A2A agent's progress, and of a framework's questions."""

import asyncio

import pytest
from a2a.helpers import get_data_parts, new_text_part

from switchboard.dispatcher.tuning import Timings
from tests.emulators.a2a import A2aAgent, confirmation, echo, pauses
from tests.support import resources
from tests.support.conversing import allow_anyone, holds
from tests.support.line import shows
from tests.support.rig import QUICK_PROGRESS, with_timings
from tests.support.waiting import eventually

pytestmark = pytest.mark.parametrize("streaming", [True, False], ids=["streams", "polled"])


@pytest.fixture
def timings():
    return Timings(remote_task_check=0.02, waiting_task_check=0.02, cleanup=0.2)


@pytest.fixture
async def remote(rig, streaming):
    async with A2aAgent(streaming=streaming) as remote:
        rig.apply(resources.agent(a2a={"url": remote.origin}))
        yield remote


def responses(remote):
    return [each["response"] for each in get_data_parts(remote.requests[1].message.parts)]


@with_timings(QUICK_PROGRESS)
async def test_each_working_status_shows_as_progress_and_not_in_the_reply(line, remote):
    statuses, seen = ("Reading the logs", "Checking the pods"), asyncio.Semaphore(0)

    async def handler(context, task):
        for status in statuses:
            await task.start_work(task.new_agent_message([new_text_part(status)]))
            await seen.acquire()
        await echo(context, task)

    remote.handler = handler
    line.edit(progress="Placeholder")
    line.alice.write("go")
    for status in statuses:
        await shows(line.alice, status)
        seen.release()
    await shows(line.alice, "re: go")


async def test_a_guests_tools_wait_for_the_owner_across_a_restart(rig, line, remote):
    allow_anyone(rig)
    remote.handler = pauses(confirmation("pay", amount=5), confirmation("ship"))
    line.stranger.write("go")
    await line.settled()
    remote.handler = echo
    line.stranger.press(line.stranger.sent[0], "Approve")
    await eventually(lambda: line.stranger.texts[-1] == "Only the owner can approve this.")
    line.stranger.write("hurry up")
    await eventually(lambda: len(line.stranger.texts) == 4)
    await rig.replicas[0].kill()
    await rig.replica()
    pay, _ = line.alice.sent
    assert '"amount": 5' in pay.text
    line.alice.press(pay, "Approve")
    await holds(rig, "prompts WHERE copy_of IS NULL AND state = 'Open'", 1)
    await rig.database.query("UPDATE prompts SET expires_at = now()")
    await eventually(lambda: line.stranger.texts[-1] == "re: hurry up")
    assert responses(remote) == [{"confirmed": True}, {"confirmed": False}]


@pytest.mark.parametrize("last", ["Today", "/cancel"])
async def test_a_task_waits_while_its_open_questions_are_asked(rig, line, remote, last):
    questions = [{"question": "Where?"}, {"question": "When?"}]
    remote.handler = pauses(confirmation("ask_user", questions=questions))
    line.alice.write("go")
    await shows(line.alice, "Where?")
    remote.handler = echo
    line.alice.write("Oslo")
    await shows(line.alice, "Where?", "When?")
    await holds(rig, "remote_tasks WHERE due_at IS NULL", 1)
    line.alice.write(last)
    await holds(rig, "remote_tasks", 0)
    if last == "/cancel":
        assert (len(remote.requests), len(remote.cancelled)) == (1, 1)
    else:
        answers = [{"answer": ["Oslo"]}, {"answer": ["Today"]}]
        assert responses(remote) == [{"confirmed": True, "payload": {"answers": answers}}]
        assert remote.cancelled == []
