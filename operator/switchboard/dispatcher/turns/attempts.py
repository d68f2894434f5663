"""Makes one attempt at a turn: gathers what the agent needs, and asks it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from switchboard.agents.client import AgentClient
from switchboard.agents.failures import AgentFailed
from switchboard.agents.http.mapping import ShapeMapping
from switchboard.agents.protocol import AgentReply, AgentRequest, MakeRoom, Tool, TurnAttempt
from switchboard.dispatcher.concurrency import Batcher, Wakeup, retry_on_db_error
from switchboard.dispatcher.metrics import DispatcherMetrics
from switchboard.dispatcher.status.agents import AgentStatusReconciler
from switchboard.dispatcher.tuning import Timings
from switchboard.dispatcher.turns.access import TurnAccess
from switchboard.dispatcher.turns.follow_ups import FollowUpMerger
from switchboard.dispatcher.turns.group_context import GroupContextReader
from switchboard.dispatcher.turns.kept_files import read_kept_files
from switchboard.dispatcher.turns.late_answers import LateAnswers
from switchboard.dispatcher.turns.progress import ProgressReporter
from switchboard.dispatcher.turns.summarizer import Summarizer, history_length
from switchboard.dispatcher.turns.token_budget import DailyTokenBudget
from switchboard.dispatcher.turns.tools import Toolbox, ToolboxFactory
from switchboard.dispatcher.turns.transcriber import Transcriber
from switchboard.dispatcher.watches.matching import WatchMatcher
from switchboard.domain.conversation.failures import FailureKind, VoiceFailure
from switchboard.domain.conversation.files import FileData, MissingFile, unseen_notice
from switchboard.domain.conversation.follow_ups import SEPARATOR, TurnMessage, message_in
from switchboard.domain.conversation.journal import Step
from switchboard.domain.conversation.messages import HistoryEntry, Kind, clipped
from switchboard.domain.conversation.takeovers import MAX_MISSED_MESSAGES, with_missed_messages
from switchboard.domain.conversation.turns import AgentBinding, Turn, TurnResult
from switchboard.domain.conversation.voice_notes import is_only_speech, is_voice_note
from switchboard.resources.agent import Agent
from switchboard.resources.channel import BUILT_IN_CHAT, Mode
from switchboard.store.conversation import files, messages, summaries
from switchboard.store.conversation.messages import HistoryQuery
from switchboard.store.database import DATABASE_ERRORS, Pool, describe
from switchboard.store.turns import journal
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Model


class TurnAttempts:
    """Asks agents for the turns of this replica. Its methods raise AgentFailed."""

    def __init__(
        self,
        agents: AgentClient,
        status: AgentStatusReconciler,
        access: TurnAccess,
        *,
        db: Pool,
        toolboxes: ToolboxFactory,
        matcher: WatchMatcher,
        group_context: GroupContextReader,
        late_answers: LateAnswers,
        turns_cancelled: Wakeup,
        metrics: DispatcherMetrics,
        timings: Timings,
    ) -> None:
        self._follow_up_gap = timedelta(seconds=timings.follow_up_gap)
        self._agents = agents
        self._status = status
        self._access = access
        self._db = db
        self._toolboxes = toolboxes
        self._matcher = matcher
        self._group_context = group_context
        self._late_answers = late_answers
        self._turns_cancelled = turns_cancelled
        self._metrics = metrics
        self._transcriber = Transcriber(agents, status, db, turns_cancelled)
        self._histories = Batcher("reading history", partial(messages.histories, db))
        self._summarizer = Summarizer(agents, db, metrics)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._histories.run())
            group.create_task(self._summarizer.run())

    async def tag(self, turn: Turn, binding: AgentBinding) -> TurnResult:
        """Checks the turn's message against a watch."""
        await self._matcher.evaluate(turn, partial(self._ask_agent, turn, binding))
        return TurnResult(turn=turn, binding=binding)

    async def reply(
        self, turn: Turn, binding: AgentBinding, progress: ProgressReporter, make_room: MakeRoom
    ) -> TurnResult | None:
        """Asks for the reply to the turn's message, and shows progress in the meantime.

        Returns None if the turn goes on in a later attempt, because newer messages have joined it
        or because its agent answers later.
        """
        if binding.channel and binding.channel.spec.mode is Mode.SIGNAL:
            return TurnResult(turn=turn, binding=binding)  # It was queued before the mode changed.
        if late := await self._late_answers.resume(turn, binding.agent):
            if late.answers_later:
                return None
            return await self._late_result(turn, binding, late, make_room)
        if await self._merger(turn, binding.agent).before_start():
            return None
        reporting = asyncio.create_task(progress.run())
        try:
            turn = await self._transcriber.with_transcripts(turn, binding.agent)
            return await self._reply(turn, binding, progress, make_room)
        finally:
            reporting.cancel()

    async def _reply(
        self, turn: Turn, binding: AgentBinding, progress: ProgressReporter, make_room: MakeRoom
    ) -> TurnResult | None:
        agent, toolbox = binding.agent, self._toolboxes.for_turn(turn, binding)
        steps = await self._steps_to_resume(turn, agent, make_room)
        request = await self._request(turn, binding, toolbox, steps)
        if agent.spec.model and is_only_speech(request.text, request.attachments):
            notice = binding.notices.cannot_listen
            return TurnResult(turn=turn, binding=binding, kind=Kind.CONTROL, text=notice)
        attempt = TurnAttempt(
            request=request,
            earlier_files=await read_kept_files(self._db, turn),
            # Other agents call these tools through the API.
            tools=list(map(_retrying, toolbox.offered())) if agent.spec.model else (),
            authorize_tool=partial(self._access.authorize_tool, turn, agent),
            state=await self._state(turn, agent),
            failures=turn.failures,
            steps=steps,
            merge_follow_ups=self._merger(turn, agent).while_running,
            record_step=partial(self._record_step, turn, progress),
            on_text=progress.on_text,
            on_status=progress.on_status,
            notices=binding.notices,
            make_room=make_room,
        )
        reply = await self._ask_agent(turn, binding, attempt)
        if reply.answers_later:
            await self._late_answers.begin_waiting(turn, agent)
        if reply.superseded or reply.answers_later:
            return None
        self._summarizer.note_turn(turn, binding, request)
        result = await self._result(turn, binding, reply, make_room)
        return replace(
            result, notice=_notice_about_files(turn, binding, request.attachments, reply)
        )

    async def _result(
        self, turn: Turn, binding: AgentBinding, reply: AgentReply, make_room: MakeRoom
    ) -> TurnResult:
        return TurnResult(
            turn=turn,
            binding=binding,
            text=reply.answer.text,
            reply_files=await self._agents.gather(binding.agent, reply.answer, make_room),
            prompts=reply.answer.prompts,
            state=reply.state,
        )

    async def _late_result(
        self, turn: Turn, binding: AgentBinding, reply: AgentReply, make_room: MakeRoom
    ) -> TurnResult:
        """Builds the result of a posted answer, which says nothing of the files left out."""
        attachments = () if turn.answers else await self._attachments(turn)
        if attachments and (http := binding.agent.spec.http):
            reply = replace(reply, unseen=ShapeMapping.of(http).unseen(attachments))
        result = await self._result(turn, binding, reply, make_room)
        return replace(result, notice=_notice_about_files(turn, binding, attachments, reply))

    async def _state(self, turn: Turn, agent: Agent) -> str | None:
        """Returns what the agent has left for this turn. A turn without a chat continues none."""
        if not (agent.spec.http and agent.spec.http.state_path and turn.session):
            return None if agent.spec.http else turn.states.get(agent.key.name)
        read = partial(journal.last_agent_state, self._db, turn, agent.key.name)
        return await retry_on_db_error("reading a journal", read)

    async def _steps(self, turn: Turn) -> list[Step]:
        read = partial(journal.read, self._db, turn.message_id)
        return await retry_on_db_error("reading a journal", read)

    def _merger(self, turn: Turn, agent: Agent) -> FollowUpMerger:
        return FollowUpMerger(self._db, turn, agent.spec, self._follow_up_gap)

    async def _steps_to_resume(self, turn: Turn, agent: Agent, make_room: MakeRoom) -> list[Step]:
        """Returns the journal. A model's journal holds its tools' files, so it waits for memory."""
        if not agent.spec.model:
            return await self._steps(turn) if agent.spec.a2a or turn.has_steps else []
        measure = partial(journal.payload_bytes, self._db, turn.message_id)
        if (size := await retry_on_db_error("reading a journal", measure)) is None:
            return []
        await make_room(size)
        return await self._steps(turn)

    async def _record_step(self, turn: Turn, progress: ProgressReporter, step: Step) -> None:
        write = partial(journal.write, self._db, turn, step)
        try:
            written = await retry_on_db_error("writing a journal", write)
        except DATABASE_ERRORS as error:
            message = f"the database refused a step: {describe(error)}"
            raise AgentFailed(FailureKind.INTERNAL, message) from None
        if not written:
            self._turns_cancelled.set()
            await asyncio.Event().wait()  # The scheduler now cancels this task.
        progress.on_step(step)

    async def _request(
        self, turn: Turn, binding: AgentBinding, toolbox: Toolbox, steps: Sequence[Step]
    ) -> AgentRequest:
        # A remote agent has had the message of a resumed turn, and now gets it as history.
        repeated = bool(turn.answers) and not binding.agent.spec.model
        said = [turn.message, *filter(None, map(message_in, steps))]
        quoting = next((each for each in said if each.quote is not None), said[0])
        summary, history = await self._history(turn, binding.agent, with_own=repeated)
        text = "" if repeated else await self._text(turn, binding.agent, said)
        return AgentRequest(
            id=turn.reference,
            space=turn.space,
            channel=turn.channel.name,
            provider=binding.channel.spec.provider if binding.channel else BUILT_IN_CHAT,
            session=turn.session,
            conversation=turn.conversation,
            conversation_type=(
                turn.requester.conversation_type if turn.requester else ConversationType.DIRECT
            ),
            chat_name=turn.circumstances.chat_name,
            time_zone=self._access.time_zone(turn, binding.agent).key,
            message_id=said[0].message_id,
            sent_at=said[0].sent_at,
            mentioned=turn.circumstances.mentioned,
            sender=turn.author,
            text=text,
            messages=tuple(said) if len(said) > 1 and not repeated else (),
            attachments=() if repeated else await self._attachments(turn),
            quote=None if repeated else quoting.quote,
            quote_author=None if repeated else quoting.quote_author,
            forwarded=any(each.forwarded for each in said) and not repeated,
            history=history,
            summary=summary,
            group_context=await self._group_context.read(turn, binding),
            answers=turn.answers,
            signal=None if repeated else turn.signal,
            schedule=turn.occurrence,
            tools=toolbox.profile,
            channels=toolbox.advertisements(),
        )

    async def _text(self, turn: Turn, agent: Agent, said: Sequence[TurnMessage]) -> str:
        """Joins the turn's messages. An agent that reads no history also learns of a takeover."""
        text = clipped(SEPARATOR.join(each.text for each in said))
        if not (turn.after_takeover and _keeps_own_history(agent)):
            return text
        history = await self._histories.submit(HistoryQuery(turn, MAX_MISSED_MESSAGES))
        return with_missed_messages(text, history)

    async def _history(
        self, turn: Turn, agent: Agent, *, with_own: bool
    ) -> tuple[str, tuple[HistoryEntry, ...]]:
        """Reads the history. A model also gets its summary, and the tool calls of earlier turns."""
        history = await self._histories.submit(
            HistoryQuery(turn, history_length(agent.spec), with_own)
        )
        if not (agent.spec.model and history):
            return "", history
        summary = ""
        if agent.spec.model.summarize:
            read_summary = partial(summaries.read, self._db, turn.conversation)
            # A turn that is replayed can be older than what the summary covers.
            found = await retry_on_db_error("reading a summary", read_summary)
            if found and found.last_position < turn.message_id:
                summary = found.text
                history = tuple(it for it in history if it.position > found.last_position)
        read = partial(journal.earlier_calls, self._db, [entry.id for entry in history])
        calls = await retry_on_db_error("reading tool calls", read)
        return summary, tuple(replace(it, tool_calls=tuple(calls.get(it.id, ()))) for it in history)

    async def _attachments(self, turn: Turn) -> tuple[FileData | MissingFile, ...]:
        if turn.attachment_bytes is None:
            return ()
        read = partial(files.of_turn, self._db, turn.id)
        return tuple(await retry_on_db_error("reading attachments", read))

    async def _ask_agent(
        self, turn: Turn, binding: AgentBinding, attempt: TurnAttempt
    ) -> AgentReply:
        agent = binding.agent
        if agent.spec.model:
            budget = DailyTokenBudget(self._db, self._metrics, turn.channel_id, binding)
            attempt = replace(attempt, tokens=budget)
        try:
            with self._metrics.agent_seconds.labels(*agent.key).time():
                reply = await self._agents.ask(agent, attempt)
        except AgentFailed as failure:
            self._status.note_failure(agent, failure)
            has_speech = any(map(is_voice_note, attempt.request.attachments))
            if has_speech and failure.kind is FailureKind.REQUEST_REJECTED and not agent.spec.model:
                failure.voice = VoiceFailure.REJECTED_BY_AGENT
            raise
        if turn.task == "reply":
            self._status.note_reply(agent, reply)
        return reply


def _keeps_own_history(agent: Agent) -> bool:
    """Says whether the agent goes by its own memory of a chat, and not by the request's history."""
    if http := agent.spec.http:
        return http.body is not None and "history" not in ShapeMapping.of(http).placeholders
    return agent.spec.a2a is not None


def _notice_about_files(
    turn: Turn,
    binding: AgentBinding,
    attachments: Sequence[FileData | MissingFile],
    reply: AgentReply,
) -> str | None:
    """Says what the agent could not see or hear. A turn that pauses says that when it ends."""
    if reply.answer.prompts or turn.is_from_machine(binding.abilities):
        return None
    unheard = binding.agent.spec.model and any(map(is_voice_note, attachments))
    lines = (
        unseen_notice(reply.unseen, binding.notices),
        unheard and binding.notices.cannot_listen,
    )
    return "\n\n".join(line for line in lines if line) or None


def _retrying(tool: Tool) -> Tool:
    """Makes a tool wait out a failure of the database, which its idempotency key makes safe."""

    async def run(arguments: Model, key: str | None) -> Model:
        return await retry_on_db_error("running a tool", partial(tool.run, arguments, key))

    return replace(tool, run=run)
