import pytest

from switchboard_adapter.providers.discord.membership import DiscordMemberships
from switchboard_adapter.providers.discord.state import Directory
from switchboard_adapter.runtime.failures import NotSent
from tests.support.waiting import eventually


def role(mention):
    return f"discord:role/{mention.strip('<@&>')}"


async def known(connection, groups):
    async def faultless():
        return not await connection.group_faults(groups)

    await eventually(faultless)


async def test_one_request_answers_for_a_server_its_roles_and_everyone(bot, alice, inbox):
    guild = bot.join_guild()
    held, other = guild.create_role("Ops"), guild.create_role("Sales")
    guild.add_member(alice, held)
    groups = [f"discord:guild/{guild.id}", f"discord:role/{guild.id}", role(held), role(other)]
    await known(inbox.connection, groups)
    assert await inbox.connection.groups_of(f"discord:{alice.id}", alice.id, groups) == groups[:3]
    assert len(bot.calls_to("get_guild_member")) == 1


async def test_a_pending_member_has_no_role(bot, alice, inbox):
    guild = bot.join_guild()
    guild.add_member(alice, held := guild.create_role("Ops"), pending=True)
    await known(inbox.connection, [role(held)])
    assert await inbox.connection.groups_of(f"discord:{alice.id}", alice.id, [role(held)]) == []


async def test_the_groups_of_a_server_that_removes_the_bot_become_faults(bot, inbox):
    guild = bot.join_guild()
    groups = [f"discord:guild/{guild.id}", role(guild.create_role("Ops"))]
    await known(inbox.connection, groups)
    guild.remove_bot()
    assert list(await eventually(lambda: inbox.connection.group_faults(groups))) == groups


def test_a_role_is_no_fault_until_every_server_has_been_described():
    directory = Directory()
    memberships = DiscordMemberships(None, directory)
    directory.apply_event("READY", {"guilds": [{"id": "1", "unavailable": True}]})
    with pytest.raises(NotSent):
        memberships.group_faults(["discord:role/7"])
    directory.apply_event("GUILD_CREATE", {"id": "1", "roles": [{"id": "7", "name": "Ops"}]})
    assert list(memberships.group_faults(["discord:role/7", "discord:role/8"])) == [
        "discord:role/8"
    ]
