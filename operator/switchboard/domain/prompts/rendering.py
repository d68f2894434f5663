"""Renders a prompt for a chat, while it is open and after it has closed."""

import re
from uuid import UUID

from switchboard.domain.access.callers import caller_name, is_caller, name_in_chat
from switchboard.domain.conversation.messages import Author, literal
from switchboard.domain.prompts.prompts import Prompt, PromptKind, PromptState, Value
from switchboard.resources.notices import Notices, fill
from switchboard_adapter.contract.messages import Button

MAX_NAME_LENGTH = 100

_BUTTON_DATA = re.compile(r"([0-9a-f]{32}):([0-9]{1,2})")


def buttons(prompt_id: UUID, prompt: Prompt, notices: Notices) -> tuple[Button, ...]:
    """Returns the prompt's buttons. Their data has only the prompt's id and a position."""
    return tuple(
        Button(label=_label(value, notices), data=f"{prompt_id.hex}:{index}")
        for index, value in enumerate(prompt.buttons)
    )


def parse_button_data(data: str) -> tuple[UUID | None, int]:
    """Returns the prompt's id and the button's position. The id is None for unknown data."""
    found = _BUTTON_DATA.fullmatch(data)
    return (UUID(found[1]), int(found[2])) if found else (None, 0)


def as_text(
    prompt: Prompt,
    notices: Notices,
    *,
    on_call: bool = False,
    number: str | None = None,
    quoting: bool = False,
) -> str:
    """Renders a prompt without buttons, with its options and its `instructions`."""
    how = instructions(prompt, notices, on_call=on_call, number=number, quoting=quoting)
    if prompt.kind is PromptKind.APPROVAL:
        return _append(prompt, how)
    listed = (f"{place}. {literal(option)}" for place, option in enumerate(prompt.options, 1))
    return _append(prompt, "\n".join(listed), how)


def instructions(
    prompt: Prompt,
    notices: Notices,
    *,
    on_call: bool = False,
    number: str | None = None,
    quoting: bool = False,
) -> str:
    """Says how to answer a prompt in words.

    The instructions ask for the confirmation `number` if there is one, and otherwise for a quote if
    `quoting` is set.
    """
    is_approval = prompt.kind is PromptKind.APPROVAL
    if on_call:
        return notices.say_yes_or_no if is_approval else notices.say_option
    if number and is_approval:
        return fill(notices.reply_yes_or_no_with_number, number=number)
    if number:
        return fill(notices.reply_option_with_number, number=number)
    if quoting:
        return notices.quote_yes_or_no if is_approval else notices.quote_option
    return notices.reply_yes_or_no if is_approval else notices.reply_option


def with_note(prompt: Prompt, note: str | None) -> Prompt:
    """Returns the prompt with the note as its last paragraph."""
    return prompt.model_copy(update={"text": _append(prompt, note)}) if note else prompt


def for_approver(prompt: Prompt, asker: Author, channel: str, notices: Notices) -> Prompt:
    """Returns the prompt with a first paragraph that says where it comes from."""
    who = name_and_address(asker.name, asker.address)
    origin = fill(notices.about_message, sender=who, channel=literal(channel))
    return prompt.model_copy(update={"text": f"{origin}\n\n{prompt.text}"})


def name_and_address(name: str, address: str) -> str:
    """Names a person in Markdown, for someone who has to decide about them.

    People choose their own names, so the address is shown too. An API caller has only a name.
    """
    name = name[:MAX_NAME_LENGTH].strip()
    if is_caller(address):
        return literal(name or caller_name(address))
    return literal(f"{name} ({address})" if name else address)


def with_link(prompt: Prompt, url: str, notices: Notices) -> str:
    """Renders a credential prompt with the URL of its page."""
    return _append(prompt, fill(notices.credential_link, url=f"<{url}>"))


def link_sent_separately(prompt: Prompt, notices: Notices) -> str:
    """Renders a credential prompt whose URL was sent in a direct message."""
    return _append(prompt, notices.credential_link_sent)


def without_link(prompt: Prompt, notices: Notices) -> str:
    """Renders a credential prompt for which no URL can be offered."""
    return _append(prompt, notices.no_credential_link)


def closed(
    prompt: Prompt, state: PromptState, value: Value, by: Author | None, notices: Notices
) -> str:
    """Renders a closed prompt with its outcome."""
    if state is not PromptState.ANSWERED:
        expired = state is PromptState.EXPIRED
        return _append(prompt, notices.shown_expired if expired else notices.shown_cancelled)
    outcome = _outcome(prompt, value, notices)
    if by:
        outcome = fill(notices.shown_by, outcome=outcome, name=name_in_chat(by, notices))
    return _append(prompt, outcome)


def _outcome(prompt: Prompt, value: Value, notices: Notices) -> str:
    if prompt.kind is PromptKind.APPROVAL:
        return notices.shown_approved if value else notices.shown_denied
    if value is None:
        return notices.shown_declined
    if prompt.kind is PromptKind.CHOICE:
        return fill(notices.shown_chosen, option=literal(str(value)))
    # The name of a vault entry is for the agent, not for whoever can read the chat.
    return notices.shown_credential_chosen


def acknowledged(value: Value, notices: Notices) -> str:
    """Returns the notice that an answer counted, for platforms that cannot edit the prompt."""
    if isinstance(value, bool):
        return notices.confirm_approved if value else notices.confirm_denied
    return notices.confirm_chosen


def answer_for_history(value: Value, notices: Notices) -> str:
    """Returns the text under which an answer is stored in the history."""
    return notices.decline if value is None else _label(value, notices)


def _label(value: Value, notices: Notices) -> str:
    if isinstance(value, bool):
        return notices.approve if value else notices.deny
    return str(value)


def _append(prompt: Prompt, *paragraphs: str) -> str:
    return "\n\n".join((prompt.text, *paragraphs))
