"""Tells a person everything that goes with a Channel, and deletes it all once they agree."""

from collections.abc import Iterator

from switchboard.cli import output
from switchboard.cli.add import secret_cleanup
from switchboard.cli.add.targets import destination_of
from switchboard.cli.client.api import ApiClient, path
from switchboard.cli.errors import CommandFailed
from switchboard.cli.output import Format, Json

_COUNTED = {
    "conversations": ("conversation", "conversations"),
    "messages": ("message", "messages"),
    "reminders": ("reminder", "reminders"),
    "watches": ("open watch", "open watches"),
}


def delete_channel(
    api: ApiClient,
    name: str,
    *,
    with_space: bool | None,
    keep_secret: bool,
    yes: bool,
    form: Format | None,
) -> None:
    channel = api.channel(name)
    if with_space is None:
        with_space = channel["deletionPolicy"] == "DeleteSpace"
    spaces = api.at_channel(name, "GET", "deletion")["spaces"]
    secret = None if keep_secret else channel["secret"]
    kept_because = secret and _reason_to_keep(api, channel)
    lines = [line for each in spaces for line in _effect_on(each, with_space)]
    if secret and not kept_because:
        lines.append(f"The Secret {secret}, with its credentials, will be deleted.")
    output.warn(channel["warning"])
    question = f"Delete the Channel {name} in {api.place}, with its pairings?"
    output.confirm("\n".join([*lines, question]), yes=yes)
    # The choice is spelt out, so that what happens is what was agreed to.
    deleted = api.request("DELETE", path("channels", name), query={"withSpace": with_space})
    gone = [each["name"] for each in spaces if deleted["spaceDeleted"] and not each["sharedWith"]]
    names = gone or [each["name"] for each in spaces]
    effect = f"{'with' if gone else 'keeping'} its space{'s' * (len(names) > 1)} {', '.join(names)}"
    output.result(deleted, form, f"channel/{name} deleted, {effect}")
    if secret:
        kept_because = kept_because or secret_cleanup.delete_if_unused(destination_of(api), secret)
        fate = f"stays, because {kept_because}" if kept_because else "was deleted too"
        output.note(f"The Secret {secret} {fate}.")


def _reason_to_keep(api: ApiClient, channel: Json) -> str | None:
    if channel["managedBy"]:
        return "the Channel may come back from its manifest"
    try:
        destination = destination_of(api)
    except CommandFailed as failure:
        return str(failure)
    return secret_cleanup.reason_to_keep(destination, channel["secret"], leaving=channel["name"])


def _effect_on(space: Json, with_space: bool) -> Iterator[str]:
    name, others = space["name"], ", ".join(space["sharedWith"])
    if not with_space:
        yield f"The space {name} and its chats will stay."
    elif others:
        yield f"The space {name} will stay, because it is also used by {others}."
    elif not space["histories"]:
        yield f"The space {name} will be deleted. It holds nothing."
    else:
        yield f"The space {name} will be deleted for good, with all its chats, archived ones too:"
        yield from (f"  {_owner(each)}: {_contents(each)}" for each in space["histories"])


def _owner(history: Json) -> str:
    if history["agent"]:
        return f"the built-in chat of {history['agent']}"
    return f"the {'deleted ' * history['deleted']}Channel {history['channel']}"


def _contents(history: Json) -> str:
    counts = ((history[field], nouns) for field, nouns in _COUNTED.items())
    return ", ".join(f"{number:,} {nouns[number != 1]}" for number, nouns in counts if number)
