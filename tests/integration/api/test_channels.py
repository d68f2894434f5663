"""Looking at Channels, editing them, and pairing with them."""

from urllib.parse import unquote

import pytest

from tests.support import resources
from tests.support.api import Client
from tests.support.line import ALICE, STRANGER, UNPAIRED, shows
from tests.support.waiting import eventually

CHANNEL = "/channels/telegram"
PAIRING = f"{CHANNEL}/pairing"
PAIRED = "You are paired."


async def edit(api, **body):
    return await api.request("PATCH", CHANNEL, body)


async def test_channels_and_agents_are_paged_by_name(rig, api):
    for name in "cab":
        rig.apply(resources.channel(name))
    first = await api.get("/channels", limit=2)
    rest = await api.get("/channels", cursor=first["next"])
    assert [it["name"] for it in first["items"] + rest["items"]] == ["a", "b", "c"]
    assert (first["items"][0]["spaceSharedWith"], rest["next"]) == (["b", "c"], None)
    [agent] = await api.items("/agents")
    assert (agent["protocol"], agent["channels"]) == ("http", ["a", "b", "c"])


async def test_a_caller_learns_only_of_the_namespaces_that_it_can_see(rig, api):
    rig.apply(resources.channel(namespace="other"))

    async def seen(*rights):
        client = Client(api.origin, rig.access.issue("ada", *rights))
        client.url = f"{api.origin}/api/v1"
        return await client.get("/self")

    assert (await seen((None, None, None)))["namespaces"] == ["default", "other"]
    assert (await seen(("other", "list", "channels")))["namespaces"] == ["other"]
    assert await seen() == {"username": "ada", "address": "kubernetes:ada", "namespaces": []}


async def test_an_edit_changes_what_it_names_and_null_inherits_again(line, api):
    await edit(api, mode="Signal", retry={"maxRetries": 3, "maxBackoffMs": 5000})
    view = (await edit(api, retry={"maxRetries": None})).body
    assert (view["mode"], view["enabled"]) == ("Signal", True)
    assert {key for key, value in view["retry"].items() if value} == {"maxBackoffMs"}
    assert view["inheritedRetry"]["initialBackoffMs"] == 20


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"retry": {"initialBackoffMs": 9000}}, "initialBackoffMs must not be greater"),
        ({"retry": {"maxRetry": 1}}, "retry.maxRetry"),
        ({"secretRef": {"name": "other"}}, "secretRef"),
        ({"enabled": "no"}, "enabled"),
    ],
)
async def test_a_wrong_edit_is_named_and_changes_nothing(rig, api, body, named):
    rig.apply(resources.channel(retry={"maxBackoffMs": 5000}))
    before = await api.get(CHANNEL)
    answer = await edit(api, **body)
    assert answer.problem == (422, "Invalid")
    assert named in answer.body["detail"]
    assert await api.get(CHANNEL) == before


async def test_a_first_wait_above_the_inherited_longest_wait_is_refused(rig, api):
    rig.apply(resources.channel(retry={"initialBackoffMs": 90_000, "maxBackoffMs": 90_000}))
    for retry in ({"maxBackoffMs": None}, {"initialBackoffMs": 80_000, "maxBackoffMs": None}):
        answer = await edit(api, retry=retry)
        assert answer.problem == (422, "Invalid")
        assert "which is inherited as" in answer.body["detail"]


async def test_a_retry_revives_a_failed_channel_and_a_disabled_one_is_told_so(rig, line, api):
    before = await line.reaches("Connected")
    await api.post(f"{CHANNEL}/retry")
    await eventually(lambda: rig.status(line.channel).connection.last_handled_retry)
    assert before.last_handled_retry is None

    await edit(api, enabled=False)
    await eventually(lambda: rig.status(line.channel).connection is None)
    assert (await api.request("POST", f"{CHANNEL}/retry")).problem == (409, "Conflict")


@pytest.mark.parametrize(
    ("policy", "query", "gone"),
    [
        ("Retain", "", False),
        ("Retain", "?withSpace=true", True),
        ("DeleteSpace", "", True),
        ("DeleteSpace", "?withSpace=false", False),
    ],
)
async def test_the_space_goes_only_when_that_is_asked_for(rig, connect, api, policy, query, gone):
    line = await connect(deletionPolicy=policy)
    line.alice.write("hello")
    await line.settled()
    assert (await api.request("DELETE", CHANNEL + query)).body == {"spaceDeleted": gone}
    await eventually(lambda: rig.database.value("SELECT count(deleted_at) FROM channels"))
    assert (await api.items("/conversations") == []) == gone


async def test_going_against_the_deletion_policy_takes_the_right_to_patch(rig, api):
    rig.apply(resources.channel())
    deleter = rig.client("eve", rights=[("default", "delete", "channels")])
    assert (await deleter.request("DELETE", f"{CHANNEL}?withSpace=true")).status == 403
    assert await api.items("/channels")


async def test_one_more_address_is_paired_and_unpaired(line, api):
    waiting = (await api.post(PAIRING))["waiting"]
    assert (await api.post(PAIRING))["waiting"] == waiting
    assert unquote(waiting["image"]).startswith("data:image/svg+xml")
    line.stranger.write(waiting["code"])
    await shows(line.stranger, PAIRED)
    view, address = await api.get(PAIRING), f"telegram:{STRANGER.id}"
    paired = view["addresses"][-1]
    assert paired.pop("pairedAt")
    assert (view["waiting"], paired) == (
        None,
        {"address": address, "name": STRANGER.name, "listed": False},
    )

    assert (await api.request("DELETE", f"{PAIRING}/{address}")).status == 204
    assert (await api.request("DELETE", f"{PAIRING}/{address}")).status == 404
    line.stranger.write("hello")
    await line.settled()
    assert line.stranger.texts == [PAIRED]


async def test_an_identifying_code_tells_its_first_sender_and_pairs_nobody(rig, connect, api):
    line = await connect(**UNPAIRED)
    pairing_code = await line.code()
    code = (await api.post(PAIRING, {"identify": True}))["identification"]["code"]
    line.stranger.write(code.lower())
    line.alice.write(code)
    await line.settled()
    view = await api.get(PAIRING)
    assert view["identification"]["sender"]["addresses"] == [f"telegram:{STRANGER.id}"]
    assert (view["addresses"], view["waiting"]["code"]) == ([], pairing_code)
    assert (line.stranger.texts, line.alice.texts) == ([], [])
    assert str(ALICE.id) not in str(await rig.database.dump())

    await api.request("DELETE", f"/addresses/telegram:{STRANGER.id}")
    assert str(STRANGER.id) not in str(await rig.database.dump())


async def test_no_code_is_issued_before_there_is_an_account_to_send_it_to(rig, api):
    rig.apply(resources.channel())
    assert (await api.request("POST", PAIRING)).problem == (409, "Conflict")
