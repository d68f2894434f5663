"""Defines a Channel's spec: its fields, a block for each provider, and the rules between them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model

from switchboard.resources.channel_options import (
    DeletionPolicy,
    FileOptions,
    GroupContextMode,
    Groups,
    Limits,
    Mode,
    PairingOptions,
    Progress,
    Retry,
    Strangers,
    ToolProfile,
)
from switchboard.resources.channel_routes import Routes
from switchboard.resources.notices import DEFAULT_NOTICES, Notices
from switchboard.resources.pod import PodOptions
from switchboard.resources.schema import Checked, Reference, Rule, ShortName
from switchboard_adapter.contract.declaration import Declaration
from switchboard_adapter.contract.model import PHONE_NUMBER
from switchboard_adapter.contract.platforms import DECLARATIONS
from switchboard_adapter.contract.platforms.custom import CustomSettings

# Spaces, and the invisible marks that come with a number that is copied from a phone.
_BLANKS = r"\t-\r \u00a0\u200b-\u200f\u202a-\u202f\ufeff"
_PADDING = f"[{_BLANKS}]*"
_PUNCTUATION = rf"[{_BLANKS}().\u2010-\u2015-]*"
_WRITTEN_NUMBER = f"[+]{_PUNCTUATION}[1-9]({_PUNCTUATION}[0-9]){{6,14}}"

_CANNOT_ASK = "cannot tell who asks for access; remove strangers: Ask, and use an AccessPolicy"


def _written_address_pattern(provider: Declaration) -> str:
    """Returns the pattern for an address as a user may write it in `pairing.addresses`.

    The pattern allows capitals in the platform, spaces around the parts, and punctuation in a phone
    number. CEL cannot normalize a string within its cost limit. So the API server and the model
    both match the address as it was written, against one pattern that both read in the same way.
    """
    if provider.platform is None:
        return provider.address_pattern
    platform = "".join(f"[{letter}{letter.upper()}]" for letter in provider.platform)
    identity = provider.address_pattern.removeprefix(f"{provider.platform}:").removeprefix(" ?")
    identity = identity.replace(PHONE_NUMBER, _WRITTEN_NUMBER)
    return _PADDING.join(("", platform, ":", f"({identity})", ""))


if TYPE_CHECKING:
    ProviderName = str
else:
    ProviderName = Literal[*DECLARATIONS]


def _provider_rules(provider: Declaration) -> Iterator[Rule]:
    """Yields the validation rules that follow from a provider's declaration."""
    name, block, pattern = provider.name, provider.block, _written_address_pattern(provider)
    yield Rule(
        cel=f"self.provider == '{name}' || !has(self.{block})",
        holds=lambda spec: spec.provider == name or getattr(spec, provider.module) is None,
        message=f"the block {block} belongs to provider {name}; remove it",
    )
    if needed := [it.alias for it in provider.settings.model_fields.values() if it.is_required()]:
        yield Rule(
            cel=f"self.provider != '{name}' || has(self.{block})",
            holds=lambda spec: spec.provider != name or getattr(spec, provider.module),
            message=f"provider {name} needs {' and '.join(f'{block}.{each}' for each in needed)}",
        )
    if provider.secret_keys:
        yield Rule(
            cel=f"self.provider != '{name}' || has(self.secretRef)",
            holds=lambda spec: spec.provider != name or spec.secret_ref,
            message=f"provider {name} needs secretRef: name a Secret that holds"
            f" {' and '.join(provider.secret_keys)}",
        )
    yield Rule(
        cel=f"self.provider != '{name}' || self.pairing.addresses.all(a, a.matches('^{pattern}$'))",
        holds=lambda spec: (
            spec.provider != name or all(re.fullmatch(pattern, a) for a in spec.pairing.written)
        ),
        message=f"each of pairing.addresses must be {provider.address_help}",
    )
    if not provider.abilities.identifies_people:
        yield Rule(
            cel=f"self.provider != '{name}' || self.strangers != 'Ask'",
            holds=lambda spec: (spec.provider, spec.strangers) != (name, Strangers.ASK),
            message=f"provider {name} {_CANNOT_ASK}",
        )
    if setting := provider.hears_all_with:
        path = f"{block}.{provider.settings.model_fields[setting].alias}"
        yield Rule(
            cel=f"self.provider != '{name}' || (has(self.{block}) && self.{path})"
            " || (self.groups != 'Always'"
            " && self.routes.all(it, !has(it.groups) || it.groups != 'Always'))",
            holds=lambda spec: (
                spec.provider != name
                or all(each.groups is not Groups.ALWAYS for each in (spec, *spec.routes))
                or getattr(getattr(spec, provider.module), setting, False)
            ),
            message=f"groups: Always needs {path}: true, or {provider.title} hides the text",
        )


class _Spec(Checked):
    rules = (
        *(rule for each in DECLARATIONS.values() for rule in _provider_rules(each)),
        Rule(
            cel="!has(self.custom)"
            " || self.pairing.addresses.all(a, a.startsWith(self.custom.platform + ':'))",
            holds=lambda spec: (
                not spec.custom
                or all(a.startswith(f"{spec.custom.platform}:") for a in spec.pairing.written)
            ),
            message="each of pairing.addresses must start with custom.platform and a colon",
        ),
        Rule(
            cel="self.strangers != 'Ask' || !has(self.custom)"
            " || !(self.custom.abilities.forgeableSenders || self.custom.abilities.machines)",
            holds=lambda spec: (
                spec.strangers is not Strangers.ASK
                or not spec.custom
                or spec.custom.declaration.abilities.identifies_people
            ),
            message=f"an adapter with forgeableSenders or machines {_CANNOT_ASK}",
        ),
    )

    provider: ProviderName = Field(
        json_schema_extra={
            "x-kubernetes-validations": [
                {
                    "rule": "self == oldSelf",
                    "message": "provider cannot be changed; create another Channel",
                }
            ]
        }
    )
    """The chat platform that the Channel connects to. It cannot be changed later."""

    agent_ref: Reference
    """The Agent that answers the messages that match no route. Many Channels may share one
    Agent."""

    routes: Routes = ()
    """Gives some chats or senders to other Agents. The first route that matches applies."""

    secret_ref: Reference | None = None
    """The Secret that holds the platform's credentials. When it changes, the adapter reconnects."""

    enabled: bool = True
    """If false, the adapter is stopped. Pairings and history are kept."""

    mode: Mode = Mode.MESSAGE
    """With `Message`, the agent replies to messages. With `Signal`, the Channel only records the
    messages that arrive, and never replies."""

    space: ShortName = "default"
    """The space to which the Channel's conversations belong. The agent receives this name, so that
    it can keep a separate memory for each space."""

    retry: Retry | None = None
    """Controls how the adapter reconnects. A field that is unset takes the installation's value."""

    pairing: PairingOptions = PairingOptions()
    """Controls who the owner of the Channel is."""

    strangers: Strangers = Strangers.IGNORE
    """With `Ignore`, a stranger's message vanishes. With `Ask`, a stranger's direct message raises
    a request for access, which the owner can allow or deny."""

    groups: Groups = Groups.MENTION
    """Controls which messages the Channel accepts in groups. A reply to the bot counts as a
    mention."""

    group_context: GroupContextMode = GroupContextMode.ALLOWED
    """Gives a turn in a group up to 50 messages of the last day that did not address the bot, and
    the earlier messages of its thread. `Allowed` takes only those of senders who may talk to the
    agent. `Everyone` includes strangers and bots."""

    progress: Progress = Progress.PLACEHOLDER
    """Controls what people see when a turn takes longer than a second. If the platform cannot edit
    messages, `Placeholder` shows a typing indicator instead."""

    tools: ToolProfile = ToolProfile()
    """Controls which tools the agent has in this Channel's turns."""

    limits: Limits = Limits()
    """Limits how much guests may send, and how many turns one chat may start."""

    notices: Notices = Field(default_factory=lambda: DEFAULT_NOTICES)
    """Replaces the fixed sentences that Switchboard itself writes in a chat, for example to put
    them in another language."""

    retention_days: int | None = Field(default=None, ge=1, le=36_500)
    """How many days messages are kept. If unset, there is no time limit."""

    files: FileOptions = FileOptions()
    """Controls for how long, and up to what size, the files that people send are kept."""

    deletion_policy: DeletionPolicy = DeletionPolicy.RETAIN
    """With `DeleteSpace`, deleting the Channel also deletes the conversations of its space, unless
    another Channel uses that space. With `Retain`, they are kept."""

    pod: PodOptions | None = None
    """Sets the resources, the scheduling and other options of the adapter's pod."""

    custom: CustomSettings | None = None


def _block(provider: Declaration) -> Any:
    """Returns the type and the field for a provider's block of the spec."""
    about = f"Settings for the provider {provider.name}."
    return provider.settings | None, Field(default=None, description=about)


if TYPE_CHECKING:
    # Only `custom` is read by its name. `Channel.provider_settings` finds any provider's block.
    ChannelSpec = _Spec
else:
    ChannelSpec = create_model(
        "ChannelSpec", __base__=_Spec, **{it.module: _block(it) for it in DECLARATIONS.values()}
    )
