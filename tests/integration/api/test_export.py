"""The export of a person, which must cover what erasure deletes and nobody else's words."""

import asyncio
import base64
import json
import random
import re
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import asyncpg
import pytest

from switchboard.dispatcher.access.export import MAX_EXPORTS
from switchboard.store.database import MAX_CONNECTIONS
from switchboard.store.export.sections import SECTIONS
from tests.emulators.telegram import File
from tests.support.conversing import PAY, address, allow_anyone, asking, hold, holds
from tests.support.line import ALICE, BOB, STRANGER
from tests.support.waiting import eventually

REFERENCE = Path(__file__).parents[3] / "docs/reference/export.md"

# What erasure reaches, but the export leaves out on purpose. "*" is every column of a table.
LEFT_OUT = {
    "someone else's words": {
        "turns": "quote signal",
        "failed_turns": "quote signal",
        "messages": "derived_from",
    },
    "secrets": {
        "access_requests": "number",
        "prompts": "page_digest form_digest number",
        "share_links": "digest",
        "enclosures": "token",
        "pairing_codes": "code guesses",
    },
    "exported in another form": {
        "attachment_pieces": "*",
        "messages": "occurrence",
        "outbox": "recipient buttons activity",
        "participants": "search_key",
        "prompts": "asker",
        "turn_steps": "payload",
        "turns": "destination failure",
        "failed_turns": "destination",
        "watches": "requester owner",
    },
    "ids and states that say nothing about a person": {
        "access_denials": "account",
        "access_grants": "account",
        "access_requests": "account",
        "attachments": "handle",
        "context_fetches": "*",
        "conversations": "route",
        "group_messages": "space digest route",
        "memberships": "requested_in",
        "messages": "once",
        "outbox": "purpose platform_id earlier_ids offered_to",
        "pairings": "account",
        "schedules": "once digest",
        "signals": "namespace",
        "turn_steps": "key prompt_id",
        "turns": "holder album merge_as",
        "watches": "once",
    },
}

_NOTE_WRITES = """
    DO $$ DECLARE each text; BEGIN
        CREATE SCHEMA probe;
        CREATE TABLE probe.written (name regclass);
        CREATE FUNCTION probe.note() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN
            IF current_setting('application_name') = 'erasure' THEN
                INSERT INTO probe.written VALUES (TG_RELID);
            END IF;
            RETURN NULL;
        END $f$;
        FOR each IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
            EXECUTE format('CREATE TRIGGER note AFTER UPDATE OR DELETE ON %I
                FOR EACH STATEMENT EXECUTE FUNCTION probe.note()', each);
        END LOOP;
    END $$
"""

_REACHED_COLUMNS = """
    WITH RECURSIVE reached (name) AS (
        SELECT name::oid FROM probe.written
        UNION SELECT conrelid FROM pg_constraint JOIN reached ON confrelid = name
            WHERE confdeltype = 'c'
    )
    SELECT name::regclass::text, attname FROM reached JOIN pg_attribute ON attrelid = name
    WHERE attnum > 0 AND NOT attisdropped AND attgenerated = ''
        AND atttypid::regtype::text IN ('text', 'text[]', 'json', 'jsonb', 'bytea')
"""


async def test_the_export_reads_every_text_of_every_table_that_erasure_reaches(rig):
    """A statement's trigger fires even for no row, so this needs no sample of a new table."""
    await rig.database.query(_NOTE_WRITES)
    url = f"{rig.database.url}&application_name=erasure"
    async with asyncpg.create_pool(url, min_size=0) as db:
        await replace(rig.replicas[0].dispatcher.eraser, db=db).erase_address("default", "sms:+1")
    reached = {tuple(row) for row in await rig.database.query(_REACHED_COLUMNS)}
    assert {("messages", "text"), ("turn_steps", "result"), ("pairings", "address")} <= reached

    covered = {
        (section.table, column)
        for section in SECTIONS
        for sql in (*section.fields.values(), section.rows, section.content or "")
        for column in re.findall(r"\bit\.(\w+)", sql)
    } | {
        (table, column)
        for tables in LEFT_OUT.values()
        for table, columns in tables.items()
        for column in columns.split()
    }
    missed = {it for it in reached - covered if (it[0], "*") not in covered}
    assert not missed, "add these to store/export/sections.py, or say in LEFT_OUT why not"


def test_the_reference_names_every_section_with_its_fields():
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)", REFERENCE.read_text(), re.MULTILINE))
    for section in SECTIONS:
        assert set(section.fields) <= set(re.findall(r"`(\w+)`", rows[section.name])), section.name


def texts(document):
    return [each["text"] for each in document["messages"] if each["text"]]


async def test_the_export_has_exactly_the_messages_that_erasure_deletes(rig, line, api):
    group = line.bot.create_group(kind="group")
    line.alice.write("mine 😀")
    line.bob.write("Bob's secret")
    group.write(f"@{line.bot.user.username} mine too", sender=ALICE)
    group.write(f"@{line.bot.user.username} Bob's remark", sender=BOB)
    group.write("my aside", sender=ALICE)
    group.write("Bob's aside", sender=BOB)
    await line.settled()
    await api.post("/agents/assistant/tools/telegram_send", {"text": "Good morning"})
    await line.settled()

    before = await rig.database.dump()
    document = await api.get(f"/addresses/{address(ALICE)}")
    assert await rig.database.dump() == before
    assert document["addresses"] == [address(ALICE)]
    assert {"mine 😀", "re: mine 😀", "Good morning"} < set(texts(document))
    assert [each["text"] for each in document["groupMessages"]] == ["my aside"]
    assert [each["outcome"] for each in document["turns"]] == ["Answered"] * 2
    assert "Bob" not in json.dumps(document)
    assert str(BOB.id) not in json.dumps(document["messages"] + document["conversations"])

    stored = {row[0] for row in await rig.database.query("SELECT id FROM messages")}
    await api.request("DELETE", f"/addresses/{address(ALICE)}")
    left = {row[0] for row in await rig.database.query("SELECT id FROM messages")}
    assert {each["id"] for each in document["messages"]} == stored - left
    emptied = await api.get(f"/addresses/{address(ALICE)}")
    assert [emptied[section.name] for section in SECTIONS] == [[]] * len(SECTIONS)


async def test_an_approver_gets_their_decision_but_not_the_askers_request(rig, line, api, agent):
    allow_anyone(rig)
    agent.handler = asking(PAY | {"text": "Refund order 77?"})
    line.stranger.write("go")
    await line.settled()
    line.alice.press(line.alice.sent[-1], "Approve")
    await line.settled()

    approver = await api.get(f"/addresses/{address(ALICE)}")
    assert {(it["value"], it["answeredBy"]["name"]) for it in approver["prompts"]} == {
        (True, "Alice")
    }
    assert not re.search(f"order 77|Mallory|{STRANGER.id}", json.dumps(approver))
    asker = await api.get(f"/addresses/{address(STRANGER)}")
    assert {"go", "Refund order 77?", "pay=True"} <= set(texts(asker))
    assert not re.search(f"Alice|{address(ALICE)}", json.dumps(asker))


async def test_a_watchs_report_goes_to_the_sender_and_the_reply_to_the_watcher_stays_out(
    rig, line, api, agent
):
    async def handler(request):
        if request["text"] == "watch Bob":
            headers = {"Switchboard-Turn": request["id"]}
            spec = {"addresses": [address(BOB)], "lookBackSeconds": 0}
            await api.post("/agents/assistant/tools/await_signal", spec, headers=headers)
        return {"text": "For Alice only" if request["signal"] else "ok"}

    agent.handler = handler
    line.alice.write("watch Bob")
    await line.settled()
    line.bob.write("code 918273")
    await eventually(lambda: "For Alice only" in line.alice.texts)

    watcher = await api.get(f"/addresses/{address(ALICE)}")
    assert len(watcher["watches"]) == 1
    assert "918273" not in json.dumps(watcher)
    sender = await api.get(f"/addresses/{address(BOB)}")
    assert sum("918273" in text for text in texts(sender)) == 2
    assert len(sender["matches"]) == len(sender["signals"]) == 1
    assert "Alice" not in json.dumps(sender)


@pytest.mark.parametrize("size", [1, 700_001])
async def test_files_come_whole_in_both_directions(rig, line, api, agent, size):
    content = random.Random(size).randbytes(size)

    async def handler(_request):
        files = [content[::-1], b"ab"]
        return {"attachments": [{"data": base64.b64encode(it).decode()} for it in files]}

    released = hold(agent)
    line.alice.send_file(File("document", content, "scan.bin"))
    await eventually(lambda: agent.requests)
    [received] = (await api.get(f"/addresses/{address(ALICE)}"))["receivedFiles"]
    assert (received["name"], base64.b64decode(received["data"])) == ("scan.bin", content)

    agent.handler = handler
    line.alice.write("and back")
    await line.taken_in()
    await line.pod.stop()  # A file that has been delivered is no longer stored.
    released.set()
    await holds(rig, "enclosures", 2)
    sent = (await api.get(f"/addresses/{address(ALICE)}"))["sentFiles"]
    assert [base64.b64decode(each["data"]) for each in sent] == [content[::-1], b"ab"]


async def test_a_recycled_number_exports_only_its_named_holder(rig, line, api):
    line.alice.write("of the first holder")
    await line.settled()
    line.bob.write("of the second holder")
    await line.settled()
    await rig.database.query(
        "UPDATE messages SET aliases = ARRAY[sender ->> 'address', 'sms:+15555550101']"
        " WHERE sender IS NOT NULL"
    )
    ambiguous = await api.request("GET", "/addresses/sms:%2B15555550101")
    assert ambiguous.problem == (409, "Conflict")
    assert f"{address(ALICE)}, {address(BOB)}" in ambiguous.body["detail"]
    document = await api.get(f"/addresses/{address(BOB)}")
    assert document["addresses"] == [address(BOB), "sms:+15555550101"]
    assert texts(document) == ["of the second holder", "re: of the second holder"]


async def test_exports_are_limited_and_give_their_connections_back(rig, api):
    exporter = rig.replicas[0].dispatcher.exporter
    async with AsyncExitStack() as stack:
        for _ in range(MAX_EXPORTS):
            await stack.enter_async_context(exporter.export("default", "sms:+1"))
        assert (await api.request("GET", "/addresses/telegram:1")).problem == (429, "TooMany")
    async with asyncio.timeout(30):
        for _ in range(MAX_CONNECTIONS + 1):
            assert (await api.get("/addresses/telegram:1"))["messages"] == []
