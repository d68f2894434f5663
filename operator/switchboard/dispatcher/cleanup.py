"""Deletes data that has expired. Every replica does this, because the work is safe to repeat."""

from dataclasses import dataclass
from datetime import timedelta

from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.outbound.reply_files import LINK_LIFETIME
from switchboard.dispatcher.prompts import abandoning, answering
from switchboard.domain.conversation.group_context import gives_context
from switchboard.domain.conversation.replay import REPLAY_PERIOD
from switchboard.kube.resource_catalog import Catalog
from switchboard.store import channels, events, retention, schedules, watches
from switchboard.store.access import memberships, requests, usage
from switchboard.store.conversation import files, group_context, kept_files
from switchboard.store.database import Pool
from switchboard.store.outbound import outbox, share_links

SIGNAL_LIFETIME = timedelta(days=1)
UNSEEN_DELETION_GRACE = timedelta(hours=24)
"""Time for Channels to be restored into a new cluster, next to their old database."""

SCHEDULE_GRACE = timedelta(days=1)
"""How long an ended schedule is kept, and how long a due schedule waits for its Agent's return."""


@dataclass(frozen=True, kw_only=True)
class Cleanup:
    """Deletes expired rows, and marks as deleted the Channels that have long been missing."""

    db: Pool
    catalog: Catalog
    transactions: NotifyingTransactions
    namespaces: tuple[str, ...]

    async def sweep(self) -> None:
        """Runs each cleanup step once."""
        present = [channel.key for channel in self.catalog.channels]
        gone = await channels.track_missing(
            self.db, present, UNSEEN_DELETION_GRACE, self.namespaces
        )
        for key, uid in gone.items():
            await channels.mark_deleted(
                self.db, key, uid, self.catalog.spaces_in_use(key.namespace)
            )
        await answering.expire(self.db, self.catalog, self.transactions)
        await abandoning.abandon_undelivered(self.db, self.catalog, self.transactions)
        await outbox.prune(self.db)
        await files.prune_outbound(self.db, LINK_LIFETIME)
        await share_links.expire(self.db)
        await usage.expire(self.db)
        await requests.expire(self.db)
        await memberships.expire(self.db)
        await events.expire(self.db)
        await retention.expire_signals(self.db, SIGNAL_LIFETIME)
        await watches.prune(self.db, SIGNAL_LIFETIME)
        await schedules.prune(self.db, SCHEDULE_GRACE)
        await retention.expire_failed_turns(self.db, REPLAY_PERIOD)
        await retention.expire_payloads(self.db)
        # The substitute for an unreadable Agent says nothing about the period that was meant.
        readable = [agent for agent in self.catalog.agents if not agent.problem]
        await channels.store_agent_retention(self.db, readable)
        await retention.expire_history(self.db)
        await retention.expire_disappearing(self.db)
        readable_channels = [channel for channel in self.catalog.channels if not channel.problem]
        await kept_files.expire(self.db, readable_channels)
        without_context = [it.key for it in readable_channels if not gives_context(it)]
        await group_context.expire(self.db, without_context)
        await retention.expire_conversations(self.db, SIGNAL_LIFETIME)
