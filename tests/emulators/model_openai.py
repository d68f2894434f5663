"""OpenAI's streamed chat completions."""

import json
from contextlib import suppress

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

OVERLOADED = 'data: {"error": {"type": "server_error", "code": "server_error", "message": "?"}}\n\n'
TOO_LONG = {
    "code": 400,
    "type": "exceed_context_size_error",
    "message": "request (5000 tokens) exceeds the available context size (2048 tokens)",
}
"""This is llama.cpp's form."""

_ENDINGS = {Ending.LENGTH: "length", Ending.FILTERED: "content_filter"}


def key(headers):
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    return value if scheme == "Bearer" else None


def read(body, headers):
    require(body.get("tools") != [], "tools must not be empty")
    system, messages, unanswered = [], [], set()
    for message in body["messages"]:
        role, text = message["role"], text_of(message.get("content"))
        if role == "tool":
            require(message["tool_call_id"] in unanswered, "a result must follow its call")
            unanswered.remove(message["tool_call_id"])
        else:
            require(not unanswered, "each call needs a result")
            unanswered = {each["id"] for each in message.get("tool_calls", ())}
            for each in message.get("tool_calls", ()):
                require(_is_object(each["function"]["arguments"]), "arguments must be an object")
                require(len(each["id"]) <= 40, "a call's id is too long")
                require_tool_name(each["function"]["name"])
        if role in ("system", "developer"):
            system.append(text)
        else:
            require(role in ("user", "assistant", "tool"), "unknown role")
            messages.append((role, text))
    require(not unanswered, "each call needs a result")
    functions = [tool["function"] for tool in body.get("tools", ())]
    schemas = {function["name"]: function["parameters"] for function in functions}
    return Asked(
        system="\n".join(system),
        messages=messages,
        files=list(_files(body)),
        schemas=schemas,
        headers=headers,
        body=body,
    )


def _is_object(arguments):
    with suppress(ValueError):
        return isinstance(json.loads(arguments), dict)
    return False


def _files(body):
    contents = (each["content"] for each in body["messages"] if each["role"] == "user")
    for part in (part for content in contents if isinstance(content, list) for part in content):
        if part["type"] == "image_url":
            yield file_of(*_data_url(part["image_url"]["url"]), allowed=IMAGES)
        elif part["type"] != "text":
            require(part["type"] == "file" and part["file"]["filename"], "unknown content part")
            yield file_of(*_data_url(part["file"]["file_data"]), allowed=PDF)


def _data_url(url):
    return url.removeprefix("data:").split(";base64,")


def begin(parts, id_prefix):
    yield _delta({"role": "assistant", "content": ""})
    for thought in (part for part in parts if isinstance(part, Reasoning)):
        yield _delta({"reasoning_content": thought.text})
    for text in (part for part in parts if isinstance(part, str)):
        yield from (_delta({"content": word}) for word in words(text))
    for index, call in enumerate(part for part in parts if isinstance(part, Call)):
        start = {"index": index, "id": f"{id_prefix}_{index}", "type": "function"}
        yield _delta({"tool_calls": [start | {"function": {"name": call.name, "arguments": ""}}]})
        for piece in halves(call.arguments):
            yield _delta({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})


def end(parts, ending):
    reason = "tool_calls" if any(isinstance(part, Call) for part in parts) else "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    return (
        _delta({}, _ENDINGS.get(ending, reason))
        + _chunk(choices=[], usage=usage)
        + "data: [DONE]\n\n"
    )


def _delta(delta, finish_reason=None):
    return _chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])


def _chunk(**fields):
    usual = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1}
    return f"data: {json.dumps(usual | {'model': 'scripted'} | fields)}\n\n"
