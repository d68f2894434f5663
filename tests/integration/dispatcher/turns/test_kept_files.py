"""The files that a model sees after their turn, and the files that it sends from its tools."""

import asyncio
from base64 import b64encode

import pytest
from aiohttp import web
from mcp import types

from switchboard.dispatcher.turns.file_memory import LARGE_ANSWER_BYTES
from switchboard.domain.conversation.kept_files import NOT_KEPT
from switchboard_adapter.contract.frames import MAX_FILE_BYTES
from tests.emulators.model import call
from tests.emulators.telegram import JPEG, File
from tests.support import resources
from tests.support.conversing import holds
from tests.support.line import ALICE, shows
from tests.support.rig import with_limits
from tests.support.turn_records import replay
from tests.support.waiting import eventually

PHOTO = ("image/jpeg", JPEG)
PNG = b"\x89PNG\r\n\x1a\n a chart"
EXPIRED = f"I could not read photo.jpg: {NOT_KEPT}."


def pdf(name, size):
    return File("document", b"%PDF" + name.encode() + bytes(size), f"{name}.pdf")


async def seen_after(line, model, text, **place):
    """Writes a message, and gives the files that the model is then shown."""
    await line.settled()
    line.alice.write(text, **place)
    await line.settled()
    return model.requests[-1].files


async def sweep(rig, *, days_later=0):
    age = "make_interval(days => $1)"
    await rig.database.query(f"UPDATE messages SET created_at = created_at - {age}", days_later)
    await rig.database.query(f"UPDATE attachments SET kept_until = kept_until - {age}", days_later)
    await rig.replicas[0].dispatcher.cleanup.sweep()


async def test_a_model_sees_a_recent_file_in_its_place_and_only_in_its_chat(line, model):
    model.handler = lambda _: "Seen."
    line.alice.send_photo("look")
    assert await seen_after(line, model, "what colour is it?") == [PHOTO]
    await seen_after(line, model, "sure?")
    earlier, later = (asked.body["messages"] for asked in model.requests[-2:])
    assert later[1] == earlier[1]
    assert "image_url" in str(later[1])
    line.bob.write("any photos?")
    await shows(line.bob, "Seen.")
    assert model.requests[-1].files == []


async def test_a_reply_brings_back_an_old_album_for_the_turns_that_follow(rig, line, model):
    rig.apply(resources.agent(model=model.spec(summarize=False), historyMessages=2))
    line.alice.send_photo(album="a")
    last_part = line.alice.send_photo(album="a")
    await seen_after(line, model, "one")
    assert await seen_after(line, model, "two") == []
    assert await seen_after(line, model, "this one", reply_to=last_part) == [PHOTO] * 2
    assert '"quotedAttachment": "photo.jpg"' in model.requests[-1].text
    assert await seen_after(line, model, "and more?") == [PHOTO] * 2


async def test_a_file_that_is_both_recent_and_replied_to_is_shown_once(line, model):
    photo = line.alice.send_photo()
    assert await seen_after(line, model, "this", reply_to=photo) == [PHOTO]


async def test_a_follow_up_brings_its_own_file_and_the_one_that_it_replies_to(rig, line, model):
    async def once_it_is_queued(_asked):
        await holds(rig, "turns", 2)
        return "Compare what?"

    old = line.alice.send_file(pdf("old", 1))
    await seen_after(line, model, "/new")
    model.script(once_it_is_queued, "They differ.")
    line.alice.write("compare")
    await eventually(lambda: len(model.requests) == 2)
    line.alice.send_photo("with this", reply_to=old)
    await eventually(lambda: "They differ." in line.alice.texts)
    both = [PHOTO, ("application/pdf", old.file.data)]
    assert model.requests[-1].files == both
    assert sorted(await seen_after(line, model, "how?")) == sorted(both)


async def test_a_new_conversation_has_no_recent_files(line, model):
    line.alice.send_photo()
    await seen_after(line, model, "/new")
    assert await seen_after(line, model, "hello") == []


@pytest.mark.parametrize("status", [400, 413, 500])
async def test_a_file_that_the_server_rejects_fails_no_later_turn(line, model, status):
    line.alice.send_photo()
    line.alice.send_file(File("document", b"a,b", "t.csv"))
    await line.settled()
    model.handler = lambda it: web.json_response({}, status=status) if it.files else "Hello."
    asked = len(model.requests)
    await seen_after(line, model, "hi")
    assert (line.alice.texts[-1], len(model.requests) - asked) == ("Hello.", 2)
    assert '"text": "a,b"' in str(model.requests[-1].messages)


async def test_the_person_is_told_of_each_file_that_the_model_could_not_see(line, model):
    model.handler = lambda it: web.json_response({}, status=400) if it.files else "Hm."
    line.alice.send_photo(album="a")
    line.alice.send_file(File("document", b"PK\x03\x04", "a_b_c.zip"), album="a")
    line.alice.send_file(File("document", b"a" * 70_000, "long.log"), album="a")
    line.alice.send_file(pdf("huge", MAX_FILE_BYTES), album="a")
    line.alice.send_file(File("document", b"x = 1", "a.ts", "video/mp2t"), album="a")
    await line.settled()
    line.alice.write("thanks")
    await shows(
        line.alice,
        "Hm.",
        "I could not read photo.jpg: the model does not accept it.\n\n"
        "I could not read a_b_c.zip: it is not an image, a PDF or text.\n\n"
        "I could not read long.log: a text file may have at most 64 KiB.\n\n"
        "I could not read huge.pdf: it is larger than 10 MiB.",
        "Hm.",
    )


@pytest.mark.parametrize(("days", "later"), [(7, 7), (2, 2), (0, 0)])
async def test_a_file_expires_and_a_reply_to_it_is_told(rig, line, model, days, later):
    photo = line.alice.send_photo()
    await line.settled()
    await sweep(rig)
    await holds(rig, "attachment_pieces", 1)
    line.edit(files={"retentionDays": days})
    await sweep(rig, days_later=later)
    await holds(rig, "attachment_pieces", 0)
    assert await seen_after(line, model, "this", reply_to=photo) == []
    assert (line.alice.texts[-1] == EXPIRED) == bool(days)


async def test_with_no_days_a_file_goes_with_its_turn(rig, connect, model):
    line = await connect(files={"retentionDays": 0})
    line.alice.send_photo()
    await line.settled()
    assert model.requests[0].files == [PHOTO]
    await holds(rig, "attachment_pieces", 0)


async def test_the_oldest_files_go_first_when_a_channel_is_over_its_cap(rig, connect, model):
    line, other = await connect(files={"maxMiB": 1}), await connect("other")
    other.alice.send_file(pdf("other", 400_000))
    await other.settled()
    for name in "abc":
        line.alice.send_file(pdf(name, 400_000))
    await line.settled()
    await sweep(rig)
    assert [data[4:5] for _, data in await seen_after(line, model, "hi")] == [b"b", b"c"]
    assert len(await seen_after(other, model, "hi")) == 1


async def test_the_cap_covers_the_files_of_turns_that_were_given_up(rig, connect, agent):
    line, answer = await connect(files={"maxMiB": 1, "retentionDays": 0}), agent.handler
    agent.handler = lambda _: asyncio.sleep(0, web.Response(status=400))
    for name in "ab":
        line.alice.send_file(pdf(name, 600_000))
        await line.settled()
    await sweep(rig)
    agent.handler, api = answer, rig.client()
    for turn in await api.items("/failedturns"):
        await replay(api, turn["id"])
        await line.drained()
    errors = {
        it["name"]: it.get("error") for each in agent.requests[2:] for it in each["attachments"]
    }
    assert errors == {"a.pdf": NOT_KEPT, "b.pdf": None}
    await holds(rig, "attachment_pieces", 0)


@pytest.mark.parametrize("how", ["retention", "disappearing", "erasure"])
async def test_a_file_goes_with_its_message(rig, connect, model, how):
    line = await connect(retentionDays=1)
    line.alice.send_photo()
    await line.settled()
    await holds(rig, "attachment_pieces", 1)
    if how == "erasure":
        await rig.client().request("DELETE", f"/addresses/telegram:{ALICE.id}")
    elif how == "disappearing":
        await rig.database.query("UPDATE messages SET disappears_at = now()")
    await sweep(rig, days_later=2 * (how == "retention"))
    await holds(rig, "attachments", 0)
    await holds(rig, "attachment_pieces", 0)


@with_limits(attachment_bytes_per_agent=len(JPEG))
async def test_kept_files_wait_for_memory(rig, line, model):
    for chat in (line.alice, line.bob):
        chat.send_photo()
    await line.settled()
    released = asyncio.Event()

    async def answer(asked):
        if asked.files:
            await released.wait()
        return "Seen."

    model.handler = answer
    line.alice.write("again")
    line.bob.write("again")
    await eventually(lambda: rig.database.value("SELECT count(lease) = 2 FROM turns"))
    await eventually(lambda: len(model.requests) == 3)
    group = line.bot.create_group()
    group.write(f"@{line.bot.username} hello", sender=ALICE)
    await shows(group, "Seen.")
    assert len(model.requests) == 4
    released.set()
    await line.settled()
    assert model.requests[4].files == [PHOTO]


def image(data):
    return types.ImageContent(data=b64encode(data).decode(), mime_type="image/png")


def offers(server, *content):
    server.tool(lambda: types.CallToolResult(content=list(content)), "draw")


def sent_files(chat):
    return [(message.file.name, message.file.data) for message in chat.sent if message.file]


async def test_a_model_sends_the_files_that_it_picks_once(line, model, server):
    table = types.TextResourceContents(uri="db://totals.csv", text="a,b")
    archive = types.BlobResourceContents(uri="db://all.zip", blob=b64encode(b"PK\x03").decode())
    embedded = (types.EmbeddedResource(resource=each) for each in (table, archive))
    offers(server, image(b"\x89PNG a draft"), image(PNG), *embedded)
    picks = [call("attach_to_reply", name=name) for name in ("totals.csv", "all.zip", "file-2.png")]
    model.script(
        call("draw"),
        call("attach_to_reply", name="/etc/passwd"),
        picks,
        web.Response(status=503),
        ["Here.", call("pay")],
        "Paid.",
    )
    line.alice.write("draw and pay")
    await line.settled()
    line.alice.press(line.alice.sent[-1], "Approve")
    await eventually(lambda: "Paid." in line.alice.texts)
    await line.settled()
    assert [data for _, data in sent_files(line.alice)] == [b"a,b", b"PK\x03", PNG]
    assert "attach_to_reply" not in model.requests[0].tools
    assert "one of: file.png, file-2.png, totals.csv, all.zip" in model.requests[2].results[0]


async def test_a_file_is_a_whole_answer(line, model, server):
    offers(server, image(PNG))
    model.script(call("draw"), call("attach_to_reply", name="file.png"), "")
    line.alice.write("draw")
    await line.settled()
    assert [message.file.data for message in line.alice.sent] == [PNG]


async def test_a_profile_can_forbid_sending_files(connect, model, server):
    line = await connect(tools={"deny": ["attach_to_reply"]})
    offers(server, image(PNG))
    model.script(call("draw"), call("attach_to_reply", name="file.png"), "I cannot.")
    line.alice.write("draw")
    await line.settled()
    assert (line.alice.texts, sent_files(line.alice)) == (["I cannot."], [])


async def test_large_results_with_files_wait_for_memory(rig, line, model, server):
    offers(server, image(PNG + bytes(LARGE_ANSWER_BYTES)))
    released = asyncio.Event()

    async def answer(asked):
        if asked.files:
            await released.wait()
        return call("draw") if asked.text == "draw" and not asked.results else "Done."

    model.handler = answer
    line.alice.write("draw")
    await eventually(lambda: len(model.requests) == 2)
    line.bob.write("draw")
    await eventually(lambda: len(server.calls) == 2)
    group = line.bot.create_group()
    group.write(f"@{line.bot.username} hello", sender=ALICE)
    await shows(group, "Done.")
    assert sum(bool(asked.files) for asked in model.requests) == 1
    released.set()
    await shows(line.bob, "Done.")
