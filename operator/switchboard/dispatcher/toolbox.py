"""Switchboard's own tools, the same for a model, over MCP and over REST."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from uuid import UUID

from switchboard.agents.protocol import Advertisement, Tool
from switchboard.dispatcher import sends
from switchboard.dispatcher.context import Context
from switchboard.dispatcher.signals.tools import Watcher
from switchboard.domain import tools
from switchboard.domain.turns import Binding, Turn
from switchboard.resources.agent import Agent
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, Mode, ToolProfile
from switchboard.store import turns

_SEND_HELP = (
    "Send a message to {}, apart from your reply. It does not wait:"
    " an answer comes later as a new turn."
)


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    """The tools of one Agent on one occasion."""

    context: Context
    agent: Agent
    space: str

    turn: Turn | None = None
    """None when the agent acts by itself, through the API."""

    channel_profile: ToolProfile = field(default_factory=ToolProfile)
    idempotency_key: str | None = None

    @classmethod
    def for_turn(cls, context: Context, turn: Turn, binding: Binding) -> "Toolbox":
        return cls(
            context=context,
            agent=binding.agent,
            space=turn.space,
            turn=turn,
            channel_profile=binding.tools,
        )

    @classmethod
    async def for_reference(
        cls, context: Context, agent: Agent, reference: UUID
    ) -> "Toolbox | None":
        """For a remote agent that names the turn which it is working on."""
        turn = await turns.running(context.db, reference)
        binding = context.catalog.binding(turn) if turn and turn.task == "reply" else None
        if turn and binding and binding.agent.key == agent.key:
            return cls.for_turn(context, turn, binding)
        return None

    @property
    def trusted(self) -> bool:
        return self.turn is None or self.turn.trusted

    @property
    def profile(self) -> ToolProfile:
        """For the agent's other tools too."""
        if self.trusted:
            return self.channel_profile
        return tools.for_guests(self.channel_profile, (tool.name for tool in self._all()))

    def offered(self) -> list[Tool]:
        profile = self.profile
        return [tool for tool in self._all() if tools.permits(profile, tool.name)]

    def advertisements(self) -> tuple[Advertisement, ...]:
        if self.agent.spec.headless:
            return ()
        reach = tuple((channel.key.name, _reach(channel)) for channel in self._channels())
        return _advertised((*reach, (BUILT_IN_CHAT, _CHAT_REACH)), self.profile)

    def _all(self) -> Iterator[Tool]:
        context, key = self.context, self.idempotency_key
        for channel in self._channels():
            yield Tool(
                name=tools.send_tool(channel.key.name),
                description=_SEND_HELP.format(_reach(channel)),
                arguments=sends.Send,
                run=partial(sends.to_channel, context, channel, key=key),
            )
        yield Tool(
            name=tools.send_tool(BUILT_IN_CHAT),
            description=_SEND_HELP.format(_CHAT_REACH),
            arguments=sends.Send,
            run=partial(sends.to_chat, context, self.agent.key, self.space, key=key),
        )
        yield from Watcher(
            context=context, agent=self.agent, space=self.space, turn=self.turn, idempotency_key=key
        ).tools()

    def _channels(self) -> list[Channel]:
        bound = self.context.catalog.channels_of(self.agent.key)
        return [channel for channel in bound if channel.spec.mode is Mode.MESSAGE]


_CHAT_REACH = "the owner in Switchboard's built-in chat"


@lru_cache(maxsize=256)
def _advertised(
    reach: tuple[tuple[str, str], ...], profile: ToolProfile
) -> tuple[Advertisement, ...]:
    return tuple(
        Advertisement(id=name, reaches=reaches, tool=tools.send_tool(name))
        for name, reaches in reach
        if tools.permits(profile, tools.send_tool(name))
    )


def _reach(channel: Channel) -> str:
    return f"the owner on {channel.declaration.title}"
