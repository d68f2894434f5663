"""Decides, without any I/O, which of an adapter's messages are admitted."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from switchboard.domain.access import pairing, requests
from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.pairing import PairingState
from switchboard.domain.access.people import awaited_group
from switchboard.domain.access.policy import PolicySet
from switchboard.domain.conversation.group_context import gives_context
from switchboard.domain.conversation.messages import (
    Author,
    InboundMessage,
    Kind,
    marked_text,
    platform_id,
    session_id,
)
from switchboard.resources.access_policy import Action
from switchboard.resources.channel import Channel, Groups, Mode
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.messages import ConversationType, Message, Sender


class DiscardReason(StrEnum):
    """Says why a message was dropped. Only a count for each reason is kept."""

    BOT = "Bot"
    GROUP_IGNORED = "GroupIgnored"
    NOT_MENTIONED = "NotMentioned"
    ADDRESSES_OTHER = "AddressesOther"
    AWAITING_PAIRING = "AwaitingPairing"
    IDENTIFIED = "Identified"
    DENIED = "Denied"
    OVER_LIMIT = "OverLimit"
    BOT_LOOP = "BotLoop"
    DUPLICATE = "Duplicate"


_UNANSWERED = frozenset(
    {
        DiscardReason.NOT_MENTIONED,
        DiscardReason.ADDRESSES_OTHER,
        DiscardReason.DENIED,
        DiscardReason.BOT,
    }
)


@dataclass(frozen=True)
class Permissions:
    """Says whether a sender may start turns, and whether watches may see their messages."""

    message: bool
    signal: bool


def kind_of(mode: Mode, permissions: Permissions) -> Kind | None:
    """Says whether a message becomes a turn, a signal that is never answered, or nothing."""
    if mode is Mode.MESSAGE and permissions.message:
        return Kind.TEXT
    return Kind.SIGNAL if permissions.signal else None


class AdmissionDecision(NamedTuple):
    """Holds the pairing state after a batch of messages, and a verdict for each message."""

    pairing_state: PairingState
    verdicts: list[InboundMessage | DiscardReason]

    @property
    def admitted(self) -> list[InboundMessage]:
        return [verdict for verdict in self.verdicts if isinstance(verdict, InboundMessage)]

    @property
    def discarded(self) -> list[DiscardReason]:
        return [verdict for verdict in self.verdicts if isinstance(verdict, DiscardReason)]

    def unanswered(self, messages: Iterable[Message]) -> list[Message]:
        """Returns those of the judged messages that are no part of a conversation's history."""
        return [
            message
            for message, verdict in zip(messages, self.verdicts, strict=True)
            if (
                verdict.kind is Kind.SIGNAL
                if isinstance(verdict, InboundMessage)
                else verdict in _UNANSWERED
            )
        ]


@dataclass(frozen=True)
class AdmissionPolicy:
    """Applies one Channel's pairing, group setting and access rules at one moment."""

    channel: Channel
    policies: PolicySet
    now: datetime

    def decide(
        self,
        pairing_state: PairingState,
        messages: Iterable[Message],
        stored_keys: Collection[str] = (),
    ) -> AdmissionDecision:
        """Judges the messages in order, because a code pairs its sender for the very next message.

        `stored_keys` are the idempotency keys of those messages that are stored already. This is
        the only place that removes duplicates. It comes before routing, so a repeat uses up no
        limit and answers no later prompt.
        """
        seen = set(stored_keys)
        verdicts: list[InboundMessage | DiscardReason] = []
        for message in messages:
            pairing_state, verdict = self._judge(pairing_state, message)
            if isinstance(verdict, InboundMessage):
                if verdict.idempotency_key in seen:
                    verdict = DiscardReason.DUPLICATE
                else:
                    seen.add(verdict.idempotency_key)
            verdicts.append(verdict)
        return AdmissionDecision(pairing_state, verdicts)

    def edited(self, pairing_state: PairingState, message: Message) -> InboundMessage | None:
        """Returns an edited message as it is to be stored, or None if the edit is ignored.

        The stored text of an album or a voice note holds more than the edited caption.
        """
        authorizer = self._authorizer(pairing_state)
        requester = _requester(authorizer, message)
        is_caption = message.album or any(each.voice for each in message.attachments)
        if is_caption or not authorizer.decide(Action.RECEIVE_MESSAGE, requester).allowed:
            return None
        return self._candidate(pairing_state, message, requester)

    def awaits_groups(
        self, pairing_state: PairingState, message: Message, approvers: Iterable[Subjects]
    ) -> bool:
        """Says whether what becomes of the message depends on a group that is not known.

        `approvers` are those of the prompts that the message may answer.
        """
        authorizer = self._authorizer(pairing_state)
        if authorizer.awaits_pairing:
            return False
        requester = _requester(authorizer, message)
        if authorizer.undecided_route(requester):
            return any(_is_heard(each, message) for each in self.channel.routed)
        if not _is_heard(authorizer.route_of(requester), message):
            return False
        decisions = [authorizer.decide(action, requester) for action in Action]
        if any(each.awaits_group for each in decisions):
            return True
        person = authorizer.person(requester)
        allowed = any(each.allowed for each in decisions)
        return allowed and any(awaited_group(each, person) for each in approvers)

    def knows_sender(self, pairing_state: PairingState, message: Message) -> bool:
        """Says whether a rule allows the sender anything in the message's chat."""
        authorizer = self._authorizer(pairing_state)
        requester = _requester(authorizer, message)
        return any(authorizer.decide(action, requester).allowed for action in Action)

    def strangers(self, decision: AdmissionDecision, messages: Iterable[Message]) -> list[Sender]:
        """Returns the senders of those judged messages that may raise a request for access."""
        if not requests.takes_requests(self.channel):
            return []
        authorizer = self._authorizer(decision.pairing_state)
        return [
            message.sender
            for message in decision.unanswered(messages)
            if message.button is None
            and requests.may_ask(authorizer, _requester(authorizer, message))
        ]

    def _judge(
        self, pairing_state: PairingState, message: Message
    ) -> tuple[PairingState, InboundMessage | DiscardReason]:
        if _in_group(message) and self._groups(pairing_state, message) is Groups.IGNORE:
            return pairing_state, DiscardReason.GROUP_IGNORED
        if not message.forwarded:
            pairing_state, verdict = self._try_codes(pairing_state, message)
            if verdict:
                return pairing_state, verdict
        if pairing_state.access_facts.awaits_pairing(self.channel):
            return pairing_state, DiscardReason.AWAITING_PAIRING
        return pairing_state, self._authorize(pairing_state, message)

    def _try_codes(
        self, pairing_state: PairingState, message: Message
    ) -> tuple[PairingState, InboundMessage | DiscardReason | None]:
        """Checks whether the message is a pairing code or an identification code.

        It gives no verdict if the message matches neither. The message may then count as a wrong
        guess.
        """
        sender, text, probe = message.sender, message.text, pairing_state.probe
        address = sender.addresses[0]
        is_paired = self._authorizer(pairing_state).is_paired(sender.addresses)
        is_owner = is_paired and not sender.unverified
        if not sender.bot and pairing.matches_code(pairing_state.code, address, text, self.now):
            if not is_paired:
                pairing_state = replace(
                    pairing_state, code=None, addresses=(*pairing_state.addresses, address)
                )
            notices = self.channel.spec.notices
            notice = notices.already_paired if is_paired else notices.paired
            return pairing_state, self._candidate(pairing_state, message).as_control(notice)
        if probe and pairing.matches_code(probe, address, text, self.now):
            pairing_state = replace(pairing_state, probe=replace(probe, sender=sender))
            known = self._candidate(pairing_state, message).as_control()
            return pairing_state, known if is_owner else DiscardReason.IDENTIFIED
        if is_owner and pairing.is_pairing_link(text):
            return pairing_state, self._candidate(pairing_state, message).as_control()
        if not is_owner and not sender.bot and (pairing_state.code or probe):
            code = pairing.count_wrong_guess(pairing_state.code, address, text)
            pairing_state = replace(
                pairing_state, code=code, probe=pairing.count_wrong_guess(probe, address, text)
            )
        return pairing_state, None

    def _authorize(
        self, pairing_state: PairingState, message: Message
    ) -> InboundMessage | DiscardReason:
        authorizer = self._authorizer(pairing_state)
        requester = _requester(authorizer, message)
        spec = authorizer.route_of(requester).spec
        if _in_group(message) and spec.groups is Groups.MENTION and not message.mentioned:
            return DiscardReason.NOT_MENTIONED
        # A message for someone else starts no turn. With `Always`, watches may still see it.
        for_other = _in_group(message) and message.addresses_other
        if for_other and spec.groups is Groups.MENTION:
            return DiscardReason.ADDRESSES_OTHER
        permissions = Permissions(
            message=authorizer.decide(Action.RECEIVE_MESSAGE, requester).allowed,
            signal=authorizer.decide(Action.RECEIVE_SIGNAL, requester).allowed,
        )
        kind = kind_of(spec.mode, permissions)
        if for_other and kind is Kind.TEXT:
            if not permissions.signal:
                return DiscardReason.ADDRESSES_OTHER
            kind = Kind.SIGNAL
        if kind is None or (kind is Kind.SIGNAL and message.button is not None):
            return DiscardReason.BOT if requester.bot else DiscardReason.DENIED
        candidate = self._candidate(pairing_state, message, requester)
        return replace(candidate, kind=kind, feeds_watches=permissions.signal)

    def _candidate(
        self, pairing_state: PairingState, message: Message, requester: Requester | None = None
    ) -> InboundMessage:
        authorizer = self._authorizer(pairing_state)
        requester = requester or _requester(authorizer, message)
        person, idempotency_key = (
            authorizer.person(requester),
            platform_id(pairing_state.account, message),
        )
        if before_move := requester.chat != message.chat:
            message = message.model_copy(update={"chat": requester.chat, "reply_to": None})
        return InboundMessage(
            idempotency_key=idempotency_key,
            session=session_id(self.channel.spec.provider, message),
            kind=Kind.TEXT,
            author=Author.of(person, message.sender.name),
            person=person,
            text=marked_text(message),
            source=message,
            requester=requester,
            before_move=before_move,
        )

    def _groups(self, pairing_state: PairingState, message: Message) -> Groups:
        authorizer = self._authorizer(pairing_state)
        return authorizer.route_of(_requester(authorizer, message)).spec.groups

    def _authorizer(self, pairing_state: PairingState) -> Authorizer:
        return Authorizer(self.channel, self.policies, pairing_state.access_facts)


def _requester(authorizer: Authorizer, message: Message) -> Requester:
    sender = message.sender
    requester = Requester(
        addresses=sender.addresses,
        chat=authorizer.facts.present_id(message.chat),
        conversation_type=message.conversation_type,
        as_owner=authorizer.is_paired(sender.addresses) and not sender.unverified,
        bot=sender.bot,
        unverified=sender.unverified,
    )
    return authorizer.routed(requester)


def _is_heard(channel: Channel, message: Message) -> bool:
    """Says whether the message would be stored on this route, if its sender were allowed."""
    if not _in_group(message) or channel.spec.groups is Groups.ALWAYS:
        return True
    stores_context = gives_context(channel) and not channel.declaration.abilities.history
    return channel.spec.groups is Groups.MENTION and (message.mentioned or stores_context)


def _in_group(message: Message) -> bool:
    return message.conversation_type is ConversationType.GROUP
