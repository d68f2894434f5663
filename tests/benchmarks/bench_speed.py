"""Round trips from the Telegram emulator through an instant agent, beside two references."""

import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

import asyncpg

from tests.benchmarks import gateways
from tests.benchmarks.figures import Figure
from tests.benchmarks.load import Crowd, EchoAgent
from tests.emulators.telegram import Person, TelegramEmulator

HISTORY = (Path(__file__).parent / "history.sql").read_text()
STORED = 1_000_000

ROUNDS = 10
WARM_UP_SECONDS = 8
BUSY_SECONDS = 2
QUIET_SECONDS = 1

NAMES = {
    "relay": "bare relay",
    "peer": "Chat SDK",
    "empty": "Switchboard",
    "full": "a million stored",
}


async def measure(folder):
    many = [Person("Guest") for _ in range(100)]
    # A new chat for each round, because the peer slows down as one chat grows.
    loners = [Person("Guest") for _ in range(ROUNDS)]
    async with AsyncExitStack() as stack:
        crowds = await _start_all(stack, folder, [*many, *loners])
        for crowd in crowds.values():
            await crowd.talk(many, WARM_UP_SECONDS)
        rates, latencies = ({name: [] for name in crowds} for _ in range(2))
        order = list(crowds.items())
        for loner in loners:  # They take turns, so that a slow minute slows them all.
            order.reverse()  # Or one would always run while another's database tidies up.
            for name, crowd in order:
                rates[name].append(await _rate(crowd, many))
                latencies[name].append(1000 * median(await crowd.talk([loner], QUIET_SECONDS)))
        assert not any(crowd.repeats for crowd in crowds.values()), "a reply came twice"

    for figure in _figures(rates, latencies):
        yield figure


async def _start_all(stack, folder, people):
    enter = stack.enter_async_context
    telegram, agent = await enter(TelegramEmulator()), await enter(EchoAgent())
    bots = {name: telegram.create_bot(f"{name}_bot") for name in NAMES}
    crowds = {name: Crowd(bot) for name, bot in bots.items()}
    await enter(gateways.reference(gateways.RELAY, telegram, bots["relay"], agent))
    await enter(gateways.reference(gateways.PEER, telegram, bots["peer"], agent))
    await enter(gateways.switchboard(folder / "empty", telegram, bots["empty"], agent, people))
    full = await enter(gateways.switchboard(folder / "full", telegram, bots["full"], agent, people))
    await crowds["full"].talk(people, 0.5)
    await _store_history(gateways.database_url(full))
    return crowds


async def _store_history(url):
    """Over the weeks that it stands for, PostgreSQL would have tidied up by itself."""
    connection = await asyncpg.connect(url)
    try:
        for statements in (HISTORY, "DROP TABLE past", "VACUUM ANALYZE", "CHECKPOINT"):
            await connection.execute(statements)
        assert await connection.fetchval("SELECT count(*) FROM messages") >= STORED
    finally:
        await connection.close()


async def _rate(crowd, people):
    began = time.perf_counter()
    trips = await crowd.talk(people, BUSY_SECONDS)
    return len(trips) / (time.perf_counter() - began)


def _figures(rates, latencies):
    for name, label in NAMES.items():
        yield Figure(f"100 chats, {label} ({_spread(rates[name])})", median(rates[name]), "/s")
    yield Figure("100 chats, Switchboard to Chat SDK", _ratio(rates, "empty", "peer"), at_least=1.5)
    yield Figure(
        "100 chats, a million stored to none", _ratio(rates, "full", "empty"), at_least=0.9
    )
    for name, label in NAMES.items():
        rounds = latencies[name]
        yield Figure(f"One chat, {label} ({_spread(rounds)})", median(rounds), "ms")
    yield Figure("One chat, Switchboard to Chat SDK", _ratio(latencies, "empty", "peer"), at_most=2)
    yield Figure(
        "One chat, a million stored to none", _ratio(latencies, "full", "empty"), at_most=1.1
    )


def _spread(rounds):
    return f"{min(rounds):.4g} to {max(rounds):.4g}"


def _ratio(rounds, name, to):
    return median(rounds[name]) / median(rounds[to])
