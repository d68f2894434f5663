"""What a platform says later about the chunks of one reply."""

from functools import partial

import pytest

from switchboard.store.database import transaction
from switchboard.store.outbound import dead_letters
from tests.integration.dispatcher.adapters.test_sessions import ask, raw_link
from tests.support import resources

STATE = "SELECT state, refusal, chunks_sent FROM outbox WHERE purpose = 'Message'"
DEAD = ("Refused", "it bounced", 0)


class Reply:
    """A delivery in three chunks, which the platform knows as "m1", "m2" and "m3"."""

    def __init__(self, rig, socket, delivery):
        self.rig, self.ask, self.delivery = rig, partial(ask, socket), delivery

    async def send(self, *chunks):
        for chunk in chunks:
            await self.receipt("Sent" if chunk == 3 else "Partial", chunk, messageId=f"m{chunk}")

    async def receipt(self, outcome, chunks, **fields):
        await self.ask(
            type="receipt", delivery=self.delivery, outcome=outcome, chunksSent=chunks, **fields
        )

    async def arrives(self, chunk):
        await self.ask(type="followup", messageId=f"m{chunk}")

    async def fails(self, chunk):
        await self.ask(type="followup", messageId=f"m{chunk}", refusal="it bounced")

    async def state(self):
        (row,) = await self.rig.database.query(STATE)
        return tuple(row)


@pytest.fixture
async def reply(rig):
    rig.apply(resources.agent())
    channel = rig.apply(resources.channel(pairing={"addresses": ["telegram:1"]}))
    async with raw_link(rig, channel) as socket:
        await ask(socket, type="claim", account="9", name="@bot", credentials="x")
        received = {"type": "received", "seq": 2, "messages": [resources.message().to_wire()]}
        await socket.send_json(received)
        while (frame := await socket.receive_json()).get("purpose") != "Message":
            if frame["type"] == "deliver":
                sent = {"delivery": frame["id"], "outcome": "Sent", "chunksSent": 0}
                await socket.send_json({"type": "receipt", "seq": 3} | sent)
        yield Reply(rig, socket, frame["id"])


async def test_an_earlier_chunk_fails_the_reply_although_the_last_has_arrived(reply):
    await reply.send(1, 2, 3)
    await reply.arrives(3)
    await reply.fails(1)
    assert await reply.state() == DEAD


async def test_a_chunk_fails_the_reply_while_the_rest_is_being_sent(reply):
    await reply.send(1)
    await reply.fails(1)
    await reply.send(2, 3)
    await reply.arrives(3)
    assert await reply.state() == DEAD


async def test_the_arrival_of_a_chunk_stands_for_that_chunk_alone(reply):
    await reply.send(1, 2, 3)
    await reply.arrives(1)
    await reply.fails(1)
    assert await reply.state() == ("Sent", None, 3)
    await reply.fails(3)
    assert await reply.state() == DEAD


async def test_a_dead_letter_begins_again_if_a_chunk_before_the_refused_one_fails(reply):
    await reply.send(1)
    await reply.receipt("Refused", 1, refusal="too long")
    await reply.fails(1)
    assert await reply.state() == ("Refused", "too long", 0)


async def test_a_late_failure_from_before_a_replay_does_not_fail_the_replay(rig, reply):
    await reply.send(1, 2, 3)
    await reply.fails(1)
    async with transaction(rig.replicas[0].dispatcher.db) as tx:
        assert await dead_letters.replay(tx, reply.delivery)
    await reply.fails(2)
    assert await reply.state() == ("Pending", None, 0)
