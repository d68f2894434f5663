"""What the tests of Flowise and n8n share: Node.js, and a database on the tests' PostgreSQL."""

import os
from contextlib import asynccontextmanager

from yarl import URL

from hack.interop.servers import folder
from tests.support.rig import Database


def program(name):
    return folder(name) / "node_modules" / ".bin" / name


def environment(name, home):
    return {"HOME": str(home), "PATH": f"{folder(name) / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@asynccontextmanager
async def own_database(postgres):
    """Gives the name, the user and the socket's folder of an empty database.

    Both servers default to SQLite, whose driver is built by an install script that we do not run.
    """
    database, url = Database(postgres), URL(postgres)
    await database.create()
    yield database.name, url.user or url.query["user"], url.query["host"]
    await database.drop()
