"""Checks a user's own provider against the `custom` Channel that it runs for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError

from switchboard_adapter.contract.platforms.custom import CustomSettings
from switchboard_adapter.contract.report import Reason
from switchboard_adapter.contract.validation import field_faults
from switchboard_adapter.runtime.failures import Fatal
from switchboard_adapter.runtime.provider import (
    Connection,
    Editing,
    Files,
    Linking,
    Memberships,
    Provider,
    Site,
    Typing,
    Webhooks,
)
from switchboard_adapter.text.plain import PlainText

Settings = TypeVar("Settings", bound=BaseModel)


@dataclass(frozen=True, kw_only=True)
class CustomAdapter(Generic[Settings]):
    """Describes your own adapter. Pass it to `switchboard_adapter.main.run`."""

    platform: str
    """The part of an address before the colon. The Channel must name the same platform."""

    settings: type[Settings]
    """The model of the Channel's `custom.settings`."""

    provider: Callable[[Settings, Site], Provider]

    secret_keys: tuple[str, ...] = ()
    """The keys that the adapter cannot start without. It also gets the Secret's other keys."""

    def provider_for(self, block: CustomSettings, site: Site) -> Provider:
        """Builds the provider for a Channel's `custom` block.

        A mistake in the block gives a provider that fails the Channel with a message. Exiting would
        hide that message in a log.
        """
        if block.platform != self.platform:
            return _failing(f"this image needs custom.platform: {self.platform}; set it")
        try:
            settings = self.settings.model_validate(block.settings or {})
        except ValidationError as error:
            faults = (
                f"custom.settings{field and '.'}{field}: {cause}"
                for field, cause in field_faults(error)
            )
            return _failing(". ".join(faults))
        provider = self.provider(settings, site)
        return replace(provider, connection=partial(_as_declared, provider, block))


def _as_declared(provider: Provider, block: CustomSettings, keys: Mapping[str, str]) -> Connection:
    """Makes a connection, and checks that it has the methods that the Channel declares."""
    connection = provider.connection(keys)
    promises: dict[str, tuple[bool, type]] = {
        "abilities.edits": (block.abilities.edits, Editing),
        "abilities.typing": (block.abilities.typing, Typing),
        "abilities.files": (block.abilities.files, Files),
        "abilities.memberships": (block.abilities.memberships, Memberships),
        "webhooks": (block.webhooks, Webhooks),
        "linkedDevice": (block.linked_device, Linking),
    }
    for field, (promised, methods) in promises.items():
        if promised and not isinstance(connection, methods):
            _fail(f"this image does not support custom.{field}; remove it")
    if isinstance(connection, Linking) and not block.linked_device:
        _fail("this image needs custom.linkedDevice: true; set it")
    return connection


def _failing(message: str) -> Provider:
    return Provider(
        connection=lambda _: _fail(message), renderer=PlainText(1000), silence_seconds=1
    )


def _fail(message: str) -> NoReturn:
    raise Fatal(Reason.ADAPTER_ERROR, message)
