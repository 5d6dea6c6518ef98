import pytest

from tests.reports.ledgers import entry, record
from tests.rig import loop_yaml, loopwright


def test_a_pattern_is_priced_before_anything_is_installed(tmp_path):
    told = loopwright(
        "cost", "--loop", "issue-queue", "--every", "1h", "--tasks", 10, "--json", cwd=tmp_path
    ).json
    # In dollars a million: Sonnet writes the cache at 2.5, reads it at 0.1 and answers at 10.
    designer = ((4000 + 9 * 1900) * 2.5 + (9 * 4000 + 36 * 1900) * 0.1 + 10 * 400 * 10) / 1e6
    maker = ((4000 + 19 * 1900) * 2.5 + (19 * 4000 + 171 * 1900) * 0.1 + 20 * 400 * 10) / 1e6
    checker = ((4000 + 7 * 1900) * 5 + (7 * 4000 + 21 * 1900) * 0.2 + 8 * 400 * 20) / 1e6
    model, minutes = 15 * (designer + maker + checker), 720 + 15 * 14
    assert told["likely"] == pytest.approx(
        {"model_usd": model, "minutes": minutes, "usd": model + 0.006 * minutes}, abs=0.006
    )
    assert told["most"]["model_usd"] == 100
    assert [each["model_usd"] > 0 for each in told["by_level"]] == [False, True, True]


def test_an_interval_over_a_day_still_has_runs(tmp_path):
    told = loopwright(
        "cost", "--loop", "daily-triage", "--every", "3d", "--level", "L1", "--json", cwd=tmp_path
    ).json
    assert told["likely"] == {"usd": 0.06, "model_usd": 0, "minutes": 10}
    assert told["most"]["model_usd"] == 0


def test_the_ledger_replaces_the_assumptions_and_the_caps_bound_both(repo):
    loops = {"issue-queue": {"level": "L2", "budget": {"day_usd": 2}}}
    repo.commit({"loop.yaml": loop_yaml(loops=loops, budget={"day_minutes": 100})})
    record(repo, [entry(hour, "t", "failed", 0.5, minutes=4) for hour in range(-600, 200, 20)])
    told = loopwright("cost", "--json", cwd=repo.path).json
    [forecast] = told["configured"]
    assert forecast["basis"] == "the ledger" and forecast["attempts"] in (32, 33)
    assert (forecast["model_usd"], forecast["minutes"]) == (
        0.5 * forecast["attempts"],
        6 * forecast["attempts"],
    )
    assert (told["most"]["model_usd"], told["most"]["minutes"]) == (62, 31 * (4 + 100))


def test_a_misspelt_pattern_is_corrected(tmp_path):
    ran = loopwright("cost", "--loop", "isue-queue", cwd=tmp_path)
    assert (ran.code, "issue-queue" in ran.err) == (1, True)


def test_reports_do_not_price_changes_and_other_spend_is_named(repo):
    repo.commit({"loop.yaml": loop_yaml(loops={"mine": {"prompt": "Look."}})})
    reports = [entry(hour, "t", "answered", 0.03, loop="mine", step=None) for hour in range(9)]
    record(repo, [*reports, entry(9, "r", "tried", 3.0, loop="replay", step=None)])
    told = loopwright("cost", "--json", cwd=repo.path).json
    assert [each["basis"] for each in told["by_level"]] == ["the ledger", "assumed", "assumed"]
    assert any("$3.00 of the last 30 days under replay" in line for line in told["assumptions"])


def test_the_default_caps_bound_the_month_under_200_dollars(repo):
    repo.commit({"loop.yaml": "version: 1\nloops: {daily-triage: {level: L1}, issue-queue: {level: L2}}\n"})
    told = loopwright("cost", "--json", cwd=repo.path).json
    assert told["ticks"] <= 150 and 100 < told["most"]["usd"] < 200
