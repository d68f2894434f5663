"""Defines the Agent resource."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from switchboard.resources.conditions import READY_COLUMNS, ReadyStatus
from switchboard.resources.endpoint import Endpoint, Headers, HttpEndpoint
from switchboard.resources.model_settings import ModelSettings
from switchboard.resources.resource import Resource
from switchboard.resources.schema import (
    UNIQUE_NAMES,
    Checked,
    Glob,
    Name,
    Reference,
    Rule,
    ShortName,
    TimeZoneName,
)
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.model import HttpUrl, Model

PROTOCOLS = ("a2a", "model", "http", "echo")


class McpServer(Endpoint):
    """An MCP server whose tools the model may use."""

    name: ShortName
    """The name of the server in status messages and logs."""

    require_approval: tuple[Glob, ...] = Field(default=(), max_length=256)
    """Glob patterns for the tools that run only after a person approves the tool call."""


class ServedModel(Model):
    """A language model, and the server that runs it."""

    name: str = Field(pattern=r"^(openai|anthropic):\S+$", max_length=256)
    """The model to use. Write `openai:MODEL` for any OpenAI-compatible server, or
    `anthropic:MODEL`."""

    base_url: HttpUrl | None = None
    """The URL of the model server, such as http://ollama:11434/v1. Its query is sent with every
    request. If unset, the vendor's own server is used."""

    secret_ref: Reference | None = None
    """The Secret whose key `token` holds the API key."""

    headers: Headers = ()
    """Further headers for the server, such as those that a gateway asks for."""

    settings: ModelSettings = ModelSettings()
    """The settings that are sent with each request, such as the temperature."""

    context_tokens: int | None = Field(default=None, ge=1024, le=100_000_000)
    """How many tokens the server allows for a request and its answer together. If unset, a request
    is shortened only after the server has refused it."""

    @property
    def vendor(self) -> str:
        """Whose API the server has, which is `openai` or `anthropic`."""
        return self.name.partition(":")[0]


class LanguageModel(ServedModel):
    """A language model that the dispatcher runs as the agent."""

    fallbacks: tuple[ServedModel, ...] = Field(default=(), max_length=4)
    """The models that are asked, in this order, while this model cannot answer. They inherit none
    of its key, headers and settings."""

    instructions: str = Field(default="", max_length=100_000)
    """The system prompt for the model."""

    mcp_servers: Annotated[tuple[McpServer, ...], UNIQUE_NAMES] = Field(
        default=(),
        max_length=32,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """The MCP servers whose tools the model may use. They must support streamable HTTP."""

    summarize: bool = True
    """If true, the model keeps a summary of the messages that are too old to be sent as history."""


class Transcription(Model):
    """A server that turns speech into text through OpenAI's transcription API."""

    base_url: HttpUrl
    """The URL of the server, such as https://api.openai.com/v1. Its query is sent with every
    request."""

    model: str = Field(pattern=r"^\S+$", max_length=256)
    """The name of the speech model, as the server knows it."""

    secret_ref: Reference | None = None
    """The Secret whose key `token` holds the API key."""

    headers: Headers = ()
    """Further headers for the server, such as those that a gateway asks for."""


class Echo(Model):
    """The echo agent, which has no settings."""


class FollowUps(StrEnum):
    QUEUE = "Queue"
    MERGE = "Merge"
    STEER = "Steer"


class AgentSpec(Checked):
    rules = (
        Rule(
            cel=f"[{', '.join(f'has(self.{name})' for name in PROTOCOLS)}].exists_one(it, it)",
            holds=lambda spec: sum(getattr(spec, name) is not None for name in PROTOCOLS) == 1,
            message=f"set exactly one of {', '.join(PROTOCOLS)}; for echo, write echo: {{}}",
        ),
        Rule(
            cel="has(self.model) || !has(self.followUps) || self.followUps != 'Steer'",
            holds=lambda spec: spec.model is not None or spec.follow_ups is not FollowUps.STEER,
            message="only a model can be steered during its turn; set followUps to Merge",
        ),
    )

    a2a: Endpoint | None = Field(default=None, alias="a2a")
    """Connects to an agent that speaks A2A 1.0 or 0.3. Its agent card is looked up under the
    URL."""

    model: LanguageModel | None = None
    """Uses a language model as the agent. The dispatcher gives it the history and the tools."""

    http: HttpEndpoint | None = None
    """Connects to an agent that receives each turn as JSON over HTTP and answers with JSON."""

    echo: Echo | None = None
    """Replies to each message with the same text. Use this agent to check a Channel."""

    time_zone: TimeZoneName = "UTC"
    """The IANA name of the time zone in which the agent's conversations take place, such as
    Europe/Berlin. The `timeZone` of a sender's Contact overrides it."""

    transcription: Transcription | None = None
    """Turns voice notes into text before the agent is asked. If unset, a `model` Agent says that it
    cannot listen, and any other agent gets the recording."""

    timeout_seconds: int = Field(default=120, ge=1, le=3600)
    """How many seconds one attempt at a turn may take."""

    retry_seconds: int = Field(default=3600, ge=0, le=604_800)
    """For how many seconds a turn is tried again while the agent is down or limits the rate. With
    0, the first failure ends the turn."""

    follow_ups: FollowUps | None = None
    """What happens to the messages that a person sends while their turn runs. If unset, it is
    `Steer` for `model`, `Merge` for `a2a`, and `Queue` for `http` and `echo`."""

    max_concurrent_turns: int = Field(default=32, ge=1, le=1000)
    """How many turns each dispatcher replica runs on this Agent at once. Further turns wait."""

    history_messages: int = Field(default=20, ge=0, le=1000)
    """How many earlier messages of the conversation are sent to the agent with each turn."""

    retention_days: int | None = Field(default=None, ge=1, le=36_500)
    """How many days the built-in chat and the turns that belong to no chat are kept. If unset,
    there is no time limit. Messages on a Channel follow that Channel's `retentionDays`."""

    headless: bool = False
    """If true, turns do not include the list of the Agent's Channels."""

    approvers: Subjects | None = None
    """The only people who may approve. If unset, only the owner may approve a tool call, and the
    person who was asked may also answer the agent's own questions."""

    own_tools: tuple[Glob, ...] = Field(default=(), max_length=256)
    """Glob patterns for Switchboard's tools that an API request may use without naming a turn.
    Otherwise such a request gets only the tools that every sender who can reach the Agent would
    get."""

    service_account_name: Name | None = None
    """The name of a ServiceAccount in this namespace that may call the API as this Agent."""


class Agent(Resource):
    """An Agent says how to reach the program or model that answers one or more Channels."""

    kind = "Agent"
    plural = "agents"
    columns = READY_COLUMNS

    spec: AgentSpec
    """Says how to reach the agent. Set exactly one of `a2a`, `model`, `http` and `echo`."""

    status: ReadyStatus = ReadyStatus()
    """Reports whether the Agent can be used."""
