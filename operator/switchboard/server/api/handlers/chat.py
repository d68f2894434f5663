"""Handles the routes that write to an Agent directly, without a Channel."""

from uuid import UUID

from pydantic import Field

from switchboard.dispatcher.outbound.send_tools import DASHBOARD
from switchboard.domain.conversation.messages import Author
from switchboard.resources.schema import ShortName
from switchboard.server.api.handlers.tools import DEFAULT_SPACE
from switchboard.server.api.route import ApiCall, IdempotencyKey, Input, OfAgent
from switchboard.store import channels
from switchboard_adapter.contract.model import Id, Model, Text


class Writing(OfAgent):
    idempotency_key: IdempotencyKey = None


class NewTurn(Input):
    text: Text = Field(pattern=r"\S")
    space: ShortName = DEFAULT_SPACE


class NewMessage(NewTurn):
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
    return await _write(call, params, body, None, Author(address=call.caller.address))


async def write_in_chat(call: ApiCall, params: Writing, body: NewMessage) -> Accepted:
    """Write to an Agent in its built-in chat, as self.

    Commands and typed answers to prompts work as they do on a Channel.
    """
    author = Author(address=call.caller.address, is_owner=True)
    return await _write(call, params, body, body.session, author)


async def _write(
    call: ApiCall, params: Writing, body: NewTurn, session: str | None, author: Author
) -> Accepted:
    agent = call.agent(params)
    written = await call.dispatcher.built_in_chat.write(
        agent.key,
        space=body.space,
        session=session,
        author=author,
        text=body.text,
        key=params.idempotency_key,
    )
    if agent.spec.retention_days:
        # The cleanup stores this too, but an Agent may be deleted before the next cleanup.
        await channels.store_agent_retention(call.db, [agent])
    return Accepted(id=written.id, conversation=written.conversation)
