"""Runs the turns whose task is `tag`. Each checks one message against one watch."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from switchboard.agents.protocol import AgentReply, AgentRequest, TurnAttempt, WatchQuestion
from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.concurrency import Wakeup, retry_on_db_error
from switchboard.dispatcher.watches.watch_filter import WatchFilter
from switchboard.domain.access.quotas import GUEST_TURNS, sender_quota
from switchboard.domain.conversation.messages import Author
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.watches.tags import Tagging
from switchboard.domain.watches.watches import (
    Signal,
    Watch,
    WatchMatch,
    WatchState,
    match_from_tagging,
    match_report,
    match_without_agent,
)
from switchboard.kube.resource_catalog import Catalog
from switchboard.store import signals, watches
from switchboard.store.access import usage
from switchboard.store.conversation import conversations
from switchboard.store.database import Db, Pool, Transaction, transaction

Ask = Callable[[TurnAttempt], Awaitable[AgentReply]]


class AccessUndecided(Exception):
    """The turn has to wait until someone's groups have been looked up."""


@dataclass(frozen=True, kw_only=True)
class WatchMatcher:
    """Decides whether a message matches a watch, and stores the match."""

    db: Pool
    catalog: Catalog
    access_checker: AccessChecker
    turns_due: Wakeup

    async def evaluate(self, turn: Turn, ask: Ask) -> None:
        """Runs a `tag` turn. It is safe to repeat at any point, and raises what `ask` raises."""
        read = partial(signals.pending_evaluation, self.db, turn)
        if not (pending := await retry_on_db_error("reading a watch", read)):
            return
        watch, signal = pending
        load = partial(self._load_filter, self.db, watch, signal)
        watch_filter = await retry_on_db_error("reading pairings", load)
        if not watch_filter.includes(watch, signal):
            return
        found = match_without_agent(watch.spec, signal)
        if found is None and watch_filter.has_tagger(signal):
            attempt = TurnAttempt(request=_request(turn, watch, signal))
            if await retry_on_db_error("charging a watch", partial(self._charge, turn, watch)):
                answer = (await ask(attempt)).answer
                tagging = Tagging.model_construct(tags=answer.tags, result=answer.result)
                found = match_from_tagging(watch.spec, signal, tagging)
        if found:
            commit = partial(self._commit, turn, watch, signal, found)
            await retry_on_db_error("storing a match", commit)

    async def _load_filter(self, db: Db, watch: Watch, signal: Signal) -> WatchFilter:
        """Raises AccessUndecided if the filter cannot judge the signal yet."""
        loaded = await WatchFilter.load(self.catalog, self.access_checker, db, [watch], [signal])
        if loaded.awaits_groups(watch, signal):
            raise AccessUndecided
        return loaded

    async def _charge(self, turn: Turn, watch: Watch) -> bool:
        async with transaction(self.db) as tx:
            return await watches.lock_open(tx, watch) and await signals.charge_evaluation(
                tx, turn, watch.id
            )

    async def _commit(self, turn: Turn, watch: Watch, signal: Signal, found: WatchMatch) -> None:
        """Stores the match after a new check, as the rules may have changed during the tagging."""
        async with transaction(self.db) as tx:
            if not (
                await watches.lock_open(tx, watch)
                and await signals.pending_evaluation(tx, turn)
                and (await self._load_filter(tx, watch, signal)).includes(watch, signal)
            ):
                return
            await watches.add_match(tx, watch.id, turn.message_id, found)
            await watches.queue_report(tx, watch.id, match_report(watch.id, found), source=turn)
            await _count_guest_turn(tx, watch)
            if not watch.spec.continuous:
                await watches.end(tx, watch.id, WatchState.MATCHED)
        self.turns_due.set()


def _request(turn: Turn, watch: Watch, signal: Signal) -> AgentRequest:
    spec = watch.spec
    return AgentRequest(
        id=turn.reference,
        task="tag",
        space=turn.space,
        channel=turn.channel.name,
        provider=(turn.session or "").partition(":")[0],
        session=turn.session,
        conversation=turn.conversation,
        sender=turn.author,
        text=turn.text,
        forwarded=signal.forwarded,
        watch=WatchQuestion(
            tags=spec.tags, instructions=spec.instructions, result_schema=spec.result_schema
        ),
    )


async def _count_guest_turn(tx: Transaction, watch: Watch) -> None:
    """Counts a match towards the limits of the guest who opened the watch. It is never refused."""
    opener, conversation = watch.requester, watch.conversation
    if opener and conversation and not opener.as_owner:
        author = Author(address=opener.addresses[0], unverified=opener.unverified)
        channel_id = await conversations.channel_of(tx, conversation)
        await usage.add(tx, channel_id, {sender_quota(author): 1, GUEST_TURNS: 1})
