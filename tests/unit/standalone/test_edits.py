import asyncio

import pytest
import yaml

from switchboard.resources.validation import InvalidManifests
from switchboard.standalone.files.edits import REMOVAL_SECONDS, Edits, RefusedEdit
from switchboard.standalone.files.manifests import TEST_COPY_OF
from switchboard.standalone.files.sources import Sources
from tests.support.runner import access_policy, agent

pytestmark = pytest.mark.looptime

LONG = 10 * REMOVAL_SECONDS
ALLOW = {"effect": "Allow", "actions": ["receive_message"], "from": {"addresses": ["telegram:1"]}}
DENY = ALLOW | {"effect": "Deny"}
POLICY = yaml.safe_dump(access_policy("p", ALLOW, DENY))


def write(file, *names):
    file.write_text(yaml.safe_dump_all(map(agent, names)))


@pytest.fixture
def file(tmp_path):
    write(tmp_path / "m.yaml", "a", "b")
    return tmp_path / "m.yaml"


@pytest.fixture
def refused():
    return []


@pytest.fixture
async def follow(file, refused, monkeypatch):
    """Starts following the file's folder, and returns a list of the names in each set taken."""
    applied, tasks = [], []

    async def inline(function, *arguments):  # The virtual clock does not wait for threads.
        return function(*arguments)

    async def record(edits):
        async for edit in edits.follow():
            if isinstance(edit, RefusedEdit):
                refused.append(edit)
            else:
                applied.append("".join(sorted(key.name for _, key in edit)))

    def follow():
        tasks.append(asyncio.create_task(record(Edits(Sources([file.parent])))))
        return applied

    monkeypatch.setattr(asyncio, "to_thread", inline)
    yield follow
    for task in tasks:
        task.cancel()


async def test_an_addition_is_applied_soon_and_once(file, follow):
    applied = follow()
    write(file, "a", "b", "c")
    await asyncio.sleep(2)
    assert applied == ["abc"]
    await asyncio.sleep(LONG)
    assert applied == ["abc"]


async def test_an_edit_that_is_overtaken_while_it_loads_is_not_applied(file, follow, monkeypatch):
    async def overtaken(function, *arguments):
        write(file, "a", "b", "d")
        return function(*arguments)

    monkeypatch.setattr(asyncio, "to_thread", overtaken)
    applied = follow()
    write(file, "a", "b", "c")
    await asyncio.sleep(LONG)
    assert applied == ["abd"]


async def test_a_removal_must_stand_for_a_while(file, follow):
    applied = follow()
    write(file, "a")
    await asyncio.sleep(REMOVAL_SECONDS)
    assert applied == []
    await asyncio.sleep(2)
    assert applied == ["a"]


async def test_the_copy_for_a_test_turn_is_removed_without_that_wait(file, follow):
    copy = file.with_name("copy.yaml")
    copy.write_text(yaml.safe_dump(agent("c", labels={TEST_COPY_OF: "a"})))
    applied = follow()
    copy.unlink()
    await asyncio.sleep(2)
    assert applied == ["ab"]


async def test_a_file_that_is_written_slowly_removes_nothing(file, follow):
    applied = follow()
    write(file, "a")
    await asyncio.sleep(REMOVAL_SECONDS - 1)
    write(file, "a", "b", "c")
    await asyncio.sleep(LONG)
    assert applied == ["abc"]


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "kind: [", None])
async def test_a_bad_edit_is_reported_once_and_the_next_good_one_applies(
    file, follow, refused, text
):
    applied = follow()
    if text is None:
        file.unlink()
    else:
        file.write_text(text)
    await asyncio.sleep(LONG)
    assert (applied, len(refused)) == ([], 1)
    write(file, "a", "b", "c")
    await asyncio.sleep(LONG)
    assert applied == ["abc"]


async def test_beside_other_files_an_emptied_one_is_kept_and_a_deleted_one_goes(file, follow):
    applied = follow()
    write(file.with_name("other.yaml"), "c")
    await asyncio.sleep(LONG)
    file.write_text("")
    await asyncio.sleep(LONG)
    assert applied == ["abc"]
    file.unlink()
    await asyncio.sleep(LONG)
    assert applied == ["abc", "c"]


async def test_a_start_with_no_resources_is_refused(tmp_path):
    with pytest.raises(InvalidManifests, match="holds no resources"):
        Edits(Sources([tmp_path]))


async def test_a_file_that_is_cut_off_before_its_deny_lifts_nothing_at_once(file, follow):
    file.write_text(POLICY)
    applied = follow()
    file.write_text(yaml.safe_dump(access_policy("p", ALLOW)))
    await asyncio.sleep(REMOVAL_SECONDS)
    assert applied == []
    await asyncio.sleep(2)
    assert applied == ["p"]


async def test_a_link_that_leads_nowhere_does_not_remove_its_policy(file, follow, refused):
    target = file.with_name("kept-elsewhere")
    target.write_text(POLICY)
    file.with_name("policy.yaml").symlink_to(target)
    applied = follow()
    target.unlink()
    await asyncio.sleep(LONG)
    assert (applied, [it.concerns_access for it in refused]) == ([], [True])


@pytest.mark.parametrize(
    ("data", "concerns_access"),
    [
        (POLICY.replace("Deny", "deny").encode(), True),
        (POLICY.replace("AccessPolicy", "AccesPolicy").encode(), True),
        (f"{POLICY}\n[".encode("utf-16"), True),
        (f"{POLICY}---\nkind: Agent".encode(), True),
        (b"kind: Contact", True),
        (b"kind: Agent", False),
        (b"kind: [", False),
    ],
)
async def test_a_refused_edit_says_whether_it_may_restrict_access(
    file, follow, refused, data, concerns_access
):
    follow()
    file.with_name("new.yaml").write_bytes(data)
    await asyncio.sleep(LONG)
    assert [it.concerns_access for it in refused] == [concerns_access]
