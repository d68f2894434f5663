"""Sends the files of a reply. Each file is a separate delivery that follows the text."""

import secrets
from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote

from switchboard.domain.channel.naming import public_url_of
from switchboard.domain.conversation.files import MissingFile, ReplyFiles, file_note
from switchboard.domain.conversation.kept_files import keeping_period
from switchboard.domain.conversation.messages import Kind, OutboundMessage
from switchboard.domain.conversation.turns import TurnResult
from switchboard.store.conversation import files, transcript_files
from switchboard.store.conversation.files import StoredFile
from switchboard.store.database import Transaction
from switchboard.store.outbound import outbox
from switchboard_adapter.contract.frames import OutboundFile

FILE_PATH = "/f/{token}/{name}"

LINK_LIFETIME = timedelta(days=1)
"""A platform may queue a message for hours before it fetches the file."""

NO_PUBLIC_URL = "this installation has no public URL for the platform to fetch it from"


async def post(tx: Transaction, result: TurnResult, public_url: str | None) -> None:
    """Puts a reply's files in the outbox, with a notice about those that cannot be sent.

    The transcript keeps each file, and a line for it, as it does for the files that people send.
    """
    turn, reply, by_link = result.turn, result.reply_files, not result.binding.abilities.uploads
    if by_link and not public_url:
        unlinked = [
            MissingFile.of(it.name, it.content_type, error=NO_PUBLIC_URL) for it in reply.files
        ]
        reply = ReplyFiles(missing=[*unlinked, *reply.missing])
    here = OutboundMessage(
        conversation=turn.conversation,
        channel_id=turn.channel_id,
        to=turn.destination,
        recipient=turn.requester,
        answers=turn.message_id,
    )
    keep_for = keeping_period(result.binding.channel)
    for file in reply.files:
        (said,) = await outbox.post(tx, replace(here, kind=Kind.TEXT, text=file_note(file)))
        if said.message_id:
            await transcript_files.add(tx, said.message_id, [file], keep_for)
        if said.delivery_id:
            token = secrets.token_urlsafe(32) if by_link else None
            await files.add_outbound(tx, said.delivery_id, file, token)
    if reply.missing:
        notice = reply.notice(result.binding.notices)
        await outbox.post(tx, replace(here, kind=Kind.CONTROL, text=notice))


def outbound_file(file: StoredFile, public_url: str | None) -> OutboundFile:
    """Describes a delivery's file to the adapter, which reads the bytes when it is ready."""
    url = None
    if file.token and public_url:
        url = public_url_of(public_url, FILE_PATH.format(token=file.token, name=quote(file.name)))
    return OutboundFile(name=file.name, content_type=file.content_type, size=file.size, url=url)
