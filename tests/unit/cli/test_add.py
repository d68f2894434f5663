"""`add`, up to the moment when the Channel exists."""

import json
import re
import stat
from pathlib import Path

import pytest
import yaml

from hack.paths import ROOT
from switchboard.cli.add import manifests
from switchboard.cli.add.targets import InCluster
from switchboard.cli.errors import CommandFailed
from switchboard.resources.channel import DeletionPolicy, Mode
from switchboard.standalone.added_manifests import write_added
from switchboard.standalone.files.manifests import load
from switchboard_adapter.contract.platforms import DECLARATIONS
from tests.support.runner import agent, channel, secret
from tests.unit.cli.adding import add


def required(provider):
    """The options for its required settings, with the values that its page shows."""
    declaration = DECLARATIONS[provider]
    names = [it.alias for it in declaration.settings.model_fields.values() if it.is_required()]
    if not names:
        return ""
    page = (ROOT / "docs/providers" / f"{provider}.md").read_text()
    manifest = re.search(r"```yaml\n( *apiVersion:.*?)```", page, re.DOTALL)[1]
    shown = yaml.safe_load(manifest)["spec"][declaration.block]
    return " ".join(f"--set {name}={shown[name]}" for name in names)


def printed_spec(arguments):
    result = add(f"{arguments} -o json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["items"][-1]["spec"]


@pytest.mark.parametrize("provider", DECLARATIONS)
def test_what_is_printed_for_git_loads_and_has_no_secret(provider):
    result = add(f"{provider} bot -n team --dry-run {required(provider)}", "marker\n")

    made = {kind: it.resource for (kind, _), it in load({Path(): result.stdout_bytes}).items()}
    assert list(made) == ["Agent", "Channel"]
    assert made["Channel"].agent_key == made["Agent"].key == ("team", "echo")
    keys = DECLARATIONS[provider].secret_keys
    assert bool(made["Channel"].spec.secret_ref) == bool(keys)
    files = " ".join(f"--from-file={key}=FILE" for key in keys)
    assert (f"create secret generic bot --namespace team {files}" in result.stderr) == bool(keys)


@pytest.mark.parametrize("provider", sorted(DECLARATIONS.keys() - {"custom"}))
def test_a_run_is_given_every_providers_credentials_in_private_files(run, provider):
    keys = DECLARATIONS[provider].secret_keys
    piped = "\ufeff" + "".join(f" marker-{key}\r\n" for key in keys)
    assert run.add(f"{provider} bot {required(provider)}", piped).exit_code == 0

    added = run.added()
    assert added["Channel"].spec.agent_ref.name == "assistant"
    assert ("Secret" in added) == bool(keys)
    assert [added["Secret"].value(key).decode() for key in keys] == [f"marker-{it}" for it in keys]
    assert {stat.S_IMODE(it.stat().st_mode) for it in run.state.glob("manifests/*")} == {0o600}


def test_a_value_takes_the_type_of_its_field():
    spec = printed_spec(
        "custom bot --set image=a:1 --set title=007 --set webhooks=True --set settings.port=80"
        " --set custom.settings.site=chat.example --set mode=signal --set spec.retry.maxRetries=3"
        " --set pairing.addresses=custom:1,custom:2 --from-file key=unread"
    )
    assert spec == {
        "provider": "custom",
        "agentRef": {"name": "echo"},
        "secretRef": {"name": "bot"},
        "custom": {
            "image": "a:1",
            "title": "007",
            "webhooks": True,
            "settings": {"port": 80, "site": "chat.example"},
        },
        "mode": "Signal",
        "retry": {"maxRetries": 3},
        "pairing": {"addresses": ["custom:1", "custom:2"]},
    }


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("telegramm bot", "did you mean telegram?"),
        ("1:marker bot", f"choose from {', '.join(DECLARATIONS)}"),
        ("telegram 1:marker", "a Channel's name is up to 52 lower-case letters"),
        ("telegram chat", "is reserved"),
        ("telegram bot 1:marker", "a credential is never an argument"),
        ("telegram bot --set token=1:marker", "token is a credential"),
        ("telegram bot --set 1:marker", "write --set as KEY=VALUE"),
        ("telegram bot --token 1:marker", "a credential is never an argument"),
        ("telegram bot --secret 1:marker", "--secret should be lower-case"),
        ("telegram bot --from-file token=1:marker", "the file for token cannot be read"),
        ("telegram bot --from-file /dev/zero", "longer than 16384 bytes"),
        ("telegram bot -n ../up", "the namespace should be lower-case"),
        ("telegram bot --set transprt=Webhook", "did you mean transport?"),
        ("telegram bot --set transport=marker", "transport: should be 'Polling' or 'Webhook'"),
        ("telegram bot --set retry.maxRetry=1", "did you mean maxRetries?"),
        ("telegram bot --set pairing.addresses=@marker", "never a @username"),
        ("telegram bot --set agentRef.name=other", "give agentRef as --agent"),
        ("telegram bot --agent assistent", "did you mean assistant?"),
        ("slack bot", "one line for botToken, then one for appToken, and has 1"),
        ("slack bot --from-file marker", "with the KEY botToken or appToken"),
        ("sms bot", "add --set number=VALUE: Your Twilio number"),
        ("signal bot --secret keys", "signal has no Secret"),
        ("custom bot --set image=a:1", "add this Channel to a cluster"),
    ],
)
def test_a_slip_is_explained_and_nothing_is_made(run, arguments, cure):
    result = run.add(arguments)
    assert result.exit_code in (1, 2)
    assert cure in result.stderr
    assert run.added() == {}


def test_a_credential_is_read_from_a_file_as_an_editor_saved_it(run, tmp_path):
    (tmp_path / "app").write_bytes("marker-app\r\n".encode("utf-8-sig"))
    assert run.add(f"slack bot --from-file appToken={tmp_path}/app").exit_code == 0
    made = run.added()["Secret"]
    assert (made.value("botToken"), made.value("appToken")) == (b"marker", b"marker-app")


def test_an_agent_is_neither_guessed_nor_made_unasked(run):
    run.has(agent("one"), agent("two"))
    assert "--agent: one, two" in run.add("telegram bot").stderr
    assert "add --yes" in run.add("telegram bot -n team").stderr
    assert run.added() == {}

    assert run.add("telegram bot -n team --yes").exit_code == 0
    assert run.added()["Agent"].key == run.added()["Channel"].agent_key == ("team", "echo")


def test_what_exists_is_changed_only_when_asked_and_keeps_its_other_settings(run):
    run.add("telegram bot --set limits.turnsPerDay=5", "first")
    before = run.added()
    assert "add --overwrite" in run.add("telegram bot --yes").stderr
    assert "there is a telegram Channel bot" in run.add("discord bot --overwrite").stderr
    assert run.added() == before

    assert run.add("telegram bot --overwrite --set mode=Signal").exit_code == 0
    spec = run.added()["Channel"].spec
    assert (spec.limits.turns_per_day, spec.mode) == (5, "Signal")
    assert run.added()["Secret"].value("token") == b"marker"


def test_a_secret_that_is_left_over_is_used_or_changed_only_when_asked(run):
    run.add("telegram bot", "first")
    (run.state / "manifests/default.channel.bot.yaml").unlink()
    assert "--secret bot would use it" in run.add("telegram bot").stderr
    assert run.add("telegram bot --secret bot").stdout == "channel/bot created\n"
    assert run.added()["Secret"].value("token") == b"first"


def test_the_files_that_a_run_was_given_are_never_changed_or_contradicted(run):
    run.has(agent(), secret("marker"), channel("http://127.0.0.1:1"))
    assert "own.yaml has a Channel telegram" in run.add("telegram telegram --overwrite").stderr
    assert "own.yaml has a Secret bot" in run.add("telegram bot --overwrite").stderr
    run.has({"kind": "Agnt"})
    assert "did you mean Agent?" in run.add("telegram other").stderr
    assert run.added() == {}


@pytest.mark.parametrize(
    "value", [Mode.SIGNAL, DeletionPolicy.DELETE_SPACE, ({"nested": [Mode.SIGNAL]},)]
)
def test_an_edit_with_an_enum_is_saved_as_plain_yaml(tmp_path, value):
    write_added(tmp_path / "file", {"spec": value})
    assert yaml.safe_load((tmp_path / "file").read_text()) == {
        "spec": json.loads(json.dumps(value))
    }


def test_a_refusal_that_quotes_a_credential_is_shown_without_it():
    class Quoting:
        def run(self, *arguments, stdin):
            raise CommandFailed(f"denied: marker in {stdin} by {arguments}")

    made = manifests.secret("bot", {"token": "marker"})
    with pytest.raises(CommandFailed, match="denied") as refusal:
        InCluster(Quoting(), "team").write(made, exists=False)
    assert "marker" not in str(refusal.value)
    assert made["data"]["token"] not in str(refusal.value)


def test_an_optional_key_is_offered_checked_and_never_an_argument(run, tmp_path):
    voice, piped = f"voice bot {required('voice')}", "marker-sid\nmarker-token\n"
    assert "It may also hold pin, 6 to 16 digits" in add(f"{voice} --dry-run").stderr
    assert "pin is a credential" in run.add(f"{voice} --set pin=048213", piped).stderr
    (tmp_path / "pin").write_text("marker")
    assert "must be 6 to 16" in run.add(f"{voice} --from-file pin={tmp_path}/pin", piped).stderr
    assert run.added() == {}

    (tmp_path / "pin").write_text("048213\n")
    assert run.add(f"{voice} --from-file pin={tmp_path}/pin", piped).exit_code == 0
    assert run.added()["Secret"].value("pin") == b"048213"
