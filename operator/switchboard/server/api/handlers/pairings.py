"""Handles the routes for a Channel's owners and its pairing codes."""

from datetime import datetime
from typing import Any

import segno
from pydantic import StrictBool

from switchboard.domain.access import pairing
from switchboard.domain.conversation.messages import Author
from switchboard.resources.pairing import PairingStatus
from switchboard.server.api.problems import Problem, ProblemReason, not_found
from switchboard.server.api.route import ApiCall, Input, OfChannel
from switchboard.store.access import pairings
from switchboard_adapter.contract.addresses import Address
from switchboard_adapter.contract.messages import Sender
from switchboard_adapter.contract.model import Model


class OfPaired(OfChannel):
    address: Address


class NewCode(Input):
    identify: StrictBool = False
    """The code pairs nobody. It only tells who sent it, for use in a Contact."""

    renew: StrictBool = False
    """Replaces a pairing code that is waiting, so that a sender who is locked out can try again."""


class PairedAddress(Model):
    address: str

    name: str
    """From their Contact, or else as they call themselves. Empty if it is not known."""

    paired_at: datetime | None
    """When they sent the code. Null if the address is only listed."""

    listed: bool
    """It is in `spec.pairing.addresses`, and can be removed only there."""


class Waiting(Model):
    code: str | None
    account: str | None
    link: str | None

    qr: str | None
    """In place of a code, for a device that is not linked."""

    image: str | None
    """`qr`, or else `link`, as a QR code in a data URL."""

    expires_at: datetime

    locked_out: int
    """How many senders have sent five wrong codes. The code no longer works for them."""


class Identification(Waiting):
    sender: Sender | None
    """Who sent the code. Null until somebody has."""


class PairingView(Model):
    addresses: tuple[PairedAddress, ...]
    waiting: Waiting | None
    identification: Identification | None


async def get_pairing(call: ApiCall, params: OfChannel) -> PairingView:
    """Read who is paired with a Channel, and any code or QR code that waits."""
    channel, channel_id = await call.channel_with_id(params)
    pairing_state, qr = await call.dispatcher.pairing_codes.read(channel_id)
    listed = channel.spec.pairing.addresses
    waiting = pairing.pairing_status(channel, pairing_state, qr)
    probe = pairing_state.probe
    asked = pairing.invitation(channel, probe, pairing_state.account_name)
    addresses = list(dict.fromkeys(pairing_state.access_facts.owners(channel)))
    policies = call.catalog.policy_set(params.namespace)
    return PairingView(
        addresses=tuple(
            PairedAddress(
                address=address,
                name=Author.of(policies.person((address,), is_owner=True), name).name,
                paired_at=paired_at,
                listed=address in listed,
            )
            for address, name, paired_at in await pairings.describe(call.db, channel_id, addresses)
        ),
        waiting=Waiting(**_shown(waiting)) if waiting else None,
        identification=Identification(**_shown(asked), sender=probe.sender)
        if probe and asked
        else None,
    )


async def issue_code(call: ApiCall, params: OfChannel, body: NewCode) -> PairingView:
    """Issue a code that pairs one more address, or that only identifies its sender.

    A pairing code that is already waiting is kept, unless it has locked a sender out. The answer
    needs no further right.
    """
    channel, channel_id = await call.channel_with_id(params)
    codes = call.dispatcher.pairing_codes
    if not await codes.issue(channel, channel_id, identify=body.identify, renew=body.renew):
        detail = "the Channel has not connected to its account yet; see its phase for the cure"
        raise Problem(ProblemReason.CONFLICT, detail)
    return await get_pairing(call, params)


async def unpair(call: ApiCall, params: OfPaired) -> None:
    """Make a paired address a stranger again.

    Its turns, prompts and watches end, and unsent replies are withheld. What it has said stays.
    """
    channel, channel_id = await call.channel_with_id(params)
    if params.address in channel.spec.pairing.addresses:
        detail = "the Channel lists this address; remove it from spec.pairing.addresses"
        raise Problem(ProblemReason.CONFLICT, detail)
    if not await call.dispatcher.revoker.unpair(channel.key, channel_id, params.address):
        raise not_found("paired address")


def _shown(status: PairingStatus) -> dict[str, Any]:
    content = status.qr or status.link
    image = content and segno.make_qr(content).svg_data_uri(light="#fff", omitsize=True)
    return dict(status) | {"image": image, "locked_out": status.locked_out or 0}
