"""Serves the one-time page on which a person picks a vault entry for an agent."""

import asyncio
import secrets
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qsl

from aiohttp import web

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.prompts import answering
from switchboard.dispatcher.prompts.credential_links import prompt_for_token
from switchboard.domain.access.urls import digest
from switchboard.domain.prompts.prompts import StoredPrompt, Value
from switchboard.kube.resource_catalog import Catalog
from switchboard.server.markdown import PARSING
from switchboard.server.pages.markup import html
from switchboard.server.pages.rendering import notice, render
from switchboard.store import prompts
from switchboard.store.database import Pool

FORM_SECONDS = 10

REPEAT_PERIOD = timedelta(minutes=5)
"""How long the form that answered a prompt may be sent again, and gets the same page."""


@dataclass(frozen=True, kw_only=True)
class CredentialPage:
    """Shows a credential prompt's form, and stores the choice."""

    db: Pool
    catalog: Catalog
    access_checker: AccessChecker
    transactions: NotifyingTransactions

    async def show(self, request: web.Request) -> web.Response:
        """Shows the form. This changes nothing, because link previews fetch the page too."""
        if asked := await self._open_prompt(request):
            return await _form(asked)
        raise web.HTTPNotFound

    async def pick(self, request: web.Request) -> web.Response:
        """Answers the prompt with the entry that the form names.

        A double tap sends the form twice, and the browser shows only the second response. Each copy
        of the page has a nonce of its own, so nobody else can learn the pick by repeating it.
        """
        form_digest: str | None
        match await _fields(request):
            case [("nonce", nonce), ("entry", picked)] if nonce:
                form_digest = digest(f"{nonce} {picked}")
            case [("entry", picked)]:
                form_digest = None
            case _:
                picked, form_digest = "", None
        if asked := await self._open_prompt(request):
            entries: dict[str, Value] = {str(i): it for i, it in enumerate(asked.prompt.options)}
            entries["none"] = None
            if picked not in entries:
                return await _form(asked, complaint="Pick one of these, or decline.")
            if await self._answer(asked, entries[picked], form_digest):
                return _confirmation(entries[picked])
        page_digest = digest(request.match_info["token"])
        if done := await prompts.answered_by_form(self.db, page_digest, form_digest, REPEAT_PERIOD):
            return _confirmation(done.value)
        raise web.HTTPNotFound

    async def _answer(self, asked: StoredPrompt, value: Value, form_digest: str | None) -> bool:
        async with self.transactions.begin(asked.channel_id) as tx:
            if answered := await answering.answer(self.catalog, tx, asked, value, None):
                await prompts.set_form_digest(tx, asked.id, form_digest)
        return answered

    async def _open_prompt(self, request: web.Request) -> StoredPrompt | None:
        return await prompt_for_token(self.db, self.access_checker, request.match_info["token"])


async def _fields(request: web.Request) -> list[tuple[str, str]]:
    try:
        async with asyncio.timeout(FORM_SECONDS):
            return parse_qsl((await request.read()).decode(errors="replace"))
    except (web.HTTPRequestEntityTooLarge, web.RequestPayloadError, OSError):
        return []


async def _form(asked: StoredPrompt, complaint: str | None = None) -> web.Response:
    return render(
        "credential.html",
        400 if complaint else 200,
        title="Choose a credential",
        asked=asked,
        question=await asyncio.wrap_future(PARSING.submit(html, asked.prompt.text)),
        nonce=secrets.token_urlsafe(16),
        complaint=complaint,
    )


def _confirmation(value: Value) -> web.Response:
    if value is None:
        return notice("Declined", "The agent gets no credential. You can go back to the chat.")
    return notice("Done", f"The agent may use “{value}”. You can go back to the chat.")
