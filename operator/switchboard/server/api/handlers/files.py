"""Handles the route that reads a file of a transcript. Every such file is untrusted."""

from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from switchboard.domain.conversation.files import UNKNOWN_TYPE
from switchboard.server.api.handlers.conversations import OfConversation, find_conversation
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall
from switchboard.store.conversation import transcript_files
from switchboard.store.conversation.transcript_files import MessageFile
from switchboard.store.database import DATABASE_ERRORS
from switchboard.store.events import Serial

TYPE = UNKNOWN_TYPE


class OfFile(OfConversation):
    file: Serial
    """The `id` of an entry in a message's `attachments`."""


async def get_file(call: ApiCall, params: OfFile) -> web.StreamResponse:
    """Download a file of a message.

    It always comes as application/octet-stream, so that no browser runs it. The message gives the
    type that its sender stated.
    """
    conversation = await find_conversation(call, params)
    if (file := await transcript_files.get(call.db, conversation.id, params.file)) is None:
        raise not_found("file")
    if file.state == "Pending":
        raise Problem(ProblemReason.CONFLICT, "this file has not arrived yet; ask again soon")
    if file.error:
        raise Problem(ProblemReason.EXPIRED, f"this file cannot be read, because {file.error}")
    response = web.StreamResponse(headers=_headers(file))
    response.force_close()  # The reader then notices if the file is cut short.
    with suppress(*DATABASE_ERRORS):  # A reader that has left is an OSError too.
        await response.prepare(call.request)
        sent = 0
        while piece := await transcript_files.piece(call.db, file.id, sent):
            await response.write(piece)
            sent += len(piece)
    return response


def _headers(file: MessageFile) -> dict[str, str]:
    return {
        "Content-Type": TYPE,
        "Content-Length": str(file.size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name)}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
