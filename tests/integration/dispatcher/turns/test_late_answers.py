"""An `http` agent answers 202, and posts its answer to the API later."""

from uuid import uuid4

import pytest
from aiohttp import web

from switchboard.dispatcher.tuning import Timings
from tests.emulators.agent import FakeAgent, echo
from tests.support import resources
from tests.support.conversing import DEPLOY, deny, holds
from tests.support.line import ALICE, shows
from tests.support.rig import QUICK_PROGRESS, with_timings
from tests.support.turn_records import latest_turn, record_with, replay
from tests.support.waiting import eventually

WAITING = "turn_steps WHERE kind = 'LateAnswer' AND state = 'Started'"


@pytest.fixture
def timings():
    return Timings(late_answer_progress=0, turn_poll=0.05)


async def accept_jobs(request):
    is_job = request["text"].startswith("job") or request["answers"]
    return web.Response(status=202, text="Accepted") if is_job else await echo(request)


@pytest.fixture(autouse=True)
def use(rig, agent):
    """Applies the Agent, which accepts each message that begins with "job"."""

    def use(http=None, **spec):
        http = {"url": agent.url} | (http or {})
        rig.apply(resources.agent(http=http, serviceAccountName="brain", **spec))

    agent.handler = accept_jobs
    use()
    return use


def as_agent(rig, account="brain", namespace="default"):
    user = f"system:serviceaccount:{namespace}:{account}"
    return rig.client(user, rights=[], namespace=namespace)


async def post(rig, turn, answer, *, name="assistant", **caller):
    path = f"/agents/{name}/turns/{turn}/answer"
    return await as_agent(rig, **caller).request("POST", path, answer)


async def start_job(line, agent, text="job"):
    line.alice.write(text)
    await holds(line.rig, WAITING, 1)
    return agent.requests[-1]["id"]


async def test_the_turn_stays_open_and_later_messages_wait_without_joining_it(
    rig, line, agent, use
):
    use(followUps="Merge", maxConcurrentTurns=1)
    turn = await start_job(line, agent)
    line.alice.write("next")
    line.bob.write("other chat")
    await shows(line.bob, "re: other chat")
    assert line.alice.texts == []
    assert (await post(rig, turn, {"text": "done"})).status == 204
    await shows(line.alice, "done", "re: next")
    assert [it["text"] for it in agent.requests[-1]["history"]] == ["job", "done"]
    assert (await post(rig, turn, {"text": "done"})).problem == (404, "NotFound")


@pytest.mark.parametrize("how", ["stop", "kill"])
@pytest.mark.parametrize(
    "timings", [Timings(late_answer_progress=it) for it in (0, 60)], ids=["left", "held"]
)
async def test_it_stays_open_across_a_restart_and_is_not_sent_again(rig, line, agent, how):
    await rig.replicas[0].stop()
    first = await rig.replica(drain_seconds=0)
    turn = await start_job(line, agent)
    await getattr(first, how)()
    await rig.replica()
    line.bob.write("ping")
    await shows(line.bob, "re: ping")
    assert (await post(rig, turn, {"text": "done"})).status == 204
    await shows(line.alice, "done")
    assert [it["text"] for it in agent.requests] == ["job", "ping"]


@with_timings(QUICK_PROGRESS, late_answer_progress=60)
async def test_progress_shows_meanwhile_and_the_answer_replaces_it(rig, line, agent):
    line.edit(progress="Placeholder")
    turn = await start_job(line, agent)
    await shows(line.alice, "Thinking…")
    await post(rig, turn, {"text": "done"})
    await shows(line.alice, "done")


async def test_an_answer_may_overtake_the_202_and_the_first_one_stands(rig, line, agent):
    statuses = []

    async def hasty(request):
        for text in ("first", "first", "second"):
            statuses.append((await post(rig, request["id"], {"text": text})).status)
        return web.json_response({"status": "queued"}, status=202)

    agent.handler = hasty
    line.alice.write("job")
    await shows(line.alice, "first")
    assert statuses == [204, 204, 409]


async def test_a_202_that_has_a_reply_is_the_answer(line, agent):
    async def at_once(_request):
        return web.json_response({"text": "here"}, status=202)

    agent.handler = at_once
    line.alice.write("job")
    await shows(line.alice, "here")
    await line.settled()


async def test_the_answer_may_have_files_and_prompts_and_the_continuation_may_be_late_too(
    rig, line, agent
):
    first = await start_job(line, agent)
    file = {"name": "plan.txt", "data": "cGxhbg=="}
    await post(rig, first, {"attachments": [file], "prompts": [DEPLOY]})
    await eventually(lambda: line.alice.files and "Deploy?" in "".join(line.alice.texts))
    assert (await post(rig, first, {"text": "again"})).problem == (404, "NotFound")
    line.alice.write("yes")
    await holds(rig, WAITING, 1)
    await post(rig, agent.requests[-1]["id"], {"text": "deployed"})
    await eventually(lambda: line.alice.texts[-1] == "deployed")


async def test_the_chat_is_told_of_a_file_that_the_body_left_out(rig, line, agent, use):
    async def accept(_request):
        return web.Response(status=202)

    agent.handler = accept
    use({"body": {"id": "${id}"}})
    line.alice.send_photo("look")
    await holds(rig, WAITING, 1)
    await post(rig, agent.requests[0]["id"], {"text": "done"})
    await shows(line.alice, "done", "I could not read photo.jpg: I take no files.")


async def test_the_agent_has_the_turns_tools_while_it_waits(rig, line, agent):
    turn = await start_job(line, agent)
    send = {"text": "half way", "session": f"telegram:{ALICE.id}"}
    path = "/agents/assistant/tools/telegram_send"
    await as_agent(rig).post(path, send, headers={"Switchboard-Turn": turn})
    await shows(line.alice, "half way")


@pytest.mark.parametrize("kind", ["NoLateAnswer", "TaskFailed"])
async def test_a_missing_or_failed_answer_ends_in_a_notice_and_can_be_replayed(
    rig, line, agent, use, kind
):
    use({"lateAnswerSeconds": 1 if kind == "NoLateAnswer" else 60})
    line.alice.write("job")
    turn = (await eventually(lambda: agent.requests))[0]["id"]
    if kind == "TaskFailed":
        await post(rig, turn, {"failed": True})
    api = rig.client()
    record = await record_with(api, await latest_turn(api), outcome="Failed")
    assert record["failure"]["kind"] == kind
    await eventually(lambda: record["failure"]["explanation"][:20] in "".join(line.alice.texts))
    assert (await post(rig, turn, {"text": "too late"})).problem == (404, "NotFound")

    use()
    await replay(api, record["id"])
    await eventually(lambda: len(agent.requests) == 2)
    await post(rig, turn, {"text": "done"})
    await eventually(lambda: line.alice.texts[-1] == "done")


@pytest.mark.parametrize("how", ["cancel", "revoke"])
async def test_no_answer_is_taken_for_a_turn_that_was_ended(rig, line, agent, how):
    turn = await start_job(line, agent)
    if how == "cancel":
        line.alice.write("/cancel")
    else:
        rig.apply(resources.policy(deny(ALICE)))
    await holds(rig, "turns", 0)
    assert (await post(rig, turn, {"text": "secret"})).problem == (404, "NotFound")
    await line.settled()
    assert "secret" not in line.alice.texts


async def test_only_the_turns_own_agent_can_answer_and_only_with_known_fields(rig, line, agent):
    http = {"url": agent.url}
    rig.apply(resources.agent("second", http=http, serviceAccountName="second"))
    rig.apply(resources.agent(namespace="other", http=http, serviceAccountName="brain"))
    turn, text = await start_job(line, agent), {"text": "forged"}
    assert (await post(rig, turn, text, account="second")).status == 403
    assert (await post(rig, turn, text, account="second", name="second")).status == 404
    assert (await post(rig, turn, text, namespace="other")).status == 404
    assert (await post(rig, uuid4(), text)).status == 404
    assert (await post(rig, turn, {"output": "hi"})).problem == (422, "Invalid")
    await post(rig, turn, {"text": "done"})
    await shows(line.alice, "done")


async def test_an_agent_that_has_lost_the_channel_cannot_answer_and_the_new_one_is_asked(
    rig, line, agent
):
    turn = await start_job(line, agent)
    async with FakeAgent() as successor:
        rig.apply(resources.agent("successor", http={"url": successor.url}))
        line.edit(agentRef={"name": "successor"})
        assert (await post(rig, turn, {"text": "stale"})).status == 404
        await shows(line.alice, "re: job")
