"""Finds out why a Schedule resource or a reminder cannot start its turns."""

from datetime import datetime
from zoneinfo import ZoneInfo

from switchboard.domain.access.authorizer import Authorizer, Refusal
from switchboard.domain.channel.facts import Fault
from switchboard.domain.channel.readiness import (
    AWAITING_PAIRING,
    CHANNEL_DISABLED,
    unreadable_fault,
)
from switchboard.domain.conversation.time_zones import time_zone_fault
from switchboard.domain.conversation.turns import AgentBinding
from switchboard.domain.schedules import cron
from switchboard.domain.schedules.schedules import StoredSchedule
from switchboard.resources.agent import Agent
from switchboard.resources.channel import BUILT_IN_CHAT, Channel, Mode
from switchboard.resources.schedule import Schedule

SESSION_UNKNOWN = Fault(
    reason="SessionUnknown",
    message="spec.channelRef.session: no such chat has written to the Channel; write to the bot"
    " there, or correct the session",
)


def spec_fault(schedule: Schedule, now: datetime) -> Fault | None:
    """Returns a fault that only an edit of the Schedule can correct."""
    if unreadable := unreadable_fault(schedule):
        return unreadable
    try:
        cron.next_time(schedule.spec.schedule, ZoneInfo("UTC"), now)
    except cron.InvalidCron as error:
        return Fault(reason="InvalidSchedule", message=f"spec.schedule: {error}")
    return time_zone_fault(schedule.spec.time_zone, meanwhile="it starts no turn")


def agent_fault(schedule: Schedule, agent: Agent | None) -> Fault | None:
    """Returns the fault of a Schedule whose Agent cannot be given a turn."""
    if agent and not agent.problem:
        return None
    cause = "cannot be read; correct it" if agent else "does not exist; create it"
    message = f"spec.agentRef: the Agent {schedule.agent_key.name} {cause}"
    return Fault(reason="AgentMissing", message=message)


def channel_fault(schedule: Schedule, name: str, channel: Channel | None) -> Fault | None:
    """Returns the fault of a Schedule whose Channel cannot carry the Agent's replies."""
    subject = f"spec.channelRef: the Channel {name}"
    if channel is None or channel.problem:
        cause = "cannot be read; correct it" if channel else "does not exist; create it"
        return Fault(reason="ChannelMissing", message=f"{subject} {cause}")
    if not channel.has_agent(schedule.agent_key) or channel.spec.mode is not Mode.MESSAGE:
        message = (
            f"{subject} does not carry this Agent's replies; name a Channel that has the mode"
            " Message, and the same agentRef in its spec or in one of its routes"
        )
        return Fault(reason="ChannelMismatch", message=message)
    if not channel.active:
        return Fault(reason=CHANNEL_DISABLED, message=f"{subject} is disabled; enable it")
    return None


def owner_fault(authorizer: Authorizer, session: str | None) -> Fault | None:
    """Returns the fault of a Schedule whose Channel lacks an owner that it needs."""
    subject = f"spec.channelRef: the Channel {authorizer.channel.key.name} has no owner"
    if authorizer.awaits_pairing:
        return Fault(reason=AWAITING_PAIRING, message=f"{subject} yet; pair with it")
    if session is None and not authorizer.owners:
        return Fault(reason="OwnerMissing", message=f"{subject}; pair with it, or name a session")
    return None


def access_fault(refusal: Refusal) -> Fault:
    """Returns the fault of a Schedule whose chat may not talk to the agent."""
    message = (
        f"spec.channelRef: the chat may not get the reply, because {refusal}; give it access,"
        " or name another session"
    )
    return Fault(reason="RecipientRefused", message=message)


def reminder_fault(
    reminder: StoredSchedule, agent: Agent | None, written: Channel | None, *, postponed: bool
) -> Fault | None:
    """Returns why a schedule that an agent has made is waiting, or will wait once it is due."""
    if agent is None or agent.problem:
        cause = "cannot be read; correct it" if agent else "does not exist; create it"
        return Fault(reason="AgentMissing", message=f"the Agent {reminder.agent.name} {cause}")
    if reminder.channel.name != BUILT_IN_CHAT:
        subject = f"the Channel {reminder.channel.name}"
        if written is None or written.problem:
            return Fault(reason="ChannelMissing", message=f"{subject} is missing; restore it")
        channel = written.through(reminder.route)
        if not (
            channel
            and channel.agent_key == agent.key
            and reminder.fits(AgentBinding(agent, channel))
        ):
            message = (
                f"{subject} no longer has the Agent, the route, the space or the mode with which"
                " this was asked for; undo that change, or cancel the reminder"
            )
            return Fault(reason="ChannelMismatch", message=message)
        if not channel.active:
            return Fault(reason=CHANNEL_DISABLED, message=f"{subject} is disabled; enable it")
    if postponed:
        message = (
            "its turn could not start, because whoever asked for it is over a limit or may no"
            " longer use the tool schedule; it is tried again, unless you cancel it"
        )
        return Fault(reason="Postponed", message=message)
    return None
