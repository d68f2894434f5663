"""Finds the people who can answer a prompt when nobody in its own chat can, and names them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from switchboard.domain.access.authorizer import Authorizer, Refusal, Requester
from switchboard.domain.access.callers import is_caller
from switchboard.domain.access.people import names_contact
from switchboard.domain.access.policy import PolicySet
from switchboard.domain.conversation.messages import direct_chat, literal
from switchboard.domain.prompts.prompts import Prompt, PromptKind, may_answer
from switchboard.resources.channel import Channel, Mode
from switchboard.resources.notices import Notices, fill
from switchboard.resources.resource import Key
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.messages import ConversationType

MAX_APPROVERS_ASKED = 10
MAX_APPROVERS_NAMED = 5

_PHONE_NUMBER = re.compile(r"\+\d+(?=\d{3})")


class Approver(NamedTuple):
    """A person who is sent a copy of a prompt."""

    authorizer: Authorizer
    """The authorizer of the Channel on which the person is asked, as it is seen through the route
    of their direct chat. That route may have another Agent, which never sees the copy."""

    address: str


def channels_to_ask_on(of_agent: Iterable[Channel], origin: Channel | None) -> list[Channel]:
    """Returns the Channels that can show a prompt to a person, the best first."""

    def usable(channel: Channel) -> bool:
        abilities = channel.declaration.abilities
        return (
            channel.active
            and channel.spec.mode is Mode.MESSAGE
            and not abilities.calls
            and not abilities.machines
        )

    def rank(channel: Channel) -> tuple[bool, ...]:
        elsewhere = origin is None or channel.key != origin.key
        other_space = origin is None or channel.spec.space != origin.spec.space
        return elsewhere, other_space, not channel.declaration.abilities.buttons

    return sorted(filter(usable, of_agent), key=rank)


def find_approvers(
    prompt: Prompt,
    approvers: Subjects | None,
    authorizers: Iterable[Authorizer],
    possible_members: Mapping[Key, Sequence[str]] | None = None,
) -> list[Approver]:
    """Returns each approver once, on the first Channel on which they may write and answer.

    Nothing says whether the owners of two Channels are the same person, so only one Channel's
    owners are asked. Of the approvers' groups, only each Channel's `possible_members` are.
    """
    found: list[Approver] = []
    seen: set[str] = set()
    owners_found = False
    for authorizer in authorizers:
        owners = () if owners_found else authorizer.owners
        others = (possible_members or {}).get(authorizer.channel.key, ())
        guests = [it for it in others if it not in authorizer.owners]
        for address in (*owners, *addresses_on_channel(authorizer, approvers), *guests):
            requester = in_direct_chat(address)
            person = authorizer.person(requester)
            names = {address, *(contact.key.name for contact in person.contacts)}
            entitled = may_answer(prompt, prompt.values[0], person, approvers, is_asker=False)
            may_write = may_get_copy(authorizer, authorizer.routed(requester))
            if entitled and seen.isdisjoint(names) and may_write:
                on_route = replace(authorizer, channel=authorizer.route_of(requester))
                found.append(Approver(on_route, address))
                seen |= names
                owners_found |= person.is_owner
    return found[:MAX_APPROVERS_ASKED]


def in_direct_chat(address: str) -> Requester:
    """Returns the person with this address, as they would write in their direct chat."""
    return Requester(
        addresses=(address,),
        chat=direct_chat(address).chat,
        conversation_type=ConversationType.DIRECT,
    )


def may_get_copy(authorizer: Authorizer, approver: Requester) -> bool:
    """Returns whether a copy is queued. While a group is unknown, it waits in the outbox."""
    return authorizer.check_turn(approver) in (None, Refusal.AWAITING_GROUP)


def note_for_asker(
    prompt: Prompt,
    approvers: Subjects | None,
    policies: PolicySet,
    asker: Requester,
    notices: Notices,
    groups: Mapping[str, bool | None] | None = None,
) -> str | None:
    """Returns the sentence to add to a prompt if the person who is asked cannot approve it."""
    person = policies.person(
        asker.addresses, is_owner=asker.as_owner, unverified=asker.unverified, groups=groups
    )
    if may_answer(prompt, prompt.values[0], person, approvers, is_asker=True):
        return None
    return who_may_answer(prompt, approvers, policies, notices)


def who_may_answer(
    prompt: Prompt, approvers: Subjects | None, policies: PolicySet, notices: Notices
) -> str:
    """Returns a sentence in Markdown that says who may answer the prompt.

    Guests read the sentence, so it shows no whole phone number.
    """
    if prompt.kind is not PromptKind.APPROVAL or (approvers is None and prompt.tool is None):
        return notices.only_asker_or_owner
    named = [*_display_names(approvers, policies, notices)] if approvers else [notices.the_owner]
    names = list(dict.fromkeys(named)) or [notices.an_approver]
    if len(names) > MAX_APPROVERS_NAMED or (approvers and approvers.groups and named):
        names[MAX_APPROVERS_NAMED:] = [notices.another_approver]
    return fill(notices.only_approvers, names=_join_with_or(names, notices))


def addresses_on_channel(authorizer: Authorizer, approvers: Subjects | None) -> list[str]:
    """Returns the addresses on the Channel's platform of the approvers who are named one by one."""
    if approvers is None:
        return []
    contacts = (it for it in authorizer.policies.contacts if names_contact(approvers, it))
    addresses = (*(approvers.addresses or ()), *(it for c in contacts for it in c.spec.addresses))
    platform = authorizer.channel.declaration.platform
    return [address for address in addresses if address.startswith(f"{platform}:")]


def _display_names(approvers: Subjects, policies: PolicySet, notices: Notices) -> Iterator[str]:
    if approvers.is_owner:
        yield notices.the_owner
    contacts = [it for it in policies.contacts if names_contact(approvers, it)]
    for address in approvers.addresses or ():
        known = policies.person((address,), is_owner=False).contacts
        contacts += known[:1]
        if not known and is_caller(address):
            yield notices.an_approver
        elif not known:
            yield literal(_PHONE_NUMBER.sub("…", address))
    for contact in contacts:
        yield literal(contact.spec.display_name or contact.key.name)


def _join_with_or(names: Sequence[str], notices: Notices) -> str:
    *others, last = names
    return fill(notices.one_or_other, others=", ".join(others), last=last) if others else last
