"""Limits the memory that large request bodies take."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from switchboard.server.api.problems import MAX_BODY_BYTES, Problem, ProblemReason

MAX_UPLOAD_BYTES = 35 * 2**20
"""This holds the files of one message in base64, together with its text."""

_NAMESPACES_AT_ONCE = 2


class UploadLimiter:
    """Counts the bytes of the large bodies being handled, in all and for each namespace."""

    def __init__(self) -> None:
        self._held: Counter[str] = Counter()

    @contextmanager
    def take(self, request: web.Request) -> Iterator[None]:
        """Holds room for the request's body until the block ends. Raises TooMany without room."""
        namespace = request.match_info["namespace"]
        stated = None if "Content-Encoding" in request.headers else request.content_length
        size = MAX_UPLOAD_BYTES if stated is None else min(stated, MAX_UPLOAD_BYTES)
        wanted = Counter({namespace: size if size > MAX_BODY_BYTES else 0})
        held = self._held + wanted
        if (
            held[namespace] > MAX_UPLOAD_BYTES
            or held.total() > MAX_UPLOAD_BYTES * _NAMESPACES_AT_ONCE
        ):
            detail = "other files are being uploaded; send this again in a moment"
            raise Problem(ProblemReason.TOO_MANY, detail, {"Retry-After": "2"})
        self._held = held
        try:
            yield
        finally:
            self._held -= wanted
