import asyncio

from tests.support import policies, resources
from tests.support.line import ALICE, STRANGER, shows
from tests.support.waiting import eventually

CHAT = "/agents/assistant/chat"
CHAT_SEND = "/agents/assistant/tools/chat_send"


async def transcript(api, conversation, length):
    async def complete():
        said = await api.items(f"/conversations/{conversation}/messages")
        return len(said) == length and said[::-1]

    return await eventually(complete)


async def pages(api, path, **query):
    found = [await api.get(path, **query)]
    while cursor := found[-1]["next"]:
        found.append(await api.get(path, cursor=cursor, **query))
    return [page["items"] for page in found]


async def test_whoever_writes_in_the_built_in_chat_is_the_owner(api, agent):
    written = await api.post(CHAT, {"text": "hello", "session": "cli:default", "space": "work"})
    question, reply = await transcript(api, written["conversation"], 2)
    assert (question["id"], question["dir"], question["delivery"]) == (written["id"], "in", None)
    assert (reply["text"], reply["delivery"]["state"]) == ("re: hello", "Stored")
    [turn] = agent.requests
    assert (turn["session"], turn["space"], turn["channel"]) == ("cli:default", "work", "chat")
    assert (turn["sender"]["address"], turn["sender"]["self"]) == ("kubernetes:ada", True)


async def test_turns_without_a_session_share_no_history_and_start_once_per_key(own, api, agent):
    def start(key, text="report"):
        headers = {"Idempotency-Key": key}
        return own.request("POST", "/agents/assistant/turns", {"text": text}, headers=headers)

    first, repeat = await asyncio.gather(start("monday"), start("monday"))
    assert (first.status, first.body) == (202, repeat.body)
    await transcript(api, first.body["conversation"], 2)
    await transcript(api, (await start("tuesday")).body["conversation"], 2)
    assert [(turn.get("session"), turn["history"]) for turn in agent.requests] == [(None, [])] * 2
    assert (await start("monday", "another")).problem == (422, "IdempotencyKeyReused")


async def test_unread_counts_what_the_agent_said_past_the_mark(api):
    sent = [await api.post(CHAT_SEND, {"text": text}) for text in "abc"]
    [found] = await api.items("/conversations")
    assert (found["session"], found["agent"], found["unread"]) == ("dashboard", "assistant", 3)
    read = f"/conversations/{found['id']}/read"
    assert (await api.post(read, {"upTo": sent[1]["id"]}))["unread"] == 1
    assert (await api.post(read, {"upTo": sent[0]["id"]}))["unread"] == 1
    assert (await api.post(read, {"upTo": 2**62}))["unread"] == 0
    await api.post(CHAT, {"text": "hello"})
    await transcript(api, found["id"], 5)
    assert (await api.get(f"/conversations/{found['id']}"))["unread"] == 1
    assert (await api.post(read))["unread"] == 0


async def test_conversations_are_filtered_and_an_archived_one_starts_afresh(rig, line, api, agent):
    rig.apply(resources.agent("second"))
    await api.post("/agents/second/tools/chat_send?space=work", {"text": "hello"})
    line.alice.write("one")
    await line.settled()
    [first] = await api.items("/conversations", channel="telegram")
    assert (await api.post(f"/conversations/{first['id']}/archive"))["archivedAt"]
    line.alice.write("two")
    await line.settled()
    assert agent.requests[-1]["history"] == []

    async def found(**query):
        listed = await api.items("/conversations", **query)
        return [(it["channel"], it["archivedAt"] is not None) for it in listed]

    assert await found() == [("telegram", False), ("telegram", True), ("chat", False)]
    assert await found(agent="assistant", archived="false") == [("telegram", False)]
    assert await found(archived="true") == [("telegram", True)]
    for query in ({"space": "work"}, {"agent": "second"}, {"session": "dashboard"}):
        assert await found(**query) == [("chat", False)]
    assert (await transcript(api, first["id"], 2))[1]["delivery"]["state"] == "Sent"


async def test_pages_give_each_item_once(api):
    for session in "abcd":
        await api.post(CHAT_SEND, {"text": "0", "session": session})
    for text in "12":
        await api.post(CHAT_SEND, {"text": text, "session": "d"})
    listed = await pages(api, "/conversations", limit=2)
    assert [[it["session"] for it in page] for page in listed] == [["d", "c"], ["b", "a"]]
    said = await pages(api, f"/conversations/{listed[0][0]['id']}/messages", limit=2)
    assert [[it["text"] for it in page] for page in said] == [["2", "1"], ["0"]]


async def test_a_dead_letter_is_listed_without_its_text_and_replayed_once(line, api):
    line.alice.block()
    for text in ("first words", "second words"):
        await api.post("/agents/assistant/tools/telegram_send", {"text": text})
    await line.settled()
    [[second], [first]] = await pages(api, "/deadletters", limit=1)
    assert "words" not in str(first)
    assert await api.items("/deadletters", channel="another") == []
    delivery = f"/agents/assistant/deliveries/{first['message']}"
    refused = await api.get(delivery)
    assert (refused["state"], refused["refusal"]) == ("Refused", first["refusal"])

    line.alice.unblock()
    replays = [api.request("POST", f"/deadletters/{first['id']}/replay") for _ in range(2)]
    assert sorted(answer.status for answer in await asyncio.gather(*replays)) == [204, 404]
    await line.settled()
    await shows(line.alice, "first words")
    assert (await api.get(delivery))["state"] == "Sent"
    assert await api.items("/deadletters") == [second]


async def test_the_policy_is_explained_with_the_rule_behind_each_decision(rig, line, api):
    rig.apply(policies.contact("bank", f"telegram:{STRANGER.id}"))
    allow = policies.rule({"contacts": ["bank"]}, actions=["receive_signal"])
    deny = policies.rule({"self": True}, effect="Deny", chats=["-5"])
    rig.apply(policies.policy(allow, deny))
    bank, alice = (f"/channels/telegram/decisions/telegram:{it.id}" for it in (STRANGER, ALICE))
    plain = {"unresolved": False, "group": None, "awaitsGroup": False}
    assert await api.get(bank) == {
        "route": None,
        "agent": "assistant",
        "groupIgnored": False,
        "paired": False,
        "contacts": ["bank"],
        "memberOf": [],
        "receiveMessage": {"allowed": False, "rule": "default", **plain},
        "receiveSignal": {"allowed": True, "rule": "p/rules[0]", **plain},
        "awaitingPairing": False,
        "storedAs": "signal",
    }
    assert not (await api.get(bank, watcher="second"))["receiveSignal"]["allowed"]
    assert (await api.get(alice))["receiveMessage"] == {
        "allowed": True,
        "rule": "self",
        **plain,
    }
    assert (await api.get(alice, group="-5"))["receiveMessage"]["rule"] == "p/rules[1]"
    line.edit(pairing={})
    waiting = await api.get(bank)
    assert (waiting["awaitingPairing"], waiting["storedAs"]) == (True, None)


async def test_erasing_an_address_leaves_the_others(rig, line, api):
    line.alice.write("from Alice")
    line.bob.write("from Bob")
    await line.settled()
    assert (await api.request("DELETE", f"/addresses/telegram:{ALICE.id}")).body == {"messages": 2}
    stored = str(await rig.database.dump())
    assert "from Alice" not in stored
    assert "from Bob" in stored
