"""Manifests in files: what loads, and how the rest is refused."""

import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hack.paths import ROOT
from switchboard.resources.resource import Key
from switchboard.resources.validation import InvalidManifests, ManifestFault
from switchboard.standalone.files.manifests import load
from switchboard.standalone.files.sources import MAX_FILE_BYTES, Sources

EXAMPLE = (ROOT / "examples/telegram/telegram.yaml").read_text()
FOLDERS = sorted({file.parent for file in ROOT.glob("examples/*/*.yaml")})
DOCUMENTS = list(yaml.safe_load_all(EXAMPLE))
LIST = {"apiVersion": "v1", "kind": "List", "items": DOCUMENTS}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: bot}\n"


def resources(content, name="m.yaml"):
    data = content.encode() if isinstance(content, str) else content
    return {
        manifest.resource.kind: manifest.resource for manifest in load({Path(name): data}).values()
    }


def faults(content, name="m.yaml"):
    with pytest.raises(InvalidManifests) as refusal:
        resources(content, name)
    return str(refusal.value).splitlines()


def examples_in(folder):
    """A folder is one example, unless its files are alternatives. The models have no Channel."""
    if folder.name == "models":
        return []
    return sorted(folder.glob("*.yaml")) if folder.name in ("a2a", "workflows") else [folder]


@pytest.mark.parametrize(
    "example", [each for it in FOLDERS for each in examples_in(it)], ids=lambda it: it.name
)
def test_each_example_loads_and_its_references_resolve(example):
    manifests = load(Sources([example]).read())
    channels = [each.resource for (kind, _), each in manifests.items() if kind == "Channel"]
    assert channels
    for channel in channels:
        assert ("Agent", channel.agent_key) in manifests
        if named := channel.spec.secret_ref:
            secret = manifests["Secret", Key(channel.key.namespace, named.name)]
            assert all(secret.resource.value(key) for key in channel.declaration.secret_keys)


SAME = {
    "crlf": EXAMPLE.replace("\n", "\r\n"),
    "bom": EXAMPLE.encode("utf-8-sig"),
    "powershell": EXAMPLE.replace("\n", "\r\n").encode("utf-16"),
    "empty documents": f"---\n---\n# nothing\n---\n{EXAMPLE}---\n",
    "nulls": EXAMPLE + "  mode:\n  retry: null\n  pairing: {required: ~}\n",
    "namespace": EXAMPLE + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: team}}",
    "list": yaml.safe_dump(LIST),
    "json with tabs": json.dumps(LIST, indent="\t"),
    "json from powershell": json.dumps(LIST).encode("utf-16"),
    "json stream": "\n".join(json.dumps(each, indent=2) for each in DOCUMENTS),
    "merge key": EXAMPLE + "  <<: [{enabled: yes, provider: overridden}, {enabled: no}]\n",
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_to_save_a_manifest_gives_the_same_resources(form):
    assert resources(SAME[form]) == resources(EXAMPLE)


def test_what_kubectl_get_prints_loads_without_what_the_server_added():
    server = {"uid": "u", "generation": 7, "managedFields": [{}], "creationTimestamp": "2026-01-01"}
    items = [
        each | {"metadata": each["metadata"] | server, "status": {"phase": "Failed"}}
        for each in [*DOCUMENTS, DOCUMENTS[2] | {"kind": "Pairing"}]
    ]
    assert resources(yaml.safe_dump(LIST | {"items": items})) == resources(EXAMPLE)


@pytest.mark.parametrize("text", ["2026-01-01", "12:30", "=", "0x_"])
def test_what_kubernetes_takes_for_a_string_is_one(text):
    assert (
        resources(f"{SECRET}stringData:\n  token: {text}")["Secret"].value("token") == text.encode()
    )


def test_string_data_wins_over_data_which_may_be_wrapped():
    text = SECRET + 'data: {a: "b2\\r\\n5l", b: b25l}\nstringData: {b: two}'
    secret = resources(text)["Secret"]
    assert [secret.value(key) for key in "abc"] == [b"one", b"two", None]
    assert "two" not in repr(secret)


def test_json_escapes_for_emoji_are_read():
    text = json.dumps(DOCUMENTS[0] | {"stringData": {"token": "😀"}})
    assert resources(text)["Secret"].value("token") == "😀".encode()


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("enabld: true", "spec.enabld: unknown field; did you mean enabled?"),
        (
            "retry: {max_retries: 1}",
            "spec.retry.max_retries: unknown field; did you mean maxRetries?",
        ),
        ("telegram: {zzz: 1}", "spec.telegram.zzz: unknown field; choose from transport, apiUrl"),
        ("pod: {env: [{name: A, value: b, nam: c}]}", "spec.pod.env[0].nam: unknown field; did"),
        ('enabled: "true"', "spec.enabled: should be true or false, without quotes"),
        ('retry: {maxRetries: "3"}', "spec.retry.maxRetries: should be a whole number"),
        ("retry: {maxRetries: true}", "spec.retry.maxRetries: should be a whole number"),
        ("retry: {maxRetries: -1}", "spec.retry.maxRetries: should be greater than or equal to 0"),
        ("retry: {backoffMultiplier: .nan}", "spec.retry.backoffMultiplier: should be"),
        ("retry: {initialBackoffMs: 2, maxBackoffMs: 1}", "spec.retry: initialBackoffMs must not"),
        ("pairing: {addresses: [4242]}", "spec.pairing.addresses[0]: should be a string; quote it"),
        ("pairing: {addresses: ['@me']}", "spec: each of pairing.addresses must be the numeric"),
        ("space: My Space", "spec.space: should be lower-case letters and digits"),
        ("telegram: {apiUrl: example.com}", "spec.telegram.apiUrl: should be an http:// or"),
        ("telegram: polling", "spec.telegram: should be a mapping of fields"),
    ],
)
def test_a_wrong_field_is_named_with_its_file_resource_and_cause(line, fault):
    [found] = faults(f"{EXAMPLE}  {line}\n")
    assert found.startswith(f"m.yaml: Channel telegram: {fault}")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("kind: channel", "document 1: kind: channel cannot be used here; did you mean Channel?"),
        ("kind: Job", "document 1: kind: Job cannot be used here; choose from Channel, Agent"),
        ("a: b", "document 1: kind: is required"),
        ("kind: List\nitems: [1]", "document 1, item 1: should be a mapping"),
        ("apiVersion: v1\nkind: Secret", "Secret in document 1: metadata: is required"),
        (SECRET.replace("bot", "My Bot"), "Secret in document 1: metadata.name: should be lower"),
        (SECRET.replace("v1", "v2"), "Secret bot: apiVersion: should be v1"),
        (f"{SECRET}---\n{SECRET}", "Secret bot: is already defined in m.yaml"),
        (SECRET * 2, "line 4: the key apiVersion appears twice; put a line of --- between"),
        ('{"a": 1, "a": 2}', "the key a appears twice"),
        ("a:\n\tb: c", "line 2: not valid YAML"),
        ("a: {{ value }}", "line 1: a key must be plain text"),
        ("<<: 1", "line 1: << takes a mapping"),
        ("# é\na: b".encode("latin-1"), "byte "),
    ],
)
def test_a_wrong_document_is_explained(text, fault):
    [found] = faults(text)
    assert found.startswith(f"m.yaml: {fault}")


@pytest.mark.parametrize("pasted", [("kind: Agent", "kind:\xa0Agent"), ("  name", "\xa0\xa0name")])
def test_a_no_break_space_is_named(pasted):
    [fault] = faults(EXAMPLE.replace(*pasted))
    assert "has a no-break space" in fault


def test_a_json_file_is_refused_as_json():
    [found] = faults('{\n"a": 1,}', "m.json")
    assert found.startswith("m.json: line 2: not valid JSON")


def test_all_faults_are_reported_at_once():
    contents = {Path("a"): f"{EXAMPLE}  mode: x\n  space: X\n".encode(), Path("b"): b"["}
    with pytest.raises(InvalidManifests) as refusal:
        load(contents)
    found = [(fault.file.name, fault.field) for fault in refusal.value.faults]
    assert found == [("a", "spec.mode"), ("a", "spec.space"), ("b", "")]


@pytest.mark.parametrize(
    "body",
    [
        'stringData: {token: "1:MARKER}',
        "stringData: {token: *MARKER}",
        "stringData: {token: !MARKER x}",
        "stringData: {token: !!int MARKER}",
        "stringData: {token: [MARKER]}",
        "stringData: {'1:MARKER': x}",
        "stringData:\n  token:MARKER",
        "stringData:\n  token: a: MARKER",
        'stringData: {token: "\\qMARKER"}',
        "stringdata: {token: MARKER}",
        "data: {token: 1:MARKER}",
        "1:MARKER: a\n1:MARKER: b",
    ],
)
def test_no_fault_quotes_a_secret(body):
    assert "MARKER" not in "".join(faults(SECRET + body))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nested more than 32"),
        ("- " * 100_000, "nested more than 32"),
        ("- &0 x\n" + "".join(f"- &{n + 1} [*{n}]\n" for n in range(40)), "nested more than 32"),
        ("- &0 x\n" + "".join(f"- &{n + 1} [*{n}, *{n}]\n" for n in range(30)), "aliases expand"),
        ("- &a " + "x" * 100_000 + "\n- *a" * 20, "aliases expand"),
        ("&a [*a]", "names no earlier anchor"),
    ],
    ids=range(6),
)
def test_nesting_and_aliases_are_bounded(text, cause):
    [found] = faults(text)
    assert cause in found


@given(st.integers(0, len(EXAMPLE)), st.text("\n\t -:[]{}&*!|>'\"#?,%<0a\0", max_size=4))
def test_a_damaged_file_loads_or_is_refused_without_its_token(position, slip):
    try:
        resources(EXAMPLE[:position] + slip + EXAMPLE[position:])
        said = ""
    except InvalidManifests as refusal:
        said = str(refusal)
    assert "replace-with-your-token" not in said


def test_a_folder_gives_its_visible_manifests(tmp_path):
    for name in ("a.yaml", "b.yml", "c.json", ".#a.yaml", "a.yaml~", "README.md"):
        (tmp_path / name).touch()
    (tmp_path / "deeper.yaml").mkdir()
    assert [file.name for file in Sources([tmp_path]).read()] == ["a.yaml", "b.yml", "c.json"]


def test_a_missing_or_oversized_file_is_a_fault(tmp_path):
    missing, large = tmp_path / "missing", tmp_path / "large"
    large.write_bytes(b"#" * (MAX_FILE_BYTES + 1))
    assert list(Sources([missing, large]).read().values()) == [
        ManifestFault(file=missing, cause="cannot be read: No such file or directory"),
        ManifestFault(file=large, cause="is larger than 4 MiB; split it"),
    ]


def test_a_pipe_keeps_what_it_first_gave():
    reading, writing = os.pipe()
    os.write(writing, b"a: b")
    os.close(writing)
    sources = Sources([Path(f"/dev/fd/{reading}")])
    assert [*sources.read().values(), *sources.read().values()] == [b"a: b", b"a: b"]
    os.close(reading)
