"""Handles the routes that explain the access of an address, and erase an address."""

from switchboard.domain.access.admission import Permissions, kind_of
from switchboard.domain.access.authorizer import Authorizer, Requester
from switchboard.domain.access.erasure import AmbiguousAddress
from switchboard.domain.access.policy import Decision
from switchboard.domain.conversation.messages import Kind, direct_chat
from switchboard.resources.access_policy import Action
from switchboard.resources.channel import Groups
from switchboard.resources.schema import Name
from switchboard.server.api.problems import Problem, ProblemReason
from switchboard.server.api.route import ApiCall, InNamespace, OfChannel
from switchboard.store.access import access
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Id, Model


class OfAddress(InNamespace):
    address: Address


class DecisionQuery(OfChannel):
    address: Address

    group: Id | None = None
    """The platform's id of a group that they write in. Unset means their direct chat."""

    bot: bool = False

    watcher: Name | None = None
    """An Agent that watches the Channel. `receiveSignal` is then decided for it."""


class Explanation(Model):
    paired: bool
    """Whether the address is self."""

    contacts: tuple[str, ...]

    member_of: tuple[str, ...]
    """The groups that matter on the Channel, and that the platform says the person is in."""

    route: str | None
    """The route that the message would take. Null if none matches."""

    agent: str
    """The Agent of that route, or else of the Channel."""

    receive_message: Decision
    receive_signal: Decision

    awaiting_pairing: bool
    """The Channel takes nothing but its code yet, whatever the rules say."""

    group_ignored: bool
    """The message is in a group, and its route or its Channel has `groups: Ignore`."""

    stored_as: Kind | None
    """`text` is a full turn and `signal` is tag only. Null means discarded."""


class Erased(Model):
    messages: int


async def explain_policy(call: ApiCall, params: DecisionQuery) -> Explanation:
    """Say what would become of a message from an address, and by which rules."""
    channel, channel_id = await call.channel_with_id(params)
    sender = Requester(
        addresses=(params.address,),
        chat=params.group or direct_chat(params.address).chat,
        conversation_type=ConversationType.GROUP if params.group else ConversationType.DIRECT,
        bot=params.bot,
    )
    facts = await access.facts(call.db, channel_id)
    facts = await call.dispatcher.lookups.facts_about(channel.key, facts, [sender])
    authorizer = Authorizer(channel, call.catalog.policy_set(params.namespace), facts)
    sender, routed = authorizer.routed(sender), authorizer.route_of(sender)
    person, waiting = authorizer.person(sender), authorizer.awaits_pairing
    message = authorizer.decide(Action.RECEIVE_MESSAGE, sender)
    signal = authorizer.decide(Action.RECEIVE_SIGNAL, sender)
    permissions = Permissions(message.allowed, signal.allowed)
    ignored = params.group is not None and routed.spec.groups is Groups.IGNORE
    return Explanation(
        paired=person.is_owner,
        contacts=tuple(contact.key.name for contact in person.contacts),
        member_of=tuple(group for group, is_in in person.groups.items() if is_in),
        route=routed.route or None,
        agent=routed.agent_key.name,
        receive_message=message,
        receive_signal=authorizer.decide(Action.RECEIVE_SIGNAL, sender, params.watcher),
        awaiting_pairing=waiting,
        group_ignored=ignored,
        stored_as=None if waiting or ignored else kind_of(channel.spec.mode, permissions),
    )


async def erase_address(call: ApiCall, params: OfAddress) -> Erased:
    """Erase everything that the namespace has stored about an address. It cannot be undone.

    An address that has belonged to several people is refused, and the answer names them.
    """
    try:
        erased = await call.dispatcher.eraser.erase_address(params.namespace, params.address)
    except AmbiguousAddress as error:
        raise Problem(ProblemReason.CONFLICT, str(error)) from None
    return Erased(messages=erased)
