"""Each connection of asyncpg asks PostgreSQL anew what `bigint[]` and the like are.

A pool that lasts pays for that once. A test's pool would spend a third of the server's time on it.
"""

from unittest.mock import patch

import asyncpg

FIRST_OID_THAT_VARIES = 10_000


def remembering_built_in_types():
    ask, answers = asyncpg.Connection._introspect_types, {}

    async def remembered(connection, oids, seconds):
        if max(oids := frozenset(oids)) >= FIRST_OID_THAT_VARIES:
            return await ask(connection, oids, seconds)
        if oids not in answers:
            answers[oids] = await ask(connection, oids, seconds)
        return answers[oids]

    return patch.object(asyncpg.Connection, "_introspect_types", remembered)
