"""Reads a stored resource, and makes a safe substitute for one that the model refuses.

The API server checks an object only when it is written. One that was stored under an older or an
edited CRD can therefore hold anything. Ignoring it would lift a Deny, or count as a deletion, and
keeping its last good version would keep a right that the edit may have taken away. A substitute
keeps what can be read, grants nothing more, and says in `problem` what is wrong.

A substitute depends only on the stored object, so every replica makes the same one.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar, cast, get_args

from pydantic import ValidationError

from switchboard.resources.access_policy import (
    AccessPolicy,
    AccessPolicySpec,
    AccessRule,
    Action,
    Effect,
)
from switchboard.resources.agent import Agent, AgentSpec
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, ChannelSpec, DeletionPolicy
from switchboard.resources.contact import Contact, ContactSpec
from switchboard.resources.endpoint import HttpEndpoint
from switchboard.resources.pairing import Pairing, PairingStatus
from switchboard.resources.resource import Metadata, Resource
from switchboard.resources.schedule import Schedule, ScheduleSpec
from switchboard.resources.subjects import Subjects
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.validation import field_faults

R = TypeVar("R", bound=Resource)
M = TypeVar("M", bound=Model)
Body = dict[str, Any]

UNREADABLE = "(unreadable)"
"""Stands for the senders that could not be read. No Contact can have this name, so a Deny that
lists it closes `anyone`, as any Deny with a missing Contact does."""

_NOBODY = Subjects.model_construct(contacts=(UNREADABLE,))
_ALLOW_NOBODY = AccessRule.model_construct(
    effect=Effect.ALLOW, actions=tuple(Action), subjects=_NOBODY
)
_CLOSE_ANYONE = _ALLOW_NOBODY.model_copy(update={"effect": Effect.DENY})
"""Keeps `anyone` from admitting anybody, in the whole namespace."""

_NO_ADAPTER = {"provider": "custom", "custom": {"image": "none"}, "agentRef": {"name": "none"}}
_NO_ENDPOINT = HttpEndpoint(url="http://unreadable.invalid")

_MAX_PASSES = 8
"""Each pass removes one level of a broken field, and no model is nested deeper."""


def read_resource(resource: type[R], body: Body) -> R | None:
    """Returns the parsed resource, or its substitute if the model refuses it.

    Returns None only for a Channel that has the name of the built-in chat.
    """
    try:
        return _parse(resource, body)
    except ValidationError:
        # A status that cannot be read is no reason to distrust the spec. It is written again.
        body = with_readable_status(resource, body)
    try:
        return _parse(resource, body)
    except ValidationError as error:
        problem = first_problem(error)
    metadata = Metadata.model_validate(body["metadata"])
    if resource is Channel and metadata.name == BUILT_IN_CHAT:
        return None
    fields = _SUBSTITUTES[resource.kind](_mapping(body.get("spec")))
    if resource is not Pairing and "status" in body:
        fields["status"] = _status_model(resource).model_validate(body["status"])
    return cast(R, resource.model_construct(metadata=metadata, **fields)).with_problem(problem)


def closing_policy(namespace: str, name: str) -> AccessPolicy:
    """Returns a policy that closes `anyone`. Give it a name that no stored policy can have."""
    return AccessPolicy.model_construct(
        metadata=Metadata.model_construct(namespace=namespace, name=name), **_policy({})
    )


def contact_closures(contacts: Sequence[Contact]) -> list[AccessPolicy]:
    """Returns a policy that closes `anyone` for each unreadable Contact.

    A Deny in the same namespace may rely on that Contact.
    """
    broken = (each.key for each in contacts if each.problem)
    return [closing_policy(key.namespace, f"(unreadable Contact {key.name})") for key in broken]


def with_readable_status(resource: type[Resource], body: Body) -> Body:
    """Returns the body without those parts of its status that the model refuses."""
    status = _readable(_status_model(resource), body.get("status"))
    rest = {name: value for name, value in body.items() if name != "status"}
    return rest | {"status": status.to_wire()} if status else rest


def first_problem(error: ValidationError) -> str:
    """Describes the first error by its field, and leaves out the value, which could be anything."""
    field, cause = field_faults(error)[0]
    if error.errors(include_input=False)[0]["type"] == "extra_forbidden":
        cause = "this release does not know the field"
    return f"{field or 'metadata'}: {cause}"


def _parse(resource: type[R], body: Body) -> R:
    parsed = resource.model_validate(body)
    if resource is AccessPolicy:
        # Other unknown fields are ignored, but one in a rule may narrow an Allow or widen a Deny.
        rules = {"metadata": parsed.metadata, "spec": {"rules": body["spec"].get("rules")}}
        AccessPolicy.model_validate(rules, extra="forbid")
    return parsed


def _policy(spec: Body) -> Body:
    """Substitutes an AccessPolicy. Rules keep their indexes, which decisions and faults cite."""
    written = spec.get("rules")
    rules = [_rule(each) for each in written] if isinstance(written, list) else []
    return {"spec": AccessPolicySpec.model_construct(access_rules=(*rules, _CLOSE_ANYONE))}


def _rule(written: object) -> AccessRule:
    """A broken Allow allows nobody. Any other broken rule denies all the senders that it names."""
    with suppress(ValidationError):
        return AccessRule.model_validate(written, extra="forbid")
    fields = _mapping(written)
    if fields.get("effect") == Effect.ALLOW:
        return _ALLOW_NOBODY
    usual = {"effect": Effect.DENY, "actions": list(Action), "from": {"anyone": True}}
    scope = dict(usual)
    # A filter with one broken entry is dropped whole, which can only widen the Deny.
    for name in fields.keys() - {"effect", "from"}:
        with suppress(ValidationError):
            AccessRule.model_validate(usual | {name: fields[name]})
            scope[name] = fields[name]
    subjects = _readable(Subjects, fields.get("from")) or _NOBODY
    return AccessRule.model_validate(scope).model_copy(update={"subjects": subjects})


def _contact(spec: Body) -> Body:
    return {"spec": _readable(ContactSpec, spec) or ContactSpec.model_construct(addresses=())}


def _agent(spec: Body) -> Body:
    """Substitutes an Agent that gets no turns. Nobody may approve for it or use the API as it."""
    return {"spec": AgentSpec(http=_NO_ENDPOINT, approvers=_NOBODY)}


def _channel(spec: Body) -> Body:
    """Substitutes a disabled Channel, which admits nobody and keeps its pairings and history."""
    placement = {name: spec[name] for name in ("agentRef", "space") if name in spec}
    readable = (
        _readable(ChannelSpec, spec)
        or _readable(ChannelSpec, _NO_ADAPTER | placement)
        or ChannelSpec.model_validate(_NO_ADAPTER)
    )
    safe = {"enabled": False, "deletion_policy": DeletionPolicy.RETAIN}
    return {"spec": readable.model_copy(update=safe)}


def _schedule(spec: Body) -> Body:
    """Substitutes a Schedule that starts no turn."""
    stand_in = {"agentRef": {"name": "none"}, "schedule": "none", "text": "none", "suspend": True}
    return {"spec": ScheduleSpec.model_validate(stand_in)}


def _pairing(spec: Body) -> Body:
    """Substitutes a Pairing that shows no code, so the dispatcher replaces or deletes it."""
    return {"status": PairingStatus(expires_at=datetime.fromtimestamp(0, UTC))}


_SUBSTITUTES: dict[str, Callable[[Body], Body]] = {
    AccessPolicy.kind: _policy,
    Contact.kind: _contact,
    Agent.kind: _agent,
    Channel.kind: _channel,
    Schedule.kind: _schedule,
    Pairing.kind: _pairing,
}


def _status_model(resource: type[Resource]) -> type[Model]:
    field = resource.model_fields["status"].annotation
    return cast(type[Model], (*get_args(field), field)[0])


def _mapping(value: object) -> Body:
    return value if isinstance(value, dict) else {}


def _readable(model: type[M], written: object) -> M | None:
    """Parses without each broken field and list entry. Returns None if too little is left."""
    if not isinstance(written, dict):
        return None
    rest = written
    for _ in range(_MAX_PASSES):
        try:
            return model.model_validate(rest)
        except ValidationError as error:
            paths = {_existing(rest, each["loc"]) for each in error.errors(include_input=False)}
        # A list whose entries are broken is also reported as too short, so the deepest go first.
        paths -= {path[:length] for path in paths for length in range(len(path))}
        if () in paths:
            return None
        rest = _without(rest, paths)
    return None


def _existing(value: Any, path: Sequence[int | str]) -> tuple[int | str, ...]:
    """Returns as much of the path as exists. For a missing field, that is its parent."""
    if not path:
        return ()
    steps = range(len(value)) if isinstance(value, list) else _mapping(value)
    return (path[0], *_existing(value[path[0]], path[1:])) if path[0] in steps else ()


def _without(value: Any, paths: set[tuple[int | str, ...]], at: tuple[int | str, ...] = ()) -> Any:
    if not isinstance(value, dict | list):
        return value
    children = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {
        step: _without(child, paths, (*at, step))
        for step, child in children
        if (*at, step) not in paths
    }
    return kept if isinstance(value, dict) else list(kept.values())
