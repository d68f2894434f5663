"""Sends a request to an Agent in the protocol that the Agent speaks."""

import asyncio
import hashlib
import json
from contextlib import suppress
from dataclasses import replace

from switchboard.agents import endpoints, failures, files, libraries, transcription
from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.egress.sessions import Egress
from switchboard.agents.failures import AgentFailed
from switchboard.agents.http import turn as http
from switchboard.agents.http.mapping import ShapeMapping
from switchboard.agents.model.chain import ModelChain, ModelChains
from switchboard.agents.protocol import (
    AgentAnswer,
    AgentReply,
    AgentTimings,
    AnswerFile,
    MakeRoom,
    TurnAttempt,
)
from switchboard.agents.time_limit import TimeLimit
from switchboard.domain.channel.facts import Fault
from switchboard.domain.conversation.failures import (
    FALLBACK_MODEL_FAILED,
    PRIMARY_MODEL_FAILED,
    FailureKind,
)
from switchboard.domain.conversation.files import FileData, ReplyFiles
from switchboard.domain.conversation.remote_tasks import RemoteTask
from switchboard.kube.cluster_protocol import Cluster, ClusterUnavailable
from switchboard.resources.agent import Agent, ServedModel, Transcription
from switchboard.resources.endpoint import Endpoint, HttpEndpoint
from switchboard_adapter.contract.logs import trace


class AgentClient:
    """The dispatcher's only way to call an Agent."""

    def __init__(
        self, cluster: Cluster, egress: Egress, timings: AgentTimings | None = None
    ) -> None:
        self._cluster = cluster
        self._egress = egress
        self._timings = timings or AgentTimings()
        self._chains = ModelChains()

    async def ask(self, agent: Agent, attempt: TurnAttempt) -> AgentReply:
        """Returns the Agent's reply, or raises AgentFailed."""
        seconds = agent.spec.timeout_seconds
        limit = TimeLimit(seconds)
        attempt = replace(
            attempt,
            make_room=limit.excluding(attempt.make_room),
            record_step=limit.excluding(attempt.record_step),
            authorize_tool=limit.excluding(attempt.authorize_tool),
        )
        try:
            await libraries.load(agent.spec)
            async with limit.running():
                return await self._ask_within_size(agent, attempt)
        except AgentFailed:
            raise
        except TimeoutError:
            raise AgentFailed(FailureKind.TIMEOUT, f"it gave no answer in {seconds} s") from None
        except ClusterUnavailable as error:
            raise failures.unavailable(f"its Service cannot be read: {error}") from None
        except Exception as error:
            raise AgentFailed(FailureKind.INTERNAL, f"asking it raised {trace(error)}") from None

    async def gather(self, agent: Agent, answer: AgentAnswer, make_room: MakeRoom) -> ReplyFiles:
        """Downloads or decodes the files that an answer offers."""
        session = self._access(agent).session
        return await files.gather(session, answer.attachments, make_room, self._timings)

    async def transcribe(self, agent: Agent, spec: Transcription, recording: FileData) -> str:
        """Returns what is said in a voice note, or raises TranscriptionFailed."""
        seconds = agent.spec.timeout_seconds
        return await transcription.transcribe(spec, self._access(agent), recording, seconds)

    async def cancel_task(self, task: RemoteTask) -> None:
        """Asks an A2A agent to cancel a task, and raises AgentFailed if that may not have worked.

        The Agent's token belongs to its present URL, so it is not sent to an earlier URL.
        """
        agent = self._cluster.catalog.agents.get(task.agent)
        present = agent.spec.a2a if agent else None
        endpoint = present if present and present.url == task.url else Endpoint(url=task.url)
        await libraries.load_module(f"{__package__}.a2a.turn")
        from switchboard.agents.a2a import turn as a2a

        seconds = self._timings.a2a_cancel
        try:
            async with asyncio.timeout(seconds):
                await a2a.cancel(endpoint, self._access_in(task.agent.namespace), task.id)
        except TimeoutError:
            raise failures.unavailable(f"it gave no answer in {seconds:g} s") from None

    async def prepare(self, agent: Agent) -> None:
        """Loads the Agent's libraries now, so that its first turn does not wait for them."""
        await libraries.load(agent.spec)

    async def check(self, agent: Agent) -> Fault | None:
        """Returns the first fault that can be found without running a turn, if there is any.

        Raises an error if the cluster cannot be asked.
        """
        access, models = self._access(agent), endpoints.models_of(agent.spec)
        found = [await self._fault_of(access, field, model) for field, model in models.items()]
        if found and all(found):
            return found[0]
        for field, endpoint in endpoints.besides_models(agent.spec).items():
            if fault := await self._fault_of(access, field, endpoint):
                return fault
        if fault := next(filter(None, found), None):
            reason = PRIMARY_MODEL_FAILED if found[0] else FALLBACK_MODEL_FAILED
            meanwhile = (
                "Turns go to a fallback" if found[0] else "The primary model is not affected"
            )
            return Fault(reason=reason, message=f"{fault.message}. {meanwhile}")
        return None

    async def _fault_of(
        self, access: NamespaceAccess, field: str, server: Endpoint | ServedModel
    ) -> Fault | None:
        try:
            endpoint = endpoints.of_model(server) if isinstance(server, ServedModel) else server
            if isinstance(endpoint, HttpEndpoint):
                ShapeMapping.of(endpoint)
            await access.headers(endpoint)
            await self._egress.probe(access.namespace, endpoint.url)
        except failures.AgentUnusable as fault:
            return Fault(reason=fault.reason, message=f"{field}: {fault}")
        return None

    async def settings_digest(self, agent: Agent) -> str:
        """Returns a digest that changes whenever the Agent's spec or one of its keys does."""
        access, keys = self._access(agent), []
        for model in endpoints.models_of(agent.spec).values():
            with suppress(failures.AgentUnusable):  # Another of the models may work.
                keys.append(await access.headers(endpoints.of_model(model)))
        keys += [await access.headers(it) for it in endpoints.besides_models(agent.spec).values()]
        settings = json.dumps([agent.metadata.uid, agent.spec.to_wire(), keys], sort_keys=True)
        return hashlib.sha256(settings.encode()).hexdigest()

    def models(self, agent: Agent) -> ModelChain:
        """Returns the Agent's models, with what this replica has found out about them."""
        return self._chains.of(agent)

    async def check_failed_models(self, agent: Agent, pause: float) -> None:
        """Greets each model of a prepared Agent that has last failed `pause` seconds ago."""
        from switchboard.agents.model import failover

        chain, access = self.models(agent), self._access(agent)
        await asyncio.gather(
            *(failover.check(chain, it, access) for it in chain.due_for_check(pause))
        )

    async def mcp_answers(self, agent: Agent) -> bool:
        """Says whether every MCP server of a prepared Agent lists its tools."""
        from switchboard.agents.model.tools import mcp

        servers = agent.spec.model.mcp_servers if agent.spec.model else ()
        seconds = self._mcp_seconds(agent)
        async with mcp.connected(servers, self._access(agent), None, seconds) as connections:
            return not any(each.failure for each in connections)

    def _mcp_seconds(self, agent: Agent) -> float:
        return min(self._timings.mcp_connect, agent.spec.timeout_seconds / 2)

    async def _ask_within_size(self, agent: Agent, attempt: TurnAttempt) -> AgentReply:
        """Asks a remote agent again with half of the history, while it finds the request too large.

        One long message would otherwise fail every turn that has it as history. A model cuts its
        own requests, which also hold the results of tools.
        """
        while True:
            try:
                return await self._ask(agent, attempt)
            except AgentFailed as failure:
                history = attempt.request.history
                if failure.kind is not FailureKind.TOO_LONG or agent.spec.model or not history:
                    raise
            shorter = {"history": history[(len(history) + 1) // 2 :]}
            attempt = replace(attempt, request=attempt.request.model_copy(update=shorter))

    async def _ask(self, agent: Agent, attempt: TurnAttempt) -> AgentReply:
        spec, access, request = agent.spec, self._access(agent), attempt.request
        if spec.http:
            return await http.ask(agent.key.name, spec.http, access, attempt)
        if spec.model:
            from switchboard.agents.model import turn as model

            chain, mcp_seconds = self.models(agent), self._mcp_seconds(agent)
            return await model.ask(agent.key.name, spec.model, chain, access, attempt, mcp_seconds)
        if request.task == "tag":
            # An A2A agent has tools that cannot be withheld, so it never sees a signal.
            return AgentReply(AgentAnswer())
        if spec.a2a:
            from switchboard.agents.a2a import turn as a2a

            return await a2a.ask(agent.key.name, spec.a2a, access, attempt, self._timings)
        carried = (each for each in request.attachments if isinstance(each, FileData))
        echoed = (
            AnswerFile(name=it.name, content_type=it.content_type, data=it.data) for it in carried
        )
        return AgentReply(AgentAnswer(text=request.text, attachments=tuple(echoed)))

    def _access(self, agent: Agent) -> NamespaceAccess:
        return self._access_in(agent.key.namespace)

    def _access_in(self, namespace: str) -> NamespaceAccess:
        return NamespaceAccess(self._cluster, namespace, self._egress.session(namespace))
