"""The Web API. It is stricter than Slack: what Slack would cut, split or ignore is refused."""

import mimetypes
import secrets
from decimal import Decimal

from tests.emulators.slack import blocks
from tests.emulators.slack.calls import ApiError

MAX_TEXT_BYTES = 4000
METHODS = {}

_CONTENT = "channel text blocks attachments parse link_names"
_PAGING = "channel oldest latest cursor limit"


def method(name, arguments="", scope=None):
    def register(function):
        METHODS[name] = function, set(arguments.split()), scope
        return function

    return register


def perform(app, call, token):
    if call.method not in METHODS:
        raise ApiError("unknown_method")
    function, arguments, scope = METHODS[call.method]
    if (token == app.app_token) != (scope == "connections:write"):
        raise ApiError("not_allowed_token_type")
    _require_scope(scope, app.app_scopes if token == app.app_token else app.scopes)
    if set(call.arguments) - arguments - {"token"}:
        raise ApiError("invalid_arguments")
    return function(app, call)


@method("auth.test")
def _auth_test(app, call):
    bot = {"user": app.bot.name, "user_id": app.bot.id, "bot_id": app.bot.bot_id}
    grid = {"enterprise_id": app.enterprise} if app.enterprise else {}
    return {"url": f"{app.url}/", "team": "Acme", "team_id": app.team, **bot, **grid}


@method("bots.info", "bot", "users:read")
def _bots_info(app, call):
    if call.required("bot") != app.bot.bot_id:
        raise ApiError("bot_not_found")
    bot = {"id": app.bot.bot_id, "app_id": app.id, "user_id": app.bot.id, "name": app.bot.name}
    icons = {f"image_{size}": f"{app.url}/icon.png" for size in (36, 48, 72)}
    return {"bot": bot | {"deleted": False, "updated": 0, "icons": icons}}


@method("apps.connections.open", scope="connections:write")
def _connections_open(app, call):
    app.tickets.add(ticket := secrets.token_hex(12))
    answer = {"url": f"{app.url.replace('http', 'ws', 1)}/link/?ticket={ticket}&app_id={app.id}"}
    if not app.events.enabled:
        answer["response_metadata"] = {"messages": ["[WARN] Socket Mode is not turned on."]}
    return answer


@method("users.info", "user", "users:read")
def _users_info(app, call):
    person = _person(app, call.required("user"))
    profile = {"display_name": person.name, "real_name": person.name}
    user = {"id": person.id, "name": person.name, "real_name": person.name, "profile": profile}
    flags = dict.fromkeys(("deleted", "is_restricted", "is_ultra_restricted"), False)
    standing = {"team_id": app.team, **flags, **app.accounts.get(person, {})}
    return {"user": user | standing | {"is_bot": bool(person.bot_id)}}


@method("usergroups.list", "include_users include_disabled", "usergroups:read")
def _usergroups_list(app, call):
    listed = []
    for id_, members in app.user_groups.items():
        disabled = id_ in app.disabled_user_groups
        group = {"id": id_, "team_id": app.team, "date_delete": 1_700_000_000 * disabled}
        if call.flag("include_users", default=False):
            group["users"] = [person.id for person in members]
        if not disabled or call.flag("include_disabled", default=False):
            listed.append(group)
    return {"usergroups": listed}


@method("conversations.info", "channel")
def _conversations_info(app, call):
    conversation = _conversation(app, call.required("channel"))
    _require_scope(conversation.history_scope.replace("history", "read"), app.scopes)
    return {"channel": {"id": conversation.id, "name": conversation.name, "is_mpim": False}}


@method("conversations.open", "users", "im:write")
def _conversations_open(app, call):
    return {"channel": {"id": app.direct(_person(app, call.required("users"))).id}}


@method("conversations.history", _PAGING)
def _history(app, call):
    top = [each for each in _readable(app, call).messages if not each.parent]
    counts = {"pin_count": 0, "channel_actions_ts": None, "channel_actions_count": 0}
    return _page(call, _newer(call, top)[::-1]) | counts


@method("conversations.replies", f"{_PAGING} ts")
def _replies(app, call):
    if not (parent := _readable(app, call).find(call.required("ts"))):
        raise ApiError("thread_not_found")
    return _page(call, [parent, *_newer(call, parent.replies)])  # The parent, whatever its age.


@method("chat.postMessage", f"{_CONTENT} thread_ts unfurl_links unfurl_media", "chat:write")
def _post_message(app, call):
    conversation = _writable(app, call.required("channel"))
    message = conversation.write(
        app.bot,
        parent=conversation.find(call.arguments.get("thread_ts")),
        unfurls=call.flag("unfurl_links", default=True) or call.flag("unfurl_media", default=True),
        **_content(call),
    )
    return {"channel": conversation.id, "ts": message.ts, "message": message.wire()}


@method("chat.update", f"{_CONTENT} ts", "chat:write")
def _update(app, call):
    conversation, message = _own(app, call, "cant_update_message")
    content = _content(call)
    if call.arguments.get("parse") != "none":  # The default here, unlike for a post, is `client`.
        content["text"] = content["text"].replace("<", "&lt;").replace(">", "&gt;")
    message.earlier.append(message.reading)
    vars(message).update(content)
    conversation.edit(message, content["text"])
    where = {"channel": conversation.id, "ts": message.ts}
    return where | {"text": message.text, "message": message.wire()}


@method("chat.delete", "channel ts", "chat:write")
def _delete(app, call):
    conversation, message = _own(app, call, "cant_delete_message")
    conversation.delete(message)
    return {"channel": conversation.id, "ts": message.ts}


@method("assistant.threads.setStatus", "channel_id thread_ts status", "chat:write")
def _set_status(app, call):
    conversation = _writable(app, call.required("channel_id"))
    if not (parent := conversation.find(call.required("thread_ts"))):
        raise ApiError("invalid_thread_ts")
    if "status" not in call.arguments:
        raise ApiError("invalid_arguments")
    conversation.statuses[parent] = call.arguments["status"]
    return {}


@method("files.info", "file", "files:read")
def _files_info(app, call):
    return {"file": _file(app, call.required("file")).wire(), "comments": []}


@method("files.getUploadURLExternal", "filename length", "files:write")
def _upload_url(app, call):
    name, length = call.required("filename"), int(call.required("length"))
    if length < 1:
        raise ApiError("invalid_arguments")
    mimetype = mimetypes.guess_type(name)[0] or "application/octet-stream"
    file = app.add_file(name, mimetype, None, size=length)
    return {"file_id": file.id, "upload_url": f"{app.url}/upload/{file.id}"}


@method("files.completeUploadExternal", "files channel_id thread_ts", "files:write")
def _complete_upload(app, call):
    files = tuple(_file(app, each["id"]) for each in call.array("files"))
    conversation = _writable(app, call.required("channel_id"))
    parent = conversation.find(call.arguments.get("thread_ts"))
    conversation.write(app.bot, parent=parent, files=files)
    return {"files": [{"id": file.id, "title": file.name} for file in files]}


def _content(call):
    """Blocks and attachments that are left out are not in the result, so an edit keeps them."""
    content = {"text": call.arguments.get("text", "")}
    content |= {key: call.array(key) for key in ("blocks", "attachments") if key in call.arguments}
    if not content["text"].strip() and not content.get("blocks"):
        raise ApiError("no_text")
    if len(content["text"].encode()) > MAX_TEXT_BYTES:
        raise ApiError("msg_too_long")
    for holder in (content, *content.get("attachments", ())):
        blocks.check(holder.get("blocks", ()))
    full = call.arguments.get("parse") == "full"
    return content | {"link_names": full or call.flag("link_names", default=False)}


def _page(call, messages):
    cursor = call.arguments.get("cursor", "at:0")
    if not cursor.startswith("at:"):
        raise ApiError("invalid_cursor")
    start = int(cursor.removeprefix("at:"))
    end = start + int(call.arguments.get("limit", 100))
    page = {"messages": [each.wire() for each in messages[start:end]], "has_more": False}
    if end < len(messages):
        page |= {"has_more": True, "response_metadata": {"next_cursor": f"at:{end}"}}
    return page


def _newer(call, messages):
    oldest = Decimal(call.arguments.get("oldest", 0))
    latest = Decimal(call.arguments.get("latest", "Infinity"))
    return [message for message in messages if oldest < Decimal(message.ts) < latest]


def _require_scope(scope, granted):
    if scope and scope not in granted:
        raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(granted)))


def _person(app, id_):
    if id_ not in app.people:
        raise ApiError("user_not_found")
    return app.people[id_]


def _file(app, id_):
    if id_ not in app.files or app.files[id_].data is None:
        raise ApiError("file_not_found")
    return app.files[id_]


def _conversation(app, id_):
    if id_ not in app.conversations:
        raise ApiError("channel_not_found")
    return app.conversations[id_]


def _readable(app, call):
    conversation = _conversation(app, call.required("channel"))
    _require_scope(conversation.history_scope, app.scopes)
    return conversation


def _writable(app, id_):
    if (conversation := _conversation(app, id_)).archived:
        raise ApiError("is_archived")
    return conversation


def _own(app, call, refusal):
    conversation = _conversation(app, call.required("channel"))
    if not (message := conversation.find(call.required("ts"))):
        raise ApiError("message_not_found")
    if message.author is not app.bot:
        raise ApiError(refusal)
    return conversation, message
