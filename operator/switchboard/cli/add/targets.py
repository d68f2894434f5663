"""Writes resources to a cluster with kubectl, or to the files of a `switchboard run`."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from switchboard.cli.add import manifests
from switchboard.cli.client.api import ApiClient
from switchboard.cli.client.endpoints import ClusterEndpoint
from switchboard.cli.client.kubectl import Forbidden, Kubectl
from switchboard.cli.errors import CommandFailed
from switchboard.cli.output import Json
from switchboard.resources.resource import GROUP, Key
from switchboard.resources.validation import InvalidManifests
from switchboard.standalone.added_manifests import RunSources, added_file, write_added
from switchboard.standalone.files.manifests import TEST_COPY_OF, Manifest, load
from switchboard.standalone.files.secret import Secret
from switchboard.standalone.run_info import find_run

_CREATE = ("create",)
# Applying on the client would copy the credentials into an annotation.
_UPDATE = ("apply", "--server-side", "--force-conflicts")
# Applying would keep the fields that `create` has set, such as the URL of an earlier server.
_REPLACE = ("replace",)

_RESOURCES = {"Agent": f"agents.{GROUP}", "Channel": f"channels.{GROUP}", "Secret": "secrets"}

_SECRET_USERS = (
    *(_RESOURCES["Agent"], _RESOURCES["Channel"], "pods", "serviceaccounts"),
    *("deployments.apps", "statefulsets.apps", "daemonsets.apps", "cronjobs.batch", "jobs.batch"),
    "ingresses.networking.k8s.io",
)


class DefinedInFile(CommandFailed):
    """A resource is in one of the files that a run was given, which `add` never changes."""

    def __init__(self, fact: str, cure: str) -> None:
        super().__init__(f"{fact}; {cure}")
        self.fact = fact


@dataclass(frozen=True)
class Write:
    """A manifest to create, or to update if it exists."""

    manifest: Json = field(repr=False)
    exists: bool = False

    def __str__(self) -> str:
        return f"{self.manifest['kind'].lower()}/{self.manifest['metadata']['name']}"


class ManifestTarget(Protocol):
    """A namespace in which `add` can read and write resources."""

    namespace: str
    is_cluster: bool

    def agents(self) -> list[str]:
        """Returns the names of the Agents, apart from the temporary copies for test turns."""

    def test_copies(self, agent: str) -> list[Json]:
        """Returns the manifests of an Agent's temporary copies."""

    def read(self, kind: str, name: str) -> Json | None:
        """Returns a resource's name, labels, annotations and spec, but never a Secret's data."""

    def channel_spec(self, name: str) -> Json | None:
        """Returns the spec of a Channel, even of one that `add` may not change."""

    def has_secret(self, name: str) -> bool: ...

    def possible_secret_users(self) -> list[Json]:
        """Returns the manifests of everything in the namespace that can name a Secret."""

    def patch_secret(self, name: str, values: Mapping[str, str], *, dry_run: bool = False) -> None:
        """Changes these keys of a Secret that exists, and keeps its other keys."""

    def check(self, manifest: Json, *, exists: bool) -> None:
        """Fails if `write` would, and changes nothing."""

    def write(self, manifest: Json, *, exists: bool) -> None: ...

    def check_deletion(self, kind: str, name: str) -> None:
        """Fails if `delete` would, and changes nothing."""

    def delete(self, kind: str, name: str) -> None:
        """Deletes a resource that `add` has written, if it exists."""


class InCluster:
    """A namespace of a cluster, which is reached with the caller's own rights."""

    is_cluster = True

    def __init__(self, kubectl: Kubectl, namespace: str) -> None:
        self._kubectl = kubectl
        self.namespace = namespace

    def agents(self) -> list[str]:
        return [each["metadata"]["name"] for each in self._agents(f"!{TEST_COPY_OF}")]

    def test_copies(self, agent: str) -> list[Json]:
        return self._agents(f"{TEST_COPY_OF}={agent}")

    def read(self, kind: str, name: str) -> Json | None:
        try:
            found = self._run("get", _RESOURCES[kind], name, "--ignore-not-found", "-o", "json")
        except Forbidden as refusal:
            cure = "choose another name, since it cannot be told whose it is"
            raise (Forbidden(f"{refusal}; {cure}") if kind == "Secret" else refusal) from None
        return _as_written(json.loads(found)) if found.strip() else None

    def channel_spec(self, name: str) -> Json | None:
        found = self.read("Channel", name)
        return found["spec"] if found else None

    def possible_secret_users(self) -> list[Json]:
        return list(json.loads(self._run("get", ",".join(_SECRET_USERS), "--output=json"))["items"])

    def patch_secret(self, name: str, values: Mapping[str, str], *, dry_run: bool = False) -> None:
        patch = {"data": manifests.secret(name, values)["data"]}
        how = ("--type=merge", "--patch-file=/dev/stdin", *["--dry-run=server"] * dry_run)
        self._pipe(patch, "patch", _RESOURCES["Secret"], name, *how)

    def has_secret(self, name: str) -> bool:
        """Finds out with a dry run of `create`, which needs no right to read Secrets."""
        try:
            self.check(manifests.secret(name, {}), exists=False)
        except CommandFailed as failure:
            if "(AlreadyExists)" not in str(failure):
                raise
            return True
        return False

    def check(self, manifest: Json, *, exists: bool) -> None:
        self._send(manifest, *_verb(manifest, exists=exists), "--dry-run=server")

    def write(self, manifest: Json, *, exists: bool) -> None:
        self._send(manifest, *_verb(manifest, exists=exists))

    def check_deletion(self, kind: str, name: str) -> None:
        self._delete(kind, name, "--dry-run=server")

    def delete(self, kind: str, name: str) -> None:
        self._delete(kind, name)

    def _delete(self, kind: str, name: str, *how: str) -> None:
        self._run("delete", _RESOURCES[kind], name, "--ignore-not-found", "--wait=false", *how)

    def _agents(self, selector: str) -> list[Json]:
        listed = self._run("get", _RESOURCES["Agent"], f"--selector={selector}", "--output=json")
        return [_as_written(each) for each in json.loads(listed)["items"]]

    def _send(self, manifest: Json, *how: str) -> None:
        self._pipe(manifest, *how, "-f", "-")

    def _pipe(self, manifest: Json, *arguments: str) -> None:
        """Gives kubectl the manifest on standard input, where no other program can see it."""
        try:
            self._run(*arguments, "--field-manager=switchboard-add", stdin=json.dumps(manifest))
        except CommandFailed as failure:
            raise CommandFailed(_without_credentials(str(failure), manifest)) from None

    def _run(self, *arguments: str, stdin: str | None = None) -> str:
        return self._kubectl.run(*arguments, f"--namespace={self.namespace}", stdin=stdin)


def _verb(manifest: Json, *, exists: bool) -> tuple[str, ...]:
    if not exists:
        return _CREATE
    return _REPLACE if manifest["kind"] == "Agent" else _UPDATE


def _as_written(stored: Json) -> Json:
    kept = ("name", "labels", "annotations")
    metadata = {key: value for key, value in stored["metadata"].items() if key in kept}
    return {"metadata": metadata, "spec": stored.get("spec", {})}


def _without_credentials(error_text: str, manifest: Json) -> str:
    """Hides the Secret's values in an error, since an admission policy may quote them."""
    for encoded in manifest.get("data", {}).values():
        error_text = error_text.replace(encoded, "(hidden)")
        error_text = error_text.replace(base64.b64decode(encoded).decode(), "(hidden)")
    return error_text


class InRun:
    """A namespace of a `switchboard run`. Resources are files in the run's state folder."""

    is_cluster = False

    def __init__(self, state: Path, namespace: str) -> None:
        if (run := find_run(state)) is None:
            raise CommandFailed(
                f"no switchboard run is using {state}; start one, or correct --state"
            )
        self._state = state
        self.namespace = namespace
        # A pipe was the run's to read, and gives nothing a second time.
        rereadable = [each for each in run.files if each.is_file() or each.is_dir()]
        try:
            self._manifests = load(RunSources(rereadable, state).read())
        except InvalidManifests as error:
            raise CommandFailed(
                f"the run takes nothing new until this is mended:\n{error}"
            ) from None

    def agents(self) -> list[str]:
        return sorted(each.resource.key.name for each in self._agents(copy_of=None))

    def test_copies(self, agent: str) -> list[Json]:
        return [_written_in(each) for each in self._agents(copy_of=agent)]

    def read(self, kind: str, name: str) -> Json | None:
        found = self._own(kind, name)
        return _written_in(found) if found else None

    def channel_spec(self, name: str) -> Json | None:
        found = self._manifests.get(("Channel", self._key(name)))
        return _written_in(found)["spec"] if found else None

    def has_secret(self, name: str) -> bool:
        return self._own("Secret", name) is not None

    def possible_secret_users(self) -> list[Json]:
        return [
            {"kind": kind, **_written_in(each)}
            for (kind, key), each in self._manifests.items()
            if key.namespace == self.namespace
        ]

    def patch_secret(self, name: str, values: Mapping[str, str], *, dry_run: bool = False) -> None:
        found = self._own("Secret", name)
        if not (found and isinstance(old := found.resource, Secret)):
            raise CommandFailed(f"the Secret {name} is gone; try again")
        patched = manifests.secret(name, values)
        patched["metadata"]["labels"] = old.metadata.labels
        patched["data"] = old.data | patched["data"]
        patched["stringData"] = {
            key: it for key, it in old.string_data.items() if key not in values
        }
        if not dry_run:
            self.write(patched, exists=True)

    def check(self, manifest: Json, *, exists: bool) -> None:
        name = manifest["metadata"]["name"]
        if manifest["kind"] == "Channel" and manifests.checked(name, manifest["spec"]).image:
            raise CommandFailed(
                "switchboard run starts no containers; add this Channel to a cluster"
            )

    def write(self, manifest: Json, *, exists: bool) -> None:
        file = added_file(self._state, manifest["kind"], self._key(manifest["metadata"]["name"]))
        if file.exists() and not exists:
            raise CommandFailed(f"another command has just written {file}; repeat this command")
        written = manifests.in_namespace(manifest, self.namespace)
        # To a run, a manifest that has not changed does not undo a `delete`.
        written["metadata"]["annotations"] = {manifests.ADDED_AT: datetime.now(UTC).isoformat()}
        try:
            write_added(file, written)
        except OSError as error:
            raise CommandFailed(f"cannot write {file}: {error.strerror}") from None

    def check_deletion(self, kind: str, name: str) -> None:
        """Whoever can write a file in the state folder can also delete it."""

    def delete(self, kind: str, name: str) -> None:
        file = added_file(self._state, kind, self._key(name))
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise CommandFailed(f"cannot delete {file}: {error.strerror}") from None

    def _agents(self, *, copy_of: str | None) -> list[Manifest]:
        return [
            each
            for (kind, key), each in self._manifests.items()
            if (kind, key.namespace) == ("Agent", self.namespace)
            and each.resource.metadata.labels.get(TEST_COPY_OF) == copy_of
        ]

    def _own(self, kind: str, name: str) -> Manifest | None:
        found = self._manifests.get((kind, self._key(name)))
        if found and found.file != added_file(self._state, kind, self._key(name)):
            other = "use it with --secret" if kind == "Secret" else "edit it there"
            title = f"an Agent {name}" if kind == "Agent" else f"a {kind} {name}"
            raise DefinedInFile(f"{found.file} has {title}", f"{other}, or choose another name")
        return found

    def _key(self, name: str) -> Key:
        return Key(self.namespace, name)


def destination_of(api: ApiClient) -> ManifestTarget:
    """Returns the client's namespace, in its cluster or its run."""
    if isinstance(api.endpoint, ClusterEndpoint):
        return InCluster(api.endpoint.kubectl, api.namespace)
    return InRun(api.endpoint.state, api.namespace)


def _written_in(manifest: Manifest) -> Json:
    fields = {"metadata", "spec"}
    return _as_written(
        manifest.resource.model_dump(mode="json", include=fields, exclude_unset=True)
    )
