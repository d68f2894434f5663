"""Handles the routes for conversations and their transcripts."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from switchboard.dispatcher.inbound import commands
from switchboard.domain.conversation.search import (
    MAX_QUERY_LENGTH,
    as_name_or_address,
    name_fragments,
)
from switchboard.kube.access import Permission
from switchboard.resources.schema import Name, ShortName
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page
from switchboard.server.api.problems import not_found
from switchboard.server.api.route import ApiCall, InNamespace, Input
from switchboard.store.conversation import search, transcripts
from switchboard.store.conversation.search import MessageMatch
from switchboard.store.conversation.transcripts import Activity, Conversation, Message, Selection
from switchboard.store.events import Moment, Serial
from switchboard.store.outbound import share_links
from switchboard_adapter.contract.model import STORABLE, Label

Query = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH), STORABLE]


class Conversations(InNamespace):
    space: ShortName | None = None

    channel: Name | None = None
    """`chat` is the built-in chat."""

    agent: Name | None = None
    session: Label | None = None

    archived: bool | None = None
    """Unset lists both kinds."""

    unread: bool | None = None
    """Whether the conversation has unread messages."""

    has_session: bool | None = None
    """True leaves out the turns that belong to no chat."""

    q: Query | None = None
    """Parts of a group's title, or of a participant's name or address."""

    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[tuple[Moment, UUID]] = None


class MessageSearch(InNamespace):
    q: Query
    """Words, or their beginnings, all of which a message must have."""

    space: ShortName | None = None
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[Serial] = None


class OfConversation(InNamespace):
    conversation: UUID


class Messages(OfConversation):
    around: Serial | None = None
    """The id of a message. The list then starts 20 messages after it, instead of at the end."""

    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[tuple[Serial, Serial, Serial]] = None


class ReadMark(Input):
    up_to: Serial | None = None
    """The id of the last message that was read. Unset means all."""


async def list_conversations(call: ApiCall, params: Conversations) -> Page[Conversation]:
    """List conversations, the most recently active first."""
    fragments = None
    if params.q:
        words = await search.words_of(call.db, as_name_or_address(params.q))
        if not (fragments := name_fragments(words)):
            return Page(items=())
    wanted = Selection(
        space=params.space,
        channel=params.channel,
        agent=params.agent,
        session=params.session,
        archived=params.archived,
        unread=params.unread,
        has_session=params.has_session,
        name_fragments=fragments,
    )
    found = await transcripts.conversations(
        call.db,
        params.namespace,
        wanted,
        agents=call.agents_by_channel(params.namespace),
        with_text=await _may_read(call, params),
        before=params.cursor,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: (it.active_at, it.id))


async def get_conversation(call: ApiCall, params: OfConversation) -> Conversation:
    """Read one conversation, without its messages."""
    return await find_conversation(call, params, with_text=await _may_read(call, params))


async def search_messages(call: ApiCall, params: MessageSearch) -> Page[MessageMatch]:
    """Search the text of the namespace's messages, the newest first.

    Case, accents and punctuation are ignored, and no character is an operator.
    """
    found = await search.messages(
        call.db,
        params.namespace,
        params.q,
        space=params.space,
        before=params.cursor,
        most=params.limit + 1,
    )
    return page(found, params.limit, lambda it: it.id)


async def mark_read(call: ApiCall, params: OfConversation, body: ReadMark) -> Conversation:
    """Move a conversation's read mark, which all its readers share."""
    conversation = await find_conversation(call, params)
    await transcripts.mark_read(call.db, conversation.id, body.up_to)
    return await get_conversation(call, params)


async def archive_conversation(call: ApiCall, params: OfConversation) -> Conversation:
    """Archive a conversation, as /new does. Its turns end, and its session starts afresh."""
    conversation = await find_conversation(call, params)
    await commands.archive(
        call.catalog, call.dispatcher.transactions, conversation.channel_id, conversation.id
    )
    return await get_conversation(call, params)


async def revoke_share_links(call: ApiCall, params: OfConversation) -> None:
    """Revoke every link to a conversation that a cut reply has carried."""
    conversation = await find_conversation(call, params)
    await share_links.revoke(call.db, conversation.id)


async def list_messages(call: ApiCall, params: Messages) -> Page[Message]:
    """List a conversation's messages, from the last backwards."""
    conversation = await find_conversation(call, params)
    before = params.cursor
    if params.around and not before:
        before = await transcripts.key_after(call.db, conversation.id, params.around)
    found = await transcripts.messages(
        call.db, conversation.id, before=before, most=params.limit + 1
    )
    return page(found, params.limit, lambda it: it.sort_key)


async def get_turn(call: ApiCall, params: OfConversation) -> Activity:
    """Say whether the agent is at work in a conversation, and what it has written so far."""
    conversation = await find_conversation(call, params)
    return await transcripts.activity_of(call.db, conversation.id)


async def find_conversation(
    call: ApiCall, params: OfConversation, *, with_text: bool = False
) -> Conversation:
    """Returns the conversation that the path names, or raises NotFound."""
    wanted, agents = Selection(id=params.conversation), call.agents_by_channel(params.namespace)
    if found := await transcripts.conversations(
        call.db, params.namespace, wanted, agents=agents, with_text=with_text, most=1
    ):
        return found[0]
    raise not_found("conversation")


async def _may_read(call: ApiCall, params: InNamespace) -> bool:
    return await call.allows(Permission(params.namespace, "list", "messages", ""))
