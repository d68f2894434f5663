"""Checks access again wherever stored work is about to act or to reveal something.

A check here only refuses. Ending the work cannot be undone, so that is left to the `Revoker`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from switchboard.dispatcher.access.membership_lookups import MembershipLookups
from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.kube.resource_catalog import Catalog
from switchboard.kube.work_queue import WorkQueue
from switchboard.store.access.access import AccessSubject

Check = Callable[[Authorizer, Requester], Refusal | None]
"""One of the authorizer's methods, such as `Authorizer.check_turn`."""


@dataclass(frozen=True, kw_only=True)
class AccessChecker:
    """Checks stored work against the current rules, and reports refusals to the `Revoker`."""

    catalog: Catalog
    changed_access: WorkQueue
    lookups: MembershipLookups

    def refusal_for(self, subject: AccessSubject, check: Check) -> Refusal | None:
        """Returns the reason why the work may not continue, or None if it may.

        If a group is unknown, it has the person looked up for the next check.
        """
        if subject.requester is None:
            return None
        authorizer = self.catalog.authorizer(subject.channel, subject.facts)
        refusal = check(authorizer, subject.requester) if authorizer else Refusal.CHANNEL_MISSING
        if refusal is Refusal.AWAITING_GROUP:
            self.lookups.request(subject.channel, [subject.requester])
        elif refusal and not refusal.undecided:
            self.changed_access.add(subject.channel)
        return refusal

    async def refusal_after_lookup(self, subject: AccessSubject, check: Check) -> Refusal | None:
        """Is `refusal_for` for a caller that will not check again: it waits for a look-up."""
        refusal = self.refusal_for(subject, check)
        if refusal is not Refusal.AWAITING_GROUP or subject.requester is None:
            return refusal
        facts = await self.lookups.facts_about(subject.channel, subject.facts, [subject.requester])
        return self.refusal_for(subject._replace(facts=facts), check)
