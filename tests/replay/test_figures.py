import pytest

from loopwright.replay.figures import ScoredAttempt, compared, tally


def played(commit=0, arm="current", solved=False, outcome="accepted", approved=None):
    return ScoredAttempt(str(commit), arm, "replay-1", solved, [], [], outcome, "", approved, 0.1)


@pytest.mark.parametrize(
    ("gained", "lost", "p_value", "verdict"),
    [
        (0, 0, 1, "within noise"),
        (3, 3, 1, "within noise"),
        (5, 0, 2 / 32, "within noise"),
        (6, 0, 2 / 64, "better"),
        (8, 2, 2 * (1 + 10 + 45) / 1024, "within noise"),
        (1, 9, 2 * (1 + 10) / 1024, "worse"),
    ],
)
def test_only_the_pairs_that_differ_count(gained, lost, p_value, verdict):
    pairs = [(False, True)] * gained + [(True, False)] * lost + [(True, True), (False, False)] * 4
    attempts = [
        played(commit, arm, solved)
        for commit, pair in enumerate(pairs)
        for arm, solved in zip(("current", "proposal"), pair, strict=True)
    ]
    found = compared([*attempts, played("unpaired", solved=True)])
    assert (found.pairs, found.gained, found.lost) == (len(pairs), gained, lost)
    assert (found.p_value, found.verdict) == (p_value, verdict)


def test_the_checker_is_judged_on_the_wrong_patches_that_it_saw():
    right = [played(solved=True, approved=True)] * 4 + [
        played(solved=True, outcome="rejected", approved=False)
    ]
    wrong = [
        played(approved=True),
        played(outcome="suspect", approved=True),
        played(outcome="rejected", approved=False),
    ]
    total = tally([*right, *wrong, played(outcome="failed"), played(outcome="gave-up")])
    assert (total.solved, total.attempts, total.usd) == (5, 10, 1.0)
    assert total.interval == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert (total.wrong_approved, total.wrong_reviewed) == (2, 3)
    assert (total.wrong_accepted, total.accepted) == (1, 5)
