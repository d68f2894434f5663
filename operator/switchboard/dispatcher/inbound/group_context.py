"""Gathers context for the turns of groups while their messages are admitted.

Where the platform can hand over earlier messages, an admitted message queues a fetch and nothing
else is stored. On other platforms, the messages that start no turn are stored as they arrive.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from switchboard.domain.conversation.group_context import (
    CHAT_PERIOD,
    ContextPolicy,
    context_text,
    digest_of,
    gives_context,
)
from switchboard.domain.conversation.messages import StoredMessage
from switchboard.store.conversation import group_context
from switchboard.store.conversation.group_context import ContextEdit
from switchboard.store.database import Transaction
from switchboard_adapter.contract.frames import FetchContext
from switchboard_adapter.contract.messages import (
    ConversationType,
    Destination,
    Message,
    MessageEdit,
)


@dataclass(frozen=True, kw_only=True)
class ContextGatherer:
    """Gathers the context of one batch of messages inside the caller's transaction."""

    tx: Transaction
    channel_id: int
    account: str | None
    policy: ContextPolicy
    fetch_wait: timedelta

    async def gather(
        self,
        *,
        stored: Sequence[StoredMessage],
        unanswered: Sequence[Message],
        edits: Sequence[MessageEdit],
    ) -> None:
        """Queues fetches for the `stored` messages, or else stores the `unanswered` ones."""
        channel = self.policy.authorizer.channel
        if not any(map(gives_context, channel.routed)):
            return
        if channel.declaration.abilities.history:
            await self._queue_fetches(stored)
        else:
            await self._store(unanswered, channel.spec.space)
            await self._apply_edits(edits)

    async def _queue_fetches(self, stored: Sequence[StoredMessage]) -> None:
        fetches = [
            FetchContext(
                id=each.id,
                to=Destination(chat=source.chat, thread=source.thread),
                before=source.id,
                since=self.policy.now - CHAT_PERIOD,
            )
            for each in stored
            if each.message.starts_turn
            and (source := each.message.source)
            and _in_group(source)
            and source.button is None
        ]
        if fetches:
            await group_context.queue_fetches(self.tx, self.channel_id, fetches, self.fetch_wait)

    async def _store(self, unanswered: Sequence[Message], space: str) -> None:
        if heard := self.policy.to_store(self.account, unanswered, answered=()):
            await group_context.add(self.tx, self.channel_id, space, heard)
            await group_context.trim(self.tx, self.channel_id, heard)

    async def _apply_edits(self, edits: Sequence[MessageEdit]) -> None:
        changes = [
            ContextEdit(
                digest=digest_of(self.account, edit.message),
                address=edit.message.sender.addresses[0],
                text=context_text(edit.message),
                edited_at=edit.edited_at or self.policy.now,
            )
            for edit in edits
            if _in_group(edit.message)
        ]
        if changes:
            await group_context.apply_edits(self.tx, self.channel_id, changes)


def _in_group(message: Message) -> bool:
    return message.conversation_type is ConversationType.GROUP
