"""Stands in for the runtime and its webhook server, to test the webhook provider alone."""

import json

from switchboard_adapter.contract.frames import Received, Resume
from switchboard_adapter.contract.platforms.webhook import WebhookSettings
from switchboard_adapter.providers.webhook import provider
from switchboard_adapter.runtime.link.requests import frames_for
from switchboard_adapter.runtime.provider import Call, Site
from tests.unit.adapter.inbox import keep

TOKEN = "0123456789abcdef"
URL = "https://chat.example.com/hooks/default/webhook"


class Session:
    def __init__(self, *, reply_url=None, token=TOKEN, url=URL, cursor=None):
        made = provider(WebhookSettings(reply_url=reply_url), Site(webhook_url=url))
        self.connection = made.connection({"token": token})
        self.messages = []
        self.edits = []
        self.resume = Resume(cursor=cursor)
        self.cursor = cursor

    async def commit(self, messages, *, cursor=None):
        (sent,) = frames_for(messages, cursor)
        frame = Received.model_validate_json(sent.model_dump_json())
        self.cursor = frame.cursor or self.cursor
        keep(self, frame.messages + frame.edits)

    async def post(self, body, query="", authorization=f"Bearer {TOKEN}"):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        call = Call(query=query, headers={"Authorization": authorization}, body=data)
        response = await self.connection.answer(call, self)
        assert response.content_type == "application/json"
        return response.status, json.loads(response.body)

    async def hear(self, body, query=""):
        status, answer = await self.post(body, query)
        assert status == 200, answer
        return self.messages[-1]
