"""Reads the export of a person as the pieces of one JSON document.

One transaction declares a held cursor for each section. The document therefore shows one moment,
PostgreSQL keeps the rows until they are fetched, and a slow reader holds no lock and no snapshot.
"""

import base64
import json
from collections.abc import AsyncGenerator, Sequence
from datetime import UTC, datetime

from switchboard.domain.access.erasure import HeldAddress
from switchboard.store.database import Row, Transaction
from switchboard.store.export.sections import SECTIONS, Section
from switchboard.store.retention import PERSON_STEPS, WHOLE_DELETION_SECONDS

VERSION = 1

_ROWS_AT_ONCE = 20

_HELD = f"CREATE TEMPORARY TABLE held ON COMMIT DROP AS WITH {PERSON_STEPS} TABLE held"

_OWN_CHATS = f"""
    CREATE TEMPORARY TABLE own_chats ON COMMIT DROP AS WITH {PERSON_STEPS}
    SELECT DISTINCT id, id IN (TABLE direct) AS whole FROM chats
    WHERE active_at BETWEEN since AND until
"""

_EXPORTED = f"""
    CREATE TEMPORARY TABLE exported ON COMMIT DROP AS WITH {PERSON_STEPS}, judged AS (
        SELECT id, conversation_id, direction, answers, derived_from,
            coalesce(sender ->> 'address' = ANY ($2), false) AS sent,
            coalesce(derived_from = ANY ($2), false) AS derived
        FROM messages WHERE id IN (TABLE to_delete)
    )
    SELECT id, conversation_id, derived, redacted, sent AND NOT redacted AS own
    FROM judged, LATERAL (
        SELECT CASE
            WHEN derived_from IS NOT NULL THEN NOT derived
            WHEN direction = 'in' THEN NOT sent
            -- This is what the agent has told someone else about the person's message.
            ELSE coalesce(answers IN (SELECT id FROM judged WHERE derived AND NOT sent), false)
        END AS redacted
    ) AS verdict
"""


async def prepare(connection: Transaction, namespace: str, held: Sequence[HeldAddress]) -> None:
    """Selects the person's data. The connection must be closed once `pieces` has read it."""
    slow = WHOLE_DELETION_SECONDS
    await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    # The temporary tables have no indexes, and are best joined by hashing.
    await connection.execute("SET LOCAL enable_seqscan = on")
    for statement in (_HELD, _OWN_CHATS, _EXPORTED):
        addresses = map(list, zip(*held, strict=True))
        await connection.execute(statement, namespace, *addresses, timeout=slow)
    await connection.execute("ANALYZE held, own_chats, exported", timeout=slow)
    for section in SECTIONS:
        query = _query(section)
        declaration = f'DECLARE "{section.name}" NO SCROLL CURSOR WITH HOLD FOR {query}'
        await connection.execute(declaration, *([namespace] if "$1" in query else []))
    await connection.execute("COMMIT", timeout=slow)


async def pieces(
    connection: Transaction, namespace: str, held: Sequence[HeldAddress]
) -> AsyncGenerator[str]:
    """Yields the text of the document that `prepare` has selected."""
    head = {
        "version": VERSION,
        "namespace": namespace,
        "exportedAt": datetime.now(UTC).isoformat(),
        "addresses": [each.address for each in held],
    }
    yield json.dumps(head, ensure_ascii=False).removesuffix("}")
    for section in SECTIONS:
        yield f',\n"{section.name}": ['
        rows = _rows(connection, section)
        async for piece in _files(rows) if section.content else _items(rows):
            yield piece
        yield "]"
    yield "}\n"


def _query(section: Section) -> str:
    fields = ", ".join(f"'{name}', {value}" for name, value in section.fields.items())
    item = f"json_build_object({fields})::text AS item"
    if section.content is None:
        return f"SELECT {item} FROM {section.table} AS it {section.rows}"
    return f"""
        SELECT item, start, piece.data
        FROM (SELECT {item}, it.* FROM {section.table} AS it {section.rows}) AS it
            LEFT JOIN LATERAL ({section.content} ORDER BY start) AS piece ON true
    """


async def _rows(connection: Transaction, section: Section) -> AsyncGenerator[Row]:
    while rows := await connection.fetch(f'FETCH {_ROWS_AT_ONCE} FROM "{section.name}"'):
        for row in rows:
            yield row


async def _items(rows: AsyncGenerator[Row]) -> AsyncGenerator[str]:
    separator = "\n"
    async for (item,) in rows:
        yield separator + item
        separator = ",\n"


async def _files(rows: AsyncGenerator[Row]) -> AsyncGenerator[str]:
    """Yields each file's item with the further field `data`, which has its content in base64."""
    end_of_previous, rest = "", b""
    async for item, start, data in rows:
        if not start:
            yield f'{_base64(rest)}{end_of_previous}\n{item.removesuffix("}")}, "data" : "'
            end_of_previous, rest = '"},', b""
        # Base64 can be continued only after a multiple of three bytes.
        pending = rest + (data or b"")
        whole = len(pending) - len(pending) % 3
        yield _base64(pending[:whole])
        rest = pending[whole:]
    yield _base64(rest) + end_of_previous.removesuffix(",")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
