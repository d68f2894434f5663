"""Follows edits to the files, and applies only those that are complete and valid.

After a faulty edit, the last good manifests stay in force. Unlike a refused `kubectl apply`, that
can pass unnoticed. So an edit that may have been meant to restrict access closes `anyone` until it
is corrected.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass

from switchboard.domain.channel import facts
from switchboard.resources.access_policy import AccessPolicy, Effect
from switchboard.resources.contact import Contact
from switchboard.resources.resource import Resource
from switchboard.resources.validation import MAX_FAULTS_SHOWN, InvalidManifests, ManifestFault
from switchboard.standalone.files.manifests import (
    TEST_COPY_OF,
    Identity,
    Manifests,
    load,
    load_readable,
)
from switchboard.standalone.files.sources import Contents, Sources

NOT_APPLIED = "NotApplied"

_ACCESS_KINDS = (AccessPolicy.kind, Contact.kind)
_ACCESS_WORDS = re.compile(rb"accesspolicy|contact|effect|addresses", re.IGNORECASE)


@dataclass(frozen=True)
class RefusedEdit:
    """Holds the faults of an edit that was not applied, and whether it may concern access."""

    faults: tuple[ManifestFault, ...]
    concerns_access: bool

    def by_file(self) -> dict[str, facts.Fault]:
        causes: dict[str, list[str]] = {}
        for fault in self.faults[:MAX_FAULTS_SHOWN]:
            causes.setdefault(str(fault.file), []).append(fault.within_file)
        meanwhile = "Until then, no edit is applied, and what was running goes on"
        return {
            file: facts.Fault(reason=NOT_APPLIED, message=". ".join((*each, meanwhile)))
            for file, each in causes.items()
        }


def refused_edit(
    faults: Iterable[ManifestFault], contents: Contents, running: Manifests
) -> RefusedEdit:
    """Describes an edit that has faults.

    A fault anywhere holds back the whole edit, including a correct new Deny beside the fault.
    """
    faults = tuple(faults)
    readable, _ = load_readable(contents)
    changed = _access(readable) != _access(running)
    return RefusedEdit(faults, changed or any(_may_hide_access(it, contents) for it in faults))


def _access(manifests: Manifests) -> dict[Identity, Resource]:
    return {key: each.resource for key, each in manifests.items() if key[0] in _ACCESS_KINDS}


def _may_hide_access(fault: ManifestFault, contents: Contents) -> bool:
    if fault.kind:
        return fault.kind in _ACCESS_KINDS
    data = contents.get(fault.file, b"")
    # Without its zero bytes, UTF-16 can be searched like UTF-8.
    return isinstance(data, ManifestFault) or bool(_ACCESS_WORDS.search(data.replace(b"\0", b"")))


POLL_SECONDS = 0.5

REMOVAL_SECONDS = 5
"""How long an edit that removes a resource or a Deny must stay unchanged before it applies.

Deleting a Channel drops its pairings, and a half-written file looks just like such an edit.
"""


class Edits:
    """Polls the files, and holds the last manifests that were valid."""

    def __init__(self, sources: Sources) -> None:
        """Reads the files for the first time. Raises InvalidManifests."""
        self._sources = sources
        self._last_contents = sources.read()
        self.manifests = load(self._last_contents)
        if sources.paths and not self.manifests:
            cause = "holds no resources; write a Secret, an Agent and a Channel in YAML or JSON"
            raise InvalidManifests(ManifestFault(file=path, cause=cause) for path in sources.paths)

    async def follow(self) -> AsyncIterator[Manifests | RefusedEdit]:
        """Yields the new manifests after each valid edit, and a RefusedEdit after a faulty edit."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            contents = self._sources.read()
            if contents == self._last_contents or not await self._stays_unchanged(
                contents, POLL_SECONDS
            ):
                continue
            try:
                edited = await asyncio.to_thread(self._load, contents)
            except InvalidManifests as error:
                yield await asyncio.to_thread(refused_edit, error.faults, contents, self.manifests)
            else:
                lifts_a_deny = _count_denies(edited) < _count_denies(self.manifests)
                removes = lifts_a_deny or _lasting(self.manifests) - edited.keys()
                if removes and not await self._stays_unchanged(contents, REMOVAL_SECONDS):
                    continue
                if self._sources.read() != contents:  # It would undo an edit made during the load.
                    continue
                self.manifests = edited
                yield edited
            self._last_contents = contents

    async def _stays_unchanged(self, contents: Contents, seconds: float) -> bool:
        for _ in range(round(seconds / POLL_SECONDS)):
            await asyncio.sleep(POLL_SECONDS)
            if self._sources.read() != contents:
                return False
        return True

    def _load(self, contents: Contents) -> Manifests:
        edited = load(contents)
        losing = {old.file for identity, old in self.manifests.items() if identity not in edited}
        emptied = (losing & contents.keys()) - {new.file for new in edited.values()}
        if not edited:
            emptied = emptied or set(self._sources.paths)
        if emptied:
            cause = "has become empty; to stop a Channel, set spec.enabled to false"
            raise InvalidManifests(
                ManifestFault(file=file, cause=cause) for file in sorted(emptied)
            )
        return edited


def _lasting(manifests: Manifests) -> set[Identity]:
    """Leaves out the copies for test turns, whose removal loses nothing and need not wait."""
    return {key for key, it in manifests.items() if TEST_COPY_OF not in it.resource.metadata.labels}


def _count_denies(manifests: Manifests) -> int:
    resources = (each.resource for each in manifests.values())
    policies = (each for each in resources if isinstance(each, AccessPolicy))
    return sum(rule.effect is Effect.DENY for each in policies for rule in each.spec.access_rules)
