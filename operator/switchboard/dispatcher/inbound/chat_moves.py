"""Makes a group's rules and history follow it when its platform gives it a new id."""

import logging
from collections.abc import Sequence

from switchboard.domain.access.authorizer import AccessFacts
from switchboard.domain.access.policy import PolicySet
from switchboard.kube.cluster_protocol import Cluster, ClusterUnavailable
from switchboard.resources.channel import Channel
from switchboard.store.access import access
from switchboard.store.conversation import group_context
from switchboard.store.database import Transaction
from switchboard_adapter.contract.messages import ChatMove

logger = logging.getLogger(__name__)

MAX_MOVES = 200
"""Past this many on one Channel, only the former ids that a rule names are remembered."""


async def follow(
    tx: Transaction,
    channel: Channel,
    channel_id: int,
    policies: PolicySet,
    moves: Sequence[ChatMove],
) -> list[ChatMove]:
    """Stores the moves of known groups, and returns the moves that were new.

    The move of a group of strangers leaves no trace.
    """
    if not moves:
        return []
    facts, followed = await access.facts(tx, channel_id), []
    for move in moves:
        if facts.present_id(move.old) == move.new:
            continue
        has_history = await access.move_conversations(tx, channel_id, channel.spec.provider, move)
        has_context = await group_context.move_chat(tx, channel_id, move)
        if has_history or has_context or any(map(policies.names_chat, facts.ids_of(move.old))):
            facts = _with_room(facts, policies).after(move)
            followed.append(move)
    if followed:
        await access.save_moves(tx, channel_id, facts.moves)
    return followed


async def announce(cluster: Cluster, channel: Channel, move: ChatMove) -> None:
    """Records a Kubernetes Event that tells the administrator the group's new id."""
    news = (
        f"The group {move.old} now has the id {move.new}. Its rules and its history follow it."
        " Write the new id in AccessPolicies that name the old one"
    )
    try:
        await cluster.record_event(channel, "ChatMoved", news)
    except ClusterUnavailable as error:
        logger.warning("%s: %s. No Event was recorded: %s", channel.key, news, error)


def _with_room(facts: AccessFacts, policies: PolicySet) -> AccessFacts:
    if len(facts.moves) < MAX_MOVES:
        return facts
    named = {old: new for old, new in facts.moves.items() if policies.names_chat(old)}
    return AccessFacts(facts.paired, named, facts.memberships)
