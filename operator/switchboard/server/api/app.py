"""Builds the application for the port of the API and the console."""

from contextlib import nullcontext
from functools import partial

from aiohttp import web

from switchboard.dispatcher.dispatcher import Dispatcher
from switchboard.kube.access import ApiAccess
from switchboard.server.api import openapi, reading
from switchboard.server.api.guard import Guard, refuse_other_sites
from switchboard.server.api.problems import MAX_BODY_BYTES, as_problems
from switchboard.server.api.route import ApiCall, Route
from switchboard.server.api.routes import ROUTES
from switchboard.server.api.stream_limiter import EventPoller, StreamLimiter
from switchboard.server.api.upload_limiter import UploadLimiter
from switchboard.server.console import files as console_files
from switchboard.server.console.routes import ROUTES as CONSOLE_ROUTES
from switchboard.server.draining import draining

API_PORT = 8080


def api_app(dispatcher: Dispatcher, access: ApiAccess) -> web.Application:
    """Returns the application that serves every API route and the console."""
    serve = partial(
        _serve,
        Guard(dispatcher, access),
        EventPoller(dispatcher.db),
        StreamLimiter(dispatcher.limits),
        UploadLimiter(),
    )
    middlewares = (draining(dispatcher.drain), as_problems(dispatcher.db))
    app = web.Application(middlewares=middlewares, client_max_size=MAX_BODY_BYTES)
    for route in ROUTES:
        app.router.add_route(route.method, route.url, partial(serve, route))
    for url, route in CONSOLE_ROUTES.items():
        app.router.add_route(route.method, url, partial(serve, route))
    app.router.add_routes(console_files.routes())
    app.router.add_get(openapi.PATH, _describe)
    app.on_response_prepare.append(_keep_private)
    return app


async def _serve(
    guard: Guard,
    event_poller: EventPoller,
    stream_limiter: StreamLimiter,
    upload_limiter: UploadLimiter,
    route: Route,
    request: web.Request,
) -> web.StreamResponse:
    """Checks a request's caller, reads its arguments, and calls the route's handler."""
    refuse_other_sites(request)
    caller = await guard.authenticate(request)
    params = reading.params(route, request)
    await guard.authorize(caller, route, params)
    call = ApiCall(
        dispatcher=guard.dispatcher,
        request=request,
        caller=caller,
        event_poller=event_poller,
        stream_limiter=stream_limiter,
        confirm=partial(guard.confirm, request, route, params),
        require=partial(guard.require, caller, route, params),
        allows=partial(guard.access.allows, caller),
    )
    with upload_limiter.take(request) if route.uploads else nullcontext():
        body = [await reading.body(route, request)] if "body" in route.types else []
        result = await route.handler(call, params, *body)
    if isinstance(result, web.StreamResponse):
        return result
    if result is None:
        return web.Response(status=route.status)
    return web.json_response(text=result.model_dump_json(), status=route.status)


async def _describe(_: web.Request) -> web.Response:
    return web.json_response(text=openapi.document())


async def _keep_private(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update({"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"})
