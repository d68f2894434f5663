"""Decides which watches may see a signal, by the current resources and pairings."""

from collections.abc import Iterable, Mapping, Sequence

from switchboard.dispatcher.access.checks import AccessChecker
from switchboard.domain.access.authorizer import AccessFacts, Authorizer, Refusal
from switchboard.domain.watches import watches
from switchboard.domain.watches.watches import Signal, Watch, WatchScope
from switchboard.kube.resource_catalog import Catalog
from switchboard.resources.resource import Key
from switchboard.store.access import access
from switchboard.store.access.access import AccessSubject
from switchboard.store.database import Db


def scope_is_valid(catalog: Catalog, scope: WatchScope) -> bool:
    """Says whether the Agent and the Channel that a watch belongs to are still in place."""
    agent = catalog.agents.get(Key(scope.namespace, scope.agent))
    channel = catalog.channels.get(Key(scope.namespace, scope.channel)) if scope.channel else None
    return scope.is_valid(agent, channel)


class WatchFilter:
    """Applies one namespace's access rules at one moment. Do not keep it across a wait."""

    def __init__(
        self,
        catalog: Catalog,
        access_checker: AccessChecker,
        namespace: str,
        facts: Mapping[str, AccessFacts],
    ) -> None:
        self._catalog = catalog
        self._access_checker = access_checker
        self._namespace = namespace
        self._facts = facts

    @classmethod
    async def load(
        cls,
        catalog: Catalog,
        access_checker: AccessChecker,
        db: Db,
        listening: Sequence[Watch],
        signals: Iterable[Signal],
    ) -> "WatchFilter":
        """Reads the access facts needed to check these signals against one or more watches."""
        namespace = listening[0].scope.namespace
        names = {watch.scope.channel for watch in listening if watch.scope.channel}
        names |= {signal.channel for signal in signals}
        return cls(
            catalog, access_checker, namespace, await access.facts_by_name(db, namespace, names)
        )

    def includes(self, watch: Watch, signal: Signal) -> bool:
        """Says whether the watch may see the signal, and its opener still has access."""
        authorizer = self._authorizer(signal)
        return (
            authorizer is not None
            and scope_is_valid(self._catalog, watch.scope)
            and watches.may_match(watch, signal, authorizer)
            and self._refusal_of_opener(watch) is None
        )

    def awaits_groups(self, watch: Watch, signal: Signal) -> bool:
        """Says whether the watch has to wait for the groups of its opener, or of the sender."""
        authorizer = self._authorizer(signal)
        if not (
            authorizer
            and scope_is_valid(self._catalog, watch.scope)
            and watches.passes_filters(watch, signal, authorizer)
        ):
            return False
        for_watcher = authorizer.check_signal(signal.sender, watch.scope.agent)
        for_tagger = authorizer.check_signal(signal.sender)
        needed = {for_watcher, self._refusal_of_opener(watch)}
        if needed - {None, Refusal.AWAITING_GROUP}:
            return False
        if Refusal.AWAITING_GROUP in (for_watcher, for_tagger):
            self._access_checker.lookups.request(authorizer.channel.key, [signal.sender])
        return Refusal.AWAITING_GROUP in (*needed, for_tagger)

    def may_include(self, watch: Watch, signal: Signal) -> bool:
        """Says whether a tag turn is to be queued. That turn checks again, and waits if it must."""
        return self.includes(watch, signal) or self.awaits_groups(watch, signal)

    def has_tagger(self, signal: Signal) -> bool:
        """Says whether the Agent of the signal's route may read the message to tag it."""
        authorizer = self._authorizer(signal)
        channel = authorizer and authorizer.channel.through(signal.route)
        agent = channel and self._catalog.agents.get(channel.agent_key)
        return bool(authorizer and agent and watches.may_tag(agent, signal, authorizer))

    def _authorizer(self, signal: Signal) -> Authorizer | None:
        key = Key(self._namespace, signal.channel)
        return self._catalog.authorizer(key, self._facts[signal.channel])

    def _refusal_of_opener(self, watch: Watch) -> Refusal | None:
        if (name := watch.scope.channel) is None:
            return None
        opener = AccessSubject(Key(self._namespace, name), self._facts[name], watch.requester)
        return self._access_checker.refusal_for(opener, Authorizer.check_watch)
