"""Describes the console's form for a new Channel, and checks what has been typed into it."""

import json
import shlex
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field

from switchboard.domain.setup import specs
from switchboard.domain.setup.specs import Json
from switchboard.resources.channel import Channel, ProviderName
from switchboard.resources.schema import Name
from switchboard.resources.validation import faults_in
from switchboard_adapter.contract.declaration import Declaration
from switchboard_adapter.contract.model import Model
from switchboard_adapter.contract.platforms import DECLARATIONS

PLUGIN = ("kubectl", "switchboard")

_FORM_FIELDS = {"metadata.name": "name", "spec.space": "space", "spec.secretRef.name": "secret"}


class SettingField(Model):
    """One of a provider's settings."""

    name: str
    description: str
    required: bool
    default: str

    choices: tuple[str, ...]
    """Empty if any text can be typed."""

    @classmethod
    def of(cls, name: str, schema: Json, *, required: bool) -> Self:
        default = schema.get("default", "")
        is_switch = schema.get("type") == "boolean"
        return cls(
            name=name,
            description=schema.get("description", ""),
            required=required,
            default=default if isinstance(default, str) else json.dumps(default),
            choices=("true", "false") if is_switch else schema.get("enum", ()),
        )


class CredentialField(Model):
    """One key of a provider's Secret."""

    name: str
    required: bool

    source: str
    """Where a person gets the value."""


class ProviderForm(Model):
    """What the form asks for one provider. It all comes from the provider's declaration."""

    name: str
    title: str
    settings: tuple[SettingField, ...]
    credentials: tuple[CredentialField, ...]
    credentials_url: str | None
    linked_device: bool

    @classmethod
    def of(cls, provider: Declaration) -> Self:
        schema, sources = specs.provider_schema(provider), provider.credential_sources
        needed = (
            CredentialField(name=key, required=True, source=sources.get(key, ""))
            for key in provider.secret_keys
        )
        optional = (
            CredentialField(
                name=key.name, required=False, source=f"It is {key.purpose}: {key.form}."
            )
            for key in provider.optional_keys
        )
        return cls(
            name=provider.name,
            title=provider.title,
            settings=tuple(
                SettingField.of(name, field, required=name in schema.get("required", ()))
                for name, field in schema.get("properties", {}).items()
            ),
            credentials=(*needed, *optional),
            credentials_url=provider.credentials_url,
            linked_device=provider.linked_device,
        )


def _tidied(typed: object) -> object:
    return specs.unquoted(typed.strip()) if isinstance(typed, str) else typed


_Typed = Annotated[str, Field(max_length=20_000), BeforeValidator(_tidied)]


class ChannelForm(Model):
    """What a person has typed for a new Channel, apart from its credentials."""

    model_config = ConfigDict(extra="forbid")

    provider: ProviderName
    name: _Typed

    agent: Name | None = None
    """None in a namespace that has no Agent yet."""

    space: _Typed = ""

    secret: _Typed = ""
    """A Secret that exists. If it is set, no credentials are asked for."""

    settings: dict[str, _Typed] = Field(default={}, max_length=64)

    @property
    def declaration(self) -> Declaration:
        return DECLARATIONS[self.provider]

    @property
    def assignments(self) -> list[str]:
        """The fields that were filled in, as `add` takes them with `--set`."""
        return [f"{'.'.join(path)}={text}" for path, text in self._filled().items()]

    def faults(self) -> dict[str, str]:
        """Maps each wrong field to the cause. The empty name stands for the form as a whole."""
        provider = self.declaration
        if self.settings.keys() - specs.provider_schema(provider).get("properties", {}).keys():
            return {"": f"one of the settings is not {provider.title}'s; load the page again"}
        given: Json = {}
        for path, text in self._filled().items():
            given = specs.merged(given, specs.setting(Channel, path, text))
        spec = specs.channel_spec(
            provider, "any", agent="any", secret=self.secret, given=given, old={}
        )
        # A rule on the whole Channel is checked only once every field is right.
        minimal = {"provider": provider.name, provider.block: {}}
        found = faults_in(Channel, {"metadata": {"name": self.name}, "spec": minimal | spec})
        return {self._field_at(path): cause for path, cause in found}

    def command(self, namespace: str) -> str:
        """Returns the command that adds this Channel. It asks for the credentials itself."""
        options = {"namespace": namespace, "agent": self.agent, "secret": self.secret}
        return shlex.join(
            [
                *(*PLUGIN, "add", self.provider, self.name),
                *(f"--{name}={value}" for name, value in options.items() if value),
                *(f"--set={each}" for each in self.assignments),
            ]
        )

    def _filled(self) -> dict[tuple[str, ...], str]:
        own = {(self.declaration.block, key): text for key, text in self.settings.items()}
        return {path: text for path, text in (*own.items(), (("space",), self.space)) if text}

    def _field_at(self, path: str) -> str:
        match path.split("."):
            case ["spec", self.declaration.block, key, *_]:
                return f"settings.{key}"
            case [""]:  # The Channel's own rules are about its name.
                return "name"
        return _FORM_FIELDS.get(path, "")
