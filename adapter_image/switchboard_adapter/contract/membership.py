"""Defines what a platform attests about the groups that a person is a member of.

A group is a set of people, such as a workspace or a role, and is written `platform:kind/id`.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AwareDatetime, Field

from switchboard_adapter.contract.model import Id, Model

MAX_GROUPS = 100
"""The most groups that are looked up for one Channel."""

GroupNames = Annotated[tuple[Id, ...], Field(max_length=MAX_GROUPS, fail_fast=True)]


@dataclass(frozen=True, kw_only=True)
class GroupKind:
    """Describes one kind of group that a provider can look up."""

    name: str
    """The part between the colon and the slash."""

    id_pattern: str

    example: str
    """An id of the right form, for a message that corrects a wrong one."""


class Membership(Model):
    """The result of looking up one person."""

    address: Id
    """The first of the person's addresses."""

    groups: dict[Id, bool | None] = Field(max_length=MAX_GROUPS)
    """Whether the person is in each group. None means that the group cannot be looked up, for a
    cause that waiting will not cure."""

    checked_at: AwareDatetime
    """When the platform was asked."""


def kind_and_id(group: str) -> tuple[str, str]:
    """Splits a group's name. For `slack:team/T012` it returns `team` and `T012`."""
    kind, _, identity = group.partition(":")[2].partition("/")
    return kind, identity
