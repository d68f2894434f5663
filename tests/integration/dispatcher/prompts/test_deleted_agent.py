"""The prompts and the waiting messages of an Agent that is deleted."""

import pytest

from switchboard.dispatcher.tuning import Timings
from tests.support import resources
from tests.support.line import shows
from tests.support.rig import with_timings
from tests.support.waiting import eventually

QUICK = Timings(absent_agent_check=0.05, deleted_agent_grace=0, missing_agent_grace=0)
DROPPED = "I have dropped your earlier request, because my question about it was not answered."


@pytest.fixture
def timings():
    return QUICK


@pytest.fixture
async def asked(rig, line, agent):
    """Alice has an open prompt."""

    async def handler(request):
        if request["text"] == "deploy" and not request["answers"]:
            return {"prompts": [{"id": "go", "kind": "approval", "text": "Deploy?"}]}
        return {"text": f"re: {request['text'] or 'the answer'}"}

    agent.handler = handler
    line.alice.write("deploy")
    await line.settled()
    [prompt] = await rig.client().items("/prompts")
    return prompt


@pytest.mark.parametrize("seen", [True, False])
async def test_its_prompt_is_cancelled_and_later_messages_wait_for_it(
    rig, line, agent, asked, seen
):
    line.alice.write("and then this")
    await line.taken_in()
    if not seen:
        await rig.replicas[0].stop()
    rig.delete(resources.agent())
    if not seen:
        await rig.replica()
    await eventually(lambda: DROPPED in line.alice.texts)
    assert "Cancelled" in line.alice.texts[0]
    assert await rig.client().items("/prompts") == []
    rig.apply(resources.agent(uid="second", http={"url": agent.url}))
    await eventually(lambda: line.alice.texts[-1] == "re: and then this")


@with_timings(QUICK, deleted_agent_grace=3600)
async def test_an_agent_that_comes_back_in_time_keeps_its_prompt_and_unread_messages(
    rig, line, agent, asked
):
    api = rig.client()
    await api.post("/agents/assistant/tools/chat_send", {"text": "news"})
    rig.delete(resources.agent())
    await rig.replicas[0].dispatcher.absent_agent_cleaner.check()
    answer = f"/prompts/{asked['id']}/answer"
    assert (await api.request("POST", answer, {"value": True})).problem == (409, "Conflict")

    rig.apply(resources.agent(uid="second", http={"url": agent.url}))
    await api.post(answer, {"value": True})
    await line.settled()
    await shows(line.alice, line.alice.texts[0], "re: the answer")
    assert [it["unread"] for it in await api.items("/conversations", channel="chat")] == [1]
