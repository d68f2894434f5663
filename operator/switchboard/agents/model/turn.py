"""Runs a model's turn in pydantic-ai's agent loop, starting from the end of the turn's journal.

The journal is the only record of the turn. Each request is built from it, and each response is
committed to it before its tools run, so the loop can be started again at any point, and with
another model.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pydantic_ai
from pydantic_ai import Agent, DeferredToolRequests, RunContext, UsageLimits
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.settings import merge_model_settings

from switchboard.agents.egress.namespace_access import NamespaceAccess
from switchboard.agents.failures import AgentFailed, too_much_text
from switchboard.agents.model import completion, errors, failover, summary, tagging
from switchboard.agents.model.chain import ModelChain
from switchboard.agents.model.completion import Completer
from switchboard.agents.model.journal import ModelJournal, Round
from switchboard.agents.model.reply_text import ResponseText, reply_from
from switchboard.agents.model.request import attachments, messages, size, system_prompt
from switchboard.agents.model.request.reduction import Reduction, RequestContents, further_reduction
from switchboard.agents.model.tools import mcp, tool_files, toolbox
from switchboard.agents.model.tools.mcp import McpConnection
from switchboard.agents.model.tools.tool_calls import MAX_CALLS, JournaledTools
from switchboard.agents.protocol import AgentAnswer, AgentReply, TurnAttempt
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import TOOLS_UNSUPPORTED
from switchboard.domain.conversation.failures import HANDLING, FailureKind
from switchboard.domain.conversation.files import MissingFile
from switchboard.domain.conversation.voice_notes import is_voice_note
from switchboard.resources.agent import LanguageModel

logger = logging.getLogger(__name__)

MAX_REQUESTS = 25

# The banner would be printed in the dispatcher's log, and would ask a registry for new versions.
pydantic_ai.BANNER_ENABLED = False


async def ask(
    agent: str,
    spec: LanguageModel,
    chain: ModelChain,
    access: NamespaceAccess,
    attempt: TurnAttempt,
    mcp_seconds: float,
) -> AgentReply:
    """Runs a turn until it ends or needs an approval."""
    request = attempt.request
    if request.task != "reply":
        task = tagging.tag if request.task == "tag" else summary.summarize
        return AgentReply(
            await failover.first_answer(chain, access, partial(task, attempt=attempt))
        )
    journal = ModelJournal(attempt)
    if request.answers and not journal.rounds:
        raise AgentFailed(FailureKind.INTERNAL, "it has no paused run for these answers")
    async with mcp.connected(
        spec.mcp_servers, access, request, mcp_seconds, attempt.make_room
    ) as servers:
        for server in servers:
            if server.failure:
                logger.warning("leaving out the tools of %s: %s", server.spec.name, server.failure)
        reply = await failover.first_answer(
            chain, access, lambda model: _Run(agent, spec, model, servers, journal, attempt).reply()
        )
        return replace(reply, fault=mcp.fault_of(servers) or chain.fault() or reply.fault)


class _Run(AbstractCapability[None]):
    """One model's attempt at a turn. Its hooks connect pydantic-ai's loop to the journal."""

    def __init__(
        self,
        agent: str,
        spec: LanguageModel,
        completer: Completer,
        servers: Sequence[McpConnection],
        journal: ModelJournal,
        attempt: TurnAttempt,
    ) -> None:
        super().__init__()
        self._spec = spec
        self._completer = completer
        self._servers = servers
        self._journal = journal
        self._attempt = attempt
        self._style = completer.candidate.state.style
        self._tools = toolbox.collect(attempt, servers)
        self._toolset = JournaledTools(agent, self._tools, journal, attempt)
        self._reduction = Reduction()
        self._sent = RequestContents()
        self._sent_length = 0
        self._now = datetime.now(UTC)
        self._text = self._new_text()

    async def reply(self) -> AgentReply:
        """Runs the turn. If it fails, `on_text` has been given the text that may be kept."""
        try:
            await self._run_with_reductions()
        except BaseException as error:  # A timeout arrives as a cancellation.
            if isinstance(error, AgentFailed) and not HANDLING[error.kind].keeps_text:
                self._text.withdraw()
            else:
                self._text.cut_short()
            raise
        if self._toolset.is_superseded or (
            not self._toolset.prompts and await self._toolset.check_for_follow_ups()
        ):
            return AgentReply(AgentAnswer(), fault=self._fault(), superseded=True)
        answer = AgentAnswer(
            text=self._text_so_far() or None,
            attachments=tool_files.attached(self._journal),
            prompts=tuple(self._toolset.prompts.values()),
        )
        return AgentReply(
            answer, fault=self._fault(), had_tools=bool(self._tools), unseen=self._unseen()
        )

    async def _run_with_reductions(self) -> None:
        """Runs the loop, and runs it again with a smaller request if the server rejects one."""
        while True:
            try:
                return await self._run_loop()
            except AgentFailed as failure:
                smaller = further_reduction(
                    self._reduction, self._sent, failure, self._attempt.failures
                )
                if smaller is None:
                    if HANDLING[failure.kind].keeps_text:
                        await self._learn_reasoning_style()
                    raise
                logger.info("%s: %s; trying a smaller request", failure.kind, failure)
                self._reduction = smaller

    async def _learn_reasoning_style(self) -> None:
        """Finds out whether a response that may have been cut off is an answer or reasoning."""
        if self._style.unmarked is None and self._text.may_be_reasoning:
            await self._completer.learn_reasoning_style(self._attempt.tokens)

    async def _run_loop(self) -> None:
        agent: Agent[None, str | DeferredToolRequests] = Agent(
            self._completer.model,
            output_type=[str, DeferredToolRequests],
            toolsets=[self._toolset],
            capabilities=[self],
            retries=MAX_REQUESTS * MAX_CALLS,  # A wrong call costs a request, and nothing more.
        )
        # The loop itself needs to know only the response whose tool calls may still be open.
        start: list[ModelMessage] = [
            ModelRequest.user_text_prompt(self._attempt.request.text),
            *(each.response for each in self._journal.rounds[-1:] if not each.follow_ups),
        ]
        self._text = self._new_text()
        no_limit = UsageLimits(request_limit=None)
        with self._completer.translating_errors():
            async with agent.iter(message_history=start, usage_limits=no_limit) as run:
                async for node in run:
                    if self._toolset.is_superseded:
                        return
                    if Agent.is_model_request_node(node):
                        async with (
                            self._completer.silence.applying(),
                            node.stream(run.ctx) as events,
                        ):
                            await self._completer.read(events, self._text)
                    elif Agent.is_call_tools_node(node) and not node.model_response.tool_calls:
                        return

    async def prepare_model_request(
        self, ctx: RunContext[None], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Builds the request from the history and the journal."""
        await self._toolset.close_last_round()
        if len(self._journal.rounds_since_pause) >= MAX_REQUESTS:
            message = f"the model was still calling tools after {MAX_REQUESTS} requests"
            raise AgentFailed(FailureKind.TOO_MANY_STEPS, message)
        await self._attempt.tokens.check()
        request, parameters = self._attempt.request, request_context.model_request_parameters
        tools = [] if self._reduction.without_tools else parameters.function_tools
        built = messages.build(
            request,
            self._attempt.earlier_files,
            self._journal,
            self._reduction,
            self._now,
            tools=bool(tools),
            is_own=self._is_own,
        )
        failed = [server.spec.name for server in self._servers if not server.is_open]
        instructions = system_prompt.instructions(
            self._spec.instructions,
            request,
            self._reduction,
            failed,
            toolbox.server_instructions(self._tools) if tools else {},
        )
        self._sent = built.contents
        self._sent_length = len(instructions) + len(request.text) + self._sent.reducible_length
        parts = [InstructionPart(content=instructions)]
        parameters = replace(parameters, function_tools=tools, instruction_parts=parts)
        completer = self._completer
        size.require_fit(completer.candidate.spec, built.messages, parameters)
        can_reason = all(map(self._is_own, self._journal.rounds))
        completer.silence.restart()
        return replace(
            request_context,
            messages=built.messages,
            model_settings=merge_model_settings(
                request_context.model_settings,
                completer.request_settings(completer.settings, can_reason=can_reason),
            ),
            model_request_parameters=parameters,
        )

    def _is_own(self, of: Round) -> bool:
        """Says whether the model that is now asked has written the round, on the same server."""
        author = self._completer.candidate.label, self._completer.model.base_url
        return (of.model, of.response.provider_url) == author

    async def after_model_request(
        self,
        ctx: RunContext[None],
        *,
        request_context: ModelRequestContext,
        response: ModelResponse,
    ) -> ModelResponse:
        """Commits a response to the journal, or fails the attempt if it cannot be used."""
        self._completer.silence.stop()
        model = self._completer.candidate
        tokens = completion.tokens_of(response, self._sent_length)
        await self._attempt.tokens.spend(tokens)
        failure = errors.of_ending(response, model.spec.settings.max_tokens)
        text = "" if failure else await self._finished_text()
        if failure := failure or self._failure_in(response, text):
            await self._journal.add_failed_response(model.label, tokens)
            raise failure
        model.state.outage = None
        stored = await self._journal.add_response(model.label, response, text, tokens)
        self._text = self._new_text()
        return stored.response

    async def _finished_text(self) -> str:
        """Returns a response's text. A stop sequence can end it in the middle of its reasoning."""
        if self._completer.settings.stop:
            await self._learn_reasoning_style()
            if self._text.may_be_reasoning:
                return ""
        return self._text.finish()

    def _failure_in(self, response: ModelResponse, text: str) -> AgentFailed | None:
        if self._text.is_full:
            return too_much_text()
        if len(response.tool_calls) > MAX_CALLS:
            message = f"the model made over {MAX_CALLS} tool calls at once"
            return AgentFailed(FailureKind.TOO_MANY_STEPS, message)
        has_answer = text.strip() or self._text_so_far() or tool_files.attached_names(self._journal)
        if not (has_answer or response.tool_calls):
            return AgentFailed(FailureKind.EMPTY_ANSWER, "the model wrote no answer")
        return None

    def _text_so_far(self) -> str:
        return reply_from([each.response.text or "" for each in self._journal.rounds_since_pause])

    def _new_text(self) -> ResponseText:
        attempt = self._attempt
        return ResponseText(
            self._style, attempt.on_text, earlier=self._text_so_far(), question=attempt.request.text
        )

    def _unseen(self) -> tuple[MissingFile, ...]:
        """Returns the files that the person has pointed at, and that the model was not shown."""
        files = (*self._attempt.request.attachments, *self._attempt.earlier_files.quoted)
        return tuple(
            MissingFile.of(file.name, file.content_type, error=why)
            for file in files
            if not is_voice_note(file)
            and (why := attachments.why_unseen(file, self._reduction.without_files))
        )

    def _fault(self) -> Fault | None:
        """Returns what the Agent's status should say about the tools that this turn has lacked."""
        if self._reduction.without_tools:
            return Fault(
                reason=TOOLS_UNSUPPORTED,
                message="the model's server rejects requests that offer tools, so turns are"
                " answered without them; choose a model that supports tools and has room for them,"
                " offer it fewer tools, or turn on tool calling in its server. Some models take"
                " tools only with settings.reasoningEffort: none",
            )
        return None
