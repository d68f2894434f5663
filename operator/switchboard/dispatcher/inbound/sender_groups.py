"""Applies the senders' groups to one batch of messages, in the transaction that admits the batch.

Nothing is stored of a sender whose groups must be looked up first, because they may be a stranger.
The adapter keeps their messages, and sends them again with its answer.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta

from switchboard.domain.access.admission import AdmissionPolicy
from switchboard.domain.access.memberships import NamedGroups
from switchboard.domain.access.pairing import PairingState
from switchboard.domain.conversation.messages import session_id
from switchboard.store import prompts
from switchboard.store.access import memberships
from switchboard.store.database import Transaction
from switchboard_adapter.contract.frames import Received
from switchboard_adapter.contract.membership import Membership
from switchboard_adapter.contract.messages import Message


@dataclass(frozen=True, kw_only=True)
class SenderGroups:
    """Adds the adapter's answers to the facts, and finds the senders who still lack one."""

    tx: Transaction
    channel_id: int
    policy: AdmissionPolicy
    named: NamedGroups
    received: Received
    lifetime: timedelta

    @property
    def attested(self) -> list[Membership]:
        return self.named.attested(self.received.memberships, self.policy.now, self.lifetime)

    def added_to(self, state: PairingState) -> PairingState:
        """Returns the state with the memberships that came with the batch."""
        return replace(state, memberships=state.access_facts.knowing(self.attested).memberships)

    async def undecided(self, state: PairingState) -> tuple[str, ...]:
        """Returns the senders for whom a look-up could change what becomes of a message."""
        asked = set(self.named.to_look_up)
        unknown = [
            each
            for each in self._messages
            if asked - state.memberships.get(_sender(each), {}).keys()
        ]
        answers = await self._possible_answers(unknown) if self.named.approvers else []
        waiting = (
            _sender(each)
            for each in unknown
            if self.policy.awaits_groups(
                state, each, self.named.approvers if each in answers else ()
            )
        )
        return tuple(dict.fromkeys(waiting))

    async def save(self, state: PairingState) -> None:
        """Stores the memberships that came with the batch, but not those of strangers."""
        if attested := self.attested:
            allowed = {_sender(it) for it in self._messages if self.policy.knows_sender(state, it)}
            await memberships.save(
                self.tx, self.channel_id, attested, self.lifetime, admitted=allowed
            )

    @property
    def _messages(self) -> list[Message]:
        return [*self.received.messages, *(edit.message for edit in self.received.edits)]

    async def _possible_answers(self, batch: list[Message]) -> list[Message]:
        """Returns the messages that may answer a prompt, so that being an approver matters."""
        sessions = [session_id(self.policy.channel.spec.provider, each) for each in batch]
        paused = await prompts.paused_sessions(self.tx, self.channel_id, sessions) if batch else ()
        pairs = zip(batch, sessions, strict=True)
        return [each for each, session in pairs if each.button is not None or session in paused]


def without_senders(received: Received, addresses: Collection[str]) -> Received:
    """Returns the batch without these senders, and without the cursor, which would pass them."""
    if not addresses:
        return received
    messages = tuple(each for each in received.messages if _sender(each) not in addresses)
    edits = tuple(each for each in received.edits if _sender(each.message) not in addresses)
    return received.model_copy(update={"messages": messages, "edits": edits, "cursor": None})


def _sender(message: Message) -> str:
    return message.sender.addresses[0]
