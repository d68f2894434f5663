"""Where each Channel stands in the rollout, so that no pass has to look at the others."""

from collections import OrderedDict
from collections.abc import Callable
from itertools import islice

from switchboard.domain.rollout import Pace, Room, Stage
from switchboard.resources.resource import Key


class Ledger:
    def __init__(self, enqueue: Callable[[Key], None]) -> None:
        self._enqueue = enqueue
        self._places: set[Key] = set()
        # A plain dict is slow to find its first key once many before it have gone.
        self._keys: dict[Stage, OrderedDict[Key, None]] = {
            it: OrderedDict() for it in Stage if it is not Stage.SETTLED
        }

    @property
    def halted(self) -> bool:
        return bool(self._keys[Stage.FAILED])

    @property
    def waiting(self) -> int:
        return len(self._keys[Stage.QUEUED]) + len(self._keys[Stage.DEFERRED])

    def room(self, key: Key, pace: Pace) -> Room:
        if key in self._places:
            return Room.FREE
        if self.halted:
            return Room.HALTED
        return Room.FREE if len(self._places) < pace.max_unavailable else Room.FULL

    def reserve(self, key: Key) -> None:
        """Before anything is awaited, or two passes could take the last place."""
        self._places.add(key)
        self._keys[Stage.QUEUED].pop(key, None)

    def record(self, key: Key, stage: Stage, pace: Pace) -> Stage:
        """Queues the Channels that this lets go on, and returns the former stage."""
        was_halted = self.halted
        former = next((it for it, keys in self._keys.items() if key in keys), Stage.SETTLED)
        if stage is not former:
            for keys in self._keys.values():
                keys.pop(key, None)
            if stage is not Stage.SETTLED:
                self._keys[stage][key] = None
        if stage in (Stage.ON_TRIAL, Stage.FAILED):
            self._places.add(key)
        else:
            self._places.discard(key)
        if not self.halted:
            free = max(0, pace.max_unavailable - len(self._places))
            deferred = self._keys[Stage.DEFERRED] if was_halted else ()
            for waiting in (*islice(self._keys[Stage.QUEUED], free), *deferred):
                self._enqueue(waiting)
        return former
