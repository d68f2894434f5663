"""Starts takeovers, sends operators' messages, and ends takeovers on hand-back or in time."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.concurrency import every
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.outbound.send_tools import MAX_PENDING, KeyReused
from switchboard.dispatcher.takeovers import chats
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.conversation.messages import Author, Kind, TurnOutcome
from switchboard.domain.conversation.takeovers import (
    DISMISSAL_NOTE,
    TRANSFER_NOTE,
    TakeoverEvent,
    TakeoverRefused,
    check_holder,
)
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.notices import join
from switchboard.store import notify, takeovers
from switchboard.store.conversation import messages
from switchboard.store.database import Pool, Transaction
from switchboard.store.outbound import outbox
from switchboard.store.takeovers import LockedConversation
from switchboard.store.turns import turn_endings, turns


class UnknownConversation(Exception):
    """The namespace has no such conversation."""


@dataclass(frozen=True, kw_only=True)
class Takeovers:
    """Acts for operators whom the API has authorized.

    Its methods raise UnknownConversation and TakeoverRefused.
    """

    db: Pool
    catalog: Catalog
    transactions: NotifyingTransactions
    namespaces: tuple[str, ...]
    timings: Timings

    async def run(self) -> None:
        await every(self.timings.takeover_check, "ending takeovers", self._handle_due)

    async def start(
        self, namespace: str, conversation_id: UUID, operator: Author, *, force: bool
    ) -> None:
        """Gives the conversation to the operator. Only `force` takes it from another operator."""
        async with self.locked(namespace, conversation_id) as (tx, conversation):
            holder = conversation.operator
            if not force:
                check_holder(holder, operator, cure="ask them to hand it back, or take it by force")
            if holder is None:
                await self._pause_agent(tx, conversation, operator)
            elif holder.address != operator.address:
                await turns.lock_all(tx, conversation.id)
                await takeovers.start(tx, conversation.id, operator, self._idle)
                await chats.record(
                    tx, conversation, TakeoverEvent.STARTED, TRANSFER_NOTE, operator=operator
                )

    async def send(
        self,
        namespace: str,
        conversation_id: UUID,
        operator: Author,
        text: str,
        *,
        up_to: int | None,
        key: str | None,
    ) -> int:
        """Sends an operator's message, and returns its id.

        It counts as the answer to the messages that wait, up to the message `up_to`.
        """
        idempotency_key = key and f"operator {key}"
        async with self.locked(namespace, conversation_id) as (tx, conversation):
            if idempotency_key and (
                earlier := await messages.lock_idempotency_key(
                    tx, conversation.channel_id, idempotency_key
                )
            ):
                if (earlier.conversation, earlier.text) != (conversation.id, text):
                    raise KeyReused("this idempotency key was used for another message")
                return earlier.id
            await _check_may_send(tx, conversation, operator)
            waiting = await takeovers.waiting_turns(tx, conversation.id, up_to)
            answered = await turns.lock(tx, waiting)
            last = max(answered, key=lambda turn: turn.message_id, default=None)
            message = await chats.message_to(self.catalog, tx, conversation, last)
            await turn_endings.cancel(tx, *waiting, outcome=TurnOutcome.TAKEN_OVER)
            await takeovers.note_reply(tx, conversation.id, self._idle)
            message = replace(message, kind=Kind.TEXT, text=text, idempotency_key=idempotency_key)
            return await takeovers.post(tx, message, operator)

    async def end(
        self, namespace: str, conversation_id: UUID, operator: Author, *, force: bool
    ) -> None:
        """Hands the conversation back to its agent, or dismisses the request for an operator."""
        async with self.locked(namespace, conversation_id) as (tx, conversation):
            if not force:
                cure = "leave it to them, or hand it back by force"
                check_holder(conversation.operator, operator, cure=cure)
            if conversation.operator:
                await self._hand_back(tx, conversation, TakeoverEvent.HANDED_BACK, operator)
            elif conversation.requested:
                await self._dismiss(tx, conversation, operator)

    @asynccontextmanager
    async def locked(
        self, namespace: str, conversation_id: UUID
    ) -> AsyncIterator[tuple[Transaction, LockedConversation]]:
        """Runs a transaction in which the conversation is locked."""
        if (channel_id := await takeovers.channel_of(self.db, namespace, conversation_id)) is None:
            raise UnknownConversation
        async with self.transactions.begin(channel_id) as tx:
            if (conversation := await takeovers.lock(tx, channel_id, conversation_id)) is None:
                raise UnknownConversation
            yield tx, conversation

    @property
    def _idle(self) -> timedelta:
        return timedelta(seconds=self.timings.takeover_idle)

    async def _pause_agent(
        self, tx: Transaction, conversation: LockedConversation, operator: Author
    ) -> None:
        """Holds the conversation's turns, and cancels those that wait for a prompt.

        A "yes" that is meant for the operator would otherwise answer the prompt.
        """
        catalog, notices = self.catalog, self.catalog.notices(conversation.channel)
        unfinished = await turns.lock_all(tx, conversation.id)
        last = max(unfinished, key=lambda turn: turn.message_id, default=None)
        await chats.message_to(catalog, tx, conversation, last)  # Nobody holds a chat in vain.
        notice = notices.takeover_started
        if paused := [turn for turn in unfinished if turn.paused]:
            await cancellation.cancel(catalog, tx, paused, for_owner=False)
            notice = join(notice, notices.takeover_cancels_question)
        await outbox.withdraw_progress(tx, conversation.id)
        await cancellation.remove_placeholders(tx, unfinished)
        await takeovers.start(tx, conversation.id, operator, self._idle)
        await notify.send(tx, [conversation.channel_id], notify.Topic.REVOCATIONS)
        await chats.announce(
            *(catalog, tx, conversation, TakeoverEvent.STARTED, notice),
            operator=operator,
            follows=last.message_id if last else None,
        )

    async def _hand_back(
        self,
        tx: Transaction,
        conversation: LockedConversation,
        event: TakeoverEvent,
        operator: Author | None,
    ) -> None:
        notice = self.catalog.notices(conversation.channel).takeover_ended
        await chats.announce(self.catalog, tx, conversation, event, notice, operator=operator)
        await takeovers.delete(tx, conversation.id)

    async def _dismiss(
        self, tx: Transaction, conversation: LockedConversation, operator: Author
    ) -> None:
        event = TakeoverEvent.DISMISSED
        if conversation.expects_operator:
            notice = self.catalog.notices(conversation.channel).takeover_unanswered
            await chats.announce(self.catalog, tx, conversation, event, notice, operator=operator)
        else:
            await chats.record(tx, conversation, event, DISMISSAL_NOTE, operator=operator)
        await takeovers.delete(tx, conversation.id)

    async def _handle_due(self) -> None:
        """Every replica does this, so each case is decided again under the lock."""
        for namespace, conversation_id in await takeovers.due(self.db, self.namespaces):
            with suppress(UnknownConversation):
                async with self.locked(namespace, conversation_id) as (tx, conversation):
                    await self._handle(tx, conversation)

    async def _handle(self, tx: Transaction, conversation: LockedConversation) -> None:
        is_over = conversation.expired or conversation.archived
        if is_over and conversation.operator:
            await self._hand_back(tx, conversation, TakeoverEvent.EXPIRED, None)
        elif conversation.wait_is_over and not conversation.archived:
            notice = self.catalog.notices(conversation.channel).takeover_unanswered
            await chats.announce(self.catalog, tx, conversation, TakeoverEvent.UNANSWERED, notice)
            await takeovers.stop_awaiting(tx, conversation.id)
        elif is_over:
            await takeovers.delete(tx, conversation.id)


async def _check_may_send(
    tx: Transaction, conversation: LockedConversation, operator: Author
) -> None:
    if conversation.operator is None:
        raise TakeoverRefused("the agent has this conversation; take it over first")
    check_holder(conversation.operator, operator, cure="leave it to them, or take it by force")
    if await outbox.has_more_than(tx, conversation.channel_id, MAX_PENDING):
        raise TakeoverRefused(f"the Channel has over {MAX_PENDING} messages waiting; try later")
