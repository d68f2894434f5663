"""Tries the limits that need no server, each under a cap. It prints what each one took.

With `--all`, every shape of text goes through every renderer, which takes a quarter of an hour.
"""

import asyncio
import json
import logging
import os
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from switchboard.agents.protocol import AgentAnswer
from switchboard.domain.access import pairing
from switchboard.domain.prompts.answers import parse_answer
from switchboard.domain.prompts.prompts import Prompt
from switchboard.domain.watches import results, tags
from switchboard.domain.watches.watches import WatchSpec
from switchboard.resources.validation import ManifestFault
from switchboard.server.pages.markup import html
from switchboard.standalone.files.documents import Malformed, parse
from switchboard.standalone.files.sources import Sources
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.credentials import clean_credential
from switchboard_adapter.contract.frames import ADAPTER_REQUEST
from switchboard_adapter.contract.platforms.custom import CustomSettings
from switchboard_adapter.providers.voice.inbound import as_digits
from switchboard_adapter.providers.webhook.inbound import translate
from switchboard_adapter.providers.webhook.payloads import InvalidWebhookRequest
from switchboard_adapter.runtime.link.requests import Emitter, Requests
from switchboard_adapter.text.chunks import to_chunks
from switchboard_adapter.text.plain import PlainText
from switchboard_adapter.text.renderers import discord, signal, slack, speech, teams, whatsapp
from switchboard_adapter.text.renderers.telegram import MarkdownV2
from tests.integration.limits.caps import cap
from tests.integration.limits.shapes import shapes
from tests.support import resources

FAR = 100
FARTHEST = 3_000_000  # The frame that carries it has a limit too.
RENDERERS = [
    *(MarkdownV2(), slack.Mrkdwn(), discord.DiscordMarkdown(), PlainText(1600)),
    *(signal.BodyRanges(), speech.Speech(), teams.TeamsMarkdown(), whatsapp.WhatsAppStyles()),
]
USUAL_SHAPES = ["'\u0301'", "'`'", "'> '", "'🇩'", "','", "staircase", "reused link", "'http://('"]
PROMPT = {"id": "a", "kind": "choice", "text": "a", "options": ["a"]}
SENDER = {"addresses": ["a:1"]}
MESSAGE = {"id": "1", "chat": "1", "conversationType": "Direct", "sender": SENDER, "text": ""}
APPROVAL, CHOICE = Prompt(**PROMPT | {"kind": "approval"}), Prompt(**PROMPT)
CODE = pairing.PairingCode("K7QF2MXD", datetime.max.replace(tzinfo=UTC))


def nested(levels, inner="1", around='{"a":%}'):
    before, after = around.split("%")
    return before * levels + inner + after * levels


def received(**message):
    return frame("received", messages=[MESSAGE | message])


def frame(kind, **fields):
    return ADAPTER_REQUEST.validate_json(json.dumps({"type": kind} | fields))


def event(data):
    return ADAPTER_REQUEST.validate_json(f'{{"type":"event","id":"1","name":"a","data":{data}}}')


def settings(given):
    return CustomSettings.model_validate_json(f'{{"image":"a","settings":{given}}}')


def prompts(count):
    return [PROMPT | {"id": str(number)} for number in range(count)]


def call(body):
    return translate(body.encode(), "", fresh_id="1")


def schema(text):
    return results.checked_schema(json.loads(text))


def opens(text):
    return pairing.matches_code(CODE, "a:1", text, datetime.now(UTC))


def opens_at_guess(number):
    code = CODE
    for _ in range(number - 1):
        code = pairing.count_wrong_guess(code, "a:1", "A2A2A2A2")
    return pairing.matches_code(code, "a:1", CODE.value, datetime.now(UTC))


def outlasts(guessers):
    code = CODE
    for number in range(guessers):
        code = pairing.count_wrong_guess(code, f"a:{number}", "A2A2A2A2")
    return code


def watch(**fields):
    return WatchSpec(instructions="a", **fields)


def names(count, prefix="a"):
    return [f"{prefix}{number}" for number in range(count)]


def servers(count, **fields):
    listed = [{"name": name, "url": "http://a/"} | fields for name in names(count)]
    return resources.agent(model={"name": "openai:a", "mcpServers": listed})


def rule(subjects=None, **fields):
    return resources.policy({"from": subjects or {"self": True}} | fields)


def paired(count):
    return resources.channel(pairing={"addresses": names(count, "telegram:1")})


def pod(**fields):
    return resources.channel(pod=fields)


def reads(size):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(b"#".ljust(size))
        return not isinstance(Sources([Path(file.name)]).read()[Path(file.name)], ManifestFault)


# Each gives something true up to its limit. Past it, it is false or raises a refusal.
# fmt: off
LIMITS = {
    "a text": (100_000, lambda n: received(text="😀".ljust(n))),
    "an id": (256, lambda n: received(id="a" * n)),
    "a sender's addresses": (8, lambda n: received(sender={"addresses": ["a:1"] * n})),
    "a message's attachments": (100, lambda n: received(attachments=[{"handle": "a"}] * n)),
    "a frame's messages": (100, lambda n: frame("received", messages=[MESSAGE] * n)),
    "a piece": (2**19 // 3, lambda n: frame("fetched", attachment=1, data="AAAA" * n)),
    "an event's bytes": (8192, lambda n: event(f'{{"a":"{"b" * (n - 8)}"}}')),
    "an event's levels": (16, lambda n: event(nested(n))),
    "settings' bytes": (16_384, lambda n: settings(f'{{"a":"{"b" * (n - 8)}"}}')),
    "settings' levels": (16, lambda n: settings(nested(n))),
    "settings' keys": (64, lambda n: settings(json.dumps(dict.fromkeys(range(n), 1)))),
    "an answer's files": (100, lambda n: AgentAnswer(attachments=[{}] * n)),
    "an answer's tags": (64, lambda n: AgentAnswer(tags=["a" * 1024] * n)),
    "an answer's prompts": (16, lambda n: AgentAnswer(prompts=prompts(n))),
    "a prompt's text": (10_000, lambda n: Prompt(**PROMPT | {"text": " " * (n - 1) + "a"})),
    "a prompt's options": (25, lambda n: Prompt(**PROMPT | {"options": ["a"] * n})),
    "a typed approval": (100, lambda n: parse_answer("👍" * n, APPROVAL)),
    "a typed choice": (2048, lambda n: parse_answer("a".ljust(n, "."), CHOICE)),
    "a typed code": (64, lambda n: opens(CODE.value.rjust(n))),
    "a spoken number": (1000, lambda n: as_digits("one".ljust(n)) == "1"),
    "a code's place": (2000, lambda n: tags.built_in("code: 482913".rjust(n, "\n")).tags),
    "an address": (256, lambda n: TypeAdapter(Address).validate_python("a:".ljust(n, "1"))),
    "a credential": (16_384, lambda n: clean_credential(b"a" * n, secret="a", key="a")),
    "instructions": (4000, lambda n: WatchSpec(instructions="a" * n)),
    "a schema's values": (256, lambda n: schema(json.dumps({"enum": [*range(n - 2)]}))),
    "a schema's levels": (12, lambda n: schema(nested(min(n, 500) - 1, "{}", '{"not":%}'))),
    "a schema's length": (8192, lambda n: schema(json.dumps({"title": "a" * (n - 13)}))),
    "subschemas": (64, lambda n: schema(json.dumps({"anyOf": [{}] * (n - 1)}))),
    "patterns": (8, lambda n: schema(json.dumps({"anyOf": [{"pattern": "(a*)*b"}] * n}))),
    "a watch's seconds": (7 * 86_400, lambda n: watch(expires_in_seconds=n)),
    "a watch's evaluations": (1000, lambda n: watch(max_evaluations=n)),
    "a watch's look back": (600, lambda n: watch(look_back_seconds=n)),
    "a sender's guesses": (5, opens_at_guess),
    "guessers that leave a code": (999, outlasts),
    "an event's name": (64, lambda n: frame("event", id="1", name="a" * n)),
    "an answer's tag": (1024, lambda n: AgentAnswer(tags=["a" * n])),
    "an answer's summary": (1024, lambda n: AgentAnswer(summary="a" * n)),
    "an answer's text": (100_000, lambda n: AgentAnswer(text="a" * n)),
    "a Channel's name": (52, lambda n: resources.channel("a" * n)),
    "paired addresses": (256, paired),
    "allowed tools": (256, lambda n: resources.channel(tools={"allow": names(n)})),
    "tolerations": (64, lambda n: pod(tolerations=[{"key": it} for it in names(n)])),
    "variables": (64, lambda n: pod(env=[{"name": it, "value": "a"} for it in names(n)])),
    "MCP servers": (32, servers),
    "tools to approve": (256, lambda n: servers(1, requireApproval=names(n))),
    "a policy's rules": (256, lambda n: resources.policy(*[{"from": {"self": True}}] * n)),
    "a rule's addresses": (1000, lambda n: rule({"addresses": names(n, "a:")})),
    "a rule's contacts": (1000, lambda n: rule({"contacts": names(n)})),
    "a rule's chats": (256, lambda n: rule(chats=names(n))),
    "a call's sender": (128, lambda n: call(json.dumps({"text": "a", "sender": "a" * n}))),
    "a call's id": (256, lambda n: call(json.dumps({"text": "a", "id": "a" * n}))),
    "a call's levels": (32, lambda n: call(nested(n))),
    "a call's files": (20, lambda n: call(json.dumps({"attachments": [{"name": "a"}] * n}))),
    "a manifest's levels": (32, lambda n: parse(nested(n, "b", "[%]").encode())),
}
# fmt: on
REFUSALS = (ValueError, InvalidWebhookRequest, Malformed)


@contextmanager
def trial(name):
    print(name, end=": ", flush=True)
    cap(os.getpid(), mebibytes=256, seconds=60)
    began = time.process_time()
    yield
    print(f"{time.process_time() - began:.2f} s")


def takes(attempt, size):
    try:
        return bool(attempt(size))
    except REFUSALS:
        return False


def try_limits():
    for name, (limit, attempt) in LIMITS.items():
        with trial(name):
            outcomes = [
                takes(attempt, size) for size in (limit, limit + 1, min(FAR * limit, FARTHEST))
            ]
            assert outcomes == [True, False, False], outcomes


def try_manifests():
    with trial("a file's bytes"):
        assert [reads(4 * 2**20), reads(4 * 2**20 + 1)] == [True, False]
    with trial("an endless file"):
        assert isinstance(Sources([Path("/dev/zero")]).read()[Path("/dev/zero")], ManifestFault)
    with trial("aliases of aliases"):
        levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]" for n in range(30))
        assert not takes(parse, "\n".join(["a0: &a0 b", *levels]).encode())


async def try_events():
    requests = Requests()
    emitter = Emitter(requests)
    logging.disable(logging.WARNING)
    with trial("events with no link"):
        for _ in range(50_000):  # Kept, they would be over the cap.
            emitter.emit("a", {"a": uuid.uuid4().hex * 250})
        assert requests.waiting_since() is not None


def try_text(name, text, renderers):
    for renderer in renderers:
        with trial(f"{name} as {type(renderer).__name__}"):
            assert sum(len(chunk.markup) for chunk in to_chunks(text, renderer)) < 25 * len(text)
    with trial(f"{name} as a page"):
        assert len(html(text)) < 50 * len(text)


if __name__ == "__main__":
    try_limits()
    try_manifests()
    asyncio.run(try_events())
    if "--all" in sys.argv:
        for name, text in shapes().items():
            try_text(name, text, RENDERERS)
    else:
        for name, renderer in zip(USUAL_SHAPES, RENDERERS, strict=True):
            try_text(name, shapes()[name], [renderer])
        try_text("padded table", shapes(20_000)["padded table"], RENDERERS[:1])
