"""Says whether the name of a group of people is well formed, and how to correct it if not."""

import re
from collections.abc import Collection, Iterable

from switchboard.resources.channel import Channel
from switchboard_adapter.contract.membership import kind_and_id
from switchboard_adapter.contract.platforms import DECLARATIONS

_KINDS = {each.platform: each.group_kinds for each in DECLARATIONS.values() if each.platform}
_CUSTOM_GROUP = re.compile(r"[a-z][-a-z0-9]*:[a-z][-a-z0-9]*/[!-~]+")


def platform_of(name: str) -> str:
    """Returns the platform of an address or a group."""
    return name.partition(":")[0]


def is_well_formed(group: str) -> bool:
    """Returns whether the group has a form that its platform's adapter could look up."""
    if (kinds := _KINDS.get(platform_of(group))) is None:
        return bool(_CUSTOM_GROUP.fullmatch(group))
    kind, identity = kind_and_id(group)
    return any(each.name == kind and re.fullmatch(each.id_pattern, identity) for each in kinds)


def attesting_platforms(channels: Iterable[Channel]) -> set[str | None]:
    """Returns the platforms for which one of these Channels can look up groups."""
    declarations = (channel.declaration for channel in channels)
    return {each.platform for each in declarations if each.abilities.memberships}


def mistake_in(group: str, attesting: Collection[str | None]) -> str | None:
    """Returns the cure for a group that nobody can be in, or None if somebody can.

    A platform that is not built in has groups only if it is among the `attesting` platforms.
    """
    platform = platform_of(group)
    if is_well_formed(group) and (platform in _KINDS or platform in attesting):
        return None
    if kinds := _KINDS.get(platform):
        examples = " or ".join(f"{platform}:{each.name}/{each.example}" for each in kinds)
        return f"write it with an id and never a name, as in {examples}"
    if platform in attesting and platform not in _KINDS:
        return f"write it as {platform}:KIND/ID"
    able = {name for name, kinds in _KINDS.items() if kinds}
    able |= {name for name in attesting if name and name not in _KINDS}
    return f"only these platforms have groups: {', '.join(sorted(able))}"
