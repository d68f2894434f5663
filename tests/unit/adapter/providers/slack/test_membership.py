import pytest

from switchboard_adapter.providers.slack.timings import Timings


@pytest.fixture
def groups_of(connect):
    async def groups_of(person, *groups):
        connection = connect()
        await connection.identify()
        assert await connection.group_faults(groups) == {}
        return await connection.groups_of(f"slack:{person.id}", person.id, groups)

    return groups_of


async def test_a_user_group_has_only_its_active_members(app, alice, groups_of):
    left = app.add_person("Left")
    app.accounts[left] = {"deleted": True}
    ids = (app.add_user_group(alice, left), app.add_user_group(), app.add_user_group(alice))
    app.disabled_user_groups.add(ids[2])
    groups = [f"slack:usergroup/{each}" for each in ids]
    assert await groups_of(alice, *groups) == groups[:1]
    assert await groups_of(left, *groups) == []


async def test_someone_whom_slack_does_not_know_is_in_no_group(app, alice, groups_of):
    del app.people[alice.id]
    assert await groups_of(alice, f"slack:team/{app.team}") == []


@pytest.mark.parametrize(
    ("organisation", "in_workspace", "guest", "expected"),
    [
        ("E0ACME", True, False, ["workspace", "organisation"]),
        ("E0ACME", False, False, ["organisation"]),
        ("E0ACME", True, True, []),
        ("E0PARTNER", False, False, []),
    ],
)
async def test_on_enterprise_grid_a_team_is_a_workspace_or_the_organisation(
    app, alice, groups_of, organisation, in_workspace, guest, expected
):
    app.enterprise = "E0ACME"
    grid = {"enterprise_id": organisation, "teams": ["T0OTHER", *[app.team] * in_workspace]}
    app.accounts[alice] = {"team_id": "T0OTHER", "enterprise_user": grid, "is_restricted": guest}
    teams = {"workspace": f"slack:team/{app.team}", "organisation": "slack:team/E0ACME"}
    assert await groups_of(alice, *teams.values()) == [teams[each] for each in expected]


async def test_a_missing_scope_is_a_fault_of_user_groups_until_it_is_added(app, connect):
    groups = [f"slack:usergroup/{app.add_user_group()}", f"slack:team/{app.team}"]
    app.scopes.remove("usergroups:read")
    connection = connect(timings=Timings(user_groups_seconds=0))
    await connection.identify()
    cure = "the app lacks the scope usergroups:read; add it and reinstall"
    assert await connection.group_faults(groups) == {groups[0]: cure}
    app.scopes.add("usergroups:read")
    assert await connection.group_faults(groups) == {}


async def test_another_workspace_is_a_fault_that_names_the_right_one(app, connect):
    connection = connect()
    await connection.identify()
    (fault,) = (await connection.group_faults(["slack:team/T0PARTNER"])).values()
    assert fault.endswith(f"use slack:team/{app.team}")


async def test_all_lookups_share_one_list_of_user_groups(app, connect):
    groups = [f"slack:usergroup/{app.add_user_group()}" for _ in range(3)]
    connection = connect()
    await connection.identify()
    for group in groups:
        await connection.group_faults([group])
    assert len(app.calls_to("usergroups.list")) == 1
