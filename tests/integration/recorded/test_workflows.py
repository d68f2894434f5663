"""examples/workflows/, against what n8n and Flowise sent in tests/interop/."""

import pytest

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.support.recordings import recorded
from tests.support.workflows import reply_to, use_example


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("n8n/first-item", 're: say "hi" from telegram:4242'),
        ("n8n/all-items", 're: say "hi" from telegram:4242'),
        ("n8n/started", NOTICES.invalid_answer),
        ("n8n/workflow-error", NOTICES.task_failed),
        ("n8n/wrong-key", NOTICES.key_rejected),
        ("flowise/stream", 're: say "hi" twice'),
        ("flowise/stream-with-error", NOTICES.task_failed),
    ],
    ids=lambda it: it if "/" in it else "",
)
async def test_the_chat_gets_the_reply_or_the_cause_after_one_request(rig, line, agent, name, told):
    async def replay(_request):
        return recorded(name).response()

    agent.handler = replay
    use_example(rig, name.partition("/")[0], agent.url)
    reply = await reply_to(line, "hello")
    assert reply == told or (reply.startswith(NOTICES.failed) and told.replace("`", "") in reply)
    assert len(agent.requests) == 1
