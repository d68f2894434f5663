"""Provides Switchboard's own tools, which are the same for a model, over MCP and over REST."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from uuid import UUID

from switchboard.agents.protocol import SendTarget, Tool, ToolForbidden, ToolRefused
from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.outbound.notifier import NotifyingTransactions
from switchboard.dispatcher.outbound.send_tools import Send, SendTools
from switchboard.dispatcher.schedules.tools import ScheduleTools
from switchboard.dispatcher.takeovers.requests import TakeoverRequests
from switchboard.dispatcher.turns.progress import show_remote_tool
from switchboard.dispatcher.watches.tools import CANCEL_WATCH, WatchTools
from switchboard.domain.access import tools
from switchboard.domain.access.authorizer import Authorizer, Refusal
from switchboard.domain.conversation.journal import (
    Step,
    StepKind,
    StepState,
    call_digest,
    idempotency_key,
)
from switchboard.domain.conversation.turns import AgentBinding, Turn
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.agent import Agent
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, Mode, ToolProfile
from switchboard.store.access import access, requests
from switchboard.store.access.access import AccessSubject
from switchboard.store.database import Db, Pool
from switchboard.store.turns import journal, turns
from switchboard_adapter.contract.model import Model

_SEND_HELP = (
    "Send a message to {}, apart from your reply. It does not wait:"
    " an answer comes later as a new turn."
)


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    """Holds the tools of one Agent, for one turn or one API request."""

    db: Pool
    transactions: NotifyingTransactions
    catalog: Catalog
    send_tools: SendTools
    takeover_requests: TakeoverRequests
    new_watch_tools: Callable[..., WatchTools]
    agent: Agent
    space: str

    turn: Turn | None = None
    """This is None when the agent acts by itself, through the API."""

    channel_profile: ToolProfile = field(default_factory=ToolProfile)
    idempotency_key: str | None = None

    with_grants: frozenset[str] = frozenset()
    """Outside a turn, the names of the Channels on which a grant admits a guest."""

    @property
    def profile(self) -> ToolProfile:
        """Returns the turn's tool profile, which also applies to the agent's other tools."""
        by_guest = self.turn is not None and self.turn.by_guest
        return self._for_guests(self.channel_profile) if by_guest else self.channel_profile

    def offered(self) -> list[Tool]:
        """Returns the tools that the caller may use."""
        if self.turn:
            profile = self.profile
            return [tool for tool in self._all() if tools.permits(profile, tool.name)]
        own, of_senders = self.agent.spec.own_tools, self._profiles_of_senders()
        return [it for it in self._all() if tools.permits_without_turn(it.name, own, of_senders)]

    def find(self, name: str) -> Tool | None:
        """Returns an offered tool, or None.

        Raises ToolForbidden if the tool exists but can be used only in a turn.
        """
        tool = next((tool for tool in self.offered() if tool.name == name), None)
        if tool is None and self.turn is None and any(it.name == name for it in self._all()):
            raise ToolForbidden(
                f"not every sender who can reach this Agent may use {name}, and this call names no"
                " turn; send the running turn's id in the header Switchboard-Turn, or list the tool"
                " in the Agent's spec.ownTools"
            )
        return tool

    async def call(self, tool: Tool, arguments: Model) -> Model:
        """Runs a remote agent's tool call, and journals it if the call belongs to a turn.

        A repeated turn gets the idempotency keys of its first attempt, whatever keys it sends.
        """
        if (turn := self.turn) is None:
            return await tool.run(arguments, self.idempotency_key)
        fields = arguments.to_wire()
        repeats = await journal.count_calls(
            self.db, turn, call_digest(turn.reference, tool.name, fields)
        )
        derived = idempotency_key(turn.reference, tool.name, fields, repeats)
        key = await journal.payload_of(self.db, turn, derived) or self.idempotency_key or derived
        step = Step(
            key=derived,
            kind=StepKind.TOOL_CALL,
            state=StepState.STARTED,
            name=tool.name,
            arguments=json.dumps(fields, ensure_ascii=False),
            payload=key,
        )
        if not await journal.write(self.db, turn, step):
            raise ToolForbidden("this turn has ended, so it may use no tools")
        await show_remote_tool(self.catalog, self.transactions, turn, tool.name)
        try:
            result = await tool.run(arguments, key)
        except ToolRefused as refusal:
            refused = replace(step, state=StepState.REFUSED, result=str(refusal), payload=None)
            await journal.write(self.db, turn, refused)
            raise
        done = replace(step, state=StepState.SUCCEEDED, result=result.model_dump_json())
        await journal.write(self.db, turn, done)
        return result

    def advertisements(self) -> tuple[SendTarget, ...]:
        """Lists the Channels that the agent may send to, for the request that it gets."""
        if self.agent.spec.headless:
            return ()
        reach = tuple((name, _reach(routes)) for name, routes in self._send_routes().items())
        return _advertised((*reach, (BUILT_IN_CHAT, _CHAT_REACH)), self.profile)

    def _all(self) -> Iterator[Tool]:
        yield from self._privileged()
        on_a_channel = not self.turn.chat_agent if self.turn else bool(self._channels())
        if on_a_channel:
            yield self.takeover_requests.tool(self.agent.key, self.turn)

    def _privileged(self) -> Iterator[Tool]:
        """Yields the tools that a guest gets only if the Channel names them."""
        for name, routes in self._send_routes().items():
            yield Tool(
                name=tools.send_tool(name),
                description=_SEND_HELP.format(_reach(routes)),
                arguments=Send,
                run=partial(self.send_tools.to_channel, routes),
            )
        yield Tool(
            name=tools.send_tool(BUILT_IN_CHAT),
            description=_SEND_HELP.format(_CHAT_REACH),
            arguments=Send,
            run=partial(self.send_tools.to_chat, self.agent.key, self.space),
        )
        yield from self.new_watch_tools(
            agent=self.agent,
            space=self.space,
            turn=self.turn,
            may_be_guest=self._may_be_guest(),
        ).tools()
        yield from ScheduleTools(
            db=self.db, catalog=self.catalog, agent=self.agent, space=self.space, turn=self.turn
        ).tools()

    def _may_be_guest(self) -> bool:
        """Says whether a guest causes the tool calls, or could without the Agent's consent."""
        if self.turn:
            return self.turn.by_guest
        vouched = tools.matches(CANCEL_WATCH, self.agent.spec.own_tools)
        return not vouched and bool(self._open_to_guests())

    def _for_guests(self, profile: ToolProfile) -> ToolProfile:
        return tools.for_guests(profile, (tool.name for tool in self._privileged()))

    def _profiles_of_senders(self) -> list[ToolProfile]:
        of_owners = [channel.spec.tools for channel in self._channels() if channel.active]
        return of_owners + [self._for_guests(it.spec.tools) for it in self._open_to_guests()]

    def _open_to_guests(self) -> list[Channel]:
        policies = self.catalog.policy_set(self.agent.key.namespace)
        return [
            channel
            for channel in self._channels()
            if channel.active
            and (channel.key.name in self.with_grants or policies.admits_guests(channel))
        ]

    def _channels(self) -> list[Channel]:
        bound = self.catalog.routes_of(self.agent.key)
        return [channel for channel in bound if channel.spec.mode is Mode.MESSAGE]

    def _send_routes(self) -> dict[str, list[Channel]]:
        """Returns the routes that each Channel's send tool may use. A turn keeps to its own."""
        turn, found = self.turn, dict[str, list[Channel]]()
        for channel in self._channels():
            if turn is None or channel.key != turn.channel or channel.route == turn.route:
                found.setdefault(channel.key.name, []).append(channel)
        return found


@dataclass(frozen=True, kw_only=True)
class ToolboxFactory:
    """Builds the `Toolbox` for a turn, or for an API request of an agent."""

    db: Pool
    transactions: NotifyingTransactions
    catalog: Catalog
    access_checker: AccessChecker
    send_tools: SendTools
    takeover_requests: TakeoverRequests
    new_watch_tools: Callable[..., WatchTools]

    async def for_agent(
        self, agent: Agent, space: str, idempotency_key: str | None = None, db: Db | None = None
    ) -> Toolbox:
        """Returns the tools that an agent has outside any turn. `db` may be a transaction."""
        with_grants = await requests.channels_with_grants(db or self.db, agent.key.namespace)
        toolbox = self._toolbox(agent, space)
        return replace(toolbox, idempotency_key=idempotency_key, with_grants=with_grants)

    def _toolbox(self, agent: Agent, space: str) -> Toolbox:
        return Toolbox(
            db=self.db,
            transactions=self.transactions,
            catalog=self.catalog,
            send_tools=self.send_tools,
            takeover_requests=self.takeover_requests,
            new_watch_tools=self.new_watch_tools,
            agent=agent,
            space=space,
        )

    def for_turn(self, turn: Turn, binding: AgentBinding) -> Toolbox:
        """Returns the tools of a turn that runs on this replica."""
        toolbox = self._toolbox(binding.agent, turn.space)
        return replace(toolbox, turn=turn, channel_profile=binding.tools)

    async def for_reference(self, agent: Agent, reference: UUID) -> Toolbox | None:
        """Returns the tools of the turn that a remote agent names, if the agent is running it.

        Raises ToolForbidden if the turn's sender has lost access.
        """
        turn = await turns.running(self.db, reference)
        if turn is None or turn.task != "reply":
            return None
        facts = await access.facts(self.db, turn.channel_id)
        sender = AccessSubject(turn.channel, facts, turn.requester)
        binding = self.catalog.binding(turn)
        if binding is None or binding.agent.key != agent.key:
            return None
        refusal = await self.access_checker.refusal_after_lookup(sender, Authorizer.check_turn)
        if refusal is Refusal.AWAITING_GROUP:
            raise ToolForbidden(f"this turn may use no tools yet, because {refusal}; try again")
        if refusal:
            raise ToolForbidden(f"this turn may use no tools, because {refusal}; end it")
        return self.for_turn(turn, binding)


_CHAT_REACH = "the owner in Switchboard's built-in chat"


@lru_cache(maxsize=256)
def _advertised(reach: tuple[tuple[str, str], ...], profile: ToolProfile) -> tuple[SendTarget, ...]:
    return tuple(
        SendTarget(id=name, reaches=reaches, tool=tools.send_tool(name))
        for name, reaches in reach
        if tools.permits(profile, tools.send_tool(name))
    )


def _reach(routes: Sequence[Channel]) -> str:
    title = routes[0].declaration.title
    if all(each.route for each in routes):
        return f"a chat on {title} that is routed to you, which you name by its session"
    return f"the owner on {title}"
