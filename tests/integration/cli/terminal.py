"""What the tests of `add` type at its questions."""

TOKEN = r"token \(not shown\): "


async def answer(running, question, text):
    await running.shows(question)
    running.type(f"{text}\n")
