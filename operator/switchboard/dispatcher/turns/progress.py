"""Shows in the chat that a turn is running, by typing indicators and drafts."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.conversation.activity import running_tool, tool_notice
from switchboard.domain.conversation.journal import Step, StepState
from switchboard.domain.conversation.messages import OutboundMessage
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import Progress
from switchboard.store.conversation import transcripts
from switchboard.store.database import DATABASE_ERRORS, Pool
from switchboard.store.outbound import outbox, progress
from switchboard.store.turns import turns
from switchboard_adapter.contract.frames import Purpose
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, storable

MAX_DRAFT_LENGTH = 4000
"""A draft shows only what fits one message."""

MAX_STATUS_LENGTH = 500


class ProgressReporter:
    """Reports the progress of one turn.

    Progress goes through the outbox, so its order and its placeholder survive a restart.
    """

    def __init__(
        self,
        turn: Turn,
        binding: AgentBinding,
        *,
        db: Pool,
        transactions: NotifyingTransactions,
        timings: Timings,
    ) -> None:
        self._db = db
        self._transactions = transactions
        self._timings = timings
        self._turn = turn
        self._binding = binding
        self._shown = ""
        self._shown_at = 0.0
        self._status = ""
        self._started: dict[str, Step] = {}

        self._unconfirmed: int | None = None
        """The delivery of the latest change, until it is known that the adapter did not skip it."""

        self.text = ""
        """What the agent has written so far."""

        self.first_text_at: datetime | None = None

    def on_text(self, so_far: str) -> None:
        """Takes the whole text that the agent has written so far."""
        self.text, self._status = so_far, ""
        if so_far and self.first_text_at is None:
            self.first_text_at = datetime.now(UTC)

    def on_status(self, status: str) -> None:
        """Takes the agent's own words for what it is doing."""
        self._status = storable(status[:MAX_STATUS_LENGTH]).strip()

    def on_step(self, step: Step) -> None:
        """Takes each step that the turn's journal has recorded."""
        if step.state is StepState.STARTED:
            self._started[step.key] = step
        else:
            self._started.pop(step.key, None)

    async def run(self) -> None:
        """Reports progress in the way that the Channel allows, until it is cancelled."""
        channel, to, can = self._binding.channel, self._turn.destination, self._binding.abilities
        if channel is None:
            await _repeat(
                self._note, self._timings.built_in_chat_draft, self._timings.built_in_chat_draft
            )
        if channel is None or to is None:
            return
        if to.call:
            await self._attend_call(speak=channel.spec.progress is Progress.PLACEHOLDER)
        # Nobody waits for a scheduled turn, and a reply that edited a placeholder would not notify.
        if channel.spec.progress is Progress.SILENT or self._turn.occurrence:
            return
        if channel.spec.progress is Progress.PLACEHOLDER and can.edits:
            step, pause = (
                self._draft,
                self._timings.group_draft_edit if to.reply_to else self._timings.draft_edit,
            )
        elif can.typing:
            step, pause = self._type, self._timings.typing
        else:
            return
        await _repeat(step, self._timings.first_progress, pause)

    async def _attend_call(self, *, speak: bool) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(
                _repeat(
                    self._type, self._timings.first_progress, self._timings.phone_call_keep_alive
                )
            )
            if speak:
                group.create_task(_repeat(self._speak, self._timings.speech, self._timings.speech))

    async def _speak(self) -> None:
        """Posts the whole text so far as a draft. The adapter knows what the caller has heard."""
        text = storable(self.text[:MAX_DRAFT_LENGTH])
        if text == self._shown:
            return
        async with self._transactions.begin(self._turn.channel_id) as tx:
            clear, _ = await turns.lock_placeholder(tx, self._turn)
            if not clear:
                return
            await outbox.post(tx, self._outgoing(Purpose.DRAFT, text))
        self._shown = text

    async def _note(self) -> None:
        """Stores the draft for the built-in chat, whose clients read it from the database."""
        text = storable(self.text[:MAX_TEXT_LENGTH]) or self._status
        if text != self._shown:
            await transcripts.store_draft(self._db, self._turn, text)
            self._shown = text

    async def _type(self) -> None:
        async with self._transactions.begin(self._turn.channel_id) as tx:
            clear, _ = await turns.lock_placeholder(tx, self._turn)
            if clear:
                await outbox.post(tx, self._outgoing(Purpose.TYPING))

    async def _draft(self) -> None:
        """Posts the placeholder, or updates it with the text so far and what the agent does."""
        notices, running = self._binding.notices, running_tool(self._started.values())
        doing = tool_notice(running, notices, for_owner=not self._turn.by_guest) or self._status
        so_far = storable(self.text[:MAX_DRAFT_LENGTH]).strip()
        activity = doing or notices.thinking
        text = "\n\n".join(filter(None, (so_far, doing))) or activity
        changed = text != self._shown or await self._was_skipped()
        if not (changed or self._needs_renewal()):
            return
        async with self._transactions.begin(self._turn.channel_id) as tx:
            clear, placeholder = await turns.lock_placeholder(tx, self._turn)
            if not clear:
                return
            if placeholder is None:
                text = activity
                (said,) = await outbox.post(tx, self._outgoing(Purpose.PLACEHOLDER, text))
                await turns.set_placeholder(tx, self._turn, said.delivery_id)
            else:
                draft = await progress.post_draft(tx, self._turn, text, activity)
                self._unconfirmed = draft if changed else None
        self._shown, self._shown_at = text, time.monotonic()

    async def _was_skipped(self) -> bool:
        if self._unconfirmed is None:
            return False
        skipped = await progress.was_skipped(self._db, self._unconfirmed)
        if skipped is False:
            self._unconfirmed = None
        return bool(skipped)

    def _needs_renewal(self) -> bool:
        age = time.monotonic() - self._shown_at
        return self._binding.abilities.previews and age >= self._timings.preview_renewal

    def _outgoing(self, purpose: Purpose, text: str = "") -> OutboundMessage:
        return OutboundMessage(
            conversation=self._turn.conversation,
            channel_id=self._turn.channel_id,
            to=self._turn.destination,
            recipient=self._turn.requester,
            purpose=purpose,
            text=text,
        )


async def show_remote_tool(
    catalog: Catalog, transactions: NotifyingTransactions, turn: Turn, tool: str
) -> None:
    """Shows a remote agent's tool call in the turn's placeholder, if it has one.

    The call may have come to a replica other than the one with the turn's ProgressReporter.
    """
    text = tool_notice(tool, catalog.notices(turn.channel), for_owner=not turn.by_guest)
    async with transactions.begin(turn.channel_id) as tx:
        clear, placeholder = await turns.lock_placeholder(tx, turn)
        if text and clear and placeholder:
            await progress.post_draft(tx, turn, text, text)


async def _repeat(step: Callable[[], Awaitable[None]], first: float, pause: float) -> None:
    await asyncio.sleep(first)
    while True:
        with suppress(*DATABASE_ERRORS):
            await step()
        await asyncio.sleep(pause)
