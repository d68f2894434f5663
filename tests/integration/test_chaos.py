"""A short `make chaos`, and the proof that its checker can fail."""

import pytest

from tests.chaos import plan
from tests.chaos.checker import Rule
from tests.chaos.processes import PATIENCE_SECONDS
from tests.chaos.run import run

pytestmark = pytest.mark.timeout(400)

STRANDED = ("strand_adapter", "telegram")


async def test_kills_cuts_and_errors_break_no_rule(tmp_path):
    # Starting a process is most of the cost. The run ends by killing the first dispatcher anyway.
    faults = sorted(
        {*plan.ROUND, STRANDED} - {("kill_adapter", "telegram"), ("kill_dispatcher", 0)}
    )
    outcome = await run(plan.make(seed=1, messages=200, faults=faults, rooms=5), tmp_path)

    assert outcome.violations == []
    assert outcome.kills == {"adapters": 4, "dispatchers": 1, "PostgreSQL": 1}
    # Of all the faults, only its own adapter's kill and its own cut can excuse a duplicate.
    assert [(len(each.kills), len(each.cuts)) for each in outcome.platforms] == [(1, 1)] * 4
    assert len({turn.message for turn in outcome.turns if turn.answer is not None}) == 4


async def test_acknowledging_before_the_commit_is_found_out(tmp_path):
    chosen = plan.make(1, 20, [STRANDED], providers=("telegram",), rooms=2, dispatchers=1)
    outcome = await run(chosen, tmp_path, broken=True, stranded_seconds=PATIENCE_SECONDS)

    assert [violation.rule for violation in outcome.violations] == [Rule.UNANSWERED] * 20
