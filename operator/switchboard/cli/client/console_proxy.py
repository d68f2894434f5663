"""A reverse proxy on loopback, between the console's page and the port-forward.

A browser cannot renew a login. So it gets a session token that only this process accepts, and the
proxy puts the current login in its place. The session ends with the process, however that ends.

The proxy also has the person's kubeconfig, which the dispatcher never sees. So it answers the
page's requests to add a Channel or to change a Secret itself.
"""

import json
import re
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Event, Thread

from switchboard.cli.client.connection import CONNECTION_ERRORS
from switchboard.cli.client.endpoints import ClusterEndpoint
from switchboard.cli.errors import CommandFailed

_TOKEN_PREFIX = "console."
_SESSION_PATH = "/console/session"
"""The page's `core/session.js` knows both of these."""

_SETUP_PATH = re.compile(r"/console/namespaces/([a-z0-9][-a-z0-9]{0,62})/setup")

SetupHandler = Callable[[str, bytes], str]
"""Takes a namespace and a `SetupRequest`, and returns a `SetupResult`, both as JSON."""

_HOP_BY_HOP = ("connection", "keep-alive", "transfer-encoding", "upgrade", "expect")
_MAX_BODY_BYTES = 64 * 2**20
"""This is more than the API takes, even with files, so that the API words the refusal."""

_CHUNK_BYTES = 2**16

_SILENCE_SECONDS = 60
"""An event stream has a keep-alive every 15 seconds."""


class ConsoleProxy(ThreadingTCPServer):
    """The proxy's server. `token` is the session token, and `ended` is set at sign-out."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, cluster: ClusterEndpoint, setup: SetupHandler | None) -> None:
        self.cluster = cluster
        self.setup = setup
        # The port-forward keeps its port, and only the main thread may start it again.
        self.upstream_port = cluster.port()
        self.token = _TOKEN_PREFIX + secrets.token_urlsafe(32)
        self.ended = Event()
        super().__init__(("127.0.0.1", 0), _Handler)

    @property
    def port(self) -> int:
        return self.server_address[1]

    def accepts(self, authorization: str) -> bool:
        """Returns whether an Authorization header has the token of a session that is still open."""
        matches = secrets.compare_digest(authorization.encode(), f"Bearer {self.token}".encode())
        return matches and not self.ended.is_set()

    def handle_error(self, request: object, client_address: object) -> None:
        """Reports an error, unless a side hung up. That is normal, and the page then asks again."""
        if not isinstance(error := sys.exception(), CONNECTION_ERRORS):
            print(f"A request of the console failed with {type(error).__name__}.", file=sys.stderr)


@contextmanager
def console_proxy(cluster: ClusterEndpoint, setup: SetupHandler | None) -> Iterator[ConsoleProxy]:
    """Serves the proxy in a thread until the block ends."""
    with ConsoleProxy(cluster, setup) as proxy:
        Thread(target=proxy.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.ended.set()
            proxy.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """Serves one request on each connection. Closing the connection ends the answer."""

    server: ConsoleProxy
    timeout = _SILENCE_SECONDS

    def _serve(self) -> None:
        in_session = self.server.accepts(self.headers.get("Authorization", ""))
        length = self.headers.get("Content-Length", "0")
        if in_session and (self.command, self.path) == ("DELETE", _SESSION_PATH):
            self.server.ended.set()
            self.send_response(HTTPStatus.NO_CONTENT)
            self.end_headers()
        elif "Transfer-Encoding" in self.headers or not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "the body has no length; send Content-Length")
        elif int(length) > _MAX_BODY_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "the body is too large; send less")
        else:
            self._answer(self.rfile.read(int(length)), in_session)

    do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing, because a path can hold a person's address."""

    def _answer(self, body: bytes, in_session: bool) -> None:
        asked = _SETUP_PATH.fullmatch(self.path) if self.command == "POST" else None
        if not (asked and self.server.setup):
            self._forward(body, in_session)
        elif in_session:
            self._set_up(self.server.setup, asked[1], body)
        else:
            self._refuse(HTTPStatus.UNAUTHORIZED, "this session has ended; open the console again")

    def _set_up(self, setup: SetupHandler, namespace: str, body: bytes) -> None:
        """Lets the dispatcher check the login, the origin and the namespace, without the body."""
        self.command, self.path = "GET", f"/console/namespaces/{namespace}/providers"
        del self.headers["Content-Length"]
        if (response := self._exchange(b"", in_session=True)) is None:
            return
        with closing(response):
            if response.status != HTTPStatus.OK:
                self._relay(response, in_session=True)
                return
        self._reply(HTTPStatus.OK, "application/json", setup(namespace, body))

    def _forward(self, body: bytes, in_session: bool) -> None:
        if response := self._exchange(body, in_session):
            with closing(response):
                self._relay(response, in_session)

    def _exchange(self, body: bytes, in_session: bool) -> HTTPResponse | None:
        """Returns the dispatcher's response. If there is none, it tells the page why."""
        try:
            return self._send_signed_in(body) if in_session else self._send(body, None)
        except CommandFailed as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, f"the login cannot be renewed: {error}")
        except CONNECTION_ERRORS:
            self._refuse(HTTPStatus.BAD_GATEWAY, "the dispatcher is not answering")
        return None

    def _send_signed_in(self, body: bytes) -> HTTPResponse:
        """Sends the request with the current login, and again with a new login if that is refused.

        The dispatcher does nothing for a refused login, so any request may be repeated.
        """
        login = self.server.cluster.token()
        response = self._send(body, login)
        if response.status != HTTPStatus.UNAUTHORIZED:
            return response
        response.close()
        return self._send(body, self.server.cluster.token(refused=login))

    def _send(self, body: bytes, login: str | None) -> HTTPResponse:
        # Host and Origin pass unchanged, for the dispatcher's check against other sites.
        given = {name.lower(): value for name, value in self.headers.items()}
        headers = {name: value for name, value in given.items() if name not in _HOP_BY_HOP}
        headers["connection"] = "close"
        if login:
            headers["authorization"] = f"Bearer {login}"
        upstream = HTTPConnection("127.0.0.1", self.server.upstream_port, timeout=_SILENCE_SECONDS)
        try:
            upstream.request(self.command, self.path, body or None, headers)
            return upstream.getresponse()
        except CONNECTION_ERRORS:
            upstream.close()
            raise

    def _relay(self, response: HTTPResponse, in_session: bool) -> None:
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.end_headers()
        while chunk := response.read1(_CHUNK_BYTES):
            if in_session and self.server.ended.is_set():
                return
            self.wfile.write(chunk)

    def _refuse(self, status: HTTPStatus, detail: str) -> None:
        problem = json.dumps({"status": status, "detail": detail})
        self._reply(status, "application/problem+json", problem)

    def _reply(self, status: HTTPStatus, media_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(text.encode())
