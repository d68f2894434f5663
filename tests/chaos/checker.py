"""Judges a run by what the platforms and the agent saw. It imports nothing of the product.

Each text that a person or the agent writes carries a label of its own, such as m12 or m12r1.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby, pairwise
from typing import NamedTuple

_LABEL = re.compile(r"\bm\d+(?:[rq]\d+)?\b|(?<=Reference: )[0-9a-f]{8}\b")


def labels(text):
    """The apology for a turn that was given up is labelled by its reference."""
    return tuple(_LABEL.findall(text))


class Rule(StrEnum):
    UNANSWERED = "unanswered"
    OUT_OF_ORDER = "out of order"
    DENIED = "denied but heard"
    RESOLVED_TWICE = "resolved twice"
    DUPLICATE = "duplicate"
    STRAY = "stray"


class Excuse(StrEnum):
    """Why a message may show twice. Nothing that befalls only the link or its far end is one."""

    KILL = "at an adapter's kill"
    CUT = "at a cut of the send's connection"


class Violation(NamedTuple):
    rule: Rule
    where: str
    what: str


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One request to the agent."""

    id: str
    message: str  # The label of the message that it is about.
    mentions: frozenset = frozenset()  # Every label in the request, history included.
    answer: bool | None = None  # To that message's prompt.
    says: tuple = ()  # The labels in the agent's response.
    asks: bool = False
    stalled: bool = False  # The agent never responded.


@dataclass(kw_only=True)
class Chat:
    name: str
    written: list = field(default_factory=list)  # By people who are let in, in order.
    denied: list = field(default_factory=list)
    votes: set = field(default_factory=set)  # What those who are let in answered to prompts.
    shown: list = field(default_factory=list)  # The bot's texts, in order.


@dataclass(kw_only=True)
class Platform:
    name: str
    chats: list
    posts: list  # The time and the text of each request to post a message that it accepted.
    kills: list  # When the successor of an adapter that was killed signed in.
    cuts: list  # Pairs of times. It cut off its answer to each request that came between the two.


def check(platforms, turns, counted):
    """`counted` has the metric of possible duplicates, by platform."""
    heard = frozenset().union(*(turn.mentions for turn in turns))
    about = defaultdict(list)
    for turn in turns:
        about[turn.message].append(turn)
    rank = {message: position for position, message in enumerate(about)}
    found = []
    for platform in platforms:
        for chat in platform.chats:
            faults = [
                *_answers(chat, about),
                *_order(chat.written, rank, "the agent was asked"),
                *_denials(chat, heard),
                *_prompts(chat, about),
                *_repeats(chat, platform),
            ]
            found += [Violation(rule, chat.name, what) for rule, what in faults]
        if (seen := duplicates(platform)) > counted[platform.name]:
            what = f"{seen} were shown, and the metric counts {counted[platform.name]}"
            found.append(Violation(Rule.DUPLICATE, platform.name, what))
    return found


def duplicates(platform):
    return sum(len(said := _said(chat)) - len(set(said)) for chat in platform.chats)


def excuses(platform):
    """How many of the duplicates have each."""
    found = Counter(dict.fromkeys(Excuse, 0))
    for chat in platform.chats:
        for message, copies in groupby(_said(chat)):
            found.update(_excuses(message, len(list(copies)) - 1, platform))
    return found


def _said(chat):
    """The labels of each message that has any."""
    return [found for text in chat.shown if (found := labels(text))]


def _answers(chat, about):
    shown = Counter(label for message in dict.fromkeys(_said(chat)) for label in message)
    due = []
    for message in chat.written:
        owed, finished = _owed(about.get(message, ()), shown)
        due += owed
        if not finished:
            yield Rule.UNANSWERED, f"{message} never got to the agent, or never past its prompt"
        elif missing := [label for label in owed if label not in shown]:
            yield Rule.UNANSWERED, f"{message} lacks {', '.join(missing)}"
    yield from _order(due, {label: place for place, label in enumerate(shown)}, "the chat shows")
    for label in shown.keys() - set(due):
        yield Rule.STRAY, f"{label} answers nothing here"
    for label in (label for label, times in shown.items() if times > 1):
        yield Rule.DUPLICATE, f"{label} is in two different messages"


def _owed(turns, shown):
    """What the chat must show for one message, and whether that is the end of it."""
    owed, finished = [], False
    for id_ in dict.fromkeys(turn.id for turn in turns):
        attempts = [turn for turn in turns if turn.id == id_]
        responses = [turn for turn in attempts if not turn.stalled]
        if not responses or (len(responses) < len(attempts) and id_[:8] in shown):
            owed, finished = [*owed, id_[:8]], True
        else:
            owed, finished = [*owed, *responses[-1].says], not responses[-1].asks
    return list(dict.fromkeys(owed)), finished


def _order(due, places, who):
    for earlier, later in pairwise(label for label in due if label in places):
        if places[earlier] > places[later]:
            yield Rule.OUT_OF_ORDER, f"{who} {later} before {earlier}"


def _denials(chat, heard):
    for message in heard.intersection(chat.denied):
        yield Rule.DENIED, f"{message} got to the agent"
    if chat.shown and not chat.written:
        yield Rule.DENIED, "the bot wrote to somebody who is not let in"


def _prompts(chat, about):
    for message in chat.written:
        turns = about.get(message, ())
        resolutions = {(turn.id, turn.answer) for turn in turns if turn.answer is not None}
        if len(resolutions) > 1:
            yield Rule.RESOLVED_TWICE, f"the prompt of {message} has {len(resolutions)} answers"
        if {answer for _, answer in resolutions} - chat.votes:
            yield Rule.DENIED, f"the prompt of {message} has an answer that only a stranger gave"
        if len({turn.id for turn in turns if turn.answer is None}) > 1:
            yield Rule.DUPLICATE, f"{message} became two turns"


def _repeats(chat, platform):
    """Only a chat's latest message can be in flight."""
    seen = set()
    for message, copies in groupby(_said(chat)):
        if message in seen:
            yield Rule.DUPLICATE, f"{message[0]} was repeated after a later message"
        seen.add(message)
        repeats = len(list(copies)) - 1
        if len(_excuses(message, repeats, platform)) < repeats:
            yield Rule.DUPLICATE, f"{message[0]} was repeated, and was in flight at no kill or cut"


def _excuses(message, repeats, platform):
    """At most one for each repeat."""
    if not repeats:
        return []
    found = []
    times = [time for time, text in platform.posts if message[0] in labels(text)]
    for sent, again in pairwise(times):
        if any(since < sent <= until for since, until in platform.cuts):
            found.append(Excuse.CUT)
        elif any(sent <= kill <= again for kill in platform.kills):
            found.append(Excuse.KILL)
    return found[:repeats]
