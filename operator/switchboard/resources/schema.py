"""Provides the types and validation rules from which the resource models are built."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from switchboard_adapter.contract.model import Model

Name = Annotated[str, Field(pattern=r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", max_length=253)]
ShortName = Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", max_length=63)]
Glob = Annotated[str, Field(min_length=1, max_length=128)]
TimeZoneName = Annotated[str, Field(min_length=1, max_length=64)]
Opaque = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]


def _within_64_bits(value: object) -> object:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise ValueError("does not fit in 64 bits; use a smaller number")
    return value


def _names_differ(items: Sequence[Any]) -> Sequence[Any]:
    if len({item.name for item in items}) < len(items):
        raise ValueError("has two entries of the same name; rename or remove one")
    return items


# The API server makes these two checks by itself, so only the models need them spelled out.
INT64 = AfterValidator(_within_64_bits)
UNIQUE_NAMES = AfterValidator(_names_differ)
"""Validates a list whose `x-kubernetes-list-map-keys` is `name`."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One constraint in two languages: CEL for the API server, Python for `switchboard run`."""

    cel: str
    holds: Callable[[Any], object]
    message: str


class Checked(Model):
    """A model with constraints that span its fields."""

    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        for rule in self.rules:
            if not rule.holds(self):
                raise ValueError(rule.message)
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> dict[str, Any]:
        schema: dict[str, Any] = handler(core_schema)
        if cls.rules:
            handler.resolve_ref_schema(schema)["x-kubernetes-validations"] = [
                {"rule": rule.cel, "message": rule.message} for rule in cls.rules
            ]
        return schema


class Reference(Model):
    """A reference to another resource by its name."""

    name: Name
    """The name of the resource, which must be in the same namespace."""


@dataclass(frozen=True)
class Column:
    """A column of `kubectl get`."""

    name: str
    path: str
    type: str = "string"
    wide_only: bool = False
