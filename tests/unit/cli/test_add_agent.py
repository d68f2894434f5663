"""`add` creates an Agent, with the test turn left out."""

import json
from pathlib import Path

import pytest
import yaml

from switchboard.agents.egress.sessions import Egress
from switchboard.agents.failures import UrlRefused
from switchboard.cli.add import manifests
from switchboard.cli.add.agent import causes, questions
from switchboard.cli.add.agent.request import AgentRequest
from switchboard.cli.add.targets import InCluster
from switchboard.cli.errors import CommandFailed
from switchboard.resources.resource import Key
from switchboard.standalone.added_manifests import RunSources, added_file, write_added
from switchboard.standalone.files.cluster import FileCluster
from switchboard.standalone.files.manifests import load
from tests.support.runner import agent, secret
from tests.unit.cli.adding import add

OPENAI = "--server openai --model gpt-5 --no-test"
GATEWAY = "--server https://gateway.example/v1 --model gpt-5 --no-test"
ITS_KEY = {"secretRef": {"name": "helper-key"}}


def spec_in(run):
    return yaml.safe_load((run.state / "manifests/default.agent.helper.yaml").read_text())["spec"]


@pytest.mark.parametrize(
    "pasted",
    [
        "\ufeff sk-marker= \r\n",
        '"sk-marker="',
        "Bearer sk-marker=",
        "Authorization: Bearer sk-marker=",
        "x-api-key: sk-marker=",
        "OPENAI_API_KEY=sk-marker=",
        "export ANTHROPIC_API_KEY='sk-marker='\n\n",
    ],
)
def test_a_key_is_stored_without_what_was_copied_along(run, pasted):
    done = run.add(f"agent helper {OPENAI}", pasted)
    assert done.stdout == "secret/helper-key created\nagent/helper created\n"
    assert run.added()["Secret"].value("token") == b"sk-marker="
    assert spec_in(run) == {"model": {"name": "openai:gpt-5"} | ITS_KEY}


@pytest.mark.parametrize(
    ("options", "stdin", "key"),
    [
        ("", "", {}),
        ("--no-key", "marker", {}),
        ("--key-secret mine", "marker", {"secretRef": {"name": "mine"}}),
        ("--secret mine", "marker", {"secretRef": {"name": "mine"}}),
    ],
)
def test_no_secret_is_made_without_a_new_key(run, options, stdin, key):
    assert run.add(f"agent helper --a2a a:80 --no-test {options}", stdin).exit_code == 0
    assert (spec_in(run), list(run.added())) == ({"a2a": {"url": "http://a:80"} | key}, ["Agent"])


@pytest.mark.parametrize(
    ("arguments", "stdin", "cure"),
    [
        ("agent helper --no-test", "", "say what answers: --server"),
        ("agent helper --server openai --no-test", "", "add --model NAME"),
        (f"agent helper {OPENAI}", "", "OpenAI needs a key; write it on standard input"),
        (f"agent helper {OPENAI} --no-key", "", "leave out --no-key"),
        (f"agent helper {OPENAI}", "marker\nmarker", "store the credential alone"),
        (f"agent helper {OPENAI}", "marker\u200b", "not ASCII"),
        (f"agent helper {OPENAI} --key-file sk-marker", "", "cannot be read"),
        (f"agent helper {OPENAI} --from-file token=/dev/zero", "", "longer than 16384"),
        (f"agent helper {OPENAI} --key-secret a --no-key", "", "give only one of"),
        (f"agent helper {OPENAI} --a2a a:80", "", "give --a2a, or else"),
        (f"agent helper {OPENAI} sk-marker", "", "never an argument"),
        (f"agent helper {OPENAI} --set apiKey=marker", "", "the key is a credential"),
        (f"agent helper {OPENAI} --set model.baseUrl=x", "", "give baseUrl as --server"),
        (f"agent helper {OPENAI} --set instruction=x", "", "did you mean instructions?"),
        (f"agent helper {OPENAI} --set timeoutSeconds=0", "", "spec.timeoutSeconds"),
        (f"agent ../Marker {OPENAI}", "marker", "a new Agent's name is up to 63"),
        (f"agent assistant {OPENAI} --overwrite", "marker", "own.yaml has an Agent assistant"),
        (f"telegram bot {OPENAI} --overwrite", "marker", "name the new one with --agent"),
        (f"telegram bot {OPENAI} --agent helper", "marker", "needs a key; add --key-file"),
        (f"telegram bot {GATEWAY} --agent helper", "", "one line for token"),
    ],
)
def test_a_slip_is_explained_and_nothing_is_made(run, arguments, stdin, cure):
    result = run.add(arguments, stdin)
    assert result.exit_code in (1, 2)
    assert cure in result.stderr
    assert run.added() == {}


def test_a_change_keeps_the_other_settings_and_the_key_stays_with_its_server(run):
    headers = 'headers=[{"name":"X-Team","value":"a"}]'
    run.add(f"agent helper {GATEWAY} --set instructions=Hi --set timeZone=UTC --set {headers}")
    first = spec_in(run)
    assert "add --overwrite" in run.add(f"agent helper {OPENAI} --yes").stderr

    assert run.add("agent helper --overwrite --model other --no-test", "").exit_code == 0
    assert spec_in(run) == first | {"model": first["model"] | {"name": "openai:other"}}

    assert run.add("agent helper --overwrite --server a:80 --model m --no-test", "").exit_code == 0
    moved = {"name": "openai:m", "baseUrl": "http://a:80/v1", "instructions": "Hi"}
    assert spec_in(run) == {"model": moved, "timeZone": "UTC"}


def test_a_new_key_replaces_the_old_one_unless_the_server_changes_too(run):
    run.add(f"agent helper {OPENAI}", "first")
    done = run.add("agent helper --overwrite --no-test", "second")
    assert done.stdout == "secret/helper-key configured\nagent/helper configured\n"

    done = run.add(f"agent helper --overwrite {GATEWAY}", "third")
    assert "no longer use the Secret helper-key," in done.stderr
    stored = load(RunSources([], run.state).read())
    names = ("helper-key", spec_in(run)["model"]["secretRef"]["name"])
    keys = [stored["Secret", ("default", name)].resource.value("token") for name in names]
    assert keys == [b"second", b"third"]


@pytest.mark.parametrize("theirs", [agent("helper"), secret("theirs", "helper-key")])
def test_an_agent_or_secret_that_was_made_otherwise_is_never_overwritten(run, theirs):
    key = Key("default", theirs["metadata"]["name"])
    write_added(added_file(run.state, theirs["kind"], key), theirs)
    before = run.added()
    assert "`add agent` did not make" in run.add(f"agent helper {OPENAI} --overwrite").stderr
    assert run.added() == before


def test_a_key_that_would_cross_the_internet_in_the_clear_is_warned_of(run):
    on = "--model m --no-test --server"
    assert "without encryption" in run.add(f"agent one {on} http://gateway.example").stderr
    assert "without encryption" not in run.add(f"agent two {on} http://vllm:8000").stderr


@pytest.mark.parametrize("what", ["agent helper", "telegram bot --agent helper"])
def test_what_is_printed_for_git_loads_and_has_no_key(what):
    result = add(f"{what} {OPENAI} -n team --dry-run", "marker\n")
    made = {kind: it.resource for (kind, _), it in load({Path(): result.stdout_bytes}).items()}
    assert made["Agent"].key == ("team", "helper")
    assert made["Agent"].spec.model.secret_ref.name == "helper-key"
    assert list(made) == (["Agent"] if what.startswith("agent") else ["Agent", "Channel"])
    assert "secret generic helper-key --namespace team --from-file=token=FILE" in result.stderr


def test_what_is_printed_for_a_local_server_says_where_it_works():
    result = add("agent helper --server ollama --model qwen3:8b -o json")
    [printed] = json.loads(result.stdout)["items"]
    assert printed["spec"] == {
        "model": {"name": "openai:qwen3:8b", "baseUrl": "http://localhost:11434/v1"}
    }
    assert "on a cluster, name a Service" in result.stderr


@pytest.mark.parametrize(
    "given", [{"server": "ollama"}, {"server": "0.0.0.0:8000"}, {"a2a": "http://[::1]:80"}]
)
def test_localhost_is_refused_on_a_cluster(given):
    with pytest.raises(CommandFailed, match="localhost is the dispatcher's own pod"):
        questions.server_for(AgentRequest(**given), None, on_cluster=True)


def test_an_agent_on_a_cluster_is_replaced_so_that_no_old_field_stays():
    verbs = []

    class Recording:
        def run(self, *arguments, stdin):
            verbs.append(arguments[0])

    for manifest in (manifests.echo_agent("a"), manifests.secret("a", {})):
        InCluster(Recording(), "team").write(manifest, exists=True)
    assert verbs == ["replace", "apply"]


@pytest.mark.parametrize(
    ("on_cluster", "cure"),
    [(True, "dispatcher.agentPrivateCidrs"), (False, "--agent-private-cidr")],
)
async def test_a_refused_address_gets_the_cure_of_its_installation(on_cluster, cure):
    with pytest.raises(UrlRefused) as refusal:  # No range is allowed, so loopback is private too.
        await Egress(FileCluster(), allowed=()).probe("default", "http://127.0.0.1:1")
    fault = {"reason": refusal.value.reason, "message": f"spec.model: {refusal.value}"}
    said = causes.of_fault(fault, on_cluster=on_cluster)
    assert said.startswith("127.0.0.1 is a private address")
    assert cure in said
