"""Pages that load nothing, run nothing and leave no trace of their address."""

import base64
import hashlib
from importlib import resources

import jinja2
from aiohttp import web

_STYLE = (resources.files(__package__) / "templates" / "style.css").read_text()
_STYLE_DIGEST = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()

PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
"""For all that is served behind a link, whose token must stay with whoever was sent it."""

_HEADERS = PRIVATE | {
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_DIGEST}';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, status: int = 200, **values: object) -> web.Response:
    html = _templates.get_template(template).render(style=_STYLE, **values)
    return web.Response(text=html, status=status, content_type="text/html", headers=_HEADERS)


def notice(title: str, text: str, status: int = 200) -> web.Response:
    return render("notice.html", status, title=title, text=text)
