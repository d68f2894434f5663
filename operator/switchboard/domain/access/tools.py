"""Decides which tools an agent may use in a turn."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from switchboard.resources.channel import ToolProfile

AWAIT_SIGNAL = "await_signal"
ATTACH_TO_REPLY = "attach_to_reply"
REQUEST_TAKEOVER = "request_takeover"
SCHEDULE = "schedule"
LIST_SCHEDULES = "list_schedules"
CANCEL_SCHEDULE = "cancel_schedule"
SCHEDULE_TOOLS = frozenset({SCHEDULE, LIST_SCHEDULES, CANCEL_SCHEDULE})


def send_tool(channel: str) -> str:
    """Returns the name of the tool that sends a message on the Channel."""
    return f"{channel}_send"


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Returns whether the name matches any of the glob patterns."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def permits(profile: ToolProfile, name: str) -> bool:
    """Returns whether the profile allows the tool and does not deny it."""
    return matches(name, profile.allow) and not matches(name, profile.deny)


def for_guests(profile: ToolProfile, privileged: Iterable[str]) -> ToolProfile:
    """Returns the profile for a guest's turn.

    A privileged tool reaches beyond the conversation, so it is denied unless `allow` has its full
    name.
    """
    withheld = tuple(name for name in privileged if name not in profile.allow)
    return profile.model_copy(update={"deny": profile.deny + withheld})


def permits_without_turn(
    name: str, own_tools: Iterable[str], of_senders: Iterable[ToolProfile]
) -> bool:
    """Returns whether a tool call that names no turn may use the tool.

    Any sender who can reach the Agent may have caused such a tool call, so all of their profiles
    must permit it. A schedule that it makes starts turns that have every tool, and it can list
    everyone's schedules, so those tools need senders whom no profile limits at all.
    """
    if matches(name, own_tools):
        return True
    if name in SCHEDULE_TOOLS:
        return all(profile == ToolProfile() for profile in of_senders)
    return all(permits(profile, name) for profile in of_senders)
