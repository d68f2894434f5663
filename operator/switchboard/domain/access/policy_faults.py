"""Finds names in an AccessPolicy that can match nothing, which are usually typing mistakes."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from switchboard.domain.access.groups import attesting_platforms, mistake_in
from switchboard.domain.access.people import can_match, names_contact
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import unreadable_fault
from switchboard.domain.channel.reasons import OperatorReason
from switchboard.resources.access_policy import AccessPolicy, AccessRule, Effect
from switchboard.resources.agent import Agent
from switchboard.resources.channel import Channel
from switchboard.resources.contact import Contact
from switchboard_adapter.contract.platforms import DECLARATIONS

MAX_FAULTS_SHOWN = 3
INVALID_ADDRESS = "InvalidAddress"
INVALID_GROUP = "InvalidGroup"
CONTACT_UNREADABLE = "ContactUnreadable"

_BUILT_IN = [each for each in DECLARATIONS.values() if each.platform]
_ADDRESS_HELP = {each.platform: each.address_help for each in _BUILT_IN if each.platform}

_CLOSES_SCOPE = "Until then, `anyone` and `groups` admit nobody in this rule's scope"
_CLOSES_CHANNEL = "Until then, nobody in this rule's scope is admitted there"
_CLOSES_TO_NAMED = "Until then, `anyone` and `groups` do not admit the senders that this rule names"
_CLOSES_NAMESPACE = "Until then, `anyone` and `groups` admit nobody in this namespace"


class _Flaw(NamedTuple):
    """One problem in a rule."""

    reason: str
    message: str

    deny_consequence: str = ""
    """What the authorizer does about the problem if the rule is a Deny."""


def policy_fault(
    policy: AccessPolicy,
    *,
    channels: Sequence[Channel],
    agents: Sequence[Agent],
    contacts: Sequence[Contact],
) -> Fault | None:
    """Returns one fault that describes the policy's problems, or None if it has none.

    The arguments are the resources of the policy's namespace. The fault's reason is that of the
    first problem.
    """
    if unreadable := unreadable_fault(policy):
        return unreadable
    rules = policy.spec.access_rules
    by_rule = rule_faults(policy, channels=channels, agents=agents, contacts=contacts)
    # A Deny's faults come first, so that the message always says why people are kept out.
    faults = (
        Fault(reason=fault.reason, message=f"rules[{index}]: {fault.message}")
        for index in sorted(range(len(rules)), key=lambda it: rules[it].effect is not Effect.DENY)
        for fault in by_rule[index]
    )
    shown = list(islice(faults, MAX_FAULTS_SHOWN + 1))
    if not shown:
        return None
    sentences = [fault.message for fault in shown[:MAX_FAULTS_SHOWN]]
    if len(shown) > MAX_FAULTS_SHOWN:
        sentences.append("There are more faults")
    sentences.append("The rest of the policy is in force")
    return Fault(reason=shown[0].reason, message=". ".join(sentences))


def rule_faults(
    policy: AccessPolicy,
    *,
    channels: Sequence[Channel],
    agents: Sequence[Agent],
    contacts: Sequence[Contact],
) -> list[Iterator[Fault]]:
    """Returns the faults of each of the policy's rules. They are looked for only when read."""
    known = {(each.kind, each.key.name) for each in (*channels, *agents, *contacts)}
    flaws = partial(_address_flaws, any_platform=any(it.image for it in channels))
    flawed = [(each, flaw) for each in contacts for flaw in flaws(each.spec.addresses)]
    attesting = attesting_platforms(channels)
    broken = [each for each in contacts if each.problem]

    def faults_of(rule: AccessRule) -> Iterator[Fault]:
        is_deny = rule.effect is Effect.DENY
        found = (
            *_unreadable_contacts(rule, broken),
            *_missing_resources(rule, known),
            *_unmatchable_addresses(rule, flaws, flawed),
            *_malformed_groups(rule, attesting),
            *_unavailable_groups(rule, channels),
        )
        widest = (_CLOSES_SCOPE, _CLOSES_CHANNEL)
        for flaw in sorted(found, key=lambda it: is_deny and it.deny_consequence not in widest):
            meanwhile = f". {flaw.deny_consequence}" if flaw.deny_consequence and is_deny else ""
            yield Fault(reason=flaw.reason, message=f"{flaw.message}{meanwhile}")

    return [faults_of(rule) for rule in policy.spec.access_rules]


def _unreadable_contacts(rule: AccessRule, broken: Sequence[Contact]) -> Iterator[_Flaw]:
    allows_anyone = rule.effect is Effect.ALLOW and (rule.subjects.anyone or rule.subjects.groups)
    for contact in broken:
        if allows_anyone or names_contact(rule.subjects, contact):
            cause = (
                f'the Contact "{contact.key.name}" cannot be read; correct it as its status says'
            )
            yield _Flaw(CONTACT_UNREADABLE, f"{cause}. {_CLOSES_NAMESPACE}")


def _missing_resources(rule: AccessRule, known: set[tuple[str, str]]) -> Iterator[_Flaw]:
    named = (
        (Channel.kind, rule.channels, _CLOSES_TO_NAMED),
        (Agent.kind, rule.agents, _CLOSES_TO_NAMED),
        (Contact.kind, rule.subjects.contacts, _CLOSES_SCOPE),
    )
    for kind, names, deny_consequence in named:
        for name in dict.fromkeys(names or ()):
            if (kind, name) not in known:
                cause = f'there is no {kind} "{name}" in this namespace'
                yield _Flaw(
                    f"{kind}Missing", f"{cause}; create it or correct the name", deny_consequence
                )


def _unmatchable_addresses(
    rule: AccessRule,
    flaws: Callable[[Sequence[str]], Iterator[_Flaw]],
    flawed: Sequence[tuple[Contact, _Flaw]],
) -> Iterator[_Flaw]:
    yield from flaws(rule.subjects.addresses or ())
    for contact, flaw in flawed:
        if names_contact(rule.subjects, contact):
            yield flaw._replace(message=f'in Contact "{contact.key.name}", {flaw.message}')


def _malformed_groups(rule: AccessRule, attesting: Collection[str | None]) -> Iterator[_Flaw]:
    for group in dict.fromkeys(rule.subjects.groups or ()):
        if cure := mistake_in(group, attesting):
            yield _Flaw(INVALID_GROUP, f'"{group}" matches nobody; {cure}', _CLOSES_SCOPE)


def _unavailable_groups(rule: AccessRule, channels: Sequence[Channel]) -> Iterator[_Flaw]:
    """Yields a flaw for each group that one of the rule's Channels cannot look up."""
    for channel in channels:
        name, adapter = channel.key.name, channel.status.adapter
        if not adapter or name not in (rule.channels or (name,)):
            continue
        for fault in adapter.group_faults or ():
            if fault.group in (rule.subjects.groups or ()):
                cause = f'the Channel "{name}" cannot look up "{fault.group}": {fault.message}'
                yield _Flaw(OperatorReason.GROUP_UNAVAILABLE, cause, _CLOSES_CHANNEL)


def _address_flaws(addresses: Sequence[str], *, any_platform: bool) -> Iterator[_Flaw]:
    """Yields a flaw for each address that no sender can have.

    With `any_platform`, an unknown platform is accepted, because a custom adapter may report it.
    """
    platforms = f"one of these platforms before the colon: {', '.join(_ADDRESS_HELP)}"
    for address in dict.fromkeys(addresses):
        platform, _, identity = address.partition(":")
        if not identity:
            cause = f'"{address}" has only invisible characters after the colon'
            yield _Flaw(INVALID_ADDRESS, f"{cause}; type the id again, or remove the entry")
        elif not can_match(address, any_platform=any_platform):
            advice = _ADDRESS_HELP.get(platform, platforms)
            yield _Flaw(INVALID_ADDRESS, f'"{address}" matches nobody; use {advice}', _CLOSES_SCOPE)
