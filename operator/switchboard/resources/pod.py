"""Defines the parts of an adapter's pod that a Channel may set."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from switchboard.resources.schema import INT64, UNIQUE_NAMES, Checked, Name, Opaque, Rule
from switchboard_adapter.contract.launch import ENV_PREFIX
from switchboard_adapter.contract.model import Model

_QUANTITY = r"^[0-9]+(\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$"

Quantity = Annotated[
    int | Annotated[str, Field(pattern=_QUANTITY)],
    INT64,
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": _QUANTITY}),
]


class Resources(Model):
    """The compute resources of the adapter's container."""

    requests: dict[str, Quantity] | None = None
    """The resources that the scheduler reserves for the container, such as `memory: 80Mi`."""

    limits: dict[str, Quantity] | None = None
    """The most resources that the container may use."""


class Toleration(Model):
    """A toleration lets the pod run on nodes that have a matching taint."""

    key: str | None = None
    """The key of the taint. If it is unset and the operator is `Exists`, every taint matches."""

    operator: Literal["Exists", "Equal"] | None = None
    """With `Exists`, any value of the taint matches. With `Equal`, only `value` matches."""

    value: str | None = None
    """The value of the taint."""

    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    """The effect of the taint. If unset, every effect matches."""

    toleration_seconds: Annotated[int, INT64] | None = None
    """How many seconds the pod stays on a node that has a `NoExecute` taint."""


class EnvVar(Checked):
    """An environment variable for the adapter."""

    rules = (
        Rule(
            cel=f"!self.name.startsWith('{ENV_PREFIX}')",
            holds=lambda variable: not variable.name.startswith(ENV_PREFIX),
            message=f"names that start with {ENV_PREFIX} are set by the operator; choose another",
        ),
    )

    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=253)
    """The name of the variable."""

    value: str = Field(max_length=32_768)
    """The literal value of the variable. Put credentials in the Channel's Secret instead."""


class PodOptions(Model):
    resources: Resources | None = None
    """Replaces the installation's requests and limits for adapters."""

    node_selector: dict[str, str] | None = None
    """The labels that the pod's node must have."""

    tolerations: list[Toleration] | None = Field(default=None, max_length=64)
    """The node taints that the pod tolerates."""

    affinity: Opaque | None = None
    """The pod's scheduling constraints, in the same form as in a Pod."""

    priority_class_name: Name | None = None
    """The name of the pod's PriorityClass."""

    labels: dict[str, str] | None = None
    """Extra labels for the pod. The operator's own labels take precedence."""

    annotations: dict[str, str] | None = None
    """Extra annotations for the pod."""

    env: Annotated[list[EnvVar], UNIQUE_NAMES] | None = Field(
        default=None,
        max_length=64,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """Extra environment variables, such as HTTPS_PROXY. A variable that could make the pod run
    other code is refused."""
