"""Defines the Channel resource, and exports the types of its spec that other packages use."""

import re

from switchboard.resources.channel_options import (
    DeletionPolicy,
    GroupContextMode,
    Groups,
    Limits,
    Mode,
    Progress,
    Retry,
    ToolProfile,
)
from switchboard.resources.channel_routes import NO_ROUTE, ConversationScope, Route
from switchboard.resources.channel_spec import ChannelSpec, ProviderName
from switchboard.resources.channel_status import ChannelStatus
from switchboard.resources.resource import GROUP, Key, Resource
from switchboard.resources.schema import Column, Rule
from switchboard_adapter.contract.declaration import Declaration
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.platforms import DECLARATIONS

__all__ = [
    "BUILT_IN_CHAT",
    "NO_ROUTE",
    "PAIR_ANNOTATION",
    "RETRY_ANNOTATION",
    "Channel",
    "ChannelSpec",
    "ConversationScope",
    "DeletionPolicy",
    "GroupContextMode",
    "Groups",
    "Limits",
    "Mode",
    "Progress",
    "ProviderName",
    "Retry",
    "ToolProfile",
]

RETRY_ANNOTATION = f"{GROUP}/retry"
PAIR_ANNOTATION = f"{GROUP}/pair"
BUILT_IN_CHAT = "chat"

# Leaves room for a suffix within the 63 characters of a Service's name.
_NAME = "[a-z]([-a-z0-9]{0,50}[a-z0-9])?"


class Channel(Resource):
    """A Channel connects one account on a chat platform to an Agent, through a pod of its own."""

    kind = "Channel"
    plural = "channels"
    columns = (
        Column("Provider", ".spec.provider"),
        Column("Agent", ".spec.agentRef.name"),
        Column("Mode", ".spec.mode"),
        Column("Phase", ".status.phase"),
        Column("Ready", '.status.conditions[?(@.type=="Ready")].status', wide_only=True),
        Column("Account", ".status.adapter.account", wide_only=True),
        Column("Message", ".status.message"),
    )
    rules = (
        Rule(
            cel=f"self.metadata.name.matches('^{_NAME}$')",
            holds=lambda channel: re.fullmatch(_NAME, channel.metadata.name),
            message="a Channel's name is up to 52 lower-case letters, digits and dashes,"
            " and starts with a letter",
        ),
        Rule(
            cel=f"self.metadata.name != '{BUILT_IN_CHAT}'",
            holds=lambda channel: channel.metadata.name != BUILT_IN_CHAT,
            message=f'the name "{BUILT_IN_CHAT}" is reserved for the built-in chat; choose another',
        ),
    )

    spec: ChannelSpec
    """The desired state of the Channel."""

    status: ChannelStatus = ChannelStatus()
    """The observed state of the Channel."""

    @property
    def declaration(self) -> Declaration:
        """The declaration of the provider, which says what it needs and what it can do."""
        custom = self.spec.custom
        return custom.declaration if custom else DECLARATIONS[self.spec.provider]

    @property
    def account_scope(self) -> str:
        """The scope within which the id of an account is unique."""
        provider, custom = self.spec.provider, self.spec.custom
        return f"{provider}/{custom.platform}" if custom else provider

    @property
    def image(self) -> str | None:
        """The image of a custom adapter, or None for a built-in provider."""
        return self.spec.custom.image if self.spec.custom else None

    @property
    def mounts_whole_secret(self) -> bool:
        """Whether the pod gets the whole Secret. Only a custom adapter knows which keys it
        needs."""
        return self.spec.custom is not None and self.spec.secret_ref is not None

    @property
    def provider_settings(self) -> Model:
        """The provider's block of the spec, or its defaults if the block is unset."""
        given: Model | None = getattr(self.spec, DECLARATIONS[self.spec.provider].module)
        return given or self.declaration.settings()

    @property
    def takes_webhooks(self) -> bool:
        return self.declaration.takes_webhooks(self.provider_settings)

    @property
    def agent_key(self) -> Key:
        return Key(self.metadata.namespace, self.spec.agent_ref.name)

    @property
    def route(self) -> str:
        """The name of the route through which the Channel is seen. See `through`."""
        return NO_ROUTE

    @property
    def scope(self) -> ConversationScope:
        return ConversationScope(self.spec.space, self.route)

    @property
    def as_written(self) -> "Channel":
        """The Channel without the changes of any route."""
        return self

    @property
    def routed(self) -> list["Channel"]:
        """The Channel as written, and then as it is seen through each of its routes."""
        written = self.as_written
        return [written, *(_RoutedChannel.of(written, route) for route in written.spec.routes)]

    @property
    def spaces(self) -> list[str]:
        """The Channel's own space, and then the other spaces of its routes."""
        return list(dict.fromkeys(each.spec.space for each in self.routed))

    def through(self, route: str) -> "Channel | None":
        """Returns the Channel with a route's Agent, space, tools and groups in place of its own.

        Most code therefore needs to know nothing of routes. Returns None if there is no such route.
        """
        written = self.as_written
        if route == NO_ROUTE:
            return written
        found = next((each for each in written.spec.routes if each.name == route), None)
        return _RoutedChannel.of(written, found) if found else None

    def has_agent(self, agent: Key) -> bool:
        """Says whether the Agent answers on any route of the Channel."""
        return any(each.agent_key == agent for each in self.routed)

    @property
    def active(self) -> bool:
        """Whether the Channel should have an adapter."""
        return self.spec.enabled and self.metadata.deletion_timestamp is None

    @property
    def retry_request(self) -> str | None:
        """The value of the retry annotation. Each new value asks for one retry."""
        return self._request(RETRY_ANNOTATION)

    @property
    def pair_request(self) -> str | None:
        """The value of the pair annotation. Each new value asks for one pairing code."""
        return self._request(PAIR_ANNOTATION)

    def _request(self, annotation: str) -> str | None:
        # An annotation can be 256 KiB long, and this value is stored and echoed in status.
        return self.metadata.annotations.get(annotation, "")[:256] or None


class _RoutedChannel(Channel):
    """A Channel as it is seen through one of its routes."""

    written: Channel
    route_name: str

    @classmethod
    def of(cls, written: Channel, route: Route) -> Channel:
        replaced = {
            name: getattr(route, name) for name in ("agent_ref", "space", "tools", "groups")
        }
        changes = {name: value for name, value in replaced.items() if value is not None}
        return cls.model_construct(
            metadata=written.metadata,
            spec=written.spec.model_copy(update=changes),
            status=written.status,
            written=written,
            route_name=route.name,
        )

    @property
    def route(self) -> str:
        return self.route_name

    @property
    def as_written(self) -> Channel:
        return self.written
