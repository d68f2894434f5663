"""Asks one adapter for the earlier messages of groups, and stores them for the turns that wait."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.authorizer import Authorizer
from switchboard.domain.channel.adapter_trust import speaks_for
from switchboard.domain.conversation.group_context import ContextPolicy
from switchboard.domain.conversation.messages import platform_id
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import Channel
from switchboard.store import adapter_sessions
from switchboard.store.access import memberships, pairings
from switchboard.store.adapter_sessions import FencingToken
from switchboard.store.conversation import group_context
from switchboard.store.database import Pool, Transaction
from switchboard_adapter.contract.frames import ContextFetched
from switchboard_adapter.contract.model import Model


class ContextTransfer:
    """Sends each pending fetch once on a link, and takes in the answers."""

    def __init__(
        self,
        fencing_token: FencingToken,
        send: Callable[[Model], Awaitable[None]],
        *,
        db: Pool,
        catalog: Catalog,
        turns_due: Wakeup,
        timings: Timings,
    ) -> None:
        self._fencing_token = fencing_token
        self._send = send
        self._db = db
        self._catalog = catalog
        self._turns_due = turns_due
        self._membership_lifetime = timedelta(seconds=timings.membership_lifetime)
        self._requested: set[int] = set()

    async def request_fetches(self, channel: Channel) -> None:
        """Asks the adapter for the context that turns are waiting for."""
        if not channel.declaration.abilities.history:
            return
        pending = await group_context.pending_fetches(self._db, self._fencing_token.channel_id)
        groups = self._catalog.groups_to_look_up(channel.key)
        for fetch in pending:
            if fetch.id not in self._requested:
                await self._send(fetch.model_copy(update={"groups": groups}))
        self._requested = {fetch.id for fetch in pending}

    async def store(self, channel: Channel, fetched: ContextFetched) -> None:
        """Stores the adapter's answer, and lets the turn start. A repeat changes nothing."""
        channel_id = self._fencing_token.channel_id
        async with adapter_sessions.fenced_transaction(self._db, self._fencing_token) as tx:
            if fetched.failed:
                await group_context.give_up_fetch(tx, channel_id, fetched.id)
            elif await group_context.finish_fetch(tx, channel_id, fetched.id) and fetched.messages:
                await self._store_messages(tx, channel, fetched)
        self._turns_due.set()

    async def _store_messages(
        self, tx: Transaction, channel: Channel, fetched: ContextFetched
    ) -> None:
        channel_id = self._fencing_token.channel_id
        own = [message for message in fetched.messages if speaks_for(channel, message)]
        state = await pairings.read_state(tx, channel_id)
        keys = [platform_id(state.account, message) for message in own]
        answered = await group_context.keys_in_session(tx, fetched.id, keys)

        policies = self._catalog.policy_set(channel.key.namespace)
        now, lifetime = datetime.now(UTC), self._membership_lifetime
        attested = self._catalog.named_groups(channel).attested(fetched.memberships, now, lifetime)
        policy = ContextPolicy(
            Authorizer(channel, policies, state.access_facts.knowing(attested)), now
        )
        kept = policy.to_store(state.account, own, answered)

        if attested:
            senders = {each.sender.addresses[0] for each in kept if each.sender}
            await memberships.save(tx, channel_id, attested, lifetime, admitted=senders)

        await group_context.add(tx, channel_id, channel.spec.space, kept, fetched_for=fetched.id)
