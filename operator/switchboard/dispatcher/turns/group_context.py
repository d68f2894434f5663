"""Reads what else was written in a turn's group, as far as the turn may see it now."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.dispatcher.concurrency import retry_on_db_error
from switchboard.domain.access.authorizer import AccessFacts
from switchboard.domain.conversation.group_context import (
    ContextPolicy,
    GroupContext,
    gives_context,
)
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.kube.resource_catalog import Catalog
from switchboard.store.conversation import group_context
from switchboard.store.database import Pool
from switchboard_adapter.contract.messages import ConversationType


@dataclass(frozen=True, kw_only=True)
class GroupContextReader:
    """Gives each attempt at a turn its context. A turn outside a group costs no statement."""

    db: Pool
    catalog: Catalog
    lookups: MembershipLookups

    async def read(self, turn: Turn, binding: AgentBinding) -> GroupContext | None:
        """Returns the context of a turn that a message in a group has started, if there is any."""
        in_group = turn.requester and turn.requester.conversation_type is ConversationType.GROUP
        if not (in_group and turn.destination) or turn.signal is not None or turn.occurrence:
            return None
        if not (binding.channel and gives_context(binding.channel)):
            return None
        heard_in = binding.channel.as_written.spec.space
        read = partial(group_context.of_turn, self.db, turn, turn.destination, heard_in)
        facts, stored = await retry_on_db_error("reading a group's messages", read)
        policy = self._policy(turn, facts)
        if policy and (senders := policy.awaiting_groups(stored, turn.route)):
            look_up = partial(self.lookups.facts_about, turn.channel, facts, senders)
            policy = self._policy(turn, await retry_on_db_error("looking up senders", look_up))
        return policy.for_turn(stored, turn.route) if policy else None

    def _policy(self, turn: Turn, facts: AccessFacts) -> ContextPolicy | None:
        authorizer = self.catalog.authorizer(turn.channel, facts)
        return ContextPolicy(authorizer, datetime.now(UTC)) if authorizer else None
