"""Each rule of the chaos run's checker can fail, and fails alone."""

import ast
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.chaos import checker, plan
from tests.chaos.checker import Chat, Excuse, Platform, Rule, Turn

APOLOGY = "Sorry, I could not answer that. Reference: 0000000d"
FIRST = Turn(id="a", message="m1", says=("m1r1", "m1r2"))
ASKING = Turn(id="b", message="m2", says=("m2q1",), asks=True)
RESUMED = Turn(id="c", message="m2", says=("m2r1",), answer=False)
STALLED = Turn(id="0000000d-0", message="m3", stalled=True)
TURNS = (FIRST, FIRST, ASKING, RESUMED, RESUMED, STALLED)
SHOWN = ("m1r1", "m1r2", "m1r2", "Thinking…", "m2q1 May I?", "m2r1", APOLOGY)


def platform(shown=SHOWN, to_stranger=(), kills=(15,), cuts=()):
    """It takes a post at every tenth second. As it stands, m1r2 was in flight at a kill."""
    chats = [
        Chat(name="ada", written=["m1", "m2", "m3"], denied=["m4"], votes={False}, shown=shown),
        Chat(name="stranger", denied=["m5"], shown=to_stranger),
    ]
    posts = [(10 * place, text) for place, text in enumerate(shown)]
    return Platform(name="chat", chats=chats, posts=posts, kills=kills, cuts=cuts)


def broken_rules(turns=TURNS, counted=1, **seen):
    """As it stands, a good run, in which two turns ran again."""
    return {found.rule for found in checker.check([platform(**seen)], turns, {"chat": counted})}


def without(items, *unwanted):
    return [item for item in items if item not in unwanted]


CASES = {
    Rule.UNANSWERED: {
        "never at the agent": {"turns": without(TURNS, STALLED), "shown": SHOWN[:-1]},
        "no reply": {"shown": without(SHOWN, "m2r1")},
        "half a reply": {"shown": without(SHOWN, "m1r2")},
        "stuck at a prompt": {"turns": without(TURNS, RESUMED), "shown": without(SHOWN, "m2r1")},
        "no apology": {"shown": SHOWN[:-1]},
    },
    Rule.OUT_OF_ORDER: {
        "at the agent": {"turns": (STALLED, *TURNS)},
        "replies": {"shown": (*SHOWN[:-2], APOLOGY, "m2r1")},
        "chunks": {"shown": ("m1r2", "m1r1", *SHOWN[3:])},
    },
    Rule.DENIED: {
        "a turn": {"turns": (*TURNS, Turn(id="e", message="m5", mentions=frozenset({"m5"})))},
        "in history": {"turns": (*TURNS, replace(STALLED, mentions=frozenset({"m4"})))},
        "a press": {"turns": (FIRST, ASKING, replace(RESUMED, answer=True), STALLED)},
        "a word back": {"to_stranger": ("Who are you?",)},
    },
    Rule.RESOLVED_TWICE: {"as two turns": {"turns": (*TURNS, replace(RESUMED, id="e"))}},
    Rule.DUPLICATE: {
        "not counted": {"counted": 0},
        "with no kill between": {"kills": (5, 25)},
        "answered before a cut": {"kills": (), "cuts": [(10, 15)]},
        "only the repeat cut off": {"kills": (), "cuts": [(19, 21)]},
        "cut off, but not counted": {"kills": (), "cuts": [(9, 11)], "counted": 0},
        "twice for one kill": {"shown": ("m1r1", "m1r2", *SHOWN[1:]), "counted": 2},
        "not in flight": {"shown": (*SHOWN, "m1r1"), "kills": range(99), "counted": 2},
        "cut differently": {"shown": ("m1r1", "m1r1 m1r2", *SHOWN[3:])},
        "two turns": {"turns": (*TURNS, replace(FIRST, id="e"))},
    },
    Rule.STRAY: {"another chat's reply": {"shown": (*SHOWN, "m9r1")}},
}


def test_a_good_run_passes():
    assert broken_rules() == set()


@pytest.mark.parametrize("rule", Rule)
def test_each_rule_fails_alone(rule):
    found = {name: broken_rules(**changes) for name, changes in CASES[rule].items()}
    assert found
    assert found == {name: {rule} for name in CASES[rule]}


def test_a_duplicate_at_a_kill_is_told_from_one_at_a_cut():
    thrice = {"shown": ("m1r1", "m1r2", *SHOWN[1:]), "kills": (25,), "cuts": [(9, 11)]}
    assert broken_rules(**thrice, counted=2) == set()
    assert checker.excuses(platform(**thrice)) == {Excuse.KILL: 1, Excuse.CUT: 1}
    assert checker.excuses(platform()) == {Excuse.KILL: 1, Excuse.CUT: 0}
    assert checker.excuses(platform(cuts=[(9, 11)])) == {Excuse.KILL: 0, Excuse.CUT: 1}


def test_a_prompt_that_changes_its_answer_is_resolved_twice():
    assert Rule.RESOLVED_TWICE in broken_rules((*TURNS, replace(RESUMED, answer=True)))


def test_an_apology_answers_only_a_turn_that_stalled():
    answered = replace(STALLED, stalled=False, says=("m3r1",))
    assert broken_rules((*TURNS[:-1], answered)) == {Rule.UNANSWERED, Rule.STRAY}


def test_the_checker_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {it.name for node in nodes if isinstance(node, ast.Import) for it in node.names}
    assert modules <= sys.stdlib_module_names


def test_the_seed_decides_the_plan():
    assert plan.make(1, 100, plan.ROUND) == plan.make(1, 100, plan.ROUND)
    assert plan.make(1, 100, plan.ROUND) != plan.make(2, 100, plan.ROUND)
