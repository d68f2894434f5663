"""The scripted model behind the sample agents. Usage: python -m THIS_MODULE PORT

It acts on the user's last message, and then reports what its tools have returned. Unlike the model
emulator, whose wire format it uses, it also answers a client that does not stream.
"""

import asyncio
import sys

from aiohttp import web

from tests.emulators import model_openai
from tests.emulators.model_script import Call, Invalid, Reasoning, call

DATABASE = {"question": "Which database?", "choices": ["PostgreSQL", "SQLite"]}
CITY = {"question": "Which city?"}
TRIP = {
    "type": "object",
    "properties": {"nights": {"type": "integer"}, "pets": {"type": "boolean"}},
}

SCRIPT = {
    "hello": [Reasoning("They greet me."), "Hello there, Ada."],
    "list": [call("deployments")],
    "deploy both": [call("deploy", version="1", replicas=3), call("deploy", version="2")],
    "deploy and list": [call("deploy", version="4"), call("deployments")],
    "ask": [call("ask_user", questions=[DATABASE, CITY])],
    "ask and deploy": [call("ask_user", questions=[DATABASE]), call("deploy", version="3")],
    "delegate": [call("helper", request="deploy both")],
    "delegate a question": [call("helper", request="ask")],
    "choose": [call("get_user_choice", options=["red", "blue"])],
    "request input": [call("adk_request_input", message="Which city?")],
    "request a form": [call("adk_request_input", message="Your trip?", response_schema=TRIP)],
    "refund": [call("refund", amount=20)],
    "sign in": [call("calendar")],
    "city": [call("city")],
    "confirm": [call("confirm")],
    "proceed": [call("proceed")],
    "colour": [call("colour")],
}

stalled = set()


def next_step(asked):
    words = asked.text.split()
    if asked.results and asked.messages[-1][0] == "tool":
        return ["Result: " + " | ".join(asked.results)]
    if asked.files:
        return [f"I see {asked.files[-1][0]}."]
    if words[0] == "deploy" and asked.text not in SCRIPT:
        return ["I will deploy that.", call("deploy", version=words[1])]
    return SCRIPT.get(asked.text, [f"re: {asked.text}"])


async def complete(request):
    body = await request.json()
    try:
        asked = model_openai.read(body | {"stream": True}, request.headers)
    except Invalid as fault:
        return web.json_response({"error": {"message": str(fault)}}, status=400)
    if asked.text.startswith("stall"):
        await stall(asked.text)
    parts, id_prefix = next_step(asked), f"call_{len(asked.messages)}"
    if not body.get("stream"):
        return web.json_response(whole_completion(parts, id_prefix))
    events = (*model_openai.begin(parts, id_prefix), model_openai.end(parts, None))
    return web.Response(text="".join(events), content_type="text/event-stream")


async def stall(name):
    """Waits until the client goes away, or until a test deletes the name from /stalled."""
    stalled.add(name)
    try:
        async with asyncio.timeout(120):
            while name in stalled:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    finally:
        stalled.discard(name)


async def list_stalled(request):
    if request.method == "DELETE":
        stalled.clear()
    return web.json_response(sorted(stalled))


def whole_completion(parts, id_prefix):
    calls = [
        {"id": f"{id_prefix}_{n}", "type": "function", "function": vars(part)}
        for n, part in enumerate(each for each in parts if isinstance(each, Call))
    ]
    message = {
        "role": "assistant",
        "content": "".join(part for part in parts if isinstance(part, str)) or None,
        "reasoning_content": "".join(it.text for it in parts if isinstance(it, Reasoning)) or None,
        "tool_calls": calls or None,
    }
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"} | {
        "choices": [choice],
        "usage": usage,
    }


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    app.router.add_route("*", "/stalled", list_stalled)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), handler_cancellation=True)
