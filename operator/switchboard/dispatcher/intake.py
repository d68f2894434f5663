"""What becomes of messages that are past the gate: turns, answers to prompts, or commands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from switchboard.dispatcher import calls, commands, prompts
from switchboard.dispatcher.context import Context
from switchboard.dispatcher.files import arrivals
from switchboard.domain import intents
from switchboard.domain.admission import Discard
from switchboard.domain.intents import Command, Objection, Pick
from switchboard.domain.limits import Meter, limit_notice
from switchboard.domain.messages import Admitted, Kind, Outgoing, Stored
from switchboard.domain.prompt_forms import pressed
from switchboard.store import messages, outbox
from switchboard.store import prompts as stored_prompts
from switchboard.store.database import Transaction


@dataclass
class Intake:
    """One batch, in one transaction.

    Ordinary messages are stored together. A command or an answer changes what the next message
    means, so each of those is dealt with in its place in the order.
    """

    context: Context
    tx: Transaction
    channel_id: int
    space: str
    meter: Meter

    stored: list[Stored] = field(default_factory=list)
    discarded: list[Discard] = field(default_factory=list)
    _pending: list[Admitted] = field(default_factory=list)

    async def take(self, batch: Sequence[Admitted]) -> None:
        sessions = {message.session for message in batch if message.kind is Kind.TEXT}
        paused = await stored_prompts.paused_sessions(self.tx, self.channel_id, sessions)
        for message in batch:
            if message.session in paused and message.kind is Kind.TEXT:
                await calls.follow_caller(
                    self.context, self.tx, self.channel_id, self.space, message
                )
            match await self._intent(message, paused=message.session in paused):
                case Pick() as pick:  # Past a limit too: it lets a conversation go on.
                    await self._answer(message, pick)
                case Objection() as objection:
                    await self._object(message, objection)
                case Command() as command:
                    await self._obey(message, command)
                case None if not await self._joins_album(message):
                    self._keep(message)
        await self._flush()

    async def _intent(self, message: Admitted, paused: bool) -> Pick | Objection | Command | None:
        if message.kind is not Kind.TEXT:
            return None
        if not message.author.bot and (command := intents.command(message.text)):
            return command
        source = message.source
        button, quoted = (source.button, source.reply_to) if source else (None, None)
        if not paused and button is None and quoted is None:
            return None
        candidates = await stored_prompts.in_session(
            self.tx,
            self.channel_id,
            self.space,
            message.session,
            pressed=pressed(button or "")[0],
            quoted=quoted,
        )
        entitled = partial(prompts.entitled, self.context, message.person)
        return intents.answer(message, candidates, entitled, datetime.now(UTC))

    async def _answer(self, message: Admitted, pick: Pick) -> None:
        if new := await self._store_alone(message.as_control()):
            answered = prompts.answer(self.context, self.tx, pick.asked, pick.value, message.author)
            if not await answered:
                await outbox.post(self.tx, self._notice(new, Objection.CLOSED))

    async def _object(self, message: Admitted, objection: Objection) -> None:
        self._keep(message.as_control(objection))
        if objection is Objection.AMBIGUOUS and await self._flush():
            waiting = await stored_prompts.in_session(
                self.tx, self.channel_id, self.space, message.session, pressed=None, quoted=None
            )
            for asked in waiting:
                if asked.overtaken and asked.shown_at and asked.prompt.buttons:
                    await prompts.ask_again(self.context, self.tx, asked)

    async def _obey(self, message: Admitted, command: Command) -> None:
        control = message.as_control()
        if self._within_limits(control) and (new := await self._store_alone(control)):
            notice, replaces = await commands.obey(
                self.context, self.tx, command, new.conversation, message.person
            )
            await outbox.post(self.tx, self._notice(new, notice, replaces))

    async def _joins_album(self, message: Admitted) -> bool:
        if not (album := arrivals.in_album(message)):
            return False
        await self._flush()
        return await arrivals.join(self.tx, self.channel_id, album, message)

    def _keep(self, message: Admitted) -> None:
        if self._within_limits(message):
            self._pending.append(message)

    def _within_limits(self, message: Admitted) -> bool:
        if refusal := self.meter.charge(message):
            self.discarded.append(refusal)
            if notice := limit_notice(message, datetime.now(UTC)):
                self._pending.append(notice)
        return refusal is None

    async def _store_alone(self, message: Admitted) -> Stored | None:
        await self._flush()
        self._pending.append(message)
        return next(iter(await self._flush()), None)

    async def _flush(self) -> list[Stored]:
        batch, self._pending = self._pending, []
        if not batch:
            return []
        new = await messages.admit(self.tx, self.channel_id, self.space, batch)
        await arrivals.want(self.tx, new)
        notices = (self._notice(each, each.message.notice) for each in new if each.message.notice)
        await outbox.post(self.tx, *notices)
        self.stored += new
        return new

    def _notice(self, to: Stored, text: str, replaces: int | None = None) -> Outgoing:
        return Outgoing(
            conversation=to.conversation,
            channel_id=self.channel_id,
            to=to.message.destination,
            kind=Kind.CONTROL,
            text=text,
            answers=to.id,
            replaces=replaces,
        )
