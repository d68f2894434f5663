"""Takes messages for the built-in chat, which every Agent has. The API authorizes the callers."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from switchboard.dispatcher import cancellation
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.inbound.handling import MessageHandler
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.outbound.send_tools import KeyReused
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.access.quotas import QuotaCounter
from switchboard.domain.conversation.files import FileData, file_note
from switchboard.domain.conversation.kept_files import keeping_period
from switchboard.domain.conversation.messages import Author, InboundMessage, Kind
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import ConversationScope, Limits
from switchboard.resources.notices import DEFAULT_NOTICES
from switchboard.resources.resource import Key
from switchboard.store import channels
from switchboard.store.conversation import messages, transcript_files
from switchboard.store.database import Pool
from switchboard.store.turns import turns
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.model import MAX_TEXT_LENGTH


@dataclass(frozen=True)
class WrittenMessage:
    """Identifies a stored message, and the conversation in which its reply will appear."""

    id: int
    conversation: UUID


@dataclass(frozen=True, kw_only=True)
class BuiltInChat:
    """Stores what API callers write to an Agent."""

    db: Pool
    catalog: Catalog
    transactions: NotifyingTransactions
    turns_cancelled: Wakeup
    timings: Timings

    async def write(
        self,
        agent: Key,
        *,
        space: str,
        session: str | None,
        author: Author,
        text: str,
        files: Sequence[FileData] = (),
        key: str | None = None,
    ) -> WrittenMessage:
        """Stores a message, which becomes a turn, a command or an answer as it would on a Channel.

        Without a session, it starts a turn in a new conversation that no other message joins.
        """
        channel_id = await channels.built_in_chat(self.db, agent)
        person = self.catalog.policy_set(agent.namespace).person(
            (author.address,), is_owner=author.is_owner
        )
        text = " ".join(filter(None, [*map(file_note, files), text]))[:MAX_TEXT_LENGTH]
        idempotency_key = f"write {author.address} {key or uuid4()}"
        message = InboundMessage(
            idempotency_key=idempotency_key,
            session=session,
            kind=Kind.TEXT,
            author=author,
            person=person,
            text=text,
        )
        async with self.transactions.begin(channel_id) as tx:
            if earlier := await messages.lock_idempotency_key(tx, channel_id, idempotency_key):
                # The text of a command or an answer is not kept.
                first = (earlier.space, earlier.session, earlier.text or text)
                other_files = files and await transcript_files.differ(tx, earlier.id, files)
                if other_files or first != (space, session, text):
                    raise KeyReused("this idempotency key was used for another message")
                return WrittenMessage(earlier.id, earlier.conversation)
            handler = MessageHandler(
                self.catalog,
                self.timings,
                tx,
                channel_id,
                ConversationScope(space),
                QuotaCounter(Limits(), Abilities(), DEFAULT_NOTICES),
            )
            await handler.handle([message])
            (stored,) = handler.stored
            await transcript_files.add(tx, stored.id, files, keeping_period(None))
        self.turns_cancelled.set()
        return WrittenMessage(stored.id, stored.conversation)

    async def cancel(self, agent: Key, message_id: int) -> bool:
        """Cancels the turn of one message, unless that turn has ended.

        Returns False if the Agent's built-in chat has no such message.
        """
        if (channel_id := await messages.built_in_chat_of(self.db, agent, message_id)) is None:
            return False
        async with self.transactions.begin(channel_id) as tx:
            await messages.lock_conversation_of(tx, message_id)
            if locked := await turns.lock_of_message(tx, message_id):
                notice = DEFAULT_NOTICES.cancelled
                await cancellation.cancel_and_tell(self.catalog, tx, locked, notice)
        self.turns_cancelled.set()
        return True
