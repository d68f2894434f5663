from datetime import UTC, datetime

from switchboard.domain.channel import naming
from switchboard.domain.channel.diagnosis import diagnose
from switchboard.domain.channel.facts import ChannelFacts, Workload
from switchboard.resources.channel import PAIR_ANNOTATION, Channel
from switchboard.resources.pairing import Pairing
from switchboard.standalone.output import status_line
from tests.support.runner import channel

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def line(code="K7QF-2MXD", *, paired=0, agent_exists=True, metadata=None, **report):
    manifest = channel("http://127.0.0.1:1", metadata=metadata)
    revision = naming.revision(Channel.model_validate(manifest))
    connection = {"podUid": "p", "revision": revision, "state": "Connected", "since": NOW} | report
    adapter = {"account": "@my_bot", "hasConnected": True, "pairedAddresses": paired}
    status = {"adapter": adapter | {"connection": connection}}
    facts = ChannelFacts(
        channel=Channel.model_validate(manifest | {"status": status}),
        agent_exists=lambda _: agent_exists,
        now=NOW,
        workload=Workload(uid="p", ready=True, running_since=NOW),
    )
    waiting = {"code": code, "expiresAt": NOW, "account": "@my_bot"}
    pairing = code and Pairing.model_validate(manifest | {"status": waiting})
    return status_line(facts, diagnose(facts), pairing)


def test_the_code_stands_where_a_cluster_would_name_kubectl():
    assert line() == "telegram  Pairing  send the code K7QF-2MXD to @my_bot"
    assert line(agent_exists=False).endswith("Also: send the code K7QF-2MXD to @my_bot")


def test_nothing_is_said_until_the_code_is_issued():
    assert line(None) is None


def test_a_code_for_one_more_address_is_shown_and_a_used_one_is_not():
    connected = "telegram  Connected  connected as @my_bot"
    assert line(paired=1) == connected
    assert line(paired=1, metadata={"annotations": {PAIR_ANNOTATION: "1"}}) == (
        f"{connected}; to pair an address, send the code K7QF-2MXD to @my_bot"
    )


def test_a_namespace_is_named_unless_it_is_the_default():
    assert line(metadata={"namespace": "team"}).startswith("team/telegram  Pairing  ")


def test_a_platforms_words_stay_on_one_line():
    assert line(state="Failed", message="one\ntwo\x1b[2J") == "telegram  Failed  one two [2J"
