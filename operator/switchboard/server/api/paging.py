"""Lists come a page at a time. A cursor is the sort key of the last item, made opaque."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, Field, WithJsonSchema
from pydantic_core import from_json, to_json

from switchboard.resources.resource import Resource
from switchboard_adapter.contract.model import Model

DEFAULT_PAGE = 50
MAX_PAGE = 200

T = TypeVar("T")
View = TypeVar("View")
Named = TypeVar("Named", bound=Resource)


def encode(key: object) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode().rstrip("=")


def _decode(cursor: str) -> Any:
    try:
        return from_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise ValueError("pass it on exactly as the API gave it") from None


Opaque = Annotated[T | None, BeforeValidator(_decode), WithJsonSchema({"type": "string"})]
Cursor = Annotated[Opaque[T], Field(description="The `next` of the page before.")]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE, description="The most items on a page.")]


class Page(Model, Generic[T]):
    items: Sequence[T]

    next: str | None = None
    """The cursor of the next page. Null on the last."""

    def shown_as(self, view: Callable[[T], View]) -> "Page[View]":
        return Page(items=[view(each) for each in self.items], next=self.next)


def page(found: Sequence[T], limit: int, key: Callable[[T], object]) -> Page[T]:
    """`found` has one item beyond the limit if there are more."""
    more = len(found) > limit
    return Page(items=found[:limit], next=encode(key(found[limit - 1])) if more else None)


def page_by_name(resources: Sequence[Named], limit: int, after: str | None) -> Page[Named]:
    """`resources` are all of a namespace's, in the order of their names."""
    later = [each for each in resources if each.key.name > (after or "")]
    return page(later, limit, lambda it: it.key.name)
