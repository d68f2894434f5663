"""Searches through a million messages, and what keeping them searchable costs each new message."""

import os
import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch
from uuid import uuid4

import asyncpg

from switchboard.domain.access.people import Person
from switchboard.domain.conversation.messages import Author, InboundMessage, Kind, OutboundMessage
from switchboard.resources.channel import ConversationScope
from switchboard.standalone.postgres import private_postgres
from switchboard.store import schema
from switchboard.store.conversation import messages, participants
from switchboard.store.database import pool
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.declaration import Abilities
from tests.benchmarks.figures import Figure
from tests.benchmarks.usage import cpu_seconds
from tests.support.rig import Database, Rig

PAST = (Path(__file__).parent / "searchable.sql").read_text()
INDEX = "messages_by_word"
DISPATCHERS_BACKENDS = "SELECT pid FROM pg_stat_activity WHERE application_name = 'switchboard'"

REPEATS = 7
ROUNDS = 6
EXCHANGES = 500


async def measure(folder):
    async with private_postgres(folder / "postgres") as url:
        database = Database(url)
        await database.create()
        async with pool(database.url) as connections:
            await schema.migrate(connections)
            for figure in await _fill(database.url):
                yield figure
            async with Rig(database, folder) as rig:
                await rig.replica()
                async for figure in _searches(database, rig.client()):
                    yield figure
            for figure in await _cost_of_an_exchange(connections):
                yield figure


async def _fill(url):
    """Builds the index after the messages are stored, as an upgrade does."""
    db = await asyncpg.connect(url)
    try:
        create_index = await db.fetchval(f"SELECT pg_get_indexdef('{INDEX}'::regclass)")
        await db.execute(f"DROP INDEX {INDEX}")
        await db.execute("INSERT INTO channels (namespace, name, uid) VALUES ('default', 'a', '')")
        await db.execute(PAST)
        assert await db.fetchval("SELECT count(*) FROM messages") == 1_000_000
        began = cpu_seconds(db.get_server_pid())
        await db.execute(create_index)
        built = Figure("CPU to build the index", cpu_seconds(db.get_server_pid()) - began, "s")
        for statement in ("VACUUM ANALYZE", "CHECKPOINT"):
            await db.execute(statement)
        size = await db.fetchval(f"SELECT pg_relation_size('{INDEX}')")
        return built, Figure("The size of the index", size / 2**20, "MiB")
    finally:
        await db.close()


async def _searches(database, api):
    word = partial(database.value, "SELECT word($1)")
    name = await database.value("SELECT upper(name) FROM participants LIMIT 1")
    for label, path, query, most_ms in (
        ("The list, without a search", "/conversations", {}, 250),
        ("A name", "/conversations", {"q": name}, 250),
        ("An address, with spaces", "/conversations", {"q": "500 000 0039"}, 250),
        ("A rare word", "/messages", {"q": await word(40_000)}, 250),
        ("A word in 1 message of 60", "/messages", {"q": await word(100)}, 250),
        (
            "A rare and a common word",
            "/messages",
            {"q": f"{await word(1)} {await word(9000)}"},
            250,
        ),
        ("A word in 6 messages of 10", "/messages", {"q": await word(1)}, 1000),
        ("One letter", "/messages", {"q": "a"}, 1000),
    ):
        assert await api.items(path, **query), label
        pids = [os.getpid(), *(row["pid"] for row in await database.query(DISPATCHERS_BACKENDS))]
        times, cpu_before = [], _cpu_ms(*pids)
        for _ in range(REPEATS):
            began = time.perf_counter()
            await api.items(path, **query)
            times.append(1000 * (time.perf_counter() - began))
        cpu = (_cpu_ms(*pids) - cpu_before) / REPEATS
        yield Figure(f"{label}, CPU", cpu, "ms", at_most=most_ms)
        yield Figure(f"{label}, elapsed", median(times), "ms")


async def _cost_of_an_exchange(connections):
    """Stores questions and replies with and without search, and rolls each round back."""
    query = "SELECT text FROM messages WHERE direction = $1 LIMIT $2"
    texts = [await connections.fetch(query, each, EXCHANGES) for each in ("in", "out")]
    costs = {True: [], False: []}
    for searchable in (True, False) * ROUNDS:
        step = participants.UPSERT_STEP if searchable else "named AS (SELECT)"
        async with connections.acquire() as tx:
            await tx.execute("BEGIN" if searchable else f"BEGIN; DROP INDEX {INDEX}")
            backend = tx.get_server_pid()
            with patch.object(participants, "UPSERT_STEP", step):
                began = _cpu_ms(backend)
                for number, ((question,), (reply,)) in enumerate(zip(*texts, strict=True), 1):
                    await _exchange(tx, f"telegram:{5_000_000_000 + number}", question, reply)
                costs[searchable].append((_cpu_ms(backend) - began) / EXCHANGES)
            await tx.execute("ROLLBACK")
    with_search, without = median(costs[True]), median(costs[False])
    return (
        Figure("PostgreSQL's CPU to store a question and its reply", with_search, "ms"),
        Figure("Of that, for search and names", with_search - without, "ms", at_most=0.5),
    )


async def _exchange(tx, address, question, reply):
    message = InboundMessage(
        idempotency_key=str(uuid4()),
        session=address,
        kind=Kind.TEXT,
        author=Author(address=address, name="Maria Gonzalez"),
        person=Person(addresses=(address,)),
        text=question,
    )
    scope = ConversationScope("default")
    [stored] = await messages.store_inbound(tx, 1, scope, [message], Abilities(), timedelta())
    place = {"conversation": stored.conversation, "channel_id": 1, "to": None}
    await outbox.post(tx, OutboundMessage(**place, kind=Kind.TEXT, text=reply, answers=stored.id))


def _cpu_ms(*pids):
    return 1000 * sum(map(cpu_seconds, pids))
