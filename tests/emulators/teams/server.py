"""One tenant with one bot, on one port. `settings` points an adapter at it."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from uuid import uuid4

from aiohttp import web

from tests.emulators.serving import Emulator
from tests.emulators.teams import connector, tokens
from tests.emulators.teams.chats import Conversation
from tests.emulators.teams.reading import Malformed
from tests.emulators.teams.webhook import Webhook

ISSUER = "https://api.botframework.com"


@dataclass
class Fault:
    """For one operation, or for all. With no status, calls wait until the faults are cleared."""

    operation: str | None
    status: int | None = None
    code: str | int = "ServiceError"  # A number is Entra's.
    retry_after: int | None = None
    after: int = 0
    times: float = float("inf")


@dataclass(frozen=True)
class Call:
    operation: str
    path: str
    authorization: str | None


class TeamsEmulator(Emulator):
    def __init__(self):
        super().__init__()
        self.tenant_id, self.client_id = str(uuid4()), str(uuid4())
        self.client_secret = f"Ab8Q~{secrets.token_urlsafe(26)}"
        self.bot = {"id": f"28:{self.client_id}", "name": "Assistant"}
        self.keys = [tokens.public_key("first")]
        self.webhook = Webhook(self.sign)
        self.conversations, self.issued = {}, set()
        self.accounts = {}  # What a roster says of a person, where they are no plain member.
        self.faults, self.calls, self.malformed, self.early = [], [], [], []
        self._files, self._cleared, self._paused_until = {}, asyncio.Event(), 0

    async def __aexit__(self, *_):
        await self.webhook.stop()
        await super().__aexit__()

    @property
    def settings(self):
        urls = {"apiUrl": "teams", "loginUrl": "login", "keysUrl": "keys"}
        return {"tenantId": self.tenant_id} | {key: f"{self.url}/{it}" for key, it in urls.items()}

    @property
    def secret(self):
        return {"clientId": self.client_id, "clientSecret": self.client_secret}

    @property
    def service_url(self):
        return f"{self.url}/emea/{self.tenant_id}/"

    def sign(self, key="first", header=None, **changes):
        now = int(time.time())
        claims = {"iss": ISSUER, "aud": self.client_id, "serviceurl": self.service_url}
        times = {"nbf": now, "exp": now + 3600}
        return tokens.sign(claims | times | changes, key, **header or {})

    def converse(self, kind, person=None):
        """A person who has a personal chat has installed the app."""
        chat = Conversation(self, kind, person)
        self.conversations[chat.id] = chat
        return chat

    def upload(self, name, data):
        key = secrets.token_urlsafe()
        self._files[key] = data
        return {
            "contentType": "application/vnd.microsoft.teams.file.download.info",
            "contentUrl": f"https://contoso-my.sharepoint.com/personal/Documents/{name}",
            "name": name,
            "content": {"downloadUrl": f"{self.url}/download.aspx?tempauth={key}"},
        }

    def paste(self, data):
        key = f"0-weu-d1-{uuid4().hex}"
        self._files[key] = data
        url = f"{self.service_url}v3/attachments/{key}/views/original"
        return {"contentType": "image/*", "contentUrl": url}

    def calls_to(self, *operations):
        return [call for call in self.calls if call.operation in operations]

    def clear_faults(self):
        self.faults.clear()
        self._cleared.set()
        self._cleared.clear()

    async def _handle(self, request):
        request = request.clone(client_max_size=2**22)
        is_json = request.content_type == "application/json"
        body = await request.json() if is_json else await request.post()
        operation, *ids = self._route(request, body)
        call = Call(operation, request.path, request.headers.get("Authorization"))
        self.calls.append(call)
        if operation in ("send", "edit", "typing") and time.monotonic() < self._paused_until:
            self.early.append(call)
        if (failure := await self._fault(operation)) is not None:
            return failure
        try:
            return await self._perform(call, body, ids)
        except Malformed as fault:
            self.malformed.append((call, str(fault)))
            return connector.error(fault.status, fault.code)
        except connector.Refused as refusal:
            return connector.error(refusal.status, refusal.code)

    def _route(self, request, body):
        base, _, rest = request.path.partition("/v3/")
        known = base in ("/teams", f"/emea/{self.tenant_id}")
        match request.method, (rest if known else request.path).strip("/").split("/"):
            case "POST", ["login", tenant, "oauth2", "v2.0", "token"]:
                return "token", tenant
            case "GET", ["keys"]:
                return ("keys",)
            case "GET", ["download.aspx"]:
                return "file", request.query.get("tempauth")
            case "GET", ["attachments", key, "views", "original"]:
                return "picture", key
            case "POST", ["conversations"]:
                return ("open_chat",)
            case "GET", ["conversations", chat, "members", member]:
                return "member", chat, member
            case "POST", ["conversations", chat, "activities"]:
                return {"message": "send", "typing": "typing"}.get(body.get("type")), chat
            case method, ["conversations", chat, "activities", message]:
                return {"PUT": "edit", "DELETE": "delete"}.get(method), chat, message
        return (None,)

    async def _fault(self, operation):
        for fault in self.faults:
            if fault.operation not in (None, operation) or not fault.times:
                continue
            if fault.after:
                fault.after -= 1
                continue
            fault.times -= 1
            if fault.status is None:
                await self._cleared.wait()
                return None
            if isinstance(fault.code, int):
                body = {"error": "invalid_grant", "error_codes": [fault.code]}
                return web.json_response(body, status=fault.status)
            self._paused_until = time.monotonic() + (fault.retry_after or 0)
            headers = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
            return connector.error(fault.status, fault.code, headers)
        return None

    async def _perform(self, call, body, ids):
        match call.operation:
            case None:
                raise Malformed("no such operation", 404, "NotFound")
            case "token":
                return self._grant(body, *ids)
            case "keys":
                return web.json_response({"keys": self.keys})
            case "file":  # SharePoint refuses a token that is not its own.
                return web.Response(status=401) if call.authorization else self._file(*ids)
        if call.authorization not in {f"Bearer {token}" for token in self.issued}:
            return web.json_response({"message": "Authorization has been denied"}, status=401)
        if call.operation == "picture":
            return self._file(*ids)
        return await getattr(connector, call.operation)(self, body, *ids)

    def _file(self, key):
        found = key in self._files
        return web.Response(body=self._files[key]) if found else web.Response(status=404)

    def _grant(self, form, tenant):
        checks = (
            (tenant, self.tenant_id, 400, "invalid_request", 90002),
            (form.get("grant_type"), "client_credentials", 400, "unsupported_grant_type", 70003),
            (form.get("client_id"), self.client_id, 400, "unauthorized_client", 700016),
            (form.get("client_secret"), self.client_secret, 401, "invalid_client", 7000215),
            (form.get("scope"), f"{ISSUER}/.default", 400, "invalid_scope", 1002012),
        )
        for given, wanted, status, name, code in checks:
            if given != wanted:
                body = {"error": name, "error_description": f"{given}?", "error_codes": [code]}
                return web.json_response(body, status=status)
        self.issued.add(token := secrets.token_urlsafe(48))
        grant = {"token_type": "Bearer", "expires_in": 3599, "access_token": token}
        return web.json_response(grant)
