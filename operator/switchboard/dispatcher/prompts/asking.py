"""Sends a paused turn's prompts to the people who can answer them."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, replace
from uuid import UUID, uuid4

from switchboard.dispatcher.channel_ids import ChannelIds
from switchboard.dispatcher.outbound import send_tools
from switchboard.dispatcher.prompts import abandoning, answering, reminding
from switchboard.dispatcher.prompts.approver_lookups import possible_members
from switchboard.dispatcher.prompts.credential_links import lacks_page, with_page
from switchboard.dispatcher.tuning import DispatcherLimits
from switchboard.domain.access.authorizer import Requester
from switchboard.domain.access.urls import digest
from switchboard.domain.conversation.messages import Kind, OutboundMessage
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.domain.prompts import approvers, rendering
from switchboard.domain.prompts.approvers import Approver
from switchboard.domain.prompts.prompts import (
    NUMBER_DIGITS,
    Prompt,
    PromptKind,
    needs_number,
)
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.notices import Notices
from switchboard.store import prompts
from switchboard.store.access import access
from switchboard.store.conversation import conversations
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard.store.prompts import NewPrompt
from switchboard.store.turns import turns
from switchboard_adapter.contract.declaration import Abilities
from switchboard_adapter.contract.messages import ConversationType


@dataclass(frozen=True)
class PromptSender:
    """Sends the prompts of one turn, in the transaction that pauses the turn."""

    catalog: Catalog
    channel_ids: ChannelIds
    public_url: str | None
    limits: DispatcherLimits
    tx: Transaction
    turn: Turn
    binding: AgentBinding

    async def ask(self, batch: tuple[Prompt, ...]) -> None:
        """Stores and sends the prompts, with copies for approvers.

        Cancels a turn that cannot ask.
        """
        tx, turn = self.tx, self.turn
        if await self._pointless(batch):
            await abandoning.abandon_unasked(self.catalog, tx, turn.id)
            return
        if self._from_machine:
            await turns.detach(tx, turn, most=self.limits.detached_pauses)
        ids = [await self._post(prompt) for prompt in batch]
        for prompt_id, prompt in zip(ids, batch, strict=True):
            if lacks_page(self.catalog, self.public_url, turn, prompt):
                await answering.close_unasked(self.catalog, tx, prompt_id, turn.channel)
            elif prompt.buttons and (self._from_machine or await self._note(prompt)):
                for approver in await self._approvers(prompt):
                    await self._post_copy(prompt_id, prompt, approver)
        await answering.ask_next(self.catalog, tx, turn.conversation)
        await reminding.remind_queue(self.catalog, tx, turn)

    @property
    def _from_machine(self) -> bool:
        """Says whether an alert, a bot or an API request started the turn, so nobody is reading."""
        return self.turn.is_from_machine(self.binding.abilities)

    async def _pointless(self, batch: tuple[Prompt, ...]) -> bool:
        """Says whether nobody could answer, or an "ok" would by now mean something else."""
        turn = self.turn
        unreachable = turn.destination is None and not turn.chat_agent
        just_declined = any(answer.value is None for answer in turn.answers)
        insisting = just_declined and all(
            lacks_page(self.catalog, self.public_url, turn, each) for each in batch
        )
        return (
            unreachable or insisting or await conversations.is_archived(self.tx, turn.conversation)
        )

    async def _note(self, prompt: Prompt) -> str | None:
        """Says who can approve the prompt, if the person who is asked cannot."""
        turn, author = self.turn, self.turn.author
        asker = turn.requester or Requester(
            addresses=(author.address,),
            chat=turn.session or "",
            conversation_type=ConversationType.DIRECT,
            as_owner=author.is_owner,
        )
        policies = self.catalog.policy_set(turn.channel.namespace)
        groups = None
        if self.catalog.groups_to_look_up(turn.channel):
            groups = (await access.facts(self.tx, turn.channel_id)).groups_of(asker.addresses)
        return approvers.note_for_asker(
            prompt, self.binding.agent.spec.approvers, policies, asker, self.binding.notices, groups
        )

    async def _post(self, prompt: Prompt) -> UUID:
        """Posts the prompt in the turn's own chat, and returns the prompt's id."""
        tx, turn, can = self.tx, self.turn, self.binding.abilities
        notices = self.binding.notices
        prompt_id, token, number, apart = uuid4(), None, None, None
        question = OutboundMessage(
            conversation=turn.conversation,
            channel_id=turn.channel_id,
            to=turn.destination,
            recipient=turn.requester,
            kind=Kind.TEXT,
            text=prompt.text,
            answers=turn.message_id,
        )
        if lacks_page(self.catalog, self.public_url, turn, prompt):
            question = replace(question, shown=rendering.without_link(prompt, notices))
        elif prompt.kind is PromptKind.CREDENTIAL and turn.destination:
            token = secrets.token_urlsafe(32)
            question, apart = with_page(self.public_url, turn, prompt, question, token, notices)
        elif turn.requester:
            in_group = turn.requester.conversation_type is ConversationType.GROUP
            if needs_number(prompt, can, must_point=in_group):
                number = _new_number(await prompts.numbers_in_use(tx, turn.conversation))
            shown = rendering.with_note(prompt, await self._note(prompt))
            question = _with_answer_form(
                question, prompt_id, shown, can, notices, number, must_point=in_group
            )
            if not question.buttons and not can.quotes:
                question = replace(question, to=None, recipient=None)  # It waits for `ask_next`.
        said, *link = await outbox.post(tx, question, *([apart] if apart else []))
        new = NewPrompt(
            id=prompt_id,
            prompt=prompt,
            conversation=turn.conversation,
            posted=said,
            number=number,
            link_id=link[0].delivery_id if link else None,
            page_digest=token and digest(token),
        )
        await prompts.add(tx, new, turn, self.binding.agent.key.name)
        return prompt_id

    async def _approvers(self, prompt: Prompt) -> list[Approver]:
        catalog, agent = self.catalog, self.binding.agent
        channels = approvers.channels_to_ask_on(
            catalog.channels_of(agent.key), self.binding.channel
        )
        names = [channel.key.name for channel in channels]
        facts = await access.facts_by_name(self.tx, agent.key.namespace, names)
        authorizers = (
            catalog.authorizer(channel.key, facts[channel.key.name])
            for channel in channels
            if channel.key.name in facts
        )
        members = {each.key: await possible_members(self.tx, each, agent) for each in channels}
        return approvers.find_approvers(
            prompt, agent.spec.approvers, filter(None, authorizers), members
        )

    async def _post_copy(self, original: UUID, prompt: Prompt, approver: Approver) -> None:
        """Posts the prompt in an approver's direct chat, but not in that chat's history."""
        tx, turn, authorizer = self.tx, self.turn, approver.authorizer
        channel, can = authorizer.channel, authorizer.channel.declaration.abilities
        if (channel_id := await self.channel_ids.id_of(channel)) is None:
            return
        place = await send_tools.direct_chat_with(tx, channel, channel_id, approver.address)
        recipient = send_tools.recipient_in(authorizer, place, place.peer or ())
        if not approvers.may_get_copy(authorizer, recipient):
            return
        conversation = await conversations.current(tx, channel_id, channel.scope, place)
        in_use = await prompts.numbers_in_use(tx, conversation)
        if (
            conversation == turn.conversation
            or len(in_use) >= self.limits.open_prompts_per_approver
        ):
            return
        copy_id, notices = uuid4(), channel.spec.notices
        shown = rendering.for_approver(prompt, turn.author, turn.channel.name, notices)
        number = _new_number(in_use) if needs_number(prompt, can, must_point=True) else None
        question = OutboundMessage(
            conversation=conversation,
            channel_id=channel_id,
            to=place.to,
            recipient=recipient,
            kind=Kind.CONTROL,
            text=shown.text,
            derived_from=turn.author.address,
        )
        (said,) = await outbox.post(
            tx, _with_answer_form(question, copy_id, shown, can, notices, number, must_point=True)
        )
        new = NewPrompt(
            id=copy_id,
            prompt=prompt,
            conversation=conversation,
            posted=said,
            number=number,
            copy_of=original,
        )
        await prompts.add(tx, new, turn, self.binding.agent.key.name)


def _with_answer_form(
    question: OutboundMessage,
    prompt_id: UUID,
    prompt: Prompt,
    can: Abilities,
    notices: Notices,
    number: str | None,
    *,
    must_point: bool,
) -> OutboundMessage:
    """Gives the question buttons if the platform has room for them, and otherwise instructions."""
    if number is None and can.shows_buttons(len(prompt.buttons)):
        buttons = rendering.buttons(prompt_id, prompt, notices)
        return replace(question, shown=prompt.text, buttons=buttons)
    words = rendering.as_text(prompt, notices, number=number, quoting=must_point)
    return replace(question, shown=words)


def _new_number(in_use: Collection[str | None]) -> str:
    lowest = 10 ** (NUMBER_DIGITS - 1)
    while (number := str(lowest + secrets.randbelow(9 * lowest))) in in_use:
        pass
    return number
