"""`make demo`. DEMO chooses the stage, and TELEGRAM_BOT_TOKEN a real bot."""

import asyncio
import os
import sys
from contextlib import AbstractAsyncContextManager

from demo import stages, story
from demo.choice import choose_cluster
from hack.cluster import NAMESPACE, RELEASE, Cluster, entered
from hack.paths import BIN
from hack.shell import ToolError, exit_on_error, say
from switchboard_adapter.contract.platforms.telegram import TelegramSettings

KUBECTL = f".venv/bin/python -m hack.cluster exec kubectl -n {stages.NAMESPACE}"
AFTER_CLUSTER = f"""Done. The cluster is still running. Look around:
    {KUBECTL} get switchboard
    {KUBECTL} describe channel {stages.CHANNEL}
    make cluster-down    deletes the cluster, and make clean all the rest
To open the console, and chat with the Agent, follow the link that this prints:
    .venv/bin/python -m demo.console"""
AFTER_RUN = """Done, and nothing is left running. Look around:
    PATH="$PWD/.tools/bin:$PATH" .venv/bin/switchboard run
While that runs, add a bot of your own and open the console from another terminal:
    .venv/bin/switchboard add telegram bot
    .venv/bin/switchboard console"""


async def play(opening: AbstractAsyncContextManager[stages.Stage], token: str) -> None:
    try:
        async with opening as stage:
            if token:
                await story.with_real_bot(stage, token, TelegramSettings().api_url)
            else:
                await story.with_emulator(stage)
    except AssertionError as failure:
        raise ToolError(f"The demo did not go as it should. {failure}") from None


def prepare(cluster: Cluster) -> None:
    if cluster.is_running() and RELEASE in _releases(cluster):
        say("It is running, with the chart installed; make cluster-up would update it")
    else:
        cluster.up()
        cluster.install()


def _releases(cluster: Cluster) -> list[str]:
    listing = (BIN / "helm", "list", "--deployed", "--short", "--namespace", NAMESPACE)
    return cluster.output(*listing).split()


def main() -> int:
    token = os.environ.get("TELEGRAM_BOT_TOKEN", "").strip()
    if cluster := entered():
        asyncio.run(play(stages.on_cluster(cluster), token))
        say(AFTER_CLUSTER)
        return 0
    cluster, why = choose_cluster(os.environ.get("DEMO", ""), real_bot=bool(token))
    say(why)
    say("Using your bot" if token else "Telegram is emulated; TELEGRAM_BOT_TOKEN picks a real bot")
    if cluster:
        prepare(cluster)
        # Once more, on the cluster's network, where its pods can reach the emulators.
        return cluster.run(sys.executable, "-m", "demo")
    asyncio.run(play(stages.without_cluster(), token))
    say(AFTER_RUN)
    return 0


if __name__ == "__main__":
    with exit_on_error():
        sys.exit(main())
