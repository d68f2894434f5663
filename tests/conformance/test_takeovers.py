"""A human operator can answer on every platform."""

from tests.support.line import shows
from tests.support.takeovers import JOINED, LEFT, take_over


async def test_an_operator_answers_and_hands_back(rig, line, platform):
    is_told = not (platform.can("calls") or platform.can("machines"))
    joined, left = ([JOINED], [LEFT]) if is_told else ([], [])
    await line.alice.write("hi")
    await shows(line.alice, "re: hi")
    operator = await take_over(rig)
    await line.alice.write("my order?")
    await operator.sees_waiting(1)
    assert (await operator.say("It has shipped")).status == 202
    await shows(line.alice, "re: hi", *joined, "It has shipped")
    await line.alice.write("thanks")
    await operator.sees_waiting(1)
    await operator.hand_back()
    await shows(line.alice, "re: hi", *joined, "It has shipped", *left, "re: thanks")
