"""The names of conversations, and the search through names and messages."""

import json

import pytest

from tests.emulators.telegram import Person
from tests.support.conversing import address
from tests.support.line import ALICE, BOB

MARIA = Person("María José González-O'Brien", id=5_000_000_039)

TEXTS = {
    "Le café de l'hôtel est FERMÉ": ["cafe", "CAFÉ", "cafe\u0301", "hotel ferme", "l\u2019hôt"],
    "Die Straße nach Łódź und Ærø": ["strasse", "STRAßE lodz", "aero"],
    "Привет, ЁЖИК!": ["привет", "ежик", "ПРИВ"],
    "ΟΔΥΣΣΕΎΣ": ["οδυσσευς"],
    "İstanbul": ["istanbul", "ISTANBUL"],
    "明日は東京都で会議です。PDFを送ります": ["東京", "京都で会議", "議", "pdf"],
    "안녕하세요 서울에서": ["서울", "안녕"],
    "مَرْحَبًا بالعالم ١٢٣": ["مرحبا", "123"],
    "สวัสดีครับ": ["ครับ"],
    "मुझे हिन्दी पसंद है।": ["हिन्दी", "है"],
    "Call +49 (151) 2345-6789 today": ["+4915123456789", "49 151 2345 6789", "4915 1234", "2345"],
    "Or +14155550123": ["+1 (415) 555-0123"],
    "Mail ada.king@example.org, see https://shop.test/orders/A-17_b": [
        *("ada.king@example.org", "example.org", "orders/a-17"),
    ],
    'She said "rock & roll" | !now': ['"rock & roll"', "!now", "roll:* (rock", "-rock", "'she\\"],
    "great👍🏽thanks": ["👍", "thanks"],
    "x" * 5000: ["x" * 200],
}


async def found(api, q, **query):
    return [it["id"] for it in await api.items("/messages", q=q, **query)]


async def named(api, q):
    return [it["session"] for it in await api.items("/conversations", q=q)]


async def say(api, text, space="default"):
    path = f"/agents/assistant/tools/chat_send?space={space}"
    return (await api.post(path, {"text": text}))["id"]


@pytest.fixture
async def line(connect):
    return await connect(pairing={"addresses": [address(it) for it in (ALICE, BOB, MARIA)]})


async def test_a_text_is_found_however_its_words_are_typed(api):
    ids = {text: await say(api, text) for text in TEXTS}
    for text, queries in TEXTS.items():
        assert {q: await found(api, q) for q in queries} == {q: [ids[text]] for q in queries}
    for q in ("cafe strasse", "rock | cafe", "東都", "afe", "&|!", "%", " ", "'", "\\"):
        assert await found(api, q) == [], q
    assert (await api.request("GET", "/messages", params={"q": "x" * 201})).problem[0] == 400


@pytest.mark.parametrize(
    "text",
    [
        "".join(chr(0x20000 + n * n % 39_989 + n // 40_000) for n in range(100_000)),
        "\ufdfa" * 100_000,
        "1 " * 50_000,
        "".join(f"{n:x}\u3316" for n in range(20_000))[:100_000],
    ],
    ids=["ideographs", "ligatures", "digits", "mixed"],
)
async def test_no_text_is_too_much_for_the_index(api, text):
    body = json.dumps({"text": "needle " + text[7:]}, ensure_ascii=False)
    sent = await api.post("/agents/assistant/tools/chat_send", data=body)
    assert await found(api, "needle") == [sent["id"]]


async def test_matches_come_newest_first_in_pages_with_their_surroundings(api):
    old = await say(api, "word " * 50 + "the Rechnung für März" + " word" * 50)
    new = await say(api, "Rechnungen", space="work")
    first = await api.get("/messages", q="rechnung", limit=1)
    assert [it["id"] for it in first["items"]] == [new]
    assert await found(api, "rechnung", cursor=first["next"]) == [old]
    assert await found(api, "rechnung", space="work") == [new]
    [match] = await api.items("/messages", q="marz")
    before, word, after = match["excerpt"].values()
    assert (before[0], before[-4:], word, after[-1]) == ("…", "für ", "März", "…")


async def test_a_page_can_begin_at_a_message(api):
    ids = [await say(api, f"note {number}") for number in range(30)]
    [chat] = await api.items("/conversations")
    path = f"/conversations/{chat['id']}/messages"
    for around, last in ((ids[2], 22), (ids[25], 29), (ids[-1] + 1, 29)):
        assert [it["id"] for it in await api.items(path, around=around)] == ids[last::-1]


async def test_people_and_groups_are_named_and_found(api, line):
    group = line.bot.create_group()
    group.title = "Équipe 東京"
    line.bot.direct_chat(MARIA).write("hello")
    line.alice.write("hello")
    for sender in (MARIA, BOB):
        group.write(f"@{line.bot.username} from {sender.id}", sender=sender)
    await line.settled()
    direct, shared = f"telegram:{MARIA.id}", f"telegram:{group.id}"
    [listed] = await api.items("/conversations", session=shared)
    assert listed["title"] == "Équipe 東京"
    assert [it["name"] for it in listed["participants"]] == ["Bob", MARIA.name]
    assert listed["lastMessage"]["excerpt"] == f"re: from {BOB.id}"
    for q in ("Maria Gonzalez", "gonzález, MARÍA", "zalez", "obrien", "O\u2019Brien", direct):
        assert set(await named(api, q)) == {direct, shared}, q
    assert set(await named(api, "(0) 500 000-0039")) == {direct, shared}
    assert await named(api, "equipe") == await named(api, "東京") == [shared]
    for q in ("gram", "maria alice", "%", "_"):
        assert await named(api, q) == [], q


async def test_a_new_name_and_an_edit_replace_the_old(api, line):
    message = line.alice.write("tuesday")
    await line.settled()
    line.alice.edit(message, "wednesday")
    line.alice.write("hi", sender=Person("Alicia Keys", id=ALICE.id))
    await line.settled()
    assert (len(await named(api, "keys")), await named(api, "alice")) == (1, [])
    assert [it["dir"] for it in await api.items("/messages", q="tuesday")] == ["out"]
    assert [it["dir"] for it in await api.items("/messages", q="wednesday")] == ["in"]


async def test_text_needs_the_right_to_list_messages(rig, line):
    line.alice.write("confidential")
    await line.settled()
    verbs = ("get", "list", "patch", "update")
    clerk = rig.client("clerk", rights=[("default", verb, "conversations") for verb in verbs])
    [listed] = await clerk.items("/conversations", q="alice")
    path = f"/conversations/{listed['id']}"
    answers = [listed, await clerk.get(path), await clerk.post(f"{path}/read")]
    assert "confidential" not in json.dumps([*answers, await clerk.post(f"{path}/archive")])
    assert await named(clerk, "confidential") == []
    assert (await clerk.request("GET", "/messages?q=confidential")).status == 403


@pytest.mark.parametrize("how", ["erasure", "retention", "disappearing"])
async def test_a_name_goes_with_its_messages(rig, api, line, how):
    group = line.bot.create_group()
    line.bot.direct_chat(MARIA).write("hello")
    for sender in (BOB, MARIA):
        group.write(f"@{line.bot.username} hello", sender=sender)
    await line.settled()
    hers = f"sender ->> 'address' = '{address(MARIA)}'"
    if how == "erasure":
        await api.request("DELETE", f"/addresses/{address(MARIA)}")
    elif how == "retention":
        await rig.database.query("UPDATE channels SET retention_days = 1")
        await rig.database.query(f"UPDATE messages SET created_at = '2020-01-01' WHERE {hers}")
    else:
        await rig.database.query(f"UPDATE messages SET disappears_at = now() WHERE {hers}")
    await rig.replicas[0].dispatcher.cleanup.sweep()
    assert await named(api, "maria") == []
    assert "gonz" not in str(await rig.database.dump()).lower()
    assert await named(api, "bob") == [f"telegram:{group.id}"]
