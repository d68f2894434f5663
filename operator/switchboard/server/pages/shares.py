"""Serves the read-only page of a conversation, up to the reply that carried the share URL."""

import asyncio
from itertools import accumulate

from aiohttp import web
from markupsafe import Markup

from switchboard.dispatcher.outbound.share_links import ShareLinks
from switchboard.server.markdown import PARSING
from switchboard.server.pages.markup import html, linked
from switchboard.server.pages.rendering import render
from switchboard.store.outbound.share_links import SharedMessage

MAX_MESSAGES = 50
MAX_CHARACTERS = 200_000


async def show(share_links: ShareLinks, request: web.Request) -> web.Response:
    """Shows the whole reply, and as many earlier messages as fit."""
    found = await share_links.shared_messages(request.match_info["token"], most=MAX_MESSAGES)
    if not found:
        raise web.HTTPNotFound
    totals = accumulate(len(message.text) for message in found)
    shown = [each for each, total in zip(found, totals, strict=True) if total <= MAX_CHARACTERS]
    texts = [shown[0].text, *(each.text for each in shown[1:] if each.from_agent)]
    parsed = {text: await asyncio.wrap_future(PARSING.submit(html, text)) for text in texts}
    return await asyncio.wrap_future(PARSING.submit(_page, shown[0], shown[:0:-1], parsed))


def _page(
    reply: SharedMessage, earlier: list[SharedMessage], parsed: dict[str, Markup]
) -> web.Response:
    return render(
        "share.html",
        title="Full reply",
        reply=reply,
        earlier=earlier,
        html=parsed.get,
        linked=linked,
    )
