"""Turns the words of a search into patterns, and finds the part of a text to show for a match."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from switchboard_adapter.contract.model import Model

MAX_QUERY_LENGTH = 200

_CONTEXT_BEFORE = 30
_CONTEXT_AFTER = 160

_PLATFORM = re.compile(r"^\s*[a-z][-a-z0-9]*:(?=\S)", re.IGNORECASE)
_TRUNK_PREFIX = "(0)"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Excerpt(Model):
    """The part of a text that surrounds the first word that a search has found."""

    before: str

    match: str
    """Empty if the text spells the word differently, as with ß for ss."""

    after: str


def as_name_or_address(query: str) -> str:
    """Returns a query without the parts that no stored name or address is compared with."""
    return _PLATFORM.sub("", query).replace(_TRUNK_PREFIX, "")


def name_fragments(words: Sequence[str]) -> list[str]:
    """Returns what a name or an address must contain.

    Digits alone are one number, whose leading zeros may be a national or an international prefix.
    """
    number = "".join(words)
    return [number.lstrip("0") or number] if number.isdecimal() else list(words)


def text_query(words: Sequence[str]) -> str:
    """Returns a `tsquery` for the texts in which each of the words begins a word.

    The words come from the SQL function `search_words`, so they hold no quote and no operator.
    """
    each_word = " & ".join(f"'{word}':*" for word in dict.fromkeys(words))
    number = "".join(words)
    return f"{each_word} | '{number}':*" if len(words) > 1 and number.isdecimal() else each_word


def excerpt(text: str, words: Sequence[str]) -> Excerpt:
    """Returns the surroundings of the longest of the words that the text visibly has."""
    plain = _plain(text)
    spans = (_span(plain, word) for word in sorted(words, key=len, reverse=True))
    start, end = next(filter(None, spans), (0, 0))
    first, last = max(start - _CONTEXT_BEFORE, 0), end + _CONTEXT_AFTER
    return Excerpt(
        before="…" * (first > 0) + text[first:start],
        match=text[start:end],
        after=text[end:last] + "…" * (last < len(text)),
    )


def _span(plain: str, word: str) -> tuple[int, int] | None:
    wanted = re.escape(_plain(unicodedata.normalize("NFC", word)))
    found = re.search(rf"{wanted}(?<![a-z0-9]{wanted})", plain) or re.search(wanted, plain)
    return found.span() if found else None


def _plain(text: str) -> str:
    """Returns the text without case or accents, with every character still in its place."""
    return text.translate({ord(it): _base(it) for it in set(_NOT_ASCII.findall(text))}).lower()


@lru_cache(maxsize=4096)
def _base(letter: str) -> str:
    is_syllable = unicodedata.name(letter, "").startswith("HANGUL")
    return letter if is_syllable else unicodedata.normalize("NFKD", letter)[0].casefold()[0]
