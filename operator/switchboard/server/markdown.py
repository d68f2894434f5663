"""Parses what people and agents wrote, for the console and the public pages."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

from markdown_it import MarkdownIt
from markdown_it.ruler import StateBase
from markdown_it.token import Token

from switchboard_adapter.contract.markdown import faithful

NESTING = 20
PARSE_SECONDS = 0.5
"""The CPU time that one text may take."""

BARE_URL = re.compile(r"(https?://(?:[^\s<>()]|\([^\s<>()]*\))*(?:[\w/=]|\([^\s<>()]*\)))")
"""A URL in running text, without the punctuation that follows it."""

_URL_GROWTH = 12  # Each use of a reference repeats its URL. Escaping alone can reach this.

# One thread of its own, so that long texts can hold up only each other. A request submits its
# texts one at a time, so that requests take turns.
PARSING = ThreadPoolExecutor(max_workers=1, thread_name_prefix="markdown")


class _OutOfTime(Exception):
    """The text has used up its CPU time."""


def new_parser(*, breaks: bool = False) -> MarkdownIt:
    """Returns a parser for `parse`. It checks the time at each line and each piece of markup."""
    parser = MarkdownIt("js-default", {"breaks": breaks, "maxNesting": NESTING}).use(faithful)
    # A block of many lines asks the rules of these chains whether each line ends it.
    chains = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("formula", "time", _check_time, {"alt": chains})
    parser.inline.ruler.before("text", "time", _check_time)
    return parser


def _check_time(state: StateBase, *_position: object) -> bool:
    """Raises once the time is used up. It is installed as a parser rule that never matches."""
    if time.thread_time() > state.env["deadline"]:
        raise _OutOfTime
    return False


def parse(parser: MarkdownIt, text: str) -> list[Token] | None:
    """Parses a text into tokens.

    Returns None if the text takes too long, would grow too much, or is nested so deeply that words
    would be lost.
    """
    try:
        blocks = parser.parse(text, {"deadline": time.thread_time() + PARSE_SECONDS})
    except _OutOfTime:
        return None
    urls = (it.attrs.get("href") or it.attrs.get("src", "") for it in flattened(blocks))
    swells = sum(len(str(url)) for url in urls) > _URL_GROWTH * len(text)
    return None if swells or any(it.level >= NESTING - 1 for it in blocks) else blocks


def flattened(blocks: list[Token]) -> list[Token]:
    """Returns the tokens as one list, with each inline token replaced by its children."""
    parts = ((it.children or []) if it.type == "inline" else [it] for it in blocks)
    return [token for part in parts for token in part]
