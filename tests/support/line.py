"""A Telegram Channel on the rig, with its bot, its adapter and the people who write to it."""

from abc import ABC, abstractmethod

from tests.emulators.telegram import Person
from tests.support import resources
from tests.support.waiting import eventually

ALICE = Person("Alice", id=4242)
BOB = Person("Bob", id=4343)
STRANGER = Person("Mallory", id=666_000_666)

UNPAIRED = {"pairing": {}}


class BaseLine(ABC):
    """What holds for a Channel of any platform."""

    def __init__(self, rig, name, /, **spec):
        self.rig = rig
        self._name = name
        self._spec = {"progress": "Silent"}  # Or a slow machine would change what a chat shows.
        self.edit(**spec)

    def edit(self, **spec):
        self._spec |= spec
        self.channel = self.rig.apply(resources.channel(self._name, **self._spec))

    async def reaches(self, state, reason=None):
        return await self.rig.reaches(self.channel, state, reason)

    async def code(self, *, other_than=None):
        def shown():
            pairing = self.rig.pairing(self.channel)
            return pairing and pairing.code != other_than and pairing.code

        return await eventually(shown)

    @abstractmethod
    async def taken_in(self):
        """Waits until all that was written has been judged and acknowledged."""

    async def settled(self):
        """Waits until nothing more can come of what was written."""
        await self.taken_in()
        await self.drained()

    async def drained(self):
        """Waits until no turn is due and every reply has its receipt."""
        await eventually(self.rig.database.drained)


class Line(BaseLine):
    def __init__(self, rig, telegram, /, name="telegram", *, bot=None, **spec):
        self.bot = bot or telegram.create_bot(f"{name}_bot")
        self.alice, self.bob, self.stranger = map(self.bot.direct_chat, (ALICE, BOB, STRANGER))
        usual = {
            "telegram": {"apiUrl": telegram.url},
            "pairing": {"addresses": [f"telegram:{ALICE.id}", f"telegram:{BOB.id}"]},
        }
        super().__init__(rig, name, **usual | spec)
        self.start_pod()

    def start_pod(self):
        self.pod = self.rig.pod(self.channel, token=self.bot.token)
        return self.pod

    async def taken_in(self):
        await eventually(lambda: not self.bot.unconfirmed)


async def shows(chat, *texts):
    """Waits until these, and only these, are the bot's messages in the chat."""

    def same():
        assert chat.texts == list(texts)
        return True

    await eventually(same)
