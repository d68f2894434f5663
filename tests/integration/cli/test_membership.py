"""`switchboard run` reports a faulty group, and `can` explains a decision by a group."""

from tests.emulators.slack import SlackEmulator
from tests.support.runner import Runner, access_policy, agent, channel, secret


def allow(group):
    return {"effect": "Allow", "actions": ["receive_message"], "from": {"groups": [group]}}


async def test_a_faulty_group_shows_its_cure_and_can_names_the_group(tmp_path, plugin):
    async with SlackEmulator() as slack, Runner(tmp_path) as runner:
        app = slack.install()
        member, guest = app.add_person("Bob"), app.add_person("Gus")
        app.accounts[guest] = {"is_restricted": True}
        app.scopes.remove("usergroups:read")
        team, user_group = f"slack:team/{app.team}", f"slack:usergroup/{app.add_user_group()}"
        keys = secret("") | {"stringData": {"botToken": app.bot_token, "appToken": app.app_token}}
        on_slack = channel("", "slack", provider="slack", pairing={"required": False})
        del on_slack["spec"]["telegram"]
        on_slack["spec"]["slack"] = {"apiUrl": slack.api_url}
        runner.state = plugin.folder / ".switchboard"

        async def can(person):
            return await plugin("can", f"slack:{person.id}", "--channel", "slack")

        runner.write(agent(), keys, on_slack, access_policy("p", allow(user_group)))
        await runner.start()
        await runner.expect(r"AccessPolicy p  GroupUnavailable  .*scope usergroups:read; add it.*")
        undecided = await can(member)
        assert (undecided.code, "not yet" in undecided.out) == (3, True)
        assert f"if they are in {user_group}" in undecided.out

        runner.write(agent(), keys, on_slack, access_policy("p", allow("slack:team/T0WORKSPACE")))
        await runner.expect(rf"AccessPolicy p  GroupUnavailable  .*use {team}\..*")

        runner.write(agent(), keys, on_slack, access_policy("p", allow(team)))
        await runner.expect(r"AccessPolicy p  Ready.*")
        allowed = await can(member)
        assert (allowed.code, f"p/rules[0], as a member of {team}" in allowed.out) == (0, True)
        assert "default: no rule matches" in (await can(guest)).out
