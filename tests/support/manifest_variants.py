"""Makes manifests near the edge of what a CRD accepts. It follows the schema, so it also reaches
fields that are added later."""

import re
from copy import deepcopy

from switchboard.resources.crd import RESOURCES, schema
from switchboard.resources.resource import API_VERSION

UUID = "6f1c2b9e-3a4d-4e5f-8a7b-0c1d2e3f4a5b"
NUMBER = "+1 (555) 555-0101"
ADDRESSES = {
    "telegram": "telegram:4242",
    "slack": "slack:U012AB3CD",
    "discord": "discord:80351110224678912",
    "signal": f"signal:{UUID}",
    "sms": f"sms:{NUMBER}",
    "voice": f"voice: {NUMBER}",
    "teams": f"teams:{UUID}",
    "webhook": "webhook:alerts",
    "whatsapp-cloud": "whatsapp:US.1234567890",
    "whatsapp-personal": f"whatsapp:{NUMBER}",
    "custom": "zulip:ada",
}
BLOCKS = {
    "sms": {"sms": {"number": NUMBER}},
    "voice": {"voice": {"number": NUMBER}},
    "teams": {"teams": {"tenantId": UUID}},
    "whatsapp-cloud": {"whatsappCloud": {"phoneNumberId": "123"}},
    "custom": {"custom": {"image": "registry.example/own:1", "platform": "zulip"}},
}
RULE = {"effect": "Deny", "actions": ["receive_message"], "from": {"addresses": ["telegram:666"]}}
URL = "https://agent.example/v1?a=b"
TIME = "2030-02-28T12:00:00Z"
SCHEDULE = {"agentRef": {"name": "a"}, "schedule": "0 8 * * 1-5", "text": "Good morning."}
VALID = {
    "Channel": [
        {
            "provider": provider,
            "agentRef": {"name": "a"},
            "secretRef": {"name": "s"},
            "pairing": {"addresses": [address]},
            "routes": [{"name": "r", "match": {"chats": ["1"]}, "agentRef": {"name": "b"}}],
            **BLOCKS.get(provider, {}),
        }
        for provider, address in ADDRESSES.items()
    ],
    "Agent": [
        {"echo": {}},
        {"http": {"url": URL}},
        {"a2a": {"url": URL, "headers": [{"name": "X-Key", "value": "1"}]}},
        {"model": {"name": "openai:m", "mcpServers": [{"name": "m", "url": URL}]}},
    ],
    "Contact": [{"addresses": [address]} for address in ADDRESSES.values()],
    "AccessPolicy": [
        {"rules": [RULE]},
        {"rules": [RULE | {"effect": "Allow", "from": {"anyone": True}, "channels": ["a"]}]},
    ],
    "Schedule": [
        SCHEDULE,
        SCHEDULE | {"timeZone": "Asia/Tokyo", "channelRef": {"name": "a", "session": "telegram:1"}},
    ],
    "Pairing": [{"expiresAt": TIME}, {"expiresAt": "2030-12-31T23:59:59.123456789+05:30"}],
}
WORDS = (
    *(URL, "wss://a.example", "openai:m", "a-1", "NAME_1", "SWITCHBOARD_X", "en-US", "80Mi", "123"),
    *(UUID, NUMBER, TIME, *ADDRESSES.values()),
)
# Regular expressions, and the functions that trim and fold text, disagree about these.
CHARACTERS = (
    *"\0\t\n\v\f\r\x1c\x1f \x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u200e\u2011\u2028\u202a\u202f",
    *"\u2060\u3000\ufeff\u0130\u017f\u212a\u0663\U0001f600:+-.@#/019aAZtz",
)
OF_ANY_TYPE = (None, True, 0, 1.5, "", "1", "true", [], [None], {}, {"unknown": 1})
SCHEMAS = {resource: schema(resource)["properties"] for resource in RESOURCES}


def variant(resource, random):
    """Returns a valid manifest with one or two fields changed."""
    part = "status" if resource.kind == "Pairing" else "spec"
    content, node = deepcopy(random.choice(VALID[resource.kind])), SCHEMAS[resource][part]
    for _ in range(random.choice((1, 1, 2))):
        content = _changed(content, node, random, top=True)
    name = random.choice(("chat", "a" * 52, "a" * 53, "1a", "a.b", *["a"] * 60))
    header = {"apiVersion": API_VERSION, "kind": resource.kind, "metadata": {"name": name}}
    return header | {part: content}


def _changed(value, node, random, *, top=False):
    if not top and random.random() < 0.04:
        return random.choice(OF_ANY_TYPE)
    if isinstance(value, dict) and (fields := node.get("properties")):
        name = random.choice([each for each in value if each in fields] * 3 + list(fields))
        child = value[name] if name in value else _plain(fields[name], random)
        if name in value or random.random() < 0.8:
            child = _changed(child, fields[name], random)
        return value | {name: child}
    if isinstance(value, dict) and isinstance(each := node.get("additionalProperties"), dict):
        return {_garbled("key", random): _changed(_plain(each, random), each, random)}
    if isinstance(value, dict) and "maxProperties" in node:
        return {f"k{it}": it for it in range(node["maxProperties"] + random.choice((0, 1)))}
    if isinstance(value, list) and value and "items" in node:
        if random.random() < 0.2:
            most = node.get("maxItems", 3)
            return value[:1] * random.choice((0, 2, 2, most, most + 1))
        return [_changed(value[0], node["items"], random)]
    return _changed_scalar(value, node, random)


def _changed_scalar(value, node, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int) or (node.get("x-kubernetes-int-or-string") and random.random() < 0.5):
        least, most = int(node.get("minimum", -(2**63))), int(node.get("maximum", 2**63 - 1))
        return random.choice((least, least - 2**11, most, most + 1, 0, -1, 2.0, 1.5, 2**64))
    if isinstance(value, str):
        return _changed_text(value, node, random)
    return value


def _changed_text(text, node, random):
    if "enum" in node and random.random() < 0.8:
        return random.choice(node["enum"])
    if "maxLength" in node and random.random() < 0.15:
        return text.ljust(node["maxLength"] + random.choice((0, 1)), random.choice("1a\U0001f600"))
    for _ in range(random.choice((1, 1, 2))):
        text = _garbled(text, random)
    return text


def _garbled(text, random):
    colon = text.find(":") + 1
    at = random.choice((0, len(text), colon, max(colon - 1, 0), random.randint(0, len(text))))
    odd = random.choice(CHARACTERS)
    inserted, replaced = text[:at] + odd + text[at:], text[:at] + odd + text[at + 1 :]
    return random.choice((inserted, inserted, replaced, text[:at] + odd, text.title()))


def _plain(node, random):
    """Returns a value that the node is likely to accept."""
    if "enum" in node:
        return random.choice(node["enum"])
    match node.get("type"):
        case "object":
            fields = node.get("properties", {})
            return {name: _plain(fields[name], random) for name in node.get("required", ())}
        case "array":
            return [_plain(node["items"], random)]
        case "boolean":
            return True
        case "integer" | "number":
            return int(node.get("minimum", 1))
    pattern = node.get("pattern", "")
    return random.choice([each for each in WORDS if re.search(pattern, each)] or WORDS)
