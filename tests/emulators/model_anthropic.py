"""Anthropic's streamed Messages API."""

import json
import re

from tests.emulators.model_script import (
    IMAGES,
    PDF,
    Asked,
    Call,
    Ending,
    Reasoning,
    file_of,
    halves,
    require,
    require_tool_name,
    text_of,
    words,
)

_FILES = {"image": IMAGES, "document": PDF}
_SAMPLING = {"temperature", "top_p", "top_k"}
_FIELDS = {
    *("model", "messages", "system", "stream", "tools", "tool_choice", "metadata"),
    *("max_tokens", "stop_sequences", "thinking", "output_config", *_SAMPLING),
}


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"


OVERLOADED = _event("error", error={"type": "overloaded_error", "message": "Overloaded"})
TOO_LONG = {
    "type": "invalid_request_error",
    "message": "prompt is too long: 5000 tokens > 2048 maximum",
}

_ENDINGS = {Ending.LENGTH: "max_tokens", Ending.FILTERED: "refusal"}


def key(headers):
    return headers.get("X-Api-Key")


def read(body, headers):
    require("anthropic-version" in headers, "anthropic-version is required")
    require(body["max_tokens"] > 0, "max_tokens must be positive")
    _check_settings(body, headers["anthropic-version"])
    messages, files, unanswered, used = [], [], set(), set()
    for message in body["messages"]:
        require(message["role"] in ("user", "assistant"), "unknown role")
        blocks = message["content"]
        if isinstance(blocks, str):
            blocks = [{"type": "text", "text": blocks}]
        answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        require(answered == unanswered, "each call needs a result in the next message")
        unanswered = {block["id"] for block in blocks if block["type"] == "tool_use"}
        require(used.isdisjoint(unanswered), "tool_use ids must be unique")
        require(body.get("tools") or not unanswered, "tool_use blocks need the parameter tools")
        used |= unanswered
        for block in blocks:
            inner = block["content"] if isinstance(block.get("content"), list) else []
            files += [_file(each) for each in (block, *inner) if each["type"] in _FILES]
            if block["type"] == "thinking":
                require(block["signature"] == "signed", "the signature is not valid")
            elif block["type"] not in _FILES:
                messages.append(_read_block(message["role"], block))
    require(not unanswered, "each call needs a result in the next message")
    schemas = {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())}
    system = text_of(body.get("system"))
    return Asked(
        system=system, messages=messages, files=files, schemas=schemas, headers=headers, body=body
    )


def _check_settings(body, version):
    for field in body:
        require(field in _FIELDS, f"{field}: Extra inputs are not permitted")
    for field in sorted(_SAMPLING & body.keys()):
        require(version < "2026-10-21", f"{field} is not supported in this API version")
    require(body.get("temperature", 0) <= 1, "temperature: range: 0..1")
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled":
        too_few = "`max_tokens` must be greater than `thinking.budget_tokens`"
        require(body["max_tokens"] > thinking["budget_tokens"], too_few)
        require(_turn_began_with_thinking(body["messages"]), "Expected `thinking`")


def _turn_began_with_thinking(messages):
    """Looks at the first response since the user last wrote anything but results of tools."""
    began = True
    for message in reversed(messages):
        kinds = [block["type"] for block in message["content"]]
        if message["role"] == "assistant":
            began = kinds[0] == "thinking"
        elif "tool_result" not in kinds:
            break
    return began


def _file(block):
    source = block["source"]
    return file_of(source["media_type"], source["data"], allowed=_FILES[block["type"]])


def _read_block(role, block):
    if block["type"] == "tool_result":
        return "tool", text_of(block["content"])
    if block["type"] == "tool_use":
        require(isinstance(block["input"], dict), "a call's input is an object")
        require(re.fullmatch(r"[\w-]+", block["id"], re.ASCII), "a call's id is not valid")
        require_tool_name(block["name"])
        return role, ""
    require(block["text"].strip(), "text must not be blank")
    return role, block["text"]


def begin(parts, id_prefix):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": 10, "output_tokens": 1}
    yield _event("message_start", message=message | {"content": [], "usage": usage})
    for index, part in enumerate(parts):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": f"{id_prefix}_{index}", "name": part.name}
            block["input"] = {}
            pieces = halves(part.arguments)
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        elif isinstance(part, Reasoning):
            block = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": part.text},
                {"type": "signature_delta", "signature": "signed"},
            ]
        else:
            block = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": word} for word in words(part)]
        yield _event("content_block_start", index=index, content_block=block)
        yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield _event("content_block_stop", index=index)


def end(parts, ending):
    reason = "tool_use" if any(isinstance(part, Call) for part in parts) else "end_turn"
    delta = {"stop_reason": _ENDINGS.get(ending, reason), "stop_sequence": None}
    return _event("message_delta", delta=delta, usage={"output_tokens": 1}) + _event("message_stop")
