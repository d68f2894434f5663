"""People, their conversations, and the activities that they cause."""

import html
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from uuid import uuid4

_ids = count(1_790_000_000_000)
SCHEMA = "http://schema.skype.com"


@dataclass(frozen=True)
class Person:
    name: str
    object_id: str = field(default_factory=lambda: str(uuid4()))
    id: str = field(default_factory=lambda: f"29:1{secrets.token_urlsafe(64)}")

    def wire(self):
        return {"id": self.id, "name": self.name, "aadObjectId": self.object_id}


@dataclass
class Sent:
    """One of the bot's messages."""

    versions: list
    thread: str | None
    id: str = field(default_factory=lambda: str(next(_ids)))
    files: list = field(default_factory=list)


class Conversation:
    """`kind` is personal, groupChat or channel. The methods only make activities."""

    def __init__(self, teams, kind, person=None):
        self.teams, self.kind, self.person = teams, kind, person
        self.id = {
            "personal": f"a:1{secrets.token_urlsafe(96)}",
            "groupChat": f"19:{uuid4().hex}@thread.v2",
            "channel": f"19:{uuid4().hex}@thread.tacv2",
        }[kind]
        self.sent, self.typing = [], 0
        self.roster = {person} if person else set()  # Whoever writes here is added.
        self.refusal = None  # The code of a 403 for every call.

    def message(
        self, text, sender=None, *, thread=None, mention=False, quote=None, files=(), forward=None
    ):
        """`forward` is a text from elsewhere, on which `text` comments. Only the HTML says so."""
        activity = self.activity("message", sender, thread)
        entities = [{"type": "clientInfo", "locale": "en-GB", "platform": "Web"}]
        content = html.escape(text).replace("\n", "<br>")
        if mention:
            name = f'<span itemtype="{SCHEMA}/Mention" itemscope="" itemid="0">'
            content = f"{name}{self.teams.bot['name']}</span>&nbsp;{content}"
            tag = f"<at>{self.teams.bot['name']}</at>"
            text = f"{tag} {text}"
            entities.append({"type": "mention", "text": tag, "mentioned": self.teams.bot})
        content = f"<p>{content}</p>"
        if forward:
            text = f"{text}\r\n{forward}".strip()
            content += f'<blockquote itemtype="{SCHEMA}/Forward">\r\n'
            content += f"<p>{html.escape(forward)}</p>\r\n</blockquote>"
        if quote:
            content = self._reply_card(quote) + content
            text = f'<quoted messageId="{quote.id}"/>\r\n{text}'
            quoted = {"messageId": quote.id, "senderId": self.teams.bot["id"]}
            quoted["preview"] = quote.versions[-1].text
            entities.append({"type": "quotedReply", "quotedReply": quoted})
        page = {"contentType": "text/html", "content": content}
        activity |= {"entities": entities, "attachments": [*files, page]}
        return activity | ({"text": text, "textFormat": "plain"} if text else {})

    def edit(self, activity, text, sender=None):
        changed = self.message(text, sender)
        same = {name: activity[name] for name in ("id", "from", "conversation")}
        data = changed["channelData"] | {"eventType": "editMessage"}
        return changed | same | {"type": "messageUpdate", "channelData": data}

    def press(self, sent, action, sender=None):
        return self.activity("invoke", sender, sent.thread) | {
            "id": f"f:{uuid4()}",
            "name": "adaptiveCard/action",
            "replyToId": sent.id,
            "value": {"action": action, "trigger": "manual"},
        }

    def activity(self, kind, sender=None, thread=None):
        own_id, tenant = str(next(_ids)), self.teams.tenant_id
        self.roster.add(sender or self.person)
        suffix = f";messageid={thread or own_id}" if self.kind == "channel" else ""
        conversation = {"id": self.id + suffix, "conversationType": self.kind, "tenantId": tenant}
        return {
            "type": kind,
            "id": own_id,
            "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z"),
            "channelId": "msteams",
            "serviceUrl": self.teams.service_url,
            "from": (sender or self.person).wire(),
            "recipient": self.teams.bot,
            "conversation": conversation | ({} if self.person else {"isGroup": True}),
            "channelData": {"tenant": {"id": tenant}},
        }

    def _reply_card(self, sent):
        bot = self.teams.bot
        return (
            f'<blockquote itemscope="" itemtype="{SCHEMA}/Reply" itemid="{sent.id}">\r\n'
            f'<strong itemprop="mri" itemid="{bot["id"]}">{bot["name"]}</strong>'
            f'<span itemprop="time" itemid="{sent.id}"></span>\r\n'
            f'<p itemprop="preview">{html.escape(sent.versions[-1].text)}</p>\r\n</blockquote>\r\n'
        )
