"""Sends a test turn through the dispatcher to a temporary copy of an Agent.

The copy has a name of its own and never retries. Settings that do not work therefore fail at once,
never reach an Agent that people are using, and leave nothing in that Agent's history.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from switchboard.cli import output
from switchboard.cli.add import manifests
from switchboard.cli.add.agent import causes
from switchboard.cli.add.agent.draft import AgentDraft, secret_of
from switchboard.cli.add.targets import ManifestTarget
from switchboard.cli.client.api import ApiClient, path
from switchboard.cli.errors import CommandFailed, ExitCode, RequestRefused
from switchboard.cli.follow import polls
from switchboard.cli.output import Json
from switchboard.domain.channel.edits import Patch, merged
from switchboard.domain.channel.readiness import TOOLS_UNSUPPORTED
from switchboard.domain.conversation.failures import FailureKind
from switchboard.resources.agent import AgentSpec
from switchboard.resources.endpoint import TOKEN_KEY
from switchboard.standalone.files.manifests import TEST_COPY_OF

TEXT = "This is a connection test. Reply with one short sentence, and use no tools."

SPACE = "agent-tests"
"""An agent keeps its memory by space, so it does not take the test for something that was said."""

_POLL_SECONDS = 0.2
_PICK_UP_SECONDS = 60
"""How long the dispatcher may take to check the copy, or to start its turn."""

_STATUS_SECONDS = 2
_SHOWN_REPLY_LENGTH = 200

_SHOWS_THE_RIGHT_PATH = (
    FailureKind.KEY_REJECTED,
    FailureKind.QUOTA_EXHAUSTED,
    FailureKind.RATE_LIMITED,
)


class SmokeTestFailed(CommandFailed):
    """The Agent did not answer. `kind` is None if its turn did not start, or did not end."""

    def __init__(self, cause: str, kind: FailureKind | None = None) -> None:
        super().__init__(
            f"the test turn failed: {cause}\n"
            "Nothing was changed. Correct this, and repeat the command.",
            ExitCode.NO,
        )
        self.kind = kind


def first_that_answers(
    draft: AgentDraft, destination: ManifestTarget, api: ApiClient, timeout: float | None
) -> AgentDraft:
    """Returns the draft with the URL at which its server answers, or fails with the cause."""
    output.note(f"Sending a test turn to {draft.server} ...")
    for copy in destination.test_copies(draft.name):
        _clear_leftover(copy, destination, api)
    not_found = None
    for each in draft.alternatives():
        try:
            _test(each, destination, api, timeout)
        except SmokeTestFailed as failure:
            # A wrong path and an unknown model both give 404, so only then is another path tried.
            if not_found and failure.kind not in _SHOWS_THE_RIGHT_PATH:
                break
            if failure.kind is not FailureKind.MODEL_NOT_FOUND:
                raise
            not_found = failure
        except RequestRefused as refusal:
            raise CommandFailed(f"{refusal}\nTo skip the test turn, add --no-test.") from None
        else:
            return each
    assert not_found is not None
    raise not_found


def _test(
    draft: AgentDraft, destination: ManifestTarget, api: ApiClient, timeout: float | None
) -> None:
    if timeout is None:
        timeout = AgentSpec.model_validate(draft.spec).timeout_seconds + _PICK_UP_SECONDS
    with _temporary_copy(draft, destination) as copy:
        if fault := _fault_of(api, copy):
            raise SmokeTestFailed(causes.of_fault(fault, on_cluster=destination.is_cluster))
        try:
            record = _settled(api, _start_turn(api, copy), timeout, draft)
            reply = _reply_in(api, record["conversation"])
        finally:
            _close_conversations(api, copy)
        finding = None if record["failure"] else _finding_about_tools(api, copy, draft)
    if record["failure"]:
        cause = causes.of_failure(record, draft, on_cluster=destination.is_cluster)
        raise SmokeTestFailed(cause, FailureKind(record["failure"]["kind"]))
    if record["outcome"] == "Cancelled":
        raise SmokeTestFailed("someone cancelled it.")
    if finding and finding["reason"] != TOOLS_UNSUPPORTED:
        raise SmokeTestFailed(causes.of_fault(finding, on_cluster=destination.is_cluster))
    output.note(reply)
    output.warn(finding["message"] if finding else None)


@contextmanager
def _temporary_copy(draft: AgentDraft, destination: ManifestTarget) -> Iterator[str]:
    """Yields the name of a copy of the Agent. The copy of a new key has the same name."""
    name = f"{draft.name}-test-{secrets.token_hex(4)}"
    spec = (draft.with_secret(name) if draft.key else draft).spec
    written = [manifests.secret(name, {TOKEN_KEY: draft.key})] if draft.key else []
    written.append(manifests.agent(name, merged(spec, _changes_in_copy(draft))))
    try:
        for each in written:
            destination.check_deletion(each["kind"], name)
    except CommandFailed as failure:
        raise CommandFailed(
            f"{failure}\nThe test turn uses a temporary copy, which you must be allowed to delete."
            " To skip the test turn, add --no-test."
        ) from None
    with ExitStack() as cleanup:
        # The Agent goes last, because a later command finds what is left by the Agent's label.
        for each in reversed(written):
            cleanup.callback(destination.delete, each["kind"], name)
        for each in written:
            destination.write(manifests.labelled(each, TEST_COPY_OF, draft.name), exists=False)
        yield name


def _changes_in_copy(draft: AgentDraft) -> Patch:
    """Returns a merge patch. A fallback is removed because it would hide the model's failure."""
    return {
        "retrySeconds": 0,
        "retentionDays": 1,
        "serviceAccountName": None,
        draft.server.protocol: {"fallbacks": None},
    }


def _clear_leftover(copy: Json, destination: ManifestTarget, api: ApiClient) -> None:
    """Does the cleanup of an earlier command that was killed during its test turn."""
    name = copy["metadata"]["name"]
    _close_conversations(api, name)
    if secret_of(copy["spec"]) == name:
        destination.delete("Secret", name)
    destination.delete("Agent", name)


def _fault_of(api: ApiClient, agent: str) -> Json | None:
    """Waits until the dispatcher has checked the Agent, and returns the fault that it has found."""
    awaited = f"the dispatcher to check the Agent; see: {api.hint('status')}"
    for _ in polls(_PICK_UP_SECONDS, awaited, every=_POLL_SECONDS):
        if any(it["name"] == agent and it["ready"] is not None for it in api.items("/agents")):
            break
    return _shown_fault(api, agent)


def _finding_about_tools(api: ApiClient, agent: str, draft: AgentDraft) -> Json | None:
    """Returns the fault that an answered turn has found, such as an MCP server that failed.

    The status gets it a moment after the turn, and nothing says that no fault is coming.
    """
    has_mcp_servers = draft.spec.get("model", {}).get("mcpServers")
    deadline = time.monotonic() + (_STATUS_SECONDS if has_mcp_servers else 0)
    while not (fault := _shown_fault(api, agent)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return fault


def _shown_fault(api: ApiClient, agent: str) -> Json | None:
    faults = api.items("/faults")
    return next((it for it in faults if (it["kind"], it["name"]) == ("Agent", agent)), None)


def _start_turn(api: ApiClient, agent: str) -> int:
    """Starts a turn that belongs to no chat, and returns its id."""
    key = {"idempotencyKey": secrets.token_hex(16)}
    body = {"text": TEXT, "space": SPACE}
    for _ in polls(_PICK_UP_SECONDS, "the dispatcher to see the Agent", every=_POLL_SECONDS):
        try:
            started = api.request("POST", path("agents", agent, "turns"), body, key)
            break
        except RequestRefused as refusal:  # Another replica may have checked the Agent.
            if refusal.reason != "NotFound":
                raise
    return int(started["id"])


def _close_conversations(api: ApiClient, agent: str) -> None:
    """Ends whatever still runs or waits for an answer, and leaves nothing unread or replayable."""
    with suppress(RequestRefused):  # A caller may start turns without the right to archive.
        for each in list(api.items("/conversations", {"agent": agent, "space": SPACE})):
            route = path("conversations", each["id"])
            api.request("POST", f"{route}/archive")
            api.request("POST", f"{route}/read", {})


def _settled(api: ApiClient, turn: int, timeout: float, draft: AgentDraft) -> Json:
    """Returns the turn's record once the agent has answered, asked a question or failed."""
    try:
        for _ in polls(timeout, "the test turn", every=_POLL_SECONDS):
            record = api.get(path("turns", turn))
            if record["failure"] or record["state"] in ("Ended", "Paused"):
                break
    except CommandFailed as failure:
        if failure.code is not ExitCode.NO:
            raise
        raise SmokeTestFailed(causes.of_silence(draft, timeout)) from None
    return record


def _reply_in(api: ApiClient, conversation: str) -> str:
    messages = api.get(path("conversations", conversation, "messages"))["items"]
    text = output.one_line(next((it["text"] for it in messages if it["dir"] == "out"), ""))
    if len(text) > _SHOWN_REPLY_LENGTH:
        text = f"{text[:_SHOWN_REPLY_LENGTH]}…"
    return f"It answered: {text}" if text else "It took the turn, and wrote no text."
