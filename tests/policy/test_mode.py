from itertools import product

import pytest

from loopwright.policy.mode import Mode


@pytest.mark.parametrize(("dry_run", "report_only", "trial"), list(product([False, True], repeat=3)))
def test_each_option_takes_its_own_right_away_and_only_a_live_run_publishes(dry_run, report_only, trial):
    mode = Mode.of(dry_run=dry_run, report_only=report_only, trial=trial)
    assert (mode.saves, mode.runs_tasks, mode.keeps_results) == (not dry_run, not report_only, not trial)
    assert mode.publishes == (not (dry_run or report_only or trial))
