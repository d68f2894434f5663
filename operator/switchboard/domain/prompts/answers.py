"""Reads a typed message as the answer to a prompt.

A wrong yes costs more than asking again, so the whole message must be an answer.
"""

import re
import unicodedata

from switchboard.domain.conversation.marks import without_marks
from switchboard.domain.prompts.prompts import Prompt, PromptKind, Value
from switchboard.resources.notices import DEFAULT_NOTICES, Notices

MAX_APPROVAL_LENGTH = 100
MAX_CHOICE_LENGTH = 2048

# Left out, because they mean yes in one language and no in another: tak (Polish, Malay),
# ne (Korean, Czech), jo (Czech, Albanian), na (Greek, Bengali).
_YES = """
    yes, y, yeah, yea, yep, yup, aye, ok, okay, okey, sure, sure thing, alright, all right,
    approve, approved, i approve, allow, accept, confirm, confirmed, agree, agreed, i agree,
    go ahead, go for it, do it, please do, proceed, of course, absolutely, sounds good, lgtm,
    sí, si, sì, vale, claro, de acuerdo, sim, oui, d'accord, va bene, ja, jawohl, kyllä, igen,
    ano, da, evet, tamam, ya, iya, haan, ndiyo, vâng, да, так, хорошо, ок, ναι, כן, نعم, بله,
    हाँ, हां, ใช่, 是, 是的, 好, 好的, 可以, 同意, はい, 네, 예,
    👍, 👌, ✅, ✔, ✓, ☑, 🆗
"""  # noqa: RUF001
_NO = """
    no, n, nope, nah, nay, no way, never, not now, deny, denied, reject, rejected, decline,
    declined, refuse, don't, dont, do not, don't do it, do not do it, please do not,
    não, nao, non, nein, nee, nej, nei, nie, nem, nu, ei, hayır,
    hayir, tidak, nahi, hapana, không, нет, ні, όχι, οχι, לא, لا, نه, नहीं, ไม่, 不, 否, 不是,
    不行, 不要, 不可以, 不同意, いいえ, 아니요, 아니오,
    👎, ❌, ❎, ✖, ✗, ✘, 🚫, ⛔
"""  # noqa: RUF001
_COURTESY = """
    please, pls, plz, thanks, thank you, thx, por favor, gracias, obrigado, obrigada, merci,
    bitte, danke, grazie, пожалуйста, спасибо, 谢谢, 🙏
"""

# Skin tones, variation selectors, the keycap, and the invisible marks that keyboards add.
_DECORATION = re.compile("[\U0001f3fb-\U0001f3ff\ufe0e\ufe0f\u20e3\u200b-\u200f\u2060\ufeff]")

# Only these marks are ignored. Any other, such as a script's question mark, rejects the answer.
_PUNCTUATION = frozenset(".,!¡。、،।:'\"*_`()«»“”„「」-—\N{EN DASH}\N{LEFT SINGLE QUOTATION MARK}")

_NUMBER = re.compile(r"(#)? ?\(?(\d{1,2})\)?")
_SPOKEN_NUMBER = re.compile(r"(?:option|number) (\d{1,2})")
_KEYS = {"1": True, "2": False}


def parse_answer(
    text: str, prompt: Prompt, *, on_call: bool = False, notices: Notices = DEFAULT_NOTICES
) -> Value:
    """Returns the value that the text chooses, or None if the text is not an answer."""
    if on_call and prompt.kind is PromptKind.APPROVAL and _trimmed(text) in _KEYS:
        return _KEYS[_trimmed(text)]
    if on_call and (position := _SPOKEN_NUMBER.fullmatch(_trimmed(text))):
        text = f"#{position[1]}"
    if prompt.kind is PromptKind.APPROVAL:
        return parse_approval(text, notices)
    if prompt.kind is PromptKind.CHOICE and len(text) <= MAX_CHOICE_LENGTH:
        return _choice(text, prompt.options) or _choice(without_marks(text), prompt.options)
    return None


def parse_approval(text: str, notices: Notices) -> bool | None:
    """Returns whether the whole text means yes or no, or None if it means neither."""
    if len(text) > MAX_APPROVAL_LENGTH:
        return None
    return _label_or_approval(_words(without_marks(text)), notices)


def is_refusal(text: str) -> bool:
    """Says whether the whole text means no."""
    return len(text) <= MAX_APPROVAL_LENGTH and _approval(_words(without_marks(text))) is False


def _fold(text: str) -> str:
    """Normalizes case, spaces and Unicode forms, and drops decorations."""
    plain = unicodedata.normalize("NFKC", _DECORATION.sub("", text)).casefold()
    return " ".join(plain.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())


def _words(text: str) -> tuple[str, ...]:
    return tuple("".join(map(_spaced, _fold(text))).split())


def _spaced(character: str) -> str:
    if character in _PUNCTUATION:
        return " "
    is_emoji = unicodedata.category(character) == "So"
    return f" {character} " if is_emoji else character


_MEANINGS = {
    _words(phrase): meaning
    for phrases, meaning in ((_YES, True), (_NO, False), (_COURTESY, None))
    for phrase in phrases.split(",")
}
_LONGEST_PHRASE = max(map(len, _MEANINGS))


def _label_or_approval(words: tuple[str, ...], notices: Notices) -> bool | None:
    """Reads the label of a button, so that a Channel can add a language, or else yes or no."""
    approves, denies = words == _words(notices.approve), words == _words(notices.deny)
    return approves if words and approves != denies else _approval(words)


def _approval(words: tuple[str, ...]) -> bool | None:
    """Reads yes or no. Every word must be part of a known phrase, and the phrases must agree."""
    meanings = set()
    while words:
        starts = (words[:length] for length in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((start for start in starts if start in _MEANINGS), None)
        if phrase is None:
            return None
        meanings.add(_MEANINGS[phrase])
        words = words[len(phrase) :]
    meanings.discard(None)
    return meanings.pop() if len(meanings) == 1 else None


def _choice(text: str, options: tuple[str, ...]) -> str | None:
    """Returns the option that the text names by label or position, if it names exactly one.

    With the options "1. 2" and "2. 4", a plain 2 could mean either option, while #2 can only mean
    the second.
    """
    candidates = _options_labelled(text, options)
    if number := _NUMBER.fullmatch(_trimmed(text).replace("🔟", "10")):
        position = int(number[2])
        if not number[1]:
            candidates |= _options_labelled(str(position), options)
        if 1 <= position <= len(options):
            candidates.add(options[position - 1])
    return candidates.pop() if len(candidates) == 1 else None


def _options_labelled(text: str, options: tuple[str, ...]) -> set[str]:
    """Returns the options whose labels match the text most closely.

    Closer matches win, so that labels which differ only in case can still be told apart.
    """
    for form in (str.strip, _fold, _trimmed):
        typed = form(text)
        if typed and (found := {option for option in options if form(option) == typed}):
            return found
    return set()


def _trimmed(text: str) -> str:
    return _fold(text).rstrip(".!。 ")
