"""Defines the routes by which one Channel reaches several Agents."""

from typing import Annotated, NamedTuple

from pydantic import Field, JsonValue

from switchboard.resources.channel_options import Groups, ToolProfile
from switchboard.resources.schema import UNIQUE_NAMES, Checked, Reference, Rule, ShortName
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Id, Model

MAX_ROUTES = 64

NO_ROUTE = ""
"""Stands for a route's name where the Channel's own `agentRef` answers."""


class ConversationScope(NamedTuple):
    """The part of a Channel's conversations within which a session has one current conversation."""

    space: str
    route: str = NO_ROUTE


class RouteMatch(Checked):
    """The messages that take a route. A message must match every field that is set."""

    rules = (
        Rule(
            cel="has(self.chats) || has(self.conversationTypes) || has(self.from)",
            holds=lambda it: it.chats or it.conversation_types or it.subjects,
            message="set chats, conversationTypes or from; spec.agentRef answers everything else",
        ),
    )

    chats: tuple[Id, ...] | None = Field(default=None, min_length=1, max_length=256)
    """Matches the chats with these ids, as the platform gives them, and their threads."""

    conversation_types: tuple[ConversationType, ...] | None = Field(
        default=None, min_length=1, max_length=2
    )
    """Matches direct chats, or groups."""

    subjects: Subjects | None = Field(default=None, alias="from")
    """Matches these senders. This gives them no access, which only an AccessPolicy does."""


class Route(Model):
    """Gives some of a Channel's messages to another Agent, or to the same one with other tools."""

    name: ShortName
    """The name of the route. Its conversations belong to this name, so a new name starts new
    conversations."""

    match: RouteMatch
    """The messages that take this route."""

    agent_ref: Reference
    """The Agent that answers them."""

    space: ShortName | None = None
    """The space of the route's conversations. If unset, it is the Channel's."""

    tools: ToolProfile | None = None
    """Replaces the Channel's `tools` on this route."""

    groups: Groups | None = None
    """Replaces the Channel's `groups` on this route."""


# Their order matters, so the list is atomic, and a rule instead of a key keeps the names apart.
_NAMES_DIFFER: JsonValue = {
    "rule": "self.all(a, self.exists_one(b, a.name == b.name))",
    "message": "has two entries of the same name; rename or remove one",
}

Routes = Annotated[
    tuple[Route, ...],
    Field(max_length=MAX_ROUTES, json_schema_extra={"x-kubernetes-validations": [_NAMES_DIFFER]}),
    UNIQUE_NAMES,
]
