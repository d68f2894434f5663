"""Handles the routes that write to an Agent directly, without a Channel."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from pydantic import Field

from switchboard.dispatcher.outbound.send_tools import DASHBOARD
from switchboard.domain.access.callers import caller_author
from switchboard.domain.conversation.files import (
    MAX_FILES,
    FileData,
    FileTotals,
    NamedFile,
    bare_base64,
    from_base64,
)
from switchboard.domain.conversation.messages import Author
from switchboard.resources.schema import ShortName
from switchboard.server.api.handlers.tools import DEFAULT_SPACE
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, IdempotencyKey, Input, OfAgent
from switchboard.store import channels
from switchboard.store.events import Serial
from switchboard_adapter.contract.model import Id, Label, Model, Text


class Writing(OfAgent):
    idempotency_key: IdempotencyKey = None


class NewTurn(Input):
    text: Text = Field(pattern=r"\S")
    space: ShortName = DEFAULT_SPACE


class OfMessage(OfAgent):
    message_id: Serial
    """The `id` that writing the message has returned."""


class Upload(Input):
    name: Label | None = None

    content_type: Label | None = None
    """If the name or the type is missing, it is guessed from the other."""

    data: str = Field(repr=False)
    """The content, in base64."""


class NewMessage(Input):
    text: Text = ""
    """It may be empty only if there are attachments."""

    attachments: tuple[Upload, ...] = Field(default=(), max_length=MAX_FILES, fail_fast=True)
    space: ShortName = DEFAULT_SPACE

    session: Id = DASHBOARD
    """Such as `dashboard` or `cli:default`."""


class Accepted(Model):
    id: int
    """The stored message."""

    conversation: UUID
    """Where the reply will be."""


async def start_turn(call: ApiCall, params: Writing, body: NewTurn) -> Accepted:
    """Start a turn that belongs to no chat.

    It has no history, and its reply is stored but sent nowhere: the agent speaks by its tools.
    """
    return await _write(call, params, body, None, Author(address=call.caller.address), ())


async def write_in_chat(call: ApiCall, params: Writing, body: NewMessage) -> Accepted:
    """Write to an Agent in its built-in chat, as self.

    Commands and typed answers to prompts work as they do on a Channel.
    """
    if not (body.text.strip() or body.attachments):
        raise Problem(ProblemReason.INVALID, "text: is required, unless there are attachments")
    files = await asyncio.to_thread(_decode, body.attachments)
    policies = call.catalog.policy_set(params.namespace)
    author = caller_author(call.caller.address, policies, is_owner=True)
    return await _write(call, params, body, body.session, author, files)


async def cancel_in_chat(call: ApiCall, params: OfMessage) -> None:
    """Cancel the turn of one message in the built-in chat, whether it runs or still waits.

    No other turn is affected, and nothing happens if the turn has already ended.
    """
    if not await call.dispatcher.built_in_chat.cancel(call.agent(params).key, params.message_id):
        raise not_found("message")


def _decode(uploads: Sequence[Upload]) -> list[FileData]:
    """Returns the files, or raises a Problem that names the first one that cannot be taken."""
    totals, files = FileTotals(), []
    for each in uploads:
        refused = f"{NamedFile.of(each.name, each.content_type).name} cannot be sent, because"
        try:
            data = from_base64(bare_base64(each.data))
        except ValueError:
            raise Problem(ProblemReason.INVALID, f"{refused} its data is not base64") from None
        if not data:
            raise Problem(ProblemReason.INVALID, f"{refused} it is empty")
        if limit := totals.charge(len(data)):
            raise Problem(ProblemReason.TOO_LARGE, f"{refused} {limit}")
        files.append(FileData.of(each.name, each.content_type, size=len(data), data=data))
    return files


async def _write(
    call: ApiCall,
    params: Writing,
    body: NewTurn | NewMessage,
    session: str | None,
    author: Author,
    files: Sequence[FileData],
) -> Accepted:
    agent = call.agent(params)
    written = await call.dispatcher.built_in_chat.write(
        agent.key,
        space=body.space,
        session=session,
        author=author,
        text=body.text,
        files=files,
        key=params.idempotency_key,
    )
    if agent.spec.retention_days:
        # The cleanup stores this too, but an Agent may be deleted before the next cleanup.
        await channels.store_agent_retention(call.db, [agent])
    return Accepted(id=written.id, conversation=written.conversation)
