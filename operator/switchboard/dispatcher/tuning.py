"""Defines the periods and sizes that the dispatcher works with.

Users cannot set these. A running installation has the defaults, and tests pass smaller values.
"""

from dataclasses import dataclass

from switchboard.domain.conversation.files import MAX_MESSAGE_BYTES


@dataclass(frozen=True, kw_only=True)
class Timings:
    """Says how often the dispatcher repeats each task and how long it waits, in seconds."""

    album_wait: float = 1
    """How long an album waits for its next part. No platform says how many parts there are."""

    context_wait: float = 8
    """How long a turn in a group waits for an adapter to fetch the earlier messages."""

    follow_up_wait: float = 1.5
    """How long a forward, a photo without words or a very long text waits for its continuation."""

    follow_up_gap: float = 5
    """The longest time between such a message and its continuation."""

    turn_poll: float = 0.5
    vacuum: float = 2

    agent_retries: tuple[float, ...] = (1, 2, 4, 8, 16, 30)
    """The waits between attempts to reach an agent. The last one repeats."""

    delay_notice: float = 20
    """A chat is told if its turn has to wait this long for an agent that is down."""

    late_answer_progress: float = 20
    """How long a turn shows progress after its agent has answered 202. It uses a slot meanwhile."""

    crash_retry: float = 1
    """How long a turn that may crash the dispatcher waits while another such turn runs."""

    access_retry: float = 2
    """How long a turn whose sender lacks access waits for the next check, if it is not ended."""

    membership_lifetime: float = 240
    """How long a person's groups are believed after the platform was asked. With a provider's own
    cache of 30 s and two reviews, leaving a group takes effect within five minutes."""

    membership_review: float = 10
    """How often turns and deliveries under way are reviewed, on a Channel that names groups."""

    membership_wait: float = 4
    """How long a request or a turn waits for a look-up before it goes on without the answer."""

    membership_poll: float = 0.05

    membership_retry: float = 2
    """How often a link looks for requested look-ups, and how soon an incomplete one is repeated."""

    group_check: float = 60
    """How often an adapter is asked whether its Channel's groups can be looked up."""

    remote_task_check: float = 0.5
    """How often to look for A2A tasks whose turn is over, in order to cancel them."""

    waiting_task_check: float = 5
    """How often to look for A2A tasks that wait for a message which can no longer come."""

    task_cancel_retries: tuple[float, ...] = (1, 4, 15, 60, 300, 900)
    """The pause before each further try at cancelling an A2A task."""

    task_cancel_lease: float = 30
    """How long other replicas leave an A2A task to the replica that is cancelling it."""

    first_progress: float = 1
    """How long a turn runs before the chat shows that the agent is working."""

    draft_edit: float = 1

    group_draft_edit: float = 3
    """Platforms let a bot write far less often in a group than in a direct chat."""

    preview_renewal: float = 12
    """How often an unchanged draft is sent again where it expires, which takes 30 s or more."""

    typing: float = 4
    built_in_chat_draft: float = 0.2
    speech: float = 0.1

    phone_call_keep_alive: float = 10
    """How often an adapter is told that a caller is being served, so that it does not hang up."""

    outbox_poll: float = 1

    delivery_hold: float = 1
    """How long the relay skips a conversation whose recipient lacks access."""

    revocation_retry: float = 2
    watch_expiry_check: float = 1
    watch_match_poll: float = 0.25
    ready_agent_check: float = 60
    unready_agent_check: float = 10
    schedule_check: float = 1
    ready_schedule_check: float = 60

    schedule_retry: float = 10
    """How long a schedule that cannot start its turn waits for the next check."""

    channel_id_retry: float = 10
    """How long to wait for a cache that still has a Channel which the database knows is deleted."""

    absent_agent_check: float = 5

    deleted_agent_grace: float = 30
    """How long a deleted Agent keeps its prompts, in case a GitOps tool creates it again."""

    missing_agent_grace: float = 300
    """The same for an Agent whose deletion was not seen, which may be waiting for its restore."""

    takeover_idle: float = 3600
    """A takeover ends after this long without a message from its operator."""

    takeover_wait: float = 300
    """A chat is told if no operator has come this long after its agent has asked for one."""

    takeover_request: float = 86_400
    """How long a request for an operator stays listed."""

    takeover_check: float = 5

    cleanup: float = 60
    backlog_count: float = 5
    schema_check: float = 2

    token_review: float = 3
    """How long the API server gets to check an adapter's token. An adapter waits much longer."""

    stream_poll: float = 0.2
    stream_keep_alive: float = 15

    stream_write: float = 10
    """A client that reads nothing for this long is dropped. It loses no event if it resumes."""

    hand_back: float = 2
    """How long a stopping replica tries to return its turns to the queue."""

    last_requests: float = 3
    """How long a stopping replica waits for open requests after its last turn has ended."""


@dataclass(frozen=True, kw_only=True)
class DispatcherLimits:
    """Says how much work one replica takes on at a time."""

    turns_per_claim: int = 128
    vacuum_after_turns: int = 3000
    held_turns: int = 4096
    held_turns_per_namespace: int = 3072

    held_turns_per_agent: int = 1536
    """This is more than an Agent may run at once."""

    attachment_bytes_per_agent: int = MAX_MESSAGE_BYTES
    """How much memory the attachments of one Agent's running turns may take."""

    task_cancellations: int = 32
    """How many requests to cancel an A2A task may be open at once."""

    delivery_window: int = 256
    """How many replies an adapter is given at once. Each belongs to a different conversation."""

    detached_pauses: int = 100
    """How many paused turns a machine's conversation can have without delaying later events.
    A further pause delays them, as a pause in a person's conversation does."""

    open_prompts_per_approver: int = 50
    """How many open prompts an approver's direct chat shows. Further prompts appear only in their
    own chat and in the console."""

    streams: int = 256
    """How many API requests may stay open: event streams, and waits for a watch's match."""

    streams_per_namespace: int = 64
