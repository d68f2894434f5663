"""Dify's chat API for one app, as its source describes it. It has never met the real server."""

from uuid import UUID, uuid4

from aiohttp import web

from tests.emulators.agent import event, stream
from tests.emulators.serving import Emulator


class Dify(Emulator):
    """Answers with all that the conversation's user has said in it.

    `conversations`  the queries of each conversation, by its user and its id
    `ending`         the events between the answer and `message_end`
    """

    def __init__(self, key):
        super().__init__()
        self.key = key
        self.conversations = {}
        self.ending = []

    async def _handle(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat-messages"):
            return _error(404, "not_found")
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return _error(401, "unauthorized")
        match body := await request.json():
            case {"query": str(query), "user": str(user), "inputs": dict()} if user:
                pass
            case _:
                return _error(400, "invalid_param")
        given = body.get("conversation_id")
        if given and (user, str(UUID(given))) not in self.conversations:
            return _error(404, "not_found")
        conversation = given or str(uuid4())
        said = self.conversations.setdefault((user, conversation), [])
        said.append(query)
        ids = {"conversation_id": conversation, "message_id": str(uuid4()), "created_at": 1}
        pieces = ["You said:", *(f" {each}" for each in said)]
        if body.get("response_mode") != "streaming":
            return web.json_response({"event": "message", "answer": "".join(pieces)} | ids)
        events = [
            {"event": "agent_thought", "thought": "I should list them.", "tool": ""},
            *({"event": "agent_message", "answer": piece} for piece in pieces),
            *self.ending,
            {"event": "message_end", "metadata": {}},
        ]
        return stream(b"event: ping\n\n", *(event(None, each | ids) for each in events))


def _error(status, code):
    return web.json_response({"code": code, "message": code, "status": status}, status=status)
