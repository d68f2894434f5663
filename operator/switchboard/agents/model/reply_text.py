"""Collects a model's reply while it streams, without the reasoning that some servers mix into it.

Most servers send reasoning apart from the text, or between `<think>` and `</think>`. But where the
chat template has already written the opening tag, nothing marks the text as reasoning until
`</think>` arrives. So a model's drafts are held back until one response has shown its style,
and so is the text of a response that is cut off.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from switchboard_adapter.contract.model import MAX_TEXT_LENGTH, storable

NO_REPLY = "NO_REPLY"
"""What a model writes to stay silent. Unlike a tool, this works with every model."""

_NO_REPLY_AT_END = re.compile(rf"(^|\n)[ *`\[]*{NO_REPLY}[ *`\].]*\Z")
_TAG_OR_CODE = re.compile(r"```.*?```|`[^`\n]*`|<(/?)think(?:ing)?>", re.DOTALL)
_UNFINISHED_TAG = re.compile(r"</?[a-z]{0,8}\Z")
_IN_SENTENCE = re.compile(r"""\S[ "'(]{1,2}\Z""")
_CLOSING_TAG = "</think>"


@dataclass
class ReasoningStyle:
    """What the responses of one model have shown so far."""

    unmarked: bool | None = None
    """Whether its text begins with reasoning that has no opening tag. None until that is known."""


class Visible(NamedTuple):
    """The result of `without_reasoning`."""

    text: str
    unmarked: bool = False
    """Whether the text began with reasoning that had no opening tag."""

    marked: bool = False
    """Whether the text had an opening tag."""


def without_reasoning(written: str, *, may_mention: bool, is_whole: bool = True) -> Visible:
    """Removes the reasoning from a response's text.

    A tag in Markdown code is part of the answer. So is a tag within a sentence, except for a lone
    closing tag from a model that is not trusted to merely `may_mention` it.
    """
    kept: list[str] = []
    start, is_open, unmarked, marked = 0, False, False, False
    for tag in _TAG_OR_CODE.finditer(written):
        if tag[1] is None:
            continue
        before, after = written[max(tag.start() - 3, 0) : tag.start()], written[tag.end() :][:1]
        is_mention = _IN_SENTENCE.search(before) and after != "\n"
        if is_open:
            start, is_open = (tag.end(), False) if tag[1] else (start, True)
        elif is_mention and (may_mention or not tag[1]):
            may_mention = True
        elif tag[1]:
            kept, start, unmarked = (kept, start, unmarked) if kept else ([""], tag.end(), True)
        else:
            kept.append(written[start : tag.start()])
            start, is_open, marked = tag.start(), True, True
    text = "".join(kept)
    # An opening tag that comes after the answer has begun, and is never closed, hides nothing.
    if not is_open or (is_whole and text.strip()):
        text += written[start:]
    return Visible(text.lstrip(), unmarked, marked)


def reply_from(texts: Sequence[str]) -> str:
    """Joins the texts of a turn's responses, and leaves out the word for staying silent."""
    stripped = (_NO_REPLY_AT_END.sub("", text.strip()).rstrip() for text in texts)
    return "\n\n".join(filter(None, stripped))


class ResponseText:
    """The text of one response. It passes the whole reply so far to `on_text` as it grows."""

    def __init__(
        self,
        style: ReasoningStyle,
        on_text: Callable[[str], None],
        *,
        earlier: str = "",
        question: str = "",
    ) -> None:
        self._style = style
        self._on_text = on_text
        self._earlier = earlier
        self._asks_about_tags = "think>" in question
        self._written = ""
        self._shown_length = 0
        self._reasoning_came_apart = False

        self.is_full = False
        """Whether the reply is longer than a message may be."""

    def note_reasoning(self) -> None:
        """Notes that the server sends this response's reasoning apart from its text."""
        self._reasoning_came_apart = True

    def begin_part(self) -> None:
        self._written += "\n\n" if self._written else ""

    def add(self, piece: str) -> None:
        self._written += storable(piece)
        # Each look reads the whole text, so a long text is looked at less often.
        if piece and len(self._written) > self._shown_length * 1.005:
            self._shown_length = len(self._written)
            visible = self._visible(is_whole=False)
            text = _UNFINISHED_TAG.sub("", visible.text)
            if self._style.unmarked is False or self._is_past_reasoning(visible):
                self._show("" if NO_REPLY.startswith(text.strip()) else text)
            if self._style.unmarked is None:
                self.is_full |= len(text) > MAX_TEXT_LENGTH

    def finish(self) -> str:
        """Returns the text of a complete response, and learns the model's style from it."""
        visible = self._visible(is_whole=True)
        if visible.text or visible.unmarked:
            self._style.unmarked = self._style.unmarked or visible.unmarked
        self._show(visible.text)
        return visible.text

    @property
    def may_be_reasoning(self) -> bool:
        """Whether all the text so far may be reasoning whose closing tag was still to come."""
        is_past_reasoning = self._is_past_reasoning(self._visible(is_whole=False))
        return bool(self._written) and self._style.unmarked is not False and not is_past_reasoning

    def cut_short(self) -> None:
        """Passes on what an unfinished response has written, unless that may all be reasoning."""
        self._show("" if self.may_be_reasoning else self._visible(is_whole=False).text)

    def withdraw(self) -> None:
        """Takes back the drafts of a response that has failed."""
        if self._written:
            self._show("")

    def _visible(self, *, is_whole: bool) -> Visible:
        if self._style.unmarked and not self._reasoning_came_apart:
            # This model's first closing tag counts even if its reasoning leaves a code block open.
            _, closed, answer = self._written.partition(_CLOSING_TAG)
            if closed:
                rest = without_reasoning(answer, may_mention=True, is_whole=is_whole)
                return rest._replace(unmarked=True)
        trusted = self._style.unmarked is False or self._reasoning_came_apart
        return without_reasoning(
            self._written, may_mention=trusted or self._asks_about_tags, is_whole=is_whole
        )

    def _is_past_reasoning(self, visible: Visible) -> bool:
        return self._reasoning_came_apart or visible.unmarked or visible.marked

    def _show(self, text: str) -> None:
        reply = reply_from([self._earlier, text])
        self.is_full = len(reply) > MAX_TEXT_LENGTH
        self._on_text(reply[:MAX_TEXT_LENGTH])
