"""Serves the files in `static/` unchanged. They hold no data, so they need no token."""

from collections.abc import Iterator
from functools import cache, partial
from importlib import resources
from importlib.resources.abc import Traversable

from aiohttp import web

PATH = "/console/"

POLICY = "; ".join(
    (
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self' data: blob:",  # QR codes come as data URLs, and photos as blobs.
        "media-src blob:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'",
        "trusted-types 'none'",  # With no policy, no string can become markup.
    )
)

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}

# Not `mimetypes`, which believes the machine's own tables.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def routes() -> Iterator[web.RouteDef]:
    """Yields a route for each file, and the redirects to the console."""
    yield from (web.get(path, _redirect) for path in ("/", PATH.rstrip("/")))
    for name, (content, media_type) in _files().items():
        yield web.get(PATH + name.removesuffix("index.html"), partial(_send, content, media_type))


@cache
def _files() -> dict[str, tuple[bytes, str]]:
    return dict(_read(resources.files(__package__) / "static", ""))


def _read(folder: Traversable, prefix: str) -> Iterator[tuple[str, tuple[bytes, str]]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _read(each, f"{prefix}{each.name}/")
        elif media_type := _TYPES.get(each.name.rpartition(".")[2]):
            yield prefix + each.name, (each.read_bytes(), media_type)


async def _send(content: bytes, media_type: str, _: web.Request) -> web.Response:
    return web.Response(body=content, content_type=media_type, charset="utf-8", headers=_HEADERS)


async def _redirect(_: web.Request) -> web.Response:
    """Redirects to the console by a relative URL, so that a proxy may put it under a path."""
    return web.Response(status=302, headers={"Location": PATH.lstrip("/")})
