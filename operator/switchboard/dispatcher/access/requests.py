"""Raises strangers' requests for access, puts them to the owners, and applies the decisions."""

import logging
import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from switchboard.dispatcher.outbound import send_tools
from switchboard.domain.access import requests
from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.requests import AccessRequest, RequestState
from switchboard.domain.conversation.messages import (
    Author,
    InboundMessage,
    Kind,
    OutboundMessage,
    direct_chat,
)
from switchboard.resources.notices import Notices
from switchboard.store.access import access
from switchboard.store.access import requests as store
from switchboard.store.conversation import conversations
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.frames import Purpose
from switchboard_adapter.contract.messages import ConversationType, Sender

logger = logging.getLogger(__name__)


class TooManyGrants(Exception):
    """The Channel already has `MAX_GRANTS` grants."""


@dataclass(frozen=True)
class AccessRequests:
    """Handles one Channel's requests, in a transaction that holds the lock on the Channel's row."""

    tx: Transaction
    channel_id: int
    authorizer: Authorizer

    async def raise_for(self, strangers: Iterable[Sender]) -> bool:
        """Raises a request for each stranger who has none yet. Returns whether it raised any.

        Past the Channel's limits, a stranger's message vanishes, and a later one can ask again.
        """
        raised = False
        for sender in {each.addresses: each for each in strangers}.values():
            load = await store.load(self.tx, self.channel_id)
            if load.open >= requests.MAX_OPEN or load.last_hour >= requests.MAX_PER_HOUR:
                break
            if await store.has_asked(self.tx, self.channel_id, sender.addresses):
                continue
            name, number = requests.stored_name(sender.name), _new_number(load.numbers)
            request = await store.add(self.tx, self.channel_id, sender.addresses, name, number)
            await self._ask_owners(request)
            raised = True
        return raised

    async def take_answers(self, admitted: Sequence[InboundMessage]) -> list[InboundMessage]:
        """Applies the owners' answers, and returns the batch with each as a control message."""
        return [await self._take_answer(message) for message in admitted]

    async def decide(self, request: AccessRequest, *, allow: bool, by: Author) -> bool:
        """Stores a decision and announces it. Returns False if the request is no longer open.

        Raises TooManyGrants, and leaves the request open, if the Channel can have no more grants.
        """
        tx, channel_id = self.tx, self.channel_id
        if request.state is not RequestState.OPEN:
            return False
        facts = await access.facts(tx, channel_id)
        if allow and len(facts.granted) >= requests.MAX_GRANTS:
            raise TooManyGrants
        state = RequestState.ALLOWED if allow else RequestState.DENIED
        if not await store.close(tx, request.id, state):
            return False
        if allow:
            await store.grant(tx, channel_id, request, by)
            granted = replace(facts, granted=facts.granted | {request.addresses[0]})
            await self._welcome(replace(self.authorizer, facts=granted), request)
        else:
            await store.deny(tx, channel_id, request.addresses)
        await self._show_outcome(request, requests.closed(request, allow, by, self._notices))
        logger.info("%s: a request for access was %s", self.authorizer.channel.key, state.lower())
        return True

    async def _take_answer(self, message: InboundMessage) -> InboundMessage:
        notices, source = self._notices, message.source
        if source is None or (answer := requests.read_answer(message, notices)) is None:
            return message
        request = await store.named_by(self.tx, self.channel_id, answer, source.chat)
        if request is None:
            expected = answer.pressed or requests.takes_requests(self.authorizer.channel)
            is_answer = answer.certain and expected
            return message.as_control(notices.access_request_closed) if is_answer else message
        try:
            if not await self.decide(request, allow=answer.allow, by=message.author):
                return message.as_control(notices.access_request_closed)
        except TooManyGrants:
            return message.as_control(notices.too_many_grants)
        if answer.pressed and self._abilities.edits:
            return message.as_control()  # The message with the button shows the outcome.
        confirmation = notices.confirm_allowed if answer.allow else notices.confirm_denied
        return message.as_control(confirmation)

    async def _ask_owners(self, request: AccessRequest) -> None:
        """Posts the request in each owner's direct chat, but not in that chat's history."""
        notices, asked = self._notices, set()
        buttons = requests.buttons(request, notices)
        has_buttons = self._abilities.shows_buttons(len(buttons))
        for owner in self.authorizer.owners[: requests.MAX_OWNERS_ASKED]:
            message = await self._addressed_to(self.authorizer, (owner,))
            if message is None or message.conversation in asked:
                continue
            asked.add(message.conversation)
            question = replace(
                message,
                text=requests.question(request, notices),
                shown=None if has_buttons else requests.as_text(request, notices),
                buttons=buttons if has_buttons else (),
                derived_from=request.addresses[0],
            )
            (posted,) = await outbox.post(self.tx, question)
            await store.add_copy(self.tx, request, posted.message_id)

    async def _welcome(self, authorizer: Authorizer, request: AccessRequest) -> None:
        if message := await self._addressed_to(authorizer, request.addresses):
            await outbox.post(self.tx, replace(message, text=self._notices.access_granted))

    async def _show_outcome(self, request: AccessRequest, text: str) -> None:
        """Replaces the request's buttons with its outcome, for those who are still owners."""
        copies = await store.copies(self.tx, request.id) if self._abilities.edits else []
        corrections = (
            OutboundMessage(
                conversation=copy.conversation,
                channel_id=self.channel_id,
                to=copy.to,
                purpose=Purpose.CORRECTION,
                replaces=copy.delivery_id,
                text=text,
            )
            for copy in copies
            if self.authorizer.is_paired(copy.peer)
        )
        await outbox.post(self.tx, *corrections)

    async def _addressed_to(
        self, authorizer: Authorizer, addresses: tuple[str, ...]
    ) -> OutboundMessage | None:
        """Returns an empty notice for a person's direct chat, or None if they may not get one.

        On a phone line nobody gets one, because it would start a phone call.
        """
        if self._abilities.calls:
            return None
        person = Requester(
            addresses=addresses,
            chat=direct_chat(addresses[0]).chat,
            conversation_type=ConversationType.DIRECT,
        )
        channel = authorizer.route_of(person)
        place = await send_tools.direct_chat_with(self.tx, channel, self.channel_id, addresses[0])
        place = replace(place, peer=max(place.peer or (), addresses, key=len))
        recipient = authorizer.routed(send_tools.recipient_in(authorizer, place, place.peer or ()))
        if (refusal := authorizer.check_turn(recipient)) and not refusal.undecided:
            return None
        return OutboundMessage(
            conversation=await conversations.current(
                self.tx, self.channel_id, channel.scope, place
            ),
            channel_id=self.channel_id,
            to=place.to,
            recipient=recipient,
            kind=Kind.CONTROL,
        )

    @property
    def _notices(self) -> Notices:
        return self.authorizer.channel.spec.notices

    @property
    def _abilities(self) -> Abilities:
        return self.authorizer.channel.declaration.abilities


def _new_number(in_use: Collection[str]) -> str:
    lowest = 10 ** (requests.NUMBER_DIGITS - 1)
    while (number := str(lowest + secrets.randbelow(9 * lowest))) in in_use:
        pass
    return number
