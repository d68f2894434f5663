"""Every later version must pass these on what every release left. Add to them, and edit none."""

import json
from base64 import urlsafe_b64decode
from datetime import UTC, datetime

import aiohttp
import pytest
import yaml
from jsonschema import Draft202012Validator
from yarl import URL

from hack.paths import BIN, CHART, ROOT
from hack.shell import run
from switchboard.store import schema
from switchboard.store.database import pool
from switchboard.store.outbound import dead_letters
from tests.integration.upgrades import script
from tests.integration.upgrades.installation import (
    RELEASES,
    digests,
    postgres_tool,
    read_json,
    read_manifests,
)

AGE = """
    SELECT format('UPDATE %I SET %2$I = %2$I + $1', table_name, column_name)
    FROM information_schema.columns WHERE table_schema = 'public' AND udt_name = 'timestamptz'
"""


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request, agent):
    agent.handler = script.answer
    return request.param


def within(old, new):
    """What `new` has of the fields that `old` has. An adapter ignores the others."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {name: within(value, new.get(name)) for name, value in old.items()}


def test_this_release_has_left_its_fixtures():
    assert (RELEASES / yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]).is_dir()


async def test_its_adapters_are_answered_as_they_were(release, installation):
    await installation.start(release)
    link = await installation.dial("pager")
    for line in map(json.loads, (release / "link.jsonl").read_text().splitlines()):
        if frame := line.get("adapter"):
            await link.send(frame)
        else:
            expected = line["dispatcher"]
            found = await link.next(expected["type"])
            if url := expected.pop("fullTextUrl", None):
                assert URL(found["fullTextUrl"]).parent == URL(url).parent
            assert within(expected, found) == expected
            assert found.get("refusal") == expected.get("refusal")
    await installation.reaches(installation.channel("pager"), "Connected")


async def test_its_database_opens_in_a_new_cluster_and_the_work_goes_on(release, installation):
    database, facts = installation.database, read_json(release / "facts.json")
    dump = (release / "database.sql").read_bytes()
    await postgres_tool("psql", "--set=ON_ERROR_STOP=1", database.url, stdin=dump)
    # As if the dump were of today, so that nothing in it has expired.
    age = datetime.now(UTC) - datetime.fromisoformat(facts["dumpedAt"])
    for (statement,) in await database.query(AGE):
        await database.query(statement, age)
    replica, api = await installation.start(release, "new"), installation.client()

    named = await api.items("/conversations", q="ALIC")
    assert "Alice" in [each["name"] for it in named for each in it["participants"]]
    assert [it["dir"] for it in await api.items("/messages", q="482 913")] == ["out", "in"]

    home = await script.connect(installation, "home")
    assert (await script.take(home))["file"]["name"] == "a.pdf"
    assert urlsafe_b64decode(home.frames[-3]["dispatcher"]["data"]) == b"unsent"
    await script.hear(home, "bob", "still paired")
    assert (await script.take(home))["text"] == "re: still paired"
    assert "mirror" in [it["text"] for it in installation.agent.requests[-1]["history"]]

    pager = await script.connect(installation, "pager")
    await script.hear(pager, "alice", "yes")
    assert (await script.take(pager))["text"] == "approved"

    assert [it["refusal"] for it in await api.items("/deadletters")] == ["the pager is off"]
    assert [it["obstacle"] for it in await api.items("/deadletters")] == [None]
    (watch,) = await api.items("/agents/assistant/watches")
    assert "482913" in str(await api.get(f"/agents/assistant/watches/{watch['id']}"))
    async with aiohttp.request("GET", replica.pages_url + URL(facts["shareLink"]).path) as page:
        assert "word end" in await page.text()


@pytest.mark.parametrize(
    ("change", "meant_for"),
    [
        ("UPDATE channels SET account = 'custom/pager:other' WHERE id = 1", "custom/pager:pager"),
        ("UPDATE messages SET once = NULL", None),
    ],
)
async def test_its_dead_letters_are_never_given_to_another_account(
    release, installation, change, meant_for
):
    database = installation.database
    dump = (release / "database.sql").read_bytes()
    await postgres_tool("psql", "--set=ON_ERROR_STOP=1", database.url, stdin=dump)
    await database.query(change)
    async with pool(database.url) as db:
        await schema.migrate(db)
        [letter] = await dead_letters.read(db, "default", [1])
    assert letter.meant_for == meant_for


def test_its_manifests_are_valid_and_their_pods_count_as_unedited(release):
    assert digests(release) == read_json(release / "facts.json")["digests"]
    schemas = {
        (crd["spec"]["names"]["kind"], f"{crd['spec']['group']}/{version['name']}"): version
        for crd in (yaml.load(it.read_text(), yaml.CSafeLoader) for it in ROOT.glob("crds/*.yaml"))
        for version in crd["spec"]["versions"]
        if version["served"]
    }
    written = list(yaml.safe_load_all((release / "manifests.yaml").read_text()))
    assert len(written) == len(read_manifests(release))
    for manifest in written:
        version = schemas[manifest["kind"], manifest["apiVersion"]]
        Draft202012Validator(version["schema"]["openAPIV3Schema"]).validate(manifest)


def test_its_values_still_render_and_a_new_tag_leaves_the_database_alone(release):
    def render(*flags):
        text = run(BIN / "helm", "template", CHART, "--values", release / "values.yaml", *flags)
        return {it["kind"]: it for it in yaml.load_all(text, yaml.CSafeLoader) if it}

    old, new = render(), render("--set=image.tag=next")
    assert old["StatefulSet"]["spec"] == new["StatefulSet"]["spec"]
    assert release.name not in str(old["StatefulSet"]["spec"])
    assert old["Job"]["metadata"]["name"] != new["Job"]["metadata"]["name"]
