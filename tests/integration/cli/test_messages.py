"""send, dead-letters, can and forget."""

import json

import pytest
import yaml

from tests.support import policies
from tests.support.line import ALICE, BOB, STRANGER, shows

pytestmark = pytest.mark.usefixtures("cluster")


async def test_send_reaches_the_paired_once_and_no_stranger(plugin, line):
    for _ in range(2):
        done = await plugin("send", "telegram", "good", "morning", "--idempotency-key", "k")
        assert (done.code, done.out.partition(":")[0]) == (0, "Sent")
    await shows(line.alice, "good morning")
    await plugin(
        "send", "telegram", "--to", f"telegram:{BOB.id}", stdin="grüß\r\n".encode("utf-16")
    )
    await shows(line.bob, "grüß")
    done = await plugin("send", "telegram", "psst", "--to", f"telegram:{STRANGER.id}")
    assert (done.code, done.out) == (3, "")
    assert "--to takes a paired address" in done.err


async def test_a_slip_in_a_name_is_told_in_words_and_never_passes_for_an_answer(plugin, line):
    for words, told in {
        "dead-letters --channel telgram": "there is no Channel telgram",
        "can telegram:1 --channel telegram --watcher agent/nobody": "there is no Agent nobody",
        "send chat hello --agent nobody": "it has assistant",
        "status -n Team": "namespace: should be lower-case letters",
    }.items():
        done = await plugin(*words.split())
        assert (done.code, done.out, told in done.err) == (1, "", True), done.err


async def test_what_is_refused_is_listed_and_replayed_in_order(rig, plugin, line):
    line.alice.block()
    done = await plugin("send", "telegram", "first")
    assert done.code == 3
    assert "dead-letters --replay" in done.err
    await rig.client("ci").post("/agents/assistant/tools/telegram_send", {"text": "second"})
    await line.settled()
    head, *rows = (await plugin("dead-letters", "-A")).out.splitlines()
    assert (head.split()[:3], len(rows)) == (["NAMESPACE", "ID", "CHANNEL"], 2)
    line.alice.unblock()
    assert (await plugin("dead-letters", "--replay")).code == 0
    await shows(line.alice, "first", "second")
    assert json.loads((await plugin("dead-letters", "-o", "json")).out) == {"items": []}


async def test_dead_letters_show_their_recipient_and_are_dismissed_only_on_purpose(plugin, line):
    line.alice.write("hello")
    await line.settled()
    line.alice.block()
    await plugin("send", "telegram", "first")
    assert f"Alice (telegram:{ALICE.id})" in (await plugin("dead-letters")).out
    for words in (["--dismiss"], ["--dismiss", "--replay", "--yes"]):
        assert (await plugin("dead-letters", *words)).code == 2
    assert "Dismissed dead letter" in (await plugin("dead-letters", "--dismiss", "--yes")).out
    assert json.loads((await plugin("dead-letters", "-o", "json")).out) == {"items": []}


async def test_can_gives_both_decisions_with_their_rules(rig, plugin, line):
    rig.apply(policies.contact("bank", f"telegram:{STRANGER.id}"))
    rig.apply(policies.policy(policies.rule({"contacts": ["bank"]}, actions=["receive_signal"])))
    done = await plugin("can", f"telegram:{STRANGER.id}", "--channel", "telegram")
    message, signal = (row.split() for row in done.out.splitlines()[1:3])
    assert (done.code, message[:3]) == (3, ["receive_message", "no", "default:"])
    assert signal[:2] == ["receive_signal", "yes"]
    assert signal[2].endswith("/rules[0]")
    done = await plugin("can", f"Telegram: {ALICE.id}", "--channel", "telegram", "-o", "yaml")
    assert (done.code, yaml.safe_load(done.out)["receiveMessage"]["rule"]) == (0, "self")


async def test_forget_erases_only_once_it_is_confirmed(rig, plugin, line):
    line.alice.write("my secret")
    await line.settled()
    forget = ("forget", f"telegram:{ALICE.id}")
    done = await plugin(*forget, stdin=b"y\n")
    assert done.code == 2
    assert "--yes" in done.err
    for keys, code, is_kept in (("\n", 3, True), ("y\n", 0, False)):
        asking = await plugin.start(*forget, terminal=True)
        await asking.shows(r"\[y/N\]")
        asking.type(keys)
        assert (await asking.end()).code == code
        assert ("my secret" in str(await rig.database.dump())) is is_kept
