"""Updates each Agent's status to say whether the Agent can be used.

The status comes from checks that give the same result on every replica, and from what turns have
found out, which the replicas share in the database. A change of status starts no check, so replicas
that disagree cannot make each other write for ever.
"""

import asyncio
import logging

from switchboard.agents.client import AgentClient
from switchboard.agents.failures import AgentFailed, AgentUnusable, TranscriptionFailed, fault_of
from switchboard.agents.protocol import AgentReply
from switchboard.dispatcher.status.readiness import publish_readiness
from switchboard.dispatcher.tuning import Timings
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import (
    MCP_SERVER_FAILED,
    TOOLS_UNSUPPORTED,
    TRANSCRIPTION_FAILED,
    shown_fault,
    unreadable_fault,
)
from switchboard.domain.conversation.failures import (
    ALL_MODELS_FAILED,
    FALLBACK_MODEL_FAILED,
    HANDLING,
    PRIMARY_MODEL_FAILED,
)
from switchboard.domain.conversation.time_zones import UNKNOWN_TIME_ZONE, time_zone_fault
from switchboard.kube.cluster_protocol import Cluster
from switchboard.kube.work_queue import WorkQueue
from switchboard.resources.agent import Agent, AgentSpec
from switchboard.resources.resource import Key
from switchboard.store import agent_findings
from switchboard.store.database import Pool
from switchboard_adapter.contract.logs import trace

logger = logging.getLogger(__name__)

WORKERS = 8

CHECKS_PER_GREETING = 3
"""A model that has failed is greeted at every third check of its Agent."""

_ONE_MODEL_FAILED = (PRIMARY_MODEL_FAILED, FALLBACK_MODEL_FAILED)
_BEYOND_TURNS = (UNKNOWN_TIME_ZONE, FALLBACK_MODEL_FAILED)

_TRANSCRIPTION_CURE = "check its baseUrl, its model, its key and the credit of its account"


class AgentStatusReconciler:
    """Checks each Agent when its spec changes, when a turn contradicts it, and at intervals."""

    def __init__(self, cluster: Cluster, agents: AgentClient, db: Pool, timings: Timings) -> None:
        self._cluster = cluster
        self._timings = timings
        self._agents = agents
        self._db = db
        self._queue = WorkQueue("agent")
        self._seen: dict[Key, tuple[str, int, AgentSpec]] = {}

        self._unsaved: dict[Key, Fault | None] = {}
        """What the last turn of an Agent has found, until it is stored. None is a clean turn."""

        self._model_checks: dict[Key, asyncio.Task[None]] = {}
        """The checks of failed models. A model can hang, so no worker waits for them."""

        self._cluster.catalog.agents.subscribe(self._on_agent)
        for agent in self._cluster.catalog.agents:
            self._on_agent(agent, deleted=False)

    async def run(self) -> None:
        try:
            await self._queue.run(self._reconcile, workers=WORKERS)
        finally:
            for task in self._model_checks.values():
                task.cancel()

    def note_reply(self, agent: Agent, reply: AgentReply) -> None:
        """Takes what a successful turn shows about its Agent."""
        if reply.fault is None and self._transcription_fails(agent):
            return  # Only a transcript shows that this is over.
        shown = self._shown(agent)
        if not (shown and shown.reason == TOOLS_UNSUPPORTED) or reply.had_tools or reply.fault:
            self._note_finding(agent, reply.fault)

    def note_transcript(self, agent: Agent) -> None:
        """Takes that the Agent's transcription server works."""
        if self._transcription_fails(agent):
            self._note_finding(agent, None)

    def note_failure(self, agent: Agent, failure: AgentFailed) -> None:
        """Takes what a failed attempt shows about its Agent."""
        if HANDLING[failure.kind].status and isinstance(failure, TranscriptionFailed):
            message = f"spec.transcription: {failure}; {_TRANSCRIPTION_CURE}"
            self._note_finding(agent, Fault(reason=TRANSCRIPTION_FAILED, message=message))
        elif fault := fault_of(failure):
            self._note_finding(agent, fault)
        elif (failure.transient or isinstance(failure, AgentUnusable)) and not self._shown(agent):
            self._queue.add(agent.key)

    def _note_finding(self, agent: Agent, fault: Fault | None) -> None:
        present = self._cluster.catalog.agents.get(agent.key)
        is_news = fault != self._shown(agent) or agent.key in self._unsaved
        if present and present.spec == agent.spec and is_news:
            self._unsaved[agent.key] = fault
            self._queue.add(agent.key)

    def _transcription_fails(self, agent: Agent) -> bool:
        fault = self._unsaved.get(agent.key, self._shown(agent))
        return fault is not None and fault.reason == TRANSCRIPTION_FAILED

    def _shown(self, agent: Agent) -> Fault | None:
        """Returns the fault in the status, unless it is one that no turn can contradict."""
        present = self._cluster.catalog.agents.get(agent.key)
        shown = shown_fault(present.status) if present else None
        return shown if shown and shown.reason not in _BEYOND_TURNS else None

    def _on_agent(self, agent: Agent, deleted: bool) -> None:
        version = agent.metadata.uid, agent.metadata.generation, agent.spec
        if deleted:
            self._seen.pop(agent.key, None)
        elif self._seen.get(agent.key) != version:
            self._seen[agent.key] = version
        else:
            return
        self._unsaved.pop(agent.key, None)
        self._queue.add(agent.key)

    async def _reconcile(self, key: Key) -> float | None:
        checked = self._cluster.catalog.agents.get(key)
        if checked is None:
            await agent_findings.delete(self._db, key)
            return None
        fault = unreadable_fault(checked)
        if fault is None:
            await self._agents.prepare(checked)
            self._start_model_check(checked)
            fault = await self._fault(checked)
        # The check takes a while. Meanwhile another replica may have written, or someone edited.
        agent = self._cluster.catalog.agents.get(key)
        if agent is None or agent.spec != checked.spec:
            return None
        await publish_readiness(self._cluster, agent, fault)
        if fault or self._agents.models(agent).has_outage:
            return self._timings.unready_agent_check
        return self._timings.ready_agent_check

    async def _fault(self, agent: Agent) -> Fault | None:
        """Returns the gravest fault. One model that cannot be reached hides no other fault."""
        checked = await self._agents.check(agent)
        if checked and checked.reason not in _ONE_MODEL_FAILED:
            return checked
        finding = await self._finding(agent)
        return finding or time_zone_fault(agent.spec.time_zone, meanwhile="UTC applies") or checked

    def _start_model_check(self, agent: Agent) -> None:
        pause = CHECKS_PER_GREETING * self._timings.unready_agent_check
        if agent.key not in self._model_checks and self._agents.models(agent).due_for_check(pause):
            self._model_checks[agent.key] = asyncio.create_task(self._check_models(agent, pause))

    async def _check_models(self, agent: Agent, pause: float) -> None:
        """Finds out whether failed models work again, so that no person's turn has to try them."""
        try:
            await self._agents.check_failed_models(agent, pause)
        except Exception as error:
            logger.error("checking the models of %s raised %s", agent.key, trace(error))
        finally:
            del self._model_checks[agent.key]
        shown = self._unsaved.get(agent.key, self._shown(agent))
        if shown is None or shown.reason in (PRIMARY_MODEL_FAILED, ALL_MODELS_FAILED):
            self._note_finding(agent, self._agents.models(agent).fault())

    async def _finding(self, agent: Agent) -> Fault | None:
        """Stores this replica's new finding, and returns the finding that now holds.

        A failed MCP server can be tried without a turn, so its finding ends when it answers again.
        """
        key, digest = agent.key, await self._agents.settings_digest(agent)
        if key in self._unsaved:
            fault = self._unsaved[key]
            if fault:
                await agent_findings.save(self._db, key, digest, fault)
            else:
                await agent_findings.delete(self._db, key)
            if self._unsaved.get(key) is fault:
                self._unsaved.pop(key, None)
        else:
            fault = await agent_findings.read(self._db, key, digest)
        if fault and fault.reason == MCP_SERVER_FAILED and await self._agents.mcp_answers(agent):
            await agent_findings.delete(self._db, key)
            return None
        return fault
