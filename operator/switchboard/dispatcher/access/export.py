"""Exports a person's data on request."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager

from switchboard.dispatcher.access.erasure import addresses_of_holder
from switchboard.store.database import Pool
from switchboard.store.export import document

MAX_EXPORTS = 2
"""How many exports a replica runs at once. Each keeps one of its connections to the database."""


class TooManyExports(Exception):
    """This replica already runs `MAX_EXPORTS` exports."""


class Exporter:
    """Exports the data that `Eraser` would erase."""

    def __init__(self, db: Pool) -> None:
        self._db = db
        self._running = 0

    @asynccontextmanager
    async def export(self, namespace: str, address: str) -> AsyncIterator[AsyncGenerator[str]]:
        """Selects the data about the holder of an address, and gives the document's pieces.

        Raises AmbiguousAddress if several people have had the address, or TooManyExports.
        """
        if self._running >= MAX_EXPORTS:
            raise TooManyExports
        self._running += 1
        try:
            held = await addresses_of_holder(self._db, namespace, address)
            async with self._db.acquire() as connection:
                try:
                    await document.prepare(connection, namespace, held)
                    async with aclosing(document.pieces(connection, namespace, held)) as pieces:
                        yield pieces
                finally:
                    connection.terminate()  # Its cursors go with it, however the export has ended.
        finally:
            self._running -= 1
