"""Sends messages through kills, cuts and errors, and exits with 1 if the checker objects."""

import argparse
import asyncio
import logging
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos import checker, plan
from tests.chaos.run import run
from tests.support import guard

MAX_SHOWN = 20


def positive(text):
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def report(steps, outcome):
    print("Faults:", _listed(Counter(step.fault.replace("_", " ") for step in steps)))
    print(f"SIGKILLs: {outcome.kills.total()}:", _listed(outcome.kills))
    turns = outcome.turns
    resolved = {turn.message for turn in turns if turn.answer is not None}
    print(
        f"The agent: {len(turns)} requests for {len({turn.id for turn in turns})} turns,",
        f"{sum(turn.stalled for turn in turns)} stalled, {len(resolved)} prompts resolved",
    )
    for platform in outcome.platforms:
        figures = {
            "let in": sum(len(chat.written) for chat in platform.chats),
            "denied": sum(len(chat.denied) for chat in platform.chats),
            "duplicates shown": checker.duplicates(platform),
            **checker.excuses(platform),
            "counted as possible": outcome.counted[platform.name],
            "placeholders left": sum(chat.shown.count("Thinking…") for chat in platform.chats),
        }
        print(f"{platform.name}:", _listed(figures))


def _listed(counts):
    return ", ".join(f"{number} {name}" for name, number in counts.items())


def main():
    parser = argparse.ArgumentParser(prog="make chaos ARGS=", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--messages", type=positive, default=10_000)
    parser.add_argument("--rounds", type=positive, default=11, help="of faults; each has 9 kills")
    parser.add_argument("--broken", action="store_true", help="acknowledge before the commit")
    options = parser.parse_args()
    guard.install_for_children_too()
    logging.getLogger("switchboard").setLevel(logging.ERROR)  # It would tell of each restart.
    chosen = plan.make(options.seed, options.messages, plan.ROUND * options.rounds + plan.ONCE)
    # Not in /tmp, which may be memory, where a flush costs nothing.
    folder, began = Path(tempfile.mkdtemp(prefix="chaos-", dir="/var/tmp")), time.monotonic()
    print(f"Seed {options.seed}. The logs are in {folder}, and stay if it fails.", flush=True)
    outcome = asyncio.run(run(chosen, folder, broken=options.broken))
    report(chosen.steps, outcome)
    violations = outcome.violations
    for violation in violations[:MAX_SHOWN]:
        print(*violation, sep=": ")
    rules = Counter(dict.fromkeys(checker.Rule, 0))
    rules.update(violation.rule for violation in violations)
    print(f"Violations after {time.monotonic() - began:.0f} s:", _listed(rules))
    if violations:
        sys.exit(1)
    shutil.rmtree(folder)


main()
