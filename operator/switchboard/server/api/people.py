"""What is decided about an address, and forgetting one."""

from switchboard.dispatcher import erasure
from switchboard.domain.admission import Permissions, kind_of
from switchboard.domain.messages import Kind, direct_chat
from switchboard.domain.pairing import awaits_pairing, own_addresses
from switchboard.domain.policy import Decision, Occasion
from switchboard.resources.access_policy import Action
from switchboard.resources.schema import Name
from switchboard.server.api.route import Call, InNamespace, OfChannel
from switchboard.store import pairings
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.messages import ConversationType
from switchboard_adapter.contract.model import Id, Model


class OfAddress(InNamespace):
    address: Address


class Supposition(OfChannel):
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
    receive_message: Decision
    receive_signal: Decision

    awaiting_pairing: bool
    """The Channel takes nothing but its code yet, whatever the rules say."""

    stored_as: Kind | None
    """`text` is a full turn and `signal` is tag only. Null means discarded."""


class Erased(Model):
    messages: int


async def explain_policy(call: Call, params: Supposition) -> Explanation:
    """Say what would become of a message from an address, and by which rules."""
    context = call.context
    channel, channel_id = await call.channel_with_id(params)
    standing = await pairings.standing(context.db, channel_id)
    rulebook = context.catalog.rulebook(params.namespace)
    paired = params.address in own_addresses(channel, standing)
    person = rulebook.person((params.address,), is_self=paired, bot=params.bot)

    def decide(action: Action, watcher: str | None = None) -> Decision:
        occasion = Occasion(
            channel=channel,
            chat=params.group or direct_chat(params.address).chat,
            conversation_type=ConversationType.GROUP if params.group else ConversationType.DIRECT,
            watcher=watcher,
        )
        return rulebook.decide(action, person, occasion)

    message, waiting = decide(Action.RECEIVE_MESSAGE), awaits_pairing(channel, standing)
    permissions = Permissions(message.allowed, decide(Action.RECEIVE_SIGNAL).allowed)
    return Explanation(
        paired=paired,
        contacts=tuple(contact.key.name for contact in person.contacts),
        receive_message=message,
        receive_signal=decide(Action.RECEIVE_SIGNAL, params.watcher),
        awaiting_pairing=waiting,
        stored_as=None if waiting else kind_of(channel.spec.mode, permissions),
    )


async def erase_address(call: Call, params: OfAddress) -> Erased:
    """Erase everything that the namespace has stored about an address. It cannot be undone."""
    erased = await erasure.forget_address(call.context, params.namespace, params.address)
    return Erased(messages=erased)
