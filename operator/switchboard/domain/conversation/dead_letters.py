"""Decides whether a dead letter may be sent again."""

from dataclasses import dataclass

from switchboard.domain.access.authorizer import Refusal


@dataclass(frozen=True, kw_only=True)
class LetterFacts:
    """What is known about a dead letter at the moment of its replay."""

    channel: str
    channel_exists: bool

    meant_for: str | None
    """The account that was to send it, if that is known."""

    account: str | None
    """The account that the Channel has now."""

    refusal: Refusal | None
    """Why its recipient may not be written to."""


def obstacle_to_sending(facts: LetterFacts) -> str | None:
    """Returns the cause and the cure if the letter must not be sent.

    A chat's id can mean someone else to another account, and its people never wrote to that bot.
    """
    channel = f"the Channel {facts.channel}"
    if not facts.channel_exists:
        return f"{channel} is gone; create it again, or dismiss the letter"
    if facts.account is None:
        return f"{channel} has not connected yet, so its account is unknown; wait until it has"
    if facts.meant_for is None:
        return (
            "an earlier release stored it without its account, which may not be the present one;"
            " send its text as a new message, and dismiss the letter"
        )
    if facts.meant_for != facts.account:
        return (
            f"it was meant for another account than {channel} has now;"
            " give the Channel that account again, or dismiss the letter"
        )
    if facts.refusal:
        return (
            f"it cannot be sent, because {facts.refusal};"
            " restore their access first, or dismiss the letter"
        )
    return None
