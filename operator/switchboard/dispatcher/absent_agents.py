"""Clears a deleted Agent's open prompts and unread marks. Every replica does this.

It goes by what is missing now, so it also covers a deletion that no dispatcher saw. Messages that
wait for the Agent are left alone, because it may come back or be replaced.
"""

import time
from collections.abc import Callable

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.concurrency import every
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.tuning import Timings
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.resource import Key
from switchboard.store import absent_agents, prompts
from switchboard.store.database import Pool
from switchboard.store.turns import turns

LATE_REPLY_SECONDS = 3600
"""How long the chat is marked as read again, for the replies of turns that were still running."""


class AbsentAgentCleaner:
    """Waits for a missing Agent to come back, and otherwise clears what it has left open."""

    def __init__(
        self,
        *,
        db: Pool,
        catalog: Catalog,
        transactions: NotifyingTransactions,
        serves: Callable[[str], bool],
        timings: Timings,
    ) -> None:
        self._db = db
        self._catalog = catalog
        self._transactions = transactions
        self._serves = serves
        self._timings = timings
        self._deadlines: dict[Key, float] = {}
        catalog.agents.subscribe(self._on_agent)

    async def run(self) -> None:
        await every(self._timings.absent_agent_check, "clearing deleted Agents", self.check)

    def _on_agent(self, agent: Agent, deleted: bool) -> None:
        if deleted:
            self._deadlines[agent.key] = time.monotonic() + self._timings.deleted_agent_grace
        else:
            self._deadlines.pop(agent.key, None)

    async def check(self) -> None:
        """Clears after each Agent that has been missing for longer than its grace period."""
        for agent in await absent_agents.with_chat_or_prompt(self._db):
            if self._catalog.agents.get(agent) or not self._serves(agent.namespace):
                continue
            now = time.monotonic()
            deadline = self._deadlines.setdefault(agent, now + self._timings.missing_agent_grace)
            if now < deadline:
                continue
            await self._cancel_paused_turns(agent)
            if now < deadline + LATE_REPLY_SECONDS:
                await absent_agents.mark_chat_read(self._db, agent)

    async def _cancel_paused_turns(self, agent: Key) -> None:
        for turn_id, channel_id in (await absent_agents.paused_turns(self._db, agent)).items():
            async with self._transactions.begin(channel_id) as tx:
                for turn in await turns.lock(tx, [turn_id]):
                    is_missing = self._catalog.agents.get(agent) is None
                    if is_missing and await prompts.open_for_turn(tx, turn.id):
                        sentence = self._catalog.notices(turn.channel).question_dropped
                        await cancellation.cancel_and_tell(self._catalog, tx, [turn], sentence)
