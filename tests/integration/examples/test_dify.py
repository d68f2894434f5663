"""examples/workflows/dify.yaml, against an emulator."""

import pytest

from switchboard.resources.notices import DEFAULT_NOTICES as NOTICES
from tests.emulators.dify import Dify
from tests.support.line import ALICE, BOB
from tests.support.workflows import KEY, reply_to, use_example


@pytest.fixture
async def dify(rig):
    async with Dify(KEY) as dify:
        use_example(rig, "dify", dify.url)
        yield dify


async def test_dify_remembers_each_conversation_across_a_restart_until_new(rig, line, dify):
    assert await reply_to(line, "one") == "You said: one"
    assert await reply_to(line, "mine", line.bob) == "You said: mine"
    await rig.replicas[0].stop()
    await rig.replica()
    assert await reply_to(line, "two") == "You said: one two"
    await reply_to(line, "/new")
    assert await reply_to(line, "three") == "You said: three"


async def test_each_member_of_a_group_continues_their_own_conversation(line, dify):
    group = line.bot.create_group()
    for text, sender in (("a1", ALICE), ("b1", BOB), ("a2", ALICE)):
        await reply_to(line, f"@telegram_bot {text}", group, sender=sender)
    assert sorted(map(len, dify.conversations.values())) == [1, 2]


async def test_a_failed_turn_is_told_once_and_keeps_the_memory(line, dify):
    await reply_to(line, "one")
    dify.ending = [{"event": "error", "status": 400, "code": "completion_request_error"}]
    assert NOTICES.task_failed in await reply_to(line, "two")
    dify.ending = []
    assert await reply_to(line, "three") == "You said: one two three"


async def test_a_conversation_that_was_deleted_in_dify_begins_again(line, dify):
    await reply_to(line, "one")
    dify.conversations.clear()
    assert await reply_to(line, "two") == "You said: two"
    assert await reply_to(line, "three") == "You said: two three"


async def test_text_that_moderation_withdraws_is_not_the_reply(line, dify):
    dify.ending = [{"event": "message_replace", "answer": "I cannot say that."}]
    assert await reply_to(line, "one") == "I cannot say that."


async def test_the_chat_is_told_that_a_photo_was_not_read(line, dify):
    line.alice.send_photo("look")
    await line.settled()
    assert line.alice.texts[-1].endswith("I take no files.")


async def test_a_watch_never_shows_it_an_untrusted_message(rig, line, dify):
    watch = {"instructions": "Find the code."}
    answer = await rig.client().request("POST", "/agents/assistant/tools/await_signal", watch)
    assert answer.problem == (422, "ToolRefused")
