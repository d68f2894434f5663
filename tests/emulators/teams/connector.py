"""The Bot Connector's operations on conversations, for a caller whose token is good."""

import aiohttp
from aiohttp import web

from tests.emulators.teams.chats import Sent
from tests.emulators.teams.reading import Malformed, read


class Refused(Exception):
    def __init__(self, status, code):
        self.status, self.code = status, code


def error(status, code, headers=None):
    body = {"error": {"code": code, "message": "marker: Teams' own wording"}}
    return web.json_response(body, status=status, headers=headers)


async def open_chat(teams, body):
    tenant = body.get("tenantId") or body.get("channelData", {}).get("tenant", {}).get("id")
    if tenant != teams.tenant_id or len(body.get("members", ())) != 1:
        raise Malformed("a personal chat needs the tenant and one member")
    for chat in teams.conversations.values():
        if chat.person and body["members"][0]["id"] in (chat.person.id, chat.person.object_id):
            return web.json_response({"id": chat.id}, status=201)
    raise Refused(403, "ForbiddenOperationException")


async def member(teams, body, conversation, wanted):
    for person in _find(teams, conversation)[0].roster:
        if wanted in (person.id, person.object_id):
            names = {"userPrincipalName": f"{person.name}@contoso.example"}
            standing = {"tenantId": teams.tenant_id, "userRole": "user"}
            entry = person.wire() | names | standing | teams.accounts.get(person, {})
            return web.json_response(entry)
    raise Refused(404, "MemberNotFoundInConversation")


async def send(teams, body, conversation):
    chat, thread = _find(teams, conversation)
    sent = Sent([read(body)], thread)
    for name, target in sent.versions[0].links:
        if "/f/" in target and target.startswith("http://127.0.0.1:"):  # Its reader opens it.
            async with aiohttp.request("GET", target, raise_for_status=True) as file:
                sent.files.append((name, file.content_type, await file.read()))
    chat.sent.append(sent)
    return web.json_response({"id": sent.id}, status=201)


async def typing(teams, body, conversation):
    _find(teams, conversation)[0].typing += 1
    return web.Response(status=202)


async def edit(teams, body, conversation, message):
    _sent(teams, conversation, message).versions.append(read(body))
    return web.json_response({"id": message})


async def delete(teams, body, conversation, message):
    _find(teams, conversation)[0].sent.remove(_sent(teams, conversation, message))
    return web.Response()


def _find(teams, conversation):
    chat_id, _, thread = conversation.partition(";messageid=")
    chat = teams.conversations.get(chat_id)
    if chat is None or (thread and chat.kind != "channel"):
        raise Refused(404, "ConversationNotFound")
    if chat.refusal:
        raise Refused(403, chat.refusal)
    return chat, thread or None


def _sent(teams, conversation, message):
    for sent in _find(teams, conversation)[0].sent:
        if sent.id == message:
            return sent
    raise Refused(404, "ActivityNotFoundInConversation")
