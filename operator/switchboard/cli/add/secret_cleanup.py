"""Deletes the Secret that `add` stored for a Channel, once nothing uses it.

An owner reference would be simpler, but Kubernetes would then also delete a Secret that another
Channel or a workload has since begun to use.
"""

from collections.abc import Iterator

from switchboard.cli.add.manifests import ADDED_AT, ADDED_FOR, ADDED_FOR_CHANNEL
from switchboard.cli.add.targets import DefinedInFile, ManifestTarget
from switchboard.cli.client.kubectl import Forbidden
from switchboard.cli.errors import CommandFailed
from switchboard.cli.output import Json
from switchboard.domain.channel.naming import CHANNEL_LABEL

_MAX_NAMED_USERS = 5


def reason_to_keep(destination: ManifestTarget, secret: str, *, leaving: str = "") -> str | None:
    """Returns why the Secret must stay, or None. The Channel `leaving` is about to be deleted."""
    try:
        if (found := destination.read("Secret", secret)) is None:
            return "it does not exist"
        if not _was_added(found["metadata"]):
            return "it was not made by adding a Channel"
        if users := sorted(set(_users(destination, secret)) - {f"Channel {leaving}"}):
            return f"it is also used by {', '.join(users[:_MAX_NAMED_USERS])}"
        destination.check_deletion("Secret", secret)
    except Forbidden:
        return "you may not delete it, or may not list everything that could be using it"
    except DefinedInFile as failure:
        return failure.fact
    except CommandFailed as failure:
        return str(failure)
    return None


def delete_if_unused(destination: ManifestTarget, secret: str) -> str | None:
    """Deletes the Secret, or returns why it stays."""
    if reason := reason_to_keep(destination, secret):
        return reason
    destination.delete("Secret", secret)
    return None


def _was_added(metadata: Json) -> bool:
    """In a run, every added Secret has the annotation, including those of earlier releases."""
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    return ADDED_FOR_CHANNEL in labels or (ADDED_AT in annotations and ADDED_FOR not in labels)


def _users(destination: ManifestTarget, secret: str) -> Iterator[str]:
    for each in destination.possible_secret_users():
        # An adapter outlives its Channel for a moment, and otherwise its Channel speaks for it.
        is_adapter = each["kind"] != "Channel" and CHANNEL_LABEL in each["metadata"].get(
            "labels", {}
        )
        if not is_adapter and secret in _secrets_named(each):
            yield f"{each['kind']} {each['metadata']['name']}"


def _secrets_named(value: object, field: str = "") -> Iterator[str]:
    """Yields the names under any field that mentions a Secret, such as `secretKeyRef`."""
    match value:
        case str() if "secret" in field.lower():
            yield value
        case list():
            for item in value:
                yield from _secrets_named(item, field)
        case dict():
            for key, item in value.items():
                yield from _secrets_named(item, field if key == "name" else key)
