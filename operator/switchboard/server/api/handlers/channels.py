"""Handles the routes that read, edit and delete Channels."""

import logging
from datetime import UTC, datetime
from typing import Self

from pydantic import ConfigDict, StrictBool, ValidationError

from switchboard.domain.channel import edits
from switchboard.domain.channel.edits import Manager, Patch
from switchboard.resources.channel import Channel, DeletionPolicy, Mode, Retry
from switchboard.resources.channel_routes import Route
from switchboard.resources.channel_status import Phase
from switchboard.resources.conditions import Condition
from switchboard.server.api.paging import DEFAULT_PAGE, Cursor, Limit, Page, page_by_name
from switchboard.server.api.problems import Problem, ProblemReason
from switchboard.server.api.route import ApiCall, InNamespace, Input, OfChannel
from switchboard.store import channels
from switchboard.store.conversation.spaces import History, histories
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.retry import RetryPolicy
from switchboard_adapter.contract.validation import explain_invalid

logger = logging.getLogger(__name__)


class ChannelView(Model):
    namespace: str
    name: str
    provider: str

    title: str
    """The platform's name."""

    takes_calls: bool
    """People speak to it, so a pairing code is said or keyed and not sent."""

    agent: str
    space: str

    routes: tuple[Route, ...]
    """The first that matches a message replaces `agent` and `space`."""

    missing_agents: tuple[str, ...]
    """The Agents that the Channel or its routes name, and that do not exist."""

    secret: str | None
    """The name of the Secret that holds its credentials."""

    mode: Mode
    enabled: bool
    created_at: datetime | None

    phase: Phase | None
    """Null until the operator has seen the Channel."""

    reason: str | None
    message: str | None

    current: bool
    """Whether the phase and conditions take the latest edit into account."""

    conditions: tuple[Condition, ...]
    """`Connected` has the state of the connection beneath Linking and Pairing."""

    account: str | None
    webhook_url: str | None

    retry: Retry
    """What the Channel sets itself. A null field is inherited."""

    inherited_retry: RetryPolicy
    """The installation's values. A null `maxRetries` means no limit."""

    deletion_policy: DeletionPolicy

    space_shared_with: tuple[str, ...]
    """The other Channels in its space. While there are any, the space outlives this Channel."""

    managed_by: Manager | None

    warning: str | None
    """Why an edit or a deletion may not last."""

    @classmethod
    def of(cls, channel: Channel, call: ApiCall) -> Self:
        spec, status = channel.spec, channel.status
        manager = call.dispatcher.cluster.manager_of(channel)
        agents = dict.fromkeys(each.agent_key for each in channel.routed)
        return cls(
            namespace=channel.key.namespace,
            name=channel.key.name,
            provider=spec.provider,
            title=channel.declaration.title,
            takes_calls=channel.declaration.abilities.calls,
            agent=spec.agent_ref.name,
            space=spec.space,
            routes=spec.routes,
            missing_agents=tuple(key.name for key in agents if not call.catalog.agents.get(key)),
            secret=spec.secret_ref.name if spec.secret_ref else None,
            mode=spec.mode,
            enabled=spec.enabled,
            created_at=channel.metadata.creation_timestamp,
            phase=status.phase,
            reason=status.reason,
            message=status.message,
            current=status.observed_generation >= channel.metadata.generation,
            conditions=status.conditions or (),
            account=status.adapter.account if status.adapter else None,
            webhook_url=status.webhook_url,
            retry=spec.retry or Retry(),
            inherited_retry=call.dispatcher.settings.retry,
            deletion_policy=spec.deletion_policy,
            space_shared_with=_sharing_space(call, channel, spec.space),
            managed_by=manager,
            warning=edits.warning(manager),
        )


class Channels(InNamespace):
    limit: Limit = DEFAULT_PAGE
    cursor: Cursor[str] = None


class RetryEdit(Retry):
    """A field that is left out stays as it is, and one that is null is inherited again."""

    model_config = ConfigDict(extra="forbid")


class ChannelEdit(Input):
    enabled: StrictBool = True
    """Left out, it stays as it is. So do the others."""

    mode: Mode = Mode.MESSAGE
    retry: RetryEdit | None = None


class Deletion(OfChannel):
    with_space: bool | None = None
    """Whether its space goes too, with all conversations. Unset follows its `deletionPolicy`."""


class Deleted(Model):
    space_deleted: bool
    """Whether any of its spaces goes too. A space that another Channel still uses does not."""


class SpaceAtStake(Model):
    name: str

    shared_with: tuple[str, ...]
    """The other Channels that use the space. While there are any, it is not deleted."""

    histories: tuple[History, ...]
    """What would be deleted with the space. Empty if it is shared."""


class DeletionPreview(Model):
    spaces: tuple[SpaceAtStake, ...]
    """The Channel's own space, and then those of its routes."""


async def list_channels(call: ApiCall, params: Channels) -> Page[ChannelView]:
    """List the Channels, by name."""
    every = call.catalog.channels.within(params.namespace)
    found = page_by_name(every, params.limit, params.cursor)
    return found.shown_as(lambda it: ChannelView.of(it, call))


async def get_channel(call: ApiCall, params: OfChannel) -> ChannelView:
    """Read one Channel."""
    return ChannelView.of(call.channel(params), call)


async def edit_channel(call: ApiCall, params: OfChannel, body: ChannelEdit) -> ChannelView:
    """Enable or disable a Channel, or change its mode or retry policy."""
    patch = {"spec": body.model_dump(mode="json", exclude_unset=True)}
    channel = call.channel(params)
    if body.retry and body.retry.model_fields_set & {"initial_backoff_ms", "max_backoff_ms"}:
        _check_first_wait(_patched(channel, patch), call.dispatcher.settings.retry)
    return ChannelView.of(await _patch(call, channel, patch), call)


async def retry_channel(call: ApiCall, params: OfChannel) -> ChannelView:
    """Have a Failed Channel start again, or a Reconnecting one try at once."""
    channel = call.channel(params)
    if not channel.spec.enabled:
        raise Problem(ProblemReason.CONFLICT, "the Channel is disabled; enable it instead")
    patch = edits.asking_for_retry(datetime.now(UTC))
    return ChannelView.of(await _patch(call, channel, patch), call)


async def preview_deletion(call: ApiCall, params: OfChannel) -> DeletionPreview:
    """Count what would go if the Channel were deleted with its spaces."""
    channel, spaces = call.channel(params), []
    for name in channel.spaces:
        others = await _keeping_space(call, channel, name)
        found = () if others else await histories(call.db, params.namespace, name)
        spaces.append(SpaceAtStake(name=name, shared_with=others, histories=tuple(found)))
    return DeletionPreview(spaces=tuple(spaces))


async def delete_channel(call: ApiCall, params: Deletion) -> Deleted:
    """Delete a Channel and its pairings.

    Going against its `deletionPolicy` also takes the right to patch it.
    """
    channel = call.channel(params)
    if patch := edits.before_deletion(channel, params.with_space):
        await call.require("patch", "channels")
        channel = await _patch(call, channel, patch)
    others = [await _keeping_space(call, channel, space) for space in channel.spaces]
    await call.dispatcher.cluster.delete_channel(channel)
    logger.info("%s: deleted for %r", channel.key, call.caller.username)
    wanted = channel.spec.deletion_policy is DeletionPolicy.DELETE_SPACE
    return Deleted(space_deleted=wanted and not all(others))


def _sharing_space(call: ApiCall, channel: Channel, space: str) -> tuple[str, ...]:
    every = call.catalog.channels.within(channel.key.namespace)
    return tuple(
        each.key.name for each in every if space in each.spaces and each.key != channel.key
    )


async def _keeping_space(call: ApiCall, channel: Channel, space: str) -> tuple[str, ...]:
    """Returns the Channels that keep a space alive, including those that may yet be restored."""
    missing = await channels.missing_from_space(call.db, channel.key, space)
    return tuple(sorted({*_sharing_space(call, channel, space), *missing}))


def _check_first_wait(channel: Channel, inherited: RetryPolicy) -> None:
    """Refuses a first wait that the inherited longest wait would cut short."""
    own = channel.spec.retry or Retry()
    if (own.initial_backoff_ms or 0) > own.over(inherited).max_backoff_ms:
        raise Problem(
            ProblemReason.INVALID,
            "retry: initialBackoffMs must not be greater than maxBackoffMs, which is inherited as"
            f" {inherited.max_backoff_ms}; set both",
        )


def _patched(channel: Channel, patch: Patch) -> Channel:
    try:
        return edits.patched(channel, patch)
    except ValidationError as error:
        raise Problem(ProblemReason.INVALID, explain_invalid(error, "the Channel")) from None


async def _patch(call: ApiCall, channel: Channel, patch: Patch) -> Channel:
    _patched(channel, patch)
    edited = await call.dispatcher.cluster.patch_channel(channel, patch)
    # The API server's audit log names the dispatcher, so this is the record of who asked.
    logger.info("%s: patched with %s for %r", channel.key, patch, call.caller.username)
    return edited
