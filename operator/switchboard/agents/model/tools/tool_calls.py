"""Runs a model's tool calls through the journal, so that each call runs at most once."""

import logging
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.exceptions import ApprovalRequired
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from switchboard.agents.failures import AgentFailed
from switchboard.agents.model.journal import NOT_APPROVED, ModelJournal, files_payload
from switchboard.agents.model.tools import tool_files
from switchboard.agents.model.tools.toolbox import ModelTool, ModelTools
from switchboard.agents.protocol import ToolRefused, TurnAttempt
from switchboard.domain.access.tools import ATTACH_TO_REPLY, permits
from switchboard.domain.conversation.journal import Step, StepState, idempotency_key
from switchboard.domain.prompts.prompts import MAX_PROMPT_LENGTH, MAX_PROMPTS, Prompt
from switchboard.domain.prompts.tool_approvals import ArgumentsTooLong, tool_approval
from switchboard_adapter.contract.logs import trace

logger = logging.getLogger(__name__)

MAX_CALLS = 64

_ARGUMENTS = SchemaValidator(core_schema.dict_schema())
_UNKNOWN = (
    "The call was started, but its outcome is unknown ({cause}). It may have taken effect, so check"
    " before you repeat it, or tell the sender."
)


class JournaledTools(AbstractToolset[None]):
    """Gives pydantic-ai's loop the turn's tools.

    A call is committed as started before it runs. When a turn resumes, the loop makes the calls of
    the last response again, and the journal decides which of them are still to run.
    """

    def __init__(
        self, agent: str, tools: ModelTools, journal: ModelJournal, attempt: TurnAttempt
    ) -> None:
        self._agent = agent
        self._usual_tools = tools
        self._journal = journal
        self._attempt = attempt

        self.prompts: dict[str, Prompt] = {}
        """The approvals that the last response needs, by the id of their tool call."""

        self.is_superseded = False
        """Whether newer messages have joined the turn, so that this attempt must do no more."""

    async def check_for_follow_ups(self) -> bool:
        """Lets the sender's newer messages join the turn, and returns `is_superseded`."""
        self.is_superseded = self.is_superseded or await self._attempt.merge_follow_ups()
        return self.is_superseded

    @property
    def _tools(self) -> ModelTools:
        """The turn's tools. The tool that attaches a file joins them once there is a file."""
        request, name = self._attempt.request, ATTACH_TO_REPLY
        if request.session and permits(request.tools, name) and tool_files.has_files(self._journal):
            return self._usual_tools | {name: tool_files.attach_tool(self._journal)}
        return self._usual_tools

    @property
    def id(self) -> None:
        return None

    async def get_tools(self, ctx: RunContext[None]) -> dict[str, ToolsetTool[None]]:
        return {
            name: ToolsetTool(
                toolset=self,
                tool_def=tool.definition,
                max_retries=ctx.max_retries,
                args_validator=_ARGUMENTS,
            )
            for name, tool in self._tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[None], tool: ToolsetTool[None]
    ) -> None:
        """Brings a call to its result in the journal, from which the next request is built."""
        calls = self._journal.rounds[-1].response.tool_calls
        call = next(each for each in calls if each.tool_call_id == ctx.tool_call_id)
        step = self._journal.step_of(call)
        if step and step.state is not StepState.AWAITING_APPROVAL:
            return
        try:
            if step and self._journal.was_asked(step):
                await self._run_if_approved(self._tools[name], call, tool_args, step)
            elif await self.check_for_follow_ups():
                return
            elif self._tools[name].needs_approval:
                await self._ask_for_approval(self._tools[name], call, tool_args)
            else:
                await self._run(self._tools[name], call, tool_args)
        except ToolRefused as refusal:
            await self._refuse(call, str(refusal))

    async def close_last_round(self) -> None:
        """Gives a result to each call of the last response that the loop could not bring to one."""
        for call in self._journal.rounds[-1].response.tool_calls if self._journal.rounds else ():
            step = self._journal.step_of(call)
            if step is None or step.state is StepState.AWAITING_APPROVAL:
                await self._refuse(call, self._why_not_run(call))
            elif step.state is StepState.STARTED:
                result = _UNKNOWN.format(cause="the turn was interrupted")
                await self._journal.update_call(call, StepState.UNKNOWN, result)

    async def _refuse(self, call: ToolCallPart, why: str) -> None:
        tool = self._tools.get(call.tool_name)
        name = tool.shown_name if tool else None
        await self._journal.update_call(call, StepState.REFUSED, why, name=name)

    def _why_not_run(self, call: ToolCallPart) -> str:
        if self._journal.rounds[-1].follow_ups:
            return "The sender wrote again first, so the call did not run."
        if call.tool_name in self._tools:
            return "The arguments must be a JSON object."
        return "No tool of that name is available in this turn, so the call did not run."

    async def _ask_for_approval(
        self, tool: ModelTool, call: ToolCallPart, arguments: dict[str, Any]
    ) -> None:
        if len(self.prompts) >= MAX_PROMPTS:
            raise ToolRefused(f"At most {MAX_PROMPTS} calls can wait for approval at once.")
        prompt_id = f"{self._journal.prompt_prefix}{len(self.prompts)}"
        try:
            prompt = tool_approval(prompt_id, tool.shown_name, arguments, self._attempt.notices)
        except ArgumentsTooLong:
            raise ToolRefused(
                "This call needs approval, and its arguments are too long to show."
                f" Keep them well under {MAX_PROMPT_LENGTH} characters."
            ) from None
        self.prompts[call.tool_call_id] = prompt
        await self._journal.update_call(
            call,
            StepState.AWAITING_APPROVAL,
            name=tool.shown_name,
            prompt_id=prompt_id,
            payload=self._origin(tool),
        )
        raise ApprovalRequired

    async def _run_if_approved(
        self, tool: ModelTool, call: ToolCallPart, arguments: dict[str, Any], step: Step
    ) -> None:
        answers = self._attempt.request.answers
        if not any(answer.id == step.prompt_id and answer.value is True for answer in answers):
            await self._journal.update_call(call, StepState.DENIED, NOT_APPROVED)
        elif tool.shown_name == step.name and self._origin(tool).startswith(step.payload or ""):
            await self._run(tool, call, arguments)
        else:
            raise ToolRefused("The tool that was approved is gone, so the call did not run.")

    async def _run(self, tool: ModelTool, call: ToolCallPart, arguments: dict[str, Any]) -> None:
        await self._attempt.authorize_tool(tool.own_name)
        repeats = self._journal.times_succeeded(tool.shown_name, call)
        key = idempotency_key(self._attempt.request.id, tool.shown_name, arguments, repeats)
        await self._journal.update_call(call, StepState.STARTED, name=tool.shown_name)
        try:
            result = await tool.run(arguments, key)
        except ToolRefused:
            raise
        except Exception as error:
            is_known = isinstance(error, AgentFailed)
            logger.warning("tool %s: %s", tool.shown_name, error if is_known else trace(error))
            cause = error if is_known else "Switchboard had an error"
            await self._journal.update_call(call, StepState.UNKNOWN, _UNKNOWN.format(cause=cause))
        else:
            result = tool_files.admitted(result, self._journal)
            state = StepState.FAILED if result.is_error else StepState.SUCCEEDED
            payload = files_payload(result.files)
            await self._journal.update_call(call, state, result.text, payload=payload)

    def _origin(self, tool: ModelTool) -> str:
        """Says whose tool this is, so that an approval never passes to another of the same name."""
        return f"{self._agent}/{tool.server.spec.name if tool.server else ''}/"
