"""The REST API's operations. Each returns the answer's JSON, or None for a 204."""

import re

from tests.emulators.discord import bodies
from tests.emulators.discord.calls import ApiError, require
from tests.emulators.discord.messages import snowflake, timestamp

OPERATIONS = {}


def route(method, path):
    def register(function):
        pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path))
        OPERATIONS[function.__name__] = method, pattern, function
        return function

    return register


@route("GET", "/users/@me")
def get_my_user(bot, call):
    return bot.user.wire() | {"mfa_enabled": False, "locale": "en-US"}


@route("POST", "/users/@me/channels")
def create_dm(bot, call):
    if not (person := bot.people.get(str(call.body["recipient_id"]))):
        raise ApiError(400, 50033, "Invalid Recipient(s)")
    return bot.direct_channel(person).wire()


@route("GET", "/guilds/{guild}/members/{user}")
def get_guild_member(bot, call):
    """Unlike the list of members, this needs no privileged intent. `roles` omits @everyone."""
    if not (guild := next((each for each in bot.guilds if each.id == call.path["guild"]), None)):
        raise ApiError(404, 10004, "Unknown Guild")
    if not (person := bot.people.get(call.path["user"])):
        raise ApiError(404, 10013, "Unknown User")
    if person.id not in guild.members:
        raise ApiError(404, 10007, "Unknown Member")
    unset = ("avatar", "banner", "communication_disabled_until", "nick", "premium_since")
    usual = dict.fromkeys(unset) | dict.fromkeys(("pending", "mute", "deaf"), False)
    joined = {"user": person.wire(), "flags": 0, "joined_at": timestamp(guild.id)}
    return usual | joined | guild.members[person.id]


@route("GET", "/channels/{channel}")
def get_channel(bot, call):
    return _channel(bot, call).wire()


@route("POST", "/channels/{channel}/typing")
def trigger_typing_indicator(bot, call):
    _writable(bot, call).typing += 1


@route("GET", "/channels/{channel}/messages")
def list_messages(bot, call):
    """The oldest that come after `after`, or the newest before `before`, listed newest first."""
    limit = int(call.query.get("limit", 50))
    require(not {"before", "after"} <= call.query.keys(), "before", "Only one may be passed.")
    require(1 <= limit <= 100, "limit", "Must be between 1 and 100.")
    kept = (each for each in _channel(bot, call).messages if not each.deleted)
    kept = sorted(kept, key=lambda each: int(each.id))
    if "after" in call.query:
        page = [each for each in kept if int(each.id) > int(call.query["after"])][:limit]
    else:
        page = [each for each in kept if int(each.id) < int(call.query["before"])][-limit:]
    return [each.wire(intent=bot.message_content) for each in reversed(page)]


@route("GET", "/channels/{channel}/messages/{message}")
def get_message(bot, call):
    return _message(bot, call).wire(intent=bot.message_content)


@route("POST", "/channels/{channel}/messages")
def create_message(bot, call):
    channel, body = _writable(bot, call), call.body
    bodies.check(call, bodies.POST_FIELDS)
    earlier = body.get("enforce_nonce") and bot.nonces.get(body["nonce"])
    if earlier and not earlier.deleted:
        return earlier.wire(intent=True)
    reply_to = _referenced(channel, body.get("message_reference"))
    notified = bodies.notified(body, reply_to)
    message = bot.nonces[body.get("nonce")] = channel.write(
        (body.get("content") or "").strip(),
        sender=bot.user,
        reply_to=reply_to,
        pings_reply=bool(reply_to and reply_to.author.mention in notified),
        files=call.files,
        rows=bodies.rows(body.get("components", ())),
        nonce=body.get("nonce"),
        notified=notified,
        extra={"flags": body.get("flags", 0)},
    )
    return message.wire(intent=True)


@route("PATCH", "/channels/{channel}/messages/{message}")
def update_message(bot, call):
    channel, message = _writable(bot, call), _message(bot, call)
    if message.author is not bot.user:
        raise ApiError(403, 50005, "Cannot edit a message authored by another user")
    bodies.check(call, bodies.EDIT_FIELDS)
    if "components" in call.body:
        message.rows = bodies.rows(call.body["components"])
    message.notified += bodies.notified(call.body, message.reply_to)
    channel.edit(message, call.body["content"].strip())
    return message.wire(intent=True)


@route("DELETE", "/channels/{channel}/messages/{message}")
def delete_message(bot, call):
    _message(bot, call).deleted = True


@route("POST", "/interactions/{interaction}/{token}/callback")
def create_interaction_response(bot, call):
    press = bot.presses.get(call.path["interaction"])
    if press is None or press.token != call.path["token"]:
        raise ApiError(404, 10062, "Unknown interaction")
    if press.answer:
        raise ApiError(400, 40060, "Interaction has already been acknowledged.")
    allowed = (4, 5, 9) if press.is_command else (4, 5, 6, 7, 9)
    require(call.body["type"] in allowed, "type", "Not a response to this interaction.")
    press.answer = call.body["type"]
    if press.is_command:
        press.shows = "sender" if call.body.get("data", {}).get("flags", 0) & 64 else "everyone"


@route("DELETE", "/webhooks/{application}/{token}/messages/@original")
def delete_original_webhook_message(bot, call):
    _check_application(bot, call)
    press = next((each for each in bot.presses.values() if each.token == call.path["token"]), None)
    if not (press and press.shows):
        raise ApiError(404, 10015, "Unknown Webhook")
    press.shows = None


@route("GET", "/oauth2/applications/@me")
def get_my_oauth2_application(bot, call):
    return {"id": bot.application, "name": bot.user.name, "bot": bot.user.wire()}


@route("GET", "/applications/{application}/commands")
def list_application_commands(bot, call):
    _check_application(bot, call)
    return [_command(bot, name) for name in bot.commands]


@route("POST", "/applications/{application}/commands")
def create_application_command(bot, call):
    """A command of the same name is replaced."""
    _check_application(bot, call)
    name, description = call.body["name"], call.body.get("description", "")
    require(re.fullmatch(r"[-_a-z0-9]{1,32}", name), "name", "Command name is invalid")
    require(1 <= len(description) <= 100, "description", "Must be between 1 and 100 in length.")
    require(set(call.body.get("contexts", ())) <= {0, 1, 2}, "contexts", "Not a valid enum value.")
    bot.commands[name] = description
    return _command(bot, name)


def _command(bot, name):
    fields = {"id": snowflake(), "application_id": bot.application, "version": snowflake()}
    described = {"type": 1, "name": name, "description": bot.commands[name]}
    return fields | described | {"default_member_permissions": None}


def _check_application(bot, call):
    if call.path["application"] != bot.application:
        raise ApiError(404, 10002, "Unknown Application")


def _channel(bot, call):
    if call.path["channel"] not in bot.channels:
        raise ApiError(404, 10003, "Unknown Channel")
    return bot.channels[call.path["channel"]]


def _writable(bot, call):
    if (channel := _channel(bot, call)).refusal:
        raise channel.refusal
    return channel


def _message(bot, call):
    if not (message := _find(_channel(bot, call), call.path["message"])):
        raise ApiError(404, 10008, "Unknown Message")
    return message


def _find(channel, id_):
    return next((each for each in channel.messages if each.id == id_ and not each.deleted), None)


def _referenced(channel, reference):
    if reference is None:
        return None
    found = _find(channel, str(reference["message_id"]))
    optional = reference.get("fail_if_not_exists") is False
    require(found or optional, "message_reference", "Unknown message")
    return found
