"""Turns what people and agents wrote into safe HTML for the public pages."""

from functools import lru_cache

from markdown_it.token import Token
from markupsafe import Markup

from switchboard.server.markdown import BARE_URL, flattened, new_parser, parse

_CACHED_TEXTS = 50

# An image would tell its host who is reading. Raw HTML stays text.
_MARKDOWN = new_parser(breaks=True).disable("image")


@lru_cache(maxsize=_CACHED_TEXTS)  # Anyone who has a page's link can reload it without end.
def html(markdown: str) -> Markup:
    """Renders Markdown as safe HTML, or as preformatted text if it cannot be parsed."""
    if (tokens := parse(_MARKDOWN, markdown)) is None:
        return Markup("<pre>{}</pre>").format(markdown)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # The page's policy allows no inline style.
            token.attrSet("class", str(style).removeprefix("text-align:"))
    _link_bare_urls(flattened(tokens))
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def linked(text: str) -> Markup:
    """Escapes plain text, and makes each `http` or `https` URL in it a link."""
    return Markup().join(
        Markup('<a href="{0}">{0}</a>').format(piece) if index % 2 else piece
        for index, piece in enumerate(BARE_URL.split(text))
    )


def _link_bare_urls(tokens: list[Token]) -> None:
    open_links = 0
    for token in tokens:
        if token.tag == "a":
            open_links += token.nesting
        elif token.type == "text" and not open_links:
            token.type, token.content = "html_inline", linked(token.content)
