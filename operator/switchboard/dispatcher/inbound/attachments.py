"""Queues the downloads of a message's files, and joins the parts of an album into one turn."""

from collections.abc import Sequence
from datetime import timedelta

from switchboard.domain.conversation.files import (
    FileTotals,
    album_of,
    plan_downloads,
    with_albums_mentioned,
)
from switchboard.domain.conversation.kept_files import quoted_key
from switchboard.domain.conversation.messages import InboundMessage, Kind, StoredMessage
from switchboard.resources.channel import ConversationScope
from switchboard.store.conversation import files, kept_files
from switchboard.store.database import Transaction
from switchboard_adapter.contract.messages import Message


async def with_album_mentions(
    tx: Transaction, channel_id: int, received: Sequence[Message]
) -> Sequence[Message]:
    """Marks every part of an album as mentioning the bot if one of its parts does.

    This comes before the admission decision, which would otherwise drop the other parts.
    """
    if albums := set(filter(None, map(album_of, received))):
        begun = await files.albums_begun(tx, channel_id, albums)
        return with_albums_mentioned(received, begun)
    return received


def in_album(message: InboundMessage) -> str | None:
    """Returns the id of the album that the message is a part of, if any."""
    return album_of(message.source) if message.source and message.kind is Kind.TEXT else None


async def queue_downloads(
    tx: Transaction,
    batch: Sequence[StoredMessage],
    album_wait: timedelta,
    keep_for: timedelta | None,
) -> None:
    """Stores attachments as pending downloads, and makes an album's turn wait for more parts."""
    for each in batch:
        source = each.message.source
        if source and source.attachments and each.message.kind is Kind.TEXT:
            await files.add(tx, each.id, plan_downloads(source.attachments, FileTotals()), keep_for)
        if album := in_album(each.message):
            await files.begin_album(tx, each.id, album, album_wait)


async def link_quotes(
    tx: Transaction, channel_id: int, scope: ConversationScope, batch: Sequence[StoredMessage]
) -> None:
    """Records which message each message replies to, so that its turn finds the quoted files."""
    if keys := {each.id: key for each in batch if (key := quoted_key(each.message))}:
        await kept_files.link_quotes(tx, channel_id, scope, keys)


async def join_album(
    tx: Transaction,
    channel_id: int,
    album: str,
    part: InboundMessage,
    album_wait: timedelta,
    keep_for: timedelta | None,
) -> bool:
    """Adds a part to its album's waiting turn.

    Returns False for the first part, and for a part that comes after the turn has started.
    """
    joined = await files.join_album(tx, channel_id, album, part, album_wait)
    if joined and part.source:
        added = plan_downloads(part.source.attachments, joined.totals)
        await files.add(tx, joined.message_id, added, keep_for)
    return joined is not None
