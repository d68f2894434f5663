"""Decides what a person is told when their message has to wait behind an open prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from switchboard.domain.access.people import Person
from switchboard.domain.prompts import rendering
from switchboard.domain.prompts.intents import Entitled, how_to_point
from switchboard.domain.prompts.prompts import PromptKind, StoredPrompt
from switchboard.resources.notices import Notices, join
from switchboard_adapter.contract.declaration import Abilities


class Reminder(NamedTuple):
    """The notice that a question is waiting."""

    text: str

    question: str | None = None
    """The question and its instructions, if the chat is to show them again below the notice."""


@dataclass(frozen=True)
class ReminderWriter:
    """Writes the reminder for one person."""

    person: Person
    entitled: Entitled
    abilities: Abilities
    notices: Notices

    def write(self, blocking: Sequence[StoredPrompt]) -> Reminder:
        """Returns the reminder of a paused turn's prompts.

        A person who can answer none of them learns nothing about them.
        """
        notices, is_asker = self.notices, blocking[0].asker in self.person.addresses
        on_call = self.abilities.calls
        how_to_cancel = notices.how_to_cancel_on_call if on_call else notices.how_to_cancel
        cancel = how_to_cancel if is_asker or self.person.is_owner else None
        if not (own := [asked for asked in blocking if self._can_answer(asked, is_asker)]):
            return Reminder(join(notices.waiting_for_other, cancel))
        if self._must_repeat(asked := own[0]):
            again = rendering.as_text(asked.prompt, notices, on_call=on_call, number=asked.number)
            return Reminder(join(notices.waiting_for_you, cancel), again)
        return Reminder(join(notices.waiting_for_you, self._how_to_answer(own), cancel))

    def _can_answer(self, asked: StoredPrompt, is_asker: bool) -> bool:
        """Says whether the person has been sent the prompt, and may do more than deny it."""
        if asked.destination is not None:
            has_link = is_asker or asked.prompt.kind is not PromptKind.CREDENTIAL
            if asked.delivery_id is None or not has_link:
                return False
        return self.entitled(asked, asked.prompt.values[0])

    def _must_repeat(self, asked: StoredPrompt) -> bool:
        """Says whether a plain "yes" will answer, so that the person has to see what it means."""
        can_point = self.abilities.shows_buttons(len(asked.prompt.buttons)) or self.abilities.quotes
        return bool(asked.destination and asked.prompt.buttons) and not can_point

    def _how_to_answer(self, own: Sequence[StoredPrompt]) -> str | None:
        asked, notices = own[0], self.notices
        is_credential = asked.prompt.kind is PromptKind.CREDENTIAL
        if asked.destination is None:  # Each client of the built-in chat has its own controls.
            can_type = len(own) == 1 and not is_credential
            return rendering.instructions(asked.prompt, notices) if can_type else None
        if is_credential:
            return notices.answer_by_link
        return how_to_point(asked, self.abilities).notice(notices)
