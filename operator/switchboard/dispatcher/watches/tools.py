"""Provides the tools with which an agent opens and cancels watches."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from switchboard.agents.protocol import Tool, ToolRefused
from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.concurrency import Wakeup
from switchboard.dispatcher.outbound.send_tools import KeyReused
from switchboard.dispatcher.watches.watch_filter import WatchFilter
from switchboard.domain.access.tools import AWAIT_SIGNAL
from switchboard.domain.conversation.turns import Turn
from switchboard.domain.watches.watches import (
    MAX_OPEN,
    MAX_OPEN_IN_CONVERSATION,
    Watch,
    WatchScope,
    WatchSpec,
    WatchState,
    can_tag,
)
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.channel import NO_ROUTE
from switchboard.resources.resource import Key
from switchboard.store import signals, watches
from switchboard.store.database import Pool, Transaction, transaction
from switchboard.store.signals import WatchAndMessage
from switchboard_adapter.contract.model import Model

CANCEL_WATCH = "cancel_watch"
MAX_LOOKED_BACK = 500

_AWAIT_HELP = (
    "Watch for a message on another channel, such as a verification code. It does not wait:"
    " end your turn, and the result comes later as a new turn."
)
_CANCEL_HELP = f"Stop a watch that {AWAIT_SIGNAL} opened."


class WatchId(Model):
    id: UUID
    """The watch's id."""


class WatchReceipt(WatchId):
    state: WatchState
    expires_at: datetime


@dataclass(frozen=True, kw_only=True)
class WatchTools:
    """Holds the watch tools of one Agent, for one turn or one API request."""

    db: Pool
    catalog: Catalog
    access_checker: AccessChecker
    turns_due: Wakeup
    agent: Agent
    space: str

    turn: Turn | None = None
    """Without a turn, matches are read through the API."""

    may_be_guest: bool = False
    """Whether a guest may be causing the tool calls, which then reach nobody else's watches."""

    def tools(self) -> list[Tool]:
        return [
            Tool(name=AWAIT_SIGNAL, description=_AWAIT_HELP, arguments=WatchSpec, run=self.open),
            Tool(name=CANCEL_WATCH, description=_CANCEL_HELP, arguments=WatchId, run=self.cancel),
        ]

    async def open(self, spec: WatchSpec, key: str | None) -> WatchReceipt:
        """Opens a watch. A repeated tool call returns the watch that the first call opened."""
        scope, idempotency_key = self._scope(), self._key_of_call(spec, key)
        self._check_readable(spec)
        async with transaction(self.db) as tx:
            if self.turn and not await watches.lock_opener(tx, self.turn):
                raise ToolRefused("this turn or its conversation has ended")
            await signals.lock_recording(tx, scope.namespace)
            if idempotency_key and (
                earlier := await watches.by_idempotency_key(tx, scope, idempotency_key)
            ):
                if not self.turn and earlier.spec != spec:
                    raise KeyReused("this idempotency key was used for another watch")
                return _receipt(earlier)
            await self._check_room(tx, scope)
            watch = await watches.add(tx, scope, spec, self.turn, idempotency_key)
            if spec.look_back_seconds:
                await self._look_back(tx, watch)
        self.turns_due.set()
        return _receipt(watch)

    async def cancel(self, which: WatchId, _key: str | None) -> WatchReceipt:
        """Cancels a watch that the caller may reach."""
        db, namespace = self.db, self.agent.key.namespace
        watch = await watches.get(db, namespace, which.id)
        if watch is None or not self._owns(watch):
            raise ToolRefused("there is no such watch")
        await watches.end(db, watch.id, WatchState.CANCELLED)
        return _receipt(await watches.get(db, namespace, watch.id) or watch)

    def _owns(self, watch: Watch) -> bool:
        turn = self.turn
        opener = watch.requester.addresses[0] if watch.requester else None
        caller = (turn.conversation, turn.author.address) if turn else (None, None)
        in_reach = not self.may_be_guest or (watch.conversation, opener) == caller
        own, other = self._scope(), watch.scope
        crosses_routes = own.channel == other.channel and own.route != other.route
        return in_reach and not crosses_routes and watch.scope.agent == self.agent.key.name

    def _check_readable(self, spec: WatchSpec) -> None:
        """Refuses a watch that needs an agent to read for it, if none of its Channels has one."""
        catalog, namespace = self.catalog, self.agent.key.namespace
        names = spec.channels or [it.key.name for it in catalog.channels.within(namespace)]
        channels = [catalog.channels.get(Key(namespace, name)) for name in names]
        routes = [each for channel in channels for each in (channel.routed if channel else [None])]
        agents = [channel and catalog.agents.get(channel.agent_key) for channel in routes]
        if spec.instructions and agents and all(agent and not can_tag(agent) for agent in agents):
            raise ToolRefused(
                "instructions need a Channel whose Agent is a model or speaks the usual http"
                " protocol, and these Channels have none; leave out the instructions, and use tags"
                " or senders"
            )

    def _scope(self) -> WatchScope:
        namespace, name = self.agent.key
        channel = self.turn.channel.name if self.turn and not self.turn.chat_agent else None
        route = self.turn.route if self.turn else NO_ROUTE
        return WatchScope(
            namespace=namespace, agent=name, space=self.space, channel=channel, route=route
        )

    def _key_of_call(self, spec: WatchSpec, key: str | None) -> str | None:
        """Returns the watch's key. A turn never needs two equal watches, so it needs no `key`."""
        if self.turn is None:
            return key and f"key {key}"
        digest = hashlib.sha256(json.dumps(spec.to_wire(), sort_keys=True).encode())
        return f"turn {self.turn.reference} {digest.hexdigest()}"

    async def _check_room(self, tx: Transaction, scope: WatchScope) -> None:
        conversation = self.turn.conversation if self.turn else None
        in_all, here = await watches.count_open(tx, scope, conversation)
        if here >= MAX_OPEN_IN_CONVERSATION:
            raise ToolRefused(f"this conversation has {here} open watches; cancel one first")
        if in_all >= MAX_OPEN:
            raise ToolRefused(f"this Agent has {in_all} open watches; cancel one first")

    async def _look_back(self, tx: Transaction, watch: Watch) -> None:
        """Queues recent messages for a new watch.

        A watch for a single match starts with the newest message, because a new verification code
        makes the earlier code invalid.
        """
        recent = await signals.look_back(tx, watch, self.turn, MAX_LOOKED_BACK)
        watch_filter = await WatchFilter.load(
            self.catalog, self.access_checker, tx, [watch], recent.values()
        )
        pairs = [
            WatchAndMessage(watch.id, it)
            for it in recent
            if watch_filter.may_include(watch, recent[it])
        ]
        await signals.queue_tag_turns(tx, pairs[::-1] if watch.spec.continuous else pairs)


def _receipt(watch: Watch) -> WatchReceipt:
    return WatchReceipt(id=watch.id, state=watch.state, expires_at=watch.expires_at)
