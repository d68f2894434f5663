"""Turns a request's bytes into a handler's arguments."""

import asyncio
import codecs
import re
from functools import cache
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import TypeAdapter, ValidationError

from switchboard.server.api.problems import Problem, ProblemReason
from switchboard.server.api.route import HEADERS, Input, Route
from switchboard.server.api.upload_limiter import MAX_UPLOAD_BYTES
from switchboard_adapter.contract.free_form import has_too_many_values
from switchboard_adapter.contract.validation import explain_invalid

BODY_SECONDS = 30
UPLOAD_SECONDS = 120
MAX_BODY_VALUES = 10_000

_CONTROL = re.compile(r"[\x00-\x1f]")


def params(route: Route, request: web.Request) -> Input:
    """Collects the route's parameters from the path, the query and the headers."""
    known = {field.alias for field in route.params.model_fields.values()}
    given: dict[str, str] = {}
    headers = [
        (name, value)
        for name, header in HEADERS.items()
        for value in request.headers.getall(header, ())
        if name in known
    ]
    for name, value in (*request.match_info.items(), *request.query.items(), *headers):
        # A browser that reconnects to a stream repeats its first URL, and adds the header.
        if name in given and name != "lastEventId":
            raise Problem(ProblemReason.MALFORMED, f"{name[:100]} is given twice; give it once")
        if _CONTROL.search(value):
            raise Problem(
                ProblemReason.MALFORMED, f"{name[:100]} has a control character; remove it"
            )
        given[name] = value
    try:
        return route.params.model_validate(given, by_name=False)
    except ValidationError as error:
        detail = explain_invalid(error, "the parameters", route.params)
        raise Problem(ProblemReason.MALFORMED, detail) from None


async def body(route: Route, request: web.Request) -> Any:
    """Reads the body as the type that the route's handler takes. An empty body counts as `{}`."""
    model = route.types["body"]
    if route.uploads:
        read = await content(request.clone(client_max_size=MAX_UPLOAD_BYTES), UPLOAD_SECONDS)
    else:
        read = await content(request)
    try:
        return _adapter(model).validate_json(read or b"{}")
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        reason = ProblemReason.INVALID if is_json else ProblemReason.MALFORMED
        raise Problem(reason, explain_invalid(error, "the body", model)) from None


async def content(request: web.Request, seconds: float | None = None) -> bytes:
    """Returns the body without a byte order mark, if it is within the limits."""
    seconds = seconds or BODY_SECONDS
    try:
        async with asyncio.timeout(seconds):
            read = (await request.read()).removeprefix(codecs.BOM_UTF8)
    except web.HTTPRequestEntityTooLarge:
        detail = f"the body is over {request.client_max_size} bytes; send less"
        raise Problem(ProblemReason.TOO_LARGE, detail) from None
    except TimeoutError:
        raise Problem(ProblemReason.TOO_SLOW, f"send the whole body within {seconds} s") from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        detail = "the body is cut short or wrongly encoded; send it again"
        raise Problem(ProblemReason.MALFORMED, detail) from None
    if has_too_many_values(read, MAX_BODY_VALUES):
        detail = f"the body has over {MAX_BODY_VALUES} JSON values; send less"
        raise Problem(ProblemReason.TOO_LARGE, detail)
    return read


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
