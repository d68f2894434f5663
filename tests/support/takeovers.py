"""An operator who takes over one conversation through the API."""

from tests.support.waiting import eventually

JOINED = "A person from our team has joined this conversation."
LEFT = "Our team has left this conversation. I am answering again."
NOBODY = "Nobody from our team can join right now. I will go on helping you as well as I can."
MARK = "[Written by a human operator, not by the assistant]"


class Operator:
    """Has only the rights to takeovers. Each method gives the API's answer."""

    def __init__(self, rig, conversation, name="grace", **options):
        self.api = rig.client(name, rights=[("default", None, "takeovers")], **options)
        self.conversation = conversation
        self._path = f"/conversations/{conversation}/takeover"

    async def take(self, **query):
        return await self.api.request("POST", self._path, params=query)

    async def say(self, text, headers=None, **fields):
        body = {"text": text, **fields}
        return await self.api.request("POST", f"{self._path}/messages", body, headers=headers)

    async def hand_back(self, **query):
        return await self.api.request("DELETE", self._path, params=query)

    async def sees_waiting(self, count):
        async def counted():
            [takeover] = await self.api.items("/takeovers", conversation=self.conversation)
            return takeover["waiting"] == count

        await eventually(counted)


async def take_over(rig, **filters):
    """Takes over the most recently active conversation, and gives its operator."""
    latest, *_ = await eventually(lambda: rig.client().items("/conversations", **filters))
    operator = Operator(rig, latest["id"])
    answer = await operator.take()
    assert answer.status == 200, answer.body
    return operator
