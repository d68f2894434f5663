from itertools import count
from types import SimpleNamespace

from switchboard.dispatcher.tuning import DispatcherLimits
from switchboard.dispatcher.turns.fair_queue import (
    SPARE,
    FairQueue,
)
from switchboard.domain.conversation.turns import AgentBinding, TurnQueue
from tests.support import resources

_ids = count()


def turn(channel, agent, *, guest=False):
    queue, binding = TurnQueue(channel, guest), AgentBinding(agent, None)
    return SimpleNamespace(id=next(_ids), channel_id=channel, queue=queue, binding=binding)


def fill(fair_queue, channel, agent):
    """Gives how many turns were taken."""
    return next(taken for taken in count() if not fair_queue.add(turn(channel, agent)))


def test_an_agent_and_a_namespace_get_their_share_and_no_more():
    fair_queue = FairQueue(lambda turn: turn.binding, DispatcherLimits())
    first, second, third = (resources.agent(name) for name in "abc")
    assert fill(fair_queue, 1, first) == DispatcherLimits.held_turns_per_agent
    assert fill(fair_queue, 2, first) == 1
    assert (
        fill(fair_queue, 3, second)
        == DispatcherLimits.held_turns_per_namespace - DispatcherLimits.held_turns_per_agent - 1
    )
    assert fill(fair_queue, 4, third) == 0
    assert (
        fill(fair_queue, 5, resources.agent(namespace="other"))
        == DispatcherLimits.held_turns_per_agent
    )
    for held in list(fair_queue.held.values())[:SPARE]:
        assert TurnQueue(4, False) in fair_queue.blocked_queues()
        fair_queue.remove(held)
    assert TurnQueue(4, False) not in fair_queue.blocked_queues()


def test_channels_take_turns_even_at_an_agent_with_one_slot():
    fair_queue, agent = (
        FairQueue(lambda turn: turn.binding, DispatcherLimits()),
        resources.agent(echo={}, maxConcurrentTurns=1),
    )
    for channel in (1, 1, 1, 2, 2, 3):
        fair_queue.add(turn(channel, agent))
    order = []
    while fair_queue.held:
        [(started, _)] = fair_queue.start()
        order.append(started.channel_id)
        fair_queue.remove(started, running=True)
    assert order == [1, 2, 3, 1, 2, 1]
    assert not fair_queue.blocked_queues()


def test_the_owner_passes_the_guests_of_that_channel_but_not_another_channel():
    fair_queue, agent = (
        FairQueue(lambda turn: turn.binding, DispatcherLimits()),
        resources.agent(echo={}, maxConcurrentTurns=1),
    )
    for channel in (2, 1, 1):
        fair_queue.add(turn(channel, agent, guest=True))
    assert TurnQueue(1, False) not in fair_queue.blocked_queues()
    fair_queue.add(turn(1, agent))
    order = []
    while fair_queue.held:
        [(started, _)] = fair_queue.start()
        order.append(started.queue)
        fair_queue.remove(started, running=True)
    assert order == [TurnQueue(*it) for it in ((2, True), (1, False), (1, True), (1, True))]
