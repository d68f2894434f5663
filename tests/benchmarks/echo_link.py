"""The far end of a link, which stores nothing and answers each message with its own text.

It leaves the machine to the adapter, which cannot tell it from a dispatcher.
"""

import asyncio
from itertools import count

from aiohttp import web

from switchboard_adapter.contract.frames import (
    ADAPTER_REQUEST,
    Ack,
    Claim,
    Configure,
    Deliver,
    Outcome,
    Receipt,
    Received,
    Reported,
    Resume,
    Welcome,
)
from switchboard_adapter.contract.messages import Destination
from switchboard_adapter.contract.report import State
from switchboard_adapter.contract.retry import RetryPolicy
from tests.emulators.serving import Emulator


class EchoLink(Emulator):
    def __init__(self):
        super().__init__()
        self.connected = asyncio.Event()
        self.cursor = None
        self.received = 0  # Messages, repeats included.
        self._ids = count(1)
        self._expected = {}  # Futures, by text and then by delivery.

    def expect(self, text):
        """Gives the outcome of the answer to `text`."""
        self._expected[text] = asyncio.get_running_loop().create_future()
        return self._expected[text]

    async def _handle(self, request):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        await socket.receive()
        await socket.send_str(_text(Welcome(configuration=Configure(retry=RetryPolicy()))))
        async for message in socket:
            for frame in self._answers(ADAPTER_REQUEST.validate_json(message.data)):
                await socket.send_str(_text(frame))
        return socket

    def _answers(self, request):
        resume = Resume(cursor=self.cursor) if isinstance(request, Claim) else None
        yield Ack(seq=request.seq, resume=resume)
        match request:
            case Reported(report=report) if report.state is State.CONNECTED:
                self.connected.set()
            case Received(messages=messages, cursor=cursor):
                self.cursor = cursor or self.cursor
                self.received += len(messages)
                for message in messages:
                    if answered := self._expected.pop(message.text, None):  # Or it is a repeat.
                        self._expected[delivery := next(self._ids)] = answered
                        to = Destination(chat=message.chat, thread=message.thread)
                        yield Deliver(id=delivery, to=to, text=f"**re:** {message.text}")
            case Receipt(outcome=outcome) if outcome is not Outcome.PARTIAL:
                if answered := self._expected.pop(request.delivery, None):
                    answered.set_result(outcome)


def _text(frame):
    return frame.model_dump_json(exclude_none=True)
