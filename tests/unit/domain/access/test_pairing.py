from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from switchboard.domain.access import pairing
from switchboard.domain.access.pairing import PairingCode, PairingState
from tests.support.resources import channel

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CODE = PairingCode("K7QF2MXD", NOW + timedelta(minutes=10))
CLAIMED = PairingState(account="telegram:9", account_name="@my_bot", claimed=True)
VOICE = {"number": "+15555550100"}
ONE_MORE = {"switchboard.chat/pair": "1"}


def tend(pairing_state, resource=None, at=NOW):
    return pairing.reconcile_code(resource or channel(), pairing_state, at, Random(at.timestamp()))


@pytest.mark.parametrize(
    "text",
    [
        "K7QF-2MXD",
        "k7qf2mxd",
        " K7QF 2MXD\n",
        "K7QF\N{EN DASH}2MXD",
        "K7QF\N{NO-BREAK SPACE}2MXD.",
        "`K7QF-2MXD`",
        "\N{FULLWIDTH LATIN CAPITAL LETTER K}7QF-2MXD",
        "/start K7QF-2MXD",
    ],
)
def test_the_code_matches_however_it_was_typed(text):
    assert pairing.matches_code(CODE, "telegram:1", text, NOW)


@pytest.mark.parametrize("text", ["", "/start", "K7QF-2MX", "K7QF-2MXE", "it is K7QF-2MXD"])
def test_nothing_else_matches_the_code(text):
    assert not pairing.matches_code(CODE, "telegram:1", text, NOW)


def test_an_expired_code_matches_nothing():
    assert not pairing.matches_code(CODE, "telegram:1", CODE.value, CODE.expires_at)


def test_a_sender_gets_five_guesses_and_uses_up_nobody_elses():
    code = CODE
    for _ in range(4):
        code = pairing.count_wrong_guess(code, "telegram:1", "A2AA-2AAA")
    assert pairing.matches_code(code, "telegram:1", CODE.value, NOW)
    code = pairing.count_wrong_guess(code, "telegram:1", "A2AA-2AAA")
    assert not pairing.matches_code(code, "telegram:1", CODE.value, NOW)
    assert pairing.matches_code(code, "telegram:2", CODE.value, NOW)


@pytest.mark.parametrize(
    "text",
    [
        "hello there",
        "hey there",
        "Thank u ma",
        "make-sure",
        "meet at 23",
        "2345 6789",
        "Hey, Grace!",
    ],
)
def test_ordinary_talk_is_no_guess(text):
    assert pairing.count_wrong_guess(CODE, "telegram:1", text) == CODE


@pytest.mark.parametrize("provider", ["telegram", "voice"])
def test_whatever_can_be_a_code_counts_as_a_guess(provider):
    resource = channel(provider=provider, **{"voice": {"voice": VOICE}}.get(provider, {}))
    code, *others = (tend(CLAIMED, resource, NOW + timedelta(seconds=n)).code for n in range(200))
    assert all(pairing.count_wrong_guess(code, "x:1", it.value).guesses for it in others)


def test_a_code_that_has_locked_someone_out_says_so_and_is_not_issued_again():
    code = CODE
    for _ in range(5):
        assert pairing.invitation(channel(), code, "@my_bot").locked_out is None
        code = pairing.count_wrong_guess(code, "telegram:1", "A2AA-2AAA")
    assert pairing.invitation(channel(), code, "@my_bot").locked_out == 1
    again = pairing.with_requested_code(channel(), replace(CLAIMED, code=code), NOW, Random(1)).code
    assert pairing.matches_code(again, "telegram:1", again.value, NOW)


def test_a_guess_is_counted_without_its_senders_address():
    assert "123456789" not in repr(
        pairing.count_wrong_guess(CODE, "telegram:123456789", "A2AA-2AAA")
    )


def test_a_code_that_a_crowd_has_guessed_at_is_withdrawn():
    code = CODE
    for sender in range(pairing.MAX_GUESSERS):
        assert code is not None
        code = pairing.count_wrong_guess(code, f"telegram:{sender}", "A2AA-2AAA")
    assert code is None


def test_no_code_is_issued_before_there_is_an_account_to_send_it_to():
    assert tend(PairingState()).code is None


def test_a_code_is_eight_unambiguous_characters_for_ten_minutes():
    code = tend(CLAIMED).code
    assert len(code.value) == 8
    assert set(pairing.ALPHABET).isdisjoint("0O1IL")
    assert set(code.value) <= set(pairing.ALPHABET)
    assert code.expires_at == NOW + timedelta(minutes=10)


def test_a_code_stays_until_it_expires_and_is_then_renewed():
    first = tend(CLAIMED)
    assert tend(first, at=NOW + timedelta(minutes=9)) == first
    assert tend(first, at=NOW + timedelta(minutes=10)).code.value != first.code.value


@pytest.mark.parametrize("options", [{"required": False}, {"addresses": ["telegram:1"]}])
def test_a_code_that_is_no_longer_needed_is_withdrawn(options):
    assert tend(replace(CLAIMED, code=CODE), channel(pairing=options)).code is None


def test_the_annotation_issues_one_code_which_is_not_renewed():
    asking = channel(annotations=ONE_MORE)
    issued = tend(replace(CLAIMED, addresses=("telegram:1",)), asking)
    assert issued.code is not None
    assert tend(issued, asking) == issued
    assert tend(issued, asking, at=issued.code.expires_at).code is None


def test_the_status_shows_the_code_in_two_halves_with_a_link():
    status = pairing.pairing_status(channel(), replace(CLAIMED, code=CODE), None)
    assert (status.code, status.account) == ("K7QF-2MXD", "@my_bot")
    assert status.link == "https://t.me/my_bot?start=K7QF-2MXD"
