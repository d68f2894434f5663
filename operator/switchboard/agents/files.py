"""Gets the bytes of the files in an answer. A file that cannot be had never fails the turn."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from urllib.parse import unquote

import aiohttp

from switchboard.agents.failures import AgentFailed, HostNotFound, Unreachable
from switchboard.agents.protocol import AgentTimings, AnswerFile, MakeRoom
from switchboard.agents.time_limit import TimeLimit
from switchboard.domain.conversation.files import (
    MAX_FILES,
    TOO_MANY,
    FileData,
    FileTotals,
    MissingFile,
    ReplyFiles,
    bare_base64,
    from_base64,
)
from switchboard.kube.cluster_protocol import ClusterUnavailable
from switchboard_adapter.contract.frames import MAX_FILE_BYTES, TOO_LARGE

_NOT_FETCHED = "it could not be fetched"
_TRANSIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))


class _Unavailable(Exception):
    """A file cannot be had. The chat shows the message, so it names no URL or network."""


class _TransientStatus(Exception):
    """The server has answered with a status that another try may change."""


_TRANSIENT_ERRORS = (
    _TransientStatus,
    aiohttp.ClientConnectionError,
    aiohttp.ClientPayloadError,
    HostNotFound,
    Unreachable,
    ClusterUnavailable,
)


async def gather(
    session: aiohttp.ClientSession,
    offered: Sequence[AnswerFile],
    make_room: MakeRoom,
    timings: AgentTimings,
) -> ReplyFiles:
    """Returns the files that could be had within the limits, and the cause for each other file."""
    limit = TimeLimit(timings.fetch)
    make_room = limit.excluding(make_room)
    totals, files, missing = FileTotals(), [], []
    for each in offered:
        name = each.name or unquote((each.url or "").partition("?")[0].partition("#")[0])
        try:
            if totals.files >= MAX_FILES:
                raise _Unavailable(TOO_MANY)
            async with _given_back_on_error(make_room) as room_for_file:
                data, served_as = await _content(session, each, limit, room_for_file, timings)
                if error := totals.charge(len(data)) if data else "it is empty":
                    data = b""
                    raise _Unavailable(error)
        except _Unavailable as why:
            missing.append(MissingFile.of(name, each.content_type, error=str(why)))
        else:
            content_type = each.content_type or served_as
            files.append(FileData.of(name, content_type, size=len(data), data=data))
    return ReplyFiles(files, missing)


@asynccontextmanager
async def _given_back_on_error(make_room: MakeRoom) -> AsyncIterator[MakeRoom]:
    """Yields a `MakeRoom` for bytes that are dropped if the block fails."""
    held = 0

    async def counting(size: int) -> None:
        nonlocal held
        held += size
        await make_room(size)

    try:
        yield counting
    except Exception:
        if held:
            await make_room(-held)
        raise


async def _content(
    session: aiohttp.ClientSession,
    file: AnswerFile,
    limit: TimeLimit,
    make_room: MakeRoom,
    timings: AgentTimings,
) -> tuple[bytes, str | None]:
    if file.data is not None or file.url is None:
        return _decoded(file.data or b""), None
    try:
        async with limit.running():
            return await _fetch_with_retries(session, file.url, limit, make_room, timings)
    except (*_TRANSIENT_ERRORS, aiohttp.ClientError, AgentFailed, OSError, ValueError):
        raise _Unavailable(_NOT_FETCHED) from None


def _decoded(data: bytes | str) -> bytes:
    """Decodes base64 as libraries write it: in either alphabet, with line breaks or no padding."""
    if isinstance(data, bytes):
        return data
    try:
        text = bare_base64(data)
        if len(text) * 3 // 4 > MAX_FILE_BYTES:
            raise _Unavailable(TOO_LARGE)
        return from_base64(text)
    except ValueError:
        raise _Unavailable("its data is not base64") from None


async def _fetch_with_retries(
    session: aiohttp.ClientSession,
    url: str,
    limit: TimeLimit,
    make_room: MakeRoom,
    timings: AgentTimings,
) -> tuple[bytes, str | None]:
    for wait in timings.fetch_retry_waits:
        try:
            async with _given_back_on_error(make_room) as room_for_try:
                return await _fetch(session, url, room_for_try)
        except _TRANSIENT_ERRORS as error:
            no_time = limit.seconds_left - wait < timings.fetch_reserve
            if no_time or isinstance(error, aiohttp.ClientSSLError):
                raise
        await asyncio.sleep(wait)
    return await _fetch(session, url, make_room)


async def _fetch(
    session: aiohttp.ClientSession, url: str, make_room: MakeRoom
) -> tuple[bytes, str | None]:
    """Downloads a file without sending any credential. The session checks the address."""
    async with session.get(url, allow_redirects=False) as response:
        if response.status in _TRANSIENT_STATUSES:
            raise _TransientStatus
        if response.status != HTTPStatus.OK:
            raise _Unavailable(_NOT_FETCHED)
        data = bytearray()
        async for piece in response.content.iter_any():
            data += piece
            if len(data) > MAX_FILE_BYTES:
                raise _Unavailable(TOO_LARGE)
            await make_room(len(piece))
        return bytes(data), response.headers.get("Content-Type")
