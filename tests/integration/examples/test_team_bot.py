"""examples/team-bot, as docs/guides/team-bot.md runs it."""

import yaml

from hack.paths import ROOT
from tests.emulators.model import FakeModel, call
from tests.emulators.slack import SlackEmulator
from tests.support.runner import CODE, PATIENCE_SECONDS, Runner
from tests.support.waiting import eventually

EXAMPLE = ROOT / "examples/team-bot/team-bot.yaml"


async def until(chat, words):
    await eventually(lambda: any(words in it for it in chat.texts), PATIENCE_SECONDS)


async def test_a_member_asks_a_lead_approves_and_a_stranger_is_ignored(tmp_path, database, serve):
    deployer = await serve("assistant/deployer.py")
    async with SlackEmulator() as slack, FakeModel() as model, Runner(tmp_path) as runner:
        app = slack.install()
        owner, lead, member, stranger = map(app.add_person, ("Olga", "Alice", "Bob", "Mallory"))
        text = EXAMPLE.read_text().replace("U0000ALICE", lead.id).replace("T0WORKSPACE", app.team)
        app.accounts[stranger] = {"team_id": "T0PARTNER"}
        secret, agent, channel, *access = yaml.safe_load_all(text)
        secret["stringData"] = {"botToken": app.bot_token, "appToken": app.app_token}
        agent["spec"]["model"]["baseUrl"] = model.spec()["baseUrl"]
        agent["spec"]["model"]["mcpServers"][0]["url"] = f"{deployer.url}/mcp"
        channel["spec"]["slack"] = {"apiUrl": slack.api_url}
        runner.write(secret, agent, channel, *access)
        model.script(
            call("deploy_service", service="shop", version="1.1"), lambda asked: asked.results[0]
        )
        await runner.start("--database-url", database.url)
        app.direct(owner).write(owner, (await runner.expect(rf".* send the code ({CODE}) .*"))[1])
        await until(app.direct(owner), "You are paired.")

        room = app.add_channel()
        room.write(stranger, f"<@{app.bot.id}> deploy shop 6.6")
        request = room.write(member, f"<@{app.bot.id}> deploy shop 1.1")
        (prompt,) = await eventually(
            lambda: [it for it in room.sent if it.buttons], PATIENCE_SECONDS
        )
        assert prompt.parent is request
        await until(app.direct(lead), "deploy_service")
        approve = prompt.buttons[prompt.labels.index("Approve")]

        room.press(member, prompt, approve)
        await until(room, "Only the owner or Alice can approve this.")
        assert deployer.printed("deployed") == []

        room.press(lead, prompt, approve)
        await until(room, "shop now runs 1.1")
        assert deployer.printed("deployed") == ["deployed shop 1.1"]
        assert "6.6" not in str([asked.body for asked in model.requests])
