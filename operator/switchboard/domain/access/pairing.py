"""Decides when a Channel has a pairing code, and whether a message matches that code."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from random import Random

from switchboard.domain.access.authorizer import AccessFacts
from switchboard.domain.conversation.marks import without_marks
from switchboard.resources.channel import Channel
from switchboard.resources.pairing import PairingStatus
from switchboard_adapter.contract.frames import Qr
from switchboard_adapter.contract.messages import Sender

ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # No 0 or O; no 1, I or L.
KEYPAD = "0123456789"
LENGTH = 8
LIFETIME = timedelta(minutes=10)
GUESSES_PER_SENDER = 5
MAX_GUESSERS = 1000
"""A code is withdrawn when this many senders have tried to guess it."""

_COMMAND = re.compile(r"^\s*/start\b", re.IGNORECASE)
_CODE = re.compile(f"[{ALPHABET}]{{{LENGTH}}}|[{KEYPAD}]{{{LENGTH}}}")
_LONGEST_ATTEMPT = 64


@dataclass(frozen=True)
class PairingCode:
    """A code that a person sends to the Channel to become its owner."""

    value: str = field(repr=False)
    expires_at: datetime

    requested: bool = False
    """Whether someone asked for the code, in order to pair one more address."""

    guesses: Mapping[str, int] = field(default_factory=dict)
    """The number of wrong guesses by each sender. The keys are hashes, so that no stranger's
    address is stored."""

    sender: Sender | None = None
    """The sender of a probe, once someone has sent it."""

    @property
    def locked_out(self) -> int:
        """The number of senders who have no guess left, and for whom the code no longer works."""
        return sum(count >= GUESSES_PER_SENDER for count in self.guesses.values())


@dataclass(frozen=True, kw_only=True)
class PairingState:
    """A Channel's account, with the paired addresses and the pairing codes for it."""

    account: str | None = None
    account_name: str | None = None
    claimed: bool = False
    has_connected: bool = False
    awaits_scan: bool = False

    addresses: tuple[str, ...] = ()
    """The addresses that were paired with this account by code, oldest first."""

    code: PairingCode | None = None

    probe: PairingCode | None = None
    """A code that pairs nobody, and only reveals the address of its sender."""

    handled_request: str | None = None
    """The last value of the pair annotation for which a code was issued."""

    moves: Mapping[str, str] = field(default_factory=dict)
    """Maps each former id of a group to the group's present id."""

    memberships: Mapping[str, Mapping[str, bool | None]] = field(default_factory=dict)
    """Whether each address is in each group of people, as far as the platform has lately said."""

    granted: frozenset[str] = frozenset()
    """The addresses whose requests for access were allowed on this account."""

    @property
    def access_facts(self) -> AccessFacts:
        return AccessFacts(self.addresses, self.moves, self.memberships, self.granted)


def reconcile_code(
    channel: Channel, pairing_state: PairingState, now: datetime, random: Random
) -> PairingState:
    """Issues, renews or withdraws the pairing code, as the Channel's state requires."""
    if not pairing_state.claimed:
        return replace(pairing_state, code=None, probe=None)
    pairing_state = without_expired(pairing_state, now)
    if channel.pair_request not in (None, pairing_state.handled_request):
        code = _new_code(channel, now, random, requested=True)
        return replace(pairing_state, code=code, handled_request=channel.pair_request)
    live = pairing_state.code
    if pairing_state.access_facts.awaits_pairing(channel):
        return replace(pairing_state, code=live or _new_code(channel, now, random, requested=False))
    return replace(pairing_state, code=live if live and live.requested else None)


def without_expired(pairing_state: PairingState, now: datetime) -> PairingState:
    """Returns the state without a code or a probe that has expired."""
    code, probe = (
        each if each and now < each.expires_at else None
        for each in (pairing_state.code, pairing_state.probe)
    )
    return replace(pairing_state, code=code, probe=probe)


def with_requested_code(
    channel: Channel, pairing_state: PairingState, now: datetime, random: Random
) -> PairingState:
    """Returns the state with a code for pairing one more address.

    An existing code is kept, because somebody may be typing it, unless it has locked a sender out.
    """
    live = without_expired(pairing_state, now).code
    code = replace(live, requested=True) if live and not live.locked_out else None
    return replace(pairing_state, code=code or _new_code(channel, now, random, requested=True))


def with_renewed_code(
    channel: Channel, pairing_state: PairingState, now: datetime, random: Random
) -> PairingState:
    """Returns the state with a new code in place of any that waits. Everyone may guess again."""
    requested = not pairing_state.access_facts.awaits_pairing(channel)
    return replace(pairing_state, code=_new_code(channel, now, random, requested=requested))


def with_probe(
    channel: Channel, pairing_state: PairingState, now: datetime, random: Random
) -> PairingState:
    """Returns the state with a new probe."""
    return replace(pairing_state, probe=_new_code(channel, now, random, requested=True))


def matches_code(code: PairingCode | None, address: str, text: str, now: datetime) -> bool:
    """Returns whether the text is the unexpired code, and its sender has guesses left."""
    return (
        code is not None
        and code.sender is None
        and now < code.expires_at
        and _typed_code(text) == code.value
        and code.guesses.get(_guesser_hash(code, address), 0) < GUESSES_PER_SENDER
    )


def is_pairing_link(text: str) -> bool:
    """Returns whether the text is what a pairing URL sends, even if its code is no longer valid."""
    return bool(_COMMAND.match(without_marks(text)) and _typed_code(text) and "-" in text)


def count_wrong_guess(code: PairingCode | None, address: str, text: str) -> PairingCode | None:
    """Counts a message that did not match the code, if it could have been the code.

    Returns the updated code, or None once too many senders have guessed.
    """
    if code is None or (typed := _typed_code(text)) is None:
        return code
    if not _can_be_issued(typed, on_keypad=code.value.isdigit()):
        return code
    guesser = _guesser_hash(code, address)
    count = min(code.guesses.get(guesser, 0) + 1, GUESSES_PER_SENDER)
    guesses = {**code.guesses, guesser: count}
    return replace(code, guesses=guesses) if len(guesses) < MAX_GUESSERS else None


def pairing_status(
    channel: Channel, pairing_state: PairingState, qr: Qr | None
) -> PairingStatus | None:
    """Returns the status of the Channel's Pairing, or None if it should have no Pairing."""
    if qr:
        return PairingStatus(qr=qr.content, expires_at=qr.expires_at.replace(microsecond=0))
    return invitation(channel, pairing_state.code, pairing_state.account_name)


def invitation(
    channel: Channel, code: PairingCode | None, account: str | None
) -> PairingStatus | None:
    """Returns the code as a person is shown it, with the account to send it to."""
    if code is None or account is None:
        return None
    shown = f"{code.value[: LENGTH // 2]}-{code.value[LENGTH // 2 :]}"
    link = channel.declaration.pairing_link(account, shown)
    return PairingStatus(
        code=shown,
        expires_at=code.expires_at,
        account=account,
        link=link,
        locked_out=code.locked_out or None,
    )


def _new_code(channel: Channel, now: datetime, random: Random, *, requested: bool) -> PairingCode:
    on_keypad = channel.declaration.abilities.keypad
    while True:
        value = "".join(random.choice(KEYPAD if on_keypad else ALPHABET) for _ in range(LENGTH))
        if _can_be_issued(value, on_keypad=on_keypad):
            return PairingCode(value, now.replace(microsecond=0) + LIFETIME, requested)


def _can_be_issued(value: str, *, on_keypad: bool) -> bool:
    """Returns whether a code can have this value.

    Each half of a typed code mixes letters and digits. Words, dates and phone numbers are therefore
    never the code, and need not count as guesses.
    """
    if on_keypad:
        return value.isdigit()
    halves = value[: LENGTH // 2], value[LENGTH // 2 :]
    return not any(half.isalpha() or half.isdigit() for half in halves)


def _typed_code(text: str) -> str | None:
    """Returns the code in the text, without what a keyboard or a paste may have added."""
    if len(text) > _LONGEST_ATTEMPT:
        return None
    typed = unicodedata.normalize("NFKC", _COMMAND.sub("", without_marks(text)))
    bare = "".join(filter(str.isalnum, typed)).upper()
    return bare if _CODE.fullmatch(bare) else None


def _guesser_hash(code: PairingCode, address: str) -> str:
    return hashlib.sha256(f"{code.value} {address}".encode()).hexdigest()[:16]
