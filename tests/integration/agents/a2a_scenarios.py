"""Conversations with the sample agents in tests/interop/a2a_agents.

`make interop` plays them against the real servers, and test_a2a_recorded.py against recordings. To
record them again, run `RECORD=1 make interop ARGS='adk kagent langgraph'`.
"""

from base64 import b64decode
from pathlib import Path
from uuid import uuid4

import pytest

from switchboard.agents.failures import AgentFailed
from switchboard.domain.conversation.files import FileData

RECORDINGS = Path(__file__).parent / "recorded"

PIXEL = b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")


def recording(server, scenario):
    return RECORDINGS / server / f"{scenario.__name__}.jsonl"


class Chat:
    """One conversation, which carries the agent's state from turn to turn as a dispatcher does."""

    def __init__(self, ask, url, **usual):
        self._ask, self._spec = ask, {"a2a": {"url": url}}
        self._usual = {"conversation": uuid4()} | usual
        self.state, self.prompts, self.files = None, (), ()
        self.drafts, self.statuses = [], []

    async def say(self, text, **fields):
        """Takes a turn, and returns the text of the reply."""
        state, self.state = self.state, None
        progress = {"on_text": self.drafts.append, "on_status": self.statuses.append}
        reply = await self._ask(self._spec, text, state=state, **self._usual | progress | fields)
        self.state, self.prompts = reply.state, reply.answer.prompts
        self.files = reply.answer.attachments
        return reply.answer.text

    async def answer(self, *values, **fields):
        """Answers the open prompts in order."""
        answers = [{"id": p.id, "value": v} for p, v in zip(self.prompts, values, strict=True)]
        return await self.say("", answers=answers, **fields)

    async def decide(self, *, approving):
        """Approves the prompts that have this text, and denies the others."""
        return await self.answer(*(approving in prompt.text for prompt in self.prompts))

    @property
    def asked(self):
        return [(prompt.kind, prompt.text, *prompt.options) for prompt in self.prompts]


def run_tool(name, *arguments):
    lines = ",\n".join(f"  {argument}" for argument in arguments)
    return "approval", f"Run `{name}` with these arguments?\n\n```json\n{{\n{lines}\n}}\n```"


BOTH = [run_tool("deploy", '"replicas": 3', '"version": "1"'), run_tool("deploy", '"version": "2"')]


async def greets(chat):
    assert await chat.say("hello") == "Hello there, Ada."
    assert "greet" not in " ".join(chat.drafts + chat.statuses)
    assert chat.state is None


async def streams(chat):
    await greets(chat)
    assert chat.drafts == ["Hello ", "Hello there, ", "Hello there, Ada."]
    assert chat.statuses == []


async def does_not_stream(chat):
    await greets(chat)
    assert chat.drafts == ["Hello there, Ada."]


async def sees_a_picture(chat):
    picture = FileData(name="dot.gif", content_type="image/gif", size=len(PIXEL), data=PIXEL)
    assert await chat.say("look", attachments=[picture]) == "I see image/gif."


async def sends_a_picture(chat):
    assert await chat.say("draw") == "Here."
    assert [(file.content_type, file.data) for file in chat.files] == [("image/gif", b"GIF89a")]


async def approves_a_tool(chat):
    assert await chat.say("deploy 1.2") in (None, "I will deploy that.")
    assert chat.asked == [run_tool("deploy", '"version": "1.2"')]
    assert chat.prompts[0].tool == "deploy"
    reply = await chat.answer(True)
    assert reply.startswith("Result:")
    assert "deployed 1.2" in reply
    assert (chat.state, chat.prompts) == (None, ())


async def denies_a_tool(chat):
    await chat.say("deploy 1.3")
    reply = await chat.answer(False)
    assert "rejected" in reply
    assert "deployed" not in reply


async def decides_on_each_tool(chat):
    await chat.say("deploy both")
    assert sorted(chat.asked) == BOTH
    reply = await chat.decide(approving='"2"')
    assert "deployed 2" in reply
    assert "deployed 1" not in reply


async def offers_a_choice(chat):
    await chat.say("choose")
    assert chat.asked == [("choice", "❓", "red", "blue")]
    assert "blue" in await chat.answer("blue")


async def requests_input(chat):
    assert await chat.say("request input") == "Which city?"
    assert await chat.say("Oslo") == 'Result: {"result": "Oslo"}'


async def requests_a_form(chat):
    await chat.say("request a form")
    assert chat.asked == [("approval", "Your trip?\n\npets")]
    assert await chat.answer(True) == "Your trip?\n\nnights"
    reply = await chat.say("3")
    assert '"nights": 3' in reply
    assert '"pets": true' in reply


async def waits_in_a_long_running_tool(chat):
    await chat.say("refund")
    assert (chat.asked, chat.prompts[0].tool) == ([run_tool("refund", '"amount": 20')], "refund")
    assert 'Result: {"status": "approved"}' in await chat.answer(True)


async def fails_on_a_credential_and_goes_on(chat):
    with pytest.raises(AgentFailed, match="asks for a credential"):
        await chat.say("sign in")
    assert "s3cret" not in " ".join(chat.drafts + chat.statuses)
    await greets(chat)


async def asks_the_user(chat, saying="ask"):
    await chat.say(saying)
    assert chat.asked == [("choice", "Which database?", "PostgreSQL", "SQLite")]
    assert await chat.answer("SQLite") == "Which city?"
    reply = await chat.say("Oslo")
    assert (
        reply.index("database") < reply.index("SQLite") < reply.index("city") < reply.index("Oslo")
    )


async def passes_on_a_subagents_question(chat):
    await asks_the_user(chat, "delegate a question")


async def passes_on_a_subagents_tools(chat):
    await chat.say("delegate")
    assert sorted(chat.asked) == BOTH
    reply = await chat.decide(approving='"2"')
    assert "deployed 2" in reply
    assert "deployed 1" not in reply


async def takes_no_answer_for_an_approval(chat):
    await chat.say("ask and deploy")
    reply = await chat.answer(*(False if it.tool else "SQLite" for it in chat.prompts))
    assert "SQLite" in reply
    assert "rejected" in reply
    assert "deployed" not in reply


async def approves_only_the_earlier_of_two_alerts(chat):
    alert = {"provider": "webhook"}
    await chat.say("deploy first", **alert)
    earlier, chat.state = (chat.state, chat.prompts), None
    await chat.say("deploy second", **alert)
    chat.state, chat.prompts = earlier
    await chat.answer(True, **alert)
    deployed = await chat.say("list", **alert)
    assert "first" in deployed
    assert "second" not in deployed


async def interrupts_twice_with_a_question(chat):
    assert await chat.say("city") == "Which city?"
    turn, state = {"id": uuid4()}, chat.state
    assert await chat.say("Oslo", **turn) == "Which street?"
    chat.state = state  # The turn is run again, as after a restart.
    assert await chat.say("Oslo", resume=True, **turn) == "Which street?"
    assert await chat.say("Storgata") == "Result: 'OsloStorgata'"


async def interrupts_for_a_yes_or_no(chat):
    await chat.say("confirm")
    assert chat.asked == [("approval", 'Send it?\n\n```json\n{\n  "to": "Bob"\n}\n```')]
    assert await chat.answer(False) == "Result: False"


async def interrupts_with_options(chat):
    await chat.say("colour")
    assert chat.asked == [("choice", "Which colour?", "red", "blue")]
    assert await chat.answer("blue") == "Result: 'blue'"


async def does_not_take_no_for_true(chat):
    for answer, result in (("No thanks", "stopped"), ("yes", "went on")):
        assert await chat.say("proceed") == "Go on?"
        assert await chat.say(answer) == f"Result: {result}"


async def is_polled_after_a_restart(chat):
    turn = {"id": uuid4()}
    await chat.say("hello", **turn)
    assert await chat.say("hello", resume=True, **turn) == "Hello there, Ada."


async def is_polled_for_its_interrupt(chat):
    turn = {"id": uuid4()}
    await chat.say("deploy 1.4", **turn)
    chat.state = None
    await chat.say("deploy 1.4", resume=True, **turn)
    assert chat.asked == [run_tool("deploy", '"version": "1.4"')]
    assert await chat.answer(True) == "Result: deployed 1.4"


async def goes_on_after_an_abandoned_approval(chat):
    await chat.say("deploy abandoned")
    chat.state = None
    await greets(chat)
    assert "abandoned" not in await chat.say("list")


async def interrupts_beside_a_tool_that_runs(chat):
    await chat.say("deploy and list")
    assert chat.asked == [run_tool("deploy", '"version": "4"')]
    assert "deployed 4" in await chat.answer(True)


EVERY = (sees_a_picture, sends_a_picture, approves_a_tool, denies_a_tool, decides_on_each_tool)
ADK = (
    *EVERY,
    offers_a_choice,
    requests_input,
    requests_a_form,
    waits_in_a_long_running_tool,
    fails_on_a_credential_and_goes_on,
)
KAGENT = (
    *EVERY,
    streams,
    asks_the_user,
    passes_on_a_subagents_question,
    passes_on_a_subagents_tools,
    takes_no_answer_for_an_approval,
    approves_only_the_earlier_of_two_alerts,
)
LANGGRAPH = (
    *EVERY,
    streams,
    interrupts_twice_with_a_question,
    interrupts_for_a_yes_or_no,
    interrupts_with_options,
    does_not_take_no_for_true,
    is_polled_after_a_restart,
    is_polled_for_its_interrupt,
    goes_on_after_an_abandoned_approval,
)
LANGGRAPH_PER_CALL = (decides_on_each_tool, interrupts_beside_a_tool_that_runs)

RECORDED = {
    "adk": (*ADK, does_not_stream),
    "adk-streaming": (streams, approves_a_tool, decides_on_each_tool),
    "kagent": KAGENT,
    "langgraph": LANGGRAPH,
    "langgraph-per-call": LANGGRAPH_PER_CALL,
}
