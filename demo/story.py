"""The story. Every line that reports an outcome comes after the check for it."""

import random
from typing import Any

from demo.stages import Stage
from hack.shell import say
from tests.emulators.agent import FakeAgent
from tests.emulators.telegram import Bot, Chat, Person, TelegramEmulator
from tests.support.runner import agent, channel, secret
from tests.support.waiting import eventually

MACHINE_SECONDS = 180
"""Long enough for a kubelet to notice a changed Secret."""

PERSON_SECONDS = 600


class Setting:
    """One Channel on a stage, and the agent behind it."""

    def __init__(self, stage: Stage, assistant: FakeAgent, api_url: str) -> None:
        self.stage = stage
        self.assistant = assistant
        self._api_url = api_url

    async def apply(self, token: str, **spec: Any) -> None:
        url = f"http://{self.stage.host_address}:{self.assistant.port}"
        await self.stage.apply(secret(token), agent(url=url), channel(self._api_url, **spec))

    async def reach(self, phase: str, seconds: float = MACHINE_SECONDS) -> None:
        _show(f"[{phase}] {await self.stage.reach(phase, seconds)}")

    async def begin(self, token: str) -> None:
        say("Applying a Secret with the bot's token, an Agent and a Channel")
        await self.apply(token)
        await self.reach("Pairing")

    async def end(self, token: str) -> None:
        say("Setting enabled: false stops the adapter, and keeps the pairing")
        # The emulated agent ends with the demo, so one that echoes is left for the console's chat.
        await self.stage.apply(secret(token), agent(), channel(self._api_url, enabled=False))
        await self.reach("Disconnected")


async def with_emulator(stage: Stage) -> None:
    async with (
        TelegramEmulator(stage.listen_address) as telegram,
        FakeAgent(stage.listen_address) as assistant,
    ):
        setting = Setting(stage, assistant, f"http://{stage.host_address}:{telegram.port}")
        bot = telegram.create_bot("demo_bot")
        owner, stranger = (bot.direct_chat(_newcomer(name)) for name in ("Alice", "Mallory"))
        await setting.begin(bot.token)
        await _stranger_writes(setting, bot, stranger)
        await _owner_pairs(setting, owner)
        await _outage(setting, telegram, owner)
        await _revocation(setting, bot, owner)
        await setting.end(bot.token)
        await eventually(lambda: not bot.polling, MACHINE_SECONDS)
        _check_ignored(setting, stranger)
        _show("Telegram is no longer polled, and Mallory never got an answer")


async def with_real_bot(stage: Stage, token: str, api_url: str) -> None:
    async def answer(turn: dict[str, Any]) -> dict[str, str]:
        return {"text": f"You wrote: {turn['text']}\n\nWrite once more to end the demo."}

    async with FakeAgent(stage.listen_address) as assistant:
        assistant.handler = answer
        setting = Setting(stage, assistant, api_url)
        await setting.begin(token)
        say(f"In Telegram, send {await stage.code()} to your bot")
        await setting.reach("Connected", PERSON_SECONDS)
        say("Now write it anything, and do as its reply says")
        await eventually(lambda: len(assistant.requests) >= 2, PERSON_SECONDS)
        await setting.end(token)


async def _stranger_writes(setting: Setting, bot: Bot, stranger: Chat) -> None:
    say("A stranger finds the bot")
    _write(stranger, "Let me in")
    await eventually(lambda: not bot.unconfirmed, MACHINE_SECONDS)
    _check_ignored(setting, stranger)
    _show("Taken from Telegram and dropped: no reply, and the agent was not asked")


async def _owner_pairs(setting: Setting, owner: Chat) -> None:
    say("Its owner sends the pairing code")
    _write(owner, await setting.stage.code())
    await eventually(lambda: owner.texts, MACHINE_SECONDS)
    _show(f"bot: {owner.texts[0]}")
    await setting.reach("Connected")
    say("Now the agent answers her")
    await _answered(owner, _write(owner, "Hello"))


async def _outage(setting: Setting, telegram: TelegramEmulator, owner: Chat) -> None:
    say("Telegram goes down")
    with telegram.outage():
        await setting.reach("Reconnecting")
        waiting = _write(owner, "Anybody there?")
    say("It comes back, and what was written meanwhile is answered")
    await setting.reach("Connected")
    await _answered(owner, waiting)


async def _revocation(setting: Setting, bot: Bot, owner: Chat) -> None:
    say("The token is revoked, which no retry can mend")
    bot.revoke_token()
    await setting.reach("Failed")
    say("A new token goes into the Secret (a kubelet may take a minute to pass it on)")
    await setting.apply(bot.issue_token())
    await setting.reach("Connected")
    await _answered(owner, _write(owner, "Am I still paired?"))


def _newcomer(name: str) -> Person:
    """History outlives a Channel, so an earlier demo's ids would mark messages as repeats."""
    return Person(name, id=random.randrange(10**10, 10**12))


def _check_ignored(setting: Setting, stranger: Chat) -> None:
    senders = {request["sender"]["address"] for request in setting.assistant.requests}
    if stranger.texts or f"telegram:{stranger.id}" in senders:
        raise AssertionError("The stranger's message got through")


def _write(chat: Chat, text: str) -> str:
    chat.write(text)
    _show(f"{chat.person.name}: {text}")
    return text


async def _answered(chat: Chat, text: str) -> None:
    reply = f"re: {text}"
    await eventually(lambda: reply in chat.texts, MACHINE_SECONDS)
    _show(f"bot: {reply}")


def _show(line: str) -> None:
    print(f"    {line}", flush=True)
