"""Uses LangGraph Server's own API to make up for faults of its A2A endpoint.

A thread is an A2A context. If the server does not offer its threads, the endpoint's word stands.
"""

from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from a2a.types import StreamResponse, Task, TaskArtifactUpdateEvent, TaskState

from switchboard.agents.a2a.dialects import langgraph
from switchboard.agents.a2a.errors import Call
from switchboard.agents.a2a.http_client import HttpClient
from switchboard.agents.failures import AgentFailed, unavailable

_ENDS_OF_A_RUN = (TaskState.TASK_STATE_COMPLETED, TaskState.TASK_STATE_INPUT_REQUIRED)


class Threads:
    """The threads of the server that has the A2A endpoint at `url`."""

    def __init__(self, http: HttpClient, url: str) -> None:
        self._http = http
        self._server = url.rpartition("/a2a/")[0]

    async def corrected_events(self, event: StreamResponse) -> list[StreamResponse]:
        """Returns what the server should have streamed in place of this event.

        Of several interrupts, it streams only the last. And if a node that runs beside an
        interrupted one ends later, it reports the task as completed.
        """
        langgraph.mark_text_so_far(event)
        update = event.status_update
        if update.status.state in _ENDS_OF_A_RUN and (
            artifact := langgraph.interrupts_of(await self._state("GET", update.context_id))
        ):
            update.status.state = TaskState.TASK_STATE_INPUT_REQUIRED
            interrupts = TaskArtifactUpdateEvent(task_id=update.task_id, artifact=artifact)
            return [StreamResponse(artifact_update=interrupts), event]
        return [event]

    async def correct_task(self, task: Task) -> None:
        """Gives a polled task its reply or its interrupts, which only its stream has carried."""
        langgraph.take_reply_from_history(task)
        if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED and (
            artifact := langgraph.interrupts_of(await self._state("GET", task.context_id))
        ):
            task.artifacts.append(artifact)

    async def close_tool_calls(self, thread: str) -> None:
        """Gives a result to each tool call that an abandoned task has left in the thread.

        A model refuses a history in which a call has no result, so every later turn would fail.
        """
        if update := langgraph.closing_update(await self._state("GET", thread)):
            await self._state("POST", thread, update)

    async def _state(self, method: str, thread: str, body: object = None) -> Any:
        url = f"{self._server}/threads/{quote(thread, safe='')}/state"
        try:
            with self._http.calling(Call.THREAD):
                response = await self._http.httpx.request(method, url, json=body)
                return response.raise_for_status().json()
        except AgentFailed as failure:
            if failure.status == HTTPStatus.CONFLICT:
                raise unavailable("it is still running an earlier task") from None
            if failure.transient:
                raise
            return None
