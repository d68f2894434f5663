"""Turns each admitted message into a turn, an answer to a prompt, or a command, and stores it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from switchboard.dispatcher.inbound import attachments, commands
from switchboard.dispatcher.prompts import abandoning, answering, reminding
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.admission import DiscardReason
from switchboard.domain.access.quotas import QuotaCounter
from switchboard.domain.conversation.messages import (
    InboundMessage,
    Kind,
    OutboundMessage,
    StoredMessage,
)
from switchboard.domain.prompts import intents
from switchboard.domain.prompts.intents import (
    AnswerReader,
    NotEntitled,
    Objection,
    PickedAnswer,
    Reading,
    WrongNumber,
)
from switchboard.domain.prompts.prompts import MAX_WRONG_NUMBERS
from switchboard.domain.prompts.rendering import acknowledged, parse_button_data
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import ConversationScope
from switchboard.resources.notices import Notices
from switchboard.store import prompts
from switchboard.store.conversation import messages
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.commands import Command


@dataclass
class MessageHandler:
    """Handles one batch of admitted messages inside the caller's transaction.

    Ordinary messages are stored together. A command or an answer changes what the next message
    means, so each is handled at its place in the order. Afterwards, `stored` has the stored
    messages, and `discarded` has the reason for each message that a quota dropped.
    """

    catalog: Catalog
    timings: Timings
    tx: Transaction
    channel_id: int
    scope: ConversationScope
    quotas: QuotaCounter

    keep_files_for: timedelta | None = None
    """How long the messages' files are kept, if they outlast their turns."""

    stored: list[StoredMessage] = field(default_factory=list)
    discarded: list[DiscardReason] = field(default_factory=list)

    notified: bool = False
    """Whether a notice about a paused turn was posted, which no stored message would reveal."""

    _pending: list[InboundMessage] = field(default_factory=list)

    async def handle(self, batch: Sequence[InboundMessage]) -> None:
        """Handles the messages in order. The batch must contain no duplicates."""
        sessions = {message.session for message in batch if message.kind is Kind.TEXT}
        stored_before = len(self.stored)
        paused = await prompts.paused_sessions(self.tx, self.channel_id, sessions)
        for message in batch:
            if message.session in paused and message.kind is Kind.TEXT:
                self.notified |= await abandoning.follow_caller(
                    self.catalog, self.tx, self.channel_id, self.scope, message
                )
            match await self._intent(message, paused=message.session in paused):
                case PickedAnswer() as pick:  # No quota applies: an answer unblocks a turn.
                    await self._answer(message, pick)
                case Objection() as objection:
                    await self._reject_answer(message, objection)
                case NotEntitled(asked):
                    self._charge_and_queue(
                        message.as_control(answering.who_may_answer(self.catalog, asked))
                    )
                case WrongNumber() as wrong:
                    await self._count_wrong_number(message, wrong)
                case Command() as command:
                    await self._run_command(message, command)
                case None if not await self._joins_album(message):
                    self._charge_and_queue(message)
        await self._flush()
        held_up = (each for each in self.stored[stored_before:] if each.message.session in paused)
        self.notified |= await reminding.remind_senders(self.catalog, self.tx, held_up)

    async def _intent(self, message: InboundMessage, paused: bool) -> Reading | Command | None:
        """Says which command or answer a message is. Returns None for an ordinary message."""
        if message.kind is not Kind.TEXT:
            return None
        if command := intents.command(message):
            return command
        source = message.source
        button, quoted = (source.button, source.reply_to) if source else (None, None)
        if not paused and button is None and quoted is None:
            return None
        candidates = await prompts.in_session(
            self.tx,
            self.channel_id,
            self.scope,
            message.session,
            pressed=parse_button_data(button or "")[0],
            quoted=quoted,
        )
        entitled = partial(answering.entitled, self.catalog, message.person)
        reader = AnswerReader(
            message, self.quotas.abilities, entitled, datetime.now(UTC), self._notices
        )
        return reader.read(candidates)

    async def _answer(self, message: InboundMessage, pick: PickedAnswer) -> None:
        await self._flush()
        self._pending.append(message.as_control())
        (new,) = await self._flush()
        if not await answering.answer(
            self.catalog, self.tx, pick.asked, pick.value, message.author
        ):
            await outbox.post(self.tx, self._notice(new, self._notices.answer_closed))
        elif pick.asked.copy_of and not self.quotas.abilities.edits:
            await outbox.post(self.tx, self._notice(new, acknowledged(pick.value, self._notices)))

    async def _count_wrong_number(self, message: InboundMessage, wrong: WrongNumber) -> None:
        """Counts a wrong guess, even if the sender is over a limit and so gets no notice."""
        notice = self._notices.wrong_number
        for asked in wrong.prompts:
            if await prompts.count_wrong_number(self.tx, asked.id) >= MAX_WRONG_NUMBERS:
                await answering.answer(self.catalog, self.tx, asked, False, None)
                notice = self._notices.too_many_wrong_numbers
        self._charge_and_queue(message.as_control(notice))

    async def _reject_answer(self, message: InboundMessage, objection: Objection) -> None:
        """Tells the sender why an answer does not count, and may repeat the question."""
        self._charge_and_queue(message.as_control(objection.notice(self._notices)))
        if objection is Objection.AMBIGUOUS and await self._flush():
            waiting = await prompts.in_session(
                self.tx, self.channel_id, self.scope, message.session, pressed=None, quoted=None
            )
            for asked in waiting:
                if (
                    asked.overtaken
                    and asked.shown_at
                    and asked.prompt.buttons
                    and not asked.copy_of
                ):
                    await answering.ask_again(self.catalog, self.tx, asked)

    async def _run_command(self, message: InboundMessage, command: Command) -> None:
        await self._flush()
        if not self._charge_and_queue(message.as_control()):
            return
        (new,) = await self._flush()
        reply = await commands.run(
            self.catalog, self.tx, command, new, self._notices, self.quotas.abilities
        )
        recipient = message.requester if reply.private else None
        notice = replace(
            self._notice(new, reply.text),
            replaces=reply.replaces,
            recipient=recipient,
            answers=reply.about or new.id,
        )
        await outbox.post(self.tx, notice)

    async def _joins_album(self, message: InboundMessage) -> bool:
        if not (album := attachments.in_album(message)):
            return False
        await self._flush()
        return await attachments.join_album(
            self.tx, self.channel_id, album, message, self._album_wait, self.keep_files_for
        )

    def _charge_and_queue(self, message: InboundMessage) -> bool:
        """Counts the message against the quotas, and queues it for the next `_flush`.

        Returns False if the message is over a limit. A notice may then be stored in its place.
        """
        keep, discard = self.quotas.charge(message)
        if keep:
            self._pending.append(keep)
        if discard:
            self.discarded.append(discard)
        return discard is None

    @property
    def _notices(self) -> Notices:
        return self.quotas.notices

    @property
    def _album_wait(self) -> timedelta:
        return timedelta(seconds=self.timings.album_wait)

    async def _flush(self) -> list[StoredMessage]:
        """Stores the queued messages with their downloads and notices, and returns the messages."""
        batch, self._pending = self._pending, []
        if not batch:
            return []
        new = await messages.store_inbound(
            self.tx,
            self.channel_id,
            self.scope,
            batch,
            self.quotas.abilities,
            timedelta(seconds=self.timings.follow_up_wait),
        )
        await attachments.queue_downloads(self.tx, new, self._album_wait, self.keep_files_for)
        if self.keep_files_for:
            await attachments.link_quotes(self.tx, self.channel_id, self.scope, new)
        notices = (self._notice(each, each.message.notice) for each in new if each.message.notice)
        await outbox.post(self.tx, *notices)
        self.stored += new
        return new

    def _notice(self, to: StoredMessage, text: str) -> OutboundMessage:
        return OutboundMessage(
            conversation=to.conversation,
            channel_id=self.channel_id,
            to=to.message.destination,
            kind=Kind.CONTROL,
            text=text,
            answers=to.id,
        )
