"""Turns Markdown into a tree that the console builds with DOM calls.

No HTML is made or passed on.
"""

import re
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from switchboard.server.markdown import BARE_URL, flattened, new_parser, parse

Node = str | dict[str, Any]
"""Text, or `{"tag", "children"}` with perhaps `href`, `start`, `value` or `align`."""

MAX_DEPTH = 40
"""Markup beneath this is dropped, and its words are kept."""

_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_PARSER = new_parser()


def tree(text: str) -> list[Node]:
    """Returns the nodes of a text, or one preformatted node if the text cannot be parsed."""
    blocks = parse(_PARSER, text)
    return [_element("pre", text)] if blocks is None else _nodes(flattened(blocks))


def _nodes(tokens: list[Token]) -> list[Node]:
    top: list[Node] = []
    opened = [top]
    targets: list[str] = []
    for token in tokens:
        if token.type == "link_open":
            targets.append(str(token.attrs["href"]))
        if token.nesting < 0:
            opened.pop()
            if token.tag == "a":
                opened[-1].extend(_unless_linked(targets.pop()))
        elif token.nesting == 0:
            opened[-1].extend(_leaves(token, in_link=bool(targets)))
        elif len(opened) <= MAX_DEPTH and (element := _container(token)):
            opened[-1].append(element)
            opened.append(element["children"])
        else:
            opened.append(opened[-1])
    return top


def _container(token: Token) -> dict[str, Any] | None:
    element, attrs = _element(token.tag), token.attrs
    if token.tag == "a":
        return element | {"href": attrs["href"]} if _LINK.match(str(attrs["href"])) else None
    element |= {name: attrs[name] for name in ("start", "value") if name in attrs}
    if "style" in attrs:
        element["align"] = str(attrs["style"]).removeprefix("text-align:")
    return None if token.hidden else element


def _leaves(token: Token, *, in_link: bool) -> list[Node]:
    match token.type:
        case "softbreak" | "hardbreak":
            return [_element("br")]
        case "hr":
            return [_element("hr")]
        case "code_inline":
            return [_element("code", token.content)]
        case "fence" | "code_block":
            return [_element("pre", token.content.removesuffix("\n"))]
        case "image":  # Loading it would tell its host who is reading.
            source = str(token.attrs["src"])
            words = token.content or "image"
            is_link = _LINK.match(source) and not in_link
            return [_link(source, words) if is_link else words, *_unless_linked(source)]
    pieces = [token.content] if in_link else BARE_URL.split(token.content)
    return [_link(it, it) if index % 2 else it for index, it in enumerate(pieces) if it]


def _unless_linked(target: str) -> list[Node]:
    """Shows a target that does not become a link, such as a file's path, after its label."""
    return [f" ({unquote(target)})"] if target and not _LINK.match(target) else []


def _link(url: str, words: str) -> Node:
    return _element("a", words) | {"href": url}


def _element(tag: str, *children: Node) -> dict[str, Any]:
    return {"tag": tag, "children": list(children)}
