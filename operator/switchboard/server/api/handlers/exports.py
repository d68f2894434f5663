"""Handles the route that exports what is stored about a person."""

import asyncio
import logging
from collections.abc import AsyncGenerator

from aiohttp import web

from switchboard.dispatcher.access.export import MAX_EXPORTS, TooManyExports
from switchboard.domain.access.erasure import AmbiguousAddress
from switchboard.server.api.handlers.people import OfAddress
from switchboard.server.api.problems import Problem, ProblemReason, explain
from switchboard.server.api.route import ApiCall

logger = logging.getLogger(__name__)


async def export_address(call: ApiCall, params: OfAddress) -> web.StreamResponse:
    """Export everything that the namespace has stored about an address, as one JSON document.

    It covers what erasing the address would delete, with files, and without what other people have
    written. An address that has belonged to several people is refused, and the answer names them.
    If the export fails on the way, the connection is cut before the document's end.
    """
    try:
        async with call.dispatcher.exporter.export(params.namespace, params.address) as pieces:
            logger.info("%s exports the data of a person", call.caller.username)
            return await _stream(call, pieces)
    except AmbiguousAddress as error:
        raise Problem(ProblemReason.CONFLICT, str(error)) from None
    except TooManyExports:
        detail = f"a dispatcher runs {MAX_EXPORTS} exports at once; try again when one has ended"
        raise Problem(ProblemReason.TOO_MANY, detail) from None


async def _stream(call: ApiCall, pieces: AsyncGenerator[str]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/json; charset=utf-8"})
    try:
        await response.prepare(call.request)
        async for piece in pieces:
            await call.confirm()
            async with asyncio.timeout(call.dispatcher.timings.stream_write):
                await response.write(piece.encode())
    except Exception as error:  # The HTTP status has already been sent.
        if not isinstance(error, TimeoutError | ConnectionError):
            logger.warning("an export was cut short: %s", explain(call.db, error))
        if transport := call.request.transport:
            transport.abort()
    return response
