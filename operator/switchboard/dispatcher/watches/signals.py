"""Records the messages that watches may see, in the transaction that stores the messages."""

from collections.abc import Sequence
from datetime import datetime

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.dispatcher.watches.watch_filter import WatchFilter
from switchboard.domain.conversation.messages import InboundMessage, StoredMessage
from switchboard.domain.watches import tags
from switchboard.domain.watches.watches import Signal
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.channel import Channel
from switchboard.store import signals, watches
from switchboard.store.database import Transaction
from switchboard.store.signals import WatchAndMessage
from switchboard_adapter.contract.messages import Message


async def record_signals(
    catalog: Catalog,
    access_checker: AccessChecker,
    tx: Transaction,
    channel: Channel,
    stored: Sequence[StoredMessage],
    now: datetime,
) -> None:
    """Stores the messages' signals, and queues a `tag` turn for each watch that may match."""
    recorded = {
        each.id: _signal(channel, each.message, source, now)
        for each in stored
        if each.message.feeds_watches and (source := each.message.source) and source.button is None
    }
    if not recorded:
        return
    namespace = channel.key.namespace
    await signals.record(tx, namespace, recorded)
    if not (listening := await watches.active(tx, namespace)):
        return
    # A chat's tag turns run in order, so those that may need no agent go first.
    listening.sort(key=lambda watch: bool(watch.spec.instructions))
    watch_filter = await WatchFilter.load(catalog, access_checker, tx, listening, recorded.values())
    pairs = [
        WatchAndMessage(watch.id, message_id)
        for message_id, signal in recorded.items()
        for watch in listening
        if watch_filter.may_include(watch, signal)
    ]
    if pairs:
        await signals.queue_tag_turns(tx, pairs)


def _signal(channel: Channel, message: InboundMessage, source: Message, now: datetime) -> Signal:
    return Signal(
        channel=channel.key.name,
        space=(channel.through(message.route) or channel).spec.space,
        route=message.route,
        chat=source.chat,
        conversation_type=source.conversation_type,
        addresses=message.person.addresses,
        is_owner=message.person.is_owner,
        bot=message.person.bot,
        unverified=message.person.unverified,
        forwarded=source.forwarded,
        contact=message.author.contact,
        received_at=now,
        built_in=tags.built_in(source.text),
    )
